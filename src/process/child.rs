//! Runs one program to its end, passing on its output and enforcing its time limits.

use super::invocation::Invocation;
use super::patrol::{Lookout, Patrol, Stall};
use super::running::{RunningChild, SHORT_WAIT, StdoutKind};
use super::signals;
use super::supervisor::{Orphans, Supervisor, Survivors};
use super::usage::Usage;
use super::watchdog::Watchdog;
use crate::event::Stream;
use crate::support::values::Variables;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// The bounds of one wait for output while the program runs.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// The usual time from SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// How long a program's background processes, such as a `tee`, may outlive it.
const LINGER: Duration = Duration::from_millis(500);
/// How long the news of an exit may take to arrive, once a time limit seems to have passed.
const LATE_EXIT: Duration = Duration::from_millis(20);
/// How often output is still read after the program was ended. Without a limit, a process that
/// could not be killed might write for ever.
const MAX_FINAL_READS: usize = 1_000;

/// A program to run, and how.
#[derive(Debug, Clone, Copy)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent choices, not states"
)]
pub(crate) struct ChildCommand<'a> {
    pub argv: &'a [String],
    /// Added to armbench's own environment.
    pub env: &'a Variables,
    pub folder: &'a Path,
    pub timeout: Option<Duration>,
    /// How long it may print nothing.
    pub idle_timeout: Option<Duration>,
    /// From SIGTERM to SIGKILL, when armbench cuts it short.
    pub grace: Duration,
    /// Makes stdout a terminal, so that C's buffering holds back no line.
    pub terminal: bool,
    pub cpus: Option<&'a [usize]>,
    pub reads_stdin: bool,
    /// Whether its daemons end with it. If not, the watchdog ends or spares them later.
    /// While such a program runs, no thread of armbench may start another.
    pub ends_daemons: bool,
    /// Whether its ending is to tell its CPU time and memory.
    pub is_measured: bool,
    /// Whether it may finish although armbench was asked to stop.
    pub outlasts_signals: bool,
    /// Whether a wait that brought nothing is passed on too, as no bytes.
    pub tells_of_silence: bool,
    pub lookout: Option<&'a dyn Lookout>,
}

/// Why armbench ended a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KillReason {
    /// It ran for longer than this.
    Timeout(Duration),
    /// It printed nothing for longer than this, or had stalled and would have.
    Silence(Duration),
    /// armbench itself got this signal.
    Signal(i32),
    /// The receiver of the output gave up.
    Abandoned,
}

/// How a program ended.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ChildEnding {
    pub exit_code: Option<i32>,
    /// The signal that killed it.
    pub signal: Option<i32>,
    /// From its start to its exit.
    pub wall: Duration,
    /// Of all its processes. `None` if it was not measured, or the system does not allow that.
    pub usage: Option<Usage>,
    /// `None` when it ended by itself.
    pub stop: Option<KillReason>,
    /// Whether it left processes running, which were ended.
    pub left_processes_running: bool,
    /// Why it was silent, if that is why it was ended and no time limit had passed.
    pub stall: Option<Stall>,
    pub disturbances: Disturbances,
}

/// What kept a program from having its time to itself.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Disturbances {
    /// One of its processes was stopped for a time.
    pub was_stopped: bool,
    /// A process that an earlier program left was still running.
    pub had_company: bool,
    /// It left a process that could not be ended.
    pub left_company: bool,
}

impl ChildEnding {
    /// Takes over what happened around an `earlier` start that counts as a part of this one.
    pub(crate) fn include(&mut self, earlier: &Self) {
        self.wall += earlier.wall;
        if let Some(usage) = earlier.usage {
            self.usage.get_or_insert_default().include(usage);
        }
        self.left_processes_running |= earlier.left_processes_running;
        self.disturbances.was_stopped |= earlier.disturbances.was_stopped;
        self.disturbances.had_company |= earlier.disturbances.had_company;
        self.disturbances.left_company |= earlier.disturbances.left_company;
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.exit_code == Some(0) && self.stop.is_none()
    }
}

impl<'a> ChildCommand<'a> {
    /// A command with no time limits, no terminal and no input, that may run on any CPU.
    pub(crate) fn new(argv: &'a [String], env: &'a Variables, folder: &'a Path) -> Self {
        Self {
            argv,
            env,
            folder,
            timeout: None,
            idle_timeout: None,
            grace: GRACE,
            terminal: false,
            cpus: None,
            reads_stdin: false,
            ends_daemons: false,
            is_measured: false,
            outlasts_signals: false,
            tells_of_silence: false,
            lookout: None,
        }
    }

    /// Runs the program to its end, and ends whatever it left running. `on_output` gets each piece
    /// of output, and returns whether the program may go on. An error means that it did not start.
    pub(crate) fn run(
        &self,
        watchdog: &Watchdog,
        mut on_output: impl FnMut(Stream, &[u8]) -> bool,
    ) -> io::Result<ChildEnding> {
        let orphans = if self.ends_daemons {
            Orphans::find_all()
        } else {
            Orphans::Ignored
        };
        let mut child = self.start(watchdog)?;
        let patrol = Patrol::new(child.group, child.started, self.lookout);
        let mut supervisor = Supervisor::new(child.group, orphans, patrol);
        let had_company = supervisor.has_earlier_orphans();

        let stop = self.follow(&mut child, &mut supervisor, &mut on_output);
        let grace = if stop.is_some() { self.grace } else { GRACE };
        let survivors = end_survivors(&mut child, &mut supervisor, watchdog, grace, &mut on_output);
        watchdog.forget_group();
        if self.ends_daemons && survivors == Survivors::None {
            watchdog.note_clean_end();
        }

        let exit = child.wait_for_exit(GRACE);
        let status = exit.and_then(|exit| exit.status);
        let ended = exit.map_or_else(Instant::now, |exit| exit.time);
        let is_silent = matches!(stop, Some(KillReason::Silence(_)));
        let stall = supervisor.stall.filter(|_| is_silent);
        let mut usage = exit.and_then(|exit| exit.usage);
        if let Some(usage) = &mut usage {
            usage.include(supervisor.usage_of_orphans());
        }
        Ok(ChildEnding {
            exit_code: status.and_then(|status| status.code()),
            signal: status.and_then(|status| status.signal()),
            wall: ended - child.started,
            usage,
            stop,
            left_processes_running: survivors == Survivors::Ended && stop.is_none(),
            stall,
            disturbances: Disturbances {
                was_stopped: supervisor.patrol.has_seen_stop && stall.is_none(),
                had_company,
                left_company: survivors == Survivors::Undying,
            },
        })
    }

    fn start(&self, watchdog: &Watchdog) -> io::Result<RunningChild> {
        if self.argv.is_empty() {
            return Err(io::Error::other("the command is empty"));
        }
        let mut env = self.env.clone();
        env.insert(watchdog.mark_start().into(), "1".into());
        let invocation = Invocation {
            argv: self.argv,
            env,
            folder: self.folder,
            cpus: self.cpus,
            reads_stdin: self.reads_stdin,
            is_measured: self.is_measured,
        };

        let stdout = if self.terminal {
            StdoutKind::Terminal
        } else {
            StdoutKind::Pipe
        };
        RunningChild::start(&invocation, watchdog, stdout)
    }

    /// Passes on output until the program has ended, or there is a reason to end it.
    fn follow(
        &self,
        child: &mut RunningChild,
        supervisor: &mut Supervisor<'_>,
        on_output: &mut impl FnMut(Stream, &[u8]) -> bool,
    ) -> Option<KillReason> {
        let mut last_output = child.started;
        while child.has_open_sources() {
            let patience = self.patience(child, &supervisor.patrol, last_output);
            let mut goes_on = true;
            let was_active =
                child.read_output(patience, supervisor.wake_pipe(), |stream, bytes| {
                    goes_on &= on_output(stream, bytes);
                });
            if !goes_on {
                return Some(KillReason::Abandoned);
            }
            if was_active {
                last_output = Instant::now();
                supervisor.patrol.note_output();
            } else if self.tells_of_silence {
                on_output(Stream::Stdout, &[]);
            }
            supervisor.attend();

            if let Some(reason) = self.reason_to_stop(child, supervisor, last_output) {
                return Some(reason);
            }
            if child.exit.is_some_and(|exit| exit.time.elapsed() > LINGER) {
                break;
            }
        }
        None
    }

    /// How long to wait for output before looking at the time again.
    fn patience(
        &self,
        child: &RunningChild,
        patrol: &Patrol<'_>,
        last_output: Instant,
    ) -> Duration {
        if child.exit.is_some() || self.outlasts_signals {
            return SHORT_WAIT;
        }
        let time_left = |limit: Option<Duration>, since: Instant| {
            limit.map_or(LONGEST_WAIT, |limit| limit.saturating_sub(since.elapsed()))
        };
        let until_timeout = time_left(self.timeout, child.started);
        let until_silence = time_left(self.idle_timeout, last_output);
        until_timeout
            .min(until_silence)
            .min(patrol.until_next_look())
            .clamp(SHORTEST_WAIT, LONGEST_WAIT)
    }

    fn reason_to_stop(
        &self,
        child: &mut RunningChild,
        supervisor: &Supervisor<'_>,
        last_output: Instant,
    ) -> Option<KillReason> {
        if child.has_exited() {
            return None;
        }
        if let Some(signal) = signals::pending()
            && !self.outlasts_signals
        {
            return Some(KillReason::Signal(signal));
        }
        if supervisor.stall.is_some() {
            return Some(KillReason::Silence(last_output.elapsed()));
        }

        let reason = self.passed_limit(child.started, last_output)?;
        // If armbench was suspended, the limit may have passed although the program ended in time.
        if child.wait_for_exit(LATE_EXIT).is_some() {
            return None;
        }
        Some(reason)
    }

    fn passed_limit(&self, started: Instant, last_output: Instant) -> Option<KillReason> {
        if let Some(limit) = self.timeout
            && started.elapsed() > limit
        {
            return Some(KillReason::Timeout(limit));
        }
        if let Some(limit) = self.idle_timeout
            && last_output.elapsed() > limit
        {
            return Some(KillReason::Silence(limit));
        }
        None
    }
}

/// Ends what still runs of the program's tree, and passes on its last output.
fn end_survivors(
    child: &mut RunningChild,
    supervisor: &mut Supervisor<'_>,
    watchdog: &Watchdog,
    grace: Duration,
    on_output: &mut impl FnMut(Stream, &[u8]) -> bool,
) -> Survivors {
    if !child.has_open_sources() && !supervisor.may_have_survivors() {
        return Survivors::None;
    }
    let survivors = supervisor.end_survivors(&watchdog.marker, grace);

    for _ in 0..MAX_FINAL_READS {
        if !child.has_open_sources() {
            break;
        }
        let was_active = child.read_output(SHORT_WAIT, None, |stream, bytes| {
            on_output(stream, bytes);
        });
        if !was_active {
            break;
        }
    }
    survivors
}
