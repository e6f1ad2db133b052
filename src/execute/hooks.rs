//! Runs a command's `prepare` and `cleanup`, outside all that is timed.

use super::command::LocalCommand;
use super::judge;
use crate::process::{ChildCommand, KillReason, Watchdog, signals};
use crate::project::manifest::Rooted;
use crate::support::error::{Error, Result};
use crate::support::text;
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

        let mut last_output = Vec::new();
        let ended = child.run(self.watchdog, |_, bytes| {
            last_output.extend_from_slice(bytes);
            last_output.drain(..last_output.len().saturating_sub(SHOWN_OUTPUT_BYTES));
            true
        });
        let fault = match ended {
            Ok(ending) if ending.succeeded() => return Ok(()),
            Ok(ending) if matches!(ending.stop, Some(KillReason::Signal(_))) => {
                return signals::check();
            }
            Ok(ending) => judge::death(&ending).unwrap_or_else(|| {
                format!("exited with code {}", ending.exit_code.unwrap_or_default())
            }),
            Err(cause) => format!("did not start: {cause}"),
        };

        let line = text::command_line(&argv);
        let output = String::from_utf8_lossy(&last_output);
        let message = format!("the {hook} command `{line}` {fault}\n{output}");
        Err(Error::usage(message.trim_end()).help("correct it, or let it end with `|| true`"))
    }
}
