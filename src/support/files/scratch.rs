//! Temporary folders that do not pile up: making one removes those beside it whose owner was killed.

use crate::support::error::{At, Result};
use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use tempfile::TempDir;

/// It is removed when dropped. Only its user can enter it.
pub(crate) struct Scratch {
    folder: TempDir,
    /// Held while the folder is in use.
    _lock: File,
}

impl Scratch {
    /// For what is moved into `parent` when it is whole, or out of it before it is taken apart.
    pub(crate) fn within(parent: &Path) -> Result<Self> {
        fs::create_dir_all(parent).at("create", parent)?;
        Self::named(".part", parent)
    }

    pub(crate) fn named(prefix: &str, parent: &Path) -> Result<Self> {
        // On a shared disk, another machine's lock may not show.
        let prefix = format!(
            "{prefix}-{}",
            super::short_hash(rustix::system::uname().nodename().to_bytes())
        );
        remove_forsaken(&prefix, parent);
        loop {
            let made = tempfile::Builder::new()
                .prefix(&prefix)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent);
            let folder = made.at("write in", parent)?;
            // Until it is locked, another process may take it for forsaken.
            let lock = match File::open(folder.path()) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                opened => opened.at("write in", parent)?,
            };
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && folder.path().exists() {
                return Ok(Self {
                    folder,
                    _lock: lock,
                });
            }
        }
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_forsaken(prefix: &str, parent: &Path) {
    let is_ours = |entry: &fs::DirEntry| {
        entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(prefix.as_bytes())
            && entry.metadata().is_ok_and(|found| {
                found.is_dir() && found.uid() == rustix::process::geteuid().as_raw()
            })
    };
    for path in fs::read_dir(parent)
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_ours)
        .map(|entry| entry.path())
    {
        if let Ok(lock) = File::open(&path)
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(&path);
        }
    }
}
