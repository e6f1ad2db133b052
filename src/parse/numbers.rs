//! How programs spell numbers: where one starts and ends in a line, and what it is worth.

use crate::support::text::pattern;
use regex::Regex;
use std::ops::Range;

/// Matches a number in any spelling, also those that [`parse`] refuses, so that they are reported.
/// It takes a separator only if the text after the number does not match otherwise.
pub(super) const ANY_NUMBER: &str = concat!(
    r"(?u-U:[-+−–]?(?:",
    r"0[xX][0-9a-fA-F]+(?:\.[0-9a-fA-F]*)?(?:[pP][-+]?[0-9]+)?",
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[.,'’_\u{2009}\u{202f}][0-9]+)*?",
    r"(?:(?:[eE][-+−]?|D[-+])[0-9]+)?",
    r"|(?i-u:\b(?:nan|inf|infinity)\b)",
    r"))",
);

/// The hyphen, Unicode's minus sign, and the dash that typesetting puts for either.
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
/// How far to each side of a part the rest of its number is looked for.
const REACH_BYTES: usize = 64;

/// The value of a decimal or hexadecimal number. `None` for any other text.
pub(crate) fn parse(text: &str) -> Option<f64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    if let Some(magnitude) = text.strip_prefix(MINUS_SIGNS) {
        return parse_unsigned(magnitude).map(|number| -number);
    }
    parse_unsigned(text.strip_prefix('+').unwrap_or(text))
}

fn parse_unsigned(text: &str) -> Option<f64> {
    if text.starts_with(['-', '+']) {
        return None;
    }
    let lower_case = text.to_ascii_lowercase();
    let Some(hex_digits) = lower_case.strip_prefix("0x") else {
        // Fortran writes `D` for the exponent of a double.
        return text.replace('−', "-").replace('D', "e").parse().ok();
    };
    match u128::from_str_radix(hex_digits, 16) {
        Ok(integer) => Some(integer as f64),
        Err(_) => hexf_parse::parse_hexf64(&lower_case, false).ok(),
    }
}

/// Whether `text` is one number with a decimal comma or with its digits in groups: `1,5`,
/// `1.234,5` or `1'234.5`, and not a list such as `1.5,2.5`. What `1,234` is worth depends on a
/// locale that the output does not name.
pub(super) fn has_separators(text: &str) -> bool {
    let number = pattern!(
        r"(?x) ^ [-+−–]? (?:
              [0-9]+ , [0-9]+
            | [0-9]{1,3} (?: \. [0-9]{3} )+ , [0-9]+
            | [0-9]{1,3} (?: \. [0-9]{3} ){2,}
            | [0-9]{1,3} (?: , [0-9]{2} )* (?: , [0-9]{3} )+ (?: \. [0-9]+ )?
            | [0-9]{1,3} (?: ['’_\u{2009}\u{202f}] [0-9]{3} )+ (?: [.,] [0-9]+ )?
          ) (?: [eE] [-+−]? [0-9]+ )? $"
    );
    number.is_match(text)
}

/// A stretch of a line that a regex took for a number.
pub(super) struct NumberPart<'a> {
    pub line: &'a str,
    pub range: Range<usize>,
    /// Whether the regex asks for the character at an index. A comma, dash or dot that it asks for
    /// is punctuation, and no part of the number.
    pub is_punctuation: &'a dyn Fn(usize) -> bool,
}

impl NumberPart<'_> {
    /// Where the whole number lies that this is a part of.
    pub(super) fn whole(&self) -> Range<usize> {
        if self.stands_alone() {
            return self.range.clone();
        }
        let Some(digits) = self.separated_digits().or_else(|| self.plain_digits()) else {
            return self.range.clone();
        };

        let start = self.start_with_sign(self.start_with_point(digits.start));
        let end = digits.end.max(self.range.end);
        let is_only_a_dot_longer = &self.line[self.range.start.min(start)..start] == ".";
        if is_only_a_dot_longer {
            // The part took the last of a row of dots for a decimal point.
            return start..end;
        }
        start.min(self.range.start)..end
    }

    /// A quick test that spares most matches the search.
    fn stands_alone(&self) -> bool {
        let before = self.line[..self.range.start].bytes().next_back();
        let after = self.line[self.range.end..].bytes().next();
        let mut neighbours = before.into_iter().chain(after);
        neighbours.all(|byte| byte.is_ascii_whitespace())
    }

    fn separated_digits(&self) -> Option<Range<usize>> {
        let digits = self.overlapping(pattern!(
            r"[0-9]+(?:[.,'’_\u{2009}\u{202f}][0-9]+)*(?:[eE][-+−]?[0-9]+)?"
        ))?;
        let text = &self.line[digits.clone()];
        if !has_separators(text) {
            return None;
        }

        let mut separators = text
            .match_indices(|c: char| !c.is_ascii_digit() && c != '.')
            .map(|(offset, _)| digits.start + offset)
            .filter(|index| !self.range.contains(index));
        let is_list = separators.any(self.is_punctuation);
        (!is_list).then_some(digits)
    }

    fn plain_digits(&self) -> Option<Range<usize>> {
        self.overlapping(pattern!(concat!(
            r"0[xX][0-9a-fA-F]+(?:(?:\.[0-9a-fA-F]*)?[pP][-+]?[0-9]+)?",
            r"|[0-9]+(?:(?:\.[0-9]+)+|\.)?(?:(?:[eE][-+−]?|D[-+])[0-9]+)?",
        )))
    }

    /// The first match of `regex` that shares a character with this part.
    fn overlapping(&self, regex: &Regex) -> Option<Range<usize>> {
        let reach_before = self.range.start.saturating_sub(REACH_BYTES);
        let from = self.line.floor_char_boundary(reach_before);
        let to = self.line.floor_char_boundary(self.range.end + REACH_BYTES);

        regex
            .find_iter(&self.line[from..to])
            .map(|found| from + found.start()..from + found.end())
            .find(|found| found.start < self.range.end && self.range.start < found.end)
    }

    /// `start`, or the decimal point before it. A row of dots holds no decimal point.
    fn start_with_point(&self, start: usize) -> usize {
        match self.line[..start].strip_suffix('.') {
            Some(before) if !before.ends_with('.') && self.may_take(before.len()) => before.len(),
            _ => start,
        }
    }

    /// `start`, or the minus sign before it. The dash in `run-3`, `2-3` or `--3` is no sign.
    fn start_with_sign(&self, start: usize) -> usize {
        let joins = |c: char| c.is_alphanumeric() || MINUS_SIGNS.contains(&c) || "_)]%".contains(c);
        match self.line[..start].strip_suffix(MINUS_SIGNS) {
            Some(before) if !before.ends_with(joins) && self.may_take(before.len()) => before.len(),
            _ => start,
        }
    }

    fn may_take(&self, index: usize) -> bool {
        self.range.contains(&index) || !(self.is_punctuation)(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_its_value() {
        for (text, value) in [
            ("+2.5", 2.5),
            ("5.", 5.0),
            (".5", 0.5),
            ("9.5E-05", 9.5e-5),
            ("−1.5e−3", -1.5e-3),
            ("1.5D+02", 150.0),
            ("0x1F", 31.0),
            ("-0x1.8p+1", -3.0),
        ] {
            assert_eq!(parse(text), Some(value), "{text}");
        }
    }

    #[test]
    fn other_text_has_no_value() {
        for text in ["", "-", "--5", "1,5", "1_000", "1.2.3", "0x", "5e", "5ms"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
