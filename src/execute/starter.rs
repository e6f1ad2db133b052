//! Starts the program within one repetition, and logs, reads and shows its output.

use super::command::LocalCommand;
use super::judge;
use super::log_reader::{Backlog, ProgramEnd, Progress};
use super::logs::Logs;
use super::tally::Tally;
use crate::board::ExitBell;
use crate::event::{Event, Events, Stream};
use crate::parse::{ParsedVerdict, Reader, ReaderOptions, Reading};
use crate::plan::Launch;
use crate::process::{ChildCommand, ChildEnding, KillReason, Lookout, Watchdog};
use crate::project::manifest::Expect;
use crate::record::Diagnosis;
use crate::support::android::is_android;
use crate::support::error::{At, Error, Result};
use crate::support::lazy_thread::LazyThread;
use crate::support::values::Variables;
use rustix::io::Errno;
use std::path::Path;
use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

/// A listing may be silent for at least this long, since a large suite is slow to set up.
const LISTING_PATIENCE: Duration = Duration::from_mins(2);

/// How a program ended, and what was read from its output.
pub(super) struct Execution {
    pub ending: ChildEnding,
    pub reading: Reading,
    /// For a suite: the deaths that did not happen again when the test ran alone.
    pub unconfirmed_crashes: Option<Diagnosis>,
}

impl Execution {
    fn new(ending: ChildEnding, reading: Reading) -> Self {
        Self {
            ending,
            reading,
            unconfirmed_crashes: None,
        }
    }
}

/// Who answers for it if the program dies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blame {
    /// The test that it was in counts as crashed.
    OpenTest,
    /// No test does yet: the caller will find out.
    Undecided,
}

/// Starts one repetition's program: once, or for a suite as often as it takes.
pub(super) struct Starter<'a> {
    pub command: &'a LocalCommand<'a>,
    pub tally: Tally<'a>,
    pub logs: Logs,
    /// An instrument's, which sees the processes of each start.
    pub lookout: Option<Rc<dyn Lookout>>,
    /// An instrument's, which hears of the end of each start.
    pub exit_bell: Option<ExitBell>,
    watchdog: &'a Watchdog,
    working_folder: &'a Path,
    /// The command's environment, as the instruments have changed it.
    env: &'a Variables,
    starts: usize,
    /// How the last start ended, with the times and disturbances of all the starts so far.
    last_ending: Option<ChildEnding>,
}

impl<'a> Starter<'a> {
    pub(super) fn new(
        command: &'a LocalCommand<'a>,
        watchdog: &'a Watchdog,
        clean_folder: &'a Path,
        env: &'a Variables,
        logs: Logs,
        tally: Tally<'a>,
    ) -> Self {
        Self {
            command,
            tally,
            lookout: None,
            exit_bell: None,
            watchdog,
            working_folder: command.plan.launch.working_folder(clean_folder),
            env,
            logs,
            starts: 0,
            last_ending: None,
        }
    }

    pub(super) fn restarts(&self) -> usize {
        self.starts.saturating_sub(1)
    }

    /// The wall time of all the starts so far.
    fn elapsed(&self) -> Duration {
        self.last_ending
            .map_or(Duration::ZERO, |ending| ending.wall)
    }

    /// All the starts so far, as if they had been one that exited with `exit_code`.
    pub(super) fn ending_with(&self, exit_code: i32) -> ChildEnding {
        let mut ending = ChildEnding {
            exit_code: Some(exit_code),
            ..ChildEnding::default()
        };
        if let Some(earlier) = &self.last_ending {
            ending.include(earlier);
        }
        ending
    }

    /// Runs the program to its end. The ending's times and disturbances are those of the whole
    /// repetition.
    pub(super) fn start(
        &mut self,
        extra_arg: Option<String>,
        blame: Blame,
        events: Events<'_>,
    ) -> Result<Execution> {
        let mut argv = self.command.argv.clone();
        argv.extend(extra_arg);
        let mut execution = self.run_and_read(&argv, blame, events)?;

        let ending = &mut execution.ending;
        self.starts += 1;
        if let Some(earlier) = &self.last_ending {
            ending.include(earlier);
        }
        self.last_ending = Some(*ending);
        // This start was given only what was left of the time limit. Messages should name the whole
        // limit, which is the one that the user set.
        if let Some(KillReason::Timeout(limit)) = &mut ending.stop
            && let Some(whole) = self.command.plan.launch.timeout
        {
            *limit = whole.0;
        }
        Ok(execution)
    }

    fn run_and_read(
        &mut self,
        argv: &[String],
        blame: Blame,
        events: Events<'_>,
    ) -> Result<Execution> {
        let command = self.command;
        let launch = &command.plan.launch;
        let lookout = self.lookout.clone();
        let child = ChildCommand {
            lookout: lookout.as_deref(),
            tells_of_silence: true,
            ..self.child(argv)
        };
        let backlog = &Backlog::default();
        let (progress_sender, progress) = mpsc::channel();
        let (options, tally) = (output_setup(launch), &mut self.tally);
        let read_logs = move || backlog.read(options, tally, &progress_sender);

        let (ended, read) = thread::scope(|scope| {
            // A program that prints nothing costs no thread.
            let mut parser = LazyThread::new(scope, read_logs);
            // The scope waits for the parser, even after a panic.
            scopeguard::defer!(backlog.close(ProgramEnd::Died(None)));

            let ended = child.run(self.watchdog, |stream, bytes| {
                show_all(progress.try_iter(), events);
                if bytes.is_empty() {
                    return true;
                }
                let position = self.logs.append(stream, bytes);
                // A listing shows the selected names in place of stdout.
                if !(launch.lists && stream == Stream::Stdout) {
                    let kept = position.as_ref();
                    events(Event::Output {
                        stream,
                        bytes,
                        kept,
                    });
                }
                // A program whose output cannot be kept or read is ended.
                position.is_some_and(|position| {
                    backlog.add(stream, position, bytes.len());
                    parser.start()
                })
            });

            if let Some(bell) = &self.exit_bell {
                bell.ring();
            }
            let end = ended.as_ref().map(|ending| end_of(ending, blame));
            backlog.close(end.unwrap_or(ProgramEnd::Died(None)));
            (ended, parser.finish(|| show_all(&progress, events)))
        });

        let executable = command.executable();
        let mut ending = ended.map_err(|cause| cannot_start(executable, &cause))?;
        self.logs.check().at("keep the output of", executable)?;
        let read = read.flatten().at("read the output of", executable)?;
        ending.stop = read.cut_by.map(KillReason::Signal).or(ending.stop);
        show_all([Progress::take(&mut self.tally)], events);
        Ok(Execution::new(ending, read.reading))
    }

    fn child<'argv>(&self, argv: &'argv [String]) -> ChildCommand<'argv>
    where
        'a: 'argv,
    {
        let launch = &self.command.plan.launch;
        ChildCommand {
            timeout: launch
                .timeout
                .map(|limit| limit.0.saturating_sub(self.elapsed())),
            idle_timeout: launch.idle_timeout.map(|limit| limit.0),
            terminal: launch.terminal,
            cpus: self.command.cpus.as_deref(),
            reads_stdin: launch.start.as_ref().is_some_and(|start| start.reads_stdin),
            ends_daemons: true,
            is_measured: true,
            ..ChildCommand::new(argv, self.env, self.working_folder)
        }
    }

    /// Runs `argv`, which lists tests, outside the logs and the tally. `None` if it cannot start.
    pub(super) fn list_tests(
        &self,
        argv: &[String],
        mut on_test: impl FnMut(&ParsedVerdict<'_>),
    ) -> Option<Execution> {
        let launch = &self.command.plan.launch;
        let idle_timeout = launch.idle_timeout.map_or(Duration::ZERO, |limit| limit.0);
        let child = ChildCommand {
            idle_timeout: Some(idle_timeout.max(LISTING_PATIENCE)),
            ends_daemons: true,
            ..ChildCommand::new(argv, &self.command.env, self.working_folder)
        };

        let mut reader = Reader::new(reader_setup(launch), &mut on_test);
        let ended = child.run(self.watchdog, |stream, bytes| {
            reader.feed(stream, bytes);
            // Nothing is logged, so there is never a reason to end the listing early.
            true
        });
        Some(Execution::new(ended.ok()?, reader.finish()))
    }
}

/// How to read what the launch's program produces.
pub(super) fn reader_setup(launch: &Launch) -> ReaderOptions<'_> {
    ReaderOptions {
        format: launch.parser,
        is_saved_log: false,
        drops_timings: launch.expect == Expect::Tests,
        metrics: &launch.metrics,
        symptoms: &launch.symptoms,
        backend: Some(&launch.backend),
    }
}

/// How to read the program's stdout and stderr. When the parser is meant for a file, they are only
/// searched for metrics and symptoms.
fn output_setup(launch: &Launch) -> ReaderOptions<'_> {
    let mut setup = reader_setup(launch);
    if launch.parse_file.is_some() {
        setup.format = None;
    }
    setup
}

fn show_all(news: impl IntoIterator<Item = Progress>, events: Events<'_>) {
    for Progress {
        counts,
        listed_names,
    } in news
    {
        if let Some(names) = listed_names {
            events(Event::Output {
                stream: Stream::Stdout,
                bytes: names.as_bytes(),
                kept: None,
            });
        }
        events(Event::Tested { counts: &counts });
    }
}

/// If the program died, `blame` says whether the test that it was in counts as crashed.
fn end_of(ending: &ChildEnding, blame: Blame) -> ProgramEnd {
    let has_exited = ending.stop.is_none() && ending.signal.is_none();
    match blame {
        _ if has_exited => ProgramEnd::Exited,
        Blame::OpenTest => ProgramEnd::Died(death(ending)),
        Blame::Undecided => ProgramEnd::Died(None),
    }
}

/// How the process hung or crashed, as a test's message would say it.
pub(super) fn death(ending: &ChildEnding) -> Option<String> {
    match ending.stall {
        Some(stall) => Some(stall.cause()),
        None => judge::death(ending),
    }
}

fn cannot_start(executable: &str, cause: &io::Error) -> Error {
    let help = match Errno::from_io_error(cause) {
        Some(Errno::NOEXEC) => {
            "it is built for another kind of machine, or is a script without a #! line"
        }
        Some(Errno::NOENT) if is_android() => {
            "its interpreter is missing: a program for Android is built with the NDK or with -static, and a script starts with #!/system/bin/sh"
        }
        Some(Errno::NOENT) => {
            "its interpreter is missing: the #! line's program, or the loader for its word size (libc6:armhf for 32-bit Arm)"
        }
        _ => "check that it starts from a shell",
    };
    Error::usage(format!("cannot start {executable}: {cause}")).help(help)
}
