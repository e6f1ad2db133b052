//! The tests that a suite has still to run.

use super::starter::Starter;
use super::tally::Tally;
use crate::parse::{Reading, Verdict};
use crate::plan::{Earlier, Selection, Suite};
use crate::process::{Ending, signals};
use crate::record::{TestStatus, TestVerdict};
use crate::support::error::{At, Error, Result};
use crate::support::{limits, text};
use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;

/// ArmCL matches each argument with a recursive regex, which a long one overflows.
const LONGEST_BATCH: usize = 1_500;

/// Names are kept as hashes, since there may be a million.
#[derive(Debug, Clone, Copy)]
struct Test {
    id: u64,
    position: usize,
    name: u64,
}

#[derive(Debug)]
pub(crate) struct TestList(VecDeque<Test>);

fn hash(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

fn list(
    starter: &Starter<'_>,
    suite: &Suite,
    each: impl FnMut(&Verdict<'_>),
) -> Option<(Ending, Reading)> {
    starter.list(
        &[&starter.command.argv[..], std::slice::from_ref(&suite.list)].concat(),
        each,
    )
}

/// A killed run's last line may be cut short; that test simply runs again.
fn stored(earlier: &Earlier) -> Result<impl Iterator<Item = TestVerdict>> {
    let file = match File::open(&earlier.verdicts) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened.at("read", &earlier.verdicts)?),
    };
    Ok(file
        .into_iter()
        .flat_map(limits::lines)
        .map_while(|line| serde_json::from_slice(&line.ok()?).ok()))
}

impl TestList {
    /// The error is the listing's own end, which shows why the suite cannot run either.
    pub(crate) fn of(
        starter: &Starter<'_>,
        suite: &Suite,
    ) -> std::result::Result<Self, Box<Result<(Ending, Reading)>>> {
        let mut tests = VecDeque::new();
        let listed = list(starter, suite, |verdict| {
            if let Some(id) = verdict.id.filter(|_| {
                verdict.status == TestStatus::Listed && !verdict.message.ends_with("DISABLED")
            }) {
                tests.push_back(Test {
                    id,
                    position: tests.len(),
                    name: hash(verdict.test),
                });
            }
        });
        match listed {
            Some((ending, _)) if ending.succeeded() => Ok(Self(tests)),
            Some(failed) => Err(Box::new(signals::check().map(|()| failed))),
            None => Err(Box::new(Err(Error::usage(format!(
                "cannot start {} to list its tests",
                starter.command.argv[0]
            ))))),
        }
    }

    pub(crate) fn name_of(id: u64, starter: &Starter<'_>, suite: &Suite) -> Option<String> {
        let mut name = None;
        list(starter, suite, |verdict| {
            name = name
                .take()
                .or_else(|| (verdict.id == Some(id)).then(|| verdict.test.into()));
        });
        name
    }

    /// Keeps the selected tests. A resumed run's verdicts go into `tally` and `whole`.
    pub(crate) fn narrow(
        &mut self,
        selection: &Selection,
        tally: &mut Tally<'_>,
        whole: &mut Reading,
    ) -> Result<()> {
        let length = self.0.len();
        self.0.retain(|test| {
            selection
                .shard
                .is_none_or(|shard| shard.holds(test.position, length))
        });
        let Some(earlier) = &selection.earlier else {
            return Ok(());
        };
        if earlier.resumes_build.is_none() {
            // By name, because ids differ between builds.
            let failed: HashSet<u64> = stored(earlier)?
                .filter(|row| row.status >= TestStatus::Failed)
                .map(|row| hash(&row.test))
                .collect();
            self.0.retain(|test| failed.contains(&test.name));
            let gone = failed.len().saturating_sub(self.0.len());
            whole
                .findings
                .warnings
                .extend((gone > 0 && selection.shard.is_none()).then(|| {
                    format!(
                        "{} of {} cannot be run: this build or filter lacks them",
                        text::count(gone, "failed test"),
                        earlier.id
                    )
                }));
            return Ok(());
        }
        let mut done = HashSet::new();
        for row in stored(earlier)?.filter(|row| row.repetition == 1) {
            let test = row
                .id
                .and_then(|id| self.0.binary_search_by_key(&id, |test| test.id).ok())
                .map(|index| self.0[index]);
            let Some(test) = test.filter(|test| test.name == hash(&row.test)) else {
                return Err(Error::usage(format!(
                    "the suite's tests have changed since {}, so it cannot be resumed",
                    earlier.id
                ))
                .help("run it again from the start"));
            };
            if done.insert(test.id) {
                tally.add(&Verdict {
                    test: &row.test,
                    id: row.id,
                    status: row.status,
                    message: &row.message,
                });
                *whole.findings.counts.of(row.status) += 1;
            }
        }
        self.0.retain(|test| !done.contains(&test.id));
        tally.last_id = None;
        Ok(())
    }

    pub(crate) fn left(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn first(&self) -> Option<u64> {
        self.0.front().map(|test| test.id)
    }

    pub(crate) fn drop_through(&mut self, id: Option<u64>) {
        self.0
            .drain(..self.0.partition_point(|test| Some(test.id) <= id));
    }

    /// The next ids, as `1,...,5,9`, and the last of them. A range may span ids that the filter leaves out.
    pub(crate) fn next_batch(&self) -> (String, u64) {
        let (mut ranges, mut length): (Vec<(Test, Test)>, usize) = (Vec::new(), 0);
        for test in &self.0 {
            match ranges.last_mut() {
                Some((_, last)) if last.position + 1 == test.position => *last = *test,
                _ if length > LONGEST_BATCH => break,
                _ => {
                    ranges.push((*test, *test));
                    length += 2 * test.id.to_string().len() + 6;
                }
            }
        }
        let spell = |(first, last): &(Test, Test)| {
            if first.id == last.id {
                first.id.to_string()
            } else {
                format!("{},...,{}", first.id, last.id)
            }
        };
        (
            ranges.iter().map(spell).collect::<Vec<_>>().join(","),
            ranges.last().map_or(0, |(_, last)| last.id),
        )
    }
}
