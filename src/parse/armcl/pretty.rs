//! The pretty printer of ArmCL's framework, its listings, and the plain examples.
//!
//! ```text
//! Version = arm_compute_version=v24.11 Build options: {...}
//! Iterations = 10
//! Running [0] 'CL/Scale/RunSmall'
//!   Wall clock/Wall clock time:    AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, MAX=4.0000 ms
//! Running [1] 'CL/Scale/RunLarge'
//! ERROR: ERROR: Expectation failed
//! Executed 2 test(s) (1 passed, 0 expected failures, 1 failed, 0 crashed, 0 disabled)
//! ```
//!
//! No line says that a test has passed: it has if it shows no error before the next one starts.

use super::example::PlainExample;
use super::grammar::{self, ListingLine, MeasurementLine, PrintedSetting};
use super::summary::RunSummary;
use super::{PRODUCER, TestError, collect_header_entry, is_missing_asset, measurement, statistics};
use crate::parse::findings::OpenTest;
use crate::parse::findings::append_line;
use crate::parse::{Collector, FilterSyntax, Findings, FormatSpec, ParsedVerdict, Parser, Reports};
use crate::record::{Code, Counts, Diagnosis, TestStatus};
use std::mem;

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: PRODUCER,
    reports: Reports::Tests,
    filter: FilterSyntax::Regex,
    is_telltale: grammar::is_telltale,
    new_parser: || Box::<PrettyParser>::default(),
};

/// Follows the runs in a log, of which there may be several.
#[derive(Debug, Default)]
struct PrettyParser {
    phase: RunPhase,
    test: CurrentTest,
    example: PlainExample,
    /// Whether the last line was part of an error, which the next line may continue.
    is_in_error: bool,
    counts_before_run: Counts,
    /// Whether a run started before the one before it had given its summary.
    lost_a_run: bool,
}

/// How far a run of the framework has got.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum RunPhase {
    /// No run has started, or the last has ended. Only here can a plain example run.
    #[default]
    Outside,
    Header,
    Tests,
}

/// The test that started last. Its buffers serve every test, so that a test allocates nothing.
#[derive(Debug, Default)]
struct CurrentTest {
    /// Whether it still waits for its verdict.
    is_open: bool,
    id: Option<u64>,
    name: String,
    status: TestStatus,
    message: String,
    /// Measurements are printed after a test has ended.
    has_measurements: bool,
}

impl Parser for PrettyParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        // Measurements are indented, and in a long log every other line is one.
        let may_be_prose = !line.starts_with("  ");
        let line = line.trim_ascii();
        let follows_error = mem::take(&mut self.is_in_error);

        if let Some(id_and_name) = line.strip_prefix("Running [") {
            return self.start_test(id_and_name, collector);
        }
        if may_be_prose && !follows_error && grammar::is_plain_prose(line) {
            return false;
        }
        if self.test.is_open && self.read_test_message(line) {
            return true;
        }

        if let Some(measurement) = MeasurementLine::parse(line) {
            self.read_measurement(&measurement, collector);
        } else if let Some(summary) = RunSummary::parse(line) {
            self.end_run(&summary, collector);
        } else if follows_error && can_continue_error(line) {
            append_line(&mut self.test.message, line);
            self.is_in_error = true;
        } else if let Some(test) = ListingLine::parse(line) {
            report_listed(&test, collector);
        } else {
            return self.read_header(line, collector) || self.read_example_line(line, collector);
        }
        true
    }

    fn ignores(&self, lines: &str) -> bool {
        !self.is_in_error && grammar::is_all_plain_prose(lines)
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.example.read_stderr_line(line);
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        self.test.abandon(collector);
        self.finish_example(collector);

        // A listing has no end marker.
        let findings = &mut collector.findings;
        findings.complete |= is_listing(findings) && self.phase != RunPhase::Tests;
        findings.complete &= !self.lost_a_run;

        measurement::label_wall_clocks(&mut findings.measurements);
        if timed_opencl_on_neon(findings) {
            collector.warn(
                "the log says `Target : Neon`, yet OpenCL kernels were timed: \
                 the graph did not run where it says",
            );
        }
    }
}

impl PrettyParser {
    /// Takes the rest of a `Running [` line, such as `3] 'CL/Scale/RunSmall'`, and starts that
    /// test. Returns whether the line had that shape.
    fn start_test(&mut self, id_and_name: &str, collector: &mut Collector<'_>) -> bool {
        let Some((id, name)) = grammar::id_and_name(id_and_name) else {
            return false;
        };

        self.test.close(collector);
        self.test.open(id.parse().ok(), name);
        self.phase = RunPhase::Tests;
        collector.findings.complete = false;
        true
    }

    /// Returns whether `line` is an `ERROR:` or `INFO:` message of the open test.
    fn read_test_message(&mut self, line: &str) -> bool {
        if let Some(error) = error_in(line) {
            self.test.add_message(error.status(), error.message());
            self.is_in_error = true;
        } else if let Some(info) = line.strip_prefix("INFO: ") {
            if is_missing_asset(info) {
                self.test.add_message(TestStatus::Skipped, info);
            }
        } else {
            return false;
        }
        true
    }

    fn read_measurement(&mut self, line: &MeasurementLine<'_>, collector: &mut Collector<'_>) {
        self.test.has_measurements = true;
        if !collector.drops_timings && collector.accepts_measurements() {
            let test = self.test.is_open.then_some(self.test.name.as_str());
            statistics::collect(test, line, collector);
        }
    }

    fn end_run(&mut self, summary: &RunSummary, collector: &mut Collector<'_>) {
        self.test.close(collector);
        summary.settle(self.counts_before_run, collector);
        collector.findings.complete = true;

        self.counts_before_run = collector.findings.counts;
        self.phase = RunPhase::Outside;
        self.example = PlainExample::default();
    }

    /// Keeps a setting of the framework, such as `Iterations = 10`. Returns whether `line` is one.
    fn read_header(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        // A test may print lines such as `Seed = 1`. Among tests, only a new run has a header.
        let is_among_tests = self.phase == RunPhase::Tests;
        if is_among_tests && !starts_run(line) {
            return false;
        }
        let Some(entry) = PrintedSetting::of_framework(line) else {
            return false;
        };

        if is_among_tests {
            self.test.abandon(collector);
            self.lost_a_run = true;
        }
        collect_header_entry(entry.key, entry.value, collector);
        self.phase = RunPhase::Header;
        collector.findings.complete = false;
        true
    }

    /// Takes a line of an example, which may run by itself ("plain") or as a test of the framework.
    /// Returns whether `line` is one.
    fn read_example_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let is_plain = self.phase == RunPhase::Outside;
        if let Some(parameter) = PrintedSetting::of_graph(line) {
            collector.fact(parameter.key, parameter.value);
            collector.findings.complete = false;
            self.example.is_running |= is_plain;
        } else if is_plain && let Some(status) = PlainExample::verdict_in(line) {
            self.end_example(status, collector);
        } else if is_plain && let Some(name) = grammar::example_name(line) {
            self.example.set_name(name);
        } else if self.test.is_open && line.starts_with("usage: ") {
            // The framework still calls this a pass, with a time near zero.
            collector.fault(Diagnosis::new(
                Code::ExampleDeclined,
                "the example printed its usage and did not run",
                "take --help out of its arguments",
            ));
        } else {
            // A saved log may have stderr mixed in.
            self.example.read_stderr_line(line);
            return false;
        }
        true
    }

    fn end_example(&mut self, status: TestStatus, collector: &mut Collector<'_>) {
        mem::take(&mut self.example).report(status, collector);
        collector.findings.complete = status != TestStatus::Crashed;
        self.counts_before_run = collector.findings.counts;
    }

    fn finish_example(&mut self, collector: &mut Collector<'_>) {
        if self.example.is_running && self.example.has_aborted {
            self.end_example(TestStatus::Crashed, collector);
        } else if self.example.is_running {
            collector.findings.open_test = Some(OpenTest::named(self.example.name()));
        }

        // An example's verdict, on stdout, can arrive before its error text, on stderr.
        if let Some(message) = collector.findings.failure_messages.last_mut()
            && message.is_empty()
        {
            message.clone_from(&self.example.errors);
        }
    }
}

impl CurrentTest {
    fn open(&mut self, id: Option<u64>, name: &str) {
        self.is_open = true;
        self.id = id;
        name.clone_into(&mut self.name);
        self.status = TestStatus::Passed;
        self.has_measurements = false;
    }

    /// Adds `text` to the test's message. Of all the statuses that a test gets, the gravest stands.
    fn add_message(&mut self, status: TestStatus, text: &str) {
        self.status = self.status.max(status);
        append_line(&mut self.message, text);
    }

    /// Gives the verdict, once a later line shows that the test has ended.
    fn close(&mut self, collector: &mut Collector<'_>) {
        if self.is_open {
            self.is_open = false;
            collector.verdict(ParsedVerdict {
                test: &self.name,
                id: self.id,
                status: self.status,
                message: &self.message,
            });
        }
        self.message.clear();
    }

    /// Ends a test when no later line shows that it finished. If it printed neither an error nor a
    /// measurement, it gets no verdict and is left as the findings' open test.
    fn abandon(&mut self, collector: &mut Collector<'_>) {
        let showed_outcome = self.has_measurements || self.status != TestStatus::Passed;
        if self.is_open && !showed_outcome {
            collector.findings.open_test = Some(OpenTest {
                name: self.name.clone(),
                id: self.id,
            });
            self.is_open = false;
        }
        self.close(collector);
    }
}

fn error_in(line: &str) -> Option<TestError<'_>> {
    let after_expected = line.strip_prefix("EXPECTED ");
    Some(TestError {
        text: after_expected.unwrap_or(line).strip_prefix("ERROR: ")?,
        is_expected: after_expected.is_some(),
    })
}

fn can_continue_error(line: &str) -> bool {
    !line.starts_with("Rerun command: ") && !starts_run(line)
}

fn starts_run(line: &str) -> bool {
    line.starts_with("Version = ")
}

fn report_listed(test: &ListingLine<'_>, collector: &mut Collector<'_>) {
    collector.verdict(ParsedVerdict {
        test: test.name,
        id: Some(test.id),
        status: TestStatus::Listed,
        message: test.mode_and_status,
    });
}

/// Whether the output is a list of tests. If that list is empty, only the command line shows it.
fn is_listing(findings: &Findings) -> bool {
    let command_line = findings.facts.get("CommandLine");
    findings.counts.listed > 0 || command_line.is_some_and(|line| line.contains(" --list-tests"))
}

fn timed_opencl_on_neon(findings: &Findings) -> bool {
    let target = findings.facts.get("Target");
    let says_neon = target.is_some_and(|target| target.eq_ignore_ascii_case("neon"));
    let mut measurements = findings.measurements.iter();
    says_neon && measurements.any(|measured| measurement::is_opencl_kernel_time(&measured.name))
}

#[cfg(test)]
#[path = "pretty_tests.rs"]
mod tests;
