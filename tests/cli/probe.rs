//! `opencl-probe`, on PoCL.

use crate::support::{Json, Sandbox, assert_contains, assert_lacks, primary_metrics};
use serde_json::Value;

const QUICK_PROBE: &str = "benchmark opencl-probe --repetitions 1 --env BUDGET=1ms";

/// Runs a command of the probe with kernels that a compiler flag has spoilt, which must fail it.
/// PoCL adds the flag to every build.
#[track_caller]
fn probe_with_spoilt_kernels(sandbox: &Sandbox, command: &str, flag: &str) -> Value {
    let line = format!("{QUICK_PROBE} --cmd-key {command} --env 'POCL_EXTRA_BUILD_FLAGS={flag}'");
    sandbox.json_exiting(1, &line)
}

#[test]
#[ignore = "needs PoCL"]
fn every_figure_comes_from_a_checked_kernel() {
    let run = Sandbox::new().json(QUICK_PROBE);

    let figures = primary_metrics(&run);
    for (name, unit) in [
        ("fp32", "GFLOPS"),
        ("int", "GIOPS"),
        ("mapped read", "GB/s"),
        ("round trip", "us"),
        ("8 short", "s"),
    ] {
        let is_wanted = |figure: &&Value| figure["name"] == name && figure["unit"] == unit;
        assert!(figures.iter().any(is_wanted), "no {name} in {figures:?}");
    }
    let in_seconds = figures.iter().filter(|figure| figure["unit"] == "s");
    assert_eq!(in_seconds.count(), 11);
    assert_eq!(run["machine"]["opencl"]["type"], "cpu");
}

#[test]
#[ignore = "needs PoCL"]
fn a_wrong_output_gives_no_figure() {
    let sandbox = Sandbox::new();
    let leaves_most_unwritten = "-Dget_global_id=get_group_id";

    for command in ["compute", "mem-combine"] {
        let run = probe_with_spoilt_kernels(&sandbox, command, leaves_most_unwritten);

        let message = run["failures"][0]["message"].text();
        assert!(message.starts_with("the output is wrong"), "{message}");
        assert_lacks(
            &sandbox.read_in_run(&run, "repetition-1/probe.jsonl"),
            r#""figure""#,
        );
    }
}

#[test]
#[ignore = "needs PoCL"]
fn a_wrong_variant_fails_whether_or_not_it_is_the_fastest() {
    for width in [8, 16] {
        // The variant of this width does twice the work that is counted, so it loses.
        let flag = format!("-DSTEPS=(vec_step(add)=={width}?16:8)");

        let run = probe_with_spoilt_kernels(&Sandbox::new(), "compute", &flag);

        let failure = &run["failures"][0];
        assert_eq!(failure["test"], "fp32");
        assert_contains(failure["message"].text(), "did not compute");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn a_device_that_is_not_there_is_named() {
    let output = Sandbox::new().run("run opencl-probe --env DEVICE=9");

    output.exits(1).says("there is no OpenCL device 9");
}

#[test]
#[ignore = "needs PoCL"]
fn memory_that_fits_a_cache_gives_no_bandwidth() {
    let output = Sandbox::new().run("run opencl-probe --cmd-key bandwidth --env MEMORY=2M");

    assert_lacks(&output.stdout, "GB/s");
    output.says("too little memory to get past the caches");
}
