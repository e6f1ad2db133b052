//! `--lws`, which overrides local sizes.

use super::{calls_of, kernel_metric, on_pocl};
use crate::support::{Json, Sandbox, assert_contains, primary};
use serde_json::{Value, json};

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_local_size_is_overridden_and_the_result_says_so() {
    let sandbox = on_pocl();

    let output = sandbox.ok("profile --lws '*:2' --lws group_size:16 ./client two");

    output
        .says("value 16")
        .says("group_size:16 overridden in 3 dispatches");
    let run = sandbox.json("results show");
    assert_eq!(
        run["profile"]["local_sizes"].each("dispatches"),
        json!([10, 3])
    );
    assert_contains(primary(&run)["note"].text(), "local sizes overridden");
    let dispatch = &calls_of(&sandbox, &run, "group_size")[0];
    assert_eq!(dispatch["lws"], json!([16]));
    assert_eq!(dispatch["own_lws"], json!([8]));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn dvdt_profs_variable_leaves_local_sizes_to_the_driver() {
    let sandbox = on_pocl();

    let run = sandbox.json("profile --env DVDT_PROF_LWS_NULL=1 ./client");

    assert_eq!(
        calls_of(&sandbox, &run, "add").items()[0]["lws"],
        Value::Null
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_local_size_that_the_driver_refuses_gives_no_figure() {
    let sandbox = on_pocl();

    for size in ["7", "4,4"] {
        let output = sandbox.run(&format!("profile --lws add:{size} ./client"));

        output
            .exits(1)
            .says("value 20")
            .says("CL_INVALID_WORK_GROUP_SIZE");
        let run = sandbox.json("results show");
        assert_eq!(kernel_metric(&run, "add")["mean"], Value::Null, "{size}");
    }
}

#[test]
fn a_malformed_local_size_is_answered_with_an_example() {
    Sandbox::new()
        .run("profile --lws add true")
        .exits(2)
        .says("gemm_mm:4,16");
}
