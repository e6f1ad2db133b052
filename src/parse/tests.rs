//! What every format must do, and the traps of those that our recordings do not show.

use super::{Findings, Format, Reading, read};
use crate::record::Better;
use crate::support::limits;
use proptest::prelude::*;

const LOGS: [(Format, &str); 8] = [
    (
        Format::Ckw,
        include_str!("../../tests/fixtures/suites/ckw.log"),
    ),
    (
        Format::Cts,
        include_str!("../../tests/fixtures/suites/cts-image-streams-2d.log"),
    ),
    (
        Format::Ocltst,
        include_str!("../../tests/fixtures/suites/ocltst-memcombine.log"),
    ),
    (
        Format::Clpeak,
        include_str!("../../tests/fixtures/suites/clpeak-h100.log"),
    ),
    (
        Format::Gtest,
        include_str!("../../tests/fixtures/suites/gtest.log"),
    ),
    (
        Format::GoogleBenchmark,
        include_str!("../../tests/fixtures/suites/google-benchmark.json"),
    ),
    (
        Format::GoogleBenchmark,
        include_str!("../../tests/fixtures/suites/google-benchmark.log"),
    ),
    (
        Format::Json,
        "{\"execution_time\": 1.25, \"state\": {\"n\": [10, 20], \"s\": \"a,}\\\"\"}, \"z\": 345}\n",
    ),
];

fn counts(format: Format, log: &str) -> ([u64; 4], bool) {
    let findings = read(format, log);
    let counts = findings.counts;
    (
        [counts.passed, counts.failed, counts.crashed, counts.skipped],
        findings.complete && findings.faults.is_empty(),
    )
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn a_cut_log_invents_no_number_and_no_pass(which in 0..LOGS.len(), cut in any::<prop::sample::Index>()) {
        let (format, log) = LOGS[which];
        let (whole, part) = (read(format, log), read(format, &log[..log.floor_char_boundary(cut.index(log.len()))]));
        prop_assert!(part.counts.passed <= whole.counts.passed && part.counts.failed <= whole.counts.failed);
        for one in &part.measurements {
            let is_real = whole.measurements.iter().any(|real| (&real.test, &real.name) == (&one.test, &one.name) && real.samples.starts_with(&one.samples));
            prop_assert!(is_real, "{one:?}");
        }
        prop_assert!(!part.complete || part.counts.ran() == whole.counts.ran() || log.contains("Iterations"));
    }

    #[test]
    fn shuffled_and_spliced_lines_never_panic(which in 0..LOGS.len(), picks in prop::collection::vec(any::<(prop::sample::Index, u8, bool)>(), 0..40)) {
        let (format, log) = LOGS[which];
        let lines: Vec<&str> = log.lines().collect();
        let piece = |(index, length, breaks): &(prop::sample::Index, u8, bool)| format!("{}{}", crate::support::text::head(lines[index.index(lines.len())], *length as usize), if *breaks { "\n" } else { "é" });
        let findings = read(format, &picks.iter().map(piece).collect::<String>());
        prop_assert!(findings.measurements.iter().flat_map(|one| one.mean).all(f64::is_finite));
    }
}

#[test]
fn cts_traps() {
    let cases = [
        (
            "a...\nTesting...\nA test passed\nno line breaka passed\nPASSED test.\n",
            [1, 0, 0, 0],
            true,
        ),
        (
            "a...\nERROR: Unable to create testing context! (x)\nb...\nb passed\nFAILED 1 of 2 tests.\n",
            [1, 1, 0, 0],
            true,
        ),
        (
            "a...\na passed\nFAILED 1 of 9 sub-tests.\nPASSED test.\n",
            [1, 0, 0, 0],
            false,
        ),
        (
            "a...\na skipped (requires at least OpenCL version 2.0, but no)\nPASSED sub-test.\nPASSED test.\n",
            [0, 0, 0, 1],
            true,
        ),
        (
            "[CL_R CL_FLOAT 1]\n[CL_A CL_FLOAT 1]\nFAILED: [CL_A CL_FLOAT 1]\nFAILED 1 of 2 tests.\n",
            [1, 1, 0, 0],
            true,
        ),
        (
            "Device does not support images. Skipping test.\n",
            [0, 0, 0, 1],
            true,
        ),
        (
            "Requesting a device based on x\na...\nRequesting a device based on x\nb...\nb passed\nPASSED test.\n",
            [1, 0, 0, 0],
            false,
        ),
    ];
    for (log, expected, is_whole) in cases {
        assert_eq!(counts(Format::Cts, log), (expected, is_whole), "{log}");
    }
    let image = read(
        Format::Cts,
        "2D...\n[CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR\nERROR: x\nFAILED: [CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR\n2D FAILED\nFAILED test.\n",
    );
    assert_eq!(
        image.failures[0].message,
        "image format [CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR\nERROR: x"
    );
    let odd = read(
        Format::Cts,
        "a...\nERROR: mismatch\nPerformance Number copy (in GB/s, higher is better): 2.5\na passed\n",
    );
    assert_eq!(
        (
            odd.warnings.len(),
            odd.measurements[0].mean,
            odd.measurements[0].better
        ),
        (1, Some(2.5), Some(Better::Higher))
    );
}

#[test]
fn ocltst_traps() {
    let log = "OCLA[  0] copy (GB/s) PASSED: GPU[0] T[0] [  0], 12.500\n\
               OCLA[  1]a.cpp:3 - wrong\n copy (GB/s) FAILED: GPU[0] T[0] [  1], 0.000 bad data (chksum 0x00000001)\n\
               OCLA[  2] Test Skipped PASSED: GPU[0] T[0] [  2], 0.000\nOCLA[  3] PASSED: GPU[0] T[0] [  3], 0.000\nOCLB[  0]";
    let findings = read(Format::Ocltst, log);
    assert_eq!(
        (counts(Format::Ocltst, log), findings.open_test),
        (([2, 1, 0, 1], false), Some(("OCLB[0]".into(), None)))
    );
    assert_eq!(findings.failures[0].message, "a.cpp:3 - wrong\nbad data");
    assert_eq!(
        findings
            .measurements
            .iter()
            .map(|one| (one.name.as_str(), one.mean, one.better))
            .collect::<Vec<_>>(),
        [("copy", Some(12.5), Some(Better::Higher))]
    );
    assert!(
        !counts(
            Format::Ocltst,
            "Total Failed Tests: 1 (100.00%)\nTotal Run Tests: 1 (100.00%)\n"
        )
        .1
    );
}

#[test]
fn clpeak_keeps_devices_apart() {
    let device = |name: &str, value: &str| {
        format!(
            "Device: {name}\nGlobal memory bandwidth (GBPS)\nfloat : {value}\nKernel launch latency : 1.00 us\n"
        )
    };
    let findings = read(
        Format::Clpeak,
        &(device("A", "1.50") + &device("B", "clFinish (-5)")),
    );
    assert_eq!(
        (
            findings.measurements[0].test.as_deref(),
            findings.failures[0].test.as_str()
        ),
        (
            Some("A/Global memory bandwidth"),
            "B/Global memory bandwidth"
        )
    );
}

#[test]
fn ckw_and_gtest_failures_outside_a_verdict_count() {
    assert_eq!(
        counts(
            Format::Ckw,
            "ATest\nTEST 0: [FAILED]\n  what():  One or more tests failed\n"
        ),
        ([0, 1, 0, 0], true)
    );
    let teardown = "[ RUN      ] A.b\nx[       OK ] A.b (1 ms)\n[==========] 1 test from 1 test suite ran. (1 ms total)\n[  PASSED  ] 1 test.\n[  FAILED  ] 0 tests, listed below:\n";
    assert_eq!(counts(Format::Gtest, teardown), ([1, 0, 0, 0], false));
}

#[test]
fn json_among_other_text_gives_samples() {
    let findings = read(
        Format::Json,
        "starting {\n{\"a\": {\"t\": 1, \"bad\": NaN}}\nnoise\n{\"a\": {\"t\": [2, 3]}, \"s\": \"NaN\"}\ndone\n",
    );
    assert_eq!(
        findings
            .measurements
            .iter()
            .map(|one| (one.name.as_str(), &one.samples[..]))
            .collect::<Vec<_>>(),
        [("a.t", &[1.0, 2.0, 3.0][..])]
    );
    assert!(findings.complete && !read(Format::Json, "{\"a\": 1,\n\"b\": oops}\n").complete);
}

#[test]
fn restarts_do_not_add_measurements_without_end() {
    let start = || {
        let measurements = vec![Default::default(); limits::MEASUREMENTS / 2];
        Reading {
            findings: Findings {
                measurements,
                ..Findings::default()
            },
            ..Reading::default()
        }
    };
    let mut whole = Reading::default();
    (0..5).for_each(|_| whole.absorb(start()));
    assert_eq!(
        (
            whole.findings.measurements.len(),
            whole.findings.warnings.len()
        ),
        (limits::MEASUREMENTS, 1)
    );
}
