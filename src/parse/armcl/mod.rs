//! The output of ArmCL's test framework and of its plain examples, and what its two printers share.

mod example;
mod grammar;
pub(super) mod json;
mod json_tokens;
mod measurement;
pub(super) mod pretty;
mod statistics;
mod summary;

pub(super) use grammar::is_from_the_library;

use super::Collector;
use crate::record::TestStatus;

const PRODUCER: &str = "ArmCL";

/// How the text of a failed check starts. Any other error is an exception that was caught.
const FAILED_CHECK: &str = "ERROR: ";

/// An error that the framework reports of a test.
#[derive(Debug, Clone, Copy)]
struct TestError<'a> {
    text: &'a str,
    /// Whether the test is marked as one that fails.
    is_expected: bool,
}

impl<'a> TestError<'a> {
    fn status(self) -> TestStatus {
        let Some(check) = self.text.strip_prefix(FAILED_CHECK) else {
            return TestStatus::Crashed;
        };
        if check.starts_with("Received unknown exception") {
            TestStatus::Crashed
        } else if self.is_expected {
            TestStatus::ExpectedFailure
        } else {
            TestStatus::Failed
        }
    }

    fn message(self) -> &'a str {
        self.text.strip_prefix(FAILED_CHECK).unwrap_or(self.text)
    }
}

/// A test without its asset file does not run, and this is all that it prints.
fn is_missing_asset(info: &str) -> bool {
    info.starts_with("Could not load ")
}

/// Keeps one of the settings that the framework prints before its tests.
fn collect_header_entry(key: &str, value: &str, collector: &mut Collector<'_>) {
    // Validation tests run the operator during setup, so their timers see only the comparison.
    if key == "CommandLine" && runs_validation(value) {
        collector.drops_timings = true;
    }
    collector.fact(key, value);
}

fn runs_validation(command_line: &str) -> bool {
    let before_options = command_line.split(" -").next().unwrap_or_default();
    before_options.contains("arm_compute_validation")
}
