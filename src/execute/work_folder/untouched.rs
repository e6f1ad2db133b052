//! Keeps a working folder that a program has not used for the next repetition. Making and removing
//! a folder takes a quarter as long as a whole start of a small program.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Holds the folder between two repetitions. Dropping it removes the folder.
#[derive(Default)]
pub(in crate::execute) struct UntouchedFolder {
    kept: Option<NewFolder>,
}

/// A folder, and what it was like when it was made.
pub(super) struct NewFolder {
    pub path: PathBuf,
    made: Metadata,
}

impl UntouchedFolder {
    /// The folder that was kept, or else a new one at `path`.
    pub(super) fn take_or_create(&mut self, path: &Path) -> io::Result<NewFolder> {
        if let Some(kept) = self.kept.take() {
            return Ok(kept);
        }
        fs::create_dir(path)?;
        Ok(NewFolder {
            made: path.symlink_metadata()?,
            path: path.into(),
        })
    }

    pub(super) fn keep(&mut self, folder: NewFolder) {
        self.kept = Some(folder);
    }
}

impl Drop for UntouchedFolder {
    fn drop(&mut self) {
        if let Some(kept) = &self.kept {
            let _ = fs::remove_dir(&kept.path);
        }
    }
}

impl NewFolder {
    /// Its time of change moves only with the clock's ticks, so its mode and files are looked at too.
    pub(super) fn is_untouched(&self) -> bool {
        let state = |folder: &Metadata| {
            (
                folder.ino(),
                folder.mode(),
                folder.ctime(),
                folder.ctime_nsec(),
            )
        };
        let is_same = self
            .path
            .symlink_metadata()
            .is_ok_and(|now| state(&now) == state(&self.made));
        is_same && fs::read_dir(&self.path).is_ok_and(|mut files| files.next().is_none())
    }
}
