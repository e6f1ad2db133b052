//! Values that are checked while a file is read, so that their errors carry a line.

use super::{Pattern, Variables};
use crate::limits;
use indexmap::IndexMap;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// Text that may be written as a string, an integer or a boolean.
#[derive(Debug, Clone)]
pub struct Word(pub String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyScalar;
        impl Visitor<'_> for AnyScalar {
            type Value = Word;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string in quotes")
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<Word, E> {
                if text.contains('\0') { Err(E::custom("a value cannot hold a NUL")) } else { Ok(Word(text.into())) }
            }
            fn visit_i64<E: Error>(self, number: i64) -> Result<Word, E> {
                Ok(Word(number.to_string()))
            }
            fn visit_bool<E: Error>(self, value: bool) -> Result<Word, E> {
                Ok(Word(value.to_string()))
            }
        }
        deserializer.deserialize_any(AnyScalar)
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name of a variable that a manifest may set.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        if super::ROOTS.contains(&name.as_str()) {
            return Err(format!("armbench sets `{name}`; choose another name"));
        }
        if !is_variable_name(&name) {
            return Err(format!("`{name}` cannot name a variable; use letters, digits and _, and no digit first"));
        }
        Ok(Self(name))
    }
}

/// A table with something for each variable.
pub fn by_name<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<IndexMap<Name, T>, D::Error> {
    let table = IndexMap::deserialize(deserializer)?;
    if table.len() > limits::VARIABLES {
        return Err(D::Error::custom(format!("this table has more than {} variables", limits::VARIABLES)));
    }
    Ok(table)
}

pub fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Variables, D::Error> {
    Ok(by_name::<D, Word>(deserializer)?.into_iter().map(|(name, word)| (name.0, word.0)).collect())
}

/// A length of time: `90s`, `1.5h`, `10m 30s`, or a number of seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        match seconds.or_else(|| humantime::parse_duration(text).ok()) {
            Some(duration) if duration > TEN_YEARS => Err(format!("`{text}` is more than ten years")),
            Some(duration) => Ok(Self(duration)),
            None => Err(format!("`{text}` is not a length of time; write it like 90s, 10m or 2h")),
        }
    }
}

impl Span {
    /// As a time limit, where zero would end a program before it starts.
    pub fn limit(text: &str) -> Result<Self, String> {
        text.parse().and_then(
            |span: Self| if span.0.is_zero() { Err("a time limit must be above zero".into()) } else { Ok(span) },
        )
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

macro_rules! schema {
    ($type:ty, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }
            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

schema!(Word, { "type": ["string", "integer", "boolean"] });
schema!(Name, { "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" });
schema!(Pattern, { "type": "string", "description": "A regular expression in Rust's syntax" });
schema!(Span, { "type": ["string", "integer"], "description": "A length of time, such as 90s, or a number of seconds" });
