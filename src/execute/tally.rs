//! The one account of a repetition's tests: it rules on each verdict, and lists the failures.
//!
//! A parser only counts what the harness printed in one start. The user's filter and known
//! failures overrule some of that, and a suite may take many starts.

use super::failure_groups::FailureGroups;
use super::verdict_file::VerdictFile;
use crate::parse::{Findings, ParsedVerdict};
use crate::plan::{KnownFailures, Plan};
use crate::record::{Counts, Failure, FailureGroup, TestStatus};
use crate::support::error::Result;
use crate::support::values::Pattern;
use crate::support::{limits, text};
use std::collections::HashSet;
use std::mem;

const MAX_UNEXPECTED_PASSES: usize = 1_000;
/// How much of the name of an unexpected pass is kept.
const TEST_NAME_BYTES: usize = 1_000;

/// Follows every verdict of one repetition.
#[derive(Default)]
pub(super) struct Tally<'a> {
    repetition: usize,
    file: Option<&'a mut VerdictFile>,
    known_failures: Option<&'a KnownFailures>,
    /// Tests that do not match are left out.
    only: Option<&'a Pattern>,
    /// For a command that lists tests: their names, one a line, until they are shown.
    listed_names: Option<String>,

    /// The verdicts as they were ruled.
    ruled: Counts,
    /// The first of those that failed or crashed.
    failures: Vec<Failure>,
    /// Verdicts that the parser counted and that count otherwise here, or not at all.
    overruled: Counts,
    /// How many failures the known-failures file excused.
    excused: u64,
    groups: FailureGroups,
    known_entries: KnownEntries,
    last_id: Option<u64>,
}

/// The tests of a repetition that did not go as they should.
#[derive(Debug)]
pub(super) struct TallySummary {
    pub failures: Vec<Failure>,
    /// How many more failures there were than are listed.
    pub failures_omitted: u64,
    pub failure_groups: Vec<FailureGroup>,
    /// Tests in the known-failures file that passed.
    pub unexpected_passes: Vec<String>,
    /// Whether the harness saw failures that do not count, which explains its exit code.
    pub has_excused_failures: bool,
}

impl<'a> Tally<'a> {
    pub(super) fn for_plan(plan: &'a Plan, file: &'a mut VerdictFile, repetition: usize) -> Self {
        Self {
            repetition,
            file: Some(file),
            known_failures: plan.known_failures.as_ref(),
            only: plan.launch.only.as_ref(),
            listed_names: plan.launch.lists.then(String::new),
            ..Self::default()
        }
    }

    pub(super) fn for_saved_log(
        known_failures: Option<&'a KnownFailures>,
        file: Option<&'a mut VerdictFile>,
    ) -> Self {
        Self {
            repetition: 1,
            file,
            known_failures,
            ..Self::default()
        }
    }

    /// The counts so far, for progress. A harness's own summary has the last word.
    pub(super) fn counts(&self) -> &Counts {
        &self.ruled
    }

    /// The id in the latest verdict that had one. Tests run in the order of their ids.
    pub(super) fn last_id(&self) -> Option<u64> {
        self.last_id
    }

    /// To be called after adding an earlier run's verdicts, whose ids say nothing of how far this
    /// run has come.
    pub(super) fn forget_last_id(&mut self) {
        self.last_id = None;
    }

    /// The names listed since the last call. `None` unless the command lists tests.
    pub(super) fn take_listed_names(&mut self) -> Option<String> {
        self.listed_names.as_mut().map(mem::take)
    }

    pub(super) fn save_verdicts(&mut self) {
        if let Some(file) = &mut self.file {
            file.save();
        }
    }

    /// Adds a verdict that no parser saw, and counts it in `parsed` as a parser would have.
    pub(super) fn add_unparsed(&mut self, verdict: &ParsedVerdict<'_>, parsed: &mut Findings) {
        self.add(verdict);
        *parsed.counts.count_mut(verdict.status) += 1;
    }

    /// Adds a verdict that a parser has counted.
    pub(super) fn add(&mut self, verdict: &ParsedVerdict<'_>) {
        self.last_id = verdict.id.or(self.last_id);
        if self.only.is_some_and(|only| !only.is_match(verdict.test)) {
            *self.overruled.count_mut(verdict.status) += 1;
            return;
        }
        if let Some(names) = &mut self.listed_names {
            names.extend([verdict.test, "\n"]);
            *self.overruled.count_mut(verdict.status) += 1;
            self.ruled.listed += 1;
            return;
        }

        let verdict = ParsedVerdict {
            status: self.apply_known_failures(verdict),
            ..*verdict
        };
        *self.ruled.count_mut(verdict.status) += 1;
        if verdict.is_failure() {
            self.add_failure(&verdict);
        }
        if let Some(file) = &mut self.file {
            file.write(self.repetition, &verdict);
        }
    }

    fn add_failure(&mut self, verdict: &ParsedVerdict<'_>) {
        self.groups.add(verdict);
        if self.failures.len() < limits::FAILURES {
            self.failures.push(verdict.to_failure());
        }
    }

    /// Returns the status that the test counts with.
    fn apply_known_failures(&mut self, verdict: &ParsedVerdict<'_>) -> TestStatus {
        let Some(entry) = self.known_entry_for(verdict) else {
            return verdict.status;
        };
        if verdict.is_failure() {
            self.known_entries.add_failure(entry);
            *self.overruled.count_mut(verdict.status) += 1;
            self.excused += 1;
            return TestStatus::ExpectedFailure;
        }
        if verdict.status == TestStatus::Passed {
            self.known_entries.add_pass(entry, verdict.test);
        }
        verdict.status
    }

    /// The line of the known-failures file that covers the test, or else all its parts that failed.
    fn known_entry_for(&self, verdict: &ParsedVerdict<'_>) -> Option<usize> {
        let known = self.known_failures?;
        known
            .line_covering(verdict.test)
            .or_else(|| known.line_covering_all(&verdict.failed_parts()))
    }

    /// Ends the repetition: corrects the parser's findings, and hands over what was gathered.
    pub(super) fn finish(&mut self, parsed: &mut Findings) -> Result<TallySummary> {
        if let Some(file) = &mut self.file {
            file.flush()?;
        }
        self.correct_counts(&mut parsed.counts);

        let mut failures = mem::take(&mut self.failures);
        let mut failure_groups = mem::take(&mut self.groups).into_sorted();
        adopt_late_message(&parsed.failure_messages, &mut failures, &mut failure_groups);
        let all_failures = self.ruled.failed + self.ruled.crashed;

        if let Some(only) = self.only {
            parsed.measurements.retain(|measurement| {
                measurement
                    .test
                    .as_ref()
                    .is_none_or(|test| only.is_match(test))
            });
        }
        Ok(TallySummary {
            failures_omitted: all_failures - failures.len() as u64,
            failures,
            failure_groups,
            unexpected_passes: mem::take(&mut self.known_entries).unexpected_passes(),
            has_excused_failures: self.overruled.failed + self.overruled.crashed > 0,
        })
    }

    /// Applies the rulings to the parser's counts. Those are adjusted and not replaced, since a
    /// harness's summary may count tests that printed no line of their own.
    fn correct_counts(&mut self, parsed: &mut Counts) {
        for status in TestStatus::ALL {
            let count = parsed.count_mut(status);
            *count = count.saturating_sub(*self.overruled.count_mut(status));
        }
        parsed.expected_failures += self.excused;
        if self.listed_names.is_some() {
            parsed.listed += self.ruled.listed;
        }
    }
}

/// A parser may find a test's error only after it gave the verdict. That message is taken over
/// when there is a single failure, so that there is no doubt whose it is.
fn adopt_late_message(parsed: &[String], failures: &mut [Failure], groups: &mut [FailureGroup]) {
    if let ([late], [failure], [group]) = (parsed, failures, groups)
        && failure.message.is_empty()
    {
        failure.message.clone_from(late);
        group.message = late.lines().next().unwrap_or_default().into();
    }
}

/// What became of the tests that entries of the known-failures file cover. An entry is a line's
/// index.
#[derive(Default)]
struct KnownEntries {
    with_failures: HashSet<usize>,
    passes: Vec<KnownPass>,
}

/// A test that passed although an entry covers it.
struct KnownPass {
    entry: usize,
    test: String,
}

impl KnownEntries {
    fn add_failure(&mut self, entry: usize) {
        self.with_failures.insert(entry);
    }

    fn add_pass(&mut self, entry: usize, test: &str) {
        if self.passes.len() < MAX_UNEXPECTED_PASSES {
            let test = text::head(test, TEST_NAME_BYTES).into();
            self.passes.push(KnownPass { entry, test });
        }
    }

    /// The tests that passed under an entry none of whose tests failed. An entry with a `*` is
    /// still needed while any of its tests fails, so its other tests' passes are no surprise.
    fn unexpected_passes(self) -> Vec<String> {
        self.passes
            .into_iter()
            .filter(|pass| !self.with_failures.contains(&pass.entry))
            .map(|pass| pass.test)
            .collect()
    }
}
