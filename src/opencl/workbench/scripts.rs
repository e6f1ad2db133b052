//! Script files: their lines, their nesting, and the paths in them.

use super::{Flow, Workbench};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::text::pattern;
use crate::support::{files, limits};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A line ends with LF, CRLF or CR. Inside a string, a CR is text.
pub(crate) fn lines(source: impl Read) -> impl Iterator<Item = io::Result<String>> {
    let split = |bytes: Vec<u8>| -> Vec<io::Result<String>> {
        let text = String::from_utf8_lossy(bytes.strip_suffix(b"\r").unwrap_or(&bytes));
        if !text.contains('\r') {
            return vec![Ok(text.into())];
        }
        let line = pattern!(r#"([ \t@]*#[^\r]*|(?:"(?:[^"\\]|\\.)*"|[^\r])*)(?:\r|$)"#);
        line.captures_iter(&text)
            .map(|found| Ok(found[1].into()))
            .collect()
    };
    limits::lines(files::decoded(source))
        .flat_map(move |line| line.map_or_else(|error| vec![Err(error)], split))
}

impl Workbench<'_> {
    fn script_folder(&self) -> Option<&Path> {
        self.scripts
            .last()
            .and_then(|(path, _)| path.parent())
            .filter(|folder| !folder.as_os_str().is_empty())
    }

    /// Where relative paths start.
    pub(super) fn own_folder(&self) -> &Path {
        self.script_folder()
            .filter(|_| self.options["local"])
            .unwrap_or(Path::new(""))
    }

    /// A file that is not there is also looked for beside the script, since a manifest's command starts in an empty folder.
    pub(super) fn path_to_read(&self, name: &str) -> PathBuf {
        let path = self.own_folder().join(name);
        self.script_folder()
            .map(|folder| folder.join(name))
            .filter(|beside| !path.exists() && beside.exists())
            .unwrap_or(path)
    }

    /// For a build, whose `-I` folders are relative too.
    pub(super) fn in_own_folder<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = std::env::current_dir()
            .ok()
            .filter(|_| std::env::set_current_dir(self.own_folder()).is_ok());
        let outcome = work();
        before.inspect(|folder| _ = std::env::set_current_dir(folder));
        outcome
    }

    pub(super) fn place(&self) -> String {
        self.scripts.last().map_or_else(
            || "stdin".into(),
            |(path, line)| format!("{}:{line}", path.file_name().unwrap_or_default().display()),
        )
    }

    /// Stops at the first error.
    pub(crate) fn script(&mut self, path: &Path) -> Result<()> {
        let real = path.canonicalize().at("read", path)?;
        self.scripts_run += 1;
        if self
            .scripts
            .iter()
            .any(|(running, _)| running.canonicalize().is_ok_and(|running| running == real))
        {
            return Err(Error::usage(format!(
                "{} would include itself",
                path.display()
            )));
        }
        if self.scripts.len() >= limits::SCRIPT_DEPTH || self.scripts_run > limits::SCRIPTS {
            let (depth, count) = (limits::SCRIPT_DEPTH, limits::SCRIPTS);
            return Err(Error::usage(format!(
                "scripts may nest {depth} deep, and include {count} others in all"
            )));
        }
        let (file, was_local) = (limits::SCRIPT.open(path)?, self.options["local"]);
        self.scripts.push((path.into(), 0));
        let outcome = self.run_lines(file, &path.display().to_string());
        self.scripts.pop();
        self.options["local"] = was_local;
        outcome
    }

    fn run_lines(&mut self, file: impl Read, name: &str) -> Result<()> {
        let depth = self.scripts.len() - 1;
        for (line, number) in lines(file).zip(1..) {
            // Once a line has run, the script has failed, and not merely been refused.
            let exit = if number == 1 {
                ErrorKind::Usage
            } else {
                ErrorKind::Failed
            };
            let line = line
                .at("read", format!("{name}:{number}"))
                .map_err(|error| error.with_kind(exit))?;
            (self.scripts[depth].1, self.bytes_run) = (number, self.bytes_run + line.len() + 1);
            if self.bytes_run > limits::SCRIPT.bytes {
                return Err(limits::SCRIPT
                    .exceeded_by(format!("{name}:{number}: all that was read"))
                    .with_kind(exit));
            }
            if self.line(&line, name, number)? == Flow::Quit {
                break;
            }
        }
        Ok(())
    }
}
