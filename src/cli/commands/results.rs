//! `results`: its subcommands, and `show` and `remove` themselves.

use super::{results_export, results_list};
use crate::cli::args::{Filters, ResultsAction};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{output, summary};
use crate::record::{Run, RunFinder, RunFolder, StoredRun};
use crate::support::error::Result;
use crate::support::text;
use serde_json::json;

pub(super) fn results(context: &Context, action: Option<ResultsAction>) -> Result<Exit> {
    match action.unwrap_or_else(|| ResultsAction::List(Filters::default())) {
        ResultsAction::List(filters) => results_list::list(context, &filters.filter()),
        ResultsAction::Show { run } => show(context, &run),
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
