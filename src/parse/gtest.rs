//! GoogleTest's console output.
//!
//! ```text
//! [==========] Running 2 tests from 1 test suite.
//! [ RUN      ] Sum.Passes
//! [       OK ] Sum.Passes (0 ms)
//! [ RUN      ] Sum.Fails
//! sum.cpp:4: Failure
//! [  FAILED  ] Sum.Fails (0 ms)
//! [==========] 2 tests from 1 test suite ran. (0 ms total)
//! [  PASSED  ] 1 test.
//! [  FAILED  ] 1 test, listed below:
//! [  FAILED  ] Sum.Fails
//! ```
//!
//! OpenCV's copy adds a test's parameters to its `RUN` line, and has two lines of its own, which
//! come before the test's `OK`:
//!
//! ```text
//! [     SKIP ] no such data file
//! [ PERFSTAT ]    (samples=10   mean=2.50   median=2.40   min=2.25   stddev=0.05 (2.0%))
//! ```

use super::findings::OpenTest;
use super::findings::append_line;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Better, Code, Counts, Diagnosis, Measurement, TestStatus};
use crate::support::text::pattern;
use std::mem;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "GoogleTest",
    reports: Reports::Tests,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<GtestParser>::default(),
};

/// Follows the runs in a log. There may be several, as with `--gtest_repeat`.
#[derive(Debug, Default)]
struct GtestParser {
    open_test: Option<String>,
    output: TestOutput,
    /// How many of this run's tests skipped themselves. The recap counts them as passed.
    self_skipped: u64,
    counts_before_run: Counts,
    has_started_a_run: bool,
    /// Whether the lines are the recap after a run's end, which gives totals and lists the failed
    /// tests again.
    is_in_recap: bool,
    /// Whether a run started before the one before it had ended.
    lost_a_run: bool,
}

/// What the open test has printed.
#[derive(Debug, Default)]
struct TestOutput {
    message: String,
    /// Whether it is skipped, whatever its `OK` will say.
    says_skipped: bool,
    iteration_time: Option<Measurement>,
}

impl TestOutput {
    fn read_line(&mut self, line: &str) {
        append_line(&mut self.message, line.trim());
        self.says_skipped |= pattern!(r"\[ +SKIP \]").is_match(line);
        if let Some(time) = iteration_time_in(line) {
            self.iteration_time = Some(time);
        }
    }
}

impl Parser for GtestParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let Some(TaggedLine { tag, text }) = TaggedLine::parse(line) else {
            self.read_untagged(line, collector);
            return false;
        };

        match tag {
            Tag::Run => self.start_test(text, collector),
            Tag::DoubleRule if text.contains(" ran.") => self.end_run(collector),
            Tag::DoubleRule => self.start_run(collector),
            _ if self.is_in_recap => self.read_recap(tag, text, collector),
            Tag::Ok => self.end_test(TestStatus::Passed, text, collector),
            Tag::Failed => self.end_test(TestStatus::Failed, text, collector),
            Tag::Skipped => self.end_test(TestStatus::Skipped, text, collector),
            Tag::Passed | Tag::SingleRule => {}
        }
        true
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        collector.findings.open_test = self.open_test.take().map(OpenTest::named);
        collector.findings.complete &= !self.lost_a_run;
    }
}

impl GtestParser {
    fn read_untagged(&mut self, line: &str, collector: &mut Collector<'_>) {
        if let Some(disabled) = disabled_count(line) {
            collector.findings.counts.disabled = disabled;
        }
        if self.open_test.is_some() {
            self.output.read_line(line);
        }
    }

    fn start_run(&mut self, collector: &mut Collector<'_>) {
        let counts = collector.findings.counts;
        let follows_a_run = self.has_started_a_run || counts.ran() > 0;
        self.lost_a_run |= follows_a_run && !self.is_in_recap;

        self.counts_before_run = counts;
        self.self_skipped = 0;
        self.has_started_a_run = true;
        self.is_in_recap = false;
        collector.findings.complete = false;
    }

    fn end_run(&mut self, collector: &mut Collector<'_>) {
        self.is_in_recap = true;
        collector.findings.complete = self.open_test.is_none();
    }

    fn start_test(&mut self, text: &str, collector: &mut Collector<'_>) {
        // A parallel runner, or a restart, starts the next test without ending this one.
        if let Some(unended) = self.open_test.replace(test_name(text).into()) {
            let message = "it gave no verdict";
            report_test(collector, &unended, TestStatus::Crashed, message);
        }
        self.output = TestOutput::default();
        self.is_in_recap = false;
        collector.findings.complete = false;
    }

    /// Gives the verdict that an `OK`, `FAILED` or `SKIPPED` line holds. `text` is like
    /// `Sum.Fails (0 ms)`, or `All/Sizes.AreSmall/1, where GetParam() = 20 (0 ms)`.
    fn end_test(&mut self, status: TestStatus, text: &str, collector: &mut Collector<'_>) {
        let name = test_name(text);
        let time_ms = time_in_ms(text);
        let is_verdict = match &self.open_test {
            Some(open_test) => open_test == name,
            // Without its time, the line was cut short, or a test printed it.
            None => time_ms.is_some(),
        };
        if !is_verdict {
            return;
        }

        self.open_test = None;
        let output = mem::take(&mut self.output);
        if status != TestStatus::Passed {
            report_test(collector, name, status, &output.message);
        } else if output.says_skipped {
            self.self_skipped += 1;
            report_test(collector, name, TestStatus::Skipped, &output.message);
        } else {
            report_test(collector, name, status, "");
            let whole_time = time_ms.map(|ms| Measurement::single("time", ms, "ms", Better::Lower));
            let times = output.iteration_time.into_iter().chain(whole_time);
            measure(name, times, collector);
        }
    }

    /// Raises the counts to the recap's totals, since `--gtest_brief` prints no line for a test
    /// that passes. A failure that only the recap shows is a fault.
    fn read_recap(&self, tag: Tag, text: &str, collector: &mut Collector<'_>) {
        let before = &self.counts_before_run;
        let counts = &mut collector.findings.counts;
        match (tag, leading_count(text)) {
            (Tag::Passed, Some(passed)) => {
                let really_passed = passed.saturating_sub(self.self_skipped);
                counts.passed = counts.passed.max(before.passed + really_passed);
            }
            (Tag::Skipped, Some(skipped)) => {
                counts.skipped = counts
                    .skipped
                    .max(before.skipped + skipped + self.self_skipped);
            }
            (Tag::Failed, _) if tells_of_unseen_failure(text, counts.failed - before.failed) => {
                collector.fault(Diagnosis::new(
                    Code::TestsFailed,
                    format!("something failed outside the tests shown: {text}"),
                    "read its output for a failure in a suite's set-up or tear-down",
                ));
            }
            _ => {}
        }
    }
}

/// Whether a `FAILED` line of the recap means more than the run's failed tests explain.
fn tells_of_unseen_failure(text: &str, failures_seen: u64) -> bool {
    failures_seen == 0
        || text.contains("SetUpTestSuite")
        || leading_count(text).is_some_and(|count| count > failures_seen)
}

/// What stands between the brackets.
#[derive(Debug, Clone, Copy)]
enum Tag {
    /// `==========`, at the start and the end of a run.
    DoubleRule,
    /// `----------`, around a suite.
    SingleRule,
    Run,
    Ok,
    Failed,
    Skipped,
    Passed,
}

/// `[ TAG ] text`
struct TaggedLine<'a> {
    tag: Tag,
    text: &'a str,
}

impl<'a> TaggedLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        // A test's own output may lack its line break, so a tag can stand anywhere.
        let tagged = pattern!(r"\[ *(={10}|-{10}|RUN|OK|FAILED|SKIPPED|PASSED) *\] (.*)$");
        let (_, [word, text]) = tagged.captures(line.trim_end())?.extract();
        let tag = match word {
            "==========" => Tag::DoubleRule,
            "RUN" => Tag::Run,
            "OK" => Tag::Ok,
            "FAILED" => Tag::Failed,
            "SKIPPED" => Tag::Skipped,
            "PASSED" => Tag::Passed,
            _ => Tag::SingleRule,
        };
        Some(Self { tag, text })
    }
}

fn is_telltale(line: &str) -> bool {
    let run_or_test =
        pattern!(r"^\s*\[(?:={10}\] (?:Running )?\d+ tests? from| RUN +\] \S| +OK \] \S)");
    run_or_test.is_match(line)
}

fn disabled_count(line: &str) -> Option<u64> {
    let notice = pattern!(r"YOU HAVE (\d{1,9}) DISABLED");
    let groups = notice.captures(line)?;
    Some(groups[1].parse().unwrap_or_default())
}

/// The name at the start of `text`, without the parameters and the time that may follow it.
fn test_name(text: &str) -> &str {
    text.split([' ', ',']).next().unwrap_or_default()
}

/// The statistics of a `PERFSTAT` line, which are in milliseconds.
fn iteration_time_in(line: &str) -> Option<Measurement> {
    let statistics =
        pattern!(r"\[ PERFSTAT \] +\(samples=\d+ +mean=(\S+) +median=(\S+) +min=(\S+) +stddev");
    let (_, numbers) = statistics.captures(line)?.extract();
    let [mean, median, min] =
        numbers.map(|number| number.parse().ok().filter(|time: &f64| time.is_finite()));
    Some(Measurement {
        name: "iteration time".into(),
        unit: "ms".into(),
        better: Some(Better::Lower),
        mean,
        median,
        min,
        ..Measurement::default()
    })
}

/// Adds a passed test's times, of which the first is its figure.
fn measure(test: &str, times: impl Iterator<Item = Measurement>, collector: &mut Collector<'_>) {
    for (index, time) in times.enumerate() {
        collector.measure(Measurement {
            test: Some(test.into()),
            primary: index == 0 && !collector.drops_timings,
            // The harness rounds its times, so that of a quick test is zero.
            may_be_zero: true,
            ..time
        });
    }
}

fn time_in_ms(text: &str) -> Option<f64> {
    let trailing_time = pattern!(r"\((\d+) ms\)$");
    trailing_time.captures(text)?[1].parse().ok()
}

/// The 2 of `2 tests, listed below:`. It must fit 32 bits, so that sums cannot overflow.
fn leading_count(text: &str) -> Option<u64> {
    let count: u32 = text.split(' ').next()?.parse().ok()?;
    Some(count.into())
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::{counts, failed_tests, is_sound, read};

    const OPENCV_LOG: &str = "\
        [==========] Running 4 tests from 1 test case.\n\
        [ RUN      ] Blur.Box/0, where GetParam() = (3, 8UC1)\n\
        [ PERFSTAT ]    (samples=10   mean=2.50   median=2.40   min=2.25   stddev=0.05 (2.0%))\n\
        [       OK ] Blur.Box/0 (31 ms)\n\
        [ RUN      ] Blur.Box/1, where GetParam() = (5, 8UC1)\n\
        [     SKIP ] no such data file\n\
        [       OK ] Blur.Box/1 (0 ms)\n\
        [ RUN      ] Blur/0.Typed, where TypeParam = float\n\
        [     SKIP ] \n\
        [  FAILED  ] Blur/0.Typed, where TypeParam = float (2 ms)\n\
        [ RUN      ] Blur.Plain\n\
        [       OK ] Blur.Plain (4 ms)\n\
        [==========] 4 tests from 1 test case ran. (37 ms total)\n\
        [  PASSED  ] 3 tests.\n\
        [  FAILED  ] 1 test, listed below:\n";

    #[test]
    fn opencvs_skips_and_parameters_are_understood_in_each_run() {
        let findings = read(Format::Gtest, &OPENCV_LOG.repeat(2));

        assert_eq!(counts(&findings), "4 passed, 2 failed, 2 skipped");
        assert!(is_sound(&findings));
        assert_eq!(failed_tests(Format::Gtest, OPENCV_LOG), ["Blur/0.Typed"]);
    }

    #[test]
    fn the_figure_of_a_performance_test_is_its_iteration() {
        let measurements = read(Format::Gtest, OPENCV_LOG).measurements;

        let figures: Vec<_> = measurements
            .iter()
            .filter(|time| time.primary)
            .map(|time| (time.test.as_deref().unwrap(), time.mean.unwrap()))
            .collect();
        assert_eq!(figures, [("Blur.Box/0", 2.5), ("Blur.Plain", 4.0)]);
    }

    #[test]
    fn a_failure_in_the_tear_down_counts() {
        let log = "[ RUN      ] A.b\n\
                   x[       OK ] A.b (1 ms)\n\
                   [==========] 1 test from 1 test suite ran. (1 ms total)\n\
                   [  PASSED  ] 1 test.\n\
                   [  FAILED  ] 0 tests, listed below:\n";
        let findings = read(Format::Gtest, log);

        assert_eq!(counts(&findings), "1 passed");
        assert!(!is_sound(&findings));
    }
}
