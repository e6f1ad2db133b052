//! `profile`.

use super::run::print_outcome;
use crate::cli::args::ProfileArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::summary::SummaryForm;
use crate::experiment;
use crate::support::error::Result;

pub(super) fn profile(context: &Context, args: ProfileArgs) -> Result<Exit> {
    let spec = args.into_spec();
    let form = if spec.is_single() {
        SummaryForm::TextAfterOutput
    } else {
        SummaryForm::Text
    };
    let outcome = experiment::profile::profile(&context.lab(), spec)?;
    print_outcome(context, &outcome, form)
}
