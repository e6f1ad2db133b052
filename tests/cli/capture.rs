//! `--capture`, on PoCL.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("arguments.c", "arguments", "-l:libOpenCL.so.1");
    sandbox
}

/// Moves the capture away from its run, and returns its script.
fn moved(sandbox: &Sandbox, run: &Value, to: &str) -> String {
    fs::rename(
        sandbox.path(&format!("results/{}/capture", run["id"].as_str().unwrap())),
        sandbox.path(to),
    )
    .unwrap();
    sandbox.read(&format!("{to}/replay.cltb"))
}

#[test]
fn a_dispatch_replays_elsewhere_and_fails_when_edited() {
    let sandbox = sandbox();
    let run = sandbox.json("profile --capture 'scale#2' -- ./arguments", 0);
    assert_eq!(
        json!([run["capture"]["kernels"], run["metrics"]]),
        json!([["scale"], []])
    );
    let script = moved(&sandbox, &run, "a place");
    assert!(
        script.contains("((16), (4), (4), view1, memory2, local(16), uint(0, 0), uchar(3))"),
        "{script}"
    );
    // The host may read neither buffer. At the offset, the second dispatch computes 3000 * 3 + 100 + 1.
    sandbox.write(
        "a place/check.cltb",
        format!("{script}\nexpect buffer(view1, 16, 4) int(9101)"),
    );
    sandbox
        .ok("cl 'a place/check.cltb'")
        .says("3 checks passed");
    sandbox
        .ok("cl 'a place/replay.cltb' --time")
        .says("scale: median");
    sandbox.write(
        "a place/replay.cltb",
        script.replace("EXTRA=100", "EXTRA=101"),
    );
    sandbox
        .run("cl 'a place/replay.cltb'")
        .exits(1)
        .says("memory1 is not as expected");
}

#[test]
fn each_image_keeps_its_kind() {
    let sandbox = sandbox();
    let script = moved(
        &sandbox,
        &sandbox.json("profile --capture sample -- ./arguments", 0),
        "c",
    );
    for part in [
        "= image1d(",
        "= image2d(",
        "= image1dbuffer(memory4",
        "sampler(pixels, edge, nearest)",
    ] {
        assert!(script.contains(part), "no {part} in\n{script}");
    }
    sandbox.ok("cl c/replay.cltb").says("4 checks passed");
}

#[test]
fn a_whole_program_replays_within_its_limit() {
    let sandbox = sandbox();
    let alone = sandbox.tool(sandbox.path("arguments").to_str().unwrap(), &[]);
    assert_eq!(
        sandbox
            .ok("profile --capture all -- ./arguments")
            .says("3 dispatches of 2 kernels")
            .stdout,
        alone
    );
    let script = moved(&sandbox, &sandbox.json("results show latest", 0), "all");
    assert!(script.contains("\nwrite memory2 "), "{script}");
    sandbox.ok("cl all/replay.cltb").says("3 checks passed");

    let cut = sandbox.json("profile --capture all --capture-limit 5K -- ./arguments", 1);
    assert_eq!(
        each(&cut["diagnoses"], "code"),
        json!(["capture-incomplete"])
    );
    moved(&sandbox, &cut, "cut");
    sandbox.ok("cl cut/replay.cltb");
}

#[test]
fn a_pattern_takes_each_kernel_and_a_miss_lists_them() {
    let sandbox = sandbox();
    moved(
        &sandbox,
        &sandbox.json("profile --capture 's*e' -- ./arguments", 0),
        "c",
    );
    sandbox.ok("cl c/replay.cltb").says("6 checks passed");
    sandbox.ok("cl c/scale.cltb");
    sandbox
        .run("profile --capture 'scale#3' -- ./arguments")
        .exits(1)
        .says("scale (2)");
    sandbox
        .run("profile --capture 'scale#0' -- ./arguments")
        .exits(2);
}

#[test]
fn a_benchmark_on_a_target_brings_its_capture_and_no_times() {
    let sandbox = sandbox().with_links();
    sandbox.write(
        "programs/p/program.toml",
        "commands.main.executable = './arguments'",
    );
    fs::rename(
        sandbox.path("arguments"),
        sandbox.path("programs/p/arguments"),
    )
    .unwrap();
    let run = sandbox.json("benchmark p --target ssh://a --capture scale", 0);
    assert_eq!(run["metrics"], json!([]));
    moved(&sandbox, &run, "c");
    sandbox.ok("cl c/replay.cltb").says("2 checks passed");
}

#[test]
fn a_dispatch_that_changes_nothing_is_warned_of() {
    let sandbox = Sandbox::with_client();
    let changing = sandbox.json("profile --capture group_size -- ./client two", 0);
    assert_eq!(changing["capture"]["unchanged"], json!([]));
    sandbox
        .ok("profile --capture 'group_size#2' -- ./client two")
        .says("a replay checks little of group_size");
}

#[test]
fn an_input_of_zeros_is_warned_of_at_capture_and_at_replay() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox.json("profile --capture scale -- ./arguments", 0)["capture"]["zero_inputs"],
        json!([])
    );
    let doubt = "a replay checks little of scale, which has an input of zeros";
    sandbox
        .ok("profile --name blank --capture scale -- ./arguments zeros")
        .says(doubt);
    sandbox.ok("cl blank").says(doubt);
}

#[test]
fn a_runs_capture_is_found_by_its_name_and_can_be_tuned() {
    let sandbox = Sandbox::with_client();
    let kernel =
        sandbox.json("profile --name plain -- ./client", 0)["repetitions"][0]["profile"]["kernels"]
            [0]["name"]
            .clone();
    sandbox.run("cl plain").exits(2).says("has no capture");
    sandbox
        .run("cl nothing")
        .exits(2)
        .says("cannot read nothing");
    sandbox.ok(&format!(
        "profile --name lifted --capture {kernel} -- ./client"
    ));
    let output = sandbox
        .ok("cl lifted --tune --json")
        .says("replay.cltb")
        .says("the kernel's source is");
    assert_eq!(
        output.stderr.contains("--lws "),
        output.stderr.contains("the best local size is")
    );
    assert!(
        output.stderr.contains("--lws ") != output.stderr.contains("no size is clearly faster")
    );
    assert!(
        output
            .stdout
            .contains(&format!("{} tuned", kernel.as_str().unwrap()))
    );
    sandbox.write("lifted", "help");
    assert!(!sandbox.ok("cl lifted").stderr.contains("replaying"));
}
