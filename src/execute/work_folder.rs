//! The clean folder that each repetition starts in, and the files that go into it and come out.

use crate::plan::{OutputFile, Plan};
use crate::record::{HashedFile, RunFolder, Status};
use crate::support::error::{At, Result};
use crate::support::files;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

/// A repetition's working folder, inside the run's. Dropping it removes all that was not kept.
pub(super) struct WorkFolder<'a> {
    path: PathBuf,
    run_folder: &'a RunFolder,
    repetition: usize,
}

/// A file or folder of the program's that has been moved into the run's folder.
pub(super) struct KeptFile {
    /// Relative to the run's folder, as the result records it.
    pub name: String,
    pub path: PathBuf,
}

/// What became of a repetition's declared outputs.
#[derive(Default)]
pub(super) struct KeptOutputs {
    /// Relative to the run's folder.
    pub names: Vec<String>,
    pub warnings: Vec<String>,
}

impl<'a> WorkFolder<'a> {
    /// Makes the folder, with the plan's inputs and links in it. Inputs are copies, so that a
    /// program cannot change the user's files or the next repetition's.
    pub(super) fn create(
        plan: &Plan,
        run_folder: &'a RunFolder,
        repetition: usize,
    ) -> Result<Self> {
        let path = run_folder.path().join(format!("work-{repetition}"));
        let path = path::absolute(path).at("resolve", run_folder.path())?;
        fs::create_dir(&path).at("create", &path)?;
        let folder = Self {
            path,
            run_folder,
            repetition,
        };

        for input in &plan.launch.inputs {
            let source = input.source.path(&plan.roots);
            let copy = folder.path.join(&input.name);
            create_parent(&copy)
                .and_then(|()| fs::copy(&source, &copy))
                .at(&format!("copy {} to", source.display()), &copy)?;
        }
        for (name, target) in &plan.launch.links {
            let link = folder.path.join(name);
            symlink(target.path(&plan.roots), &link).at("link", &link)?;
        }
        Ok(folder)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the outputs that exist. Only a repetition that passed must have them all,
    /// and only its outputs are copied to the user's files.
    pub(super) fn keep_outputs(
        &self,
        outputs: &[OutputFile],
        status: &Status,
    ) -> Result<KeptOutputs> {
        let mut kept = KeptOutputs::default();
        for output in outputs {
            let file = self.keep(&output.name)?;
            if *status == Status::Passed {
                kept.warnings.extend(deliver(output, file.as_ref()));
            }
            if let Some(file) = file {
                kept.names.push(file.name);
            }
        }
        Ok(kept)
    }

    /// Moves a file or folder that the program made into the run's folder. `None` if it made none.
    pub(super) fn keep(&self, name: &str) -> Result<Option<KeptFile>> {
        let Some(made) = self.find_inside(name) else {
            return Ok(None);
        };
        let name = format!(
            "repetition-{}/{}",
            self.repetition,
            name.trim_start_matches("./")
        );
        let path = self.run_folder.path().join(&name);
        create_parent(&path)
            .and_then(|()| fs::rename(made, &path))
            .at("keep", &path)?;
        Ok(Some(KeptFile { name, path }))
    }

    /// The real path of `name`. A link that leads out of the folder is not the program's output.
    fn find_inside(&self, name: &str) -> Option<PathBuf> {
        let file = fs::canonicalize(self.path.join(name)).ok()?;
        let folder = fs::canonicalize(&self.path).ok()?;
        let is_inside = file.starts_with(&folder) && file != folder;
        is_inside.then_some(file)
    }
}

impl Drop for WorkFolder<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Copies an output to the user's file, if there is one. Returns a warning if the output is
/// missing or cannot be copied.
fn deliver(output: &OutputFile, kept: Option<&KeptFile>) -> Option<String> {
    let Some(kept) = kept else {
        return Some(format!(
            "the program did not write its output {}",
            output.name
        ));
    };
    let destination = output.copy_to.as_ref()?;
    let error = files::copy(&kept.path, destination).err()?;
    Some(error.message)
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// The plan's input files, as the result records them.
pub(super) fn hash_inputs(plan: &Plan) -> Result<Vec<HashedFile>> {
    let mut hashed = Vec::new();
    for input in &plan.launch.inputs {
        let source = input.source.path(&plan.roots);
        hashed.push(HashedFile {
            name: input.name.clone(),
            sha256: files::sha256(&source).at("read the input", &source)?,
        });
    }
    Ok(hashed)
}
