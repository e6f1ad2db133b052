//! Finds the executable that a manifest's command means.

use crate::plan::Planner;
use crate::project::manifest::{BUILD_DIR, Command, LIBRARY_BUILD_DIR, PROGRAM_DIR, Rooted, Roots};
use crate::support::error::{Error, Result};
use indexmap::IndexMap;
use std::path::Path;

impl Planner<'_> {
    /// Fails if the instance cannot have this executable.
    pub(in crate::plan) fn executable(
        &self,
        command: &Command,
        variables: &IndexMap<String, Rooted>,
    ) -> Result<Rooted> {
        if command.takes_command_line {
            return Ok(Rooted::default());
        }
        let template = command.executable.get_ref();
        let executable = Rooted::fill(template, |name| variables.get(name).cloned())
            .filter(|path| !path.0.is_empty())
            .ok_or_else(|| Error::usage(format!("the executable `{template}` is empty")))?;

        let executable = from_program_folder(&executable, &self.roots);
        Ok(self.find_in_library(&executable)?.unwrap_or(executable))
    }

    /// The command `name`, or its stand-in if the instance is known to lack its executable.
    pub(in crate::plan) fn command_for_instance(&self, name: &str) -> Result<&Command> {
        let commands = &self.program.commands;
        let command = &commands[name];
        let Some(instance) = self.tree.map(|tree| tree.instance) else {
            return Ok(command);
        };
        if !instance.is_prebuilt() && self.program.is_stand_in(name) {
            let message = format!(
                "`{name}` runs a package, and `{}` is built from source",
                instance.name
            );
            return Err(Error::usage(message).help("leave --cmd-key out"));
        }
        let Some(stand_in) = command
            .otherwise
            .as_ref()
            .filter(|_| instance.is_prebuilt())
        else {
            return Ok(command);
        };

        let executable = self.executable(command, &self.variables(command))?;
        let executable = executable.path(&self.roots);
        // What a target has on its PATH is not known here.
        let is_left_to_target = instance.is_installed() && self.settings.platform.is_some();
        if is_left_to_target || which::which(executable).is_ok() {
            return Ok(command);
        }
        Ok(&commands[stand_in.get_ref()])
    }

    /// Where the library's build really has `executable`, if the library has a say in that.
    fn find_in_library(&self, executable: &Rooted) -> Result<Option<Rooted>> {
        let Some((tree, target)) = self.tree.zip(self.library_target(executable)) else {
            return Ok(None);
        };
        if tree.instance.is_installed() {
            return Ok(Some(Rooted::literal(file_name(&target))));
        }
        let path = if tree.library.searches_executables {
            tree.search_executable(&target)?
        } else if let Some(adapter) = tree.library.adapter {
            let target =
                adapter.resolve_target(tree, &self.options_to_build_with(tree), &target)?;
            let located = tree
                .instance
                .is_prebuilt()
                .then(|| tree.locate_executable(&target));
            located.flatten().unwrap_or(target)
        } else if tree.instance.is_prebuilt() {
            tree.locate_executable(&target).unwrap_or(target)
        } else {
            return Ok(None);
        };
        Ok(Some(Rooted::root(LIBRARY_BUILD_DIR).join(&path)))
    }

    /// The file of the library's build that `path` names.
    pub(in crate::plan) fn library_target(&self, path: &Rooted) -> Option<String> {
        let target = path.relative_to(LIBRARY_BUILD_DIR);
        // For a program with no build of its own, `BUILD_DIR` is the library's too.
        if target.is_none() && self.program.build.is_none() {
            return path.relative_to(BUILD_DIR);
        }
        target
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// A relative path starts from the manifest's folder. A plain name is left for `PATH`.
pub(super) fn from_program_folder(executable: &Rooted, roots: &Roots) -> Rooted {
    let text = executable.text(roots);
    if text.contains('/') && Path::new(&text).is_relative() {
        return Rooted::root(PROGRAM_DIR).join(text.trim_start_matches("./"));
    }
    executable.clone()
}
