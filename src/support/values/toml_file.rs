//! A TOML file, and errors that point into it.

use super::Pattern;
use crate::support::error::{Error, Result};
use crate::support::limits;
use crate::support::text::{self, pattern};
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::path::Path;

#[derive(Debug)]
pub(crate) struct TomlFile {
    name: String,
    text: String,
    /// Whether its patterns are known to be valid.
    is_trusted: bool,
}

impl TomlFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            name: path.display().to_string(),
            text: limits::TOML_FILE.read(path)?,
            is_trusted: false,
        })
    }

    pub(crate) fn bundled(name: &str, text: &str) -> Self {
        // The tests run a debug build, and so check them.
        Self {
            is_trusted: !cfg!(debug_assertions),
            ..Self::generated(&format!("(bundled) {name}"), text)
        }
    }

    pub(crate) fn generated(name: &str, text: &str) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            is_trusted: false,
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let read = || toml::from_str(&self.text);
        if self.is_trusted {
            read()
        } else {
            Pattern::of_one_file(read)
        }
        .map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let unknown =
                pattern!(r"(?s)^unknown (field|variant) `(.*)`, (?:expected|there are no)(.*)$");
            let Some((_, [kind, word, expected])) = unknown
                .captures(error.message())
                .map(|found| found.extract())
            else {
                return self.error(
                    span,
                    error.message().replace("missing field", "missing key"),
                );
            };
            let noun = if kind == "field" { "key" } else { "value" };
            self.error(span, format!("unknown {noun} `{word}`"))
                .help(text::suggest(word, expected.split('`').skip(1).step_by(2)))
        })
    }

    /// For a file that armbench wrote, with its `schema`. Messages call it `what`.
    pub(crate) fn parse_versioned<T: DeserializeOwned>(
        &self,
        newest: u32,
        what: &str,
    ) -> Result<T> {
        #[derive(serde::Deserialize)]
        struct Header {
            schema: u32,
        }
        if self.parse::<Header>()?.schema > newest {
            return Err(
                Error::usage(format!("a newer armbench wrote {what}")).help("upgrade armbench")
            );
        }
        self.parse()
    }

    pub(crate) fn error(&self, span: Range<usize>, message: impl AsRef<str>) -> Error {
        let start = self.text.floor_char_boundary(span.start);
        let line_end = self.text[start..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |offset| start + offset);
        let end = self
            .text
            .floor_char_boundary(span.end)
            .clamp(start, line_end);
        Error::usage(text::excerpt(
            &self.name,
            1,
            &self.text,
            start..end,
            message.as_ref(),
        ))
    }
}
