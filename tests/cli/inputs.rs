//! Large inputs, which repetitions share one copy of.

use crate::support::programs::WAIT_FOR_RELEASE;
use crate::support::{Sandbox, entries_below, finish, wait_for};
use std::collections::HashSet;

const MODEL: &str = "programs/p/model";
const LARGE_BYTES: usize = 5 << 20;

/// Each start notes which file its input is and how it begins, and then runs `script`.
fn with_large_input(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let note = "stat -L -c '%i %w' model >> $ROOT/files; head -c 4 model >> $ROOT/seen";
    sandbox.program(
        &format!("{note}; {script}"),
        &format!("inputs = ['model']\n{keys}"),
    );
    sandbox.write(MODEL, "good".repeat(LARGE_BYTES / 4));
    sandbox
}

fn copies_made(sandbox: &Sandbox) -> usize {
    sandbox.read("files").lines().collect::<HashSet<_>>().len()
}

#[test]
fn one_copy_serves_all_repetitions_and_later_runs() {
    let sandbox = with_large_input("", "");

    sandbox.ok("benchmark p --repetitions 3");
    sandbox.ok("run p");

    assert_eq!(sandbox.read("seen"), "good".repeat(4));
    assert_eq!(copies_made(&sandbox), 1);
}

#[test]
fn no_program_spoils_it_for_the_next_or_for_the_user() {
    let overwrite = "printf evil | dd of=model conv=notrunc 2> /dev/null";
    for script in [
        overwrite,
        &format!("touch -r model date; {overwrite}; touch -r date model"),
        "echo evil > model",
        "rm model",
        "chmod 0 model",
        "mv model other; echo evil > other",
    ] {
        let sandbox = with_large_input(script, "");

        sandbox.ok("benchmark p --repetitions 3");

        assert_eq!(sandbox.read("seen"), "good".repeat(3), "{script}");
        assert_eq!(sandbox.read(MODEL).len(), LARGE_BYTES, "{script}");
        assert!(sandbox.read(MODEL).starts_with("good"), "{script}");
    }
}

#[test]
fn a_program_that_kills_armbench_spoils_nothing_either() {
    let script = "[ -z \"$KILL\" ] || { echo evil > model; echo > $ROOT/spoilt; sleep 60; }";
    let sandbox = with_large_input(script, "");
    let mut killed = sandbox.spawn("run p --env KILL=1");
    wait_for("the write", || sandbox.path("spoilt").exists());
    killed.kill().unwrap();
    killed.wait().unwrap();

    sandbox.ok("run p");

    assert_eq!(sandbox.read("seen"), "goodgood");
}

#[test]
fn a_changed_input_is_copied_and_hashed_anew() {
    let sandbox = with_large_input("", "");
    let before = sandbox.json("run p");
    sandbox.write(MODEL, "next".repeat(LARGE_BYTES / 4));

    let after = sandbox.json("run p");

    assert_eq!(sandbox.read("seen"), "goodnext");
    assert_ne!(before["inputs"][0]["sha256"], after["inputs"][0]["sha256"]);
}

#[test]
fn two_runs_at_once_do_not_share_a_copy() {
    let script = format!("[ -z \"$WAIT\" ] || {{ {WAIT_FOR_RELEASE}; }}");
    let sandbox = with_large_input(&script, "");
    let first = sandbox.spawn("run p --env WAIT=1");
    wait_for("the first run", || sandbox.path("seen").exists());

    sandbox.ok("run p");
    sandbox.release();

    finish(first).exits(0);
    assert_eq!(copies_made(&sandbox), 2);
}

#[test]
fn an_input_that_is_also_an_output_is_kept() {
    let sandbox = with_large_input("echo more >> model", "outputs = ['model']");

    let run = sandbox.json("run p");

    assert_eq!(
        sandbox.read_in_run(&run, "repetition-1/model").len(),
        LARGE_BYTES + "more".len()
    );
}

#[test]
fn a_target_keeps_one_copy_for_all_its_jobs() {
    let sandbox = with_large_input("", "").with_ssh_and_adb();

    for _ in 0..2 {
        sandbox.ok("benchmark p --repetitions 2 --target ssh://board");
    }

    assert_eq!(copies_made(&sandbox), 1);
    assert!(
        !entries_below(&sandbox.path("results"))
            .iter()
            .any(|name| name.ends_with("model"))
    );
}

#[test]
#[ignore = "needs strace"]
fn an_input_that_has_not_changed_is_not_read_again() {
    let sandbox = with_large_input("", "");
    let trace = sandbox.path("trace");
    let times_opened = || {
        let tracer = [
            "strace",
            "-e",
            "trace=openat,open",
            "-o",
            trace.to_str().unwrap(),
        ];
        sandbox.run_under(&tracer, "run p").exits(0);
        sandbox.read("trace").matches(MODEL).count()
    };

    // Once for its hash, and once for its copy.
    assert_eq!(times_opened(), 2);
    assert_eq!(times_opened(), 0);
}
