//! One of ArmCL's plain examples, which has no framework around it and counts as one test.
//!
//! ```text
//! ./build/examples/graph_squeezenet
//! Threads : 1
//! Target : Neon
//! Test passed
//! ```

use crate::parse::findings::append_line;
use crate::parse::{Collector, report_test};
use crate::record::TestStatus;
use crate::support::text;

const NAME_BYTES: usize = 200;

/// What an example has shown of itself so far.
#[derive(Debug, Default)]
pub(super) struct PlainExample {
    name: Option<String>,
    /// Whether it has printed its parameters, and no verdict yet.
    pub is_running: bool,
    /// Whether an exception that nothing caught has ended it.
    pub has_aborted: bool,
    pub errors: String,
}

impl PlainExample {
    pub(super) fn verdict_in(line: &str) -> Option<TestStatus> {
        match line {
            "Test passed" => Some(TestStatus::Passed),
            "Test FAILED" => Some(TestStatus::Failed),
            _ => None,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("example")
    }

    pub(super) fn set_name(&mut self, name: &str) {
        self.name = Some(text::head(name, NAME_BYTES).into());
    }

    pub(super) fn read_stderr_line(&mut self, line: &str) {
        // libstdc++ and libc++ print these words for an exception that nothing catches.
        let aborts = line.starts_with("terminate called ") || line.starts_with("terminating with ");
        self.has_aborted |= aborts;

        if aborts || line.starts_with("ERROR ") || line.trim_start().starts_with("what():") {
            append_line(&mut self.errors, line.trim().trim_start_matches("ERROR "));
        }
    }

    pub(super) fn report(self, status: TestStatus, collector: &mut Collector<'_>) {
        let message = match status {
            TestStatus::Passed => "",
            _ => &self.errors,
        };
        report_test(collector, self.name(), status, message);
    }
}
