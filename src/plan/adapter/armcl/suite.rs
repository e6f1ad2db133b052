//! How ArmCL's framework lists its tests, and selects them by id.

use super::args::{has_flag, value_of};
use crate::parse::ParsedVerdict;
use crate::plan::Launch;
use crate::plan::adapter::TestBatch;
use crate::project::manifest::Roots;
use crate::record::{Code, Diagnosis};
use crate::support::text;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// ArmCL matches each argument with a recursive regex, which a long one overflows.
/// A batch takes no further range once it is longer than this.
const MAX_BATCH_BYTES: usize = 1_500;

/// Stands between the first and the last id of a range.
const THROUGH: &str = ",...,";

/// The arguments with which the validation suite is run in parts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ValidationSuite {
    list: String,
    /// What stands before the ids.
    select: String,
}

impl ValidationSuite {
    /// How to run this launch's suite in parts. `None` if the user selects ids, or if not every
    /// test would get its line, without which there is no telling where the suite died.
    pub(super) fn of(launch: &Launch, roots: &Roots) -> Option<Self> {
        let can_be_followed = value_of(launch, "--filter-id", roots).is_none()
            && value_of(launch, "--log-level", roots).is_none()
            && !has_flag(launch, "--stop-on-error");
        can_be_followed.then(Self::new)
    }

    fn new() -> Self {
        Self {
            list: "--list-tests".into(),
            select: "--filter-id=".into(),
        }
    }

    pub(in crate::plan::adapter) fn list_arg(&self) -> &str {
        &self.list
    }

    pub(in crate::plan::adapter) fn arg_for_one(&self, id: u64) -> String {
        format!("{}{id}", self.select)
    }

    /// Spells the ids as `1,...,5,9`.
    pub(in crate::plan::adapter) fn batch(
        &self,
        ids: impl Iterator<Item = RangeInclusive<u64>>,
    ) -> Option<TestBatch> {
        let mut spellings = Vec::new();
        let mut length = 0;
        let mut last_id = None;
        for range in ids {
            spellings.push(spell(&range));
            last_id = Some(*range.end());
            length += estimated_length(&range);
            if length > MAX_BATCH_BYTES {
                break;
            }
        }
        Some(TestBatch {
            arg: format!("{}{}", self.select, spellings.join(",")),
            last_id: last_id?,
        })
    }
}

fn spell(range: &RangeInclusive<u64>) -> String {
    if range.start() == range.end() {
        range.start().to_string()
    } else {
        format!("{}{THROUGH}{}", range.start(), range.end())
    }
}

/// About how many bytes `range` takes in a batch: as if it had two ids as long as its first, and a
/// comma after them.
fn estimated_length(range: &RangeInclusive<u64>) -> usize {
    2 * range.start().to_string().len() + THROUGH.len() + 1
}

/// A listing shows disabled tests too, and they never get a verdict.
pub(in crate::plan::adapter) fn is_disabled(listed: &ParsedVerdict<'_>) -> bool {
    listed.message.ends_with("DISABLED")
}

/// ArmCL skips a test only when it cannot find a file that the test reads.
pub(in crate::plan::adapter) fn why_skipped(count: u64) -> Diagnosis {
    Diagnosis::new(
        Code::TestsNotRun,
        format!(
            "{} did not run for lack of an asset file",
            text::count(count, "test")
        ),
        "give the assets folder after `--`, or leave those tests out with FILTER",
    )
}

/// The arguments that list the tests of every mode, and the filter to compare them with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FullListing {
    pub args: Vec<String>,
    pub filter: String,
}

impl FullListing {
    pub(super) fn new(filter: String) -> Self {
        Self {
            args: vec!["--list-tests".into(), "--mode=all".into()],
            filter,
        }
    }

    pub(in crate::plan::adapter) fn no_match(&self, nearest: &str) -> Diagnosis {
        Diagnosis::new(
            Code::NoTests,
            format!("FILTER `{}` matches no test that runs", self.filter),
            format!(
                "FILTER is a case-sensitive regular expression, and names change between versions; {nearest}"
            ),
        )
    }
}

/// The argument that a listed test needs in order to run, if it is a nightly one.
pub(in crate::plan::adapter) fn remark_on(listed: &ParsedVerdict<'_>) -> Option<&'static str> {
    listed
        .message
        .starts_with("NIGHTLY")
        .then_some("needs `-- --mode=nightly`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::iter;

    #[test]
    fn a_batch_spells_ranges_and_single_ids() {
        let batch = ValidationSuite::new()
            .batch([1..=5, 9..=9].into_iter())
            .unwrap();
        assert_eq!(batch.arg, "--filter-id=1,...,5,9");
        assert_eq!(batch.last_id, 9);
    }

    #[test]
    fn no_ids_make_no_batch() {
        assert_eq!(ValidationSuite::new().batch(iter::empty()), None);
    }

    #[test]
    fn a_batch_ends_before_armcl_would_overflow() {
        let scattered = (1_000..9_000).step_by(4).map(|id| id..=id + 1);
        let batch = ValidationSuite::new().batch(scattered).unwrap();
        assert!(batch.arg.len() < MAX_BATCH_BYTES + 50);
        assert!(batch.arg.ends_with(&format!(",...,{}", batch.last_id)));
    }
}
