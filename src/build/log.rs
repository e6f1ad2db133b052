//! Reads a build's output as it comes: steps, the compiler, and the first real error.

use super::Build;
use crate::support::text::{self, pattern};
use std::collections::VecDeque;

const LINES_SHOWN: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Digest {
    pub steps: u64,
    pub compiler: Option<String>,
    /// The first error of a compiler or linker, with the lines that explain it.
    error: Vec<String>,
    error_is_open: bool,
    last_lines: VecDeque<String>,
}

impl Digest {
    pub(crate) fn line(&mut self, line: &str, build: &Build) {
        if self.compiler.is_none() {
            // The last word, because a compiler cache may stand before it.
            let command = build
                .compiler
                .as_ref()
                .and_then(|pattern| pattern.first_value(line));
            self.compiler = command
                .and_then(|command| {
                    command
                        .split_whitespace()
                        .rfind(|word| !word.starts_with('-'))
                })
                .map(Into::into);
        }
        if build.step.as_ref().is_some_and(|step| step.is_match(line)) && !is_error(line) {
            self.steps += 1;
        } else {
            self.message(line);
        }
    }

    fn message(&mut self, line: &str) {
        let line = text::head(line.trim_end(), 400);
        self.error_is_open = (self.error.is_empty() && is_error(line))
            || (self.error_is_open && line.starts_with(' '));
        if self.error_is_open && self.error.len() < LINES_SHOWN {
            self.error.push(line.into());
        }
        if !line.is_empty() {
            self.last_lines.push_back(line.into());
            self.last_lines
                .drain(..self.last_lines.len().saturating_sub(LINES_SHOWN));
        }
    }

    /// The first error; failing that, the last words.
    pub(crate) fn explanation(&self) -> String {
        let lines: Vec<&String> = if self.error.is_empty() {
            self.last_lines.iter().collect()
        } else {
            self.error.iter().collect()
        };
        lines
            .into_iter()
            .map(|line| format!("\n    {line}"))
            .collect()
    }

    pub(crate) fn ran_out_of_memory(&self) -> bool {
        pattern!("Killed|out of memory|virtual memory exhausted|Cannot allocate memory")
            .is_match(&self.explanation())
    }
}

fn is_error(line: &str) -> bool {
    let error = pattern!(
        r"(?:^|: )(?:fatal |internal compiler )?(?:error|Error|ERROR)\b[:\[ ]|undefined reference to|multiple definition of|ld(?:\.\w+)?: cannot |^CMake Error|\*\*\* |^\w+Error: |virtual memory exhausted|No space left on device|: (?:command )?not found$"
    );
    error.is_match(line) && !line.contains(": warning: ") && !line.starts_with(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explain(log: &str) -> Digest {
        let mut digest = Digest::default();
        log.lines().for_each(|line| digest.message(line));
        digest
    }

    #[test]
    fn the_first_error_is_shown_with_its_source_line() {
        let digest = explain(
            "src/Error.cpp:1:1: warning: error: odd\n  9 | puts(\": error: x\");\na.cpp:3:5: error: first\n  3 | x\nb.cpp:1:1: error: second\nscons: *** [a.o] Error 1\n",
        );
        assert_eq!(
            digest.explanation(),
            "\n    a.cpp:3:5: error: first\n      3 | x"
        );
        assert!(!digest.ran_out_of_memory());
    }

    #[test]
    fn a_killed_compiler_means_memory() {
        assert!(
            explain("g++: fatal error: Killed signal terminated program cc1plus\n")
                .ran_out_of_memory()
        );
    }

    #[test]
    fn without_an_error_the_last_words_are_shown() {
        assert!(
            explain("reading\nUnknown variables: timers\n")
                .explanation()
                .ends_with("Unknown variables: timers")
        );
    }
}
