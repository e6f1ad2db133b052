//! The traps of the conformance harness that our recorded logs do not show.

use crate::parse::tests::{counts, failed_tests, is_sound, read};
use crate::parse::{Findings, Format};
use crate::record::Better;

fn read_lines(lines: &[&str]) -> Findings {
    read(Format::Cts, &(lines.join("\n") + "\n"))
}

#[test]
fn a_verdict_may_be_glued_to_other_text() {
    let findings = read_lines(&[
        "a...",
        "Testing...",
        "A test passed",
        "no line breaka passed",
        "PASSED test.",
    ]);
    assert_eq!(counts(&findings), "1 passed");
    assert!(is_sound(&findings));
}

#[test]
fn a_test_without_a_context_has_failed() {
    let findings = read_lines(&[
        "a...",
        "ERROR: Unable to create testing context! (x)",
        "b...",
        "b passed",
        "FAILED 1 of 2 tests.",
    ]);
    assert_eq!(counts(&findings), "1 passed, 1 failed");
    assert!(is_sound(&findings));
}

#[test]
fn failed_sub_tests_are_a_fault_when_every_test_passed() {
    let findings = read_lines(&[
        "a...",
        "a passed",
        "FAILED 1 of 9 sub-tests.",
        "PASSED test.",
    ]);
    assert_eq!(counts(&findings), "1 passed");
    assert!(!is_sound(&findings));
}

#[test]
fn a_passed_total_does_not_make_a_pass_of_a_skipped_test() {
    let findings = read_lines(&[
        "a...",
        "a skipped (requires at least OpenCL version 2.0, but no)",
        "PASSED sub-test.",
        "PASSED test.",
    ]);
    assert_eq!(counts(&findings), "1 skipped");
    assert!(is_sound(&findings));
}

#[test]
fn image_formats_outside_a_test_are_tests() {
    let findings = read_lines(&[
        "[CL_R CL_FLOAT 1]",
        "[CL_A CL_FLOAT 1]",
        "FAILED: [CL_A CL_FLOAT 1]",
        "FAILED 1 of 2 tests.",
    ]);
    assert_eq!(counts(&findings), "1 passed, 1 failed");
    assert!(is_sound(&findings));
}

#[test]
fn a_device_without_images_skips_the_suite() {
    let findings = read_lines(&["Device does not support images. Skipping test."]);
    assert_eq!(counts(&findings), "1 skipped");
    assert!(is_sound(&findings));
}

#[test]
fn a_later_suite_does_not_hide_one_without_a_total() {
    let start = "Requesting a device based on x";
    let findings = read_lines(&[start, "a...", start, "b...", "b passed", "PASSED test."]);
    assert_eq!(counts(&findings), "1 passed");
    assert!(!is_sound(&findings));
}

#[test]
fn a_failure_names_its_image_formats_first() {
    let findings = read_lines(&[
        "2D...",
        "[CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR",
        "ERROR: x",
        "FAILED: [CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR",
        "2D FAILED",
        "FAILED test.",
    ]);
    let expected = "image format [CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR\nERROR: x";
    assert_eq!(findings.failure_messages[0], expected);
}

#[test]
fn an_error_in_a_passing_test_is_a_warning() {
    let findings = read_lines(&["a...", "ERROR: mismatch", "a passed"]);
    assert_eq!(findings.warnings.len(), 1);
}

#[test]
fn a_performance_number_is_a_measurement() {
    let figure = "Performance Number copy (in GB/s, higher is better): 2.5";
    let findings = read_lines(&["a...", figure, "a passed"]);
    assert_eq!(findings.measurements[0].mean, Some(2.5));
    assert_eq!(findings.measurements[0].better, Some(Better::Higher));
}

#[test]
fn a_pass_of_a_part_is_not_the_tests_verdict() {
    let log = "id...\nget_id passed\nid FAILED\n\
               size...\nget_size passed\nget_size passed\nsize passed\n\
               FAILED 1 of 2 tests.\n";

    assert_eq!(counts(&read(Format::Cts, log)), "1 passed, 1 failed");
    assert_eq!(failed_tests(Format::Cts, log), ["id"]);
}

#[test]
fn a_log_that_stops_after_the_pass_of_a_part_has_no_pass() {
    let findings = read_lines(&["id...", "get_id passed"]);

    assert_eq!(counts(&findings), "");
    assert_eq!(findings.open_test.unwrap().name, "id");
}

/// The harness counts such a test once for its verdict, and once more as a failure.
#[test]
fn a_queue_that_cannot_be_finished_fails_its_test_once() {
    for (verdict, total) in [
        ("a passed", "FAILED 1 of 3 tests."),
        ("a FAILED", "FAILED 2 of 3 tests."),
        ("a test not supported", "FAILED 1 of 2 tests."),
    ] {
        let late_failure = "clFinish failed: CL_OUT_OF_RESOURCES";
        let findings = read_lines(&["a...", verdict, late_failure, "b...", "b passed", total]);

        assert_eq!(counts(&findings), "1 passed, 1 failed", "{verdict}");
        assert_eq!(findings.failure_messages, [late_failure]);
    }
}
