//! Takes off what terminals, web pages and CI systems add to a line.
//!
//! Every line comes through here, so a cheap scan of its bytes comes before any other work.

use crate::support::text::pattern;
use std::borrow::Cow;

const ESCAPE: char = '\x1b';
/// Ends the escape codes that set a window's title or make a link.
const BELL: char = '\x07';
/// Switch between character sets. `tput sgr0` ends with the second on a console, and in tmux.
const SHIFTS: [char; 2] = ['\x0e', '\x0f'];
/// How a pasted log shows what `tput sgr0` prints beside its colour code, and what is left of that.
const PASTED_RESETS: [(&str, &str); 3] = [("^[(B", ""), ("^[[m^O", "^[[m"), ("^[[0m^O", "^[[0m")];
/// How a colour code starts in a pasted log, which shows the escape character as `^[`.
const PASTED_CODE_START: &str = "^[[";
/// Logs copied from a web page have these for spaces.
const NO_BREAK_SPACE: char = '\u{a0}';
const LAST_BYTE_OF_NO_BREAK_SPACE: u8 = 0xa0;

/// Whether [`plain_text`] may change any line of `text`.
pub(super) fn may_have_any(text: &[u8]) -> bool {
    memchr::memchr3(ESCAPE as u8, b'^', LAST_BYTE_OF_NO_BREAK_SPACE, text).is_some()
}

/// The line without escape codes, and with plain spaces.
pub(super) fn plain_text(mut line: Cow<'_, str>) -> Cow<'_, str> {
    if memchr::memchr2(ESCAPE as u8, b'^', line.as_bytes()).is_some() {
        if line.contains(ESCAPE) {
            line = without_escape_codes(&line).replace(SHIFTS, "").into();
        }
        if line.contains(PASTED_CODE_START) {
            line = without_pasted_codes(&line).into();
        }
    }
    if memchr::memchr(LAST_BYTE_OF_NO_BREAK_SPACE, line.as_bytes()).is_some() {
        line = line.replace(NO_BREAK_SPACE, " ").into();
    }
    line
}

/// Drops terminal escape codes, and keeps other control characters such as tabs. `strip_str` gets
/// only the text between those characters. Given the whole line, it would drop most of them too,
/// and a code that never ends would swallow the text after a carriage return.
fn without_escape_codes(line: &str) -> String {
    let is_kept_control = |c: char| c.is_ascii_control() && c != ESCAPE && c != BELL;

    let mut plain = String::with_capacity(line.len());
    for stretch in line.split_inclusive(is_kept_control) {
        let text = stretch.trim_end_matches(is_kept_control);
        let control = &stretch[text.len()..];
        plain.extend(anstream::adapter::strip_str(text));
        plain.push_str(control);
    }
    plain
}

/// Drops codes such as `^[[0;32m`. This is stricter than a terminal, because a regex such as
/// `^[[:alpha:]]` starts the same way.
fn without_pasted_codes(line: &str) -> String {
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';' || c == '?';

    let mut line = line.to_owned();
    for (reset, colour_code) in PASTED_RESETS {
        line = line.replace(reset, colour_code);
    }

    let mut plain = String::with_capacity(line.len());
    let mut rest = line.as_str();
    while let Some((before, after_start)) = rest.split_once(PASTED_CODE_START) {
        plain.push_str(before);
        let after_parameters = after_start.trim_start_matches(is_parameter);
        if let Some(after_code) = after_parameters.strip_prefix(|c: char| c.is_ascii_alphabetic()) {
            rest = after_code;
        } else {
            plain.push_str(PASTED_CODE_START);
            rest = after_start;
        }
    }
    plain.push_str(rest);
    plain
}

/// The line without the timestamp at its start, if it has one. This knows the stamps of GitHub and
/// GitLab (`2026-01-02T03:04:05.678Z `), Jenkins (`[2026-…Z] `, `03:04:05 `), `ts` and the like.
pub(super) fn without_timestamp(line: &str) -> &str {
    if !may_start_with_timestamp(line) {
        return line;
    }

    let timestamp = pattern!(
        r"(?x-u) ^ (?:
              \[?
              (?: \d{4}[-/]\d\d[-/]\d\d[T\ ] | [A-Z][a-z]{2}\ [\d\ ]\d\ )?  # the date
              \d\d:\d\d:\d\d (?:[.,]\d+)?                                   # the time
              (?: Z | [+-]\d\d:?\d\d )?                                     # the zone
              \]? :?
              (?: \ [0-9a-f]{2}[OE]\+? )?                                   # GitLab's stream
            | \[\ *\d+\.\d+\]                                               # seconds, as in dmesg
          ) (?: [\ \t] | $ )"
    );
    match timestamp.find(line) {
        Some(stamp) => &line[stamp.end()..],
        None => line,
    }
}

/// A quick test that spares most lines the regex. A stamp starts with a digit or a bracket, or with
/// a month as in `Jan 02 03:04:05`.
fn may_start_with_timestamp(line: &str) -> bool {
    const COLON_AFTER_MONTH: usize = "Jan 02 03".len();

    let bytes = line.as_bytes();
    matches!(bytes.first(), Some(b'0'..=b'9' | b'[')) || bytes.get(COLON_AFTER_MONTH) == Some(&b':')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(line: &str) -> Cow<'_, str> {
        plain_text(line.into())
    }

    #[test]
    fn a_line_without_decorations_is_not_copied() {
        for line in ["plain", "\ttab \x07\0", "--filter=^[A-Z]é"] {
            assert!(matches!(plain(line), Cow::Borrowed(text) if text == line));
        }
    }

    #[test]
    fn control_characters_outlive_the_codes_around_them() {
        assert_eq!(plain("\x1b[31m\ta\x08é\0\x1b[m\x7f\r"), "\ta\x08é\0\x7f\r");
    }

    #[test]
    fn a_code_that_never_ends_stops_at_a_carriage_return() {
        assert_eq!(plain("\x1b]0;title\rFAILED"), "\rFAILED");
    }

    #[test]
    fn every_kind_of_escape_sequence_goes() {
        for code in [
            "\x1b(B\x1b[m",
            "\x1b[m\x0f",
            "\x1b[0;10m",
            "\x1b[38:5:196m",
            "\x1b[?25l",
            "\x1b7",
            "\x1b]0;title\x07",
            "\x1b]8;;file:///a\x1b\\",
            "\x1bP1$r\x1b\\",
            "^[(B^[[m",
            "^[[m^O",
        ] {
            assert_eq!(plain(&format!("12.5{code} ms")), "12.5 ms", "{code:?}");
        }
    }

    #[test]
    fn pasted_codes_go_and_regexes_stay() {
        assert_eq!(plain("^[[0;32mok^[[m ^[[:alpha:]]"), "ok ^[[:alpha:]]");
    }
}
