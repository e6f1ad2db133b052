use crate::parse::{Format, read};
use crate::record::{Counts, TestStatus};
use proptest::prelude::*;

const OUTCOMES: [(&str, TestStatus); 8] = [
    ("", TestStatus::Passed),
    ("INFO: CONTEXT:\n  id = 3\n", TestStatus::Passed),
    (
        "ERROR: ERROR: Expectation failed\nCONTEXT:\n  Seed = 1\n\n",
        TestStatus::Failed,
    ),
    ("ERROR: in run src/x.cpp:1: broken\n", TestStatus::Crashed),
    (
        "ERROR: ERROR: Received unknown exception\n",
        TestStatus::Crashed,
    ),
    (
        "EXPECTED ERROR: ERROR: known\n",
        TestStatus::ExpectedFailure,
    ),
    ("EXPECTED ERROR: in run: known\n", TestStatus::Crashed),
    (
        "INFO: Could not load image file: a.ppm\n",
        TestStatus::Skipped,
    ),
];

fn log_of(tests: &[(String, usize, u32)]) -> (String, Counts) {
    let (mut log, mut counts) = (
        String::from("Seed = 1\nIterations = 1\n"),
        Counts::default(),
    );
    for (id, (name, outcome, time)) in tests.iter().enumerate() {
        let (lines, status) = OUTCOMES[*outcome];
        *counts.of(status) += 1;
        log += &format!(
            "Running [{id}] '{name}'\n{lines}  Wall clock/Wall clock time:    AVG={time}.5000 us\n"
        );
    }
    let Counts {
        passed,
        expected_failures,
        failed,
        crashed,
        ..
    } = counts;
    log += &format!(
        "Executed {} test(s) ({passed} passed, {expected_failures} expected failures, {failed} failed, {crashed} crashed, 0 disabled) in 1 second(s)\n",
        tests.len()
    );
    (log, counts)
}

fn tests() -> impl Strategy<Value = Vec<(String, usize, u32)>> {
    prop::collection::vec(
        (
            "CL/[A-Za-z/@=:,;' é]{1,20}x",
            0..OUTCOMES.len(),
            any::<u32>(),
        ),
        1..12,
    )
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn a_generated_log_reads_back(tests in tests()) {
        let (log, counts) = log_of(&tests);
        let whole = read(Format::Armcl, &log);
        prop_assert!(whole.complete && whole.warnings.is_empty());
        let measured: Vec<_> = whole.measurements.iter().map(|one| (one.test.clone().unwrap(), one.mean.unwrap())).collect();
        prop_assert_eq!(measured, tests.iter().map(|(name, _, time)| (name.clone(), f64::from(*time) + 0.5)).collect::<Vec<_>>());
        let without_summary = read(Format::Armcl, &log[..log.find("Executed").unwrap()]);
        prop_assert_eq!((whole.counts, without_summary.counts, without_summary.complete), (counts, counts, false));
    }

    #[test]
    fn a_cut_log_invents_nothing(tests in tests(), cut in any::<prop::sample::Index>()) {
        let (log, counts) = log_of(&tests);
        let end = log.floor_char_boundary(cut.index(log.rfind("disabled)").unwrap()));
        let (whole, part) = (read(Format::Armcl, &log), read(Format::Armcl, &log[..end]));
        prop_assert!(!part.complete && part.counts.passed <= counts.passed);
        prop_assert!(whole.measurements.starts_with(&part.measurements));
    }

    #[test]
    fn fragments_in_any_order_never_panic(parts in prop::collection::vec(prop::sample::select(vec![
        "Running [", "1", "] '", "'", "\n", "ERROR: ", "AVG=", "MEDIAN=", "a/b:", "OpenCLTimer/", " GWS[", "#", "é", ", ", "nan", " ms",
        "Executed 99999999999999999999 test(s) (", "Version = ", "Test passed", "Target : ", "[1, ALL, ACTIVE] ", "=",
    ]), 0..30)) {
        let findings = read(Format::Armcl, &parts.concat());
        prop_assert!(findings.measurements.iter().flat_map(|one| one.mean).all(f64::is_finite));
    }
}

#[test]
fn statistics_of_every_generation_are_read() {
    let shapes = [
        "MEDIAN=3.0000 ms, AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, MAX=4.0000 ms",
        "AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, , MAX=4.0000 ms, , MEDIAN=3.0000 ms",
        "AVG=2.0000 ms, STDDEV=-nan %, MIN=1.0000 ms, MAX=4.0000 ms, MEDIAN=3.0000 ms",
    ];
    for shape in shapes {
        let findings = read(
            Format::Armcl,
            &format!("Wall clock/Wall clock time: {shape}\n"),
        );
        let one = &findings.measurements[0];
        assert_eq!(
            (one.min, one.mean, one.median, one.max),
            (Some(1.0), Some(2.0), Some(3.0), Some(4.0)),
            "{shape}"
        );
        assert!(
            one.samples.is_empty() && findings.warnings.is_empty(),
            "{shape}"
        );
    }
}

#[test]
fn a_summary_cannot_hide_an_error_or_a_lost_run() {
    let summary = "Executed 1 test(s) (1 passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled) in 1 second(s)\n";
    assert_eq!(
        read(
            Format::Armcl,
            &format!("Running [0] 'a'\nERROR: ERROR: no\n{summary}")
        )
        .counts
        .failed,
        1
    );
    let run = "Version = v\nRunning [0] 'a'\n";
    assert!(!read(Format::Armcl, &format!("{run}{run}{summary}")).complete);
    assert_eq!(
        read(Format::Armcl, &format!("{run}{summary}{run}{summary}"))
            .counts
            .passed,
        2
    );
}

#[test]
fn a_statistic_that_overflows_its_unit_is_unknown() {
    let one = &read(
        Format::Armcl,
        "Wall clock/Wall clock time: AVG=2 ns, MAX=1e308 s\n",
    )
    .measurements[0];
    assert_eq!((one.mean, one.max), (Some(2.0), None));
}
