//! File locks that say who holds them. The kernel frees one when its holder dies.

use super::signals;
use crate::event::{Event, Events};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

#[derive(Debug)]
pub(crate) struct Lock(#[expect(dead_code, reason = "held until dropped")] File);

/// Locks `path`, which is a folder or a file that is made if needed. `what` names it in messages.
pub(crate) fn acquire(
    path: &Path,
    access: Access,
    what: &str,
    waits: bool,
    events: Events<'_>,
) -> Result<Lock> {
    let file = if path.is_dir() {
        File::open(path)
    } else {
        create(path)
    }
    .at("lock", path)?;
    let mut has_told = false;
    loop {
        match if access == Access::Shared {
            file.try_lock_shared()
        } else {
            file.try_lock()
        } {
            Ok(()) => return Ok(Lock(file)),
            Err(TryLockError::Error(cause)) => return Err(cause).at("lock", path),
            Err(TryLockError::WouldBlock) if !waits => {
                return Err(
                    Error::board(format!("{what} is in use by {}", holder(&file)))
                        .help("leave out --no-wait to wait for it"),
                );
            }
            Err(TryLockError::WouldBlock) if !std::mem::replace(&mut has_told, true) => {
                events(Event::Note(&format!(
                    "waiting for {what}, which is in use by {}",
                    holder(&file)
                )));
            }
            Err(TryLockError::WouldBlock) => signals::sleep(Duration::from_millis(50))?,
        }
    }
}

fn create(path: &Path) -> std::io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // Reading is enough to lock a file that belongs to someone else.
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
        .or_else(|error| File::open(path).map_err(|_| error))
}

fn holder(file: &File) -> String {
    let describe = || {
        let metadata = file.metadata().ok()?;
        let device = format!(
            "{:02x}:{:02x}:",
            rustix::fs::major(metadata.dev()),
            rustix::fs::minor(metadata.dev())
        );
        let (locks, inode) = (
            fs::read_to_string("/proc/locks").ok()?,
            format!(":{}", metadata.ino()),
        );
        let rows = locks
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        // On btrfs and overlayfs the device there is not the one that stat gives, so it only breaks ties.
        let rows = rows.filter(|row| {
            row.get(1) == Some(&"FLOCK") && row.get(5).is_some_and(|place| place.ends_with(&inode))
        });
        let pid = rows.max_by_key(|row| row[5].starts_with(&device))?[4];
        let uid = fs::metadata(format!("/proc/{pid}")).ok()?.uid();
        let user = super::user_name(uid).unwrap_or_else(|| uid.to_string());
        let arguments = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        let command =
            text::command_line(String::from_utf8_lossy(&arguments).split_terminator('\0'));
        Some(format!(
            "pid {pid} of user {user}: {}",
            text::head(&command, 200)
        ))
    };
    describe().unwrap_or_else(|| "another process".into())
}
