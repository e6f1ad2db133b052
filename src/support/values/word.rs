//! A TOML value that stands for text.

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;

/// Text that may be written as a string, an integer or a boolean.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Word(pub String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WordVisitor)
    }
}

/// Takes the kinds of value that a [`Word`] may be written as.
struct WordVisitor;

impl Visitor<'_> for WordVisitor {
    type Value = Word;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string in quotes")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Word, E> {
        // No argument or environment variable can carry one.
        if text.contains('\0') {
            return Err(E::custom("a value cannot hold a NUL"));
        }
        Ok(Word(text.into()))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Word, E> {
        Ok(Word(number.to_string()))
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Word, E> {
        Ok(Word(value.to_string()))
    }
}

super::schema!(Word, { "type": ["string", "integer", "boolean"] });
