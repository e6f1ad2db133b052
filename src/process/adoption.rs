//! Makes armbench the parent of every process that a program's processes leave behind.
//!
//! A daemon can shed its group, its session and its environment, but it cannot choose who adopts
//! it. So the program has left nothing running exactly when armbench has no new child.

use super::family::OwnChildren;
use super::usage::{self, Usage};
use rustix::process::{getpid, set_child_subreaper};
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::cell::Cell;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{LazyLock, Mutex, MutexGuard};

static PARENT: LazyLock<Option<Mutex<Parent>>> = LazyLock::new(|| Parent::new().map(Mutex::new));

/// What lasts from one adoption to the next.
struct Parent {
    children: OwnChildren,
    /// The kernel sends one whenever a child ends, stops or continues.
    child_signals: SignalDelivery<UnixStream, WithRawSiginfo>,
    /// The orphans of earlier programs that could not be ended.
    undying: Vec<i32>,
}

impl Parent {
    fn new() -> Option<Self> {
        let (reader, writer) = UnixStream::pair().ok()?;
        let child_signals = SignalDelivery::with_pipe(reader, writer, WithRawSiginfo, [SIGCHLD]);
        Some(Self {
            children: OwnChildren::open(),
            child_signals: child_signals.ok()?,
            undying: Vec::new(),
        })
    }
}

/// While this lives, orphans become armbench's children. armbench must start nothing meanwhile but
/// the one program, since any other new child would be taken for an orphan.
pub(super) struct Adoption {
    parent: MutexGuard<'static, Parent>,
    /// The children that are no orphans of the program: armbench's helpers, and the program itself.
    spared: Vec<i32>,
    /// What the orphans that have ended cost.
    usage: Cell<Usage>,
}

/// What has happened to armbench's children.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct ChildNews {
    pub has_any: bool,
    /// Whether one was stopped or continued, for however short a time.
    pub has_stop: bool,
}

impl Adoption {
    /// `None` where the system does not allow it, as under an emulator of single programs.
    pub(super) fn begin() -> Option<Self> {
        let mut parent = PARENT.as_ref()?.lock().ok()?;
        set_child_subreaper(Some(getpid())).ok()?;
        parent.undying.retain(|pid| usage::reap(*pid).is_none());

        let spared = parent.children.pids();
        let mut adoption = Self {
            parent,
            spared,
            usage: Cell::default(),
        };
        // What happened before the program's start does not concern it.
        adoption.take_news();
        Some(adoption)
    }

    /// Leaves it to another to wait for the child `pid`.
    pub(super) fn spare(&mut self, pid: i32) {
        self.spared.push(pid);
    }

    /// Whether a process that an earlier program left is still running.
    pub(super) fn has_earlier_orphans(&self) -> bool {
        !self.parent.undying.is_empty()
    }

    /// Becomes readable when there is news.
    pub(super) fn wake_pipe(&self) -> BorrowedFd<'_> {
        self.parent.child_signals.get_read().as_fd()
    }

    pub(super) fn take_news(&mut self) -> ChildNews {
        let mut news = ChildNews::default();
        for signal in self.parent.child_signals.pending() {
            news.has_any = true;
            news.has_stop |= matches!(signal.si_code, libc::CLD_STOPPED | libc::CLD_CONTINUED);
        }
        news
    }

    /// Reaps the orphans that have ended, as init would, and returns the others.
    pub(super) fn living_orphans(&self) -> Vec<i32> {
        loop {
            let mut orphans = self.parent.children.pids();
            orphans.retain(|pid| !self.spared.contains(pid));
            let listed = orphans.len();
            orphans.retain(|pid| !self.reap(*pid));
            // One that ended may have left orphans of its own since the list was read.
            if orphans.len() == listed {
                return orphans;
            }
        }
    }

    /// Removes the orphan `pid` if it has ended. Returns whether it is gone.
    fn reap(&self, pid: i32) -> bool {
        let Some(mut usage) = usage::reap(pid) else {
            return false;
        };
        usage.include(self.usage.get());
        self.usage.set(usage);
        true
    }

    pub(super) fn usage(&self) -> Usage {
        self.usage.get()
    }

    /// Remembers the orphans that still run after all was tried. Returns whether there is one.
    pub(super) fn give_up_on_orphans(&mut self) -> bool {
        let orphans = self.living_orphans();
        self.parent.undying.extend(&orphans);
        !orphans.is_empty()
    }
}

impl Drop for Adoption {
    /// The daemons of builds and of ssh go to init again, and so are never armbench's to end.
    fn drop(&mut self) {
        let _ = set_child_subreaper(None);
    }
}
