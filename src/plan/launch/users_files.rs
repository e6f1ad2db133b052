//! The files that a program's `files` variables name, such as a model.

use crate::plan::{InputFile, Planner};
use crate::project::manifest::{Command, PROGRAM_DIR, Rooted, template};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::text::pattern;
use indexmap::IndexMap;
use std::path::{Path, PathBuf};

impl Planner<'_> {
    /// Makes inputs of the files that `command` uses, and leaves in each variable its file's name in
    /// the working folder.
    pub(super) fn take_users_files(
        &self,
        command: &Command,
        variables: &mut IndexMap<String, Rooted>,
    ) -> Result<Vec<InputFile>> {
        let mut inputs: Vec<InputFile> = Vec::new();
        for variable in self
            .program
            .file_variables
            .iter()
            .filter(|name| command.uses(name))
        {
            let value = variables[variable].text(&self.roots);
            if value.is_empty() {
                self.check_is_optional(variable, command)?;
                continue;
            }

            let path = self.path_of(variable, &value)?;
            let name = file_name(&path)?;
            for path in [path.clone()].into_iter().chain(other_parts(&path, name)) {
                let source = Rooted::literal(files::utf8(&path)?);
                add_input(
                    InputFile::new(source, file_name(&path)?.into()),
                    &mut inputs,
                )?;
            }
            // A program would take such a name for an option.
            let prefix = if name.starts_with('-') { "./" } else { "" };
            variables[variable] = Rooted::literal(&format!("{prefix}{name}"));
        }
        Ok(inputs)
    }

    fn check_is_optional(&self, variable: &str, command: &Command) -> Result<()> {
        let mut templates = command.templates();
        if !templates.any(|text| template::needs(text.get_ref(), variable)) {
            return Ok(());
        }
        let error = Error::usage(format!("{} needs a file for {variable}", self.program.name));
        Err(error.help(format!("name it: --env {variable}=FILE")))
    }

    /// What the user gives starts at their folder, and a manifest's value at its own.
    fn path_of(&self, variable: &str, value: &str) -> Result<PathBuf> {
        let start = if self.overrides.variables.contains_key(variable) {
            &self.workspace.current_folder
        } else {
            Path::new(&self.roots[PROGRAM_DIR])
        };
        // A shell leaves the tilde of `--env=MODEL=~/model` alone.
        let path = match value.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((below, home)) => home.join(below),
            None => start.join(value),
        };
        let metadata = path.metadata().at(&format!("read the {variable}"), &path)?;
        if !metadata.is_file() {
            return Err(Error::usage(format!(
                "{variable} is {value}, which is not a file"
            )));
        }
        Ok(path)
    }
}

fn file_name(path: &Path) -> Result<&str> {
    files::utf8(Path::new(path.file_name().unwrap_or_default()))
}

/// The files beside a model that it cannot be loaded without: ONNX's external weights, and the
/// later parts of a split GGUF.
fn other_parts(path: &Path, name: &str) -> Vec<PathBuf> {
    let glob = match pattern!(r"^(.*)-\d{5}(-of-\d{5}\.gguf)$").captures(name) {
        Some(groups) => {
            let [stem, ending] = groups.extract().1.map(glob::Pattern::escape);
            format!("{stem}-?????{ending}")
        }
        None => format!("{}[._]data*", glob::Pattern::escape(name)),
    };
    let mut parts = files::matching(path.parent().unwrap_or(path), &glob);
    parts.retain(|part| part.is_file() && part.file_name() != path.file_name());
    parts
}

fn add_input(input: InputFile, inputs: &mut Vec<InputFile>) -> Result<()> {
    match inputs.iter().find(|known| known.name == input.name) {
        None => inputs.push(input),
        Some(known) if known.source == input.source => {}
        Some(_) => {
            let error = Error::usage(format!("two of the files are called {}", input.name));
            return Err(error.help("they share a working folder, so give one another name"));
        }
    }
    Ok(())
}
