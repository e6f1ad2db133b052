//! `opencl-probe`, on PoCL.

use crate::support::*;

#[test]
fn every_figure_comes_from_a_checked_kernel() {
    let run = Sandbox::new().json("benchmark opencl-probe --repetitions 1 --env BUDGET=1ms", 0);
    let figures: Vec<_> = run["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|metric| metric["primary"] == true)
        .collect();
    for (name, unit) in [
        ("fp32", "GFLOPS"),
        ("int", "GIOPS"),
        ("mapped read", "GB/s"),
        ("round trip", "us"),
        ("8 short", "s"),
    ] {
        assert!(
            figures
                .iter()
                .any(|one| one["name"] == name && one["unit"] == unit),
            "no {name} in {figures:?}"
        );
    }
    assert_eq!(figures.iter().filter(|one| one["unit"] == "s").count(), 11);
    assert_eq!(run["machine"]["opencl"]["type"], "cpu");
}

#[test]
fn a_wrong_output_gives_no_figure() {
    let sandbox = Sandbox::new();
    // PoCL adds these to every build, so most of the output is never written.
    let flags = "--env 'POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=get_group_id'";
    for command in ["compute", "mem-combine"] {
        let run = sandbox
            .json(&format!("benchmark opencl-probe --cmd-key {command} --repetitions 1 --env BUDGET=1ms {flags}"), 1);
        assert!(
            run["failures"][0]["message"]
                .as_str()
                .unwrap()
                .starts_with("the output is wrong"),
            "{}",
            run["failures"]
        );
        assert!(
            !sandbox
                .of_run(&run, "repetition-1/probe.jsonl")
                .contains("\"figure\"")
        );
    }
}

#[test]
fn a_device_that_is_not_there_and_memory_that_fits_a_cache_are_said() {
    let sandbox = Sandbox::new();
    sandbox
        .run("run opencl-probe --env DEVICE=9")
        .exits(1)
        .says("there is no OpenCL device 9");
    let small = sandbox
        .run("run opencl-probe --cmd-key bandwidth --env MEMORY=2M")
        .says("too little memory to get past the caches");
    assert!(!small.stdout.contains("GB/s"));
}

#[test]
fn a_wrong_variant_fails_whether_or_not_it_is_the_fastest() {
    for width in [8, 16] {
        // The variant of this width does twice the work that is counted, so it loses.
        let flags = format!("--env 'POCL_EXTRA_BUILD_FLAGS=-DSTEPS=(vec_step(add)=={width}?16:8)'");
        let line = format!(
            "benchmark opencl-probe --cmd-key compute --repetitions 1 --env BUDGET=1ms {flags}"
        );
        let failure = &Sandbox::new().json(&line, 1)["failures"][0];
        assert!(
            failure["test"] == "fp32" && failure["message"].to_string().contains("did not compute"),
            "{failure}"
        );
    }
}
