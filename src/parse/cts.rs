//! Khronos's OpenCL conformance suites, with the old harness or the new.

use super::findings::{IMAGE_FORMAT, append};
use super::{Collector, Parser, Verdict};
use crate::record::{Better, Code, Counts, Diagnosis, Measurement, TestStatus};
use crate::support::text::{self, pattern};

#[derive(Debug, Default)]
pub(crate) struct Cts {
    test: Option<Test>,
    /// The image format being tried outside any test, as the oldest harness does.
    format: Option<String>,
    /// Error text outside any test.
    errors: String,
    /// The counts at the last total: a log may hold several suites.
    settled: Counts,
    is_listing: bool,
    is_in_suite: bool,
    lost_a_suite: bool,
    failed_sub_tests: Option<String>,
}

#[derive(Debug, Default)]
struct Test {
    name: String,
    errors: String,
    /// Whatever else it printed first.
    chatter: String,
    formats: Vec<String>,
    failed_formats: String,
}

impl Cts {
    pub(crate) fn recognises(line: &str) -> bool {
        let telling = pattern!(
            r"^(?:Initializing random seed to \d|Requesting \w+ device based on|Compute Device Name = |(?:PASSED|FAILED|SKIPPED) (?:\d+ of \d+ (?:sub-)?tests|(?:sub-)?test)\.$|Usage: .* \[<test name>\*\]|Device does not support images)"
        );
        telling.is_match(line.trim())
            || format_row(line.trim().trim_start_matches("FAILED: ")).is_some()
    }

    fn close(&mut self, status: TestStatus, out: &mut Collector<'_>) {
        let Some(test) = self.test.take() else { return };
        let status = if test.failed_formats.is_empty() {
            status
        } else {
            TestStatus::Failed
        };
        let mut message = test.failed_formats.clone();
        if status == TestStatus::Failed {
            append(
                &mut message,
                if test.errors.is_empty() {
                    &test.chatter
                } else {
                    &test.errors
                },
            );
        } else if let Some(error) = test
            .errors
            .lines()
            .next()
            .filter(|_| status == TestStatus::Passed)
        {
            out.warn(&format!(
                "{} passed, but printed: {}",
                test.name,
                text::head(error, 200)
            ));
        }
        // The harness calls a whole image test unsupported when only its last part is.
        if status == TestStatus::Skipped && !test.formats.is_empty() {
            out.warn("tests that the harness calls unsupported did try some image formats; each of those counts as a passed test");
            test.formats.iter().for_each(|format| {
                out.verdict(Verdict {
                    test: &format!("{}/{format}", test.name),
                    ..Verdict::default()
                });
            });
        }
        out.verdict(Verdict {
            test: &test.name,
            id: None,
            status,
            message: &message,
        });
    }

    fn close_format(&mut self, out: &mut Collector<'_>) {
        if let Some(format) = self.format.take() {
            out.verdict(Verdict {
                test: &format,
                ..Verdict::default()
            });
        }
    }

    fn image_format(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let failed = line.strip_prefix("FAILED: ");
        let Some(format) = format_row(failed.unwrap_or(line)) else {
            return false;
        };
        match (&mut self.test, failed) {
            (Some(test), Some(_)) => {
                append(&mut test.failed_formats, &format!("{IMAGE_FORMAT}{format}"));
            }
            (Some(test), None) if test.formats.len() < 10_000 => test.formats.push(format),
            (Some(_), None) => {}
            (None, Some(_)) => {
                self.format = None;
                out.verdict(Verdict {
                    test: &format,
                    id: None,
                    status: TestStatus::Failed,
                    message: &std::mem::take(&mut self.errors),
                });
            }
            (None, None) => {
                self.close_format(out);
                (self.format, self.errors) = (Some(format), String::new());
            }
        }
        true
    }

    /// A verdict may be glued to the end of other text.
    fn verdict_in(&self, line: &str) -> Option<TestStatus> {
        let name = &self.test.as_ref()?.name;
        let follows_name = |ending: &str| {
            line.strip_suffix(ending)
                .is_some_and(|rest| rest.ends_with(name))
        };
        if follows_name(" passed") {
            Some(TestStatus::Passed)
        } else if follows_name(" FAILED") {
            Some(TestStatus::Failed)
        } else {
            let skips = [" test not supported", " test currently not implemented"]
                .iter()
                .any(|ending| follows_name(ending))
                || line.contains(&format!("{name} skipped (requires"))
                || line.contains(&format!("Subtest {name} tests is not supported"));
            skips.then_some(TestStatus::Skipped)
        }
    }

    fn total(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let Some(found) =
            pattern!(r"(PASSED|FAILED|SKIPPED) (?:(\d{1,9}) of (\d{1,9}) )?(sub-)?tests?\.$")
                .captures(line)
        else {
            return false;
        };
        let number = |index: usize| {
            found
                .get(index)
                .and_then(|number| number.as_str().parse::<u64>().ok())
        };
        self.close(TestStatus::Failed, out);
        self.close_format(out);
        if found.get(4).is_some() {
            self.failed_sub_tests = (&found[1] == "FAILED").then(|| found[0].into());
            return true;
        }
        // The total may know of tests whose lines are missing. In a FAILED total, the first number is the failures.
        let (counts, before) = (&mut out.findings.counts, self.settled);
        let at_least =
            |count: &mut u64, before: u64, total: u64| *count = (*count).max(before + total);
        match (&found[1], number(2), number(3)) {
            ("FAILED", failed, all) => {
                at_least(&mut counts.failed, before.failed, failed.unwrap_or(1));
                at_least(
                    &mut counts.passed,
                    before.passed,
                    all.unwrap_or(1)
                        .saturating_sub(counts.failed - before.failed),
                );
            }
            ("SKIPPED", skipped, _) => {
                at_least(&mut counts.skipped, before.skipped, skipped.unwrap_or(1));
            }
            (_, passed, _) => at_least(
                &mut counts.passed,
                before.passed,
                passed
                    .unwrap_or(0)
                    .saturating_sub(counts.failed - before.failed),
            ),
        }
        if let Some(total) = self
            .failed_sub_tests
            .take()
            .filter(|_| out.findings.counts.failed == before.failed)
        {
            out.fault(Diagnosis::new(
                Code::TestsFailed,
                format!("every test passed, yet the harness says `{total}`"),
                "read its output",
            ));
        }
        (self.settled, out.findings.complete, self.is_in_suite) =
            (out.findings.counts, true, false);
        true
    }

    fn outside_test(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let device = pattern!(
            r"^Compute Device Name = (.*), Compute Device Vendor = (.*), Compute Device Version = (.*?)(?:, CL C Version = .*)?$"
        );
        if let Some(name) = line
            .strip_suffix("...")
            .filter(|name| pattern!(r"^\w[\w.+-]{0,200}$").is_match(name) && *name != "Testing")
        {
            (self.test, out.findings.complete) = (
                Some(Test {
                    name: name.into(),
                    ..Test::default()
                }),
                false,
            );
        } else if let Some((_, facts)) = device.captures(line).map(|found| found.extract::<3>()) {
            ["Device", "Vendor", "Device version"]
                .iter()
                .zip(facts)
                .for_each(|(name, value)| out.fact(name, value));
        } else if line == "Test names:" {
            (self.is_listing, out.findings.complete) = (true, true);
        } else if self.is_listing && pattern!(r"^\w[\w.+-]*$").is_match(line) {
            out.verdict(Verdict {
                test: line,
                status: TestStatus::Listed,
                ..Verdict::default()
            });
        } else if line.starts_with("Device does not support images") {
            out.verdict(Verdict {
                test: "images",
                id: None,
                status: TestStatus::Skipped,
                message: line,
            });
            (out.findings.complete, self.is_in_suite) = (true, false);
        } else {
            if looks_like_error(line) {
                append(&mut self.errors, line);
            }
            return Self::recognises(line);
        }
        true
    }
}

/// `[CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR - ...`, with single spaces.
fn format_row(line: &str) -> Option<String> {
    let is_row = line.starts_with("[CL_")
        && pattern!(r"^\[CL_\w+ +CL_\w+ +\d+\](?: +- +\w+){0,4}$").is_match(line);
    is_row.then(|| {
        text::head(line, 300)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    })
}

fn looks_like_error(line: &str) -> bool {
    pattern!(r"\b(?:ERROR|FAILED|Error for|error:|[Mm]ismatch|did not validate|does not match)")
        .is_match(line)
}

impl Parser for Cts {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let line = line.trim();
        if line.starts_with("Requesting ") && line.contains(" device based on") {
            self.lost_a_suite |= std::mem::replace(&mut self.is_in_suite, true);
            out.findings.open_test = self
                .test
                .take()
                .map(|test| (test.name, None))
                .or(out.findings.open_test.take());
            out.findings.complete = false;
        }
        if let Some(status) = self.verdict_in(line) {
            self.close(status, out);
            return true;
        }
        if self.image_format(line, out) || self.total(line, out) {
            return true;
        }
        let figure = pattern!(
            r"^Performance Number (.*?)\s*\(in (.*), (higher|lower) is better\):\s*(\S+)$"
        );
        if let Some((_, [name, unit, better, value])) =
            figure.captures(line).map(|found| found.extract())
        {
            let better = if better == "higher" {
                Better::Higher
            } else {
                Better::Lower
            };
            let test = self.test.as_ref().map(|test| test.name.clone());
            out.measure(Measurement {
                test,
                primary: true,
                ..Measurement::single(name, value.parse().unwrap_or(f64::NAN), unit, better)
            });
            return true;
        }
        let Some(test) = &mut self.test else {
            return self.outside_test(line, out);
        };
        append(
            if looks_like_error(line) {
                &mut test.errors
            } else {
                &mut test.chatter
            },
            line,
        );
        // These fail a test with no verdict line.
        if pattern!("Unable to create testing (?:context|command queue)").is_match(line) {
            self.close(TestStatus::Failed, out);
        }
        false
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        if self
            .test
            .as_ref()
            .is_some_and(|test| !test.failed_formats.is_empty())
        {
            self.close(TestStatus::Failed, out);
        }
        let open = self
            .test
            .take()
            .map(|test| test.name)
            .or(self.format.take());
        out.findings.open_test = open
            .map(|name| (name, None))
            .or(out.findings.open_test.take());
        out.findings.complete &= !self.lost_a_suite;
    }
}
