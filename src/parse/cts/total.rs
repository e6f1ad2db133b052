//! The lines that end a conformance suite, and what they add to the counts.

use crate::record::{Counts, TestStatus};
use crate::support::text::pattern;

/// `FAILED 1 of 9 tests.`, or `PASSED test.` when there was only one.
pub(super) struct Total<'a> {
    pub text: &'a str,
    pub is_of_sub_tests: bool,
    status: TestStatus,
    /// How many tests have that status. A line such as `PASSED test.` has neither number.
    count: Option<u64>,
    out_of: Option<u64>,
}

impl<'a> Total<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let total_line = pattern!(concat!(
            r"(?<word>PASSED|FAILED|SKIPPED) ",
            r"(?:(?<count>\d{1,9}) of (?<out_of>\d{1,9}) )?(?<sub>sub-)?tests?\.$",
        ));
        let groups = total_line.captures(line)?;
        let number = |name: &str| groups.name(name)?.as_str().parse().ok();

        let status = match &groups["word"] {
            "PASSED" => TestStatus::Passed,
            "SKIPPED" => TestStatus::Skipped,
            _ => TestStatus::Failed,
        };
        Some(Self {
            text: groups.get_match().as_str(),
            is_of_sub_tests: groups.name("sub").is_some(),
            status,
            count: number("count"),
            out_of: number("out_of"),
        })
    }

    pub(super) fn says_failed(&self) -> bool {
        self.status == TestStatus::Failed
    }

    /// Adds the tests that the total knows of and whose lines are missing. No count falls, and a
    /// test that was seen to fail is not taken for a pass.
    pub(super) fn raise_counts(
        &self,
        counts: &mut Counts,
        before_suite: &Counts,
        counted_twice: &Counts,
    ) {
        if self.status == TestStatus::Skipped {
            let skipped = self.count.unwrap_or(1);
            counts.skipped = counts.skipped.max(before_suite.skipped + skipped);
            return;
        }

        let ran = if self.says_failed() {
            let failed = self.count.unwrap_or(1).saturating_sub(counted_twice.failed);
            counts.failed = counts.failed.max(before_suite.failed + failed);
            self.out_of.unwrap_or(1).saturating_sub(counted_twice.ran())
        } else {
            // A bare `PASSED test.` adds no pass: it is also printed after a skipped test.
            self.count.unwrap_or(0)
        };
        let passed = ran.saturating_sub(counts.failed - before_suite.failed);
        counts.passed = counts.passed.max(before_suite.passed + passed);
    }
}
