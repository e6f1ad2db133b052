//! `results export`.

use super::args::ExportArgs;
use super::{Context, output};
use crate::analysis::compare::{self, Comparison};
use crate::cli::exit::Exit;
use crate::present::export::{Export, Format};
use crate::record::Status;
use crate::support::error::{Error, Result};
use crate::support::files;
use serde_json::json;
use std::io::Write;
use std::path::Path;

pub(crate) fn export(context: &Context, args: ExportArgs) -> Result<Exit> {
    if args.better.is_some() && args.to != Format::GithubBenchmark {
        return Err(Error::usage("only github-benchmark takes --better"));
    }
    let (stored, baseline) = (
        context.store.open(&args.run)?,
        args.baseline
            .map(|run| context.store.open(&run))
            .transpose()?,
    );
    let comparison = baseline
        .as_ref()
        .map(|baseline| {
            Comparison::of(
                baseline,
                &stored,
                args.threshold.unwrap_or(compare::THRESHOLD),
            )
        })
        .transpose()?;
    if stored.run.status != Status::Passed {
        output::warning(&format!(
            "{} did not pass: its status is {}",
            stored.run.id,
            stored.run.status.word()
        ));
    }
    let export = Export {
        stored: &stored,
        baseline: baseline.as_ref().zip(comparison.as_ref()),
        better: args.better,
    };
    let write = |out: &mut dyn Write| {
        export
            .write(args.to, out)
            .map(|warning| warning.iter().for_each(|warning| output::warning(warning)))
    };
    match args.output {
        Some(file) => to_file(context, &file, write),
        // Held back, so that an error is the only document.
        None if context.json => {
            let mut content = Vec::new();
            write(&mut content)?;
            if args.to.is_json() {
                output::raw(&content)
            } else {
                output::json(&json!({ "content": String::from_utf8_lossy(&content) }))
            }
            .map(|()| Exit::Passed)
        }
        None => output::stream(write).map(|()| Exit::Passed),
    }
}

pub(crate) fn to_file(
    context: &Context,
    file: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<Exit> {
    if file == Path::new("-") {
        return output::stream(write).map(|()| Exit::Passed);
    }
    files::write_with(file, write)?;
    context.answer(&json!({ "file": file.to_string_lossy() }), || {
        format!("Wrote {}", file.display())
    })
}
