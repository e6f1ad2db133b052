//! The files that CK users' scripts read from a program's `tmp/`: those of its latest run.

use crate::present::export;
use crate::record::{Repetition, StoredRun};
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::pattern;
use std::fs;
use std::path::Path;

/// A log of this size gets a second name, since a copy would take as long as the program did.
const LINKED_BYTES: u64 = 64 << 20;

/// Writes the last repetition's stdout and stderr.
pub(crate) fn write_output(stored: &StoredRun, program_folder: &Path) -> Result<()> {
    let folder = program_folder.join("tmp");
    fs::create_dir_all(&folder).at("create", &folder)?;

    let last = stored.run.repetitions.last();
    let stdout = last.and_then(|repetition| repetition.stdout.as_deref());
    let stderr = last.and_then(|repetition| repetition.stderr.as_deref());
    copy_log(stored, stdout, &folder.join("tmp-stdout.tmp"))?;
    copy_log(stored, stderr, &folder.join("tmp-stderr.tmp"))
}

/// Copies the run's file named `log` to `copy`. With no log, it writes an empty file, so that an
/// earlier run's copy does not stay.
fn copy_log(stored: &StoredRun, log: Option<&str>, copy: &Path) -> Result<()> {
    let Some(name) = log else {
        return files::write_with(copy, |_| Ok(()));
    };
    let log = stored.folder.file(name)?;
    if log.metadata().is_ok_and(|file| file.len() >= LINKED_BYTES) {
        let _ = fs::remove_file(copy);
        // That fails between two file systems.
        if fs::hard_link(&log, copy).is_ok() {
            return Ok(());
        }
    }
    files::copy(&log, copy)
}

/// Writes dvdt-prof's file for each repetition, and the last one's once more without a number.
pub(crate) fn write_dvdt_profiles(stored: &StoredRun, program_folder: &Path) -> Result<()> {
    let folder = program_folder.join("tmp");
    remove_dvdt_profiles(&folder)?;

    for (index, repetition) in stored.run.repetitions.iter().enumerate() {
        let path = folder.join(format!("tmp-dvdt-prof-{index}.json"));
        write_dvdt_profile(stored, repetition, &path)?;
    }
    if let Some(last) = stored.run.repetitions.last() {
        write_dvdt_profile(stored, last, &folder.join("tmp-dvdt-prof.json"))?;
    }
    Ok(())
}

/// An earlier run with more repetitions would leave files that pass for this one's.
fn remove_dvdt_profiles(folder: &Path) -> Result<()> {
    let profile_name = pattern!(r"^tmp-dvdt-prof(-\d+)?\.json$");
    for entry in fs::read_dir(folder).at("read", folder)?.flatten() {
        if profile_name.is_match(&entry.file_name().to_string_lossy()) {
            fs::remove_file(entry.path()).at("remove", entry.path())?;
        }
    }
    Ok(())
}

fn write_dvdt_profile(stored: &StoredRun, repetition: &Repetition, path: &Path) -> Result<()> {
    files::write_with(path, |out| {
        export::write_dvdt(&stored.run, Some(repetition), &stored.folder, out)
    })
}
