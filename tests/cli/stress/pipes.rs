//! Readers that have gone, are slow, or have no room.

use super::{assert_all_have_status, equipped_board, results_in};
use crate::support::{Json, Sandbox, entries_below, finish, status_field, wait_for};
use std::fs;

/// One of each command that prints on stdout.
const PRINTING_COMMANDS: [&str; 17] = [
    "list",
    "list p --json",
    "find p",
    "compile p",
    "benchmark p --repetitions 1",
    "benchmark p --repetitions 1 --target ssh://a",
    "sweep s.toml",
    "parse saved.log",
    "results list",
    "results show a --json",
    "results export a --to csv",
    "compare a a",
    "report a -o -",
    "clocks show",
    "instance list",
    "schema result",
    "cl show.cltb",
];

fn board_with_things_to_print() -> Sandbox {
    let board = equipped_board();
    board.write("show.cltb", "help");
    board.ok("benchmark p --repetitions 2 --name a");
    board
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let board = board_with_things_to_print();

    for line in PRINTING_COMMANDS.into_iter().chain(["--help"]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = board.command(line);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);

        let output = finish(command.spawn().unwrap());

        assert_eq!(output.code, Some(0), "{line}");
    }
    assert_all_have_status(results_in(&board.path("results")).items(), "passed");
}

#[test]
fn head_ends_a_run_that_would_print_for_ever() {
    let board = equipped_board();
    board.program("while echo tick; do sleep 0.01; done", "");
    let clocks = board.sysfs_state();
    let into_head = [
        "bash",
        "-c",
        r#""$@" | head -1; exit ${PIPESTATUS[0]}"#,
        "bash",
    ];

    for line in [
        "run p",
        "benchmark p --live",
        "benchmark p --live --target ssh://a",
    ] {
        let output = board.run_under(&into_head, line).exits(141);

        assert_eq!(output.stdout, "tick\n");
        board.wait_until_idle();
        assert_eq!(
            board.json("results show latest")["status"],
            "interrupted",
            "{line}"
        );
        assert_eq!(board.sysfs_state(), clocks, "{line}");
    }
}

#[test]
fn output_that_is_lost_is_an_error_and_the_result_stays() {
    let board = board_with_things_to_print();

    for line in PRINTING_COMMANDS
        .into_iter()
        .chain(["run p", "run p --target ssh://a"])
    {
        let full = fs::File::create("/dev/full").unwrap();

        let output = finish(board.command(line).stdout(full).spawn().unwrap());

        assert_eq!(output.code, Some(1), "{line}{output}");
        assert_eq!(
            output.stderr.matches("No space left").count(),
            1,
            "{line}{output}"
        );
    }
    let results = results_in(&board.path("results"));
    assert_eq!(results.items().len(), 7);
    assert_all_have_status(results.items(), "passed");
}

#[test]
fn a_slow_reader_of_a_target_costs_no_memory() {
    let board = equipped_board();

    let little = kilobytes_held_for_unread_output(&board, 1);
    let much = kilobytes_held_for_unread_output(&board, 11);

    assert!(much < little + 6_000, "{little} kB, then {much} kB");
}

/// The host's memory when a target's result has come and nobody has read the program's output.
fn kilobytes_held_for_unread_output(board: &Sandbox, mebibytes: usize) -> u64 {
    board.program(&format!("head -c {mebibytes}M /dev/zero"), "");
    board.remove("results");
    let is_stored_result = |name: &String| !name.starts_with('.') && name.ends_with("result.json");

    let host = board.spawn("run p --target ssh://a");
    wait_for("the result", || {
        entries_below(&board.path("results"))
            .iter()
            .any(is_stored_result)
    });
    let held = status_field(host.id(), "RssAnon:").unwrap();

    assert_eq!(finish(host).exits(0).stdout.len(), mebibytes << 20);
    held.trim_end_matches(" kB").parse().unwrap()
}
