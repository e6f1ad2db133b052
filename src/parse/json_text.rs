//! JSON documents in a program's output: with other text around them, `NaN` inside, or cut short.

use super::Collector;
use crate::support::limits;
use crate::support::text::pattern;
use serde_json::{Deserializer, Value};

const MOST_TRIES: usize = 1_000;

#[derive(Debug, Default)]
pub(crate) struct JsonText {
    text: String,
    /// At most so many: each takes far more memory than its text.
    values: usize,
    is_too_large: bool,
}

fn starts_document(line: &str) -> bool {
    pattern!(r#"^\s*(?:\{\s*(?:"|$)|\[\s*(?:\{|$))"#).is_match(line)
}

impl JsonText {
    /// Text before the first document is not kept.
    pub(crate) fn line(&mut self, line: &str) {
        if !self.text.is_empty() || starts_document(line) {
            self.overflow("\n");
            self.overflow(line);
        }
    }

    pub(crate) fn overflow(&mut self, piece: &str) {
        if self.is_too_large || (piece != "\n" && self.text.is_empty()) {
            return;
        }
        self.values += memchr::memchr3_iter(b',', b'[', b'{', piece.as_bytes()).count();
        self.is_too_large =
            self.text.len() + piece.len() > limits::JSON_BYTES || self.values > limits::JSON_VALUES;
        if !self.is_too_large {
            self.text.push_str(piece);
        }
    }

    /// Passes on each document, and returns whether there were some and all were whole.
    pub(crate) fn documents(
        &self,
        out: &mut Collector<'_>,
        mut each: impl FnMut(Value, &mut Collector<'_>),
    ) -> bool {
        if self.is_too_large {
            out.warn("only the first 16 MiB or million values of the JSON were read");
        }
        let not_a_number = pattern!(r#"("(?:[^"\\\n]|\\.)*")|-?\b(?:NaN|nan|Infinity|inf)\b"#);
        let text = not_a_number.replace_all(&self.text, |found: &regex::Captures<'_>| {
            found
                .get(1)
                .map_or("null", |string| string.as_str())
                .to_owned()
        });
        let (mut rest, mut found, mut broken) = (&*text, 0, 0);
        while let Some((_, after)) = rest.split_once('\n').filter(|_| broken < MOST_TRIES) {
            rest = after;
            if !starts_document(rest.lines().next().unwrap_or_default()) {
                continue;
            }
            let mut stream = Deserializer::from_str(rest).into_iter::<Value>();
            match stream.next() {
                Some(Ok(value)) => {
                    each(value, out);
                    (rest, found) = (&rest[stream.byte_offset()..], found + 1);
                }
                Some(Err(error)) => {
                    // What lies before the damage still counts; the objects inside it are no documents of their own.
                    let end = if error.is_eof() {
                        rest.len()
                    } else {
                        rest.split_inclusive('\n')
                            .take(error.line())
                            .map(str::len)
                            .sum()
                    };
                    let before = &rest[..if error.is_eof() {
                        end
                    } else {
                        rest[..end].trim_end().rfind('\n').unwrap_or(0)
                    }];
                    serde_json::from_str(&closed(before))
                        .into_iter()
                        .for_each(|value| each(value, out));
                    if error.is_eof() || error.line() > 1 {
                        return false;
                    }
                    broken += 1;
                }
                None => {}
            }
        }
        found > 0 && broken == 0 && !self.is_too_large
    }
}

/// Cuts back to the last comma, since the last number may have lost digits, and closes what is open there.
fn closed(text: &str) -> String {
    let (mut open, mut best, mut in_string, mut is_escaped) =
        (String::new(), (0, String::new()), false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' if open.len() > 200 => break,
            b'{' => open.push('}'),
            b'[' => open.push(']'),
            b'}' | b']' => _ = open.pop(),
            b',' => best = (index, open.clone()),
            _ => {}
        }
    }
    text[..best.0].chars().chain(best.1.chars().rev()).collect()
}
