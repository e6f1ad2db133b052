//! clpeak. Each section is a test, and each row of it a metric.

use super::findings::append;
use super::{Collector, Parser, Verdict};
use crate::record::{Better, Measurement, TestStatus};
use crate::support::limits;
use crate::support::text::{self, pattern};

const LATENCY: &str = "Kernel launch latency";

#[derive(Debug, Default)]
pub(crate) struct Clpeak {
    devices: Vec<String>,
    /// They wait for the end, because their names depend on whether a second device comes.
    sections: Vec<Section>,
    is_open: bool,
    has_ended: bool,
    /// Whether something was not read, which may have been a failure.
    is_too_large: bool,
}

#[derive(Debug, Default)]
struct Section {
    device: usize,
    title: String,
    unit: String,
    status: TestStatus,
    message: String,
    rows: Vec<(String, f64)>,
}

fn title(line: &str) -> Option<(&str, &str)> {
    let (_, [title, unit]) =
        pattern!(r"^([^:]{1,100}?) +\((GBPS|GFLOPS|GIOPS|TFLOPS|TOPS|GOPS|US|us)\)$")
            .captures(line)?
            .extract();
    Some((title, unit))
}

impl Clpeak {
    pub(crate) fn recognises(line: &str) -> bool {
        pattern!(r"^\s*(?:(?:Global memory|Transfer) bandwidth \(GBPS\)|[\w -]+ compute[\w ]* \([GT](?:FLOPS|IOPS|OPS)\)|Kernel launch latency ?:|Compute units +: \d+$)").is_match(line)
    }

    fn begin(&mut self, title: &str, unit: &str, status: TestStatus, message: &str) {
        self.is_open = self.sections.len() < limits::CLPEAK_SECTIONS;
        self.is_too_large |= !self.is_open;
        if self.is_open {
            let (title, unit, message) =
                (title.into(), unit.into(), text::head(message, 300).into());
            self.sections.push(Section {
                device: self.devices.len(),
                title,
                unit,
                status,
                message,
                rows: Vec::new(),
            });
        }
    }

    fn row(&mut self, label: &str, value: &str) {
        let Some(section) = self.sections.last_mut().filter(|_| self.is_open) else {
            return;
        };
        if section.rows.len() >= 100 {
            self.is_too_large = true;
            return;
        }
        let number = value.trim_end_matches("us").trim();
        // Two decimals are always printed: fewer mean that the line was cut.
        if pattern!(r"^-?(?:\d+\.\d{2,}|inf|nan)$").is_match(number) {
            section.rows.push((
                text::head(label, 100).into(),
                number.parse().unwrap_or(f64::NAN),
            ));
        } else if is_error(value) {
            section.status = TestStatus::Failed;
            append(&mut section.message, &format!("{label}: {value}"));
        }
    }

    fn test_name(&self, section: &Section) -> String {
        let index = section.device.saturating_sub(1);
        match self.devices.get(index).filter(|_| self.devices.len() > 1) {
            Some(device) if self.devices.iter().filter(|other| *other == device).count() > 1 => {
                format!("{device} #{index}/{}", section.title)
            }
            Some(device) => format!("{device}/{}", section.title),
            None => section.title.clone(),
        }
    }
}

fn is_error(text: &str) -> bool {
    pattern!(r"^cl[\w:]+ ?\(-\d+\)").is_match(text)
}

impl Parser for Clpeak {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let line = line.trim();
        let (label, value) = line
            .split_once(':')
            .map_or((line, ""), |(label, value)| (label.trim(), value.trim()));
        if let Some((title, unit)) = title(line) {
            self.begin(title, unit, TestStatus::Passed, "");
            self.has_ended = title.contains("latency");
        } else if let Some((_, [precision])) = pattern!(r"^No (\w{1,20}) precision support")
            .captures(line)
            .map(|found| found.extract())
        {
            self.begin(
                &format!("{precision}-precision compute"),
                "",
                TestStatus::Skipped,
                line,
            );
        } else if pattern!(r"^Device(?: \d+)?$").is_match(label)
            && !value.is_empty()
            && self.devices.len() < limits::CLPEAK_SECTIONS
        {
            self.devices.push(text::head(value, 200).into());
            (self.is_open, self.has_ended) = (false, false);
            out.fact("Device", &self.devices.join("; "));
        } else if matches!(
            label,
            "Platform" | "Backend" | "Driver version" | "Compute units" | "Clock frequency"
        ) {
            self.is_open = false;
            if !out.findings.facts.contains_key(label) {
                out.fact(label, value);
            }
        } else if label == LATENCY {
            self.begin(LATENCY, "us", TestStatus::Passed, "");
            self.has_ended = value.ends_with("us") || is_error(value);
            self.row(LATENCY, if self.has_ended { value } else { "" });
            self.is_open = false;
        } else if label == "Build Log" {
            self.begin("Kernel build", "", TestStatus::Failed, line);
            self.is_open = false;
        } else if is_error(line) && !self.is_open {
            self.begin("Set-up", "", TestStatus::Failed, line);
            self.is_open = false;
            return false;
        } else if self.is_open && (is_error(line) || !value.is_empty()) {
            self.row(label, if is_error(line) { line } else { value });
        } else {
            return false;
        }
        true
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        // There is no end marker. A whole run ends with the latency; a live one, when the program does.
        out.findings.complete = (self.has_ended || out.ended_by_itself) && !self.is_too_large;
        if self.is_too_large {
            out.warn("only the first 2,000 sections were read, and 100 rows of each");
        }
        for (index, section) in self.sections.iter().enumerate() {
            let test = self.test_name(section);
            for (name, value) in &section.rows {
                let better = if section.unit.eq_ignore_ascii_case("us") {
                    Better::Lower
                } else {
                    Better::Higher
                };
                let is_mapping = name.starts_with("enqueueMap") || name.starts_with("enqueueUnmap");
                let note = is_mapping.then(|| "no real bandwidth where memory is shared".into());
                out.measure(Measurement {
                    test: Some(test.clone()),
                    primary: !is_mapping,
                    note,
                    ..Measurement::single(name, *value, &section.unit, better)
                });
            }
            match section.status {
                TestStatus::Passed
                    if !out.findings.complete && index + 1 == self.sections.len() =>
                {
                    out.findings.open_test = Some((test, None));
                }
                TestStatus::Passed if section.rows.is_empty() => out.verdict(Verdict {
                    test: &test,
                    status: TestStatus::Skipped,
                    ..Verdict::default()
                }),
                status => out.verdict(Verdict {
                    test: &test,
                    id: None,
                    status,
                    message: &section.message,
                }),
            }
        }
    }
}
