//! Which of a suite's tests to run, and which failures are no news.

use crate::support::error::{Error, Result};
use crate::support::limits;
use crate::support::values::Pattern;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub shard: Option<Shard>,
    pub earlier: Option<Earlier>,
    /// Whether to list the tests first, for a progress bar.
    pub wants_total: bool,
}

impl Selection {
    /// Whether only some of the tests that the filter selects are to run.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.shard.is_some() || self.earlier.is_some()
    }
}

/// A stored run that this one builds on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Earlier {
    pub id: String,
    pub verdicts: PathBuf,
    /// To resume: the build that the run used. Without it, its failures are run again.
    pub resumes_build: Option<crate::record::Provenance>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub part: usize,
    pub of: usize,
}

impl FromStr for Shard {
    type Err = String;
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let shard = text.split_once('/').and_then(|(part, of)| {
            Some(Self {
                part: part.parse().ok()?,
                of: of.parse().ok()?,
            })
        });
        shard
            .filter(|shard| (1..=shard.of).contains(&shard.part) && shard.of <= 100_000)
            .ok_or_else(|| "write it like 2/4; parts count from 1".into())
    }
}

impl Shard {
    /// Each shard takes blocks from all over the list, since neighbouring tests take about equally long.
    pub(crate) fn holds(self, position: usize, length: usize) -> bool {
        let blocks = length.min(self.of * 16) as u64;
        (position as u64 * blocks / length as u64) as usize % self.of + 1 == self.part
    }
}

/// A test's name a line, where `*` stands for any text and `#` starts a comment line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct KnownFailures {
    exact: HashMap<String, usize>,
    patterns: Vec<(Pattern, usize)>,
}

impl KnownFailures {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let (mut known, mut weight, text) =
            (Self::default(), 0, limits::KNOWN_FAILURES.read(path)?);
        let lines = text
            .lines()
            .map(|line| line.split(" # ").next().unwrap_or_default().trim());
        for (index, line) in lines
            .enumerate()
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        {
            if line.contains('*') {
                weight += limits::weight(line.split('*'));
                if weight > limits::WILDCARD_BYTES {
                    let (place, limit) = (
                        format!("{}:{}", path.display(), index + 1),
                        limits::bytes(limits::WILDCARD_BYTES),
                    );
                    return Err(Error::usage(format!(
                        "{place}: the lines with a `*` take more than {limit}"
                    ))
                    .help("use whole names, or fewer and wider patterns"));
                }
                let source = format!(
                    "^{}$",
                    line.split('*')
                        .map(regex::escape)
                        .collect::<Vec<_>>()
                        .join(".*")
                );
                known.patterns.push((
                    source.parse().map_err(|cause| {
                        Error::usage(format!("{}:{}: {cause}", path.display(), index + 1))
                    })?,
                    index,
                ));
            } else {
                known.exact.insert(line.into(), index);
            }
        }
        Ok(known)
    }

    /// The line of the first part, if every part is covered.
    pub(crate) fn entry_for_all(&self, parts: &[String]) -> Option<usize> {
        parts
            .iter()
            .map(|part| self.entry_for(part))
            .collect::<Option<Vec<usize>>>()?
            .first()
            .copied()
    }

    /// The line that covers `test`.
    pub(crate) fn entry_for(&self, test: &str) -> Option<usize> {
        self.exact.get(test).copied().or_else(|| {
            self.patterns
                .iter()
                .find(|(pattern, _)| pattern.is_match(test))
                .map(|(_, line)| *line)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::seeded::config())]
        #[test]
        fn each_test_is_in_one_shard_and_shards_are_even(length in 1..400usize, of in 1..9usize) {
            let sizes: Vec<usize> = (1..=of).map(|part| (0..length).filter(|position| Shard { part, of }.holds(*position, length)).count()).collect();
            prop_assert_eq!(sizes.iter().sum::<usize>(), length);
            prop_assert!(sizes.iter().all(|size| size.abs_diff(length / of) <= 16 && (*size > 0 || length < of)));
        }
    }
}
