//! Tests of the parser for ArmCL's pretty printer, on logs made up for them.

use crate::parse::Format;
use crate::parse::tests::{cut_short, has_only_finite_means, read};
use crate::record::{Counts, Measurement, TestStatus};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// What a test may print, and the status that this gives it.
const OUTPUTS: [(&str, TestStatus); 8] = {
    use TestStatus::{Crashed, ExpectedFailure, Failed, Passed, Skipped};
    [
        ("", Passed),
        ("INFO: CONTEXT:\n  id = 3\n", Passed),
        ("ERROR: ERROR: Bad value\nCONTEXT:\n  Seed = 1\n\n", Failed),
        ("ERROR: in run src/x.cpp:1: broken\n", Crashed),
        ("ERROR: ERROR: Received unknown exception\n", Crashed),
        ("EXPECTED ERROR: ERROR: known\n", ExpectedFailure),
        ("EXPECTED ERROR: in run: known\n", Crashed),
        ("INFO: Could not load image file: a.ppm\n", Skipped),
    ]
};

/// Pieces of the grammar, to be put together in orders that make no sense.
const FRAGMENTS: &[&str] = &[
    "Running [",
    "1",
    "] '",
    "'",
    "\n",
    "ERROR: ",
    "AVG=",
    "MEDIAN=",
    "a/b:",
    "OpenCLTimer/",
    " GWS[",
    "#",
    "é",
    ", ",
    "nan",
    " ms",
    "Executed 99999999999999999999 test(s) (",
    "Version = ",
    "Test passed",
    "Target : ",
    "[1, ALL, ACTIVE] ",
    "=",
];

/// One test of a made-up log.
#[derive(Debug)]
struct LoggedTest {
    name: String,
    output: &'static str,
    status: TestStatus,
    time_us: f64,
}

fn logged_tests() -> impl Strategy<Value = Vec<LoggedTest>> {
    let awkward_name = "CL/[A-Za-z/@=:,;' é]{1,20}x";
    let parts = (awkward_name, select(OUTPUTS.to_vec()), any::<u32>());
    let test = parts.prop_map(|(name, (output, status), time)| LoggedTest {
        name,
        output,
        status,
        time_us: f64::from(time) + 0.5,
    });
    prop::collection::vec(test, 1..12)
}

fn counts_of(tests: &[LoggedTest]) -> Counts {
    let mut counts = Counts::default();
    for test in tests {
        *counts.count_mut(test.status) += 1;
    }
    counts
}

fn log_without_summary(tests: &[LoggedTest]) -> String {
    let mut log = String::from("Seed = 1\nIterations = 1\n");
    for (id, test) in tests.iter().enumerate() {
        log += &format!("Running [{id}] '{}'\n", test.name);
        log += test.output;
        log += &format!(
            "  Wall clock/Wall clock time:    AVG={:.4} us\n",
            test.time_us
        );
    }
    log
}

fn log_of(tests: &[LoggedTest]) -> String {
    log_without_summary(tests) + &summary_of(counts_of(tests))
}

fn summary_of(counts: Counts) -> String {
    format!(
        "Executed {} test(s) ({} passed, {} expected failures, {} failed, {} crashed, 0 disabled) \
         in 1 second(s)\n",
        counts.total(),
        counts.passed,
        counts.expected_failures,
        counts.failed,
        counts.crashed
    )
}

fn summary_of_one_pass() -> String {
    summary_of(Counts {
        passed: 1,
        ..Counts::default()
    })
}

fn wall_clock_with(statistics: &str) -> Measurement {
    let log = format!("Wall clock/Wall clock time: {statistics}\n");
    read(Format::Armcl, &log).measurements.remove(0)
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn a_generated_log_reads_back(tests in logged_tests()) {
        let findings = read(Format::Armcl, &log_of(&tests));

        prop_assert!(findings.complete);
        prop_assert!(findings.warnings.is_empty());
        prop_assert_eq!(findings.counts, counts_of(&tests));
        prop_assert_eq!(findings.measurements.len(), tests.len());
        for (measurement, test) in findings.measurements.iter().zip(&tests) {
            prop_assert_eq!(measurement.test.as_ref(), Some(&test.name));
            prop_assert_eq!(measurement.mean, Some(test.time_us));
        }
    }

    #[test]
    fn the_counts_do_not_need_the_summary(tests in logged_tests()) {
        let findings = read(Format::Armcl, &log_without_summary(&tests));

        prop_assert!(!findings.complete);
        prop_assert_eq!(findings.counts, counts_of(&tests));
    }

    #[test]
    fn a_cut_log_invents_nothing(tests in logged_tests(), cut in any::<Index>()) {
        let log = log_of(&tests);
        let (before_last_count, _) = log.rsplit_once("disabled)").unwrap();
        let whole = read(Format::Armcl, &log);
        let part = read(Format::Armcl, cut_short(before_last_count, cut));

        prop_assert!(!part.complete);
        prop_assert!(part.counts.passed <= whole.counts.passed);
        prop_assert!(whole.measurements.starts_with(&part.measurements));
    }

    #[test]
    fn fragments_in_any_order_never_panic(parts in prop::collection::vec(select(FRAGMENTS), 0..30)) {
        prop_assert!(has_only_finite_means(&read(Format::Armcl, &parts.concat())));
    }
}

#[test]
fn statistics_of_every_generation_are_read() {
    let generations = [
        "MEDIAN=3.0000 ms, AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, MAX=4.0000 ms",
        "AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, , MAX=4.0000 ms, , MEDIAN=3.0000 ms",
        "AVG=2.0000 ms, STDDEV=-nan %, MIN=1.0000 ms, MAX=4.0000 ms, MEDIAN=3.0000 ms",
    ];
    for statistics in generations {
        let time = wall_clock_with(statistics);

        let figures = [time.min, time.mean, time.median, time.max];
        assert_eq!(figures, [1.0, 2.0, 3.0, 4.0].map(Some), "{statistics}");
        assert!(time.samples.is_empty(), "{statistics}");
        assert_eq!(time.note, None, "{statistics}");
    }
}

#[test]
fn a_statistic_that_overflows_its_unit_is_unknown() {
    let time = wall_clock_with("AVG=2 ns, MAX=1e308 s");

    assert_eq!(time.mean, Some(2.0));
    assert_eq!(time.max, None);
}

#[test]
fn a_summary_cannot_hide_an_error() {
    let summary = summary_of_one_pass();
    let log = format!("Running [0] 'a'\nERROR: ERROR: no\n{summary}");

    assert_eq!(read(Format::Armcl, &log).counts.failed, 1);
}

#[test]
fn each_run_needs_its_own_summary() {
    let run = "Version = v\nRunning [0] 'a'\n";
    let summary = summary_of_one_pass();
    let both_summed_up = read(Format::Armcl, &format!("{run}{summary}{run}{summary}"));
    let first_lost = read(Format::Armcl, &format!("{run}{run}{summary}"));

    assert!(both_summed_up.complete);
    assert_eq!(both_summed_up.counts.passed, 2);
    assert!(!first_lost.complete);
}
