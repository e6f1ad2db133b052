//! Time limits and signals: all that a program started ends, and what it measured is kept.

use crate::support::programs::{COUNT_STARTS, LATENCY, WAIT_FOR_RELEASE};
use crate::support::{
    Json, SHORT_LIMIT, Sandbox, finish, is_alive, is_stopped, primary, signal, status_field,
    wait_for,
};
use rustix::process::Signal;
use serde_json::json;
use std::process::Child;

/// Shell code that starts a child, and a daemon that has left the session and lost its parent.
const START_TREE: &str = "sleep 300 & echo $! > $ROOT/child; $ROOT/start-daemon $ROOT/daemon";

/// A sandbox in which a program can run [`START_TREE`].
fn with_daemon() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("daemon.c", include_str!("../support/stand_ins/daemon.c"));
    sandbox.tool("cc", &["daemon.c", "-o", "start-daemon"]);
    sandbox
}

fn living_descendants(sandbox: &Sandbox) -> Vec<&'static str> {
    let names = ["child", "daemon"].into_iter();
    names
        .filter(|name| is_alive(sandbox.read(name).parse().unwrap()))
        .collect()
}

#[track_caller]
fn assert_tree_has_ended(sandbox: &Sandbox) {
    let living = living_descendants(sandbox);
    assert!(living.is_empty(), "still running: {living:?}");
}

/// Starts a benchmark that measures 1 ms, and returns while its second repetition hangs.
fn start_hanging_benchmark(sandbox: &Sandbox) -> Child {
    let script = format!(
        "{COUNT_STARTS}
        echo took $n ms
        [ $n = 1 ] && exit
        {START_TREE}
        wait"
    );
    sandbox.program(&script, LATENCY);

    let armbench = sandbox.spawn("benchmark p --json");
    sandbox.wait_for_file("daemon");
    armbench
}

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_what_was_measured() {
    let sandbox = with_daemon();
    sandbox.program(
        &format!("trap '' TERM; {START_TREE}; echo took 4 ms; printf 'took 12'; wait"),
        &format!("timeout = '1h'\n{LATENCY}"),
    );

    let run = sandbox.json_exiting(1, &format!("benchmark p --timeout {SHORT_LIMIT}"));

    assert_eq!(run["status"], "timed-out");
    assert_eq!(primary(&run)["samples"], json!([[4.0]]));
    assert_tree_has_ended(&sandbox);
}

#[test]
fn the_idle_timeout_counts_from_the_last_output() {
    let sandbox = Sandbox::new();
    // The lines take longer than the limit, but no gap between two comes near it.
    sandbox.program(
        "for i in $(seq 35); do echo $i; sleep 0.1; done; sleep 300",
        &format!("idle_timeout = '{SHORT_LIMIT}'"),
    );

    let output = sandbox.run("run p").exits(1);

    assert_eq!(output.stdout.lines().count(), 35);
    output.says(&format!("printed nothing for {SHORT_LIMIT}"));
}

#[test]
fn a_reader_that_stalls_holds_up_neither_the_program_nor_its_limit() {
    let sandbox = Sandbox::new();
    // 1.3 MB, which is far more than a pipe holds.
    sandbox.program(
        "seq -f %0999.0f 1300; echo $$ > $ROOT/printed; sleep 300",
        "",
    );

    let armbench = sandbox.spawn(&format!("run p --timeout {SHORT_LIMIT}"));
    let program = sandbox.wait_for_pid("printed");
    wait_for("the timeout", || !is_alive(program));

    assert_eq!(finish(armbench).exits(1).stdout.lines().count(), 1300);
}

#[test]
fn a_signal_ends_the_tree_and_keeps_the_earlier_repetitions() {
    for (sent, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = with_daemon();
        let armbench = start_hanging_benchmark(&sandbox);

        signal(armbench.id(), sent);

        let run = finish(armbench).exits(code).json();
        assert_eq!(run["status"], "interrupted");
        assert_eq!(primary(&run)["mean"], 1.0);
        assert_tree_has_ended(&sandbox);
    }
}

#[test]
fn after_kill_9_the_tree_ends_and_the_run_is_listed() {
    let sandbox = with_daemon();
    let armbench = start_hanging_benchmark(&sandbox);

    signal(armbench.id(), Signal::KILL);
    finish(armbench);

    wait_for("the orphans to end", || {
        living_descendants(&sandbox).is_empty()
    });
    let run = sandbox.json("results show latest");
    assert_eq!(run["status"], "incomplete");
    assert_eq!(primary(&run)["samples"], json!([[1.0]]));
}

#[test]
fn a_program_that_exits_leaves_nothing_behind() {
    let sandbox = with_daemon();
    sandbox.program(START_TREE, "");

    sandbox.ok("run p");

    assert_tree_has_ended(&sandbox);
}

#[test]
fn a_repetition_during_which_armbench_was_suspended_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("echo > $ROOT/started; {WAIT_FOR_RELEASE}"), "");
    let armbench = sandbox.spawn("benchmark p --repetitions 1 --json");
    sandbox.wait_for_file("started");

    signal(armbench.id(), Signal::TSTP);
    signal(armbench.id(), Signal::STOP);
    wait_for("armbench to stop", || is_stopped(armbench.id()));
    signal(armbench.id(), Signal::CONT);
    wait_for("armbench to take the signal", || {
        !has_pending_signal(armbench.id())
    });
    sandbox.release();

    let run = finish(armbench).exits(0).json();
    assert_eq!(run["repetitions"].each("throttled"), json!([true, false]));
    assert_eq!(primary(&run)["counted"], json!([1]));
}

fn has_pending_signal(pid: u32) -> bool {
    let mask = status_field(pid, "ShdPnd:").unwrap();
    mask.chars().any(|digit| digit != '0')
}
