//! A regular expression that a user wrote.

use crate::support::limits::{self, show_bytes};
use regex::{Captures, Regex, RegexBuilder};
use regex_automata::nfa::thompson::pikevm::PikeVM;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::Cell;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

thread_local! {
    /// While a file is read, the bytes that its remaining patterns may take when compiled.
    /// Serde has no other way to pass this down.
    static FILE_BUDGET: Cell<Option<usize>> = const { Cell::new(None) };
}

/// A regular expression that is cheap to clone, and that serialises as its source.
#[derive(Debug, Clone)]
pub(crate) struct Pattern(Arc<LazyRegex>);

/// Compiling all the built-in patterns would take as long as the rest of a short run, so a pattern
/// that is known to be valid waits until it is used.
#[derive(Debug)]
struct LazyRegex {
    source: String,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    /// Calls `read`. Each pattern that it deserialises is compiled at once, so that a bad one is an
    /// error, and together they must stay within the size limit for one file.
    pub(super) fn check_within<T>(read: impl FnOnce() -> T) -> T {
        FILE_BUDGET.set(Some(limits::REGEX_BYTES_IN_A_FILE));
        let value = read();
        FILE_BUDGET.set(None);
        value
    }

    fn new(source: String, compiled: OnceLock<Regex>) -> Self {
        Self(Arc::new(LazyRegex { source, compiled }))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0.source
    }

    /// A test for a few short names. It leaves out the preparation for quick searches, which takes
    /// far longer than such a search.
    pub(crate) fn name_test(&self) -> impl FnMut(&str) -> bool + use<> {
        let machine = PikeVM::new(self.as_str()).expect("a built-in pattern, or one that compiled");
        let mut cache = machine.create_cache();
        move |name| machine.is_match(&mut cache, name)
    }

    /// The first of [`Self::values`].
    pub(crate) fn first_value<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.values(text).next()
    }

    /// For each match, the first group that took part in it, or else the whole match.
    pub(crate) fn values<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.captures_iter(text).map(|found| value_of(&found))
    }
}

fn value_of<'a>(found: &Captures<'a>) -> &'a str {
    let first_group = found.iter().skip(1).flatten().next();
    first_group.unwrap_or_else(|| found.get_match()).as_str()
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.0.compiled.get_or_init(|| {
            Regex::new(self.as_str()).expect("a built-in pattern, or one that the host compiled")
        })
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        if source.len() > limits::REGEX_TEXT_BYTES {
            let limit = show_bytes(limits::REGEX_TEXT_BYTES);
            return Err(format!("bad regular expression: it is longer than {limit}"));
        }

        // The regex crate does not tell a compiled size, only whether it fits a limit.
        let mut report = String::new();
        for size in limits::REGEX_BYTES {
            match RegexBuilder::new(source).size_limit(size).build() {
                Ok(regex) => {
                    spend_file_budget(size)?;
                    return Ok(Self::new(source.into(), regex.into()));
                }
                Err(error) => report = error.to_string(),
            }
        }

        // The report's other lines repeat the pattern.
        let last_line = report.lines().last().unwrap_or_default();
        let cause = last_line.trim_start_matches("error: ");
        Err(format!("bad regular expression: {cause}"))
    }
}

/// Counts a compiled pattern's `size` against the limit of the file that is being read, if any.
fn spend_file_budget(size: usize) -> Result<(), String> {
    let Some(budget) = FILE_BUDGET.get() else {
        return Ok(());
    };
    if size > budget {
        let limit = show_bytes(limits::REGEX_BYTES_IN_A_FILE);
        return Err(format!(
            "with this one, the file's regular expressions may take more than {limit}; \
             use fewer, or smaller counts"
        ));
    }
    FILE_BUDGET.set(Some(budget - size));
    Ok(())
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = String::deserialize(deserializer)?;
        let must_check = FILE_BUDGET.get().is_some();
        if must_check {
            source.parse().map_err(D::Error::custom)
        } else {
            Ok(Self::new(source, OnceLock::new()))
        }
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

super::schema!(Pattern, {
    "type": "string",
    "description": "A regular expression in Rust's syntax"
});
