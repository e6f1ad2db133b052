//! Reads a build's output as it comes: steps, the compiler, and the first real error.

use super::Build;
use crate::support::limits;
use crate::support::text::{self, pattern};
use std::collections::VecDeque;

/// How many lines of the log a failure's message quotes.
const QUOTED_LINES: usize = 5;

/// A quoted line is cut after this many bytes.
const QUOTED_LINE_BYTES: usize = 400;

const UNUSED_OPTIONS_NOTICE: &str = "Manually-specified variables were not used";

/// What a build's log has shown so far. It stays small, however long the log gets.
#[derive(Debug, Default)]
pub(super) struct LogSummary {
    /// How many lines matched the recipe's `step`.
    pub steps: u64,
    /// The first compiler's command.
    pub compiler: Option<String>,
    /// The variables that CMake says it was given in vain.
    pub unused_options: Vec<String>,
    is_in_unused_options: bool,
    /// The first error of a compiler or linker, with the indented lines that explain it.
    first_error: Vec<String>,
    /// Whether the last message was part of `first_error`.
    is_in_first_error: bool,
    last_messages: VecDeque<String>,
}

impl LogSummary {
    pub(super) fn add_line(&mut self, line: &str, build: &Build) {
        if self.compiler.is_none() {
            self.compiler = compiler_in(line, build).map(String::from);
        }

        self.note_unused_option(line);

        let looks_like_step = build.step.as_ref().is_some_and(|step| step.is_match(line));
        if looks_like_step && !is_error(line) {
            self.steps += 1;
        } else {
            self.add_message(line);
        }
    }

    /// CMake lists the names below its notice, each indented on a line of its own.
    fn note_unused_option(&mut self, line: &str) {
        if line.contains(UNUSED_OPTIONS_NOTICE) {
            self.is_in_unused_options = true;
        } else if self.is_in_unused_options
            && self.unused_options.len() < limits::VARIABLES
            && let Some(found) = pattern!(r"^ {4}(\S+)$").captures(line)
        {
            self.unused_options.push(found[1].into());
        }
    }

    /// Takes a line that is not a step, and keeps it if it may explain a failure.
    fn add_message(&mut self, line: &str) {
        let line = text::head(line.trim_end(), QUOTED_LINE_BYTES);

        let starts_first_error = self.first_error.is_empty() && is_error(line);
        let continues_first_error = self.is_in_first_error && line.starts_with(' ');
        self.is_in_first_error = starts_first_error || continues_first_error;
        if self.is_in_first_error && self.first_error.len() < QUOTED_LINES {
            self.first_error.push(line.into());
        }

        if !line.is_empty() {
            if self.last_messages.len() == QUOTED_LINES {
                self.last_messages.pop_front();
            }
            self.last_messages.push_back(line.into());
        }
    }

    /// The first error or, failing that, the last messages: each line indented, after a line break.
    pub(super) fn explanation(&self) -> String {
        if self.first_error.is_empty() {
            quote(&self.last_messages)
        } else {
            quote(&self.first_error)
        }
    }

    pub(super) fn shows_lack_of_memory(&self) -> bool {
        pattern!("Killed|out of memory|virtual memory exhausted|Cannot allocate memory")
            .is_match(&self.explanation())
    }
}

/// The compiler that `line` starts, if the recipe's `compiler` pattern finds one there.
fn compiler_in<'a>(line: &'a str, build: &Build) -> Option<&'a str> {
    let command = build.compiler.as_ref()?.first_value(line)?;
    // The last word that is no flag, because a compiler cache may stand before the compiler.
    command
        .split_whitespace()
        .rfind(|word| !word.starts_with('-'))
}

/// Whether a compiler, a linker, a build tool or the shell reports an error in this line.
fn is_error(line: &str) -> bool {
    let error = pattern!(concat!(
        r"(?:^|: )(?:fatal |internal compiler )?(?:error|Error|ERROR)\b[:\[ ]",
        r"|undefined reference to|multiple definition of|ld(?:\.\w+)?: cannot ",
        r"|^CMake Error|\*\*\* |^\w+Error: ",
        r"|virtual memory exhausted|No space left on device|: (?:command )?not found$",
    ));
    // A warning, or the indented source line below one, may well contain the word "error".
    error.is_match(line) && !line.contains(": warning: ") && !line.starts_with(' ')
}

fn quote<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let mut quoted = String::new();
    for line in lines {
        quoted += "\n    ";
        quoted += line;
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summarise(messages: &[&str]) -> LogSummary {
        let mut summary = LogSummary::default();
        for message in messages {
            summary.add_message(message);
        }
        summary
    }

    #[test]
    fn the_first_error_is_shown_with_its_source_line() {
        let summary = summarise(&[
            "src/Error.cpp:1:1: warning: error: odd",
            "  9 | puts(\": error: x\");",
            "a.cpp:3:5: error: first",
            "  3 | x",
            "b.cpp:1:1: error: second",
            "scons: *** [a.o] Error 1",
        ]);
        assert_eq!(
            summary.explanation(),
            "\n    a.cpp:3:5: error: first\n      3 | x"
        );
        assert!(!summary.shows_lack_of_memory());
    }

    #[test]
    fn a_killed_compiler_means_lack_of_memory() {
        let summary = summarise(&["g++: fatal error: Killed signal terminated program cc1plus"]);
        assert!(summary.shows_lack_of_memory());
    }

    #[test]
    fn without_an_error_the_last_messages_are_shown() {
        let summary = summarise(&["1", "2", "3", "4", "", "5", "Unknown variables: timers"]);
        assert_eq!(
            summary.explanation(),
            "\n    2\n    3\n    4\n    5\n    Unknown variables: timers"
        );
    }
}
