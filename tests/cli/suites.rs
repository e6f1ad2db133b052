//! The bundled suites, and known failures.
//! CTS and ocltst are stand-ins that replay our recordings; clpeak is real.

use crate::support::{Json, Sandbox, primary, read_fixture, without_costs};
use serde_json::json;

const CTS_FAILURE: &str = "2D...
FAILED: [CL_RG   CL_FLOAT 2] - CL_FILTER_LINEAR
2D FAILED
FAILED test.
";

/// Writes a script that notes its arguments in the file `args`, and prints the file `log`.
fn add_replayer(sandbox: &Sandbox, name: &str) {
    let root = sandbox.root_text();
    sandbox.script(name, &format!(r#"echo "$*" > {root}/args; cat {root}/log"#));
}

/// Holds a build of the CTS in `cts/`, with one suite in each of the two layouts.
fn with_cts_build() -> Sandbox {
    let sandbox = Sandbox::new();
    add_replayer(
        &sandbox,
        "cts/test_conformance/images/kernel_read_write/test_image_streams",
    );
    add_replayer(&sandbox, "cts/bin/conformance_test_basic");
    sandbox.write("log", read_fixture("suites/cts-image-streams-2d.log"));
    sandbox
}

fn with_cts() -> Sandbox {
    let sandbox = with_cts_build();
    sandbox.ok("instance add opencl-cts --prebuilt cts");
    sandbox
}

fn with_ocltst() -> Sandbox {
    let sandbox = Sandbox::new();
    add_replayer(&sandbox, "amd/ocltst");
    sandbox.write("log", read_fixture("suites/ocltst-memcombine.log"));
    sandbox.ok("instance add ocltst --prebuilt amd");
    sandbox
}

#[test]
fn the_cts_can_only_be_added_prebuilt() {
    let output = with_cts_build().run("instance add opencl-cts --source cts");

    output.exits(2).says("--prebuilt");
}

#[test]
fn cts_suites_are_found_in_either_layout_and_take_their_selectors() {
    let sandbox = with_cts();
    let images = "images --env 'DIMENSIONS=1D 2D' --env ACCESS=read --env CHANNEL_TYPE=CL_FLOAT \
        --env SAMPLER_FILTER=CL_FILTER_NEAREST --env ADDRESSING=CL_ADDRESS_CLAMP";

    for (command, arguments) in [
        (
            images,
            "1D 2D read CL_FLOAT CL_FILTER_NEAREST CL_ADDRESS_CLAMP",
        ),
        ("run --env 'FILTER=if fp*'", "if fp*"),
        ("list", "-list"),
    ] {
        sandbox.ok(&format!("run opencl-cts --cmd-key {command}"));

        assert_eq!(sandbox.read("args"), arguments);
    }
}

#[test]
fn a_misspelt_cts_suite_is_answered_with_the_nearest() {
    let output = with_cts().run("run opencl-cts --cmd-key run --env SUITE=image_stream");

    output.exits(2).says("did you mean `test_image_streams`?");
}

#[test]
fn a_cts_failure_counts_although_the_old_harness_exits_with_0() {
    let sandbox = with_cts();
    sandbox.write("log", CTS_FAILURE);

    let output = sandbox.run("benchmark opencl-cts --cmd-key run");

    output
        .exits(1)
        .says("image format [CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR")
        .says("--env FILTER=2D");
}

#[test]
fn a_known_cts_failure_names_its_image_format() {
    let sandbox = with_cts();
    sandbox.write("log", CTS_FAILURE);
    sandbox.write("same", "2D/[CL_RG CL_FLOAT 2] - CL_FILTER_LINEAR");
    sandbox.write("other", "2D/[CL_R CL_FLOAT 1]*");

    sandbox.ok("run opencl-cts --cmd-key images --known-failures same");
    sandbox
        .run("run opencl-cts --cmd-key images --known-failures other")
        .exits(1);
}

#[test]
fn a_cts_suite_that_supports_nothing_is_no_pass() {
    let sandbox = with_cts();
    let log = [
        "2D...",
        "2D test not supported",
        "PASSED sub-test.",
        "PASSED test.",
        "",
    ];
    sandbox.write("log", log.join("\n"));

    let run = sandbox.json_exiting(1, "run opencl-cts --cmd-key images");

    assert_eq!(run["status"], "no-tests");
}

#[test]
fn ocltst_gives_eleven_metrics() {
    let run = with_ocltst().json("benchmark ocltst --cmd-key mem-combine --repetitions 2");

    assert_eq!(without_costs(&run["metrics"]).items().len(), 11);
    let metric = &run["metrics"][5];
    assert_eq!(metric["test"], "OCLPerfMemCombine[5]");
    assert_eq!(metric["name"], "4 uchar16");
    assert_eq!(metric["unit"], "sec");
    assert_eq!(metric["mean"], 0.091);
}

#[test]
fn ocltst_takes_its_filter() {
    let sandbox = with_ocltst();

    for (filter, ending) in [
        ("", "liboclperf.so"),
        (
            "OCLPerfMemCombine[3]",
            "liboclperf.so -t OCLPerfMemCombine[3]",
        ),
    ] {
        sandbox.ok(&format!("run ocltst --cmd-key run --env 'FILTER={filter}'"));

        let arguments = sandbox.read("args");
        assert!(arguments.ends_with(ending), "{arguments}");
    }
}

#[test]
fn an_ocltst_failure_counts_although_it_exits_with_0() {
    let sandbox = with_ocltst();
    sandbox.write("log", sandbox.read("log").replacen("PASSED", "FAILED", 1));

    let run = sandbox.json_exiting(1, "run ocltst --cmd-key mem-combine");

    assert_eq!(run["repetitions"][0]["exit_code"], 0);
    assert_eq!(run["failures"][0]["test"], "OCLPerfMemCombine[0]");
}

#[test]
fn each_series_of_clpeak_gets_its_own_options() {
    let sandbox = Sandbox::new();
    let root = sandbox.root_text();
    sandbox.script(
        "bin/clpeak",
        &format!(
            r#"[ "$1" = --help ] && exec cat {root}/help; echo "$*" > {root}/args; cat {root}/log"#
        ),
    );
    sandbox.write("log", read_fixture("suites/clpeak-h100.log"));

    for (help, arguments) in [
        ("-p, --platform num", "--platform 1 --device 0 --x -i 2"),
        (
            "--cl-platform list",
            "--opencl --cl-platform 1 --cl-device 0 --x -i 2",
        ),
    ] {
        sandbox.write("help", help);

        sandbox.ok("run clpeak --env PLATFORM=1 --env FILTER=x -- -i 2");

        assert_eq!(sandbox.read("args"), arguments);
    }
}

#[test]
#[ignore = "needs clpeak and PoCL"]
fn clpeak_runs_on_a_real_driver() {
    let sandbox = Sandbox::new();

    let run = sandbox.json("benchmark clpeak --env FILTER=kernel-latency --repetitions 1");

    assert_eq!(primary(&run)["name"], "Kernel launch latency");
    assert!(primary(&run)["mean"].number() > 0.0, "{run:#}");
    assert!(run["reported"]["Device"].is_string(), "{run:#}");
    sandbox
        .ok("run clpeak --cmd-key list")
        .says("--global-bandwidth");
}

#[test]
#[ignore = "needs clpeak"]
fn clpeak_without_a_platform_is_diagnosed() {
    let sandbox = Sandbox::new();
    sandbox.write("no-vendors/file", "");
    let root = sandbox.root_text();

    let run = sandbox.json_exiting(
        1,
        &format!("run clpeak --env OCL_ICD_VENDORS={root}/no-vendors"),
    );

    assert_eq!(run["diagnoses"][0]["code"], "no-opencl-platform");
}

/// Holds a suite `p` like the kernel writer's, which aborts at its end because two tests failed.
fn with_two_failing_tests() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(
        r"printf '%s\n' ATest 'TEST 0: [FAILED]' 'TEST 1: [PASSED]'
        printf '%s\n' BTest 'TEST 0: [FAILED]' 'TEST 1: [PASSED]'
        echo 'what():  One or more tests failed' >&2
        kill -ABRT $$",
        "parser = 'ckw'
        only = '${ONLY?}'
        env = { ONLY = '' }",
    );
    sandbox
}

#[test]
fn known_failures_keep_a_run_green() {
    let sandbox = with_two_failing_tests();
    sandbox.write("known", "ATest/0\nBTest/*\n");

    let plain = sandbox.json_exiting(1, "run p");
    let excused = sandbox.json("run p --known-failures known");

    assert_eq!(plain["status"], "failed");
    assert_eq!(excused["counts"]["expected_failures"], 2);
    assert_eq!(excused["counts"]["failed"], 0);
    assert_eq!(excused["unexpected_passes"], json!([]));
}

#[test]
fn other_failures_and_unexpected_passes_stand_out() {
    let sandbox = with_two_failing_tests();
    sandbox.write(
        "known",
        "\u{feff}# why\r\nATest/0 # since May\r\nATest/1\r\n",
    );

    let run = sandbox.json_exiting(1, "run p --known-failures known");

    assert_eq!(run["failures"].each("test"), json!(["BTest/0"]));
    assert_eq!(run["unexpected_passes"], json!(["ATest/1"]));
}

#[test]
fn only_picks_tests_from_a_suite_that_has_no_filter() {
    let sandbox = with_two_failing_tests();

    let passing = sandbox.json("run p --env ONLY=/1");
    let none = sandbox.json_exiting(1, "run p --env ONLY=CTest");

    assert_eq!(passing["counts"]["passed"], 2);
    assert_eq!(none["status"], "no-tests");
}

#[test]
fn a_missing_list_of_known_failures_and_impossible_shards_are_refused() {
    let sandbox = with_two_failing_tests();

    sandbox.run("run p --known-failures absent").exits(2);
    sandbox
        .run("run p --shard 1/2")
        .exits(2)
        .says("cannot be sharded");
}
