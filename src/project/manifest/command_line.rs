//! A whole command line, as a list of words or as one text. No shell reads it.

use crate::support::text;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

// An executable and its arguments. A text is split into words as a shell would, and no more.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of strings, or a string")]
pub(super) enum CommandLine {
    Words(Vec<String>),
    Text(String),
}

/// Reads a [`CommandLine`]. An error in any of its words points at the whole.
pub(super) fn words<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Spanned<String>>, D::Error> {
    let line = Spanned::<CommandLine>::deserialize(value)?;
    let span = line.span();
    let words = match line.into_inner() {
        CommandLine::Words(words) => words,
        CommandLine::Text(text) => split(&text).map_err(D::Error::custom)?,
    };
    let at_line = |word| Spanned::new(span.clone(), word);
    Ok(words.into_iter().map(at_line).collect())
}

fn split(line: &str) -> Result<Vec<String>, String> {
    if let Some(operator) = text::shell_operator_in(line) {
        return Err(format!(
            "no shell reads this, so `{operator}` would be an argument; write [\"sh\", \"-c\", \"...\"]"
        ));
    }
    text::split_words(line).ok_or_else(|| "this leaves a quote or a `\\` open".into())
}
