//! Khronos's OpenCL conformance suites, with the old harness or the new.
//!
//! ```text
//! Requesting Default device based on command line for platform index 0 and device index 0
//! Compute Device Name = Mali-G78, Compute Device Vendor = ARM, Compute Device Version = OpenCL 3.0
//! 1D...
//! 1D passed
//! 2D...
//! [CL_RGBA CL_FLOAT   4] - CL_FILTER_NEAREST
//! ERROR: Sample 3 did not validate
//! FAILED: [CL_RGBA CL_FLOAT   4] - CL_FILTER_NEAREST
//! 2D FAILED
//! FAILED 1 of 2 sub-tests.
//! FAILED 1 of 2 tests.
//! ```
//!
//! The oldest harness tries image formats outside any test. Each format is then a test.

mod grammar;
mod open_test;
#[cfg(test)]
mod tests;
mod total;

use super::findings::append_line;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::parse::findings::OpenTest;
use crate::record::{Code, Counts, Diagnosis, TestStatus};
use grammar::ImageFormatLine;
use open_test::CtsTest;
use std::mem;
use total::Total;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "OpenCL CTS",
    reports: Reports::Tests,
    filter: FilterSyntax::Name,
    is_telltale: grammar::is_telltale,
    new_parser: || Box::<CtsParser>::default(),
};

/// Follows the suites in a log, of which there may be several.
#[derive(Debug, Default)]
struct CtsParser {
    open_test: Option<CtsTest>,
    /// The image format that is being tried outside any test.
    open_image_format: Option<String>,
    /// The errors printed outside any test, which explain an image format's failure.
    loose_errors: String,
    counts_before_suite: Counts,
    /// Verdicts that the harness overruled with a failure. Its total holds both.
    counted_twice: Counts,
    /// The suite's total of sub-tests, if it says that some failed.
    failed_sub_tests: Option<String>,
    /// Whether the lines are the names of tests, as `--help` prints them.
    is_listing: bool,
    is_in_suite: bool,
    /// Whether a suite started before the one before it had given its total.
    lost_a_suite: bool,
}

impl Parser for CtsParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let line = line.trim();
        if grammar::starts_suite(line) {
            self.start_suite(collector);
        }

        if self.read_verdict(line) {
            return true;
        }

        if let Some(image_format) = ImageFormatLine::parse(line) {
            self.read_image_format(image_format, collector);
        } else if let Some(total) = Total::parse(line) {
            self.read_total(&total, collector);
        } else if let Some(mut measurement) = grammar::performance_number(line) {
            measurement.test = self.open_test.as_ref().map(|test| test.name.clone());
            collector.measure(measurement);
        } else if let Some(name) = self.starting_test(line) {
            self.end_test(collector);
            self.open_test = Some(CtsTest::new(name));
            collector.findings.complete = false;
        } else if let Some(test) = &mut self.open_test {
            test.keep_output(line);
            if test.verdict().is_none() && grammar::fails_test_without_verdict(line) {
                self.end_test(collector);
            }
            return false;
        } else {
            return self.read_outside_test(line, collector);
        }
        true
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        if let Some(name) = self.open_image_format.take() {
            collector.findings.open_test = Some(OpenTest::named(name));
        }
        self.abandon_test(collector);
        collector.findings.complete &= !self.lost_a_suite;
    }
}

impl CtsParser {
    fn start_suite(&mut self, collector: &mut Collector<'_>) {
        self.lost_a_suite |= self.is_in_suite;
        self.is_in_suite = true;
        self.abandon_test(collector);
        self.counted_twice = Counts::default();
        collector.findings.complete = false;
    }

    fn end_suite(&mut self, collector: &mut Collector<'_>) {
        self.is_in_suite = false;
        collector.findings.complete = true;
    }

    /// Returns whether `line` gives the open test a verdict, or takes one back.
    fn read_verdict(&mut self, line: &str) -> bool {
        let Some(test) = &mut self.open_test else {
            return false;
        };
        if let Some(overruled) = test.read_late_failure(line) {
            *self.counted_twice.count_mut(overruled) += 1;
            return true;
        }
        test.read_verdict(line)
    }

    /// The test that `line` starts. Until the open test has a verdict, such a line is its own.
    fn starting_test<'a>(&self, line: &'a str) -> Option<&'a str> {
        let open_test = self.open_test.as_ref();
        if open_test.is_some_and(|test| test.verdict().is_none()) {
            return None;
        }
        grammar::starting_test(line)
    }

    /// The harness has moved on. A test that never said that it passed has failed.
    fn end_test(&mut self, collector: &mut Collector<'_>) {
        if let Some(test) = self.open_test.take() {
            let status = test.verdict().unwrap_or(TestStatus::Failed);
            test.report(status, collector);
        }
    }

    /// The suite's output stops in a test, or just after it.
    fn abandon_test(&mut self, collector: &mut Collector<'_>) {
        let Some(test) = self.open_test.take() else {
            return;
        };
        match test.verdict_without_sequel() {
            Some(status) => test.report(status, collector),
            None => collector.findings.open_test = Some(OpenTest::named(test.name)),
        }
    }

    fn read_image_format(&mut self, line: ImageFormatLine, collector: &mut Collector<'_>) {
        if let Some(test) = &mut self.open_test {
            test.add_image_format(line);
            return;
        }

        match line {
            ImageFormatLine::Trying(name) => {
                self.pass_open_image_format(collector);
                self.open_image_format = Some(name);
            }
            ImageFormatLine::Failed(name) => {
                self.open_image_format = None;
                report_test(collector, &name, TestStatus::Failed, &self.loose_errors);
            }
        }
        self.loose_errors.clear();
    }

    /// No line says that an image format has passed: it has if the harness moves on without a
    /// failure.
    fn pass_open_image_format(&mut self, collector: &mut Collector<'_>) {
        if let Some(name) = self.open_image_format.take() {
            report_test(collector, &name, TestStatus::Passed, "");
        }
    }

    fn read_total(&mut self, total: &Total<'_>, collector: &mut Collector<'_>) {
        self.end_test(collector);
        self.pass_open_image_format(collector);
        if total.is_of_sub_tests {
            self.failed_sub_tests = total.says_failed().then(|| total.text.into());
            return;
        }

        let before = self.counts_before_suite;
        let counted_twice = mem::take(&mut self.counted_twice);
        total.raise_counts(&mut collector.findings.counts, &before, &counted_twice);
        if let Some(sub_total) = self.failed_sub_tests.take()
            && collector.findings.counts.failed == before.failed
        {
            collector.fault(Diagnosis::new(
                Code::TestsFailed,
                format!("every test passed, yet the harness says `{sub_total}`"),
                "read its output",
            ));
        }

        self.counts_before_suite = collector.findings.counts;
        self.end_suite(collector);
    }

    /// Takes a line that comes while no test is open. Returns whether it belongs to the format.
    fn read_outside_test(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        if let Some(facts) = grammar::device_facts(line) {
            for (name, value) in facts {
                collector.fact(name, value);
            }
        } else if line == "Test names:" {
            self.is_listing = true;
            collector.findings.complete = true;
        } else if self.is_listing && grammar::is_listed_name(line) {
            report_test(collector, line, TestStatus::Listed, "");
        } else if line.starts_with("Device does not support images") {
            report_test(collector, "images", TestStatus::Skipped, line);
            self.end_suite(collector);
        } else {
            if grammar::looks_like_error(line) {
                append_line(&mut self.loose_errors, line);
            }
            return grammar::is_telltale(line);
        }
        true
    }
}
