//! Runs one program to its end, passing on its output and enforcing its time limits.

use super::tree::Tree;
use super::{Watchdog, signals};
use crate::event::Stream;
use crate::support::values::Variables;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, test_kill_process_group};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

const GLANCE: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// How long a program's background processes, such as a `tee`, may outlive it.
const LINGER: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Child<'a> {
    pub argv: &'a [String],
    pub env: &'a Variables,
    pub folder: &'a Path,
    pub timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    /// Makes stdout a terminal, so that C's buffering holds back no line.
    pub terminal: bool,
    pub cpus: Option<&'a [usize]>,
    pub reads_stdin: bool,
}

/// Why armbench ended a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    Timeout(Duration),
    Silence(Duration),
    Signal(i32),
    /// The receiver of the output gave up.
    Abandoned,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Ending {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub wall: Duration,
    pub stop: Option<Stop>,
    /// Whether it left processes running, which were ended.
    pub has_left_others: bool,
}

impl Ending {
    pub(crate) fn succeeded(&self) -> bool {
        self.exit_code == Some(0) && self.stop.is_none()
    }
}

struct Running {
    group: i32,
    started: Instant,
    /// stdout, stderr, and a pipe that closes when the program has exited.
    sources: [Option<OwnedFd>; 3],
    exit: mpsc::Receiver<(Option<ExitStatus>, Instant)>,
}

impl<'a> Child<'a> {
    pub(crate) fn new(argv: &'a [String], env: &'a Variables, folder: &'a Path) -> Self {
        Self {
            argv,
            env,
            folder,
            timeout: None,
            idle_timeout: None,
            terminal: false,
            cpus: None,
            reads_stdin: false,
        }
    }

    /// `on_output` returns whether to go on. An error means that the program did not start.
    pub(crate) fn run(
        &self,
        watchdog: &Watchdog,
        mut on_output: impl FnMut(Stream, &[u8]) -> bool,
    ) -> io::Result<Ending> {
        let mut running = self.start(watchdog)?;
        watchdog.watch(Some(running.group));
        let tree = Tree {
            group: Some(running.group),
            marker: &watchdog.marker,
        };
        let mut buffer = vec![0; 64 << 10];
        let (mut stop, mut exit, mut last_output) = (None, None, running.started);
        while running.sources.iter().any(Option::is_some) {
            let mut goes_on = true;
            let patience = if exit.is_some() {
                GLANCE
            } else {
                self.time_to_limit(running.started, last_output)
            };
            if running.pump(patience, &mut buffer, |stream, bytes| {
                goes_on &= on_output(stream, bytes);
            }) {
                last_output = Instant::now();
            }
            exit = exit.or_else(|| running.exit.try_recv().ok());
            stop = match exit {
                _ if !goes_on => Some(Stop::Abandoned),
                Some(_) => None,
                None => self.reason_to_stop(running.started, last_output),
            };
            // After a suspension the limit has passed, though the program may have ended in time.
            if matches!(stop, Some(Stop::Timeout(_) | Stop::Silence(_)))
                && let Ok(ended) = running.exit.recv_timeout(Duration::from_millis(20))
            {
                (stop, exit) = (None, Some(ended));
            }
            if stop.is_some() || exit.is_some_and(|(_, at)| at.elapsed() > LINGER) {
                break;
            }
        }
        let group_lives = Pid::from_raw(running.group)
            .is_some_and(|group| test_kill_process_group(group).is_ok());
        let mut has_left_others = false;
        if group_lives || running.sources.iter().any(Option::is_some) {
            has_left_others = tree.end(GRACE) && stop.is_none();
            // Bounded, because a writer that could not be killed may go on for ever.
            for _ in 0..1_000 {
                if running.sources.iter().all(Option::is_none)
                    || !running.pump(GLANCE, &mut buffer, |stream, bytes| {
                        _ = on_output(stream, bytes);
                    })
                {
                    break;
                }
            }
        }
        watchdog.watch(None);
        let (status, ended) = exit
            .or_else(|| running.exit.recv_timeout(GRACE).ok())
            .unwrap_or((None, Instant::now()));
        let (exit_code, signal) = (
            status.and_then(|status| status.code()),
            status.and_then(|status| status.signal()),
        );
        Ok(Ending {
            exit_code,
            signal,
            wall: ended - running.started,
            stop,
            has_left_others,
        })
    }

    fn time_to_limit(&self, started: Instant, last_output: Instant) -> Duration {
        let left = |limit: Option<Duration>, since: Instant| {
            limit.map_or(LONGEST_WAIT, |limit| limit.saturating_sub(since.elapsed()))
        };
        left(self.timeout, started)
            .min(left(self.idle_timeout, last_output))
            .clamp(Duration::from_millis(1), LONGEST_WAIT)
    }

    fn reason_to_stop(&self, started: Instant, last_output: Instant) -> Option<Stop> {
        let passed = |limit: Option<Duration>, since: Instant| {
            limit.filter(|limit| since.elapsed() > *limit)
        };
        (signals::pending().map(Stop::Signal))
            .or_else(|| passed(self.timeout, started).map(Stop::Timeout))
            .or_else(|| passed(self.idle_timeout, last_output).map(Stop::Silence))
    }

    fn start(&self, watchdog: &Watchdog) -> io::Result<Running> {
        let (program, args) = self
            .argv
            .split_first()
            .ok_or_else(|| io::Error::other("the command is empty"))?;
        let pipe =
            || io::pipe().map(|(reader, writer)| (OwnedFd::from(reader), OwnedFd::from(writer)));
        let (stdout, stdout_end) = self
            .terminal
            .then(raw_terminal)
            .and_then(Result::ok)
            .map_or_else(pipe, Ok)?;
        let ((stderr, stderr_end), (exited, exited_end)) = (pipe()?, pipe()?);
        let expression = self
            .env
            .iter()
            .fold(duct::cmd(program, args), |expression, (name, value)| {
                expression.env(name, value)
            });
        let expression = expression
            .env(&watchdog.marker, "1")
            .dir(self.folder)
            .stdout_file(stdout_end)
            .stderr_file(stderr_end);
        let expression = if self.reads_stdin {
            expression
        } else {
            expression.stdin_null()
        };
        let expression = expression
            .unchecked()
            .before_spawn(|command| Ok(_ = command.process_group(0)));

        // A thread of its own notes the end at once, however busy the reader is.
        let ((give_handle, handle), (give_exit, exit)) =
            (mpsc::channel::<duct::Handle>(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            if let Ok(handle) = handle.recv() {
                let _ = give_exit.send((
                    handle.wait().ok().map(|output| output.status),
                    Instant::now(),
                ));
            }
            drop(exited_end);
        })?;
        let (started, handle) = on_cpus(self.cpus, || Ok((Instant::now(), expression.start()?)))?;
        let group = handle.pids().first().map_or(0, |pid| *pid as i32);
        let _ = give_handle.send(handle);
        Ok(Running {
            group,
            started,
            sources: [Some(stdout), Some(stderr), Some(exited)],
            exit,
        })
    }
}

impl Running {
    /// Returns whether the program did anything within `patience`. A long wait ends at a signal.
    fn pump(
        &mut self,
        patience: Duration,
        buffer: &mut [u8],
        mut on_output: impl FnMut(Stream, &[u8]),
    ) -> bool {
        let mut polled: Vec<PollFd<'_>> = self
            .sources
            .iter()
            .flatten()
            .map(|source| PollFd::new(source, PollFlags::IN))
            .collect();
        let own = polled.len();
        polled.extend(
            signals::wake_pipe()
                .filter(|_| patience > GLANCE)
                .map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        );
        let _ = poll(&mut polled, Timespec::try_from(patience).ok().as_ref());
        let ready: Vec<bool> = polled[..own]
            .iter()
            .map(|source| !source.revents().is_empty())
            .collect();
        let open = self
            .sources
            .iter_mut()
            .zip([Stream::Stdout, Stream::Stderr, Stream::Stderr])
            .filter(|(source, _)| source.is_some());
        for ((source, stream), _) in open.zip(&ready).filter(|(_, ready)| **ready) {
            match source
                .as_ref()
                .map(|source| rustix::io::read(source, &mut *buffer))
            {
                Some(Ok(length @ 1..)) => on_output(stream, &buffer[..length]),
                Some(Err(rustix::io::Errno::INTR)) => {}
                // A terminal reports its end as an error.
                _ => *source = None,
            }
        }
        ready.contains(&true)
    }
}

/// A pseudo-terminal that passes bytes through unchanged: our end, and the program's.
fn raw_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    use rustix::fs::{Mode, OFlags};
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let theirs = rustix::fs::open(
        ptsname(&ours, Vec::new())?,
        OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let mut settings = tcgetattr(&theirs)?;
    settings.make_raw();
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    Ok((ours, theirs))
}

/// A child inherits the affinity of the thread that starts it.
fn on_cpus<T>(cpus: Option<&[usize]>, start: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let Some(cpus) = cpus else { return start() };
    let (before, mut wanted) = (sched_getaffinity(None)?, CpuSet::new());
    cpus.iter()
        .filter(|cpu| **cpu < CpuSet::MAX_CPU)
        .for_each(|cpu| wanted.set(*cpu));
    sched_setaffinity(None, &wanted)?;
    let started = start();
    let _ = sched_setaffinity(None, &before);
    started
}
