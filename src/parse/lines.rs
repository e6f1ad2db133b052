//! From bytes, in pieces of any size, to clean lines.

use super::decorations;
use crate::support::limits::LOG_LINE_BYTES;
use std::borrow::Cow;

const BYTE_ORDER_MARK: char = '\u{feff}';
const FIRST_BYTE_OF_MARK: u8 = 0xef;

/// A line of output, or a part of one that is longer than [`LOG_LINE_BYTES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinePiece<'a> {
    /// A whole line, or the start of one that is too long.
    Start(&'a str),
    /// A further part of a line that is too long. It is decoded, and not cleaned.
    Overflow(&'a str),
}

/// Cuts one stream into lines, and holds no more than one line.
#[derive(Debug, Default)]
pub(crate) struct LineSplitter {
    /// The part of the current line that has not been passed on.
    pending: Vec<u8>,
    /// Whether the start of the current line has been passed on.
    is_overflowing: bool,
    strips_timestamps: bool,
}

/// Whole lines that need no cleaning, as most do. They are checked and decoded all at once.
#[derive(Debug, Clone, Copy)]
pub(super) struct PlainLines<'a> {
    /// Each line has its line break.
    pub text: &'a str,
    strips_timestamps: bool,
}

impl<'a> PlainLines<'a> {
    /// Passes on each line, and whether it stands just so in the text.
    pub(super) fn for_each(self, mut on_line: impl FnMut(&'a str, bool)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', self.text.as_bytes()) {
            let mut line = &self.text[start..end];
            if self.strips_timestamps {
                line = decorations::without_timestamp(line);
            }
            on_line(line, line.len() == end - start);
            start = end + 1;
        }
    }
}

impl<'a> LinePiece<'a> {
    pub(super) fn text(self) -> &'a str {
        match self {
            Self::Start(text) | Self::Overflow(text) => text,
        }
    }
}

impl LineSplitter {
    /// Also takes off a CI system's timestamps. A running program's timestamps are its own text.
    pub(super) fn for_saved_log() -> Self {
        Self {
            strips_timestamps: true,
            ..Self::default()
        }
    }

    /// Passes on each line that `bytes` complete.
    pub(crate) fn push(&mut self, bytes: &[u8], mut on_piece: impl FnMut(LinePiece<'_>)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[start..end];
            // The usual line arrives whole, and needs no copy.
            if self.pending.is_empty() && line.len() <= LOG_LINE_BYTES {
                self.emit(line, &mut on_piece);
            } else {
                self.hold(line, &mut on_piece);
                self.flush(&mut on_piece);
            }
            self.is_overflowing = false;
            start = end + 1;
        }
        self.hold(&bytes[start..], &mut on_piece);
    }

    /// Finds the plain lines between the first and the last line break of `bytes`, and returns them
    /// between the bytes that must still be pushed before and after them.
    pub(super) fn split_at_plain_lines<'a>(
        &self,
        bytes: &'a [u8],
    ) -> Option<(&'a [u8], PlainLines<'a>, &'a [u8])> {
        let (before, rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
        let (lines, after) = rest.split_at(memchr::memrchr(b'\n', rest)? + 1);
        if lines.len() > LOG_LINE_BYTES || may_need_cleaning(lines) {
            return None;
        }
        let lines = PlainLines {
            text: str::from_utf8(lines).ok()?,
            strips_timestamps: self.strips_timestamps,
        };
        Some((before, lines, after))
    }

    /// Passes on the last line, if it had no line break.
    pub(crate) fn flush(&mut self, mut on_piece: impl FnMut(LinePiece<'_>)) {
        if !self.pending.is_empty() {
            self.emit(&self.pending, &mut on_piece);
            self.pending.clear();
        }
    }

    /// Whether the text so far stops in the middle of a line.
    pub(super) fn is_mid_line(&self) -> bool {
        self.pending.last().is_some_and(|last| *last != b'\r')
    }

    /// Keeps `bytes` until their line ends, but passes on what makes the line too long.
    fn hold(&mut self, bytes: &[u8], on_piece: &mut impl FnMut(LinePiece<'_>)) {
        self.pending.extend_from_slice(bytes);
        while self.pending.len() > LOG_LINE_BYTES {
            let cut = start_of_character(&self.pending, LOG_LINE_BYTES);
            self.emit(&self.pending[..cut], on_piece);
            self.pending.drain(..cut);
            self.is_overflowing = true;
        }
    }

    /// Decodes a line or a piece of one, and passes it on. Only the start of a line is cleaned.
    fn emit(&self, bytes: &[u8], on_piece: &mut impl FnMut(LinePiece<'_>)) {
        let text = decode(bytes);
        if self.is_overflowing {
            on_piece(LinePiece::Overflow(&text));
            return;
        }

        let text = decorations::plain_text(text);
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        // A carriage return inside a line starts the line anew, as a progress display does.
        for mut line in text.trim_end_matches('\r').split('\r') {
            if self.strips_timestamps {
                line = decorations::without_timestamp(line);
            }
            on_piece(LinePiece::Start(line));
        }
    }
}

fn may_need_cleaning(lines: &[u8]) -> bool {
    memchr::memchr2(b'\r', FIRST_BYTE_OF_MARK, lines).is_some() || decorations::may_have_any(lines)
}

/// Replaces invalid UTF-8. The strict decoder goes first because it is much faster on valid text.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}

/// Where the UTF-8 character that holds `bytes[index]` starts, or `index` if there is none.
fn start_of_character(bytes: &[u8], index: usize) -> usize {
    const MAX_CONTINUATION_BYTES: usize = 3;
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;

    (index.saturating_sub(MAX_CONTINUATION_BYTES)..=index)
        .rfind(|&candidate| !is_continuation(bytes[candidate]))
        .unwrap_or(index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// A [`LinePiece`] that owns its text.
    #[derive(Debug, PartialEq)]
    enum OwnedPiece {
        Start(String),
        Overflow(String),
    }

    fn split(bytes: &[u8], chunk_size: usize) -> Vec<OwnedPiece> {
        let mut pieces = Vec::new();
        let mut keep = |piece: LinePiece<'_>| match piece {
            LinePiece::Start(text) => pieces.push(OwnedPiece::Start(text.into())),
            LinePiece::Overflow(text) => pieces.push(OwnedPiece::Overflow(text.into())),
        };

        let mut splitter = LineSplitter::for_saved_log();
        for chunk in bytes.chunks(chunk_size) {
            let Some((before, lines, after)) = splitter.split_at_plain_lines(chunk) else {
                splitter.push(chunk, &mut keep);
                continue;
            };
            splitter.push(before, &mut keep);
            lines.for_each(|line, _| keep(LinePiece::Start(line)));
            splitter.push(after, &mut keep);
        }
        splitter.flush(&mut keep);
        pieces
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
            let pieces = split(format!("{prefix}[1, ALL] x\r\r\n").as_bytes(), 5);
            assert_eq!(pieces, [OwnedPiece::Start("[1, ALL] x".into())], "{prefix}");
        }
    }

    #[test]
    fn a_coloured_line_keeps_its_carriage_returns_and_marks_invalid_bytes() {
        let pieces = split(b"\x1b[1m10%\r\x1b[K\xff done\r\x1b[m\n", usize::MAX);

        let expected = ["10%", "\u{fffd} done"].map(|line| OwnedPiece::Start(line.into()));
        assert_eq!(pieces, expected);
    }

    #[test]
    fn a_long_line_arrives_in_whole_characters() {
        let long_line = "aé€".repeat(LOG_LINE_BYTES / 2);
        for chunk_size in [4096, usize::MAX] {
            let pieces = split(format!("{long_line}\nnext").as_bytes(), chunk_size);

            let [OwnedPiece::Start(start), overflow @ .., last] = &pieces[..] else {
                panic!("the long line has no start");
            };
            let mut joined = start.clone();
            for piece in overflow {
                let OwnedPiece::Overflow(text) = piece else {
                    panic!("the long line starts twice");
                };
                joined += text;
            }
            assert_eq!(joined, long_line);
            assert_eq!(*last, OwnedPiece::Start("next".into()));
        }
    }

    fn awkward_bytes() -> impl Strategy<Value = Vec<u8>> {
        let byte = prop::sample::select(b"\n\r\x1b[]\x07^ma \xc3\xa9\x9c\xff".to_vec());
        prop::collection::vec(byte, 0..60)
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn chunk_size_does_not_matter(bytes in awkward_bytes(), chunk_size in 1..9usize) {
            prop_assert_eq!(split(&bytes, chunk_size), split(&bytes, usize::MAX));
        }

        #[test]
        fn plain_lines_arrive_as_they_would_one_by_one(
            words in prop::collection::vec(prop_oneof![
                20 => prop::sample::select(vec!["\n", "a", " ", "é", "03:04:05 "]),
                1 => prop::sample::select(vec!["\r", "\u{feff}", "\u{a0}", "^[[m", "\x1b[m"]),
            ], 0..40),
        ) {
            let bytes = words.concat().into_bytes();
            prop_assert_eq!(split(&bytes, 1), split(&bytes, usize::MAX));
        }
    }
}
