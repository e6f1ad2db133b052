//! Lengths of time, as files and flags spell them.

use super::Word;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// A length of time: `90s`, `1.5h`, `10m 30s`, or a number of seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
        let seconds = text
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        match seconds.or_else(|| humantime::parse_duration(text).ok()) {
            Some(duration) if duration > TEN_YEARS => {
                Err(format!("`{text}` is more than ten years"))
            }
            Some(duration) => Ok(Self(duration)),
            None => Err(format!(
                "`{text}` is not a length of time; write it like 90s, 10m or 2h"
            )),
        }
    }
}

impl Span {
    /// As a time limit, where zero would end a program before it starts.
    pub(crate) fn limit(text: &str) -> Result<Self, String> {
        text.parse().and_then(|span: Self| {
            if span.0.is_zero() {
                Err("a time limit must be above zero".into())
            } else {
                Ok(span)
            }
        })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::limit(&Word::deserialize(deserializer)?.0).map_err(D::Error::custom)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

super::schema!(Span, { "type": ["string", "integer"], "description": "A length of time, such as 90s, or a number of seconds" });
