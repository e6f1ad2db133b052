//! Temporary folders that do not pile up: making one removes those beside it whose owner was
//! killed.

use super::Flock;
use super::hash::short_hash;
use super::paths::entries_in;
use super::remove::remove_tree;
use crate::support::error::{At, Result};
use std::fs::{self, DirEntry, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const OWNER_ONLY: u32 = 0o700;

/// A folder that only its user can enter, and that is removed when this is dropped.
pub(crate) struct Scratch {
    path: PathBuf,
    /// Tells other processes that the folder is in use.
    _lock: File,
}

impl Scratch {
    /// A hidden folder in `parent`, which is made if needed. Content is put together there before
    /// it is moved into `parent`, or moved there before it is deleted.
    pub(crate) fn within(parent: &Path) -> Result<Self> {
        fs::create_dir_all(parent).at("create", parent)?;
        Self::named(".part", parent)
    }

    /// A folder in `parent` whose name starts with `prefix`.
    pub(crate) fn named(prefix: &str, parent: &Path) -> Result<Self> {
        // On a shared disk another machine's lock may not show, so each clears only its own
        // folders.
        let machine = short_hash(rustix::system::uname().nodename().to_bytes());
        let prefix = format!("{prefix}-{machine}");
        remove_abandoned(&prefix, parent);

        loop {
            if let Some(scratch) = Self::try_create(&prefix, parent).at("write in", parent)? {
                return Ok(scratch);
            }
        }
    }

    /// Makes a folder and locks it. `None` if another process took it for abandoned before it was
    /// locked, so that the caller must try again.
    fn try_create(prefix: &str, parent: &Path) -> io::Result<Option<Self>> {
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(Permissions::from_mode(OWNER_ONLY))
            .tempdir_in(parent)?;
        let lock = match File::open(folder.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };

        let is_being_removed = matches!(lock.try_flock(), Err(TryLockError::WouldBlock));
        if is_being_removed || !folder.path().exists() {
            return Ok(None);
        }
        Ok(Some(Self {
            path: folder.keep(),
            _lock: lock,
        }))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove_tree(&self.path);
    }
}

/// Removes this user's scratch folders that no process has locked.
fn remove_abandoned(prefix: &str, parent: &Path) {
    for entry in entries_in(parent).filter(|entry| is_own_scratch(entry, prefix)) {
        let path = entry.path();
        if let Ok(lock) = File::open(&path)
            && lock.try_flock().is_ok()
        {
            let _ = remove_tree(&path);
        }
    }
}

fn is_own_scratch(entry: &DirEntry, prefix: &str) -> bool {
    let name = entry.file_name();
    if !name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
        return false;
    }
    let user = rustix::process::geteuid().as_raw();
    entry
        .metadata()
        .is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user)
}
