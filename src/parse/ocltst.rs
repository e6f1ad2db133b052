//! AMD's ocltst. It exits with 0 whatever happens, so only this output tells.

use super::findings::append;
use super::{Collector, Parser, Verdict};
use crate::record::{Better, Code, Diagnosis, Measurement, TestStatus};
use crate::support::text::pattern;

const RATES: [&str; 5] = ["GB/s", "Mdisp/s", "GFLOPS", "MH/s", "MB/s"];
const TIMES: [&str; 6] = ["us/disp", "sec", "ms", "us", "ns", "s"];

#[derive(Debug, Default)]
pub(crate) struct Ocltst {
    /// The name is printed before the test runs, and what the test prints comes between it and its verdict.
    open: Option<(String, String)>,
    has_device: bool,
}

impl Ocltst {
    pub(crate) fn recognises(line: &str) -> bool {
        pattern!(r"The OpenCL Testing Module |^\s*Total (?:Passed|Run) Tests:|(?:PASSED|FAILED): [GC]PU\[\d+\] T\[\d+\]|^Could not load module: ").is_match(line)
    }

    fn record(&mut self, text: &str, out: &mut Collector<'_>) -> bool {
        let ending = pattern!(
            r"^(.*?)\s*(PASSED|FAILED|Conditional PASS):\s+[GC]PU\[(\d+)\]\s+T\[\d+\]\s+\[\s*\d+\],\s*(\S+\.\d{3}|-?(?:inf|nan))(?:\s+(.*))?$"
        );
        let Some(found) = ending.captures(text) else {
            return false;
        };
        let (name, mut message) = self
            .open
            .take()
            .unwrap_or_else(|| ("unnamed".into(), String::new()));
        let test = if &found[3] == "0" {
            name
        } else {
            format!("{name} on device {}", &found[3])
        };
        let description = found[1].split_whitespace().collect::<Vec<_>>().join(" ");
        let status = match &found[2] {
            "FAILED" => TestStatus::Failed,
            _ if pattern!("(?i)skipped").is_match(&description) => TestStatus::Skipped,
            _ => TestStatus::Passed,
        };
        if &found[2] == "Conditional PASS" {
            out.warn(&format!("{test} passed only when it was tried again"));
        }
        append(
            &mut message,
            found.get(5).map_or("", |rest| {
                rest.as_str().split(" (chksum").next().unwrap_or_default()
            }),
        );
        out.verdict(Verdict {
            test: &test,
            id: None,
            status,
            message: if status == TestStatus::Failed {
                &message
            } else {
                ""
            },
        });
        // 0.000 stands for "no measurement".
        if let Some(value) = found[4]
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_normal() && status == TestStatus::Passed)
        {
            out.measure(measurement(test, &description, value));
        }
        true
    }
}

/// The unit is only in the description, mostly in brackets.
fn measurement(test: String, description: &str, value: f64) -> Measurement {
    let words = || description.split([' ', '(', ')']).rev();
    let unit = words()
        .find(|word| RATES.contains(word) || TIMES.contains(word))
        .unwrap_or_default();
    let better = [
        (RATES.contains(&unit), Better::Higher),
        (TIMES.contains(&unit), Better::Lower),
    ]
    .into_iter()
    .find_map(|(is, better)| is.then_some(better));
    let name = description.replace(&format!("({unit})"), "");
    let name = Some(name.trim())
        .filter(|name| !name.is_empty())
        .unwrap_or("value")
        .into();
    Measurement {
        test: Some(test),
        name,
        unit: unit.into(),
        better,
        primary: true,
        ..Measurement::default()
    }
    .with_samples(vec![value])
}

impl Parser for Ocltst {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let mut rest = line.trim();
        if let Some((whole, [name, number])) = pattern!(r"^(OCL\w{1,200})\[\s*(\d{1,9})\]")
            .captures(rest)
            .map(|found| found.extract())
        {
            if let Some((test, message)) = self
                .open
                .replace((format!("{name}[{number}]"), String::new()))
            {
                out.verdict(Verdict {
                    test: &test,
                    id: None,
                    status: TestStatus::Crashed,
                    message: if message.is_empty() {
                        "it gave no verdict"
                    } else {
                        &message
                    },
                });
            }
            (rest, out.findings.complete) = (rest[whole.len()..].trim(), false);
        }
        if self.record(rest, out) {
            return true;
        }
        if let Some((_, [kind, count])) = pattern!(r"^Total (Passed|Failed|Run) Tests:\s*(\d+) *\(")
            .captures(rest)
            .map(|found| found.extract())
        {
            if let Some((test, message)) = self.open.take() {
                out.verdict(Verdict {
                    test: &test,
                    id: None,
                    status: TestStatus::Crashed,
                    message: &message,
                });
            }
            if kind == "Failed"
                && count != "0"
                && out.findings.counts.failed + out.findings.counts.crashed == 0
            {
                out.fault(Diagnosis::new(
                    Code::TestsFailed,
                    format!("its total says that {count} failed, and it names none"),
                    "read its output",
                ));
            }
            out.findings.complete = kind == "Run";
        } else if let Some((_, message)) = &mut self.open {
            append(message, rest);
            return false;
        } else if let Some((key, value)) = rest.split_once(": ").filter(|(key, _)| {
            matches!(
                *key,
                "Device Name" | "Vendor" | "Device Version" | "Driver Version"
            ) && !self.has_device
        }) {
            out.fact(key, value);
            self.has_device = key == "Driver Version";
        } else {
            return Self::recognises(rest) && !rest.starts_with("Could not");
        }
        true
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        out.findings.open_test = self.open.take().map(|(name, _)| (name, None));
    }
}
