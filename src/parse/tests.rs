//! What every format must do, and the helpers for each parser's own tests.

use super::{Findings, Format, OutputEnd, ParsedVerdict, Reader, ReaderOptions};
use crate::event::Stream;
use crate::record::{Measurement, TestStatus};
use crate::support::text;
use proptest::prelude::*;
use proptest::sample::Index;

/// What a parser finds in a saved log.
pub(super) fn read(format: Format, log: &str) -> Findings {
    read_verdicts(format, log, &mut |_| {})
}

/// The names of the tests that fail in a saved log.
pub(super) fn failed_tests(format: Format, log: &str) -> Vec<String> {
    let mut names = Vec::new();
    read_verdicts(format, log, &mut |verdict| {
        if verdict.is_failure() {
            names.push(verdict.test.into());
        }
    });
    names
}

fn read_verdicts(
    format: Format,
    log: &str,
    on_verdict: &mut dyn FnMut(&ParsedVerdict<'_>),
) -> Findings {
    let options = ReaderOptions {
        format: Some(format),
        is_saved_log: true,
        ..ReaderOptions::default()
    };
    let mut reader = Reader::new(options, on_verdict);
    reader.feed(Stream::Stdout, log.as_bytes());
    reader.finish().findings
}

/// Such as `2 passed, 1 failed`.
pub(super) fn counts(findings: &Findings) -> String {
    let counts = findings.counts;
    let by_status = [
        (TestStatus::Passed, counts.passed),
        (TestStatus::Failed, counts.failed),
        (TestStatus::Crashed, counts.crashed),
        (TestStatus::Skipped, counts.skipped),
    ];
    let phrases: Vec<String> = by_status
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(status, count)| format!("{count} {}", status.word()))
        .collect();
    phrases.join(", ")
}

/// Whether the counts tell all: the log is complete, and nothing went wrong outside its tests.
pub(super) fn is_sound(findings: &Findings) -> bool {
    findings.complete && findings.faults.is_empty()
}

pub(super) fn has_only_finite_means(findings: &Findings) -> bool {
    let measurements = findings.measurements.iter();
    measurements
        .filter_map(|measurement| measurement.mean)
        .all(f64::is_finite)
}

/// The start of `log`, cut at a random place.
pub(super) fn cut_short(log: &str, place: Index) -> &str {
    text::head(log, place.index(log.len()))
}

macro_rules! recorded {
    ($name:literal) => {
        include_str!(concat!("../../tests/fixtures/suites/", $name))
    };
}

const PLAIN_JSON: &str = r#"{"execution_time": 1.25, "state": {"n": [10, 20], "s": "a,}\""}, "z": 345}
"#;

const LOGS: [(Format, &str); 8] = [
    (Format::Ckw, recorded!("ckw.log")),
    (Format::Cts, recorded!("cts-image-streams-2d.log")),
    (Format::Ocltst, recorded!("ocltst-memcombine.log")),
    (Format::Clpeak, recorded!("clpeak-h100.log")),
    (Format::Gtest, recorded!("gtest.log")),
    (Format::GoogleBenchmark, recorded!("google-benchmark.json")),
    (Format::GoogleBenchmark, recorded!("google-benchmark.log")),
    (Format::Json, PLAIN_JSON),
];

/// The start of some line of a log, with or without a line break after it.
#[derive(Debug)]
struct Fragment {
    line: Index,
    length: u8,
    ending: &'static str,
}

fn fragments() -> impl Strategy<Value = Vec<Fragment>> {
    let endings = prop::sample::select(vec!["\n", "é"]);
    let fragment = (any::<Index>(), any::<u8>(), endings);
    let fragment = fragment.prop_map(|(line, length, ending)| Fragment {
        line,
        length,
        ending,
    });
    prop::collection::vec(fragment, 0..40)
}

fn is_start_of(part: &Measurement, whole: &Measurement) -> bool {
    part.test == whole.test && part.name == whole.name && whole.samples.starts_with(&part.samples)
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn a_cut_log_invents_no_number_and_no_pass(index in 0..LOGS.len(), cut in any::<Index>()) {
        let (format, log) = LOGS[index];
        let whole = read(format, log);
        let part = read(format, cut_short(log, cut));

        prop_assert!(part.counts.passed <= whole.counts.passed);
        prop_assert!(part.counts.failed <= whole.counts.failed);
        for measurement in &part.measurements {
            let is_real = whole.measurements.iter().any(|real| is_start_of(measurement, real));
            prop_assert!(is_real, "{measurement:?}");
        }

        // Google Benchmark's table has no end marker, so a cut between its lines does not show.
        let is_table = log.contains("Iterations");
        if part.complete && !is_table {
            prop_assert_eq!(part.counts.ran(), whole.counts.ran());
        }
    }

    #[test]
    fn shuffled_and_spliced_lines_never_panic(index in 0..LOGS.len(), fragments in fragments()) {
        let (format, log) = LOGS[index];
        let lines: Vec<&str> = log.lines().collect();
        let mut spliced = String::new();
        for fragment in fragments {
            let line = lines[fragment.line.index(lines.len())];
            spliced += text::head(line, fragment.length.into());
            spliced += fragment.ending;
        }

        prop_assert!(has_only_finite_means(&read(format, &spliced)));
    }
}

#[test]
fn a_death_blames_the_open_test_only_when_told_to() {
    let blamed = read_killed_in_test(OutputEnd::BlamesOpenTest("killed"));
    assert_eq!(counts(&blamed), "1 crashed");
    assert_eq!(blamed.failure_messages[0], "killed");

    let unblamed = read_killed_in_test(OutputEnd::BlamesNoTest);
    assert_eq!(counts(&unblamed), "");
}

/// The output stops in the middle of the line that would have passed the test.
fn read_killed_in_test(end: OutputEnd<'_>) -> Findings {
    let options = ReaderOptions {
        format: Some(Format::Gtest),
        ..ReaderOptions::default()
    };
    let mut ignore = |_: &ParsedVerdict<'_>| {};
    let mut reader = Reader::new(options, &mut ignore);
    reader.feed(Stream::Stdout, b"[ RUN      ] A.b\n[       OK ] A.b");
    reader.finish_at(end).findings
}

#[test]
fn a_filter_selects_just_its_test() {
    assert_eq!(Format::Gtest.filter_for("A.b/1"), "A.b/1");
    assert_eq!(
        Format::Armcl.filter_for("CL/A@x=(1.5)"),
        r"^CL/A@x=\(1\.5\)$"
    );
}
