//! What our recorded log does not show: several devices, and clpeak 2.

use crate::parse::Format;
use crate::parse::tests::{counts, failed_tests, read};
use crate::record::Better;

const GPU_LOG: &str = "\
Backend: OpenCL
  Platform 0: Vendor
    Device 0: GPU
      Compute units    : 2

      Half-precision compute (GFLOPS)
        [unsupported] No half precision support

      Transfer bandwidth (GBPS)
        enqueuereadbuffer : 3.25  (was 3.00, +8.3%)
        enqueuemapbuffer  : 0.00
        enqueueunmap      : [skipped] not asked for

      Kernel launch latency (US)
        dispatch  : 20.50
        roundtrip : 60.75
";

const CPU_LOG: &str = "\
Backend: CPU
  Device 0: Core

    AES-128 encrypt (NEON AES) (GBPS)
      Uses the crypto unit (AES)
      aes ST   : 2.50

    Memory latency (pointer-chase) (NS)
      DRAM     : 110.25

    Some later test (WATTS)
      idle     : 1.50

    Store-to-load forwarding (NS)
      st->ld ST : 1.75
";

fn log_of_device(name: &str, bandwidth: &str) -> String {
    format!(
        "Device: {name}\n\
         Global memory bandwidth (GBPS)\n\
         float : {bandwidth}\n\
         Kernel launch latency : 1.00 us\n"
    )
}

#[test]
fn devices_are_kept_apart() {
    let log = log_of_device("A", "1.50") + &log_of_device("B", "clFinish (-5)");
    let findings = read(Format::Clpeak, &log);

    let measured_test = findings.measurements[0].test.as_deref();
    assert_eq!(measured_test, Some("A/Global memory bandwidth"));
    assert_eq!(
        failed_tests(Format::Clpeak, &log),
        ["B/Global memory bandwidth"]
    );
}

#[test]
fn what_is_unsupported_or_skipped_is_no_failure() {
    let findings = read(Format::Clpeak, GPU_LOG);

    assert_eq!(counts(&findings), "2 passed, 1 skipped");
    assert_eq!(findings.facts["Platform"], "Vendor");
    let primary = findings.measurements.iter().filter(|row| row.primary);
    let figures: Vec<_> = primary.filter_map(|row| row.mean).collect();
    assert_eq!(figures, [3.25, 20.5, 60.75]);
}

#[test]
fn an_error_of_a_row_or_a_section_fails_the_section() {
    for error in [
        "half4 : [error] clCreateKernel (-44)",
        "half4 : [error] build: no such kernel",
        "[error] Failed to allocate: 2 GB",
        "Out of memory, tests skipped",
    ] {
        let log = GPU_LOG.replace("[unsupported] No half precision support", error);

        let failed = failed_tests(Format::Clpeak, &log);
        assert_eq!(failed, ["Half-precision compute"], "{error}");
    }
}

#[test]
fn each_section_has_its_own_unit_and_direction() {
    let measurements = read(Format::Clpeak, CPU_LOG).measurements;

    let rows: Vec<_> = measurements
        .iter()
        .map(|row| (row.test.as_deref().unwrap(), row.unit.as_str(), row.better))
        .collect();
    let expected = [
        ("AES-128 encrypt (NEON AES)", "GBPS", Some(Better::Higher)),
        ("Memory latency (pointer-chase)", "ns", Some(Better::Lower)),
        ("Some later test", "WATTS", None),
        ("Store-to-load forwarding", "ns", Some(Better::Lower)),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_log_is_whole_only_at_the_end_of_a_device() {
    let log = format!("{GPU_LOG}{CPU_LOG}");

    let line_ends = log.match_indices('\n').map(|(index, _)| index + 1);
    let whole_at: Vec<usize> = line_ends
        .filter(|end| read(Format::Clpeak, &log[..*end]).complete)
        .collect();

    assert_eq!(whole_at, [GPU_LOG.len(), log.len()]);
}

/// clpeak 2 says nothing when a device's kernels do not build.
#[test]
fn a_device_without_a_test_is_warned_of() {
    let findings = read(Format::Clpeak, &format!("Device 0: Broken\n{CPU_LOG}"));

    assert_eq!(findings.warnings.len(), 1);
    assert!(findings.warnings[0].contains("Broken"));
}
