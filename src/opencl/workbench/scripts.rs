//! Script files: their lines, their nesting, and where the paths in them start.

use super::error::{LineError, LineResult};
use super::switches::Switch;
use super::{Flow, Workbench};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::text::pattern;
use crate::support::{files, limits};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The lines of a script, which end with LF, CRLF or CR.
pub(crate) fn script_lines(source: impl Read) -> impl Iterator<Item = io::Result<String>> {
    limits::lines(files::decoded(source)).flat_map(|line| match line {
        Ok(bytes) => split_at_carriage_returns(&bytes),
        Err(error) => vec![Err(error)],
    })
}

/// Splits a line further at each CR that is not inside a string. A quote in a comment starts no
/// string.
fn split_at_carriage_returns(bytes: &[u8]) -> Vec<io::Result<String>> {
    let text = String::from_utf8_lossy(bytes.strip_suffix(b"\r").unwrap_or(bytes));
    if !text.contains('\r') {
        return vec![Ok(text.into())];
    }
    let comment_or_statement = pattern!(r#"([ \t@]*#[^\r]*|(?:"(?:[^"\\]|\\.)*"|[^\r])*)(?:\r|$)"#);
    comment_or_statement
        .captures_iter(&text)
        .map(|line| Ok(line[1].into()))
        .collect()
}

/// The scripts that are running, and what has been used of the limits on them.
#[derive(Default)]
pub(super) struct ScriptStack {
    /// The outermost is first.
    running: Vec<RunningScript>,
    scripts_started: usize,
    bytes_read: usize,
}

/// A script, and the number of the line that it is at.
struct RunningScript {
    path: PathBuf,
    line: usize,
}

/// Why a script did not get to its end.
enum ScriptError {
    /// None of it has run. The message does not point at a line that was run.
    Refused(Error),
    /// Some of it has run. The message says at which line it stopped.
    Failed(Error),
}

impl ScriptStack {
    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// The file's name and the line's number.
    pub(super) fn current_line(&self) -> String {
        let Some(script) = self.running.last() else {
            return "stdin".into();
        };
        let name = script.path.file_name().unwrap_or_default();
        format!("{}:{}", name.display(), script.line)
    }

    /// The folder of the script that is running. `None` at the prompt, and for a script that was
    /// named without a folder.
    fn current_folder(&self) -> Option<&Path> {
        let folder = self.running.last()?.path.parent()?;
        (!folder.as_os_str().is_empty()).then_some(folder)
    }

    /// Opens a script and makes it the current one, if the limits allow.
    fn enter(&mut self, path: &Path) -> Result<File> {
        let real_path = path.canonicalize().at("read", path)?;
        self.scripts_started += 1;
        if self.is_running(&real_path) {
            let message = format!("{} would include itself", path.display());
            return Err(Error::usage(message));
        }
        if self.running.len() >= limits::SCRIPT_DEPTH || self.scripts_started > limits::SCRIPTS {
            return Err(Error::usage(format!(
                "scripts may nest {} deep, and include {} others in all",
                limits::SCRIPT_DEPTH,
                limits::SCRIPTS
            )));
        }

        let file = limits::SCRIPT.open(path)?;
        self.running.push(RunningScript {
            path: path.into(),
            line: 0,
        });
        Ok(file)
    }

    fn is_running(&self, real_path: &Path) -> bool {
        self.running.iter().any(|script| {
            script
                .path
                .canonicalize()
                .is_ok_and(|path| path == real_path)
        })
    }

    /// Moves on to line `number` of the current script, if that was read and fits in the limit.
    fn advance(&mut self, line: io::Result<String>, name: &str, number: usize) -> Result<String> {
        let line = line.at("read", format!("{name}:{number}"))?;
        if let Some(script) = self.running.last_mut() {
            script.line = number;
        }
        self.bytes_read += line.len() + 1;
        if self.bytes_read > limits::SCRIPT.bytes {
            return Err(limits::SCRIPT.exceeded_by(format!("{name}:{number}: all that was read")));
        }
        Ok(line)
    }

    fn leave(&mut self) {
        self.running.pop();
    }
}

impl Workbench<'_> {
    /// Runs a script that the user named on the command line. It stops at the first error.
    pub(crate) fn run_script(&mut self, path: &Path) -> Result<()> {
        self.run_file(path).map_err(|error| match error {
            ScriptError::Refused(error) => error.with_kind(ErrorKind::Usage),
            ScriptError::Failed(error) => error.with_kind(ErrorKind::Failed),
        })
    }

    /// The command `script FILE`.
    pub(super) fn include_script(&mut self, file: &str) -> LineResult<()> {
        let path = self.path_to_read(file);
        self.run_file(&path).map_err(|error| match error {
            ScriptError::Refused(error) => error.into(),
            ScriptError::Failed(error) => LineError {
                is_located: true,
                ..error.into()
            },
        })
    }

    /// Runs the script at `path`. A `set local` in it ends with the script.
    fn run_file(&mut self, path: &Path) -> std::result::Result<(), ScriptError> {
        let file = self.scripts.enter(path).map_err(ScriptError::Refused)?;
        let was_local = self.switches[Switch::Local];

        let result = self.run_lines(file, &path.display().to_string());

        self.scripts.leave();
        self.switches[Switch::Local] = was_local;
        result
    }

    fn run_lines(&mut self, file: File, name: &str) -> std::result::Result<(), ScriptError> {
        for (line, number) in script_lines(file).zip(1..) {
            let line = match self.scripts.advance(line, name, number) {
                Ok(line) => line,
                Err(error) if number == 1 => return Err(ScriptError::Refused(error)),
                Err(error) => return Err(ScriptError::Failed(error)),
            };
            let flow = self.run_line(&line, name, number);
            if flow.map_err(ScriptError::Failed)? == Flow::Quit {
                break;
            }
        }
        Ok(())
    }

    /// Where relative paths start. It is empty for the current folder.
    pub(super) fn base_folder(&self) -> &Path {
        match self.scripts.current_folder() {
            Some(folder) if self.switches[Switch::Local] => folder,
            _ => Path::new(""),
        }
    }

    /// Where to read the file `name`: in the base folder, or else beside the script, since a
    /// manifest's command starts in an empty folder.
    pub(super) fn path_to_read(&self, name: &str) -> PathBuf {
        let path = self.base_folder().join(name);
        if let Some(folder) = self.scripts.current_folder()
            && !path.exists()
            && folder.join(name).exists()
        {
            return folder.join(name);
        }
        path
    }

    /// Does `work` with the base folder as the current folder, since a build's `-I` options may
    /// name relative folders.
    pub(super) fn in_base_folder<T>(&self, work: impl FnOnce() -> T) -> T {
        let Ok(original) = std::env::current_dir() else {
            return work();
        };
        let has_moved = std::env::set_current_dir(self.base_folder()).is_ok();
        let result = work();
        if has_moved {
            let _ = std::env::set_current_dir(original);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_carriage_return_ends_a_line_but_not_a_string() {
        let script = "wait\r\n# it's \"\rprint \"a\rb\"\rquit\n";
        let lines: Vec<String> = script_lines(script.as_bytes()).flatten().collect();
        assert_eq!(lines, ["wait", "# it's \"", "print \"a\rb\"", "quit"]);
    }
}
