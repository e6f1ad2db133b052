//! Waits for a file in a folder to change. That disturbs a benchmark less than polling does.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

/// An inotify watch on one folder, or a plain timer where the system allows no watch.
pub(super) struct FolderWatcher {
    inotify: Option<OwnedFd>,
}

impl FolderWatcher {
    pub(super) fn new(folder: &Path) -> Self {
        Self {
            inotify: watch_writes(folder).ok(),
        }
    }

    pub(super) fn is_active(&self) -> bool {
        self.inotify.is_some()
    }

    /// Returns when a file has been written to, or after `limit`.
    pub(super) fn wait(&self, limit: Duration) {
        let limit = Timespec::try_from(limit).ok();
        let Some(inotify) = &self.inotify else {
            let _ = poll(&mut [], limit.as_ref());
            return;
        };
        let _ = poll(&mut [PollFd::new(inotify, PollFlags::IN)], limit.as_ref());

        // Which file it was does not matter, but unread notices would end the next wait at once.
        let _ = rustix::io::read(inotify, &mut [0; 4096]);
    }
}

fn watch_writes(folder: &Path) -> rustix::io::Result<OwnedFd> {
    let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
    inotify::add_watch(&watch, folder, WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE)?;
    Ok(watch)
}
