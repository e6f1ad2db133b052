//! A regular expression that a user wrote.

use crate::support::limits;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::Cell;
use std::ops;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

thread_local! {
    /// What is left for the file that is being read. Serde has no other way to pass it down.
    static ROOM: Cell<Option<usize>> = const { Cell::new(None) };
}

fn take_room(size: usize) -> Result<(), String> {
    let too_many = || {
        let limit = limits::bytes(limits::REGEX_BYTES_IN_A_FILE);
        format!(
            "with this one, the file's regular expressions may take more than {limit}; use fewer, or smaller counts"
        )
    };
    ROOM.set(
        ROOM.get()
            .map(|room| room.checked_sub(size).ok_or_else(too_many))
            .transpose()?,
    );
    Ok(())
}

/// Compiling all the built-in ones would take as long as the rest of a short run, so those wait until they are used.
#[derive(Debug, Clone)]
pub(crate) struct Pattern(Arc<(String, OnceLock<regex::Regex>)>);

impl ops::Deref for Pattern {
    type Target = regex::Regex;
    fn deref(&self) -> &regex::Regex {
        self.0.1.get_or_init(|| {
            regex::Regex::new(self.as_str())
                .expect("a built-in pattern, or one that the host compiled")
        })
    }
}

impl Pattern {
    pub(crate) fn as_str(&self) -> &str {
        &self.0.0
    }

    /// The patterns that `read` makes are checked at once, and share one limit on their size.
    pub(super) fn of_one_file<T>(read: impl FnOnce() -> T) -> T {
        ROOM.set(Some(limits::REGEX_BYTES_IN_A_FILE));
        let value = read();
        ROOM.set(None);
        value
    }

    /// The first group that took part in the first match; without groups, the match.
    pub(crate) fn first_value<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.values(text).next()
    }

    pub(crate) fn values<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.captures_iter(text).filter_map(|found| {
            Some(
                found
                    .iter()
                    .skip(1)
                    .flatten()
                    .next()
                    .or(found.get(0))?
                    .as_str(),
            )
        })
    }
}

impl FromStr for Pattern {
    type Err = String;
    fn from_str(source: &str) -> Result<Self, String> {
        if source.len() > limits::REGEX_TEXT_BYTES {
            return Err(format!(
                "bad regular expression: it is longer than {}",
                limits::bytes(limits::REGEX_TEXT_BYTES)
            ));
        }
        let mut problem = String::new();
        for size in limits::REGEX_BYTES {
            match regex::RegexBuilder::new(source).size_limit(size).build() {
                Ok(regex) => {
                    return take_room(size).map(|()| Self(Arc::new((source.into(), regex.into()))));
                }
                Err(error) => problem = error.to_string(),
            }
        }
        Err(format!(
            "bad regular expression: {}",
            problem
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ")
        ))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = String::deserialize(deserializer)?;
        match ROOM.get() {
            Some(_) => source.parse().map_err(D::Error::custom),
            None => Ok(Self(Arc::new((source, OnceLock::new())))),
        }
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

super::schema!(Pattern, { "type": "string", "description": "A regular expression in Rust's syntax" });
