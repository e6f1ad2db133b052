//! Stores equal outputs once, as hard links to one file.
//!
//! For each content, a note in `results/.outputs/` names the last file that had it. A note holds no
//! data, so removing runs by any means frees their space.

use super::outputs::repetition_folder;
use super::{Repetition, RunFolder};
use crate::support::{files, limits};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

const NOTES_FOLDER: &str = ".outputs";
/// A smaller file is hardly worth its note.
const SMALLEST_SHARED_BYTES: u64 = 64 << 10;

impl RunFolder {
    /// Links the outputs of the repetition `number` to equal ones in the folder that this is in.
    /// Where that cannot be done, as on a file system without links, they stay as they are.
    pub(crate) fn share_outputs(&self, number: usize, repetition: &Repetition) {
        let Some(results) = self.path().parent() else {
            return;
        };
        for (name, hash) in &repetition.output_hashes {
            if let Ok(file) = self.file(&format!("{}/{name}", repetition_folder(number))) {
                let _ = share(&file, hash, results);
            }
        }
    }
}

fn share(file: &Path, hash: &str, results: &Path) -> io::Result<()> {
    let own = file.symlink_metadata()?;
    if !own.is_file() || own.len() < SMALLEST_SHARED_BYTES {
        return Ok(());
    }
    let note = results.join(NOTES_FOLDER).join(files::short_hash(hash));
    if let Some(earlier) = noted_file(&note, results)
        && is_twin(&earlier, file).unwrap_or(false)
    {
        let link = file.with_file_name(".armbench-link");
        // It fails if the earlier file has as many links as it can have. This one then takes over.
        if fs::hard_link(earlier, &link).is_ok() {
            fs::rename(link, file)?;
        }
    }

    let name = file.strip_prefix(results).map_err(io::Error::other)?;
    fs::create_dir_all(results.join(NOTES_FOLDER))?;
    fs::write(note, name.as_os_str().as_encoded_bytes())
}

fn noted_file(note: &Path, results: &Path) -> Option<PathBuf> {
    let name = limits::JSON_FILE.read(note).ok()?;
    files::stays_inside(&name).then(|| results.join(name))
}

/// The earlier file may have been edited since it was noted.
fn is_twin(earlier: &Path, file: &Path) -> io::Result<bool> {
    let (theirs, own) = (earlier.symlink_metadata()?, file.metadata()?);
    let is_alike = theirs.mode() == own.mode() && theirs.len() == own.len();
    Ok(is_alike && theirs.ino() != own.ino() && files::sha256(earlier)? == files::sha256(file)?)
}

/// Removes the notes whose files are gone.
pub(super) fn forget_removed(results: &Path) {
    let folder = results.join(NOTES_FOLDER);
    for note in files::entries_in(&folder).map(|entry| entry.path()) {
        if !noted_file(&note, results).is_some_and(|file| file.exists()) {
            let _ = fs::remove_file(note);
        }
    }
    let _ = fs::remove_dir(folder);
}
