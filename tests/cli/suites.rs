//! The bundled suites. CTS and ocltst are stand-ins that replay our recordings; clpeak is real.

use crate::support::*;
use serde_json::json;

fn replaying(sandbox: &Sandbox, name: &str, log: &str) {
    sandbox.script(
        name,
        &format!(
            "echo \"$*\" > {}; cat {}",
            sandbox.path("args").display(),
            sandbox.path("log").display()
        ),
    );
    sandbox.write(
        "log",
        std::fs::read(fixture(&format!("suites/{log}"))).unwrap(),
    );
}

#[test]
fn cts_suites_are_found_in_either_layout_and_take_their_selectors() {
    let sandbox = Sandbox::new();
    replaying(
        &sandbox,
        "cts/test_conformance/images/kernel_read_write/test_image_streams",
        "cts-image-streams-2d.log",
    );
    replaying(
        &sandbox,
        "cts/bin/conformance_test_basic",
        "cts-image-streams-2d.log",
    );
    sandbox
        .run("instance add opencl-cts --source cts")
        .exits(2)
        .says("--prebuilt");
    sandbox.ok("instance add opencl-cts --prebuilt cts");
    let selectors = "--env 'DIMENSIONS=1D 2D' --env ACCESS=read --env CHANNEL_TYPE=CL_FLOAT --env SAMPLER_FILTER=CL_FILTER_NEAREST --env ADDRESSING=CL_ADDRESS_CLAMP";
    for (flags, args) in [
        (
            format!("images {selectors}"),
            "1D 2D read CL_FLOAT CL_FILTER_NEAREST CL_ADDRESS_CLAMP",
        ),
        ("run --env 'FILTER=if fp*'".into(), "if fp*"),
        ("list".into(), "-list"),
    ] {
        sandbox.ok(&format!("run opencl-cts --cmd-key {flags}"));
        assert_eq!(sandbox.read("args"), args);
    }
    sandbox
        .run("run opencl-cts --cmd-key run --env SUITE=image_stream")
        .exits(2)
        .says("did you mean `test_image_streams`?");

    // The old harness can exit with 0 after a failure.
    sandbox.write(
        "log",
        "2D...\nFAILED: [CL_RG   CL_FLOAT 2] - CL_FILTER_LINEAR\n2D FAILED\nFAILED test.\n",
    );
    sandbox
        .run("benchmark opencl-cts --cmd-key run")
        .exits(1)
        .says("image format [CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR")
        .says("--env FILTER=2D");
    for (format, code) in [
        ("[CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR", 0),
        ("[CL_R CL_FLOAT 1]*", 1),
    ] {
        sandbox.write("known", format!("2D/{format}"));
        sandbox
            .run("run opencl-cts --cmd-key images --known-failures known")
            .exits(code);
    }
    sandbox.write(
        "log",
        "2D...\n2D test not supported\nPASSED sub-test.\nPASSED test.\n",
    );
    assert_eq!(
        sandbox.json("run opencl-cts --cmd-key images", 1)["status"],
        "no-tests"
    );
}

#[test]
fn ocltst_gives_eleven_metrics_and_fails_when_it_should() {
    let sandbox = Sandbox::new();
    replaying(&sandbox, "amd/ocltst", "ocltst-memcombine.log");
    sandbox.ok("instance add ocltst --prebuilt amd");
    let run = sandbox.json("benchmark ocltst --cmd-key mem-combine --repetitions 2", 0);
    let metric = &run["metrics"][5];
    assert_eq!(
        (
            run["metrics"].as_array().unwrap().len(),
            &metric["test"],
            &metric["name"],
            &metric["unit"],
            &metric["mean"]
        ),
        (
            11,
            &json!("OCLPerfMemCombine[5]"),
            &json!("4 uchar16"),
            &json!("sec"),
            &json!(0.091)
        )
    );
    for (filter, ending) in [
        ("", "liboclperf.so"),
        (
            "OCLPerfMemCombine[3]",
            "liboclperf.so -t OCLPerfMemCombine[3]",
        ),
    ] {
        sandbox.ok(&format!("run ocltst --cmd-key run --env 'FILTER={filter}'"));
        assert!(sandbox.read("args").ends_with(ending));
    }
    sandbox.write("log", sandbox.read("log").replacen("PASSED", "FAILED", 1));
    let run = sandbox.json("run ocltst --cmd-key mem-combine", 1);
    assert_eq!(
        (
            &run["repetitions"][0]["exit_code"],
            &run["failures"][0]["test"]
        ),
        (&json!(0), &json!("OCLPerfMemCombine[0]"))
    );
}

#[test]
fn clpeak_runs_on_a_real_driver() {
    let sandbox = Sandbox::new();
    let run = sandbox.json(
        "benchmark clpeak --env FILTER=kernel-latency --repetitions 1",
        0,
    );
    assert!(
        primary(&run)["name"] == "Kernel launch latency"
            && primary(&run)["mean"].as_f64().unwrap() > 0.0
            && run["reported"]["Device"].is_string()
    );
    sandbox
        .ok("run clpeak --cmd-key list")
        .says("--global-bandwidth");
    sandbox.write("no-vendors/file", "");
    let run = sandbox.json(
        &format!(
            "run clpeak --env OCL_ICD_VENDORS={}",
            sandbox.path("no-vendors").display()
        ),
        1,
    );
    assert_eq!(run["diagnoses"][0]["code"], "no-opencl-platform");
}

#[test]
fn known_failures_keep_a_run_green_and_the_rest_stands_out() {
    let sandbox = Sandbox::new();
    let log =
        "ATest\nTEST 0: [FAILED]\nTEST 1: [PASSED]\nBTest\nTEST 0: [FAILED]\nTEST 1: [PASSED]";
    sandbox.program(
        &format!("echo '{log}'; echo 'what():  One or more tests failed' >&2; kill -ABRT $$"),
        "parser = 'ckw'\nonly = '${ONLY?}'\nenv = { ONLY = '' }",
    );
    assert_eq!(sandbox.json("run p", 1)["status"], "failed");
    sandbox.write(
        "known",
        "\u{feff}# why\r\nATest/0 # since May\r\nATest/1\r\n",
    );
    let run = sandbox.json("run p --known-failures known", 1);
    assert_eq!(
        (each(&run["failures"], "test"), &run["unexpected_passes"]),
        (json!(["BTest/0"]), &json!(["ATest/1"]))
    );
    sandbox.write("known", "ATest/0\nBTest/*\n");
    let run = sandbox.json("run p --known-failures known", 0);
    assert_eq!(
        (
            &run["counts"]["expected_failures"],
            &run["counts"]["failed"],
            &run["unexpected_passes"]
        ),
        (&json!(2), &json!(0), &json!([]))
    );
    assert_eq!(
        sandbox.json("run p --env ONLY=/1", 0)["counts"]["passed"],
        2
    );
    assert_eq!(
        sandbox.json("run p --env ONLY=CTest", 1)["status"],
        "no-tests"
    );
    sandbox.run("run p --known-failures absent").exits(2);
    sandbox
        .run("run p --shard 1/2")
        .exits(2)
        .says("cannot be sharded");
}

#[test]
fn a_flood_of_output_is_read_to_its_end() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "head -c 30000000 /dev/zero; echo; seq 150000 | sed 's/.*/took & ms/'",
        crate::running::LATENCY,
    );
    let run = sandbox.json("benchmark p --repetitions 1", 0);
    assert_eq!(
        (&primary(&run)["mean"], &primary(&run)["samples"]),
        (&json!(75000.5), &json!([[]]))
    );
    sandbox.program("seq 20000 >&2; echo std::bad_alloc >&2; exit 1", "");
    assert_eq!(
        sandbox.json("benchmark p", 1)["diagnoses"][0]["code"],
        "out-of-memory"
    );
}
