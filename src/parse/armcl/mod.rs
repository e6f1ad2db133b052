//! The output of ArmCL's test framework and of its plain examples.

mod json;
mod json_tokens;
mod measurement;
mod pretty;

pub(crate) use json::Json;
pub(crate) use pretty::Pretty;

use super::Collector;
use crate::record::TestStatus;

/// A failed check says `ERROR: ` itself; any other text is an exception that the framework caught.
fn status_of_error(text: &str, expected: bool) -> TestStatus {
    match text.strip_prefix("ERROR: ") {
        Some(rest) if rest.starts_with("Received unknown exception") => TestStatus::Crashed,
        Some(_) if expected => TestStatus::ExpectedFailure,
        Some(_) => TestStatus::Failed,
        None => TestStatus::Crashed,
    }
}

/// A test without its asset file does not run, and this is all that it prints.
fn is_missing_asset(info: &str) -> bool {
    info.starts_with("Could not load ")
}

fn header(key: &str, value: &str, out: &mut Collector<'_>) {
    // Validation tests run the operator during setup, so their timers see only the comparison.
    if key == "CommandLine"
        && value
            .split(" -")
            .next()
            .is_some_and(|program| program.contains("arm_compute_validation"))
    {
        out.drops_timings = true;
    }
    out.fact(key, value);
}
