//! What armbench says when ArmCL cannot run.

use crate::support::{Json, diagnosis_codes, system_loader};
use crate::{SOFTMAX, built, with_driver};
use serde_json::json;
use std::fs;

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn bad_filters_fail() {
    let sandbox = built();
    let old_shape = r"'--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall@Shape=633x11x3x5'";

    let near_miss = sandbox.run(&format!("run --cmd_key=run_validation {old_shape}"));
    let empty_list =
        sandbox.json_exiting(1, "run --cmd-key list-tests-benchmark --env FILTER=GEMM");
    let no_regex = sandbox.json_exiting(1, "run --cmd-key run-validation --env FILTER=[a");

    near_miss
        .exits(1)
        .says("matches no test")
        .says("    CL/SoftmaxLayer/Float/FP16/RunSmall@Shape=");
    assert_eq!(empty_list["status"], "no-tests");
    assert_eq!(diagnosis_codes(&no_regex), json!(["bad-filter"]));
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn pocl_gets_one_diagnosis() {
    let sandbox = with_driver(&system_loader());

    let suite = sandbox.json_exiting(1, &format!("run --cmd-key run-validation {SOFTMAX}"));
    let graph = sandbox.json_exiting(1, "run --cmd-key run-opencl-squeezenet");

    assert!(
        suite["counts"]["crashed"].integer() > 1,
        "{}",
        suite["counts"]
    );
    assert_eq!(diagnosis_codes(&suite), json!(["non-uniform-work-groups"]));
    assert_eq!(suite["instance"]["version"], "v24.11");
    assert_eq!(diagnosis_codes(&graph), json!(["non-uniform-work-groups"]));
    sandbox.ok("doctor").says("lacks non-uniform work-groups");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_missing_driver_is_named() {
    let sandbox = with_driver("not-a-library.so");

    for command in [
        "benchmark-opencl-squeezenet",
        "run-opencl-squeezenet",
        "run-validation",
    ] {
        let run = sandbox.json_exiting(1, &format!("run --cmd-key {command}"));

        assert_eq!(diagnosis_codes(&run)[0], "no-opencl-driver", "{command}");
    }
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_missing_library_or_executable_is_named() {
    let sandbox = with_driver("not-a-library.so");
    fs::create_dir_all(sandbox.path("bare/build/tests")).unwrap();
    sandbox.tool(
        "cp",
        &["acl/build/tests/arm_compute_benchmark", "bare/build/tests"],
    );
    sandbox.ok("instance add armcl --prebuilt bare --name bare");

    let no_library = sandbox.run("run --cmd-key run-benchmark --instance bare");
    let no_executable = sandbox.run("run --cmd-key benchmark-opencl-vgg16 --instance bare");

    no_library
        .exits(1)
        .says("the shared library libarm_compute");
    no_executable.exits(2).says("benchmark_examples=1");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn running_out_of_memory_is_named() {
    let line = "run --cmd-key run-opencl-squeezenet --env ARGS=--batches=4000000";

    let diagnoses = &built().json_exiting(1, line)["diagnoses"];

    assert!(
        diagnoses[0]["code"].text().starts_with("out-of-"),
        "{diagnoses}"
    );
}
