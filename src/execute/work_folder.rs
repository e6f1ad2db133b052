//! The clean folder that each repetition starts in.

use crate::plan::Plan;
use crate::record::{HashedFile, RunFolder};
use crate::support::error::{At, Result};
use crate::support::files;
use std::fs;
use std::path::PathBuf;

pub(crate) struct WorkFolder(pub PathBuf);

pub(crate) fn hash_inputs(plan: &Plan) -> Result<Vec<HashedFile>> {
    let hash = |input: &crate::plan::Input| {
        let source = input.source.path(&plan.roots);
        Ok(HashedFile {
            name: input.name.clone(),
            sha256: files::sha256(&source).at("read the input", &source)?,
        })
    };
    plan.launch.inputs.iter().map(hash).collect()
}

impl WorkFolder {
    /// Inputs are copies, so that a program cannot change the user's files or the next repetition's.
    pub(crate) fn create(plan: &Plan, run: &RunFolder, number: usize) -> Result<Self> {
        let path =
            std::path::absolute(run.0.join(format!("work-{number}"))).at("resolve", &run.0)?;
        fs::create_dir(&path).at("create", &path)?;
        let folder = Self(path);
        for input in &plan.launch.inputs {
            let (from, to) = (input.source.path(&plan.roots), folder.0.join(&input.name));
            let copied = to
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::copy(&from, &to));
            copied.at(&format!("copy {} to", from.display()), to)?;
        }
        for (name, target) in &plan.launch.links {
            std::os::unix::fs::symlink(target.path(&plan.roots), folder.0.join(name))
                .at("link", folder.0.join(name))?;
        }
        Ok(folder)
    }

    /// Moves a file or folder that the program made into the run's folder. `None` if it made none.
    pub(crate) fn keep(
        &self,
        name: &str,
        run: &RunFolder,
        number: usize,
    ) -> Result<Option<String>> {
        // A link that leads out of the working folder is not the program's output.
        let is_inside = |real: &PathBuf| {
            fs::canonicalize(&self.0)
                .is_ok_and(|folder| real.starts_with(&folder) && *real != folder)
        };
        let Some(made) = fs::canonicalize(self.0.join(name)).ok().filter(is_inside) else {
            return Ok(None);
        };
        let relative = format!("repetition-{number}/{}", name.trim_start_matches("./"));
        let kept = run.0.join(&relative);
        kept.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(made, &kept))
            .at("keep", &kept)?;
        Ok(Some(relative))
    }

    /// Returns the kept files, and a warning for each that is missing.
    pub(crate) fn keep_outputs(
        &self,
        plan: &Plan,
        run: &RunFolder,
        number: usize,
        has_passed: bool,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let (mut kept, mut warnings) = (Vec::new(), Vec::new());
        for output in &plan.launch.outputs {
            let Some(relative) = self.keep(&output.name, run, number)? else {
                warnings.extend(
                    has_passed
                        .then(|| format!("the program did not write its output {}", output.name)),
                );
                continue;
            };
            if let Some(destination) = output.copy_to.as_ref().filter(|_| has_passed) {
                warnings.extend(
                    files::copy(&run.0.join(&relative), destination)
                        .err()
                        .map(|error| error.message),
                );
            }
            kept.push(relative);
        }
        Ok((kept, warnings))
    }
}

impl Drop for WorkFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
