//! `doctor --self-test`. A stand-in's clocks set no speed; `tests/board` has ones that do.

use crate::support::sysfs::{CPUFREQ, JOURNAL};
use crate::support::{Json, Sandbox, assert_contains};
use serde_json::Value;

/// Its one cluster is a CPU that the tests may run on.
fn board() -> (Sandbox, String) {
    let board = Sandbox::new();
    let cpu = u32::try_from(rustix::thread::sched_getcpu()).unwrap();
    board.add_cluster(cpu..=cpu, &[100, 2000]);
    board.add_devfreq("ff9a0000.gpu", &[200, 800]);
    (board, format!("policy{cpu}"))
}

fn finding<'a>(test: &'a Value, name: &str) -> &'a Value {
    let mut findings = test["findings"].as_array().unwrap().iter();
    findings
        .find(|finding| finding["name"] == name)
        .expect(name)
}

#[test]
fn a_clock_that_sets_no_speed_is_not_trusted_and_all_comes_back() {
    let (board, cluster) = board();
    let before = board.sysfs_state();

    let test = board.json_exiting(4, "doctor --self-test");

    let clock = finding(&test, &cluster);
    assert_eq!(clock["trust"], "untrusted");
    assert_eq!(clock["timings"]["lowest_hz"], 100_000_000);
    assert!(clock["timings"]["highest_s"].as_f64().unwrap() > 0.0);
    assert_eq!(finding(&test, "restoring")["trust"], "trusted");
    assert_contains(
        finding(&test, "restoring")["detail"].text(),
        "changed 2 files",
    );
    assert_eq!(board.sysfs_state(), before);
    board.assert_absent(JOURNAL);
    board.assert_absent("results");
}

#[test]
fn a_file_that_does_not_come_back_is_named() {
    let (board, cluster) = board();
    let root = board.root_text();
    let governor = format!("{root}/{CPUFREQ}/{cluster}/scaling_governor");
    // The killed benchmark's program is `sh`.
    board.script(
        "bin/sh",
        &format!("echo other > {governor}; exec /bin/sh \"$@\""),
    );

    let test = board.json_exiting(4, "doctor --self-test");

    let restoring = finding(&test, "restoring");
    assert_eq!(restoring["trust"], "untrusted");
    assert_contains(
        restoring["detail"].text(),
        "scaling_governor was ondemand, and is other",
    );
}

#[test]
fn a_clock_that_cannot_be_pinned_does_not_stop_the_others() {
    let (board, cluster) = board();
    board.set_mode(&format!("{CPUFREQ}/{cluster}/scaling_min_freq"), 0o444);

    let test = board.json_exiting(4, "doctor --self-test");

    assert_contains(finding(&test, &cluster)["detail"].text(), "read-only");
    assert_eq!(finding(&test, "restoring")["trust"], "trusted");
}

#[test]
fn a_machine_without_clocks_does_not_pass() {
    let test = Sandbox::new().json_exiting(4, "doctor --self-test");

    assert_eq!(finding(&test, "CPU clocks")["trust"], "untrusted");
    assert_eq!(finding(&test, "restoring")["trust"], "untested");
}

#[test]
#[ignore = "needs PoCL"]
fn a_cpu_driver_does_the_gpus_work_but_is_not_taken_for_it() {
    let (board, _) = board();

    let test = board.json_exiting(4, "doctor --self-test");

    let gpu = finding(&test, "ff9a0000.gpu");
    assert_eq!(gpu["trust"], "untested");
    assert_contains(gpu["detail"].text(), "OpenCL has no GPU");
}

#[test]
fn a_target_tests_itself() {
    let (board, _) = board();

    let output = board
        .with_ssh_and_adb()
        .run("doctor --self-test --target ssh://a");

    output
        .exits(4)
        .says("times as fast at 2000 MHz")
        .says("came back");
}
