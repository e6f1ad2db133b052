//! Twenty commands at once.

use super::{assert_is_empty, assert_nothing_is_half_written, equipped_board, results_in};
use crate::support::programs::LATENCY;
use crate::support::{Json, Output, Sandbox, entries_below, finish, primary};
use std::collections::HashSet;

const CROWD: usize = 20;

/// Starts a command for each number from 1 to [`CROWD`], and then waits for all of them.
fn run_at_once(sandbox: &Sandbox, line: impl Fn(usize) -> String) -> Vec<Output> {
    let children: Vec<_> = (1..=CROWD)
        .map(|number| sandbox.spawn(&line(number)))
        .collect();
    children.into_iter().map(finish).collect()
}

#[test]
fn each_run_keeps_its_own_result() {
    let board = equipped_board();
    board.program("echo took $SIZE ms", LATENCY);
    board.give_own_clocks("a");
    let clocks = board.sysfs_state();
    let lines = [
        "run p",
        "benchmark p --repetitions 2",
        "run p --target ssh://a",
        "benchmark p --target ssh://a",
    ];

    let outputs = run_at_once(&board, |number| {
        format!("{} --env SIZE={number} --json", lines[number % lines.len()])
    });

    let stored = results_in(&board.path("results"));
    assert_eq!(stored.items().len(), CROWD);
    for (output, number) in outputs.into_iter().zip(1..) {
        let run = output.exits(0).json();
        assert_eq!(primary(&run)["mean"], f64::from(number));
        assert!(stored.items().contains(&run), "not stored: {run:#}");
        assert_eq!(
            board.read_in_run(&run, "repetition-1.stdout"),
            format!("took {number} ms")
        );
    }
    board.wait_until_idle();
    assert_eq!(board.sysfs_state(), clocks);
    assert_nothing_is_half_written(&board.root);
    assert_is_empty(&board.temp);
}

#[test]
fn only_one_of_them_builds() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 1 ms");

    let outputs = run_at_once(&sandbox, |_| {
        "benchmark p --instance old --repetitions 1".into()
    });

    for output in outputs {
        output.exits(0);
    }
    assert_eq!(sandbox.build_count(), 1);
    assert_eq!(results_in(&sandbox.path("results")).items().len(), CROWD);
}

#[test]
fn no_instance_name_is_given_out_twice() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['meta']\nbuild.commands = [['true']]",
    );

    let outputs = run_at_once(&sandbox, |number| {
        format!("instance add lib --source . --set arch={number} --json")
    });

    let mut names = HashSet::new();
    for output in outputs {
        names.insert(output.exits(0).json()["name"].clone());
    }
    assert_eq!(names.len(), CROWD, "{names:?}");
    assert_eq!(sandbox.json("instance list").items().len(), CROWD);
}

#[track_caller]
fn assert_only_one_succeeds(sandbox: &Sandbox, line: &str) {
    let mut refused = run_at_once(sandbox, |_| line.into());
    refused.retain(|output| output.code != Some(0));

    assert_eq!(refused.len(), CROWD - 1, "{line}");
    for output in refused {
        output.exits(2).says("already");
    }
}

#[test]
fn only_one_of_them_adds_a_target() {
    assert_only_one_succeeds(&Sandbox::new(), "target add a ssh://a");
}

#[test]
fn only_one_of_them_makes_a_new_program() {
    let sandbox = Sandbox::new();

    assert_only_one_succeeds(&sandbox, "new own");

    assert_eq!(
        entries_below(&sandbox.path("programs")),
        ["own", "own/main.c", "own/program.toml"]
    );
}
