//! The lock that gives one guardian the journal.

use super::ownership::may_trust;
use super::polling::wait_until;
use crate::board::Sysfs;
use crate::support::files::Flock;
use rustix::fs::OFlags;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

/// Everyone may read the journal, whatever the umask.
const FOLDER_MODE: u32 = 0o755;
/// Only those who may change the journal may open the lock's file, because whoever can open it can
/// hold the lock.
const LOCK_MODE: u32 = 0o600;
const WRITABLE_BY_GROUP_OR_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;
/// How long to wait for the lock: the guardian of a run that was just killed may still be
/// restoring.
const PATIENCE: Duration = Duration::from_secs(20);

/// While one guardian holds this, no other touches the journal.
#[derive(Default)]
pub(super) struct JournalLock {
    locked_file: Option<File>,
}

impl JournalLock {
    /// Makes the journal's folder if needed, checks it, and locks it unless this holds it already.
    pub(super) fn acquire(&mut self, sysfs: &Sysfs, folder: &Path) -> io::Result<()> {
        if !folder.is_dir() {
            create_folder(folder)?;
        }
        if !may_trust(sysfs, folder) {
            return Err(io::Error::other("others than root can change it"));
        }

        let file = open_lock_file(folder)?;
        if self.is_held() {
            return Ok(());
        }
        if !wait_until(PATIENCE, || file.try_flock().is_ok()) {
            return Err(io::Error::other("another guardian is using it"));
        }
        self.locked_file = Some(file);
        Ok(())
    }

    pub(super) fn is_held(&self) -> bool {
        self.locked_file.is_some()
    }

    pub(super) fn release(&mut self) {
        self.locked_file = None;
    }
}

/// In a home that several users share, each must be able to restore what another left. So those who
/// could replace the folder may also write in it.
fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mode = FOLDER_MODE | co_writers(&folder.join(".."))?;
    fs::set_permissions(folder, Permissions::from_mode(mode))
}

fn open_lock_file(folder: &Path) -> io::Result<File> {
    let file = File::options()
        .append(true)
        .create(true)
        .mode(LOCK_MODE)
        .custom_flags(OFlags::NOFOLLOW.bits().cast_signed())
        .open(folder.join("guardian.lock"))?;
    // This fails for a file that another user made, and has set already.
    let _ = file.set_permissions(Permissions::from_mode(LOCK_MODE | co_writers(folder)?));
    Ok(file)
}

/// The write bits of those who, besides its owner, can replace anything in `folder`.
fn co_writers(folder: &Path) -> io::Result<u32> {
    let mode = folder.metadata()?.permissions().mode();
    if mode & STICKY != 0 {
        return Ok(0);
    }
    Ok(mode & WRITABLE_BY_GROUP_OR_OTHERS)
}
