//! Runs `--setup`, and a command's `prepare` and `cleanup`, outside all that is timed.

use super::command::LocalCommand;
use super::judge;
use crate::board::Board;
use crate::event::{Event, Events};
use crate::process::lock::{Access, WhenBusy};
use crate::process::{ChildCommand, KillReason, Watchdog, signals};
use crate::project::manifest::Rooted;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use crate::support::values::{Span, Variables};
use std::path::Path;
use std::time::Duration;

/// How much of the end of a failed hook's output is shown.
const SHOWN_OUTPUT_BYTES: usize = 1_000;
/// How long a clean-up may take once armbench was asked to stop.
const CLEANUP_AFTER_SIGNAL: Duration = Duration::from_secs(10);

/// A command's hooks, about to run beside one working folder.
pub(super) struct HookRunner<'a> {
    pub command: &'a LocalCommand<'a>,
    pub watchdog: &'a Watchdog,
    pub clean_folder: &'a Path,
}

impl HookRunner<'_> {
    pub(super) fn prepare(&self) -> Result<()> {
        let outlasts_signals = false;
        let words = &self.command.plan.launch.hooks.prepare;
        self.run("prepare", words, outlasts_signals)
    }

    /// It runs after an interruption too, which is when there is most to clean up.
    pub(super) fn clean_up(&self) -> Result<()> {
        let outlasts_signals = signals::pending().is_some();
        let words = &self.command.plan.launch.hooks.cleanup;
        self.run("cleanup", words, outlasts_signals)
    }

    fn run(&self, hook: &str, words: &[Rooted], outlasts_signals: bool) -> Result<()> {
        let plan = self.command.plan;
        if words.is_empty() {
            return Ok(());
        }
        let argv: Vec<String> = words.iter().map(|word| word.text(&plan.roots)).collect();
        let folder = plan.launch.working_folder(self.clean_folder);
        let mut child = ChildCommand::new(&argv, &self.command.env, folder);
        child.outlasts_signals = outlasts_signals;
        child.timeout = if outlasts_signals {
            Some(CLEANUP_AFTER_SIGNAL)
        } else {
            plan.launch.timeout.map(|limit| limit.0)
        };

        run_hook(hook, child, self.watchdog)
    }
}

/// Runs the shell `line` of `--setup` in `folder`. Like a build, it waits for any benchmark on this
/// machine, and its failure is a build's.
pub(crate) fn set_up(
    line: &str,
    folder: &Path,
    env: &Variables,
    board: &Board,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<()> {
    signals::catch()?;
    let _board_lock = board.acquire(Access::Shared, when_busy, events)?;
    events(Event::Note(&format!("setting up in {}", folder.display())));

    let watchdog = Watchdog::start()?;
    let argv = ["sh", "-c", line].map(String::from);
    run_hook("setup", ChildCommand::new(&argv, env, folder), &watchdog)
        .map_err(|error| error.with_kind(ErrorKind::Build))?;
    watchdog.spare_daemons();
    Ok(())
}

fn run_hook(hook: &str, child: ChildCommand<'_>, watchdog: &Watchdog) -> Result<()> {
    let mut last_output = Vec::new();
    let ended = child.run(watchdog, |_, bytes| {
        last_output.extend_from_slice(bytes);
        last_output.drain(..last_output.len().saturating_sub(SHOWN_OUTPUT_BYTES));
        true
    });
    let fault = match ended {
        Ok(ending) if ending.succeeded() => return Ok(()),
        Ok(ending) => match (ending.stop, ending.exit_code) {
            (Some(KillReason::Signal(_)), _) => return signals::check(),
            (Some(KillReason::Timeout(limit)), _) => format!("took over {}", Span(limit)),
            (_, Some(code)) => format!("exited with code {code}"),
            (_, None) => judge::death(&ending).unwrap_or_else(|| "was killed".into()),
        },
        Err(cause) => format!("did not start: {cause}"),
    };

    let line = text::command_line(child.argv);
    let output = String::from_utf8_lossy(&last_output);
    let message = format!("the {hook} command `{line}` {fault}\n{output}");
    Err(Error::usage(message.trim_end()).help("it must exit with 0, within any --timeout"))
}
