//! What a result keeps of its source, and where it shows its commit and board.

use super::repository::{hash, set_time, with_library, with_times};
use crate::support::programs::LATENCY;
use crate::support::{assert_contains, assert_lacks};

#[test]
#[ignore = "needs git"]
fn a_result_keeps_its_remote_without_the_password_and_its_edits() {
    let sandbox = with_library(LATENCY);
    sandbox.git(
        "src",
        "remote add origin https://me:hunter2@git.example.invalid/lib.git",
    );
    set_time(&sandbox, 11.0);

    let run = sandbox.json("benchmark p");

    assert_eq!(
        run["sources"][0]["url"],
        "https://git.example.invalid/lib.git"
    );
    assert_eq!(run["sources"][0]["dirty"], true);
    assert_contains(run["build_commands"][0].as_str().unwrap(), "cp main.sh");
    assert_contains(
        &sandbox.read_in_run(&run, "origin/instance.diff"),
        "+echo took 11 ms",
    );
    assert_eq!(
        sandbox.read_in_run(&run, "origin/meta/libraries/lib.toml"),
        sandbox.read("meta/libraries/lib.toml")
    );
    assert_lacks(&sandbox.tool("grep", &["-r", "", "results"]), "hunter2");
}

#[test]
#[ignore = "needs git"]
fn a_file_that_was_only_touched_is_no_edit() {
    let sandbox = with_library(LATENCY);
    sandbox.tool("touch", &["-d", "2030-01-01", "src/main.sh"]);
    assert_eq!(sandbox.json("benchmark p")["sources"][0]["dirty"], false);
}

#[test]
#[ignore = "needs git"]
fn the_commit_and_the_board_are_in_every_view_of_a_run() {
    let sandbox = with_times(&[10.0]).with_ssh_and_adb();
    sandbox.ok("target add rock ssh://board");
    sandbox.ok("benchmark p --rev c0 --target rock");
    sandbox.ok("benchmark p --target rock");

    for line in [
        "results list",
        "results export --to markdown",
        "results export --to csv",
        "results export --to csv-samples",
        "report -o -",
        "report --all -o -",
        "history",
    ] {
        sandbox
            .ok(line)
            .says(&hash(&sandbox, "c1")[..10])
            .says("rock");
    }
}

#[test]
#[ignore = "needs git"]
fn a_build_that_fails_leaves_a_failed_run() {
    let sandbox = with_times(&[0.0]);

    sandbox.run("benchmark p --tag nightly").exits(3);

    let run = sandbox.json("results show");
    assert_eq!(
        [&run["status"], &run["diagnoses"][0]["code"]],
        ["failed", "build-failed"]
    );
    sandbox
        .ok("results list --tag nightly")
        .says("failed to build")
        .says(&hash(&sandbox, "c1")[..10]);
    assert_contains(
        &sandbox.ok("results export --to junit").stdout,
        r#"errors="1""#,
    );
    assert_eq!(
        sandbox.ok("results export --to csv").stdout.lines().count(),
        2
    );
}
