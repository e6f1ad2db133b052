//! Takes a job's results into the results folder. Nothing that a target sends can lead out of it.

use crate::record::{RunFolder, Store, StoredRun};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use flate2::read::GzDecoder;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

/// Stores the run folders in `archive`, a compressed tar that has just been written.
/// Returns the runs in the order of their ids.
pub(super) fn store(mut archive: File, store: &Store) -> Result<Vec<StoredRun>> {
    // A target that has no record of the job sends nothing.
    if archive.stream_position().is_ok_and(|length| length == 0) {
        return Ok(Vec::new());
    }
    let scratch = Scratch::within(&store.folder)?;
    unpack(archive, scratch.path())
        .map_err(|error| root_cause(&error))
        .at("store the results in", &store.folder)?;

    let mut runs = Vec::new();
    for id in files::names_in(scratch.path(), "") {
        let received = RunFolder::new(scratch.path().join(&id));
        if !received.may_have_result() {
            continue;
        }
        let run = received.load()?;
        if run.id == id {
            let folder = RunFolder::new(store.folder.join(&id));
            move_into_place(&received, &folder)?;
            for (number, repetition) in (1..).zip(&run.repetitions) {
                folder.share_outputs(number, repetition);
            }
            runs.push(StoredRun { run, folder });
        }
    }
    Ok(runs)
}

/// Unpacks only plain files, and hard links to those.
fn unpack(mut archive: File, folder: &Path) -> io::Result<()> {
    archive.rewind()?;
    let mut archive = tar::Archive::new(GzDecoder::new(archive));
    archive.set_preserve_mtime(false);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        let original = entry.link_name()?;
        let is_inside = original.is_some_and(|path| files::stays_inside(&path.to_string_lossy()));
        if kind.is_file() || (kind.is_hard_link() && is_inside) {
            entry.unpack_in(folder)?;
        }
    }

    // The checksum is at the very end, and is tested only when that is read.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(())
}

/// The message of the innermost cause of `error`. tar's own message names only the entry.
fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}

fn move_into_place(received: &RunFolder, destination: &RunFolder) -> Result<()> {
    let Ok(existing) = fs::read(destination.result_file()) else {
        return fs::rename(received.path(), destination.path()).at("store", destination.path());
    };

    // The same run is there already if the host was killed just after an earlier fetch.
    if fs::read(received.result_file()).is_ok_and(|result| result == existing) {
        return Ok(());
    }
    Err(Error::board(format!(
        "{} holds another run; move it away",
        destination.path().display()
    )))
}
