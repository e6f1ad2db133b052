//! Long validation runs on a stand-in whose tests can be made to crash. `tests/real_armcl.rs` kills and stops the real one.

use crate::armcl::prebuilt;
use crate::support::*;
use rustix::process::Signal;
use serde_json::{Value, json};

/// Twelve tests, with ids 10, 20, ... The file `at-ID` runs inside that test.
pub(crate) const SUITE: &str = r#"#!/bin/sh
root=${0%/acl/*}; ids=,...; total=0; failed=0
for arg; do case $arg in --filter-id=*) ids=${arg#*=};; --list-tests) lists=yes;; esac; done
chosen() { echo "$ids" | awk -F, -v id=$1 '{ for (i = 1; i <= NF; i++) if ($i == id || ($i == "..." && (i == NF || ($(i-1) < id && id < $(i+1))))) exit 0; exit 1 }'; }
for id in $(seq 10 10 120); do
  chosen $id || continue
  [ -z "$lists" ] || { echo "[$id, ALL, ACTIVE] CL/T(x)@n=$id"; continue; }
  echo $id >> $root/ran; total=$((total + 1))
  [ ! -e $root/early ] || kill -SEGV $$
  echo "Running [$id] 'CL/T(x)@n=$id'"
  [ ! -e $root/at-$id ] || . $root/at-$id
  echo "  Wall clock/Wall clock time:    AVG=1.0000 us"
done
[ -n "$lists" ] || echo "Executed $total test(s) ($((total - failed)) passed, 0 expected failures, $failed failed, 0 crashed, 0 disabled) in 1 second(s)"
[ $failed = 0 ]
"#;
pub(crate) const FAIL: &str =
    "echo \"ERROR: ERROR: $id values mismatched\"; failed=$((failed + 1))";

fn suite(inside: &[(u32, &str)]) -> Sandbox {
    let sandbox = prebuilt("v24.11");
    sandbox.script("acl/stub", SUITE);
    inside
        .iter()
        .for_each(|(id, text)| sandbox.write(&format!("at-{id}"), text));
    sandbox
}

/// The ids that were started since the last call.
fn ran(sandbox: &Sandbox) -> String {
    let ids = sandbox.read("ran").replace('\n', " ");
    sandbox.write("ran", "");
    ids
}

fn counts(run: &Value) -> [u64; 3] {
    ["passed", "failed", "crashed"].map(|count| run["counts"][count].as_u64().unwrap())
}

#[test]
fn culprits_are_confirmed_and_the_suite_goes_on() {
    let sandbox = suite(&[
        (10, "kill -SEGV $$"),
        (30, FAIL),
        (40, "sleep 300"),
        (50, "exit 9"),
        (120, "kill -SEGV $$"),
    ]);
    let run = sandbox.json("run --cmd-key run-validation --idle-timeout 2s", 1);
    assert_eq!(
        ran(&sandbox),
        "10 10 20 30 40 40 50 50 60 70 80 90 100 110 120 120"
    );
    assert_eq!(
        (
            counts(&run),
            sandbox.of_run(&run, "tests.jsonl").lines().count()
        ),
        ([7, 1, 4], 12)
    );
    let group = &run["failure_groups"][0];
    assert_eq!(
        (&group["message"], &group["tests"]),
        (
            &json!("killed by SIGSEGV, also when run alone"),
            &json!(["CL/T(x)@n=10", "CL/T(x)@n=120"])
        )
    );
    assert!(
        group["command"]
            .as_str()
            .unwrap()
            .ends_with(r"--env 'FILTER=^CL/T\(x\)@n=10$'"),
        "{group}"
    );
    assert!(
        run["failures"]
            .to_string()
            .contains("no output for 2s, also when run alone")
    );
}

#[test]
fn a_known_crash_is_green_and_a_crash_without_a_culprit_is_not() {
    let sandbox = suite(&[(20, "kill -SEGV $$")]);
    sandbox.write("known", "*n=20");
    assert_eq!(
        counts(&sandbox.json("run --cmd-key run-validation --known-failures known", 0)),
        [11, 0, 0]
    );
    sandbox.write("at-20", "rm $root/at-20; kill -KILL $$");
    let run = sandbox.json("run --cmd-key run-validation --known-failures known", 1);
    assert_eq!(
        (counts(&run), &run["status"], &run["diagnoses"][0]["code"]),
        ([12, 0, 0], &json!("crashed"), &json!("unconfirmed-crash"))
    );
}

#[test]
fn a_suite_that_cannot_start_any_test_is_given_up() {
    let sandbox = suite(&[]);
    sandbox.write("early", "");
    assert_eq!(
        sandbox.json("run --cmd-key run-validation", 1)["status"],
        "crashed"
    );
    assert!(!ran(&sandbox).contains("50"));
}

#[test]
fn an_interrupted_or_killed_run_is_resumed() {
    for sent in [Signal::INT, Signal::KILL] {
        let sandbox = suite(&[
            (20, FAIL),
            (50, "sleep 0.3"),
            (60, "rm $root/at-60; sleep 0.5; echo > $root/in; sleep 300"),
        ]);
        let child = sandbox.spawn("run --cmd-key run-validation --env SEED=7 --name night");
        sandbox.wait_for_file("in");
        signal(child.id(), sent);
        finish(child);
        ran(&sandbox);
        sandbox
            .run("run --resume night --env SEED=8")
            .exits(2)
            .says("other settings");
        let run = sandbox.json("run --resume night", 1);
        assert_eq!(
            (ran(&sandbox).as_str(), counts(&run), &run["env"]["SEED"]),
            ("60 70 80 90 100 110 120", [11, 1, 0], &json!("7"))
        );
        assert_eq!(
            (&run["status"], &run["failures"][0]["test"]),
            (&json!("failed"), &json!("CL/T(x)@n=20"))
        );
    }
}

#[test]
fn failures_are_run_again_by_name() {
    let sandbox = suite(&[(20, FAIL), (30, FAIL), (90, FAIL)]);
    let run = sandbox.json("run --cmd-key run-validation", 1);
    assert_eq!(each(&run["failure_groups"], "count"), json!([3]));
    ran(&sandbox);
    sandbox.write("at-30", "");
    assert_eq!(
        (
            counts(&sandbox.json("run --rerun-failed latest", 1)),
            ran(&sandbox).as_str()
        ),
        ([1, 2, 0], "20 30 90")
    );
    sandbox.ok("run --cmd-key run-validation --shard 1/12");
    sandbox
        .run("run --rerun-failed latest")
        .exits(2)
        .says("no failed test");
    sandbox
        .run("run --resume latest")
        .exits(2)
        .says("nothing to resume");
}

#[test]
fn shards_share_the_tests_out() {
    let sandbox = suite(&[]);
    let shard = |part: u32| {
        sandbox.ok(&format!("run --cmd-key run-validation --shard {part}/4"));
        ran(&sandbox)
    };
    assert_eq!(
        [1, 2, 3, 4].map(shard),
        ["10 50 90", "20 60 100", "30 70 110", "40 80 120"]
    );
    sandbox
        .run("run --cmd-key run-validation --shard 5/4")
        .exits(2);
    assert_eq!(
        sandbox.json("run --cmd-key run-validation --shard 13/13", 1)["status"],
        "no-tests"
    );
}

#[test]
fn a_terminal_shows_counts_and_the_time_left() {
    suite(&[(60, "sleep 3")])
        .on_terminal("run --cmd-key run-validation", "")
        .exits(0)
        .says("5/12 tests, about")
        .says("left; 5 passed")
        .says("Running [120]");
}

#[test]
fn what_failed_before_a_restart_or_a_resume_still_fails() {
    for (inside, code) in [
        ("rm $root/at-20; kill -SEGV $$", "unconfirmed-crash"),
        ("echo 'INFO: Could not load PPM image: a'", "tests-not-run"),
    ] {
        let sandbox = suite(&[(20, inside), (60, "rm $root/at-60; sleep 300")]);
        sandbox
            .run("run --cmd-key run-validation --timeout 4s --name night")
            .exits(1);
        sandbox
            .run("run --rerun-failed night")
            .exits(2)
            .says("no failed test");
        assert_eq!(
            sandbox.json("run --resume night", 1)["diagnoses"][0]["code"],
            code
        );
    }
}

#[test]
fn shards_spread_over_boards_and_a_lost_one_is_resumed() {
    let sandbox = prebuilt("v24.11").with_links();
    sandbox.script(
        "acl/stub",
        &SUITE.replace("${0%/acl/*}", sandbox.root.to_str().unwrap()),
    );
    sandbox.write("at-30", FAIL);
    let line = "run --cmd-key run-validation --target ssh://a --target adb://b";
    let run = sandbox.json(&format!("{line} --name whole"), 1);
    assert_eq!(
        (counts(&run), &run["status"], &run["failures"][0]["test"]),
        ([11, 1, 0], &json!("failed"), &json!("CL/T(x)@n=30"))
    );
    let url = |id: &Value| sandbox.json(&format!("results show {id}"), 0)["target"]["url"].clone();
    assert_eq!(
        run["request"]["shards"]
            .as_array()
            .unwrap()
            .iter()
            .map(url)
            .collect::<Value>(),
        json!(["ssh://a", "adb://b"])
    );
    assert_eq!(sandbox.json("results show whole", 0), run);

    sandbox.write("at-30", "kill -KILL $PPID; sleep 60");
    let run = sandbox.json(&format!("{line} --shards 3"), 4);
    assert_eq!(
        (counts(&run), &run["status"], &run["diagnoses"][0]["code"]),
        ([8, 0, 0], &json!("incomplete"), &json!("shard-lost"))
    );
    sandbox.write("at-30", "");
    ran(&sandbox);
    let resumed = sandbox.json("run --resume latest", 0);
    assert_eq!(
        (counts(&resumed), ran(&sandbox), &resumed["target"]["url"]),
        ([12, 0, 0], "30 60 90 120".into(), &json!("ssh://a"))
    );
}
