//! JSON documents in a program's output: with other text around them, `NaN` inside, or cut short.

use super::Collector;
use crate::support::limits;
use crate::support::text::{self, pattern};
use serde_json::{Deserializer, Value};
use std::borrow::Cow;

/// How many lines may look like the start of a document, and not be one, before reading stops.
const MAX_FALSE_STARTS: usize = 1_000;
/// How deep the repair of a damaged document looks. `serde_json` reads nothing so deep anyway.
const MAX_OPEN_BRACKETS: usize = 200;
const QUOTED_BYTES: usize = 100;

/// How the reading of the documents went.
pub(super) struct DocumentsRead {
    /// Whether there were some, and all were whole.
    pub are_whole: bool,
    /// The first one, as a warning.
    pub syntax_error: Option<String>,
}

/// The output from its first document on, kept until it has ended.
#[derive(Debug, Default)]
pub(super) struct JsonText {
    /// Each line has a line break before it.
    text: String,
    /// At least as many as the JSON values in `text`. Values have a limit of their own, because
    /// each takes far more memory when parsed than as text.
    value_count: usize,
    is_too_large: bool,
}

impl JsonText {
    pub(super) fn push_line(&mut self, line: &str) {
        if !self.text.is_empty() || starts_document(line) {
            self.push("\n");
            self.push(line);
        }
    }

    /// Continues the last line, if that was kept.
    pub(super) fn push_overflow(&mut self, piece: &str) {
        if !self.text.is_empty() {
            self.push(piece);
        }
    }

    fn push(&mut self, piece: &str) {
        if self.is_too_large {
            return;
        }

        self.value_count += memchr::memchr3_iter(b',', b'[', b'{', piece.as_bytes()).count();
        self.is_too_large = self.text.len() + piece.len() > limits::JSON_BYTES
            || self.value_count > limits::JSON_VALUES;
        if !self.is_too_large {
            self.text.push_str(piece);
        }
    }

    pub(super) fn warn_if_too_large(&self, collector: &mut Collector<'_>) {
        if self.is_too_large {
            collector.warn("only the first 16 MiB or million values of the JSON were read");
        }
    }

    /// Passes on each document.
    pub(super) fn read_documents(&self, mut on_document: impl FnMut(&Value)) -> DocumentsRead {
        let text = with_null_for_non_finite(&self.text);
        let mut rest = &*text;
        let mut has_documents = false;
        let mut false_starts = 0;
        let mut syntax_error = None;

        while false_starts < MAX_FALSE_STARTS
            && let Some(start) = next_document(rest)
        {
            rest = start;
            let mut stream = Deserializer::from_str(rest).into_iter::<Value>();
            match stream.next() {
                Some(Ok(document)) => {
                    on_document(&document);
                    has_documents = true;
                    rest = &rest[stream.byte_offset()..];
                }
                // A real document is cut short, or damaged after its first line. Reading stops
                // here, or the objects inside it would pass for documents.
                Some(Err(error)) if error.is_eof() || error.line() > 1 => {
                    if let Some(document) = salvage(rest, &error) {
                        on_document(&document);
                    }
                    return DocumentsRead {
                        are_whole: false,
                        syntax_error: syntax_error.or_else(|| describe(&error, rest)),
                    };
                }
                // The line only looked like the start of a document.
                Some(Err(error)) => {
                    false_starts += 1;
                    syntax_error = syntax_error.or_else(|| describe(&error, rest));
                }
                None => {}
            }
        }
        DocumentsRead {
            are_whole: has_documents && false_starts == 0 && !self.is_too_large,
            syntax_error,
        }
    }
}

/// The line of `text` that has the error, and its cause. `None` if the text only stops too early.
fn describe(error: &serde_json::Error, text: &str) -> Option<String> {
    let line = text.lines().nth(error.line().checked_sub(1)?)?;
    let line = text::head(line.trim(), QUOTED_BYTES);
    // The place that the message gives counts from the document's start, which nobody knows.
    let message = error.to_string();
    let (cause, _place) = message.rsplit_once(" at line ")?;
    error
        .is_syntax()
        .then(|| format!("the JSON has a syntax error in `{line}`: {cause}"))
}

/// Skips the current line, and then to the first line that starts a document.
fn next_document(mut text: &str) -> Option<&str> {
    loop {
        (_, text) = text.split_once('\n')?;
        if starts_document(text.lines().next().unwrap_or_default()) {
            return Some(text);
        }
    }
}

/// `{"`, `[{`, or a bracket alone on its line.
fn starts_document(line: &str) -> bool {
    pattern!(r#"^\s*(?:\{\s*(?:"|$)|\[\s*(?:\{|$))"#).is_match(line)
}

/// Puts `null` in the place of `NaN` and infinities, which programs print and JSON does not have.
fn with_null_for_non_finite(text: &str) -> Cow<'_, str> {
    // Strings are matched too, so that the words inside them are passed over.
    let string_or_non_finite =
        pattern!(r#"(?<string>"(?:[^"\\\n]|\\.)*")|[-+]?\b(?i-u:nan|infinity|inf)\b"#);
    string_or_non_finite.replace_all(text, |groups: &regex::Captures<'_>| {
        let string = groups.name("string");
        string.map_or("null", |string| string.as_str()).to_owned()
    })
}

/// The part of the document at the start of `text` that lies before the damage.
fn salvage(text: &str, damage: &serde_json::Error) -> Option<Value> {
    let intact = if damage.is_eof() {
        text
    } else {
        lines_before(damage.line(), text)
    };
    serde_json::from_str(&closed_at_last_comma(intact)).ok()
}

/// The lines of `text` before the one with `line_number`, which counts from 1.
fn lines_before(line_number: usize, text: &str) -> &str {
    let lines = text.split_inclusive('\n').take(line_number);
    let through_line = text[..lines.map(str::len).sum()].trim_end();
    &text[..through_line.rfind('\n').unwrap_or(0)]
}

/// Cuts back to the last comma, since the last number may have lost digits, and closes the
/// brackets that are open there.
fn closed_at_last_comma(text: &str) -> String {
    let mut closers = String::new();
    let mut last_comma = 0;
    let mut closers_at_comma = String::new();

    let mut strings = StringTracker::Outside;
    for (index, byte) in text.bytes().enumerate() {
        strings = strings.after(byte);
        if strings != StringTracker::Outside {
            continue;
        }
        match byte {
            b'{' | b'[' if closers.len() > MAX_OPEN_BRACKETS => break,
            b'{' => closers.push('}'),
            b'[' => closers.push(']'),
            b'}' | b']' => {
                closers.pop();
            }
            b',' => {
                last_comma = index;
                closers_at_comma.clone_from(&closers);
            }
            _ => {}
        }
    }

    let mut closed = text[..last_comma].to_owned();
    closed.extend(closers_at_comma.chars().rev());
    closed
}

/// Whether a scan of JSON is inside a string, where brackets and commas mean nothing.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum StringTracker {
    #[default]
    Outside,
    Inside,
    AfterBackslash,
}

impl StringTracker {
    pub(super) fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Outside, b'"') | (Self::AfterBackslash, _) => Self::Inside,
            (Self::Inside, b'"') => Self::Outside,
            (Self::Inside, b'\\') => Self::AfterBackslash,
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_document_loses_its_last_number() {
        assert_eq!(closed_at_last_comma(r#"{"a": [1, 23"#), r#"{"a": [1]}"#);
    }

    #[test]
    fn brackets_and_commas_in_strings_do_not_count() {
        let closed = closed_at_last_comma(r#"{"a": "[\"", "b": "x,"#);
        assert_eq!(closed, r#"{"a": "[\""}"#);
    }
}
