//! `run`.

use crate::cli::args::LaunchArgs;
use crate::cli::ck;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::output;
use crate::cli::terminal::summary::{self, SummaryForm};
use crate::event::Event;
use crate::execute::RunOutcome;
use crate::experiment::run::{self, CompletedRuns, RunResult};
use crate::record::StoredRun;
use crate::support::error::Result;
use std::path::Path;

pub(super) fn run(context: &Context, args: LaunchArgs) -> Result<Exit> {
    // Called only to refuse two different instances.
    args.selection.only_instance()?;
    let shard_count = args.suite.shards;

    match run::run(&context.lab(), args.into_spec(), shard_count)? {
        RunResult::Whole(runs) => {
            leave_ck_files(context, &runs);
            print_outcome(context, &runs.outcomes[0], SummaryForm::TextAfterOutput)
        }
        RunResult::Sharded(sharded) => {
            if let Some(error) = &sharded.stopped_by {
                output::error(error);
            }
            print_outcome(context, &sharded.whole, SummaryForm::Text)
        }
    }
}

/// Ends a command that made one run.
pub(super) fn print_outcome(
    context: &Context,
    outcome: &RunOutcome,
    text_form: SummaryForm,
) -> Result<Exit> {
    let StoredRun { run, folder } = &outcome.stored;
    summary::print(run, Some(folder), context.form(text_form))?;
    Ok(outcome.failure.into())
}

/// A user who stands in the program's folder, as CK's users do, finds the last run's files in
/// its `tmp/`. The run is stored anyway, so failing to write them is only a warning.
pub(super) fn leave_ck_files(context: &Context, runs: &CompletedRuns) {
    let current_folder = &context.workspace.current_folder;
    let program_folder = runs.program_folder.as_deref();
    if let Some(folder) = program_folder.filter(|folder| current_folder.starts_with(folder)) {
        if let Err(error) = write_ck_files(runs, folder) {
            output::warning(&error.message);
        }
    } else if runs.has_dvdt_details {
        context.terminal.progress.show(Event::Note(
            "outside the program's folder, `armbench results export --to dvdt-prof` gives \
             tmp-dvdt-prof.json",
        ));
    }
}

fn write_ck_files(runs: &CompletedRuns, program_folder: &Path) -> Result<()> {
    let Some(last) = runs.outcomes.last() else {
        return Ok(());
    };
    ck::files::write_output(&last.stored, program_folder)?;
    if runs.has_dvdt_details {
        ck::files::write_dvdt_profiles(&last.stored, program_folder)?;
    }
    Ok(())
}
