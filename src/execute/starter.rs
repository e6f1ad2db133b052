//! Starts the program within one repetition, keeping and reading its output.

use super::command::Command;
use super::tally::Tally;
use super::verdict;
use crate::event::{Event, Events, Kept, Stream};
use crate::parse::{Reader, Reading, Setup, Verdict};
use crate::process::{Child, Ending, Watchdog};
use crate::project::manifest::Expect;
use crate::support::error::{At, Error, Result};
use crate::support::values::Variables;
use std::cell::RefCell;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub(crate) struct Starter<'a> {
    pub command: &'a Command<'a>,
    pub watchdog: &'a Watchdog,
    pub work: &'a Path,
    /// The command's, with the profiler's where there is one.
    pub env: &'a Variables,
    /// For stdout and stderr. A suite that is started again goes on in the same files.
    pub logs: [Kept; 2],
    pub tally: Tally<'a>,
    pub starts: usize,
    pub elapsed: Duration,
}

impl Starter<'_> {
    pub(crate) fn setup(&self) -> Setup<'_> {
        setup_for(self.command)
    }

    /// With `blames`, a test in which the program dies counts as crashed.
    pub(crate) fn start(
        &mut self,
        more_args: &[String],
        blames: bool,
        events: Events<'_>,
    ) -> Result<(Ending, Reading)> {
        let (command, launch) = (self.command, &self.command.plan.launch);
        let tally = RefCell::new(&mut self.tally);
        let mut on_verdict = |verdict: &Verdict<'_>| tally.borrow_mut().add(verdict);
        let setup = setup_for(command);
        let mut reader = Reader::new(
            Setup {
                format: setup.format.filter(|_| launch.parse_file.is_none()),
                ..setup
            },
            &mut on_verdict,
        );
        let argv = [&command.argv, more_args].concat();
        let child = Child {
            timeout: launch
                .timeout
                .map(|limit| limit.0.saturating_sub(self.elapsed)),
            idle_timeout: launch.idle_timeout.map(|limit| limit.0),
            terminal: launch.terminal,
            cpus: command.cpus.as_deref(),
            reads_stdin: launch.start.as_ref().is_some_and(|start| start.reads_stdin),
            ..Child::new(&argv, self.env, self.work)
        };
        let mut failure = None;
        let ending = child.run(self.watchdog, |stream, bytes| {
            let log = &mut self.logs[stream as usize];
            failure = failure.take().or((&*log.file).write_all(bytes).err());
            reader.feed(stream, bytes);
            match tally
                .borrow_mut()
                .listing
                .as_mut()
                .filter(|_| stream == Stream::Stdout)
            {
                Some(names) => events(Event::Output {
                    stream,
                    bytes: std::mem::take(names).as_bytes(),
                    kept: None,
                }),
                None => events(Event::Output {
                    stream,
                    bytes,
                    kept: Some(&*log).filter(|_| failure.is_none()),
                }),
            }
            log.offset += bytes.len() as u64;
            events(Event::Tested {
                counts: &tally.borrow().counts,
            });
            failure.is_none()
        });
        let mut ending = ending.map_err(|cause| cannot_start(&argv[0], &cause))?;
        let reading = reader.finish_after(
            verdict::death(&ending)
                .map(|death| if blames { death } else { String::new() })
                .as_deref(),
        );
        failure
            .map_or(Ok(()), Err)
            .at("keep the output of", &argv[0])?;
        (self.starts, self.elapsed) = (self.starts + 1, self.elapsed + ending.wall);
        ending.wall = self.elapsed;
        if let (Some(crate::process::Stop::Timeout(limit)), Some(whole)) =
            (&mut ending.stop, launch.timeout)
        {
            *limit = whole.0;
        }
        Ok((ending, reading))
    }

    /// Runs `argv`, which lists tests, outside the record.
    pub(crate) fn list(
        &self,
        argv: &[String],
        mut each: impl FnMut(&Verdict<'_>),
    ) -> Option<(Ending, Reading)> {
        let mut reader = Reader::new(self.setup(), &mut each);
        let limit = self
            .command
            .plan
            .launch
            .idle_timeout
            .map(|limit| limit.0)
            .unwrap_or_default()
            .max(Duration::from_secs(120));
        let child = Child {
            idle_timeout: Some(limit),
            ..Child::new(argv, &self.command.env, self.work)
        };
        let ending = child.run(self.watchdog, |stream, bytes| {
            reader.feed(stream, bytes);
            true
        });
        Some((ending.ok()?, reader.finish()))
    }
}

fn setup_for<'a>(command: &'a Command<'_>) -> Setup<'a> {
    let launch = &command.plan.launch;
    Setup {
        format: launch.parser,
        is_saved_log: false,
        drops_timings: launch.expect == Expect::Tests,
        metrics: &launch.metrics,
        symptoms: &launch.symptoms,
    }
}

fn cannot_start(executable: &str, cause: &io::Error) -> Error {
    let help = match rustix::io::Errno::from_io_error(cause) {
        Some(rustix::io::Errno::NOEXEC) => {
            "it is built for another kind of machine, or is a script without a #! line"
        }
        Some(rustix::io::Errno::NOENT) => {
            "its interpreter is missing: the #! line's program, or the loader for its word size (libc6:armhf for 32-bit Arm)"
        }
        _ => "check that it starts from a shell",
    };
    Error::usage(format!("cannot start {executable}: {cause}")).help(help)
}
