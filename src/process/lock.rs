//! File locks that say who holds them. The kernel frees one when its holder dies.

use super::identity::user_name;
use super::signals;
use crate::event::{Event, Events};
use crate::support::error::{At, Error, Result};
use crate::support::files::Flock;
use crate::support::text;
use serde::{Deserialize, Serialize};
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// Every user can open a lock's file, whatever the umask of the one who made it.
const FILE_MODE: u32 = 0o644;
/// How much of the holder's command line a message shows.
const COMMAND_BYTES: usize = 200;

/// Whether others may hold a lock at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

/// What to do when another process holds a lock.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
// A job on a target says whether it waits.
#[serde(from = "bool", into = "bool")]
pub(crate) enum WhenBusy {
    Wait,
    #[default]
    Fail,
}

impl From<bool> for WhenBusy {
    fn from(waits: bool) -> Self {
        if waits { Self::Wait } else { Self::Fail }
    }
}

impl From<WhenBusy> for bool {
    fn from(when_busy: WhenBusy) -> Self {
        when_busy == WhenBusy::Wait
    }
}

/// A lock that is held until this is dropped.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Locks `path`, which is a folder, or a file that is made if needed.
    /// Messages call what it guards `resource`.
    pub(crate) fn acquire(
        path: &Path,
        access: Access,
        resource: &str,
        when_busy: WhenBusy,
        events: Events<'_>,
    ) -> Result<Self> {
        let file = open(path).at("lock", path)?;
        if try_lock(&file, access).at("lock", path)? {
            return Ok(Self { _file: file });
        }

        let holder = holder_of(&file);
        if when_busy == WhenBusy::Fail {
            return Err(in_use(resource, &holder).help("leave out --no-wait to wait for it"));
        }

        let note = format!("waiting for {resource}, which is in use by {holder}");
        events(Event::Note(&note));
        while !try_lock(&file, access).at("lock", path)? {
            signals::sleep(RETRY_INTERVAL)?;
        }
        Ok(Self { _file: file })
    }

    /// As [`Self::acquire`], for an exclusive lock that nobody waits for.
    pub(crate) fn take_if_free(path: &Path, resource: &str) -> Result<Self> {
        let file = open(path).at("lock", path)?;
        if !try_lock(&file, Access::Exclusive).at("lock", path)? {
            return Err(in_use(resource, &holder_of(&file)));
        }
        Ok(Self { _file: file })
    }
}

fn holder_of(file: &File) -> String {
    describe_holder(file).unwrap_or_else(|| "another process".into())
}

fn in_use(resource: &str, holder: &str) -> Error {
    Error::board(format!("{resource} is in use by {holder}"))
}

fn open(path: &Path) -> io::Result<File> {
    if path.is_dir() {
        return File::open(path);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    if let Ok(new) = File::create_new(path) {
        // A file system with no modes refuses.
        let _ = new.set_permissions(Permissions::from_mode(FILE_MODE));
        return Ok(new);
    }
    let created = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path);
    // Reading is enough to lock a file that belongs to someone else.
    created.or_else(|first_error| File::open(path).map_err(|_| first_error))
}

/// Returns whether the lock was free, and is now ours.
fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    let attempt = match access {
        Access::Shared => file.try_flock_shared(),
        Access::Exclusive => file.try_flock(),
    };
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

/// The pid, user and command line of a process that has `file` locked.
fn describe_holder(file: &File) -> Option<String> {
    let metadata = file.metadata().ok()?;
    let locks = fs::read_to_string("/proc/locks").ok()?;
    let pid = holder_in(&locks, metadata.dev(), metadata.ino())?;

    let uid = fs::metadata(format!("/proc/{pid}")).ok()?.uid();
    let user = user_name(uid).unwrap_or_else(|| uid.to_string());

    let arguments = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let arguments = String::from_utf8_lossy(&arguments);
    let command = text::command_line(arguments.split_terminator('\0'));
    let command = text::head(&command, COMMAND_BYTES);
    Some(format!("pid {pid} of user {user}: {command}"))
}

/// The pid that holds a file, according to `locks`, the text of `/proc/locks`.
fn holder_in(locks: &str, device: u64, inode: u64) -> Option<&str> {
    let major = rustix::fs::major(device);
    let minor = rustix::fs::minor(device);
    let device_prefix = format!("{major:02x}:{minor:02x}:");
    let inode_suffix = format!(":{inode}");

    // On btrfs and overlayfs, `/proc/locks` shows another device than stat does. So the inode picks
    // the lock, and the device only breaks ties.
    locks
        .lines()
        .filter_map(HeldLock::parse)
        .filter(|lock| lock.file.ends_with(&inode_suffix))
        .max_by_key(|lock| lock.file.starts_with(&device_prefix))
        .map(|lock| lock.pid)
}

/// A line of `/proc/locks` for a lock of the kind that armbench takes.
struct HeldLock<'a> {
    pid: &'a str,
    /// `MAJOR:MINOR:INODE`.
    file: &'a str,
}

impl<'a> HeldLock<'a> {
    /// Reads a line such as `1: FLOCK ADVISORY WRITE 11 08:01:500 0 EOF`.
    fn parse(line: &'a str) -> Option<Self> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        match fields[..] {
            [_number, "FLOCK", _advisory, _access, pid, file, ..] => Some(Self { pid, file }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inode_finds_the_holder_and_the_device_breaks_ties() {
        let locks = "1: FLOCK  ADVISORY  WRITE 11 08:01:500 0 EOF\n\
                     2: FLOCK  ADVISORY  WRITE 22 00:2f:500 0 EOF\n\
                     3: FLOCK  ADVISORY  READ 33 00:2f:600 0 EOF\n\
                     4: POSIX  ADVISORY  WRITE 44 08:01:700 0 EOF\n";
        let device = rustix::fs::makedev(8, 1);

        assert_eq!(holder_in(locks, device, 500), Some("11"));
        assert_eq!(holder_in(locks, device, 600), Some("33"));
        assert_eq!(holder_in(locks, device, 700), None);
    }
}
