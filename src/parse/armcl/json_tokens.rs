//! Walks what ArmCL calls JSON.
//!
//! A real JSON reader will not do: strings are not escaped, an example's own prints land inside
//! the object, numbers may be `nan`, and a crash cuts the text anywhere.

use crate::support::limits;
use crate::support::text::{self, pattern};

/// The key that an array's items have in a path.
pub(super) const ARRAY_ITEM: &str = "";

/// What the walk finds at a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum JsonToken<'a> {
    Text(&'a str),
    Number(f64),
    /// The object or array at this path has ended.
    End,
}

/// Calls `visit` with each value and the keys that lead to it.
/// Returns whether the outermost object was closed.
pub(super) fn walk<'a>(text: &'a str, visit: impl FnMut(&[&'a str], JsonToken<'a>)) -> bool {
    let outermost_object = pattern!(r#"\{\s*,?\s*""#);
    let Some(start) = outermost_object.find(text) else {
        return false;
    };

    let mut walker = Walker {
        path: Vec::new(),
        visit,
    };
    let mut rest = &text[start.start()..];
    while let Some(after_token) = walker.read_token(rest) {
        if walker.path.is_empty() {
            return true;
        }
        rest = after_token;
    }
    false
}

/// Where the walk is, and whom it tells. Each method takes the text that is left and returns what
/// is left after it, or `None` where the text is cut short or too deep.
struct Walker<'a, Visit> {
    /// The current key of each open object or array, from the outside in.
    path: Vec<&'a str>,
    visit: Visit,
}

impl<'a, Visit: FnMut(&[&'a str], JsonToken<'a>)> Walker<'a, Visit> {
    fn read_token(&mut self, text: &'a str) -> Option<&'a str> {
        let mut characters = text.chars();
        let first = characters.next()?;
        let rest = characters.as_str();

        match first {
            '{' | '[' => self.open(first, rest),
            '}' | ']' => Some(self.close(rest)),
            '"' => self.read_string(rest),
            // The outermost object has no numbers, and what a program prints there might pass for
            // one.
            _ if can_start_number(first) && self.path.len() > 1 => self.read_number(text),
            _ => Some(rest),
        }
    }

    fn open(&mut self, bracket: char, rest: &'a str) -> Option<&'a str> {
        if self.path.len() == limits::ARMCL_JSON_DEPTH {
            return None;
        }

        let opens_test = bracket == '{' && matches!(self.path[..], ["tests", _]);
        self.path.push(ARRAY_ITEM);
        Some(if opens_test { skip_prints(rest) } else { rest })
    }

    fn close(&mut self, rest: &'a str) -> &'a str {
        self.path.pop();
        if !self.path.is_empty() {
            (self.visit)(&self.path, JsonToken::End);
        }
        rest
    }

    /// Reads a key or a value. `text` starts after its opening quote.
    fn read_string(&mut self, text: &'a str) -> Option<&'a str> {
        let closing_quote = find_closing_quote(text)?;
        let string = &text[..closing_quote];
        let rest = &text[closing_quote + 1..];

        if rest.trim_start().starts_with(':') {
            let key = self.path.last_mut()?;
            *key = text::head(string, limits::TEXT_BYTES);
        } else {
            (self.visit)(&self.path, JsonToken::Text(string));
        }
        Some(rest)
    }

    fn read_number(&mut self, text: &'a str) -> Option<&'a str> {
        let end = text.find([',', ']', '}', ' ', '\n'])?;
        let (number, rest) = text.split_at(end);
        let number = number.parse().unwrap_or(f64::NAN);
        (self.visit)(&self.path, JsonToken::Number(number));
        Some(rest)
    }
}

/// The letters start `nan` and `inf`.
fn can_start_number(first: char) -> bool {
    matches!(first, '-' | '0'..='9' | 'n' | 'N' | 'i' | 'I')
}

/// Skips from the start of a test's object to its first key, or to its end. A test runs just after
/// its object is opened, so what the test prints lands there.
fn skip_prints(text: &str) -> &str {
    let end_or_first_key =
        pattern!(r#"^\s*\}|"(?:errors|expected_errors|infos|layer_data|measurements)"\s*:"#);
    match end_or_first_key.find(text) {
        Some(json) => &text[json.start()..],
        None => "",
    }
}

/// The index of the quote that ends the string at the start of `text`. ArmCL does not escape the
/// quotes inside a string, so only a quote that JSON's punctuation follows counts.
fn find_closing_quote(text: &str) -> Option<usize> {
    let quote_before_structure = pattern!(concat!(
        r#""\s*(?:"#,
        r#":\s*(?:["{\[0-9-]|null|true|false)"#, // a key's value
        r#"|,\s*,?\s*""#,                        // the next string
        r"|\]\s*[,\]}]",                         // the end of an array
        r"|\})",                                 // the end of an object
    ));
    Some(quote_before_structure.find(text)?.start())
}
