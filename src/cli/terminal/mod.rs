//! The user's terminal, or the pipes in its place: output, progress, menus and prompts.

mod columns;
pub(super) mod layout;
mod live;
mod menu;
pub(super) mod output;
pub(super) mod plot;
mod progress;
pub(super) mod prompt;
pub(super) mod summary;
mod wrapping;

use super::exit::{self, Exit};
use crate::experiment::{ExperimentEvent, Frontend, Menu};
use crate::plan::Shard;
use crate::present::view;
use crate::process::signals;
use crate::record::bisection::{Bisection, Probe, Purpose};
use crate::record::{Run, Sweep, abbreviate};
use crate::support::error::{Error, Result};
use crate::support::text;
use indicatif::HumanDuration;
use progress::Progress;
use std::io::{self, IsTerminal};

/// Whether there is someone to ask.
pub(super) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails unless the user says yes. `flag` says it beforehand.
pub(super) fn confirm(question: &str, flag: &str) -> Result<()> {
    if !is_interactive() {
        let error = Error::usage(format!(
            "there is no terminal on which to ask \"{question}\""
        ));
        return Err(error.help(format!("to say yes, add {flag}")));
    }
    let answer = menu::read_answer(&format!("{question} [y/N] ")).unwrap_or_default();
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        return Err(Error::usage("nothing was done"));
    }
    Ok(())
}

/// Shows an experiment to the user, and asks its questions.
pub(super) struct Terminal {
    pub progress: Progress,
    is_json: bool,
}

impl Frontend for Terminal {
    fn show(&self, event: ExperimentEvent<'_>) {
        if event.tells_of_started_work() {
            exit::note_start_of_work();
        }
        match event {
            ExperimentEvent::Execution(event) => self.progress.show(event),
            ExperimentEvent::OutputIsLive => self.progress.make_output_live(),
            ExperimentEvent::OutputEnded => self.finish_output(),
            ExperimentEvent::TaskEnded => self.progress.clear(),
            ExperimentEvent::TargetLost(error) => {
                output::warning(&format!("going on without a target: {error}"));
            }
            ExperimentEvent::TargetSaid(text) => output::message(text),
            ExperimentEvent::ShardEnded { shard, run } => {
                self.progress.say(&shard_line(shard, run));
            }
            ExperimentEvent::ShardLost(error) => output::problem(&error.message, None),
            ExperimentEvent::PointStarted {
                sweep,
                axes,
                index,
                target,
            } => self.progress.say(&point_line(sweep, axes, index, target)),
            ExperimentEvent::PointEnded(run) => summary::print_diagnoses(run),
            ExperimentEvent::PointFailed(error) => output::error(error),
            ExperimentEvent::TrialStarted {
                bisection,
                probe,
                suspects,
            } => {
                self.progress
                    .begin_part(&trial_line(bisection, probe, suspects));
            }
            ExperimentEvent::CommitStarted {
                facts,
                number,
                count,
            } => {
                let commit = abbreviate(&facts.revision);
                self.progress
                    .begin_part(&format!("[{number}/{count}] {commit} {}", facts.subject));
            }
            ExperimentEvent::TrialEnded(trial) => {
                self.progress
                    .say(&format!("  {}", view::bisection::trial_outcome(trial)));
            }
        }
    }

    fn choose(&self, menu: &Menu) -> Result<String> {
        if is_interactive() {
            menu::ask(menu)
        } else {
            Err(menu::nobody_to_ask(menu))
        }
    }

    fn confirm(&self, question: &str, flag: &str) -> Result<()> {
        confirm(question, flag)
    }

    fn can_prompt(&self) -> bool {
        is_interactive()
    }

    fn draws_bars(&self) -> bool {
        self.progress.draws_bars()
    }
}

impl Terminal {
    pub(super) fn new(is_quiet: bool, is_json: bool) -> Self {
        Self {
            progress: Progress::new(is_quiet, is_json),
            is_json,
        }
    }

    pub(super) fn is_json(&self) -> bool {
        self.is_json
    }

    /// Waits until the program's output is written. If whoever reads it, such as `less`, is stuck
    /// and a signal has come, this ends the process: anything more that it printed would be stuck
    /// too.
    fn finish_output(&self) {
        if self.progress.finish() {
            return;
        }
        let exit = match signals::check() {
            Err(stopped) => Exit::from(stopped.kind),
            Ok(()) => Exit::FAILED,
        };
        signal_hook::low_level::exit(exit.code().into());
    }
}

fn shard_line(shard: Shard, run: &Run) -> String {
    format!(
        "Shard {} of {} on {}: {} ({})",
        shard.part,
        shard.parts,
        run.board_label(),
        run.status.word(),
        view::run::counts(&run.counts)
    )
}

fn trial_line(bisection: &Bisection, probe: &Probe, suspects: usize) -> String {
    let title = view::bisection::trial_title(bisection, probe);
    if !matches!(probe.purpose, Purpose::Ends | Purpose::Step) {
        return title;
    }
    let commits = text::count(suspects, "commit");
    let steps = text::count(view::bisection::steps_left(suspects), "step");
    match view::bisection::time_left(bisection, suspects) {
        Some(time) => format!(
            "{title} ({commits} left: about {steps}, {})",
            HumanDuration(time)
        ),
        None => format!("{title} ({commits} left: about {steps})"),
    }
}

fn point_line(sweep: &Sweep, axes: &[String], index: usize, target: Option<&str>) -> String {
    let label = view::sweep::label(&sweep.points[index], axes);
    let point = format!("Point {} of {}", index + 1, sweep.points.len());
    match target {
        Some(target) => format!("{point} on {target}: {label}"),
        None => format!("{point}: {label}"),
    }
}
