//! However a benchmark ends, the clocks come back as they were.

use crate::support::sysfs::{CPUFREQ, JOURNAL, boot_id};
use crate::support::{
    Sandbox, assert_contains, boards, finish, guardian_of, is_alive, kill_with_guardian,
    read_until, signal, signal_group, status_field, wait_for,
};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::process::Child;

/// An RK3399 with limits of its user's, and a program that prints until it is released.
fn board() -> Sandbox {
    let board = boards::rk3399();
    board.write_values(
        &format!("{CPUFREQ}/policy0"),
        &[
            ("scaling_min_freq", "600000"),
            ("scaling_max_freq", "1008000"),
        ],
    );
    board.program(
        "echo $$ > $ROOT/pid
        while [ -d $ROOT ] && [ ! -e $ROOT/released ]; do echo tick; sleep 0.02; done",
        "",
    );
    board
}

/// A benchmark that has pinned the clocks and started its program.
struct Benchmark {
    armbench: Child,
    program: u32,
}

fn start_benchmark(board: &Sandbox, flags: &str) -> Benchmark {
    board.remove("pid");
    let armbench = board.spawn(&format!("benchmark p --repetitions 1 {flags}"));
    let program = board.wait_for_pid("pid");

    let lower_limit = board.read(&format!("{CPUFREQ}/policy0/scaling_min_freq"));
    assert_eq!(lower_limit, "1416000", "the benchmark did not pin");
    Benchmark { armbench, program }
}

fn leave_pinned(board: &Sandbox) {
    let Benchmark { armbench, program } = start_benchmark(board, "");
    kill_with_guardian(armbench);
    wait_for("the program to end", || !is_alive(program));
}

#[track_caller]
fn assert_signal_restores(sent: Signal, code: i32) {
    let board = board();
    let before = board.sysfs_state();
    let Benchmark { armbench, program } = start_benchmark(&board, "");

    signal_group(armbench.id(), sent);

    finish(armbench).exits(code);
    assert_eq!(board.sysfs_state(), before);
    assert!(!is_alive(program), "the program still runs");
    board.assert_absent(JOURNAL);
}

#[test]
fn sigint_restores() {
    assert_signal_restores(Signal::INT, 130);
}

#[test]
fn sigterm_restores() {
    assert_signal_restores(Signal::TERM, 143);
}

#[test]
fn sighup_restores_unless_it_is_ignored() {
    if !is_under_nohup() {
        assert_signal_restores(Signal::HUP, 129);
        return;
    }
    let board = board();
    let Benchmark { armbench, .. } = start_benchmark(&board, "");

    signal_group(armbench.id(), Signal::HUP);
    board.release();

    finish(armbench).exits(0);
}

/// Whether this process ignores SIGHUP, which armbench then inherits.
fn is_under_nohup() -> bool {
    const SIGHUP_BIT: u64 = 1;
    let ignored = status_field(std::process::id(), "SigIgn:").unwrap();
    u64::from_str_radix(&ignored, 16).unwrap() & SIGHUP_BIT != 0
}

#[test]
fn the_guardian_restores_after_a_signal_that_armbench_does_not_catch() {
    for sent in [Signal::ABORT, Signal::KILL] {
        let board = board();
        let before = board.sysfs_state();
        let Benchmark { armbench, program } = start_benchmark(&board, "");

        signal_group(armbench.id(), sent);

        assert_eq!(finish(armbench).code, None, "{sent:?}");
        wait_for("the restore", || !board.path(JOURNAL).exists());
        wait_for("the program to end", || !is_alive(program));
        assert_eq!(board.sysfs_state(), before, "{sent:?}");
    }
}

#[test]
fn a_closed_pipe_restores() {
    let board = board();
    let before = board.sysfs_state();
    let Benchmark { mut armbench, .. } = start_benchmark(&board, "--live");

    drop(armbench.stdout.take());
    drop(armbench.stderr.take());

    finish(armbench).exits(141);
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn a_killed_guardian_is_replaced() {
    let board = board();
    let before = board.sysfs_state();
    let Benchmark { armbench, .. } = start_benchmark(&board, "");

    signal(guardian_of(&armbench), Signal::KILL);
    board.release();

    finish(armbench).exits(4).says("guardian was ended");
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn the_next_command_replays_the_journal() {
    for next_command in [
        "clocks restore",
        "benchmark p --repetitions 1",
        "benchmark p --repetitions 1 --cpu-freq keep --gpu-freq keep",
    ] {
        let board = board();
        let before = board.sysfs_state();
        leave_pinned(&board);
        assert_ne!(board.sysfs_state(), before);
        board.run("doctor").exits(4).says("clocks restore");
        board.release();

        let output = board.ok(next_command);

        // One command says "Restored", and the others "restored".
        output.says("estored ").says("policy0");
        assert_eq!(board.sysfs_state(), before, "{next_command}");
    }
}

#[test]
fn a_journal_from_an_earlier_boot_is_dropped() {
    let board = board();
    leave_pinned(&board);
    board.edit(JOURNAL, &boot_id(), "earlier");
    let before = board.sysfs_state();

    board.ok("clocks restore").says("Nothing to restore");

    assert_eq!(board.sysfs_state(), before);
    board.assert_absent(JOURNAL);
}

#[test]
fn a_journal_cannot_aim_writes_at_other_files() {
    let board = board();
    leave_pinned(&board);
    let others = [
        ("scaling_min_freq", "1"),
        ("scaling_max_freq", "1"),
        ("file", "1"),
    ];
    board.write_values("sys/other", &others);
    let other_file = format!("{}/sys/other/file", board.root_text());
    let mut journal: Value = board.read(JOURNAL).parse().unwrap();
    journal["active"][0]["folder"] = json!(board.path("sys/other"));
    journal["active"][1]["settings"] = json!({ other_file: "2" });
    board.write(JOURNAL, journal.to_string());

    let output = board.run("clocks restore");

    output
        .exits(4)
        .says("no profile describes")
        .says("no profile lets");
    for (file, text) in board.sysfs_state() {
        if file.starts_with("sys/other") {
            assert_eq!(text, "1", "{file} was written");
        }
    }
}

#[test]
fn a_damaged_journal_is_set_aside() {
    let board = board();
    board.write(JOURNAL, r#"{"schema""#);

    board.run("clocks restore").exits(4).says("damaged");

    board.assert_exists(&format!("{JOURNAL}.damaged"));
}

#[test]
fn a_pin_by_hand_holds_until_it_is_released() {
    let board = board();
    let before = board.sysfs_state();

    board.ok("clocks pin --cpu-freq min");
    board.ok("clocks pin --cpu-freq 816MHz --gpu-freq 400MHz");
    let held = board.sysfs_state();
    assert_eq!(
        held[&format!("{CPUFREQ}/policy0/scaling_max_freq")],
        "816000"
    );

    board.release();
    board.ok("benchmark p --repetitions 1");
    assert_eq!(board.sysfs_state(), held, "a benchmark lost the pin");

    board.remove("released");
    leave_pinned(&board);
    board.ok("clocks show").says("Held by");

    board.ok("clocks restore");
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn a_second_benchmark_waits_and_says_for_whom() {
    let board = board();
    let before = board.sysfs_state();
    let first = start_benchmark(&board, "").armbench;
    let holder = format!("pid {} of user", first.id());

    for line in [
        "benchmark p --no-wait",
        "run p --no-wait",
        "clocks restore --no-wait",
    ] {
        board.run(line).exits(4).says(&holder).says("benchmark p");
    }
    let mut second = board.spawn("benchmark p --repetitions 1");
    assert_contains(
        &read_until(second.stderr.as_mut(), "\n"),
        "waiting for the board",
    );

    board.release();
    finish(first).exits(0);
    finish(second).exits(0);
    assert_eq!(board.sysfs_state(), before);
}
