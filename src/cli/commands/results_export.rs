//! `results export`.

use crate::analysis::compare::{Comparison, Question};
use crate::analysis::ranking::Ranking;
use crate::cli::args::ExportArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs;
use crate::cli::terminal::output;
use crate::present::export::{self, Baseline, ExportFormat, RunExport};
use crate::record::{RunFolder, Status, StoredRun};
use crate::support::error::{Error, Result};
use crate::support::files;
use serde_json::json;
use std::io::Write;
use std::path::Path;

pub(super) fn export(context: &Context, args: &ExportArgs) -> Result<Exit> {
    if args.better.is_some() && args.to != ExportFormat::GithubBenchmark {
        return Err(Error::usage("only github-benchmark takes --better"));
    }
    let store = &context.store;
    let filter = args.filters.filter();
    let name = args.run.as_deref().unwrap_or("latest");
    if args.run.is_none() && args.baseline.is_none() && !filter.admits_all() {
        let folders: Vec<RunFolder> = runs::selected(store, &filter)
            .map(|(_, folder)| folder)
            .collect();
        if folders.len() > 1 {
            return deliver(context, args, |out| {
                export::write_runs(&folders, args.to, out)
            });
        }
    }

    match runs::open_selected(store, name, &filter) {
        Ok(stored) => export_run(context, args, &stored),
        Err(error) if args.baseline.is_some() || !filter.admits_all() => Err(error),
        Err(error) => {
            let ranking = Ranking::of(store.find_sweep(name)?.ok_or(error)?, store);
            deliver(context, args, |out| {
                export::write_sweep(&ranking, args.to, out)
            })
        }
    }
}

fn export_run(context: &Context, args: &ExportArgs, stored: &StoredRun) -> Result<Exit> {
    let earlier;
    let comparison;
    let mut baseline = None;
    if let Some(name) = &args.baseline {
        earlier = runs::open(&context.store, name)?;
        comparison = Comparison::of(&earlier, stored, Question::at(args.threshold))?;
        baseline = Some(Baseline {
            run: &earlier.run,
            comparison: &comparison,
        });
    }

    let run = &stored.run;
    if run.status != Status::Passed {
        let status = run.status.word();
        output::warning(&format!("{} did not pass: its status is {status}", run.id));
    }
    if let Some(loss) = stored.lost_verdicts()? {
        output::warning(&loss);
    }
    let export = RunExport {
        stored,
        baseline,
        better: args.better,
    };
    deliver(context, args, |out| {
        if let Some(warning) = export.write(args.to, out)? {
            output::warning(&warning);
        }
        Ok(())
    })
}

/// Lets `write` fill the file, or stdout.
fn deliver(
    context: &Context,
    args: &ExportArgs,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<Exit> {
    match &args.output {
        Some(file) => write_to_file(context, file, write)?,
        None if context.json => print_as_json(args.to, write)?,
        None => output::stream(write)?,
    }
    Ok(Exit::Passed)
}

/// The export is held back until it is whole, so that an error is the only document.
fn print_as_json(
    format: ExportFormat,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut content = Vec::new();
    write(&mut content)?;
    if format.is_json() {
        output::raw(&content);
        return Ok(());
    }
    output::json(&json!({ "content": String::from_utf8_lossy(&content) }))
}

/// Lets `write` fill `file`, and says so. The file `-` is stdout.
pub(super) fn write_to_file(
    context: &Context,
    file: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    if file == Path::new("-") {
        return output::stream(write);
    }
    files::write_with(file, write)?;
    context.answer(&json!({ "file": file.to_string_lossy() }), || {
        format!("Wrote {}", file.display())
    })?;
    Ok(())
}
