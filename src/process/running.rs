//! A program that has started: the pipes from it, and the news of its exit.

use super::invocation::{Invocation, Origin};
use super::signals;
use super::usage::{self, Usage};
use super::watchdog::Watchdog;
use crate::event::Stream;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

/// A wait of up to this length is not cut short by a request to stop.
pub(super) const SHORT_WAIT: Duration = Duration::from_millis(50);
const READ_BYTES: usize = 64 << 10;

/// What a program's stdout is connected to.
#[derive(Debug, Clone, Copy)]
pub(super) enum StdoutKind {
    Pipe,
    /// A pipe stands in where no terminal can be opened.
    Terminal,
}

/// A program that runs, or ran, in a process group of its own.
pub(super) struct RunningChild {
    pub group: i32,
    pub started: Instant,
    /// Known once `has_exited` or `wait_for_exit` has seen it.
    pub exit: Option<ChildExit>,
    /// The pipes that have not yet reached their end.
    sources: Vec<OutputSource>,
    exit_news: Receiver<ChildExit>,
    buffer: Vec<u8>,
}

/// How and when a program's first process exited.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChildExit {
    pub status: Option<ExitStatus>,
    pub time: Instant,
    /// Known if the watchdog started it.
    pub usage: Option<Usage>,
}

impl RunningChild {
    pub(super) fn start(
        invocation: &Invocation<'_>,
        watchdog: &Watchdog,
        stdout_kind: StdoutKind,
    ) -> io::Result<Self> {
        let stdout = match stdout_kind {
            StdoutKind::Pipe => StreamEnds::pipe()?,
            StdoutKind::Terminal => StreamEnds::raw_terminal().or_else(|_| StreamEnds::pipe())?,
        };
        let stderr = StreamEnds::pipe()?;
        let exit_pipe = StreamEnds::pipe()?;

        let waiter = ExitWaiter::spawn(exit_pipe.writer)?;
        let birth = invocation.start(watchdog, [stdout.writer, stderr.writer])?;
        match birth.origin {
            Origin::Armbench(handle) => waiter.wait_for(Awaited::Handle(handle)),
            Origin::Watchdog {
                news,
                inherited_bytes,
            } => {
                waiter.wait_for(Awaited::Process {
                    pid: birth.pid,
                    inherited_bytes,
                });
                if let Err(error) = news.exec_outcome() {
                    let _ = waiter.news.recv();
                    watchdog.forget_group();
                    return Err(error);
                }
            }
        }

        Ok(Self {
            // A process group has the number of its first process.
            group: birth.pid,
            started: birth.time,
            exit: None,
            sources: vec![
                OutputSource::new(stdout.reader, Some(Stream::Stdout)),
                OutputSource::new(stderr.reader, Some(Stream::Stderr)),
                OutputSource::new(exit_pipe.reader, None),
            ],
            exit_news: waiter.news,
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Whether there is more to wait for: the program's exit, or the end of its stdout or stderr.
    pub(super) fn has_open_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    pub(super) fn has_exited(&mut self) -> bool {
        if self.exit.is_none() {
            self.exit = self.exit_news.try_recv().ok();
        }
        self.exit.is_some()
    }

    pub(super) fn wait_for_exit(&mut self, patience: Duration) -> Option<ChildExit> {
        if self.exit.is_none() {
            self.exit = self.exit_news.recv_timeout(patience).ok();
        }
        self.exit
    }

    /// Waits for output, and reads once from each source that has some. Returns whether the program
    /// printed, closed a stream or exited within `patience`. The wait also ends when `wake_pipe` is
    /// readable.
    pub(super) fn read_output(
        &mut self,
        patience: Duration,
        wake_pipe: Option<BorrowedFd<'_>>,
        mut on_output: impl FnMut(Stream, &[u8]),
    ) -> bool {
        let readiness = self.poll_sources(patience, wake_pipe);
        for (source, &is_ready) in self.sources.iter_mut().zip(&readiness) {
            if is_ready {
                source.read_once(&mut self.buffer, &mut on_output);
            }
        }
        self.sources.retain(|source| !source.has_ended);
        readiness.contains(&true)
    }

    /// For each source, whether it has data or has ended. A long wait ends at a request to stop.
    fn poll_sources(&self, patience: Duration, wake_pipe: Option<BorrowedFd<'_>>) -> Vec<bool> {
        let mut watched: Vec<PollFd<'_>> = self
            .sources
            .iter()
            .map(|source| PollFd::new(&source.reader, PollFlags::IN))
            .collect();
        watched.extend(wake_pipe.map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN)));
        if let Some(stop_pipe) = signals::wake_pipe()
            && patience > SHORT_WAIT
        {
            watched.push(PollFd::new(stop_pipe, PollFlags::IN));
        }

        let _ = poll(&mut watched, Timespec::try_from(patience).ok().as_ref());
        watched[..self.sources.len()]
            .iter()
            .map(|source| !source.revents().is_empty())
            .collect()
    }
}

/// Something that armbench waits on while a program runs.
struct OutputSource {
    reader: OwnedFd,
    /// `None` for the pipe that carries nothing, and ends when the program has exited.
    stream: Option<Stream>,
    has_ended: bool,
}

impl OutputSource {
    fn new(reader: OwnedFd, stream: Option<Stream>) -> Self {
        Self {
            reader,
            stream,
            has_ended: false,
        }
    }

    fn read_once(&mut self, buffer: &mut [u8], on_output: &mut impl FnMut(Stream, &[u8])) {
        match rustix::io::read(&self.reader, &mut *buffer) {
            Err(Errno::INTR) => {}
            // A terminal reports its end as an error.
            Ok(0) | Err(_) => self.has_ended = true,
            Ok(length) => {
                if let Some(stream) = self.stream {
                    on_output(stream, &buffer[..length]);
                }
            }
        }
    }
}

/// A thread that notes the time of a program's exit at once, however busy the reader is.
struct ExitWaiter {
    /// Tells the thread what to wait for. The thread starts first, so that its start is not timed.
    child: Sender<Awaited>,
    news: Receiver<ChildExit>,
}

impl ExitWaiter {
    /// The thread closes `exit_pipe` when it has sent the news.
    fn spawn(exit_pipe: OwnedFd) -> io::Result<Self> {
        let (child_sender, child_receiver) = mpsc::channel::<Awaited>();
        let (news_sender, news_receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            if let Ok(child) = child_receiver.recv() {
                let _ = news_sender.send(child.wait());
            }
            drop(exit_pipe);
        })?;
        Ok(Self {
            child: child_sender,
            news: news_receiver,
        })
    }

    fn wait_for(&self, child: Awaited) {
        let _ = self.child.send(child);
    }
}

/// A child, in the form in which it can be waited for.
enum Awaited {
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

/// The two ends of a pipe or a pseudo-terminal.
struct StreamEnds {
    reader: OwnedFd,
    writer: OwnedFd,
}

impl StreamEnds {
    fn pipe() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Ok(Self {
            reader: reader.into(),
            writer: writer.into(),
        })
    }

    /// A pseudo-terminal that passes bytes through unchanged.
    fn raw_terminal() -> io::Result<Self> {
        let reader = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        grantpt(&reader)?;
        unlockpt(&reader)?;

        let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
        let writer = rustix::fs::open(ptsname(&reader, Vec::new())?, flags, Mode::empty())?;
        let mut settings = tcgetattr(&writer)?;
        settings.make_raw();
        tcsetattr(&writer, OptionalActions::Now, &settings)?;
        Ok(Self { reader, writer })
    }
}
