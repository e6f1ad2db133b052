//! What a finished command printed, and assertions on it.

use serde_json::Value;
use std::fmt;
use std::process::Child;

/// A finished command. Its assertions return it, so that they can be chained.
#[derive(Debug)]
pub(crate) struct Output {
    /// The arguments that armbench got, where they are known. Only failed assertions show them.
    pub line: Option<String>,
    /// `None` if a signal ended the command.
    pub code: Option<i32>,
    pub stdout: String,
    /// Without the warnings of [`NEIGHBOUR`]s.
    pub stderr: String,
    /// Those warnings.
    pub neighbours: String,
}

/// Tests run side by side, so any benchmark may warn of another test's processes.
const NEIGHBOUR: &str = "another process used the cores";

/// Waits for a command to end. A panic in it fails the test.
#[track_caller]
pub(crate) fn finish(child: Child) -> Output {
    let finished = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let lines = stderr.split_inclusive('\n');
    let (neighbours, stderr) = lines.partition(|line| line.contains(NEIGHBOUR));
    let output = Output {
        line: None,
        code: finished.status.code(),
        stdout: String::from_utf8_lossy(&finished.stdout).into_owned(),
        stderr,
        neighbours,
    };
    assert!(!output.stderr.contains("panicked"), "it panicked{output}");
    output
}

impl Output {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code}{self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected {text:?}{self}");
        self
    }

    /// Asserts that neither stdout nor stderr holds `text`.
    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "did not expect {text:?}{self}");
        self
    }

    fn holds(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => without_neighbours(value),
            Err(error) => panic!("stdout is not JSON: {error}{self}"),
        }
    }
}

/// `document` without the warnings of [`NEIGHBOUR`]s.
pub(crate) fn without_neighbours(mut document: Value) -> Value {
    match &mut document {
        Value::Array(items) => {
            items.retain(|item| {
                !item
                    .as_str()
                    .is_some_and(|text| text.starts_with(NEIGHBOUR))
            });
            for item in items {
                *item = without_neighbours(item.take());
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                *field = without_neighbours(field.take());
            }
        }
        _ => {}
    }
    document
}

/// The tail of a failed assertion's message.
impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = &self.line {
            write!(formatter, "\n$ armbench {line}")?;
        }
        write!(formatter, "\n--- exit code {:?}", self.code)?;
        write!(formatter, "\n--- stdout\n{}", self.stdout)?;
        write!(formatter, "\n--- stderr\n{}", self.stderr)
    }
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
