//! The results folder, which has a folder for each run: adding, listing and removing them.

use super::dating::{self, Dating};
use super::{Run, RunEntry, RunFolder, StoredRun, shared_outputs};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Flock, Scratch};
use crate::support::text;
use indexmap::IndexSet;
use rustix::fs::{FallocateFlags, fallocate};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// How much disk space is set aside for a result.
const RESERVED_BYTES: usize = 256 << 10;

/// A results folder, which need not exist yet.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub folder: PathBuf,
    /// On a target: how far its host's clock is ahead. Runs are dated by that clock.
    clock_error_s: Option<f64>,
    /// The time in the newest id, once it is known. A sweep must not list the folder for each point.
    newest: Arc<Mutex<Option<SystemTime>>>,
}

/// The folder of a run that is being made. Until this is dropped, no process removes or resumes it.
#[derive(Debug)]
pub(crate) struct RunInProgress {
    folder: RunFolder,
    _lock: File,
}

impl Deref for RunInProgress {
    type Target = RunFolder;

    fn deref(&self) -> &RunFolder {
        &self.folder
    }
}

impl RunInProgress {
    /// Saves the result for the last time, once the verdicts that it counts are on the disk.
    pub(crate) fn finish(self, run: &mut Run) -> Result<RunFolder> {
        if let Ok(verdicts) = File::open(self.verdicts_file()) {
            // If they did not get there, readers will find the file shorter than this.
            let _ = verdicts.sync_data();
            run.verdict_bytes = verdicts.metadata().ok().map(|metadata| metadata.len());
        }
        self.save(run)?;
        Ok(self.folder)
    }
}

impl Store {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            clock_error_s: None,
            newest: Arc::default(),
        }
    }

    /// The folder in which a target keeps a job's runs, which will join those of its host.
    /// `hosts_newest` is what [`Store::newest_id_time`] gave there.
    pub(crate) fn on_target(
        folder: PathBuf,
        clock_error_s: Option<f64>,
        hosts_newest: Option<SystemTime>,
    ) -> Self {
        Self {
            folder,
            clock_error_s,
            newest: Arc::new(Mutex::new(hosts_newest)),
        }
    }

    /// Fails if the folder is there, but may not be listed.
    pub(crate) fn check_readable(&self) -> Result<()> {
        match fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                Err(cause).at("read", &self.folder)
            }
            _ => Ok(()),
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

    /// Stores `run` in a new folder, with an id that sorts after all those that are there.
    pub(crate) fn create(&self, run: &mut Run) -> Result<RunInProgress> {
        // On a target, the run was dated by the board's clock, and must be dated by the host's.
        if self.clock_error_s.is_some() {
            run.started = Dating::of(self.now_on_host()).started;
        }

        let folder = self.claim_folder(run)?;
        let lock = File::open(folder.path()).at("open", folder.path())?;
        // A file system without locks only loses the protection.
        let _ = lock.flock_shared();
        if let Err(error) = folder.save(run) {
            // The failure to save is the one to report.
            let _ = fs::remove_dir(folder.path());
            return Err(error);
        }
        Ok(RunInProgress {
            folder,
            _lock: lock,
        })
    }

    /// Makes a folder, and gives `run` its id. Only one process can succeed in making a folder, so
    /// no two runs get the same one.
    fn claim_folder(&self, run: &mut Run) -> Result<RunFolder> {
        loop {
            run.id = self.next_id();
            let path = self.folder.join(&run.id);
            match fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => {
                    outcome.at("create", &path)?;
                    return Ok(RunFolder::new(path));
                }
            }
        }
    }

    fn next_id(&self) -> String {
        let mut newest = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = newest.or_else(|| self.newest_id_time());
        let time = dating::time_for_id(self.now_on_host(), known);
        *newest = Some(time);
        Dating::of(time).id
    }

    /// The time in the newest id in the folder.
    pub(crate) fn newest_id_time(&self) -> Option<SystemTime> {
        let names = names_in(&self.folder);
        dating::newest(names.iter().filter_map(|name| name.to_str()))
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
    /// folder, or is still being made, none is removed.
    pub(crate) fn remove(&self, runs: &[RunFolder]) -> Result<Vec<String>> {
        let mut paths = IndexSet::new();
        for run in runs {
            paths.insert(self.real_path_of(run)?);
            run.check_has_ended()?;
        }

        let mut names = Vec::new();
        for path in &paths {
            let name = path.file_name().unwrap_or_default();
            self.remove_folder(path, name)?;
            names.push(name.to_string_lossy().into());
        }
        shared_outputs::forget_removed(&self.folder);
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
                return files::remove_tree(&moved)
                    .at("remove", path)
                    .inspect_err(|_| {
                        // What is left must not take room where nobody sees it.
                        let _ = fs::rename(&moved, path);
                    });
            }
        }
        files::remove_tree(path).at("remove", path)
    }

    /// The run with this id, if it can be read. An id from someone else's file must not lead out of
    /// the results folder.
    pub(crate) fn open(&self, id: &str) -> Option<StoredRun> {
        let folder = text::is_plain_name(id).then(|| RunFolder::new(self.folder.join(id)))?;
        folder.open().ok()
    }

    /// Each run's entry and folder, oldest first. A damaged run is an error among them.
    pub(crate) fn entries(
        &self,
    ) -> impl DoubleEndedIterator<Item = Result<(RunEntry, RunFolder)>> + use<> {
        let folders = self.possible_runs().into_iter();
        folders.filter_map(|folder| match folder.entry() {
            Ok(entry) => Some(Ok((entry, folder))),
            Err(damage) if folder.may_have_result() => Some(Err(damage)),
            // What has no result is no run, such as the folder of sweeps.
            Err(_) => None,
        })
    }

    /// Everything in the results folder, unread. Oldest first, since ids sort so.
    pub(super) fn possible_runs(&self) -> Vec<RunFolder> {
        let mut names = names_in(&self.folder);
        names.sort_unstable();
        // This stable sort moves renamed folders to the front, so they count as older than any id.
        names.sort_by_cached_key(|name| is_id(name));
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
    // Not every file system can set space aside without a write.
    if fallocate(&file, FallocateFlags::empty(), 0, RESERVED_BYTES as u64).is_err() {
        file.write_all(&vec![0; RESERVED_BYTES])?;
    }
    Ok(file)
}

/// The names of all that is in `folder`, or none if it is missing or cannot be read.
pub(super) fn names_in(folder: &Path) -> Vec<OsString> {
    let Ok(listing) = fs::read_dir(folder) else {
        return Vec::new();
    };
    listing.flatten().map(|entry| entry.file_name()).collect()
}

fn is_id(name: &OsStr) -> bool {
    name.to_str().and_then(dating::time_of).is_some()
}

/// The first of `newest_first` that `is_wanted`. If a record before it cannot be read, that may be
/// the one that is meant, so its error is returned, unless the one that was found `is_certain`.
pub(super) fn find_newest<T>(
    newest_first: impl Iterator<Item = Result<T>>,
    is_wanted: impl Fn(&T) -> bool,
    is_certain: impl Fn(&T) -> bool,
) -> Result<Option<T>> {
    let mut damage = None;
    for record in newest_first {
        match record {
            Ok(found) if is_wanted(&found) => {
                return damage
                    .filter(|_| !is_certain(&found))
                    .map_or(Ok(Some(found)), Err);
            }
            Ok(_) => {}
            Err(error) => damage = damage.or(Some(error)),
        }
    }
    Ok(None)
}
