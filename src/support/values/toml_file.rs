//! A TOML file, and errors that point into it.

use super::pattern::Pattern;
use crate::support::error::{Error, Result};
use crate::support::limits;
use crate::support::text::{self, pattern};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::path::Path;

/// The text of a TOML file, with the name that messages call it by.
#[derive(Debug)]
pub(crate) struct TomlFile {
    name: String,
    text: String,
    /// Whether its patterns are known to be valid, and so need not be compiled until used.
    is_trusted: bool,
}

/// The key that every file that armbench writes has, whatever its version.
#[derive(Deserialize)]
struct VersionHeader {
    schema: u32,
}

impl TomlFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            name: path.display().to_string(),
            text: limits::TOML_FILE.read(path)?,
            is_trusted: false,
        })
    }

    /// A file that is built into armbench.
    pub(crate) fn bundled(name: &str, text: &str) -> Self {
        Self {
            name: format!("(bundled) {name}"),
            text: text.into(),
            // The tests run a debug build, and so check the patterns.
            is_trusted: !cfg!(debug_assertions),
        }
    }

    /// Text that is not in a file yet.
    pub(crate) fn generated(name: &str, text: &str) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            is_trusted: false,
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Parses a file that armbench wrote, unless its `schema` is above `newest`.
    /// The message then calls the file `description`.
    pub(crate) fn parse_versioned<T: DeserializeOwned>(
        &self,
        newest: u32,
        description: &str,
    ) -> Result<T> {
        let header: VersionHeader = self.parse()?;
        if header.schema > newest {
            let message = format!("a newer armbench wrote {description}");
            return Err(Error::usage(message).help("upgrade armbench"));
        }
        self.parse()
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = if self.is_trusted {
            toml::from_str(&self.text)
        } else {
            Pattern::check_within(|| toml::from_str(&self.text))
        };
        parsed.map_err(|error| self.reword(&error))
    }

    /// Puts serde's complaint in the words of TOML, and suggests a cure for a misspelling.
    /// Serde gives the unknown word and the known ones only inside its message.
    fn reword(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or(0..0);
        let message = error.message();
        let unknown_word =
            pattern!(r"(?s)^unknown (field|variant) `(.*)`, (?:expected|there are no)(.*)$");
        let Some(captures) = unknown_word.captures(message) else {
            return self.error(span, message.replace("missing field", "missing key"));
        };

        let (_, [serde_noun, word, expected]) = captures.extract();
        let noun = if serde_noun == "field" {
            "key"
        } else {
            "value"
        };
        let words_in_backticks = expected.split('`').skip(1).step_by(2);
        self.error(span, format!("unknown {noun} `{word}`"))
            .help(text::suggest(word, words_in_backticks))
    }

    /// An error that shows the first line of what `span` covers.
    pub(crate) fn error(&self, span: Range<usize>, message: impl AsRef<str>) -> Error {
        let start = self.text.floor_char_boundary(span.start);
        let line_end = match self.text[start..].find(['\r', '\n']) {
            Some(offset) => start + offset,
            None => self.text.len(),
        };
        let end = self.text.floor_char_boundary(span.end);
        let marked = start..end.clamp(start, line_end);

        let excerpt = text::excerpt(&self.name, 1, &self.text, marked, message.as_ref());
        Error::usage(excerpt)
    }
}
