//! Which tests began or ceased to fail. Only failing names are held, since a suite may have a million tests.

use crate::record::{Stored, TestStatus};
use indexmap::IndexMap;
use serde::Serialize;

const MOST_LISTED: usize = 1_000;

#[derive(Debug, Default, Serialize)]
pub(crate) struct TestChanges {
    /// They fail in B, and did not in A.
    pub new_failures: Tests,
    /// They failed in A, and pass in B.
    pub fixes: Tests,
    pub still_failing: Tests,
    /// They failed in A, and have no verdict in B.
    pub not_run_again: Tests,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Tests {
    pub count: usize,
    /// The first 1,000.
    pub tests: Vec<TestChange>,
}

#[derive(Debug, Serialize)]
pub(crate) struct TestChange {
    pub test: String,
    pub a: Option<TestStatus>,
    pub b: Option<TestStatus>,
    pub message: String,
}

impl TestChanges {
    pub(crate) fn between(a: &Stored, b: &Stored) -> Self {
        let mut failing: IndexMap<String, ([Option<TestStatus>; 2], String)> = IndexMap::new();
        for stored in [b, a] {
            for verdict in stored
                .folder
                .verdicts(&stored.run)
                .filter(|verdict| verdict.status >= TestStatus::ExpectedFailure)
            {
                let message = crate::support::text::head(
                    verdict.message.lines().next().unwrap_or_default(),
                    300,
                );
                failing
                    .entry(verdict.test)
                    .or_insert(([None; 2], message.into()));
            }
        }
        for (side, stored) in
            [a, b]
                .into_iter()
                .enumerate()
                .take(if failing.is_empty() { 0 } else { 2 })
        {
            for verdict in stored.folder.verdicts(&stored.run) {
                // Of tests with one name, the worst counts.
                failing.entry(verdict.test).and_modify(|(statuses, _)| {
                    statuses[side] = statuses[side].max(Some(verdict.status));
                });
            }
        }
        let mut changes = Self::default();
        for (test, ([a, b], message)) in failing {
            let group = match (a >= Some(TestStatus::ExpectedFailure), b) {
                (false, Some(TestStatus::Failed | TestStatus::Crashed)) => {
                    &mut changes.new_failures
                }
                (false, _) => continue,
                (true, Some(TestStatus::Passed)) => &mut changes.fixes,
                (true, None | Some(TestStatus::Skipped | TestStatus::Listed)) => {
                    &mut changes.not_run_again
                }
                (true, _) => &mut changes.still_failing,
            };
            group.count += 1;
            group
                .tests
                .extend((group.count <= MOST_LISTED).then_some(TestChange {
                    test,
                    a,
                    b,
                    message,
                }));
        }
        changes
    }
}
