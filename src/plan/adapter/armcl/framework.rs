//! Checks and completes the arguments of ArmCL's test framework.

use super::args::value_of;
use super::checks::ArmclChecks;
use super::instruments;
use super::suite::FullListing;
use crate::event::Events;
use crate::parse::Format;
use crate::plan::adapter::LaunchContext;
use crate::plan::{Launch, Listing, SamplesFile};
use crate::project::manifest::{Expect, Rooted, Roots};
use crate::support::error::{Error, Result};
use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;

/// Where ArmCL is asked to write its raw samples, unless the user names a file.
pub(in crate::plan::adapter) const SAMPLES_FILE: &str = "armcl.json";

pub(super) fn adapt(
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
    events: Events<'_>,
) -> Result<()> {
    let roots = context.roots;
    instruments::adapt(launch, context, checks, events)?;
    check_number(launch, "--iterations", 1, roots)?;
    check_number(launch, "--seed", 0, roots)?;

    if let Some(filter) = value_of(launch, "--filter", roots) {
        check_filter(&filter)?;
        // With ids of the user's own, the filter may not be why nothing ran.
        if value_of(launch, "--filter-id", roots).is_none() {
            launch.listing = Some(Listing::Armcl(FullListing::new(filter)));
        }
    }
    if launch.terminal {
        launch.args.push(Rooted::literal("--no-color-output"));
    }
    if launch.expect == Expect::Metrics && launch.parser == Some(Format::Armcl) {
        ask_for_samples(launch, roots);
    }
    Ok(())
}

/// Fails if `flag` is given with anything but a whole number from `least` up. The message names the
/// variable that sets the flag: `ITERATIONS` for `--iterations`.
fn check_number(launch: &Launch, flag: &str, least: u32, roots: &Roots) -> Result<()> {
    let Some(value) = value_of(launch, flag, roots) else {
        return Ok(());
    };
    if value.parse::<u32>().is_ok_and(|number| number >= least) {
        return Ok(());
    }
    let variable = flag.trim_start_matches('-').to_uppercase();
    Err(Error::usage(format!(
        "{variable} must be a whole number from {least} up, not `{value}`"
    )))
}

/// Fails for unbalanced brackets, and for a glob such as `*Softmax*`. ArmCL's regular expressions
/// are ECMAScript's and the parser here is Rust's, so its other complaints may be mistaken.
fn check_filter(filter: &str) -> Result<()> {
    let Err(mistake) = Parser::new().parse(filter) else {
        return Ok(());
    };
    let is_unbalanced = matches!(
        mistake.kind(),
        ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened
    );
    let is_glob = filter.starts_with('*');
    if !is_unbalanced && !is_glob {
        return Ok(());
    }
    let error = Error::usage(format!(
        "FILTER `{filter}` is not a regular expression: {}",
        mistake.kind()
    ));
    Err(error.help(r"it is not a glob: write `.*` for any text and `\(` for a bracket"))
}

/// Has ArmCL write its JSON file, and the launch read it. That file has the time of each iteration,
/// where the output has only statistics.
fn ask_for_samples(launch: &mut Launch, roots: &Roots) {
    let users_file = value_of(launch, "--json-file", roots);
    if users_file.is_none() {
        launch
            .args
            .push(Rooted(format!("--json-file={SAMPLES_FILE}")));
    }
    launch.samples = Some(SamplesFile {
        name: users_file.unwrap_or_else(|| SAMPLES_FILE.into()),
        format: Format::ArmclJson,
    });
}

#[cfg(test)]
mod tests {
    use super::check_filter;

    #[test]
    fn only_filters_that_armcl_would_refuse_too_are_refused() {
        assert!(check_filter("*Softmax*").is_err());
        assert!(check_filter("Shape=(3").is_err());
        assert!(check_filter("^CL/(?!Softmax)").is_ok());
    }
}
