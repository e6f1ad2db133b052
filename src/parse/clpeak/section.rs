//! One of clpeak's tests: a title, and the rows under it.

use crate::parse::findings::append_line;
use crate::record::{Better, Measurement, TestStatus};
use crate::support::text::{self, pattern};

pub(super) const LATENCY: &str = "Kernel launch latency";
/// The last section of the CPU backend. That of every other backend is [`LATENCY`].
const LAST_CPU_TITLE: &str = "Store-to-load forwarding";

const TIME_UNITS: [&str; 4] = ["us", "US", "ns", "MS"];
const RATE_UNITS: [&str; 7] = [
    "GBPS", "GFLOPS", "GIOPS", "TFLOPS", "TOPS", "GOPS", "GTEXELS",
];

const ROW_NAME_BYTES: usize = 100;
const MESSAGE_BYTES: usize = 300;

/// One test, with what has been read of it.
#[derive(Debug, Default)]
pub(super) struct Section {
    pub device_index: usize,
    pub title: String,
    unit: String,
    has_failed: bool,
    /// The lines that tell of errors.
    errors: String,
    /// The lines that tell why something was not measured.
    skips: String,
    pub rows: Vec<SectionRow>,
}

/// One figure, in its section's unit.
#[derive(Debug)]
pub(super) struct SectionRow {
    name: String,
    value: f64,
}

impl Section {
    /// `Global memory bandwidth (GBPS)`. With a unit that is not known, only the blank line before
    /// it tells a title from the prose of `--describe`.
    pub(super) fn from_title(line: &str, follows_blank_line: bool) -> Option<Self> {
        let title_and_unit = pattern!(r"^([^:\[][^:]{0,99}?) +\(([A-Z][A-Z/]{0,15}|us)\)$");
        let (_, [title, unit]) = title_and_unit.captures(line)?.extract();
        // `US` stays as it is, since stored results have it.
        let section = Self::new(title, if unit == "NS" { "ns" } else { unit });
        (follows_blank_line || section.better().is_some()).then_some(section)
    }

    /// `No double precision support! Skipped`
    pub(super) fn from_unsupported_precision(line: &str) -> Option<Self> {
        let notice = pattern!(r"^No (\w{1,20}) precision support");
        let (_, [precision]) = notice.captures(line)?.extract();
        let mut section = Self::new(&format!("{precision}-precision compute"), "");
        section.add_skip(line);
        Some(section)
    }

    pub(super) fn new(title: &str, unit: &str) -> Self {
        Self {
            title: title.into(),
            unit: unit.into(),
            ..Self::default()
        }
    }

    /// Takes a row, or a notice about the whole section. Returns whether `line` is either.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        if line.starts_with('[') || is_opencl_error(line) {
            return self.read_notice(line, line);
        }
        match line.split_once(" : ").or_else(|| line.split_once(':')) {
            Some((label, value)) => self.read_row(label.trim(), value.trim()),
            None => self.read_notice(line, line),
        }
    }

    /// Returns whether `value` is a figure, or says why there is none.
    pub(super) fn read_row(&mut self, label: &str, value: &str) -> bool {
        let Some(number) = uncut_number(value) else {
            return self.read_notice(value, &format!("{label}: {value}"));
        };
        self.rows.push(SectionRow {
            name: text::head(label, ROW_NAME_BYTES).into(),
            value: number,
        });
        true
    }

    /// Keeps `message` if `notice` tells of an error or a skip. Returns whether it does.
    fn read_notice(&mut self, notice: &str, message: &str) -> bool {
        if is_error(notice) {
            self.add_error(message);
        } else if notice.starts_with("[unsupported]") || notice.starts_with("[skipped]") {
            self.add_skip(message);
        } else {
            return false;
        }
        true
    }

    pub(super) fn add_error(&mut self, message: &str) {
        self.has_failed = true;
        append_line(&mut self.errors, text::head(message, MESSAGE_BYTES));
    }

    fn add_skip(&mut self, message: &str) {
        append_line(&mut self.skips, text::head(message, MESSAGE_BYTES));
    }

    /// Its status and message. `None` if it may be cut short, and has not said that it failed or
    /// was skipped.
    pub(super) fn verdict(&self, may_be_cut: bool) -> Option<(TestStatus, &str)> {
        if self.has_failed {
            Some((TestStatus::Failed, &self.errors))
        } else if self.rows.is_empty() && !(may_be_cut && self.skips.is_empty()) {
            Some((TestStatus::Skipped, &self.skips))
        } else {
            (!may_be_cut).then_some((TestStatus::Passed, ""))
        }
    }

    /// Whether this is the last section of a device, and has been read to its last row.
    pub(super) fn ends_a_device(&self) -> bool {
        let is_last = [LATENCY, LAST_CPU_TITLE].contains(&self.title.as_str());
        // `dispatch` is followed by `roundtrip`, or by the reason why that is missing.
        let has_last_row = self.rows.iter().any(|row| row.name != "dispatch");
        let is_excused = |notices: &str| notices.lines().any(|line| !line.starts_with("dispatch"));
        is_last && (has_last_row || is_excused(&self.errors) || is_excused(&self.skips))
    }

    fn better(&self) -> Option<Better> {
        if TIME_UNITS.contains(&self.unit.as_str()) {
            Some(Better::Lower)
        } else if RATE_UNITS.contains(&self.unit.as_str()) {
            Some(Better::Higher)
        } else {
            None
        }
    }

    pub(super) fn measurement(&self, row: &SectionRow, test: &str) -> Measurement {
        let is_mapping = pattern!("(?i-u)^enqueue(?:un)?map").is_match(&row.name);
        let measurement = Measurement {
            test: Some(test.into()),
            name: row.name.clone(),
            unit: self.unit.clone(),
            better: self.better(),
            primary: !is_mapping,
            note: is_mapping.then(|| "no real bandwidth where memory is shared".into()),
            ..Measurement::default()
        };
        measurement.with_samples(vec![row.value])
    }
}

/// The number in `12.50`, `7.17 us`, or `12.50  (was 12.00, +4.2%)`. clpeak always prints two
/// decimals, so fewer mean that the line was cut short.
fn uncut_number(value: &str) -> Option<f64> {
    let number = pattern!(r"^(-?(?:[0-9]+\.[0-9]{2,}|inf|nan))(?: *us| +\(.*)?$");
    number.captures(value)?[1].parse().ok()
}

/// The tag of clpeak 2.0.7 and later, or the words of earlier versions.
fn is_error(notice: &str) -> bool {
    let error =
        pattern!(r"^\[error\]|^Out of (?:memory|resources)|^Failed to |^[\w/ ]{1,40} failed$");
    error.is_match(notice) || is_opencl_error(notice)
}

/// `clFinish (-5)`
pub(super) fn is_opencl_error(text: &str) -> bool {
    pattern!(r"^cl[\w:]+ ?\(-\d+\)").is_match(text)
}
