//! The results folder, which has a folder for each run: adding, listing and removing them.

use super::run::Dating;
use super::{Run, RunEntry, RunFolder};
use crate::support::error::{At, Error, Result};
use crate::support::files::Scratch;
use indexmap::IndexSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How much disk space is set aside for a result.
const RESERVED_BYTES: usize = 256 << 10;

/// A results folder, which need not exist yet.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub folder: PathBuf,
    /// On a target: how far its host's clock is ahead. Runs are dated by that clock.
    pub clock_error_s: Option<f64>,
}

impl Store {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            clock_error_s: None,
        }
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        self.reserve()?;
        Ok(())
    }

    /// Takes disk space until the file is dropped, so that a result can be saved after a program
    /// has filled the disk.
    pub(crate) fn reserve(&self) -> Result<File> {
        write_placeholder(&self.folder)
            .at("write results in", &self.folder)
            .map_err(|error| error.help("name another folder with --results-dir DIR"))
    }

    /// Stores `run` in a new folder. Its id changes if another run took that one.
    pub(crate) fn create(&self, run: &mut Run) -> Result<RunFolder> {
        // On a target, the run was dated by the board's clock, and must be dated by the host's.
        if self.clock_error_s.is_some() {
            self.date_anew(run);
        }

        let folder = self.claim_folder(run)?;
        if let Err(error) = folder.save(run) {
            // The failure to save is the one to report.
            let _ = fs::remove_dir(folder.path());
            return Err(error);
        }
        Ok(folder)
    }

    /// Makes the folder for `run`, and gives the run a new id for as long as its id is taken. Only
    /// one process can succeed in making a folder, so no two runs get the same one.
    fn claim_folder(&self, run: &mut Run) -> Result<RunFolder> {
        loop {
            let path = self.folder.join(&run.id);
            match fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => self.date_anew(run),
                outcome => {
                    outcome.at("create", &path)?;
                    return Ok(RunFolder::new(path));
                }
            }
        }
    }

    fn date_anew(&self, run: &mut Run) {
        let dating = Dating::of(self.now_on_host());
        run.id = dating.id;
        run.started = dating.started;
    }

    fn now_on_host(&self) -> SystemTime {
        let now = SystemTime::now();
        let host_lead_s = self.clock_error_s.unwrap_or_default();
        let difference = Duration::try_from_secs_f64(host_lead_s.abs()).unwrap_or_default();
        let corrected = if host_lead_s < 0.0 {
            now.checked_sub(difference)
        } else {
            now.checked_add(difference)
        };
        corrected.unwrap_or(now)
    }

    /// Removes `runs`, and returns the names of their folders. If one is not in this results
    /// folder, none is removed.
    pub(crate) fn remove(&self, runs: &[RunFolder]) -> Result<Vec<String>> {
        let mut paths = IndexSet::new();
        for run in runs {
            paths.insert(self.real_path_of(run)?);
        }

        let mut names = Vec::new();
        for path in &paths {
            let name = path.file_name().unwrap_or_default();
            self.remove_folder(path, name)?;
            names.push(name.to_string_lossy().into());
        }
        Ok(names)
    }

    /// Where `run` is with links resolved, which must be right in this results folder.
    fn real_path_of(&self, run: &RunFolder) -> Result<PathBuf> {
        let path = fs::canonicalize(run.path()).at("find", run.path())?;
        let results_folder = fs::canonicalize(&self.folder).ok();
        if path.parent() != results_folder.as_deref() {
            let message = format!("{} is not in {}", path.display(), self.folder.display());
            return Err(Error::usage(message).help("name its results folder with --results-dir"));
        }
        Ok(path)
    }

    /// The folder is moved aside first, so that a kill leaves no half of a run. A full disk may
    /// have no space even for that, and then the folder is removed where it is.
    fn remove_folder(&self, path: &Path, name: &OsStr) -> Result<()> {
        if let Ok(scratch) = Scratch::within(&self.folder) {
            let moved = scratch.path().join(name);
            if fs::rename(path, &moved).is_ok() {
                return fs::remove_dir_all(moved).at("remove", path);
            }
        }
        fs::remove_dir_all(path).at("remove", path)
    }

    /// Each run's entry and folder, oldest first. A damaged run is an error among them.
    pub(crate) fn entries(
        &self,
    ) -> impl DoubleEndedIterator<Item = Result<(RunEntry, RunFolder)>> + use<> {
        let folders = self.possible_runs().into_iter();
        folders.filter_map(|folder| match folder.entry() {
            Ok(entry) => Some(Ok((entry, folder))),
            Err(damage) if folder.has_result() => Some(Err(damage)),
            // What has no result is no run, such as the folder of sweeps.
            Err(_) => None,
        })
    }

    /// Everything in the results folder, unread. Oldest first, since ids begin with the time.
    pub(super) fn possible_runs(&self) -> Vec<RunFolder> {
        let mut names = names_in(&self.folder);
        names.sort_unstable();
        // This stable sort moves renamed folders to the front, so they count as older than any id.
        names.sort_by_key(|name| starts_with_digit(name));
        names
            .into_iter()
            .map(|name| RunFolder::new(self.folder.join(name)))
            .collect()
    }
}

/// A file with no name in `folder`, which is made if need be.
fn write_placeholder(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(&vec![0; RESERVED_BYTES])?;
    Ok(file)
}

/// The names of all that is in `folder`, or none if it is missing or cannot be read.
pub(super) fn names_in(folder: &Path) -> Vec<OsString> {
    let Ok(listing) = fs::read_dir(folder) else {
        return Vec::new();
    };
    listing.flatten().map(|entry| entry.file_name()).collect()
}

fn starts_with_digit(name: &OsStr) -> bool {
    let first_byte = name.as_encoded_bytes().first();
    first_byte.is_some_and(u8::is_ascii_digit)
}
