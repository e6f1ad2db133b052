//! What parsers find, and the limits within which it is gathered.

use super::{BackendRequest, MetricRule};
use crate::record::{
    Counts, Diagnosis, Failure, Fallback, LostFigure, Measurement, OpenClDevice, TestStatus,
};
use crate::support::values::Variables;
use crate::support::{limits, text};
use serde::Serialize;

const MAX_FACTS: usize = 500;
const FACT_NAME_BYTES: usize = 200;
const MAX_WARNINGS: usize = 50;

/// A measurement's `kernel` holds the parts of the measurement's name, and takes about this many
/// times as much memory as that name.
const KERNEL_SIZE_IN_NAMES: usize = 4;

/// Starts a line of a test's message that names one failing part of the test.
pub(super) const IMAGE_FORMAT: &str = "image format ";

/// What became of one test. It is stored as a line of `tests.jsonl`.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub(crate) struct ParsedVerdict<'a> {
    pub test: &'a str,
    /// The number by which the harness can select the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    pub status: TestStatus,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub message: &'a str,
}

impl ParsedVerdict<'_> {
    /// Whether the test failed or crashed.
    pub(crate) fn is_failure(&self) -> bool {
        self.status >= TestStatus::Failed
    }

    /// The names, as `TEST/PART`, of the test's parts that failed: the image formats that its
    /// message lists. Empty if the message is so long that it may have lost some of them.
    pub(crate) fn failed_parts(&self) -> Vec<String> {
        let parts: Vec<String> = self
            .message
            .lines()
            .filter_map(|line| line.strip_prefix(IMAGE_FORMAT))
            .map(|part| format!("{}/{part}", self.test))
            .collect();

        // A message stops growing at `TEXT_BYTES`, so only a list well short of that is surely
        // whole.
        let bytes: usize = parts.iter().map(String::len).sum();
        if bytes < limits::TEXT_BYTES / 2 {
            parts
        } else {
            Vec::new()
        }
    }

    /// The verdict as a result lists it.
    pub(crate) fn to_failure(self) -> Failure {
        Failure {
            test: clipped(self.test).into(),
            status: self.status,
            message: clipped(self.message).into(),
        }
    }
}

/// All that was found in a program's output.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Findings {
    /// The harness's own account, before the user's filter and known failures apply.
    pub counts: Counts,
    /// What the first failed tests printed. The parser took those lines, so they are searched
    /// for symptoms afterwards.
    pub failure_messages: Vec<String>,
    pub measurements: Vec<Measurement>,
    /// The metrics of which there are only values that are no finite numbers.
    pub lost_figures: Vec<LostFigure>,
    /// What the program says about itself.
    pub facts: Variables,
    pub device: Option<OpenClDevice>,
    /// Whether the format's end marker was there.
    pub complete: bool,
    /// Whether the harness reports failed tests by aborting.
    pub aborts_to_fail: bool,
    /// The test that had started and not ended when the output stopped.
    pub open_test: Option<OpenTest>,
    /// Reasons to fail that no test's verdict shows.
    pub faults: Vec<Diagnosis>,
    pub fallback: Option<Fallback>,
    pub warnings: Vec<String>,
}

/// A test that has begun and has no verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OpenTest {
    pub name: String,
    pub id: Option<u64>,
}

impl OpenTest {
    /// For a harness that does not number its tests.
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            id: None,
        }
    }
}

/// What a parser writes to. It keeps the findings within fixed limits. It keeps no verdict: each
/// is passed on, and the executor's `Tally` alone lists them.
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent facts, not states"
)]
pub(crate) struct Collector<'a> {
    pub findings: Findings,
    /// Set for suites whose timings measure the checking and not the library.
    pub drops_timings: bool,
    /// For formats with no end marker: whether the program was seen to exit by itself.
    pub ended_by_itself: bool,
    /// For formats with no end marker: whether the last line was whole.
    pub ends_with_line_break: bool,
    pub metric_rules: &'a [MetricRule],
    /// No single line shows plain JSON: it is recognised by having numbers.
    pub has_json_numbers: bool,
    pub request: BackendRequest,
    /// Roughly the memory that the measurements take.
    measurement_bytes: usize,
    has_warned_of_dropped_measurements: bool,
    on_verdict: &'a mut dyn FnMut(&ParsedVerdict<'_>),
}

impl<'a> Collector<'a> {
    pub(crate) fn new(on_verdict: &'a mut dyn FnMut(&ParsedVerdict<'_>)) -> Self {
        Self {
            findings: Findings::default(),
            drops_timings: false,
            ended_by_itself: false,
            ends_with_line_break: false,
            metric_rules: &[],
            has_json_numbers: false,
            request: BackendRequest::default(),
            measurement_bytes: 0,
            has_warned_of_dropped_measurements: false,
            on_verdict,
        }
    }

    /// Counts a test's verdict, and passes it on.
    pub(crate) fn verdict(&mut self, verdict: ParsedVerdict<'_>) {
        let count = self.findings.counts.count_mut(verdict.status);
        *count = count.saturating_add(1);

        let messages = &mut self.findings.failure_messages;
        if verdict.is_failure() && messages.len() < limits::FAILURES {
            messages.push(clipped(verdict.message).into());
        }
        (self.on_verdict)(&verdict);
    }

    /// Adds a measurement, unless there are too many.
    pub(crate) fn measure(&mut self, mut measurement: Measurement) {
        if let Some(test) = &mut measurement.test {
            *test = clipped(test).into();
        }
        measurement.name = clipped(&measurement.name).into();
        measurement.unit = clipped(&measurement.unit).into();
        measurement.may_be_zero |= self.drops_timings;
        if measurement.has_lost_samples || measurement.mean.is_none() {
            let title = measurement.title();
            self.warn(&format!(
                "{title} has a value that is no finite number, which was left out"
            ));
        }

        self.measurement_bytes = self
            .measurement_bytes
            .saturating_add(memory_of(&measurement));
        if self.accepts_measurements() {
            if measurement.mean.is_none() {
                self.findings
                    .lost_figures
                    .push(measurement.as_lost_figure());
            }
            self.findings.measurements.push(measurement);
        }
    }

    /// Whether there is still room for a measurement, so that a parser can skip the work for one
    /// that would be dropped. The first refusal adds a warning.
    pub(crate) fn accepts_measurements(&mut self) -> bool {
        let limit_reached = if self.findings.measurements.len() >= limits::MEASUREMENTS {
            "20,000"
        } else if self.measurement_bytes > limits::MEASUREMENTS_BYTES {
            "64 MiB of"
        } else {
            return true;
        };
        if !self.has_warned_of_dropped_measurements {
            self.has_warned_of_dropped_measurements = true;
            self.findings
                .warnings
                .push(dropped_measurements_warning(limit_reached));
        }
        false
    }

    /// Accepts no more measurements. For a parser that holds more samples than a result may.
    pub(crate) fn refuse_measurements(&mut self) {
        self.measurement_bytes = usize::MAX;
    }

    /// Adds something that the program says about itself.
    pub(crate) fn fact(&mut self, name: &str, value: &str) {
        if self.findings.facts.len() < MAX_FACTS {
            let name = text::head(name, FACT_NAME_BYTES);
            self.findings
                .facts
                .insert(name.into(), clipped(value).into());
        }
    }

    /// Adds a warning that is not there yet.
    pub(crate) fn warn(&mut self, warning: &str) {
        let warning = clipped(warning);
        let warnings = &mut self.findings.warnings;
        if warnings.len() < MAX_WARNINGS && !warnings.iter().any(|known| known == warning) {
            warnings.push(warning.into());
        }
    }

    /// Notes that work ran on another backend than the one asked for. Only the first is kept.
    pub(crate) fn fall_back(&mut self, fallback: Fallback) {
        self.findings.fallback.get_or_insert(Fallback {
            cause: clipped(&fallback.cause).into(),
            allowed: self.request.allows_fallback,
            ..fallback
        });
    }

    /// Adds a reason to fail. Only the first with each code is kept.
    pub(crate) fn fault(&mut self, fault: Diagnosis) {
        let faults = &mut self.findings.faults;
        if !faults.iter().any(|known| known.code == fault.code) {
            faults.push(fault);
        }
    }
}

/// An estimate of the bytes that a measurement's samples and names take.
fn memory_of(measurement: &Measurement) -> usize {
    let mut bytes = size_of_val(measurement.samples.as_slice());
    bytes += measurement.test.as_ref().map_or(0, String::len);
    bytes += measurement.name.len() + measurement.unit.len();
    if measurement.kernel.is_some() {
        bytes += KERNEL_SIZE_IN_NAMES * measurement.name.len();
    }
    bytes
}

/// As much of a program's text as a result keeps.
fn clipped(text: &str) -> &str {
    text::head(text, limits::TEXT_BYTES)
}

/// `kept` says how many measurements were kept, or how much of them: `20,000` or `64 MiB of`.
pub(super) fn dropped_measurements_warning(kept: &str) -> String {
    format!("only the first {kept} measurements are in the result; the raw output has them all")
}

/// Adds a line to a test's message, unless the message is long enough already.
pub(super) fn append_line(message: &mut String, line: &str) {
    if line.is_empty() || message.len() >= limits::TEXT_BYTES {
        return;
    }
    if !message.is_empty() {
        message.push('\n');
    }
    message.push_str(clipped(line));
}
