//! `results`: its subcommands, and `show` and `remove` themselves.

use super::{results_export, results_list};
use crate::analysis::dispatches::SlowestDispatches;
use crate::cli::args::{Filters, ResultsAction};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{layout, output, summary};
use crate::present::view;
use crate::record::{Run, RunFinder, RunFolder, StoredRun};
use crate::support::error::{Error, Result};
use crate::support::text;
use serde_json::json;

const DISPATCHES_SHOWN: usize = 10_000;

pub(super) fn results(context: &Context, action: Option<ResultsAction>) -> Result<Exit> {
    match action.unwrap_or_else(|| ResultsAction::List(Filters::default())) {
        ResultsAction::List(filters) => results_list::list(context, &filters.filter()),
        ResultsAction::Show {
            run,
            dispatches: false,
        } => show(context, &run),
        ResultsAction::Show {
            run,
            dispatches: true,
        } => show_dispatches(context, &run),
        ResultsAction::Export(args) => results_export::export(context, &args),
        ResultsAction::Remove { runs } => remove(context, &runs),
    }
}

fn show(context: &Context, name: &str) -> Result<Exit> {
    let StoredRun { run, folder } = runs::open(&context.store, name)?;
    if context.json {
        output::stream(|out| folder.copy_result(out))?;
    } else {
        output::text(&describe(&run, &folder));
    }
    Ok(Exit::Passed)
}

fn show_dispatches(context: &Context, name: &str) -> Result<Exit> {
    let StoredRun { run, folder } = runs::open(&context.store, name)?;
    let slowest = SlowestDispatches::of(&run, &folder, DISPATCHES_SHOWN)?;
    if slowest.dispatches.is_empty() {
        let error = Error::usage(format!("the run {} has no times of dispatches", run.id));
        return Err(error.help(
            "make one with --profile and no --capture, or with a graph's --cmd-key kernels",
        ));
    }
    context.answer(&slowest, || {
        let table = layout::all_rows(&view::dispatches::table(&slowest));
        layout::paragraphs([
            table,
            view::dispatches::omission(&slowest).unwrap_or_default(),
        ])
    })
}

/// The summary with every metric, then what was printed on stderr when it ran.
fn describe(run: &Run, folder: &RunFolder) -> String {
    let mut lines = vec![
        summary::describe(run, Some(folder), usize::MAX),
        String::new(),
        format!("Started {}", run.started),
    ];
    if !run.argv.is_empty() {
        lines.push(format!("$ {}", text::command_line(&run.argv)));
    }
    for warning in &run.warnings {
        lines.push(format!("warning: {warning}"));
    }
    for diagnosis in &run.diagnoses {
        lines.push(format!("error: {}", diagnosis.cause));
        if !diagnosis.cure.is_empty() {
            lines.push(format!("help: {}", diagnosis.cure));
        }
    }
    lines.join("\n")
}

/// Nothing is deleted unless every name is found.
fn remove(context: &Context, names: &[String]) -> Result<Exit> {
    let finder = RunFinder::new(&context.store);
    let mut folders = Vec::new();
    for name in names {
        folders.push(runs::find(&finder, name, InDoubt::Fail)?);
    }
    let removed = context.store.remove(&folders)?;
    context.answer(&json!({ "removed": removed }), || {
        format!("Removed {}", removed.join(", "))
    })
}
