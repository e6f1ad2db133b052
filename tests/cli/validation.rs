//! Long validation runs, on a stand-in whose tests can be made to crash.
//! `tests/real_armcl/main.rs` kills and stops the real one.

use crate::support::programs::WAIT_FOR_RELEASE;
use crate::support::{
    Json, SHORT_LIMIT, Sandbox, Terminal, armcl, assert_contains, assert_lacks, finish, signal,
    wait_for,
};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::process::Child;

const VALIDATE: &str = "run --cmd-key run-validation";
const TWO_BOARDS: &str = "--target ssh://a --target adb://b";
const HANG: &str = "sleep 300";

fn counts(run: &Value) -> String {
    let counts = &run["counts"];
    format!(
        "{} passed, {} failed, {} crashed",
        counts["passed"], counts["failed"], counts["crashed"]
    )
}

#[test]
fn culprits_are_confirmed_and_the_suite_goes_on() {
    let sandbox = armcl::with_validation_suite();
    sandbox.inside_test(10, armcl::CRASH);
    sandbox.inside_test(30, armcl::FAIL);
    sandbox.inside_test(40, HANG);
    sandbox.inside_test(50, "exit 9");
    sandbox.inside_test(120, armcl::CRASH);

    let run = sandbox.json_exiting(1, &format!("{VALIDATE} --idle-timeout {SHORT_LIMIT}"));

    assert_eq!(
        sandbox.take_started_tests(),
        "10 10 20 30 40 40 50 50 60 70 80 90 100 110 120 120"
    );
    assert_eq!(counts(&run), "7 passed, 1 failed, 4 crashed");
    assert_eq!(sandbox.read_in_run(&run, "tests.jsonl").lines().count(), 12);
    assert_contains(
        &run["failures"].to_string(),
        &format!("no output for {SHORT_LIMIT}, also when run alone"),
    );

    let group = &run["failure_groups"][0];
    assert_eq!(group["message"], "killed by SIGSEGV, also when run alone");
    assert_eq!(group["tests"], json!(["CL/T(x)@n=10", "CL/T(x)@n=120"]));
    let command = group["command"].text();
    assert!(
        command.ends_with(r"--env 'FILTER=^CL/T\(x\)@n=10$'"),
        "{command}"
    );
}

#[test]
fn a_known_crash_is_green() {
    let sandbox = armcl::with_validation_suite();
    sandbox.inside_test(20, armcl::CRASH);
    sandbox.write("known", "*n=20");

    let run = sandbox.json(&format!("{VALIDATE} --known-failures known"));

    assert_eq!(counts(&run), "11 passed, 0 failed, 0 crashed");
}

#[test]
fn a_crash_without_a_culprit_is_not_excused_by_a_known_failure() {
    let sandbox = armcl::with_validation_suite();
    sandbox.once_inside_test(20, "kill -KILL $$");
    sandbox.write("known", "*n=20");

    let run = sandbox.json_exiting(1, &format!("{VALIDATE} --known-failures known"));

    assert_eq!(counts(&run), "12 passed, 0 failed, 0 crashed");
    assert_eq!(run["status"], "crashed");
    assert_eq!(run["diagnoses"][0]["code"], "unconfirmed-crash");
}

#[test]
fn a_suite_that_cannot_start_any_test_is_given_up() {
    let sandbox = armcl::with_validation_suite();
    sandbox.write("crash-early", "");

    let run = sandbox.json_exiting(1, VALIDATE);

    assert_eq!(run["status"], "crashed");
    assert_lacks(&sandbox.take_started_tests(), "50");
}

/// Starts the run `night`, and returns when it is in test 60 and has saved the earlier verdicts.
fn start_and_reach_test_60(sandbox: &Sandbox) -> Child {
    sandbox.once_inside_test(60, &format!("echo > $ROOT/in-60; {HANG}"));

    let armbench = sandbox.spawn(&format!("{VALIDATE} --env SEED=7 --name night"));
    sandbox.wait_for_file("in-60");
    let saved_verdicts = || sandbox.tool("sh", &["-c", "cat results/*/tests.jsonl || true"]);
    wait_for("the last verdict", || saved_verdicts().contains("n=50"));
    armbench
}

#[test]
fn an_interrupted_or_killed_run_is_resumed() {
    for sent in [Signal::INT, Signal::KILL] {
        let sandbox = armcl::with_validation_suite();
        sandbox.inside_test(20, armcl::FAIL);
        let armbench = start_and_reach_test_60(&sandbox);
        signal(armbench.id(), sent);
        finish(armbench);
        sandbox.take_started_tests();

        sandbox
            .run("run --resume night --env SEED=8")
            .exits(2)
            .says("other settings");
        let run = sandbox.json_exiting(1, "run --resume night");

        assert_eq!(
            sandbox.take_started_tests(),
            "60 70 80 90 100 110 120",
            "{sent:?}"
        );
        assert_eq!(counts(&run), "11 passed, 1 failed, 0 crashed");
        assert_eq!(run["env"]["SEED"], "7");
        assert_eq!(run["status"], "failed");
        assert_eq!(run["failures"][0]["test"], "CL/T(x)@n=20");
    }
}

#[test]
fn failures_are_run_again_by_name() {
    let sandbox = armcl::with_validation_suite();
    for id in [20, 30, 90] {
        sandbox.inside_test(id, armcl::FAIL);
    }
    let first = sandbox.json_exiting(1, VALIDATE);
    assert_eq!(first["failure_groups"].each("count"), json!([3]));
    sandbox.take_started_tests();
    sandbox.inside_test(30, "");

    let again = sandbox.json_exiting(1, "run --rerun-failed latest");

    assert_eq!(sandbox.take_started_tests(), "20 30 90");
    assert_eq!(counts(&again), "1 passed, 2 failed, 0 crashed");
}

#[test]
fn a_run_that_passed_has_nothing_to_rerun_or_resume() {
    let sandbox = armcl::with_validation_suite();
    sandbox.ok(&format!("{VALIDATE} --shard 1/12"));

    sandbox
        .run("run --rerun-failed latest")
        .exits(2)
        .says("no failed test");
    sandbox
        .run("run --resume latest")
        .exits(2)
        .says("nothing to resume");
}

/// Checks that what happens in test 20 still fails the run after a timeout in test 60 and a resume.
#[track_caller]
fn assert_resume_still_fails(inside_20: &str, code: &str) {
    let sandbox = armcl::with_validation_suite();
    sandbox.once_inside_test(20, inside_20);
    sandbox.once_inside_test(60, HANG);
    sandbox
        .run(&format!("{VALIDATE} --timeout {SHORT_LIMIT} --name night"))
        .exits(1);

    sandbox
        .run("run --rerun-failed night")
        .exits(2)
        .says("no failed test");
    let resumed = sandbox.json_exiting(1, "run --resume night");

    assert_eq!(resumed["diagnoses"][0]["code"], code);
}

#[test]
fn a_crash_without_a_culprit_still_fails_after_a_resume() {
    assert_resume_still_fails(armcl::CRASH, "unconfirmed-crash");
}

#[test]
fn a_test_that_lacked_its_data_still_fails_after_a_resume() {
    assert_resume_still_fails("echo 'INFO: Could not load PPM image: a'", "tests-not-run");
}

#[test]
fn shards_share_the_tests_out() {
    let sandbox = armcl::with_validation_suite();

    for (shard, tests) in [
        ("1/4", "10 50 90"),
        ("2/4", "20 60 100"),
        ("3/4", "30 70 110"),
        ("4/4", "40 80 120"),
    ] {
        sandbox.ok(&format!("{VALIDATE} --shard {shard}"));

        assert_eq!(sandbox.take_started_tests(), tests, "{shard}");
    }
}

#[test]
fn a_shard_that_does_not_exist_or_holds_no_test_is_no_pass() {
    let sandbox = armcl::with_validation_suite();

    sandbox.run(&format!("{VALIDATE} --shard 5/4")).exits(2);
    let empty = sandbox.json_exiting(1, &format!("{VALIDATE} --shard 13/13"));

    assert_eq!(empty["status"], "no-tests");
}

#[test]
fn a_terminal_shows_counts_and_the_time_left() {
    let sandbox = armcl::with_validation_suite();
    sandbox.inside_test(60, WAIT_FOR_RELEASE);

    let terminal = Terminal::start(sandbox.command(VALIDATE));

    terminal.wait_for_text("5/12 tests, about");
    terminal.wait_for_text("left; 5 passed");
    sandbox.release();
    terminal.finish().exits(0).says("Running [120]");
}

#[test]
fn shards_spread_over_boards_and_make_one_result() {
    let sandbox = armcl::with_validation_suite().with_ssh_and_adb();
    sandbox.inside_test(30, armcl::FAIL);

    let run = sandbox.json_exiting(1, &format!("{VALIDATE} {TWO_BOARDS} --name whole"));

    assert_eq!(counts(&run), "11 passed, 1 failed, 0 crashed");
    assert_eq!(run["status"], "failed");
    assert_eq!(run["failures"][0]["test"], "CL/T(x)@n=30");
    assert_eq!(sandbox.json("results show whole"), run);
    let ids = run["request"]["shards"].items().iter();
    let shards: Value = ids
        .map(|id| sandbox.json(&format!("results show {id}")))
        .collect();
    assert_eq!(
        shards.each("target").each("url"),
        json!(["ssh://a", "adb://b"])
    );
}

#[test]
fn a_lost_shard_is_resumed() {
    let sandbox = armcl::with_validation_suite().with_ssh_and_adb();
    sandbox.inside_test(30, &format!("kill -KILL $PPID; {HANG}"));

    let run = sandbox.json_exiting(4, &format!("{VALIDATE} {TWO_BOARDS} --shards 3"));

    assert_eq!(counts(&run), "8 passed, 0 failed, 0 crashed");
    assert_eq!(run["status"], "incomplete");
    assert_eq!(run["diagnoses"][0]["code"], "shard-lost");

    sandbox.inside_test(30, "");
    sandbox.take_started_tests();
    let resumed = sandbox.json("run --resume latest");

    assert_eq!(counts(&resumed), "12 passed, 0 failed, 0 crashed");
    assert_eq!(sandbox.take_started_tests(), "30 60 90 120");
    assert_eq!(resumed["target"]["url"], "ssh://a");
}
