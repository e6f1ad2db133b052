//! What parsers find.

use crate::record::{Counts, Diagnosis, Failure, Measurement, TestStatus};
use crate::support::values::Variables;
use crate::support::{limits, text};
use serde::Serialize;

const MOST_FACTS: usize = 500;
const MOST_WARNINGS: usize = 50;

/// One line of `tests.jsonl`.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub(crate) struct Verdict<'a> {
    pub test: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    pub status: TestStatus,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub message: &'a str,
}

/// How a message's line starts that names one failing part of a test.
pub(crate) const IMAGE_FORMAT: &str = "image format ";

impl Verdict<'_> {
    pub(crate) fn failure(&self) -> Failure {
        let (test, message) = (
            text::head(self.test, limits::TEXT_BYTES).into(),
            text::head(self.message, limits::TEXT_BYTES).into(),
        );
        Failure {
            test,
            status: self.status,
            message,
        }
    }

    /// The names, as `TEST/PART`, of the parts that failed. Empty if the message may have lost some.
    pub(crate) fn failed_parts(&self) -> Vec<String> {
        let parts = self
            .message
            .lines()
            .filter_map(|line| line.strip_prefix(IMAGE_FORMAT))
            .map(|part| format!("{}/{part}", self.test));
        let parts: Vec<String> = parts.collect();
        if parts.iter().map(String::len).sum::<usize>() < limits::TEXT_BYTES / 2 {
            parts
        } else {
            Vec::new()
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Findings {
    pub counts: Counts,
    pub failures: Vec<Failure>,
    pub failures_omitted: u64,
    pub measurements: Vec<Measurement>,
    /// What the program says about itself.
    pub facts: Variables,
    pub device: Option<crate::record::OpenClDevice>,
    /// Whether the format's end marker was there.
    pub complete: bool,
    /// Whether the harness reports failed tests by aborting.
    pub aborts_to_fail: bool,
    /// The test that had started and not ended when the output stopped, with its id.
    pub open_test: Option<(String, Option<u64>)>,
    /// Reasons to fail that no test's verdict shows.
    pub faults: Vec<Diagnosis>,
    pub warnings: Vec<String>,
}

/// Gathers findings within fixed limits, and passes each verdict on.
pub(crate) struct Collector<'a> {
    pub findings: Findings,
    /// Set for suites whose timings measure the checking and not the library.
    pub drops_timings: bool,
    /// For formats with no end marker: whether the program was seen to exit by itself, and how the text ends.
    pub ended_by_itself: bool,
    pub ends_with_line_break: bool,
    measured_bytes: usize,
    is_full: bool,
    on_verdict: &'a mut dyn FnMut(&Verdict<'_>),
}

impl<'a> Collector<'a> {
    pub(crate) fn new(on_verdict: &'a mut dyn FnMut(&Verdict<'_>)) -> Self {
        Self {
            findings: Findings::default(),
            drops_timings: false,
            ended_by_itself: false,
            ends_with_line_break: false,
            measured_bytes: 0,
            is_full: false,
            on_verdict,
        }
    }

    pub(crate) fn verdict(&mut self, verdict: Verdict<'_>) {
        let count = self.findings.counts.of(verdict.status);
        *count = count.saturating_add(1);
        if verdict.status >= TestStatus::Failed && self.findings.failures.len() < limits::FAILURES {
            self.findings.failures.push(verdict.failure());
        }
        (self.on_verdict)(&verdict);
    }

    /// Lets a parser skip the work for a measurement that would be dropped.
    pub(crate) fn has_room_for_measurement(&mut self) -> bool {
        let kept = match () {
            () if self.findings.measurements.len() >= limits::MEASUREMENTS => "20,000",
            () if self.measured_bytes > limits::MEASUREMENTS_BYTES => "64 MiB of",
            () => return true,
        };
        if !std::mem::replace(&mut self.is_full, true) {
            self.findings.warnings.push(only_the_first(kept));
        }
        false
    }

    /// For a parser that holds more samples than a result may.
    pub(crate) fn refuse_measurements(&mut self) {
        self.measured_bytes = usize::MAX;
    }

    pub(crate) fn measure(&mut self, mut measurement: Measurement) {
        let mut size = size_of_val(&measurement.samples[..]);
        for text in measurement
            .test
            .iter_mut()
            .chain([&mut measurement.name, &mut measurement.unit])
        {
            *text = text::head(text, limits::TEXT_BYTES).into();
            size += text.len();
        }
        // A kernel is its measurement's name taken apart.
        size += measurement
            .kernel
            .as_ref()
            .map_or(0, |_| 4 * measurement.name.len());
        self.measured_bytes = self.measured_bytes.saturating_add(size);
        if self.has_room_for_measurement() {
            self.findings.measurements.push(measurement);
        }
    }

    pub(crate) fn fact(&mut self, name: &str, value: &str) {
        if self.findings.facts.len() < MOST_FACTS {
            self.findings.facts.insert(
                text::head(name, 200).into(),
                text::head(value, limits::TEXT_BYTES).into(),
            );
        }
    }

    pub(crate) fn warn(&mut self, warning: &str) {
        let (warnings, warning) = (
            &mut self.findings.warnings,
            text::head(warning, limits::TEXT_BYTES),
        );
        if warnings.len() < MOST_WARNINGS && !warnings.iter().any(|known| known == warning) {
            warnings.push(warning.into());
        }
    }

    pub(crate) fn fault(&mut self, fault: Diagnosis) {
        if !self
            .findings
            .faults
            .iter()
            .any(|known| known.code == fault.code)
        {
            self.findings.faults.push(fault);
        }
    }
}

pub(crate) fn only_the_first(kept: &str) -> String {
    format!("only the first {kept} measurements are in the result; the raw output has them all")
}

/// Adds a line to a test's message, while there is room.
pub(crate) fn append(message: &mut String, line: &str) {
    if message.len() < limits::TEXT_BYTES && !line.is_empty() {
        if !message.is_empty() {
            message.push('\n');
        }
        message.push_str(text::head(line, limits::TEXT_BYTES));
    }
}
