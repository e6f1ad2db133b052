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
        let template = command.executable.get_ref();
        let executable = Rooted::fill(template, |name| variables.get(name).cloned())
            .filter(|path| !path.0.is_empty())
            .ok_or_else(|| Error::usage(format!("the executable `{template}` is empty")))?;

        let executable = from_program_folder(&executable, &self.roots);
        Ok(self.find_in_library(&executable)?.unwrap_or(executable))
    }

    /// Where the library's build really has `executable`, if the library has a say in that.
    fn find_in_library(&self, executable: &Rooted) -> Result<Option<Rooted>> {
        let Some((tree, target)) = self.tree.zip(self.library_target(executable)) else {
            return Ok(None);
        };
        let path = if tree.library.searches_executables {
            tree.search_executable(&target)?
        } else if let Some(adapter) = tree.library.adapter {
            adapter.resolve_target(tree, &target)?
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

/// A relative path starts from the manifest's folder. A plain name is left for `PATH`.
pub(super) fn from_program_folder(executable: &Rooted, roots: &Roots) -> Rooted {
    let text = executable.text(roots);
    if text.contains('/') && Path::new(&text).is_relative() {
        return Rooted::root(PROGRAM_DIR).join(text.trim_start_matches("./"));
    }
    executable.clone()
}
