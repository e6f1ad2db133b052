//! Takes a job's results into the results folder. Nothing that a target sends can lead out of it.

use crate::record::{RunFolder, Store, Stored};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use std::fs::{self, File};
use std::io::{self, Seek};

/// `archive` is a compressed tar of run folders. They are returned in the order of their ids.
pub(crate) fn store(mut archive: File, store: &Store) -> Result<Vec<Stored>> {
    // A target that has no record of the job sends nothing.
    if archive.stream_position().is_ok_and(|length| length == 0) {
        return Ok(Vec::new());
    }
    let scratch = Scratch::within(&store.folder)?;
    let mut unpack = || -> io::Result<()> {
        archive.rewind()?;
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&archive));
        archive.set_preserve_mtime(false);
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() {
                entry.unpack_in(scratch.path())?;
            }
        }
        // The checksum is at the very end.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
    };
    unpack()
        .map_err(root_cause)
        .at("store the results in", &store.folder)?;
    let mut runs = Vec::new();
    for id in files::names_in(scratch.path(), "") {
        let (sent, folder) = (
            RunFolder(scratch.path().join(&id)),
            RunFolder(store.folder.join(&id)),
        );
        let Some(run) = sent.load().ok().filter(|run| run.id == id) else {
            continue;
        };
        match fs::read(folder.result_file()) {
            // The host was killed just after an earlier fetch.
            Ok(there) if fs::read(sent.result_file()).is_ok_and(|here| here == there) => {}
            Ok(_) => {
                return Err(Error::board(format!(
                    "{} holds another run; move it away",
                    folder.0.display()
                )));
            }
            Err(_) => fs::rename(&sent.0, &folder.0).at("store", &folder.0)?,
        }
        runs.push(Stored { run, folder });
    }
    Ok(runs)
}

/// tar's own message names only the entry.
fn root_cause(error: io::Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        error.source()
    });
    causes.last().unwrap_or(&error).to_string()
}
