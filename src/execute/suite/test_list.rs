//! The tests that a suite has still to run.

use crate::execute::starter::{Execution, Starter};
use crate::execute::tally::Tally;
use crate::parse::{Findings, ParsedVerdict};
use crate::plan::{EarlierRun, Suite, TestSelection};
use crate::process::signals;
use crate::record::{TestStatus, TestVerdict};
use crate::support::error::{At, Error, Result};
use crate::support::{limits, text};
use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::RangeInclusive;
use std::{io, iter};

/// Tests in the order of their ids, which is the order they run in.
#[derive(Debug)]
pub(super) struct TestList {
    tests: VecDeque<ListedTest>,
}

/// One test of a listing.
#[derive(Debug, Clone, Copy)]
struct ListedTest {
    id: u64,
    /// Its index in the listing. Ids have gaps where the suite's own filter leaves tests out.
    position: usize,
    name: NameHash,
}

/// Stands for a test's name, since there may be a million of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct NameHash(u64);

impl NameHash {
    fn of(name: &str) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(name))
    }
}

/// What came of asking a suite for its tests.
pub(super) enum Listed {
    Tests(TestList),
    /// The listing's own execution, which shows why the suite cannot run either.
    Failed(Box<Execution>),
}

impl TestList {
    /// Lists the tests that the suite would run.
    pub(super) fn read(starter: &Starter<'_>, suite: &Suite) -> Result<Listed> {
        let mut tests = VecDeque::new();
        let listing = list(starter, suite, |listed| {
            if let Some(id) = listed.id
                && listed.status == TestStatus::Listed
                && suite.would_run(listed)
            {
                let position = tests.len();
                let name = NameHash::of(listed.test);
                tests.push_back(ListedTest { id, position, name });
            }
        });

        let Some(listing) = listing else {
            let executable = starter.command.executable();
            return Err(Error::usage(format!(
                "cannot start {executable} to list its tests"
            )));
        };
        if !listing.ending.succeeded() {
            signals::check()?;
            return Ok(Listed::Failed(Box::new(listing)));
        }
        Ok(Listed::Tests(Self { tests }))
    }

    /// Like `read`, but `None` on any failure, for a caller that can do without the list.
    pub(super) fn try_read(starter: &Starter<'_>, suite: &Suite) -> Option<Self> {
        match Self::read(starter, suite) {
            Ok(Listed::Tests(tests)) => Some(tests),
            Ok(Listed::Failed(_)) | Err(_) => None,
        }
    }

    /// Keeps the selected tests. A resumed run's verdicts go into `tally` and `findings`.
    pub(super) fn narrow(
        &mut self,
        selection: &TestSelection,
        tally: &mut Tally<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        if let Some(shard) = selection.shard {
            let length = self.len();
            self.tests.retain(|test| shard.holds(test.position, length));
        }
        let Some(earlier) = &selection.earlier else {
            return Ok(());
        };
        if earlier.resumes_build.is_some() {
            return self.resume(earlier, tally, findings);
        }

        let missing = self.keep_failures_of(earlier)?;
        // A shard lacks most of the failed tests by design, so it gets no warning.
        if missing > 0 && selection.shard.is_none() {
            findings.warnings.push(format!(
                "{} of {} cannot be run: this build or filter lacks them",
                text::count(missing, "failed test"),
                earlier.id
            ));
        }
        Ok(())
    }

    /// Keeps only the tests that failed or crashed in `earlier`, and returns how many of those the
    /// list lacks. Tests are matched by name, because ids differ between builds.
    fn keep_failures_of(&mut self, earlier: &EarlierRun) -> Result<usize> {
        let failed: HashSet<NameHash> = stored_verdicts(earlier)?
            .filter(|stored| stored.status >= TestStatus::Failed)
            .map(|stored| NameHash::of(&stored.test))
            .collect();
        self.tests.retain(|test| failed.contains(&test.name));
        Ok(failed.len().saturating_sub(self.len()))
    }

    /// Takes over the verdicts and the faults of `earlier`, and keeps the tests that have no verdict.
    fn resume(
        &mut self,
        earlier: &EarlierRun,
        tally: &mut Tally<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        findings.faults.extend_from_slice(&earlier.faults);
        let mut done = HashSet::new();
        for stored in stored_verdicts(earlier)?.filter(|stored| stored.repetition == 1) {
            let test = self
                .find(&stored)
                .ok_or_else(|| tests_have_changed(earlier))?;
            // How the suite ends is part of a pass, so it must be started at least once more.
            let is_last = done.len() + 1 == self.len();
            let is_run_again =
                is_last && earlier.faults.is_empty() && stored.status < TestStatus::Failed;
            if !is_run_again && done.insert(test.id) {
                let verdict = ParsedVerdict {
                    test: &stored.test,
                    id: stored.id,
                    status: stored.status,
                    message: &stored.message,
                };
                tally.add_unparsed(&verdict, findings);
            }
        }
        self.tests.retain(|test| !done.contains(&test.id));
        tally.forget_last_id();
        Ok(())
    }

    /// The test that has both the id and the name of `stored`.
    fn find(&self, stored: &TestVerdict) -> Option<ListedTest> {
        let index = self
            .tests
            .binary_search_by_key(&stored.id?, |test| test.id)
            .ok()?;
        let test = self.tests[index];
        (test.name == NameHash::of(&stored.test)).then_some(test)
    }

    pub(super) fn len(&self) -> usize {
        self.tests.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub(super) fn first_id(&self) -> Option<u64> {
        self.tests.front().map(|test| test.id)
    }

    /// Takes the test `id` and all before it off the list.
    pub(super) fn drop_through(&mut self, id: u64) {
        let done = self.tests.partition_point(|test| test.id <= id);
        self.tests.drain(..done);
    }

    /// The ids, with neighbours in the listing joined. A range may span ids that the suite's own
    /// filter leaves out.
    pub(super) fn id_ranges(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        let mut tests = self.tests.iter().peekable();
        iter::from_fn(move || {
            let first = tests.next()?;
            let mut last = first;
            while let Some(next) = tests.next_if(|next| next.position == last.position + 1) {
                last = next;
            }
            Some(first.id..=last.id)
        })
    }
}

/// Lists the suite again, since a [`TestList`] does not keep the names.
pub(super) fn look_up_name(id: u64, starter: &Starter<'_>, suite: &Suite) -> Option<String> {
    let mut name = None;
    list(starter, suite, |listed| {
        if name.is_none() && listed.id == Some(id) {
            name = Some(listed.test.to_owned());
        }
    });
    name
}

fn list(
    starter: &Starter<'_>,
    suite: &Suite,
    on_test: impl FnMut(&ParsedVerdict<'_>),
) -> Option<Execution> {
    let mut argv = starter.command.argv.clone();
    argv.push(suite.list_arg().into());
    starter.list_tests(&argv, on_test)
}

/// The verdicts that `earlier` stored. A killed run may have no such file, or a last line that is
/// cut short; the tests that lack a verdict simply run again.
fn stored_verdicts(earlier: &EarlierRun) -> Result<impl Iterator<Item = TestVerdict>> {
    let file = match File::open(&earlier.verdicts) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        opened => Some(opened.at("read", &earlier.verdicts)?),
    };
    let lines = file.into_iter().flat_map(limits::lines);
    Ok(lines.map_while(|line| serde_json::from_slice(&line.ok()?).ok()))
}

fn tests_have_changed(earlier: &EarlierRun) -> Error {
    let error = Error::usage(format!(
        "the suite's tests have changed since {}, so it cannot be resumed",
        earlier.id
    ));
    error.help("run it again from the start")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_spans_filtered_ids_but_not_deselected_tests() {
        let ids_and_positions = [(1, 0), (2, 1), (7, 2), (9, 4)];
        let tests = ids_and_positions.map(|(id, position)| ListedTest {
            id,
            position,
            name: NameHash(0),
        });
        let mut list = TestList {
            tests: tests.into(),
        };
        assert_eq!(list.id_ranges().collect::<Vec<_>>(), [1..=7, 9..=9]);

        list.drop_through(2);
        assert_eq!(list.id_ranges().collect::<Vec<_>>(), [7..=7, 9..=9]);
    }
}
