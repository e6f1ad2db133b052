//! clpeak. Each section is a test, and each row of it a metric.
//!
//! ```text
//! Platform: ARM Platform
//!   Device: Mali-G78
//!     Compute units   : 20
//!
//!     Global memory bandwidth (GBPS)
//!       float   : 28.81
//!       float2  : clFinish (-5)
//!
//!     No double precision support! Skipped
//!
//!     Kernel launch latency : 7.17 us
//! ```

use super::findings::OpenTest;
use super::findings::append_line;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Better, Measurement, TestStatus};
use crate::support::limits;
use crate::support::text::{self, pattern};

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "clpeak",
    reports: Reports::TimedTests,
    filter: FilterSyntax::Regex,
    is_telltale,
    new_parser: || Box::<ClpeakParser>::default(),
};

const LATENCY: &str = "Kernel launch latency";
const FACT_LABELS: [&str; 5] = [
    "Platform",
    "Backend",
    "Driver version",
    "Compute units",
    "Clock frequency",
];

const MAX_ROWS: usize = 100;
const ROW_NAME_BYTES: usize = 100;
const DEVICE_NAME_BYTES: usize = 200;
const MESSAGE_BYTES: usize = 300;

/// Holds all sections until the end, because their names depend on whether a second device comes.
#[derive(Debug, Default)]
struct ClpeakParser {
    devices: Vec<String>,
    sections: Vec<Section>,
    /// Whether the last section takes more rows.
    is_in_section: bool,
    /// Whether the output has got to the latency, which a whole run ends with.
    has_reached_latency: bool,
    /// Whether something was not read, which may have been a failure.
    is_too_large: bool,
}

/// One test: a title and the rows under it.
#[derive(Debug, Default)]
struct Section {
    device_index: usize,
    title: String,
    unit: String,
    status: TestStatus,
    message: String,
    rows: Vec<SectionRow>,
}

/// One figure, in its section's unit.
#[derive(Debug)]
struct SectionRow {
    name: String,
    value: f64,
}

impl Parser for ClpeakParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let line = line.trim();
        let (label, value) = match line.split_once(':') {
            Some((label, value)) => (label.trim(), value.trim()),
            None => (line, ""),
        };

        if let Some(section) = Section::from_title(line) {
            self.has_reached_latency = section.title.contains("latency");
            self.open_section(section);
        } else if let Some(section) = Section::from_unsupported_precision(line) {
            self.open_section(section);
        } else if is_device_label(label) && !value.is_empty() && self.can_add_device() {
            self.add_device(value, collector);
        } else if FACT_LABELS.contains(&label) {
            self.read_fact(label, value, collector);
        } else if label == LATENCY {
            self.read_latency(value);
        } else if label == "Build Log" {
            self.add_failure("Kernel build", line);
        } else if is_opencl_error(line) && self.is_in_section {
            // The line is a bare error such as `clFinish (-5)`, which fails the open section.
            self.read_row(label, line);
        } else if is_opencl_error(line) {
            self.add_failure("Set-up", line);
            // The symptom search may know the cause.
            return false;
        } else if self.is_in_section && !value.is_empty() {
            self.read_row(label, value);
        } else {
            return false;
        }
        true
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        // There is no end marker, and a run of selected tests may leave out the latency.
        let has_ended = self.has_reached_latency || collector.ended_by_itself;
        let is_complete = has_ended && !self.is_too_large;
        collector.findings.complete = is_complete;
        if self.is_too_large {
            collector.warn("only the first 2,000 sections were read, and 100 rows of each");
        }

        for (index, section) in self.sections.iter().enumerate() {
            let test = self.test_name(section);
            for row in &section.rows {
                collector.measure(row.measurement(&test, &section.unit));
            }

            let may_be_cut = !is_complete && index + 1 == self.sections.len();
            if section.status != TestStatus::Passed {
                report_test(collector, &test, section.status, &section.message);
            } else if may_be_cut {
                collector.findings.open_test = Some(OpenTest::named(test));
            } else if section.rows.is_empty() {
                report_test(collector, &test, TestStatus::Skipped, "");
            } else {
                report_test(collector, &test, TestStatus::Passed, "");
            }
        }
    }
}

impl ClpeakParser {
    fn can_add_device(&self) -> bool {
        self.devices.len() < limits::CLPEAK_SECTIONS
    }

    fn add_device(&mut self, name: &str, collector: &mut Collector<'_>) {
        let name = text::head(name, DEVICE_NAME_BYTES);
        self.devices.push(name.into());
        self.is_in_section = false;
        self.has_reached_latency = false;
        collector.fact("Device", &self.devices.join("; "));
    }

    /// Keeps a fact such as `Compute units : 20`. With several devices, those of the first stand.
    fn read_fact(&mut self, label: &str, value: &str, collector: &mut Collector<'_>) {
        self.is_in_section = false;
        if !collector.findings.facts.contains_key(label) {
            collector.fact(label, value);
        }
    }

    /// The latency is a whole section on one line. Without its unit, that line was cut short.
    fn read_latency(&mut self, value: &str) {
        self.open_section(Section::new(LATENCY, "us"));
        let is_whole_line = value.ends_with("us") || is_opencl_error(value);
        self.has_reached_latency = is_whole_line;
        if is_whole_line {
            self.read_row(LATENCY, value);
        }
        self.is_in_section = false;
    }

    /// Makes a test of a step that failed outside any section.
    fn add_failure(&mut self, step: &str, line: &str) {
        self.open_section(Section::with_verdict(step, TestStatus::Failed, line));
        self.is_in_section = false;
    }

    fn open_section(&mut self, mut section: Section) {
        if self.sections.len() >= limits::CLPEAK_SECTIONS {
            self.is_too_large = true;
            self.is_in_section = false;
            return;
        }

        section.device_index = self.devices.len().saturating_sub(1);
        self.sections.push(section);
        self.is_in_section = true;
    }

    fn read_row(&mut self, label: &str, value: &str) {
        if self.is_in_section
            && let Some(section) = self.sections.last_mut()
        {
            if section.rows.len() < MAX_ROWS {
                section.read_row(label, value);
            } else {
                self.is_too_large = true;
            }
        }
    }

    /// The section's title. With several devices, the device's name stands before it, and so does
    /// the device's number if two have the same name.
    fn test_name(&self, section: &Section) -> String {
        let title = &section.title;
        if self.devices.len() <= 1 {
            return title.clone();
        }

        let device = &self.devices[section.device_index];
        let namesakes = self.devices.iter().filter(|other| *other == device);
        if namesakes.count() > 1 {
            format!("{device} #{}/{title}", section.device_index)
        } else {
            format!("{device}/{title}")
        }
    }
}

impl Section {
    /// `Global memory bandwidth (GBPS)`
    fn from_title(line: &str) -> Option<Self> {
        let title_and_unit =
            pattern!(r"^([^:]{1,100}?) +\((GBPS|GFLOPS|GIOPS|TFLOPS|TOPS|GOPS|US|us)\)$");
        let (_, [title, unit]) = title_and_unit.captures(line)?.extract();
        Some(Self::new(title, unit))
    }

    /// `No double precision support! Skipped`
    fn from_unsupported_precision(line: &str) -> Option<Self> {
        let notice = pattern!(r"^No (\w{1,20}) precision support");
        let (_, [precision]) = notice.captures(line)?.extract();
        let title = format!("{precision}-precision compute");
        Some(Self::with_verdict(&title, TestStatus::Skipped, line))
    }

    fn new(title: &str, unit: &str) -> Self {
        Self {
            title: title.into(),
            unit: unit.into(),
            ..Self::default()
        }
    }

    fn with_verdict(title: &str, status: TestStatus, message: &str) -> Self {
        Self {
            title: title.into(),
            status,
            message: text::head(message, MESSAGE_BYTES).into(),
            ..Self::default()
        }
    }

    fn read_row(&mut self, label: &str, value: &str) {
        let number = value.trim_end_matches("us").trim();
        if is_uncut_number(number) {
            self.rows.push(SectionRow {
                name: text::head(label, ROW_NAME_BYTES).into(),
                value: number.parse().unwrap_or(f64::NAN),
            });
        } else if is_opencl_error(value) {
            self.status = TestStatus::Failed;
            append_line(&mut self.message, &format!("{label}: {value}"));
        }
    }
}

impl SectionRow {
    fn measurement(&self, test: &str, unit: &str) -> Measurement {
        let better = if unit.eq_ignore_ascii_case("us") {
            Better::Lower
        } else {
            Better::Higher
        };
        let mut measurement = Measurement::single(&self.name, self.value, unit, better);
        measurement.test = Some(test.into());

        if self.name.starts_with("enqueueMap") || self.name.starts_with("enqueueUnmap") {
            measurement.note = Some("no real bandwidth where memory is shared".into());
        } else {
            measurement.primary = true;
        }
        measurement
    }
}

fn is_telltale(line: &str) -> bool {
    let telltale = pattern!(concat!(
        r"^\s*(?:(?:Global memory|Transfer) bandwidth \(GBPS\)",
        r"|[\w -]+ compute[\w ]* \([GT](?:FLOPS|IOPS|OPS)\)",
        r"|Kernel launch latency ?:",
        r"|Compute units +: \d+$)",
    ));
    telltale.is_match(line)
}

fn is_device_label(label: &str) -> bool {
    pattern!(r"^Device(?: \d+)?$").is_match(label)
}

/// Whether `text` is a number that is printed in full. clpeak always prints two decimals, so fewer
/// mean that the line was cut short.
fn is_uncut_number(text: &str) -> bool {
    pattern!(r"^-?(?:\d+\.\d{2,}|inf|nan)$").is_match(text)
}

/// `clFinish (-5)`
fn is_opencl_error(text: &str) -> bool {
    pattern!(r"^cl[\w:]+ ?\(-\d+\)").is_match(text)
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::{failed_tests, read};

    fn log_of_device(name: &str, bandwidth: &str) -> String {
        format!(
            "Device: {name}\n\
             Global memory bandwidth (GBPS)\n\
             float : {bandwidth}\n\
             Kernel launch latency : 1.00 us\n"
        )
    }

    #[test]
    fn devices_are_kept_apart() {
        let log = log_of_device("A", "1.50") + &log_of_device("B", "clFinish (-5)");
        let findings = read(Format::Clpeak, &log);

        let measured_test = findings.measurements[0].test.as_deref();
        assert_eq!(measured_test, Some("A/Global memory bandwidth"));
        assert_eq!(
            failed_tests(Format::Clpeak, &log),
            ["B/Global memory bandwidth"]
        );
    }
}
