//! `--capture`, on PoCL.

use crate::support::{
    Json, LINKED_TO_LOADER, Sandbox, assert_contains, assert_lacks, diagnosis_codes,
};
use serde_json::{Value, json};

/// Holds `arguments`, a program whose kernels `scale` and `sample` take each kind of argument.
fn with_arguments() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile_opencl("arguments.c", "arguments", LINKED_TO_LOADER);
    sandbox
}

/// Moves a capture away from its run, and returns its script.
fn move_capture(sandbox: &Sandbox, run: &Value, folder: &str) -> String {
    sandbox.rename(&format!("results/{}/capture", run["id"].text()), folder);
    sandbox.read(&format!("{folder}/replay.cltb"))
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_dispatch_replays_elsewhere_and_fails_when_edited() {
    let sandbox = with_arguments();

    let run = sandbox.json("profile --capture 'scale#2' -- ./arguments");

    assert_eq!(run["capture"]["kernels"], json!(["scale"]));
    assert_eq!(run["metrics"], json!([]));
    let script = move_capture(&sandbox, &run, "a place");
    assert_contains(
        &script,
        "((16), (4), (4), view1, memory2, local(16), uint(0, 0), uchar(3))",
    );

    // The host may read neither buffer. At its offset, this dispatch computes 3000 * 3 + 100 + 1.
    sandbox.write(
        "a place/check.cltb",
        format!("{script}\nexpect buffer(view1, 16, 4) int(9101)"),
    );
    sandbox
        .ok("cl 'a place/check.cltb'")
        .says("4 checks passed");
    sandbox
        .ok("cl 'a place/replay.cltb' --time")
        .says("scale: median");

    sandbox.edit("a place/replay.cltb", "EXTRA=100", "EXTRA=101");
    sandbox
        .run("cl 'a place/replay.cltb'")
        .exits(1)
        .says("memory1 is not as expected");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn each_image_keeps_its_kind() {
    let sandbox = with_arguments();

    let run = sandbox.json("profile --capture sample -- ./arguments");

    let script = move_capture(&sandbox, &run, "moved");
    assert_contains(&script, "= image1d(");
    assert_contains(&script, "= image2d(");
    assert_contains(&script, "= image1dbuffer(memory4");
    assert_contains(&script, "sampler(pixels, edge, nearest)");
    sandbox.ok("cl moved/replay.cltb").says("5 checks passed");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_whole_program_is_captured_unnoticed_and_replays() {
    let sandbox = with_arguments();
    let printed_alone = sandbox.tool(sandbox.path("arguments").to_str().unwrap(), &[]);

    let output = sandbox
        .ok("profile --capture all -- ./arguments")
        .says("3 dispatches of 2 kernels");

    assert_eq!(output.stdout, printed_alone);
    let script = move_capture(&sandbox, &sandbox.json("results show latest"), "moved");
    assert_contains(&script, "\nwrite memory2 ");
    sandbox.ok("cl moved/replay.cltb").says("4 checks passed");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_capture_that_reaches_its_limit_fails_and_still_replays() {
    let sandbox = with_arguments();

    let run = sandbox.json_exiting(1, "profile --capture all --capture-limit 5K -- ./arguments");

    assert_eq!(diagnosis_codes(&run), json!(["capture-incomplete"]));
    move_capture(&sandbox, &run, "moved");
    sandbox.ok("cl moved/replay.cltb");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_pattern_takes_each_kernel_that_it_matches() {
    let sandbox = with_arguments();

    let run = sandbox.json("profile --capture 's*e' -- ./arguments");

    move_capture(&sandbox, &run, "moved");
    sandbox.ok("cl moved/replay.cltb").says("8 checks passed");
    sandbox.ok("cl moved/scale.cltb");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_dispatch_that_does_not_happen_is_answered_with_those_that_do() {
    let sandbox = with_arguments();

    sandbox
        .run("profile --capture 'scale#3' -- ./arguments")
        .exits(1)
        .says("scale (2)");
    sandbox
        .run("profile --capture 'scale#0' -- ./arguments")
        .exits(2);
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_benchmark_on_a_target_brings_its_capture_and_no_times() {
    let sandbox = with_arguments().with_ssh_and_adb();
    sandbox.manifest("commands.main.executable = './arguments'");
    sandbox.rename("arguments", "programs/p/arguments");

    let run = sandbox.json("benchmark p --target ssh://a --capture scale");

    assert_eq!(run["metrics"], json!([]));
    move_capture(&sandbox, &run, "moved");
    sandbox.ok("cl moved/replay.cltb").says("3 checks passed");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_dispatch_that_changes_nothing_or_reads_zeros_is_noted() {
    let sandbox = with_arguments().with_client();
    let capture = |line: &str| sandbox.json(&format!("profile --capture {line}"))["capture"].take();

    // The second dispatch writes again what the first wrote.
    assert_eq!(
        capture("group_size -- ./client two")["unchanged"],
        json!([])
    );
    assert_eq!(
        capture("'group_size#2' -- ./client two")["unchanged"],
        json!(["group_size"])
    );
    assert_eq!(capture("scale -- ./arguments")["zero_inputs"], json!([]));
    assert_eq!(
        capture("scale -- ./arguments zeros")["zero_inputs"],
        json!(["scale"])
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_name_that_leads_to_no_capture_is_refused() {
    let sandbox = Sandbox::new().with_client();

    let run = sandbox.json("profile --name plain -- ./client");

    assert_eq!(
        run["repetitions"][0]["profile"]["kernels"][0]["name"],
        "add"
    );
    sandbox.run("cl plain").exits(2).says("has no capture");
    sandbox
        .run("cl nothing")
        .exits(2)
        .says("cannot read nothing");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_runs_capture_is_found_by_its_name_and_can_be_tuned() {
    let sandbox = Sandbox::new().with_client();
    sandbox.ok("profile --name lifted --capture add -- ./client");

    let output = sandbox
        .ok("cl lifted --tune --json")
        .says("replay.cltb")
        .says("add starts at");

    assert_contains(&output.stdout, "add tuned");
    // Whether a size wins depends on real times. The advice must only agree with the verdict.
    let has_winner = output.stderr.contains("the best local size is");
    assert_eq!(output.stderr.contains("--lws "), has_winner, "{output}");
    assert_eq!(
        output.stderr.contains("no size is clearly faster"),
        !has_winner,
        "{output}"
    );

    // A file of that name comes before the run.
    sandbox.write("lifted", "help");
    assert_lacks(&sandbox.ok("cl lifted").stderr, "replaying");
}
