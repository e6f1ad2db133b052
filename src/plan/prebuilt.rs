//! Tells one state of a prebuilt instance's files from another.

use super::Plan;
use crate::project::instance::{InstanceKind, prebuilt_libraries};
use crate::project::manifest::LIBRARY_BUILD_DIR;
use crate::support::files;
use std::path::{Path, PathBuf};

impl Plan {
    /// The libraries of the plan's instance and the executable, if that instance is prebuilt.
    /// A target has only copies of some, so this is for the machine that made the plan.
    pub(crate) fn prebuilt_files(&self) -> Option<Vec<PathBuf>> {
        let instance = self.instance.as_ref()?;
        if instance.kind != InstanceKind::Prebuilt.word() || self.target.is_some() {
            return None;
        }
        let build_folder = Path::new(self.roots.get(LIBRARY_BUILD_DIR)?);
        let mut paths = if self.own_files.is_empty() {
            prebuilt_libraries(&instance.path, build_folder)
        } else {
            let globs = self.own_files.iter();
            globs
                .flat_map(|glob| files::matching(build_folder, glob))
                .collect()
        };

        let executable = self.launch.executable.path(&self.roots);
        if executable.starts_with(&instance.path) {
            paths.push(executable);
        }
        Some(paths)
    }

    /// A hash of the sizes and dates of [`Plan::prebuilt_files`]. Nothing else tells when they were
    /// replaced. A sweep is planned long before it runs, so this is asked just before each run.
    pub(crate) fn prebuilt_fingerprint(&self) -> Option<String> {
        let signatures: String = self
            .prebuilt_files()?
            .iter()
            .filter_map(|path| path.metadata().ok())
            .map(|metadata| files::signature(&metadata))
            .collect();
        Some(files::short_hash(signatures))
    }
}
