//! `parse`.

use crate::cli::args::ParseArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::summary::{self, SummaryForm};
use crate::experiment::saved_log::{self, LogSpec};
use crate::support::error::Result;

pub(super) fn parse(context: &Context, args: ParseArgs) -> Result<Exit> {
    let spec = LogSpec {
        file: args.file,
        format: args.format,
        known_failures: args.known_failures,
        env: args.env.into_iter().collect(),
        saves: args.save,
        name: args.labels.name,
        tags: args.labels.tags,
    };
    let parsed = saved_log::parse(&context.lab(), spec)?;
    summary::print(
        &parsed.run,
        parsed.folder.as_ref(),
        context.form(SummaryForm::Text),
    )?;
    Ok(parsed.run.status.failure().into())
}
