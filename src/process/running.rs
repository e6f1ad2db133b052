//! A program that has started: the pipes from it, and the news of its exit.

use super::exit_waiter::{Awaited, ChildExit, ExitWaiter};
use super::invocation::{Invocation, Origin};
use super::signals;
use super::watchdog::Watchdog;
use crate::event::Stream;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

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
    /// `None` once the exit is known.
    waiter: Option<ExitWaiter>,
    buffer: Vec<u8>,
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

        let waiter = ExitWaiter::ready()?;
        let birth = invocation.start(watchdog, [stdout.writer, stderr.writer])?;
        match birth.origin {
            Origin::Armbench(handle) => waiter.wait_for(Awaited::Handle(handle), exit_pipe.writer),
            Origin::Watchdog {
                news,
                inherited_bytes,
            } => {
                let child = Awaited::Process {
                    pid: birth.pid,
                    inherited_bytes,
                };
                waiter.wait_for(child, exit_pipe.writer);
                if let Err(error) = news.exec_outcome() {
                    waiter.exit(Duration::MAX);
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
            waiter: Some(waiter),
            buffer: Vec::with_capacity(READ_BYTES),
        })
    }

    /// Whether there is more to wait for: the program's exit, or the end of its stdout or stderr.
    pub(super) fn has_open_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    pub(super) fn has_exited(&mut self) -> bool {
        self.wait_for_exit(Duration::ZERO).is_some()
    }

    pub(super) fn wait_for_exit(&mut self, patience: Duration) -> Option<ChildExit> {
        if let Some(waiter) = self.waiter.take() {
            self.exit = waiter.exit(patience);
            match self.exit {
                Some(_) => waiter.retire(),
                None => self.waiter = Some(waiter),
            }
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

    fn read_once(&mut self, buffer: &mut Vec<u8>, on_output: &mut impl FnMut(Stream, &[u8])) {
        buffer.clear();
        match rustix::io::read(&self.reader, spare_capacity(buffer)) {
            Err(Errno::INTR) => {}
            // A terminal reports its end as an error.
            Ok(0) | Err(_) => self.has_ended = true,
            Ok(_) => {
                if let Some(stream) = self.stream {
                    on_output(stream, buffer);
                }
            }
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
