//! Finds the run that a user means by a word on the command line.

use super::folder::RESULT_FILE;
use super::{RunFolder, Store, StoredRun};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::path::Path;

/// How many ids the error for an ambiguous prefix shows.
const IDS_SUGGESTED: usize = 5;

impl Store {
    pub(crate) fn open(&self, wanted: &str) -> Result<StoredRun> {
        self.find(wanted)?.open()
    }

    /// The folder of the run that `wanted` means. The word is tried, in this order, as `latest`, an
    /// id, a name, the path of a folder or of a `result.json`, and the start of an id.
    pub(crate) fn find(&self, wanted: &str) -> Result<RunFolder> {
        let folders = self.possible_runs();
        let exact_match = find_by_id(&folders, wanted)
            .or_else(|| self.find_by_name(wanted))
            .or_else(|| find_by_path(wanted));
        match exact_match {
            Some(folder) => Ok(folder),
            None => self.find_by_prefix(&folders, wanted),
        }
    }

    /// The newest run with this name.
    fn find_by_name(&self, name: &str) -> Option<RunFolder> {
        let (_, folder) = self
            .entries()
            .flatten()
            .filter(|(entry, _)| entry.name.as_deref() == Some(name))
            .max_by(|(a, _), (b, _)| a.started.cmp(&b.started))?;
        Some(folder)
    }

    fn find_by_prefix(&self, folders: &[RunFolder], prefix: &str) -> Result<RunFolder> {
        let is_match = |folder: &&RunFolder| {
            !prefix.is_empty() && folder.folder_name().starts_with(prefix) && folder.has_result()
        };
        let matches: Vec<&RunFolder> = folders.iter().filter(is_match).collect();

        match matches[..] {
            [only] => Ok(only.clone()),
            [] if folders.iter().any(RunFolder::has_result) => Err(self.no_such_run(prefix)),
            [] => Err(self.no_runs()),
            _ => Err(ambiguous(prefix, &matches)),
        }
    }

    fn no_such_run(&self, wanted: &str) -> Error {
        let folder = self.folder.display();
        Error::usage(format!("there is no run `{wanted}` in {folder}"))
            .help("`armbench results list` shows them")
    }

    fn no_runs(&self) -> Error {
        let folder = self.folder.display();
        Error::usage(format!("there are no runs in {folder}")).help(
            "make one with `armbench benchmark cpu-baseline`, or name the folder with --results-dir",
        )
    }
}

/// The run with this id, or the newest run for `latest`. `folders` are oldest first.
fn find_by_id(folders: &[RunFolder], id: &str) -> Option<RunFolder> {
    let mut folders = folders.iter();
    let found = if id == "latest" {
        folders.rfind(|folder| folder.has_result())
    } else {
        folders.find(|folder| folder.folder_name() == id && folder.has_result())
    };
    found.cloned()
}

/// A run's folder or its `result.json`, which may be anywhere.
fn find_by_path(wanted: &str) -> Option<RunFolder> {
    if wanted.is_empty() {
        return None;
    }

    let mut path = Path::new(wanted);
    if path.ends_with(RESULT_FILE) {
        path = path.parent()?;
    }
    let folder = RunFolder::new(path.into());
    folder.result_file().is_file().then_some(folder)
}

fn ambiguous(prefix: &str, matches: &[&RunFolder]) -> Error {
    let runs = text::count(matches.len(), "run");
    let newest = matches.iter().rev().take(IDS_SUGGESTED);
    let ids: Vec<&str> = newest.map(|folder| folder.folder_name()).collect();
    let ids = ids.join(", ");

    Error::usage(format!("`{prefix}` is ambiguous: it begins {runs}"))
        .help(format!("give more of the id; the newest are {ids}"))
}
