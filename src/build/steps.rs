//! Runs a build's commands, keeping the log and reporting progress.

use super::Build;
use super::attempt::BuildEnding;
use super::log::LogSummary;
use super::tool::BuildTool;
use crate::event::{Event, Events, Stream};
use crate::parse::{LinePiece, LineSplitter};
use crate::process::{ChildCommand, ChildEnding, KillReason, Watchdog, signals};
use crate::project::manifest::{Rooted, Roots};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use signal_hook::consts::SIGKILL;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Set for every command of a build.
const FIXED_ENVIRONMENT: [(&str, &str); 3] = [
    // SCons shows its progress as it happens.
    ("PYTHONUNBUFFERED", "1"),
    // Nothing is written into the source.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Errors come in the language that we search the log for.
    ("LANGUAGE", "en"),
];

/// How long a tool that is stopped may take to end. SCons notes what it has built only then, and
/// without that begins again. armbench itself exits 8 s after a signal.
const TIME_TO_SAVE: Duration = Duration::from_secs(6);

/// How much Make is told to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remake {
    WhatIsStale,
    Everything,
}

/// What a build's commands showed, whether or not they succeeded.
pub(super) struct StepsReport {
    /// By the clock of the folder's file system.
    pub started: Option<SystemTime>,
    pub ending: BuildEnding,
    /// The compiler's command, if the log names it.
    pub compiler: Option<String>,
    /// The options that the tool said it did not use.
    pub unused_options: Vec<String>,
}

impl StepsReport {
    pub(super) fn new(started: Option<SystemTime>) -> Self {
        Self {
            started,
            ending: BuildEnding::CutOff,
            compiler: None,
            unused_options: Vec::new(),
        }
    }
}

/// Runs the commands in order, tells of their start and end, and fills in `report`.
pub(super) fn announce_and_run(
    build: &Build,
    roots: &Roots,
    remake: Remake,
    reason: &str,
    log: &Path,
    report: &mut StepsReport,
    events: Events<'_>,
) -> Result<()> {
    events(Event::BuildStarted {
        name: &build.name,
        reason,
        jobs: build.jobs,
        log,
    });
    let started = Instant::now();
    let outcome = run(build, roots, remake, log, report, events);
    events(Event::BuildEnded {
        seconds: started.elapsed().as_secs_f64(),
        succeeded: outcome.is_ok(),
    });
    outcome
}

fn run(
    build: &Build,
    roots: &Roots,
    remake: Remake,
    log_path: &Path,
    report: &mut StepsReport,
    events: Events<'_>,
) -> Result<()> {
    let runner = BuildRunner {
        build,
        roots,
        remake,
        watchdog: Watchdog::start()?,
        started: Instant::now(),
    };
    let mut log = File::create(log_path).at("write", log_path)?;
    let total = runner.count_steps()?;

    let mut summary = LogSummary::default();
    let mut report_progress = |done| events(Event::BuildProgress { done, total });
    report_progress(0);
    for command in &build.commands {
        signals::check()?;
        report.ending = BuildEnding::CutOff;
        let ending = runner.run_command(command, &mut summary, &mut log, &mut report_progress)?;
        report.ending = build_ending(&ending);
        report.unused_options.clone_from(&summary.unused_options);

        signals::check()?;
        if !ending.succeeded() {
            return Err(failure_error(build, &ending, &summary, log_path));
        }
    }
    check_targets_exist(build, roots, log_path)?;

    runner.watchdog.spare_daemons();
    report.ending = BuildEnding::Whole;
    report.compiler = summary.compiler;
    Ok(())
}

/// How the build has ended if no further command follows the one that ended so.
fn build_ending(ending: &ChildEnding) -> BuildEnding {
    match (ending.signal, ending.stop) {
        (Some(SIGKILL), _) | (Some(_), None) => BuildEnding::CutOff,
        (None, None) if !ending.succeeded() => BuildEnding::Failed,
        _ => BuildEnding::Stopped,
    }
}

/// Starts the commands of one build, under one watchdog and one time limit.
struct BuildRunner<'a> {
    build: &'a Build,
    roots: &'a Roots,
    remake: Remake,
    watchdog: Watchdog,
    started: Instant,
}

impl BuildRunner<'_> {
    /// How many steps the build will take. `None` if it has no dry run, or that fails.
    fn count_steps(&self) -> Result<Option<u64>> {
        let dry_run = &self.build.dry_run;
        if dry_run.is_empty() {
            return Ok(None);
        }
        let mut summary = LogSummary::default();
        let ending = self.run_command(dry_run, &mut summary, &mut io::sink(), |_| {})?;
        Ok(ending.succeeded().then_some(summary.steps))
    }

    /// Runs one command, and passes its output to `log` and `summary`. `on_step` is told the number
    /// of steps so far, each time that it grows.
    fn run_command(
        &self,
        command: &[Rooted],
        summary: &mut LogSummary,
        log: &mut dyn Write,
        mut on_step: impl FnMut(u64),
    ) -> Result<ChildEnding> {
        let argv = self.argv(command);
        let env = self.environment();
        let folder = self.build.working_folder(self.roots);
        let child = ChildCommand {
            timeout: self.time_left(),
            grace: TIME_TO_SAVE,
            ..ChildCommand::new(&argv, &env, &folder)
        };

        let mut on_line = |line: LinePiece<'_>| {
            if let LinePiece::Start(line) = line {
                let steps_before = summary.steps;
                summary.add_line(line, self.build);
                if summary.steps > steps_before {
                    on_step(summary.steps);
                }
            }
        };
        let mut output = CommandOutput::start(log, &argv);
        let ending = child.run(&self.watchdog, |stream, bytes| {
            output.push(stream, bytes, &mut on_line);
            // A command whose log cannot be kept is stopped.
            output.written.is_ok()
        });
        let written = output.finish(&mut on_line);

        written.at("write", "the build log")?;
        ending.at("start", argv.first().map_or("", String::as_str))
    }

    fn argv(&self, command: &[Rooted]) -> Vec<String> {
        let mut argv: Vec<String> = command.iter().map(|word| word.text(self.roots)).collect();
        let is_make = BuildTool::started_by(command) == Some(BuildTool::Make);
        if is_make && self.remake == Remake::Everything {
            // The folder exists, so a rule that makes it with a plain `mkdir` must not run.
            let spare_folder = format!("--old-file={}", self.build.folder.text(self.roots));
            argv.splice(1..1, ["--always-make".into(), spare_folder]);
        }
        argv
    }

    fn environment(&self) -> Variables {
        let mut env = Variables::new();
        for (name, value) in &self.build.env {
            env.insert(name.clone(), value.text(self.roots));
        }
        for (name, value) in FIXED_ENVIRONMENT {
            env.insert(name.into(), value.into());
        }
        env
    }

    fn time_left(&self) -> Option<Duration> {
        let limit = self.build.timeout?;
        Some(limit.0.saturating_sub(self.started.elapsed()))
    }
}

/// Copies one command's output to the log, and splits it into lines.
struct CommandOutput<'a> {
    log: &'a mut dyn Write,
    /// The first error in writing the log. Nothing is written after it.
    written: io::Result<()>,
    stdout: LineSplitter,
    stderr: LineSplitter,
}

impl<'a> CommandOutput<'a> {
    /// Begins a command's part of the log with its command line.
    fn start(log: &'a mut dyn Write, argv: &[String]) -> Self {
        let written = writeln!(log, "$ {}", text::command_line(argv));
        Self {
            log,
            written,
            stdout: LineSplitter::default(),
            stderr: LineSplitter::default(),
        }
    }

    fn push(&mut self, stream: Stream, bytes: &[u8], on_line: &mut impl FnMut(LinePiece<'_>)) {
        match stream {
            Stream::Stdout => self.stdout.push(bytes, on_line),
            Stream::Stderr => self.stderr.push(bytes, on_line),
        }
        if self.written.is_ok() {
            self.written = self.log.write_all(bytes);
        }
    }

    /// Passes on last lines that have no line break, and says whether the log is whole.
    fn finish(mut self, on_line: &mut impl FnMut(LinePiece<'_>)) -> io::Result<()> {
        self.stdout.flush(&mut *on_line);
        self.stderr.flush(on_line);
        self.written
    }
}

fn check_targets_exist(build: &Build, roots: &Roots, log_path: &Path) -> Result<()> {
    let folder = build.folder.path(roots);
    let mut files = build.targets.iter().map(|target| folder.join(target));
    let Some(missing) = files.find(|file| !file.exists()) else {
        return Ok(());
    };

    let message = format!(
        "the build of `{}` ended well, but did not make {}",
        build.name,
        missing.display()
    );
    let help = format!(
        "check that its options turn this file on; the log is {}",
        log_path.display()
    );
    Err(Error::build(message).help(help))
}

fn failure_error(
    build: &Build,
    ending: &ChildEnding,
    summary: &LogSummary,
    log_path: &Path,
) -> Error {
    let failure = describe_failure(build, ending, summary);
    let mut help = format!("the whole log is {}", log_path.display());

    let mut hints = build.hints.iter();
    if let Some(hint) = hints.find(|hint| hint.regex.is_match(&failure)) {
        help = format!("{}; {help}", hint.help);
    }
    // A SIGKILL that was not ours is most likely the kernel's out-of-memory killer.
    let was_killed = ending.stop.is_none() && ending.signal == Some(SIGKILL);
    if was_killed || summary.shows_lack_of_memory() {
        let jobs = text::count(build.jobs, "job");
        help = format!(
            "it probably ran out of memory: use fewer than {jobs} with -j, or add swap; {help}"
        );
    }
    Error::build(format!("the build of `{}` {failure}", build.name))
        .quoting(&failure)
        .help(help)
}

fn describe_failure(build: &Build, ending: &ChildEnding, summary: &LogSummary) -> String {
    if let Some(stall) = ending.stall {
        return format!("{}, and was ended; {}", stall.cause(), stall.cure());
    }
    if let Some(KillReason::Timeout(_)) = ending.stop
        && let Some(limit) = build.timeout
    {
        return format!("did not finish in {limit}");
    }

    let explanation = summary.explanation();
    match ending.signal {
        Some(signal) => format!("was ended by {}:{explanation}", signals::name(signal)),
        None => format!("failed:{explanation}"),
    }
}
