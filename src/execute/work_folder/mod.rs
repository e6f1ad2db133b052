//! The clean folder that each repetition starts in, and the files that go into it and come out.

mod kept_files;
mod spare_copy;
mod untouched;

pub(super) use kept_files::KeptFiles;
pub(super) use untouched::UntouchedFolder;

use super::command::LocalCommand;
use crate::plan::{InputFile, Launch, OutputFile};
use crate::record::{RunFolder, repetition_folder};
use crate::support::error::{At, Result};
use crate::support::files;
use kept_files::KeptFile;
use spare_copy::SpareCopy;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{fs, io};
use untouched::NewFolder;

/// A repetition's working folder, inside the run's. Dropping it removes all that was not kept.
pub(super) struct WorkFolder<'a> {
    path: PathBuf,
    /// `None` once it is removed or handed on.
    as_made: Option<NewFolder>,
    run_folder: &'a RunFolder,
    repetition: usize,
    /// Those of the large inputs.
    borrowed: Vec<SpareCopy>,
}

impl<'a> WorkFolder<'a> {
    /// Makes the folder, with the plan's inputs and links in it. Inputs are copies, so that a
    /// program cannot change the user's files or the next repetition's.
    pub(super) fn create(
        command: &LocalCommand<'_>,
        run_folder: &'a RunFolder,
        repetition: usize,
        untouched: &mut UntouchedFolder,
    ) -> Result<Self> {
        let plan = command.plan;
        let path = run_folder.path().join(format!("work-{repetition}"));
        let path = path::absolute(path).at("resolve", run_folder.path())?;
        let made = untouched.take_or_create(&path).at("create", &path)?;
        let mut folder = Self {
            path: made.path.clone(),
            as_made: Some(made),
            run_folder,
            repetition,
            borrowed: Vec::new(),
        };

        for (input, sha256) in plan.launch.inputs.iter().zip(command.input_hashes()?) {
            folder.put_input(input, sha256, command)?;
        }
        for (name, target) in &plan.launch.links {
            let link = folder.path.join(name);
            symlink(target.path(&plan.roots), &link).at("link", &link)?;
        }
        Ok(folder)
    }

    fn put_input(
        &mut self,
        input: &InputFile,
        sha256: &str,
        command: &LocalCommand<'_>,
    ) -> Result<()> {
        let source = input.source.path(&command.plan.roots);
        let place = self.path.join(&input.name);
        let action = format!("copy {} to", source.display());
        create_parent(&place).at(&action, &place)?;
        // A later input of the same name wins, and must not be written through a link.
        self.borrowed.retain(|copy| copy.place() != place);

        // An output moves into the result, which must have a file of its own.
        let mut outputs = command.plan.launch.outputs.iter();
        let is_output = outputs.any(|output| place.starts_with(self.path.join(&output.name)));
        if !is_output
            && let Some(copy) = SpareCopy::lend(&source, sha256, &place, &command.board.home)
        {
            self.borrowed.push(copy);
            return Ok(());
        }
        fs::copy(&source, &place).at(&action, &place)?;
        Ok(())
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Moves the files that the launch names, and that the program made, into the run's folder.
    pub(super) fn keep_files(&self, launch: &Launch) -> Result<KeptFiles> {
        let mut to_parse = self.files_to_parse(launch);
        let mut names: Vec<&str> = to_parse.iter().map(String::as_str).collect();
        names.extend(launch.samples.iter().map(|samples| samples.name.as_str()));
        names.extend(launch.notes_files());
        names.extend(launch.outputs.iter().map(|output| output.name.as_str()));

        let subfolder = repetition_folder(self.repetition);
        let mut kept = KeptFiles::keep(&names, &self.path, self.run_folder.path(), &subfolder)?;
        to_parse.retain(|name| kept.get(name).is_some());
        kept.to_parse = to_parse;
        Ok(kept)
    }

    /// The names that the launch's `parse_file` matches. A glob matches no input.
    fn files_to_parse(&self, launch: &Launch) -> Vec<String> {
        let Some(glob) = &launch.parse_file else {
            return Vec::new();
        };
        if self.path.join(glob).exists() {
            return vec![glob.clone()];
        }
        let mut paths = files::matching(&self.path, glob);
        let is_input = |path: &Path| {
            launch
                .inputs
                .iter()
                .any(|input| self.path.join(&input.name) == path)
        };
        paths.retain(|path| path.is_file() && !is_input(path));

        let names = paths
            .iter()
            .filter_map(|path| path.strip_prefix(&self.path).ok()?.to_str());
        names.map(String::from).collect()
    }

    /// As [`Self::remove`], but a folder that is still as new is left to the next repetition.
    pub(super) fn hand_on(&mut self, untouched: &mut UntouchedFolder) -> Result<()> {
        if let Some(folder) = self.as_made.take_if(|folder| folder.is_untouched()) {
            untouched.keep(folder);
        }
        self.remove()
    }

    /// Removes all that was not kept. Dropping does that too, but cannot tell of a failure.
    pub(super) fn remove(&mut self) -> Result<()> {
        self.borrowed.clear();
        if self.as_made.take().is_none() {
            return Ok(());
        }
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
