//! A reason why a repetition did not pass, and the phrases that such reasons share.

use crate::parse::Reading;
use crate::record::{Code, Diagnosis, Status};
use crate::support::text;

/// How much of a test's name a diagnosis shows.
const TEST_NAME_BYTES: usize = 300;

/// The status of a repetition that did not pass, and its main cause.
pub(super) struct RunFault {
    pub status: Status,
    pub diagnosis: Diagnosis,
}

impl RunFault {
    pub(super) fn new(
        status: Status,
        code: Code,
        cause: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self {
            status,
            diagnosis: Diagnosis::new(code, cause, cure),
        }
    }
}

/// Whether a fault that a parser found fails the run and leaves its numbers good, as one about
/// particular tests does.
pub(super) fn spares_the_numbers(fault: &Diagnosis) -> bool {
    matches!(
        fault.code,
        Code::TestsNotRun | Code::TestsFailed | Code::OverThreshold
    )
}

/// ` in TEST` if the output stops in a test, or else nothing.
pub(super) fn in_open_test(reading: &Reading) -> String {
    match &reading.findings.open_test {
        Some(test) => format!(" in {}", text::head(&test.name, TEST_NAME_BYTES)),
        None => String::new(),
    }
}

/// The last lines of stderr as the end of a sentence, or nothing if there are none.
pub(super) fn stderr_tail(reading: &Reading) -> String {
    if reading.last_errors.is_empty() {
        return String::new();
    }
    format!("; stderr ends:\n    {}", reading.last_errors.join("\n    "))
}
