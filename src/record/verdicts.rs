//! What a result says about tests.

use super::{Run, RunFolder, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Counts {
    /// Tests that really ran.
    pub(crate) fn ran(&self) -> u64 {
        [
            self.passed,
            self.failed,
            self.crashed,
            self.expected_failures,
        ]
        .into_iter()
        .fold(0, u64::saturating_add)
    }

    pub(crate) fn total(&self) -> u64 {
        self.ran().saturating_add(self.skipped)
    }

    pub(crate) fn add(&mut self, mut more: Self) {
        TestStatus::ALL
            .into_iter()
            .for_each(|status| *self.of(status) += *more.of(status));
        self.disabled += more.disabled;
    }

    pub(crate) fn of(&mut self, status: TestStatus) -> &mut u64 {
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

    pub(crate) fn word(self) -> &'static str {
        [
            "listed",
            "passed",
            "skipped",
            "expected-failure",
            "failed",
            "crashed",
        ][self as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub test: String,
    pub status: TestStatus,
    pub message: String,
}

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
    pub repetition: usize,
    pub test: String,
    pub id: Option<u64>,
    pub status: TestStatus,
    #[serde(default)]
    pub message: String,
}

impl RunFolder {
    /// From the verdicts, because a killed run's result has no counts.
    pub(crate) fn has_failures(&self) -> bool {
        super::store::json_lines(self.verdicts_file())
            .any(|verdict: TestVerdict| verdict.status >= TestStatus::Failed)
    }

    /// Those of the repetition that `run`'s counts come from. Where the file is gone, the failures that the result lists.
    pub(crate) fn verdicts<'a>(&self, run: &'a Run) -> impl Iterator<Item = TestVerdict> + use<'a> {
        let is_cut = run.repetitions.len() > 1
            && run
                .repetitions
                .last()
                .is_some_and(|last| last.status == Status::Interrupted);
        let repetition = (run.repetitions.len() - usize::from(is_cut)).max(1);
        let listed = run
            .failures
            .iter()
            .take(if self.verdicts_file().exists() {
                0
            } else {
                usize::MAX
            })
            .cloned();
        let listed = listed.map(
            move |Failure {
                      test,
                      status,
                      message,
                  }| TestVerdict {
                repetition,
                test,
                id: None,
                status,
                message,
            },
        );
        super::store::json_lines(self.verdicts_file())
            .filter(move |verdict: &TestVerdict| verdict.repetition == repetition)
            .chain(listed)
    }
}
