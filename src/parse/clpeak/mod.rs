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
//!
//! clpeak 2 has backends, makes a section of the latency, and tags what it did not measure:
//!
//! ```text
//! Backend: OpenCL
//!   Platform 0: ARM Platform
//!     Device 0: Mali-G78
//!
//!       Double-precision compute (GFLOPS)
//!         [unsupported] No double precision support
//!
//!       Kernel launch latency (US)
//!         dispatch  : [error] clFinish (-5)
//!         roundtrip : 60.75
//! ```

mod section;
#[cfg(test)]
mod tests;

use super::findings::OpenTest;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::support::limits;
use crate::support::text::{self, pattern};
use section::{LATENCY, Section, is_opencl_error};
use std::mem;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "clpeak",
    reports: Reports::TimedTests,
    filter: FilterSyntax::Regex,
    is_telltale,
    new_parser: || Box::<ClpeakParser>::default(),
};

const FACT_LABELS: [&str; 5] = [
    "Platform",
    "Backend",
    "Driver version",
    "Compute units",
    "Clock frequency",
];

const MAX_ROWS: usize = 100;
const DEVICE_NAME_BYTES: usize = 200;

/// Holds all sections until the end, because their names depend on whether a second device comes.
#[derive(Debug, Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent facts, not states"
)]
struct ClpeakParser {
    devices: Vec<String>,
    sections: Vec<Section>,
    /// Whether the last section takes more rows.
    is_in_section: bool,
    is_after_blank_line: bool,
    /// Whether the output so far ends with a device's last section, as that of a whole run does.
    has_ended_a_device: bool,
    /// Whether something was not read, which may have been a failure.
    is_too_large: bool,
}

impl Parser for ClpeakParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let line = line.trim();
        let follows_blank_line = mem::replace(&mut self.is_after_blank_line, line.is_empty());
        let (label, value) = match line.split_once(':') {
            Some((label, value)) => (without_index(label.trim()), value.trim()),
            None => (line, ""),
        };

        if let Some(section) = Section::from_title(line, follows_blank_line) {
            self.open_section(section);
        } else if let Some(section) = Section::from_unsupported_precision(line) {
            self.open_section(section);
        } else if label == "Device" && !value.is_empty() && self.can_add_device() {
            self.add_device(value, collector);
        } else if FACT_LABELS.contains(&label) {
            self.read_fact(label, value, collector);
        } else if label == LATENCY {
            self.read_latency(value);
        } else if label == "Build Log" {
            self.add_failure("Kernel build", line);
        } else if self.is_in_section {
            return self.read_section_line(line);
        } else {
            if is_opencl_error(line) {
                self.add_failure("Set-up", line);
            }
            // The symptom search may know an error's cause.
            return false;
        }
        true
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        // There is no end marker, and a run of selected tests may leave out the last section.
        let has_ended = self.has_ended_a_device || collector.ended_by_itself;
        let is_complete = has_ended && !self.is_too_large;
        collector.findings.complete = is_complete;
        if self.is_too_large {
            collector.warn("only the first 2,000 sections were read, and 100 rows of each");
        }
        if is_complete {
            self.warn_of_silent_devices(collector);
        }

        for (index, section) in self.sections.iter().enumerate() {
            let test = self.test_name(section);
            for row in &section.rows {
                collector.measure(section.measurement(row, &test));
            }

            let may_be_cut = !is_complete && index + 1 == self.sections.len();
            match section.verdict(may_be_cut) {
                Some((status, message)) => report_test(collector, &test, status, message),
                None => collector.findings.open_test = Some(OpenTest::named(test)),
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
        self.has_ended_a_device = false;
        collector.fact("Device", &self.devices.join("; "));
    }

    /// Keeps a fact such as `Compute units : 20`. With several devices, those of the first stand.
    fn read_fact(&mut self, label: &str, value: &str, collector: &mut Collector<'_>) {
        self.is_in_section = false;
        self.has_ended_a_device &= label != "Backend";
        if !collector.findings.facts.contains_key(label) {
            collector.fact(label, value);
        }
    }

    /// In clpeak 1 the latency is a whole section on one line. Without its unit, that line was cut
    /// short.
    fn read_latency(&mut self, value: &str) {
        let mut section = Section::new(LATENCY, "us");
        if value.ends_with("us") || is_opencl_error(value) {
            section.read_row(LATENCY, value);
        }
        self.open_section(section);
        self.is_in_section = false;
    }

    /// Makes a test of a step that failed outside any section.
    fn add_failure(&mut self, step: &str, line: &str) {
        let mut section = Section::new(step, "");
        section.add_error(line);
        let had_ended_a_device = self.has_ended_a_device;
        self.open_section(section);
        self.has_ended_a_device = had_ended_a_device;
        self.is_in_section = false;
    }

    fn open_section(&mut self, mut section: Section) {
        if self.sections.len() >= limits::CLPEAK_SECTIONS {
            self.is_too_large = true;
            self.is_in_section = false;
            return;
        }

        section.device_index = self.devices.len().saturating_sub(1);
        self.has_ended_a_device = section.ends_a_device();
        self.sections.push(section);
        self.is_in_section = true;
    }

    /// Returns whether `line` belongs to the open section.
    fn read_section_line(&mut self, line: &str) -> bool {
        let Some(section) = self.sections.last_mut() else {
            return false;
        };
        let is_taken = section.read_line(line);
        if section.rows.len() > MAX_ROWS {
            section.rows.truncate(MAX_ROWS);
            self.is_too_large = true;
        }
        self.has_ended_a_device = section.ends_a_device();
        is_taken
    }

    /// clpeak 2 passes over a device whose kernels do not build, and says so only with `--verbose`.
    fn warn_of_silent_devices(&self, collector: &mut Collector<'_>) {
        for (index, device) in self.devices.iter().enumerate() {
            let mut sections = self.sections.iter();
            if !sections.any(|section| section.device_index == index) {
                collector.warn(&format!(
                    "clpeak ran no test on {device}; its --verbose may show a build that failed"
                ));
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

fn is_telltale(line: &str) -> bool {
    let telltale = pattern!(concat!(
        r"^\s*(?:(?:Global memory|Transfer) bandwidth \(GBPS\)",
        r"|[\w -]+ compute[\w ]* \([GT](?:FLOPS|IOPS|OPS)\)",
        r"|[A-Z][^:]* (?:compute|bandwidth|latency)[^:]* \((?:GBPS|[GT](?:FL)?OPS|[NU]S)\)$",
        r"|Store-to-load forwarding \(NS\)",
        r"|Kernel launch latency ?:",
        r"|Compute units +: \d+$)",
    ));
    telltale.is_match(line)
}

/// clpeak 2 numbers its platforms and devices: `Device 0`.
fn without_index(label: &str) -> &str {
    label
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .trim_end()
}
