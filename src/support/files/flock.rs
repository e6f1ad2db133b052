//! Locks on open files. Those of `std` do nothing but fail on Android, so `clippy.toml` bans them.

use rustix::fs::{FlockOperation, flock};
use rustix::io::retry_on_intr;
use std::fs::{File, TryLockError};
use std::io;

/// As the methods of [`File`] whose names have `lock` for `flock`.
pub(crate) trait Flock {
    fn flock(&self) -> io::Result<()>;
    fn flock_shared(&self) -> io::Result<()>;
    fn try_flock(&self) -> Result<(), TryLockError>;
    fn try_flock_shared(&self) -> Result<(), TryLockError>;
}

impl Flock for File {
    fn flock(&self) -> io::Result<()> {
        perform(self, FlockOperation::LockExclusive)
    }

    fn flock_shared(&self) -> io::Result<()> {
        perform(self, FlockOperation::LockShared)
    }

    fn try_flock(&self) -> Result<(), TryLockError> {
        attempt(self, FlockOperation::NonBlockingLockExclusive)
    }

    fn try_flock_shared(&self) -> Result<(), TryLockError> {
        attempt(self, FlockOperation::NonBlockingLockShared)
    }
}

fn perform(file: &File, operation: FlockOperation) -> io::Result<()> {
    Ok(retry_on_intr(|| flock(file, operation))?)
}

fn attempt(file: &File, operation: FlockOperation) -> Result<(), TryLockError> {
    perform(file, operation).map_err(|cause| match cause.kind() {
        io::ErrorKind::WouldBlock => TryLockError::WouldBlock,
        _ => TryLockError::Error(cause),
    })
}
