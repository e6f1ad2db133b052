//! Lengths of time, as files and flags spell them.

use super::word::Word;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

const TEN_YEARS: Duration = Duration::from_hours(10 * 365 * 24);

/// A length of time: `90s`, `1.5h`, `10m 30s`, or a number of seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span(pub Duration);

impl Span {
    /// Reads a time limit, where zero would end a program before it starts.
    pub(crate) fn parse_limit(text: &str) -> Result<Self, String> {
        let span: Self = text.parse()?;
        if span.0.is_zero() {
            return Err("a time limit must be above zero".into());
        }
        Ok(span)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = bare_seconds(text).or_else(|| humantime::parse_duration(text).ok());
        let Some(duration) = duration else {
            return Err(format!(
                "`{text}` is not a length of time; write it like 90s, 10m or 2h"
            ));
        };
        if duration > TEN_YEARS {
            return Err(format!("`{text}` is more than ten years"));
        }
        Ok(Self(duration))
    }
}

fn bare_seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// A length of time in a file is read as a limit.
impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Word(text) = Word::deserialize(deserializer)?;
        Self::parse_limit(&text).map_err(D::Error::custom)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

super::schema!(Span, {
    "type": ["string", "integer"],
    "description": "A length of time, such as 90s, or a number of seconds"
});
