//! From bytes, in pieces of any size, to clean lines.

use crate::support::limits::LOG_LINE_BYTES;
use crate::support::text::pattern;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Line<'a> {
    /// A whole line, or the start of one that is too long.
    Start(&'a str),
    Overflow(&'a str),
}

#[derive(Debug, Default)]
pub(crate) struct Lines {
    pending: Vec<u8>,
    overflowing: bool,
    /// Whether a CI system's timestamps are taken off. A running program's own timestamps are its text.
    pub strips_timestamps: bool,
}

impl Lines {
    pub(crate) fn push(&mut self, bytes: &[u8], mut each: impl FnMut(Line<'_>)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            if self.pending.is_empty() && end - start <= LOG_LINE_BYTES {
                self.emit(&bytes[start..end], &mut each);
            } else {
                self.hold(&bytes[start..end], &mut each);
                self.flush(&mut each);
            }
            (self.overflowing, start) = (false, end + 1);
        }
        self.hold(&bytes[start..], &mut each);
    }

    /// Gives the last line, if it had no line break.
    pub(crate) fn flush(&mut self, mut each: impl FnMut(Line<'_>)) {
        if !self.pending.is_empty() {
            self.emit(&self.pending, &mut each);
            self.pending.clear();
        }
    }

    /// Whether the text so far stops in the middle of a line.
    pub(crate) fn is_mid_line(&self) -> bool {
        self.pending.last().is_some_and(|last| *last != b'\r')
    }

    fn hold(&mut self, bytes: &[u8], each: &mut impl FnMut(Line<'_>)) {
        self.pending.extend_from_slice(bytes);
        while self.pending.len() > LOG_LINE_BYTES {
            let starts_character = |index: &usize| self.pending[*index] & 0xc0 != 0x80;
            let cut = (LOG_LINE_BYTES - 3..=LOG_LINE_BYTES)
                .rev()
                .find(starts_character)
                .unwrap_or(LOG_LINE_BYTES);
            self.emit(&self.pending[..cut], each);
            self.pending.drain(..cut);
            self.overflowing = true;
        }
    }

    fn emit(&self, bytes: &[u8], each: &mut impl FnMut(Line<'_>)) {
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        if self.overflowing {
            return each(Line::Overflow(&text));
        }
        // Pasted logs show the escape character as `^[`.
        let colour = pattern!(r"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]");
        let text = if memchr::memchr2(0x1b, b'^', bytes).is_some() {
            colour.replace_all(&text, "")
        } else {
            Cow::Borrowed(&*text)
        };
        // Logs copied from a web page have no-break spaces.
        let text = if memchr::memchr(0xa0, bytes).is_some() {
            text.replace('\u{a0}', " ").into()
        } else {
            text
        };
        // A carriage return inside a line starts the line anew, as a progress display does.
        for line in text
            .trim_start_matches('\u{feff}')
            .trim_end_matches('\r')
            .split('\r')
        {
            each(Line::Start(if self.strips_timestamps {
                without_timestamp(line)
            } else {
                line
            }));
        }
    }
}

/// GitHub and GitLab (`2026-01-02T03:04:05.678Z `), Jenkins (`[2026-…Z] `, `03:04:05 `), `ts` and the like.
fn without_timestamp(line: &str) -> &str {
    let bytes = line.as_bytes();
    if !(bytes
        .first()
        .is_some_and(|first| first.is_ascii_digit() || *first == b'[')
        || bytes.get(9) == Some(&b':'))
    {
        return line;
    }
    let stamp = pattern!(
        r"(?x-u)^(?: \[? (?: \d{4}[-/]\d\d[-/]\d\d[T\ ] | [A-Z][a-z]{2}\ [\d\ ]\d\ )? \d\d:\d\d:\d\d (?:[.,]\d+)? (?:Z|[+-]\d\d:?\d\d)? \]? :?
                     (?: \ [0-9a-f]{2}[OE]\+? )?
                   | \[\ *\d+\.\d+\] ) (?:[\ \t]|$)"
    );
    stamp.find(line).map_or(line, |found| &line[found.end()..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn split(bytes: &[u8], piece: usize) -> Vec<(bool, String)> {
        let (mut lines, mut found) = (
            Lines {
                strips_timestamps: true,
                ..Lines::default()
            },
            Vec::new(),
        );
        let mut keep = |line: Line<'_>| match line {
            Line::Start(text) => found.push((true, text.to_owned())),
            Line::Overflow(text) => found.push((false, text.to_owned())),
        };
        bytes
            .chunks(piece)
            .for_each(|chunk| lines.push(chunk, &mut keep));
        lines.flush(&mut keep);
        found
    }

    #[test]
    fn decorations_come_off() {
        let prefixes = [
            "\u{feff}",
            "\x1b[0;32m",
            "^[[m",
            "2026-01-02T03:04:05.6789012Z ",
            "[2026-01-02T03:04:05.678Z] ",
            "03:04:05 ",
            "[03:04:05] ",
            "Jan 02 03:04:05 ",
            "2026-01-02T03:04:05.678901Z 01O ",
            "[   12.345678] ",
        ];
        for prefix in prefixes {
            assert_eq!(
                split(format!("{prefix}[1, ALL] x\r\r\n").as_bytes(), 5),
                [(true, "[1, ALL] x".into())],
                "{prefix}"
            );
        }
    }

    #[test]
    fn a_long_line_arrives_in_whole_characters() {
        let long = "aé€".repeat(LOG_LINE_BYTES / 2);
        for piece in [4096, usize::MAX] {
            let found = split(format!("{long}\nnext").as_bytes(), piece);
            let (last, parts) = found.split_last().unwrap();
            assert_eq!(
                parts
                    .iter()
                    .map(|(_, text)| text.as_str())
                    .collect::<String>(),
                long
            );
            assert_eq!(parts.iter().filter(|(starts, _)| *starts).count(), 1);
            assert_eq!(*last, (true, "next".into()));
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]
        #[test]
        fn piece_size_does_not_matter(bytes in prop::collection::vec(prop::sample::select(b"\n\r\x1b[ma \xc3\xa9\xff".to_vec()), 0..60), piece in 1..9usize) {
            prop_assert_eq!(split(&bytes, piece), split(&bytes, usize::MAX));
        }
    }
}
