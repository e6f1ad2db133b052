//! Which of a suite's tests to run.

mod known_failures;

pub(crate) use known_failures::KnownFailures;

use crate::record::{Diagnosis, Provenance};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::str::FromStr;

/// What narrows a suite's tests, beyond the program's own filter.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct TestSelection {
    pub shard: Option<Shard>,
    pub earlier: Option<EarlierRun>,
    /// Whether to list the tests first, for a progress bar.
    pub wants_total: bool,
}

impl TestSelection {
    /// Whether only some of the tests that the filter selects are to run.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.shard.is_some() || self.earlier.is_some()
    }
}

/// A stored run that this one resumes, or whose failures it runs again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct EarlierRun {
    pub id: String,
    /// The file of its tests' verdicts.
    pub verdicts: PathBuf,
    /// To resume: the build that the run used. Without it, its failures are run again.
    pub resumes_build: Option<Provenance>,
    /// To resume: the run's fingerprint, if its release recorded one.
    #[serde(default)]
    pub fingerprint: Option<String>,
    /// To resume: what went wrong in it that is no test's verdict, and that going on does not undo.
    #[serde(default)]
    pub faults: Vec<Diagnosis>,
}

/// One of several parts of a suite that together have each test once: `2/4` is the second of four.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// Counts from 1.
    pub part: usize,
    pub parts: usize,
}

impl Shard {
    const MAX_PARTS: usize = 100_000;

    /// How many stretches of the list of tests each shard gets.
    const STRETCHES_PER_SHARD: usize = 16;

    /// Whether the shard has the test at `position` in a list of `length` tests.
    ///
    /// The list is cut into stretches, which are dealt out in turn. So each shard gets tests from
    /// all over it, and about the same work, since neighbouring tests take about equally long.
    pub(crate) fn holds(self, position: usize, length: usize) -> bool {
        let stretches = length.min(self.parts * Self::STRETCHES_PER_SHARD);
        // In 64 bits, since the product can overflow on a 32-bit board.
        let stretch = position as u64 * stretches as u64 / length as u64;
        let owner = stretch % self.parts as u64 + 1;
        owner == self.part as u64
    }

    fn parse(text: &str) -> Option<Self> {
        let (part, parts) = text.split_once('/')?;
        Some(Self {
            part: part.parse().ok()?,
            parts: parts.parse().ok()?,
        })
    }

    fn is_valid(self) -> bool {
        (1..=self.parts).contains(&self.part) && self.parts <= Self::MAX_PARTS
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text)
            .filter(|shard| shard.is_valid())
            .ok_or_else(|| "write it like 2/4; parts count from 1".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn size_of_shard(shard: Shard, length: usize) -> usize {
        (0..length)
            .filter(|position| shard.holds(*position, length))
            .count()
    }

    #[test]
    fn parts_count_from_one() {
        assert_eq!("2/4".parse(), Ok(Shard { part: 2, parts: 4 }));
        for wrong in ["0/4", "5/4", "2", "1/100001"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn each_test_is_in_one_shard_and_shards_are_even(length in 1..400usize, parts in 1..9usize) {
            let mut total = 0;
            for part in 1..=parts {
                let size = size_of_shard(Shard { part, parts }, length);
                prop_assert!(size.abs_diff(length / parts) <= Shard::STRETCHES_PER_SHARD);
                prop_assert!(size > 0 || length < parts);
                total += size;
            }
            prop_assert_eq!(total, length);
        }
    }
}
