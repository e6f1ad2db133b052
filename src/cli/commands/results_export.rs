//! `results export`.

use crate::analysis::compare::{Comparison, Question};
use crate::cli::args::ExportArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs;
use crate::cli::terminal::output;
use crate::present::export::{Baseline, ExportFormat, RunExport};
use crate::record::Status;
use crate::support::error::{Error, Result};
use crate::support::files;
use serde_json::json;
use std::io::Write;
use std::path::Path;

pub(super) fn export(context: &Context, args: &ExportArgs) -> Result<Exit> {
    if args.better.is_some() && args.to != ExportFormat::GithubBenchmark {
        return Err(Error::usage("only github-benchmark takes --better"));
    }
    let stored = runs::open(&context.store, &args.run)?;
    let earlier;
    let comparison;
    let mut baseline = None;
    if let Some(name) = &args.baseline {
        earlier = runs::open(&context.store, name)?;
        comparison = Comparison::of(&earlier, &stored, Question::at(args.threshold))?;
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
        stored: &stored,
        baseline,
        better: args.better,
    };
    match &args.output {
        Some(file) => write_to_file(context, file, |out| write(&export, args.to, out))?,
        None if context.json => print_as_json(&export, args.to)?,
        None => output::stream(|out| write(&export, args.to, out))?,
    }
    Ok(Exit::Passed)
}

fn write(export: &RunExport<'_>, format: ExportFormat, out: &mut dyn Write) -> Result<()> {
    if let Some(warning) = export.write(format, out)? {
        output::warning(&warning);
    }
    Ok(())
}

/// The export is held back until it is whole, so that an error is the only document.
fn print_as_json(export: &RunExport<'_>, format: ExportFormat) -> Result<()> {
    let mut content = Vec::new();
    write(export, format, &mut content)?;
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
