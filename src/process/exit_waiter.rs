//! A thread that notes the time of a program's exit at once, however busy its reader is.

use super::usage::{self, Usage};
use std::cell::Cell;
use std::os::fd::OwnedFd;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

thread_local! {
    /// The waiter of the last program, which the next one can use.
    static IDLE: Cell<Option<ExitWaiter>> = const { Cell::new(None) };
}

/// How and when a program's first process exited.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChildExit {
    pub status: Option<ExitStatus>,
    pub time: Instant,
    /// Known if the watchdog started it.
    pub usage: Option<Usage>,
}

/// The line to the thread, which ends when this is dropped and its child has exited.
pub(super) struct ExitWaiter {
    /// Each child comes with a pipe to close once its news is sent.
    children: Sender<(Awaited, OwnedFd)>,
    news: Receiver<ChildExit>,
}

impl ExitWaiter {
    /// To be called before the program starts, so that the start of a thread is not timed.
    pub(super) fn ready() -> io::Result<Self> {
        if let Some(idle) = IDLE.take() {
            return Ok(idle);
        }
        let (children, child_receiver) = mpsc::channel::<(Awaited, OwnedFd)>();
        let (news_sender, news) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for (child, exit_pipe) in child_receiver {
                let _ = news_sender.send(child.wait());
                drop(exit_pipe);
            }
        })?;
        Ok(Self { children, news })
    }

    pub(super) fn wait_for(&self, child: Awaited, exit_pipe: OwnedFd) {
        let _ = self.children.send((child, exit_pipe));
    }

    /// The child's exit, if that comes within `patience`.
    pub(super) fn exit(&self, patience: Duration) -> Option<ChildExit> {
        if patience.is_zero() {
            return self.news.try_recv().ok();
        }
        self.news.recv_timeout(patience).ok()
    }

    /// Keeps the thread for the next program. Its child must have exited.
    pub(super) fn retire(self) {
        IDLE.set(Some(self));
    }
}

/// A child, in the form in which it can be waited for.
pub(super) enum Awaited {
    Handle(Box<duct::Handle>),
    Process { pid: i32, inherited_bytes: u64 },
}

impl Awaited {
    fn wait(&self) -> ChildExit {
        let (status, usage) = match self {
            Self::Handle(handle) => (handle.wait().ok().map(|output| output.status), None),
            &Self::Process {
                pid,
                inherited_bytes,
            } => {
                let (status, usage) = usage::wait(pid).unzip();
                (
                    status,
                    usage.map(|usage| Usage {
                        inherited_bytes,
                        ..usage
                    }),
                )
            }
        };
        ChildExit {
            status,
            time: Instant::now(),
            usage,
        }
    }
}
