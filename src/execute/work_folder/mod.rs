//! The clean folder that each repetition starts in, and the files that go into it and come out.

mod kept_files;

pub(super) use kept_files::KeptFiles;

use crate::plan::{Launch, OutputFile, Plan};
use crate::record::RunFolder;
use crate::support::error::{At, Result};
use crate::support::files;
use kept_files::KeptFile;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

/// A repetition's working folder, inside the run's. Dropping it removes all that was not kept.
pub(super) struct WorkFolder<'a> {
    path: PathBuf,
    run_folder: &'a RunFolder,
    repetition: usize,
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

    /// Moves the files that the launch names, and that the program made, into the run's folder.
    pub(super) fn keep_files(&self, launch: &Launch) -> Result<KeptFiles> {
        let mut names: Vec<&str> = Vec::new();
        names.extend(launch.parse_file.as_deref());
        names.extend(launch.samples.iter().map(|samples| samples.name.as_str()));
        names.extend(launch.outputs.iter().map(|output| output.name.as_str()));

        let subfolder = format!("repetition-{}", self.repetition);
        KeptFiles::keep(&names, &self.path, self.run_folder.path(), &subfolder)
    }

    /// Removes all that was not kept. Dropping does that too, but cannot tell of a failure.
    pub(super) fn remove(&self) -> Result<()> {
        match files::remove_tree(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.at("remove", &self.path),
        }
    }
}

impl Drop for WorkFolder<'_> {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Copies the outputs of a repetition that passed to the user's files. Returns warnings.
pub(super) fn deliver_all(outputs: &[OutputFile], kept: &KeptFiles) -> Vec<String> {
    outputs
        .iter()
        .filter_map(|output| deliver(output, kept.get(&output.name)))
        .collect()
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
