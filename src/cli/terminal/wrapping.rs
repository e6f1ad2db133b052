//! Breaks sentences between words for a narrow terminal, and never breaks what is to be copied.

use std::os::fd::AsFd;

/// A command starts with one of these, at the start of its line or after a colon.
const COMMAND_STARTS: [&str; 4] = ["armbench ", "sudo ", "echo ", "$ "];

/// `None` for a pipe, which gets each line whole.
pub(super) fn width_of(stream: impl AsFd) -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(stream).ok()?;
    let chosen = std::env::var("COLUMNS")
        .ok()
        .and_then(|text| text.parse().ok());
    Some(chosen.unwrap_or(size.ws_col.into())).filter(|width| *width > 0)
}

/// `text` with its sentences wrapped for `stream`. Lines that are laid out already stay as they are.
pub(super) fn fitted(text: &str, stream: impl AsFd) -> String {
    let Some(width) = width_of(stream) else {
        return text.into();
    };
    let fit = |line: &str| {
        let is_laid_out = line.trim_start().contains("  ") || line.contains(" | ");
        if is_laid_out {
            line.into()
        } else {
            wrapped(line, width)
        }
    };
    let lines: Vec<String> = text.split('\n').map(fit).collect();
    lines.join("\n")
}

/// Breaks lines at spaces, and keeps their indentation. A path or a command stays whole.
pub(super) fn wrapped(text: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let content = paragraph.trim_start();
        let indent = &paragraph[..paragraph.len() - content.len()];
        let mut pieces = unbreakable_pieces(content).into_iter();
        let mut line = format!("{indent}{}", pieces.next().unwrap_or_default());
        for piece in pieces {
            if widest_line(&line) + 1 + widest_line(piece) > width {
                lines.push(std::mem::replace(&mut line, indent.into()));
            } else {
                line.push(' ');
            }
            line += piece;
        }
        lines.push(line);
    }
    lines.join("\n")
}

/// The words of a line, except that a command is one piece, and so is what stands in backquotes.
fn unbreakable_pieces(line: &str) -> Vec<&str> {
    let is_command = |text: &str| COMMAND_STARTS.iter().any(|start| text.starts_with(start));
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    for (index, sign) in line.match_indices([' ', '`']) {
        let may_start_command = start == 0 || line[..start].ends_with(": ");
        if may_start_command && is_command(&line[start..]) {
            break;
        }
        if sign == "`" {
            is_quoted = !is_quoted;
        } else if !is_quoted {
            pieces.push(&line[start..index]);
            start = index + 1;
        }
    }
    pieces.push(&line[start..]);
    pieces
}

pub(super) fn widest_line(text: &str) -> usize {
    let widths = text.lines().map(|line| line.chars().count());
    widths.max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn a_sentence_is_broken_between_words_below_its_own_start() {
        assert_eq!(wrapped("  one two three", 10), "  one two\n  three");
    }

    #[test]
    fn a_command_can_still_be_copied() {
        assert_eq!(
            wrapped("add one: armbench instance add armcl", 12),
            "add one:\narmbench instance add armcl"
        );
        assert_eq!(wrapped("try `sudo -v` first", 9), "try\n`sudo -v`\nfirst");
        assert_eq!(wrapped("ask armbench again", 12), "ask armbench\nagain");
    }
}
