//! What a result says about tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// How many tests had each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub crashed: u64,
    pub skipped: u64,
    pub expected_failures: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub disabled: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub listed: u64,
}

#[expect(
    clippy::trivially_copy_pass_by_ref,
    reason = "serde passes a reference"
)]
fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Counts {
    /// Tests that really ran.
    pub(crate) fn ran(&self) -> u64 {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.crashed)
            .saturating_add(self.expected_failures)
    }

    /// Tests that ran or were skipped.
    pub(crate) fn total(&self) -> u64 {
        self.ran().saturating_add(self.skipped)
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.passed += more.passed;
        self.failed += more.failed;
        self.crashed += more.crashed;
        self.skipped += more.skipped;
        self.expected_failures += more.expected_failures;
        self.disabled += more.disabled;
        self.listed += more.listed;
    }

    /// The count of the tests with `status`.
    pub(crate) fn count_mut(&mut self, status: TestStatus) -> &mut u64 {
        match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Crashed => &mut self.crashed,
            TestStatus::Skipped => &mut self.skipped,
            TestStatus::ExpectedFailure => &mut self.expected_failures,
            TestStatus::Listed => &mut self.listed,
        }
    }
}

/// In rising order of gravity.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TestStatus {
    Listed,
    #[default]
    Passed,
    Skipped,
    ExpectedFailure,
    Failed,
    Crashed,
}

impl TestStatus {
    pub(crate) const ALL: [Self; 6] = [
        Self::Listed,
        Self::Passed,
        Self::Skipped,
        Self::ExpectedFailure,
        Self::Failed,
        Self::Crashed,
    ];

    /// As it is stored and shown.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Listed => "listed",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
            Self::ExpectedFailure => "expected-failure",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
        }
    }
}

// A test that failed or crashed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub test: String,
    pub status: TestStatus,
    pub message: String,
}

// The failures whose errors differ only in their values.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FailureGroup {
    pub message: String,
    pub count: u64,
    /// The first three.
    pub tests: Vec<String>,
    /// Runs the first of them again.
    pub command: Option<String>,
}

/// One line of `tests.jsonl`.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct TestVerdict {
    /// From 1.
    pub repetition: usize,
    pub test: String,
    /// The number by which the harness selects the test, if it has one.
    pub id: Option<u64>,
    pub status: TestStatus,
    #[serde(default)]
    pub message: String,
}
