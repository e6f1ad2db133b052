//! The file that lists the tests whose failures are no news.

mod wildcards;

use crate::support::error::{Error, Result};
use crate::support::limits;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;
use wildcards::{Wildcard, Wildcards};

/// The entries of `--known-failures`, each with the index of its line.
///
/// The file has a test's name on each line, where `*` stands for any text. A comment is a line
/// that starts with `#`, or follows a `#` that has a space on either side.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct KnownFailures {
    exact: HashMap<String, usize>,
    #[serde(default)]
    wildcards: Wildcards,
}

impl KnownFailures {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = limits::KNOWN_FAILURES.read(path)?;
        let mut exact = HashMap::new();
        let mut wildcards = Vec::new();
        let mut wildcard_bytes = 0;

        for (index, line) in text.lines().enumerate() {
            let Some(entry) = entry_in(line) else {
                continue;
            };
            if !entry.contains('*') {
                exact.insert(entry.into(), index);
                continue;
            }

            wildcard_bytes += limits::weight(entry.split('*'));
            if wildcard_bytes > limits::WILDCARD_BYTES {
                return Err(too_many_wildcards_error(path, index));
            }
            wildcards.push(Wildcard {
                entry: entry.into(),
                line: index,
            });
        }
        Ok(Self {
            exact,
            wildcards: wildcards.into(),
        })
    }

    /// The index of the line that covers `test`. A whole name wins over a pattern.
    pub(crate) fn line_covering(&self, test: &str) -> Option<usize> {
        let exact = self.exact.get(test).copied();
        exact.or_else(|| self.wildcards.line_matching(test))
    }

    /// For a test that failed in several parts: the first part's line, if every part is covered.
    pub(crate) fn line_covering_all(&self, parts: &[String]) -> Option<usize> {
        let (first, others) = parts.split_first()?;
        if others.iter().any(|part| self.line_covering(part).is_none()) {
            return None;
        }
        self.line_covering(first)
    }
}

/// The line without its comment. `None` if nothing is left.
fn entry_in(line: &str) -> Option<&str> {
    let before_comment = line.split_once(" # ").map_or(line, |(before, _)| before);
    let entry = before_comment.trim();
    if entry.is_empty() || entry.starts_with('#') {
        return None;
    }
    Some(entry)
}

fn too_many_wildcards_error(path: &Path, index: usize) -> Error {
    let limit = limits::show_bytes(limits::WILDCARD_BYTES);
    let message = format!("the lines with a `*` take more than {limit}");
    error_at_line(path, index, &message).help("use whole names, or fewer and wider patterns")
}

fn error_at_line(path: &Path, index: usize, message: &str) -> Error {
    Error::usage(format!("{}:{}: {message}", path.display(), index + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> KnownFailures {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        KnownFailures::read(file.path()).unwrap()
    }

    #[test]
    fn a_hash_within_a_name_starts_no_comment() {
        assert_eq!(entry_in("  CL/Scale#2 # flaky"), Some("CL/Scale#2"));
        assert_eq!(entry_in(" #CL/Scale"), None);
        assert_eq!(entry_in(""), None);
    }

    #[test]
    fn a_whole_name_wins_over_a_pattern() {
        let known = read("# Drivers\nCL/*.F16\nCL/Scale.F16\n");
        assert_eq!(known.line_covering("CL/Scale.F16"), Some(2));
        assert_eq!(known.line_covering("CL/Add.F16"), Some(1));
        assert_eq!(known.line_covering("CL/Add/F16"), None);
    }

    #[test]
    fn every_failed_part_must_be_covered() {
        let known = read("a\nb\n");
        assert_eq!(known.line_covering_all(&["b".into(), "a".into()]), Some(1));
        assert_eq!(known.line_covering_all(&["a".into(), "c".into()]), None);
        assert_eq!(known.line_covering_all(&[]), None);
    }
}
