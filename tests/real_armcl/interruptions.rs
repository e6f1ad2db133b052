//! Suites that are killed, stopped or interrupted.

use crate::support::{
    Json, Output, Sandbox, children, diagnosis_codes, finish, is_alive, primary, read_until, signal,
};
use crate::{SOFTMAX, built};
use rustix::process::Signal;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Child;

/// The pids of a running armbench and of the suite that it has started.
#[derive(Clone, Copy)]
struct Pids {
    armbench: u32,
    suite: u32,
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_crash_and_ctrl_c_keep_what_ran() {
    let sandbox = built();

    assert_keeps_three_tests(&sandbox, "crashed", 1, |pids| {
        signal(pids.suite, Signal::KILL);
    });
    assert_keeps_three_tests(&sandbox, "interrupted", 130, |pids| {
        signal(pids.armbench, Signal::INT);
    });
}

/// Calls `end` when the benchmark suite starts its fourth test, and checks what is left of the run.
#[track_caller]
fn assert_keeps_three_tests(sandbox: &Sandbox, status: &str, code: i32, end: impl FnOnce(Pids)) {
    let mut armbench = sandbox.spawn("run --cmd-key run-benchmark --env ITERATIONS=20 --json");
    read_until(armbench.stderr.as_mut(), "Running [3]");
    let suite = suite_of(&armbench, "arm_compute_benchmark").expect("the suite has ended");

    end(Pids {
        armbench: armbench.id(),
        suite,
    });

    let run = finish(armbench).exits(code).json();
    assert_eq!(run["status"], status, "{run}");
    assert!(run["counts"]["passed"].integer() >= 3, "{run}");
    assert!(primary(&run)["mean"].is_f64(), "{run}");
    assert!(!is_alive(suite), "the suite still runs");
}

/// The pid of armbench's child that runs this executable, if it has one.
fn suite_of(armbench: &Child, executable: &str) -> Option<u32> {
    let mut running = children(armbench.id()).into_iter();
    let suite = running.find(|child| child.command_line.contains(executable))?;
    Some(suite.pid)
}

/// Runs some validation tests, and calls `disturb` with the id of each as it starts.
fn validate_disturbed(
    sandbox: &Sandbox,
    flags: &str,
    mut disturb: impl FnMut(Pids, &str),
) -> Output {
    let mut armbench = sandbox.spawn(&format!(
        "run --json --cmd-key run-validation {SOFTMAX} --shard 1/3 {flags}"
    ));

    for line in BufReader::new(armbench.stderr.take().unwrap()).lines() {
        if let Some(id) = started_test(&line.unwrap())
            && let Some(suite) = suite_of(&armbench, "arm_compute_validation")
        {
            disturb(
                Pids {
                    armbench: armbench.id(),
                    suite,
                },
                id,
            );
        }
    }
    finish(armbench)
}

/// The id in a line such as `Running [12] 'NAME'`.
fn started_test(line: &str) -> Option<&str> {
    let (id, _) = line.strip_prefix("Running [")?.split_once(']')?;
    Some(id)
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn validation_goes_on_after_it_is_killed_or_stopped() {
    let sandbox = built();

    assert_first_test_is_blamed(&sandbox, Signal::KILL, "killed by SIGKILL");
    assert_first_test_is_blamed(
        &sandbox,
        Signal::STOP,
        "had a process that stayed stopped for 5s",
    );

    let hurt = sandbox.json("results show hurt");
    let suggested = hurt["failure_groups"][0]["command"].text();
    for line in [
        "run --rerun-failed hurt",
        suggested.trim_start_matches("armbench"),
    ] {
        assert_eq!(sandbox.json(line)["counts"]["passed"], 1, "{line}");
    }
}

/// Stores the run `hurt`, in which the suite gets a signal whenever it starts its first test.
/// That test compiles its kernels, so the signal surely finds the suite inside it.
fn assert_first_test_is_blamed(sandbox: &Sandbox, sent: Signal, message: &str) {
    let mut first_test = None;
    let output = validate_disturbed(sandbox, "--idle-timeout 15s --name hurt", |pids, id| {
        if first_test.get_or_insert_with(|| id.to_owned()) == id {
            signal(pids.suite, sent);
        }
    });

    let run = output.exits(1).json();
    assert_eq!(run["counts"]["crashed"], 1);
    assert_eq!(
        run["failures"][0]["message"],
        format!("{message}, also when run alone")
    );
    assert!(run["counts"]["passed"].integer() > 1, "{}", run["counts"]);
    assert_eq!(run["repetitions"][0]["restarts"], 2);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn validation_loses_no_test_to_one_kill_or_to_ctrl_c() {
    let sandbox = built();

    let killed_once = validate_disturbed_once(&sandbox, 1, |pids| signal(pids.suite, Signal::KILL));
    let killed_once = killed_once.exits(1).json();
    assert_eq!(diagnosis_codes(&killed_once), json!(["unconfirmed-crash"]));
    assert_eq!(killed_once["counts"]["crashed"], 0);

    let interrupted =
        validate_disturbed_once(&sandbox, 2, |pids| signal(pids.armbench, Signal::INT));
    assert_eq!(interrupted.exits(130).json()["status"], "interrupted");
    assert_eq!(
        sandbox.json("run --resume latest")["counts"],
        killed_once["counts"]
    );
}

/// Calls `disturb` only at this start of a test, counted from 1.
fn validate_disturbed_once(sandbox: &Sandbox, at_start: u32, disturb: impl Fn(Pids)) -> Output {
    let mut starts = 0;
    validate_disturbed(sandbox, "", |pids, _| {
        starts += 1;
        if starts == at_start {
            disturb(pids);
        }
    })
}
