//! The framework's pretty printer, its listings, and the plain examples.

use super::measurement;
use crate::parse::findings::append;
use crate::parse::{Collector, Parser, Verdict};
use crate::record::{Code, Counts, Diagnosis, TestStatus};
use crate::support::text::{self, pattern};

#[derive(Debug, Default)]
pub(crate) struct Pretty {
    test: Test,
    /// Whether further lines continue an error.
    in_error: bool,
    /// The counts at the last summary: a log may hold several runs.
    settled: Counts,
    /// Whether an earlier run in the log had no summary.
    lost_a_run: bool,
    has_header: bool,
    has_started: bool,
    example: Example,
}

#[derive(Debug, Default)]
struct Test {
    is_open: bool,
    id: Option<u64>,
    name: String,
    status: TestStatus,
    message: String,
    /// Measurements are printed after the test has ended.
    has_ended: bool,
}

/// A plain example, which has no framework around it.
#[derive(Debug, Default)]
struct Example {
    name: Option<String>,
    is_running: bool,
    has_aborted: bool,
    message: String,
}

impl Pretty {
    pub(crate) fn recognises(line: &str) -> bool {
        let line = line.trim();
        let telling = pattern!(
            r"^(?:Running \[\d+\] '|Executed \d+ test\(s\) \(|Version = arm_compute_version=|CL_DEVICE_VERSION = |Dataset mode = |Tuner enabled\? :|Couldn't find any (?:of the following )?OpenCL library|No data folder provided: using random values|Usage: \S*graph_\w+ \[target\])"
        );
        telling.is_match(line) || listed(line).is_some() || measurement::split(line).is_some()
    }

    fn start(&mut self, rest: &str, out: &mut Collector<'_>) -> bool {
        let Some((id, name)) = rest.split_once("] '") else {
            return false;
        };
        self.close(out);
        let test = &mut self.test;
        name.rsplit_once('\'')
            .map_or(name, |(name, _)| name)
            .clone_into(&mut test.name);
        (test.is_open, test.id, test.status, test.has_ended) =
            (true, id.parse().ok(), TestStatus::Passed, false);
        (self.has_started, out.findings.complete) = (true, false);
        true
    }

    fn close(&mut self, out: &mut Collector<'_>) {
        let test = &mut self.test;
        if std::mem::take(&mut test.is_open) {
            out.verdict(Verdict {
                test: &test.name,
                id: test.id,
                status: test.status,
                message: &test.message,
            });
        }
        test.message.clear();
    }

    /// Ends a test that no later line vouches for. One that showed no outcome is in no count.
    fn abandon(&mut self, out: &mut Collector<'_>) {
        if self.test.is_open && !self.test.has_ended && self.test.status == TestStatus::Passed {
            out.findings.open_test = Some((self.test.name.clone(), self.test.id));
            self.test.is_open = false;
        }
        self.close(out);
    }

    fn error(&mut self, text: &str, expected: bool) {
        self.test.status = self.test.status.max(super::status_of_error(text, expected));
        append(
            &mut self.test.message,
            text.strip_prefix("ERROR: ").unwrap_or(text),
        );
        self.in_error = true;
    }

    fn summary(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let shape = pattern!(
            r"^Executed (\d+) test\(s\) \((\d+) passed, (\d+) expected failures, (\d+) failed, (\d+) crashed, (\d+) disabled\)"
        );
        let numbers = shape.captures(line).map(|found| {
            found
                .extract::<6>()
                .1
                .map(|number| number.parse::<u32>().map(u64::from))
        });
        let Some(
            [
                Ok(total),
                Ok(passed),
                Ok(expected),
                Ok(failed),
                Ok(crashed),
                Ok(disabled),
            ],
        ) = numbers
        else {
            return false;
        };
        self.close(out);
        let (before, seen) = (self.settled, out.findings.counts);
        let not_run = total.saturating_sub(passed + expected + failed + crashed + disabled);
        self.settled = Counts {
            passed: before.passed + passed,
            expected_failures: before.expected_failures + expected,
            failed: before.failed + failed,
            crashed: before.crashed + crashed,
            skipped: before.skipped + not_run,
            disabled: before.disabled + disabled,
            listed: seen.listed,
        };
        // The summary is the authority, except that it cannot hide an error that the log shows.
        if self.settled.failed + self.settled.crashed < seen.failed + seen.crashed {
            (self.settled.failed, self.settled.crashed) = (seen.failed, seen.crashed);
            out.warn("the log shows more failed tests than its summary counts");
        }
        if not_run > 0 {
            let cause = format!(
                "{} did not run, which ArmCL counts as a failure; it skips a test whose asset file is missing",
                text::count(not_run, "test")
            );
            out.fault(Diagnosis::new(
                Code::TestsNotRun,
                cause,
                "give the assets folder after `--`, or leave those tests out with FILTER",
            ));
        }
        (out.findings.counts, out.findings.complete) = (self.settled, true);
        (self.has_started, self.has_header, self.example) = (false, false, Example::default());
        true
    }

    fn header(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let starts_run = line.starts_with("Version = ") && !self.in_error;
        if self.has_started && !starts_run {
            return false;
        }
        let known = pattern!(
            r"^(Version|CommandLine|Seed|Iterations|Threads|Dataset mode|CL_DEVICE_VERSION|cpu_has_\w+|CPU\d+) =(.*)$"
        );
        let Some((_, [key, value])) = line
            .contains(" =")
            .then(|| known.captures(line))
            .flatten()
            .map(|found| found.extract())
        else {
            return false;
        };
        if std::mem::take(&mut self.has_started) {
            self.abandon(out);
            self.lost_a_run = true;
        }
        super::header(key, value.trim(), out);
        (self.has_header, out.findings.complete) = (true, false);
        true
    }

    fn example_line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let parameter = pattern!(
            r"^(Threads|Target|Data type|Data layout|Tuner enabled\?|Cache enabled\?|Tuner mode|Tuner file|MLGO file|Fast math enabled\?|Data path|Image file|Labels file) :(.*)$"
        );
        let is_plain = !self.has_header && !self.has_started;
        if let Some((_, [key, value])) = line
            .contains(" :")
            .then(|| parameter.captures(line))
            .flatten()
            .map(|found| found.extract())
        {
            out.fact(key, value.trim());
            self.example.is_running |= is_plain;
            out.findings.complete = false;
        } else if is_plain && matches!(line, "Test passed" | "Test FAILED") {
            self.end_example(
                if line == "Test passed" {
                    TestStatus::Passed
                } else {
                    TestStatus::Failed
                },
                out,
            );
        } else if is_plain
            && let Some(name) = line
                .rsplit('/')
                .next()
                .filter(|name| name.starts_with("graph_") && !name.contains(' '))
        {
            self.example.name = Some(text::head(name, 200).into());
        } else if line.starts_with("usage: ") && self.test.is_open {
            // The framework still calls this a pass, with a time near zero.
            let cause = "the example printed its usage and did not run";
            out.fault(Diagnosis::new(
                Code::ExampleDeclined,
                cause,
                "take --help out of its arguments",
            ));
        } else {
            self.error_line(line);
            return false;
        }
        true
    }

    fn end_example(&mut self, status: TestStatus, out: &mut Collector<'_>) {
        let example = std::mem::take(&mut self.example);
        let message = if status == TestStatus::Passed {
            ""
        } else {
            &example.message
        };
        out.verdict(Verdict {
            test: example.name.as_deref().unwrap_or("example"),
            id: None,
            status,
            message,
        });
        out.findings.complete = status != TestStatus::Crashed;
        self.settled = out.findings.counts;
    }
}

fn listed(line: &str) -> Option<(u64, &str, &str)> {
    let (fields, name) = line.strip_prefix('[')?.split_once("] ")?;
    let (id, rest) = fields.split_once(", ")?;
    let (mode, status) = rest.split_once(", ")?;
    let is_listing = matches!(mode, "ALL" | "PRECOMMIT" | "NIGHTLY" | "DISABLED")
        && matches!(status, "ACTIVE" | "EXPECTED_FAILURE" | "DISABLED");
    is_listing.then_some((id.parse().ok()?, rest, name))
}

impl Parser for Pretty {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let line = line.trim_ascii();
        let was_in_error = std::mem::take(&mut self.in_error);
        if let Some(rest) = line.strip_prefix("Running [") {
            return self.start(rest, out);
        }
        if self.test.is_open {
            if let Some(text) = line.strip_prefix("ERROR: ") {
                self.error(text, false);
                return true;
            }
            if let Some(text) = line.strip_prefix("EXPECTED ERROR: ") {
                self.error(text, true);
                return true;
            }
            if let Some(text) = line.strip_prefix("INFO: ") {
                if super::is_missing_asset(text) {
                    self.test.status = self.test.status.max(TestStatus::Skipped);
                    append(&mut self.test.message, text);
                }
                return true;
            }
        }
        if let Some((name, statistics)) = measurement::split(line) {
            self.test.has_ended = true;
            if !out.drops_timings && out.has_room_for_measurement() {
                measurement::from_statistics(
                    self.test.is_open.then_some(&self.test.name),
                    name,
                    statistics,
                    out,
                );
            }
            return true;
        }
        if line.starts_with("Executed ") && self.summary(line, out) {
            return true;
        }
        if was_in_error && !line.starts_with("Rerun command: ") && !line.starts_with("Version = ") {
            append(&mut self.test.message, line);
            self.in_error = true;
            return true;
        }
        if let Some((id, state, test)) = listed(line) {
            out.verdict(Verdict {
                test,
                id: Some(id),
                status: TestStatus::Listed,
                message: state,
            });
            return true;
        }
        self.header(line, out) || self.example_line(line, out)
    }

    fn error_line(&mut self, line: &str) {
        let aborts = line.starts_with("terminate called ") || line.starts_with("terminating with ");
        self.example.has_aborted |= aborts;
        if aborts || line.starts_with("ERROR ") || line.trim_start().starts_with("what():") {
            append(
                &mut self.example.message,
                line.trim().trim_start_matches("ERROR "),
            );
        }
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        self.abandon(out);
        if self.example.is_running && self.example.has_aborted {
            self.end_example(TestStatus::Crashed, out);
        } else if self.example.is_running {
            out.findings.open_test = Some((
                self.example
                    .name
                    .clone()
                    .unwrap_or_else(|| "example".into()),
                None,
            ));
        }
        let findings = &mut out.findings;
        // Through two pipes, an example's verdict can arrive before its error text.
        if let Some(failure) = findings
            .failures
            .last_mut()
            .filter(|failure| failure.message.is_empty())
        {
            failure.message.clone_from(&self.example.message);
        }
        // A listing has no end marker.
        let is_listing = findings.counts.listed > 0
            || findings
                .facts
                .get("CommandLine")
                .is_some_and(|line| line.contains(" --list-tests"));
        findings.complete =
            (findings.complete || (is_listing && !self.has_started)) && !self.lost_a_run;
        measurement::label_wall_clocks(&mut findings.measurements);
        let said_neon = findings
            .facts
            .get("Target")
            .is_some_and(|target| target.eq_ignore_ascii_case("neon"));
        if said_neon
            && findings
                .measurements
                .iter()
                .any(|one| one.name.starts_with("OpenCLTimer/"))
        {
            out.warn(
                "the log says `Target : Neon`, yet OpenCL kernels were timed: the graph did not run where it says",
            );
        }
    }
}

#[cfg(test)]
#[path = "pretty_tests.rs"]
mod tests;
