//! Which tests began or ceased to fail.
//!
//! Only the names of failing tests are held, since a suite may have a million tests.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use crate::record::{StoredRun, TestStatus};
use crate::support::text;
use indexmap::IndexMap;
use serde::Serialize;

/// How many tests of each group are listed by name.
const MAX_LISTED: usize = 1_000;
/// How many bytes of a failure's message are kept.
const LONGEST_MESSAGE: usize = 300;

/// The tests that fail in either run, grouped by what became of them.
#[derive(Debug, Default, Serialize)]
pub(crate) struct TestChanges {
    /// They fail in B, and did not in A.
    pub new_failures: ChangedTests,
    /// They failed in A, and pass in B.
    pub fixes: ChangedTests,
    pub still_failing: ChangedTests,
    /// They failed in A, and have no verdict in B.
    pub not_run_again: ChangedTests,
}

/// The tests that changed in one way.
#[derive(Debug, Default, Serialize)]
pub(crate) struct ChangedTests {
    pub count: usize,
    /// The first [`MAX_LISTED`] of them; `count` includes the rest.
    pub tests: Vec<TestChange>,
}

/// One test's status in each run.
#[derive(Debug, Serialize)]
pub(crate) struct TestChange {
    pub test: String,
    pub a: Option<TestStatus>,
    pub b: Option<TestStatus>,
    /// The first line of its failure: that in B, if it fails there.
    pub message: String,
}

/// What is known so far of a test that fails in either run.
struct FailingTest {
    /// In A, then in B.
    statuses: [Option<TestStatus>; 2],
    message: String,
}

impl TestChanges {
    pub(super) fn between(a: &StoredRun, b: &StoredRun) -> Self {
        // B comes first, so that a test that fails in both runs keeps B's message.
        let mut failing = failing_tests([b, a]);
        // With no failure, a second pass over a million verdicts would find nothing.
        if !failing.is_empty() {
            fill_in_statuses(&mut failing, [a, b]);
        }

        let mut changes = Self::default();
        for (test, FailingTest { statuses, message }) in failing {
            let [a, b] = statuses;
            if let Some(group) = changes.group_for(a, b) {
                group.add(TestChange {
                    test,
                    a,
                    b,
                    message,
                });
            }
        }
        changes
    }

    /// The group of a test with the status `a` in A and `b` in B. A test that did not fail in A,
    /// and fails only as expected in B, belongs to no group.
    fn group_for(
        &mut self,
        a: Option<TestStatus>,
        b: Option<TestStatus>,
    ) -> Option<&mut ChangedTests> {
        use TestStatus::{Crashed, ExpectedFailure, Failed, Listed, Passed, Skipped};

        if !a.is_some_and(is_failure) {
            return matches!(b, Some(Failed | Crashed)).then_some(&mut self.new_failures);
        }
        Some(match b {
            Some(Passed) => &mut self.fixes,
            None | Some(Skipped | Listed) => &mut self.not_run_again,
            Some(ExpectedFailure | Failed | Crashed) => &mut self.still_failing,
        })
    }
}

impl ChangedTests {
    fn add(&mut self, change: TestChange) {
        self.count += 1;
        if self.count <= MAX_LISTED {
            self.tests.push(change);
        }
    }
}

/// The tests that fail in any of `runs`, each with the first message that is found for it.
fn failing_tests(runs: [&StoredRun; 2]) -> IndexMap<String, FailingTest> {
    let mut failing = IndexMap::new();
    for StoredRun { run, folder } in runs {
        for verdict in folder
            .verdicts(run)
            .filter(|verdict| is_failure(verdict.status))
        {
            let first_line = verdict.message.lines().next().unwrap_or_default();
            failing.entry(verdict.test).or_insert_with(|| FailingTest {
                statuses: [None; 2],
                message: text::head(first_line, LONGEST_MESSAGE).into(),
            });
        }
    }
    failing
}

/// Records the status in each run of every test in `failing`, also where the test passed.
fn fill_in_statuses(failing: &mut IndexMap<String, FailingTest>, runs: [&StoredRun; 2]) {
    for (side, StoredRun { run, folder }) in runs.into_iter().enumerate() {
        for verdict in folder.verdicts(run) {
            if let Some(test) = failing.get_mut(&verdict.test) {
                // Of tests with one name, the worst counts.
                test.statuses[side] = test.statuses[side].max(Some(verdict.status));
            }
        }
    }
}

/// Whether a test failed or crashed, even if that was expected. Statuses are ordered from best to
/// worst.
fn is_failure(status: TestStatus) -> bool {
    status >= TestStatus::ExpectedFailure
}
