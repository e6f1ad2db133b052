//! `history` over commits: their order, `--revs`, and the way on to `bisect`.

use super::repository::{builds, commit, doubled_from, hash, set_time, with_library, with_times};
use crate::support::Sandbox;
use crate::support::programs::LATENCY;
use serde_json::json;

fn hashes(sandbox: &Sandbox, names: &[&str]) -> serde_json::Value {
    names.iter().map(|name| hash(sandbox, name)).collect()
}

#[test]
#[ignore = "needs git"]
fn runs_are_in_the_order_of_their_commits_whenever_they_were_made() {
    let sandbox = with_times(&doubled_from(3, 4));
    for name in ["c4", "c0", "c3", "c1", "c2"] {
        sandbox.ok(&format!("benchmark p --rev {name}"));
    }

    let history = sandbox.json("history p");

    assert_eq!(
        history["series"][0]["commits"],
        hashes(&sandbox, &["c0", "c1", "c2", "c3", "c4"])
    );
    assert_eq!(history["changes"][0]["bad"], hash(&sandbox, "c3"));
}

#[test]
#[ignore = "needs git"]
fn without_the_repository_the_commits_dates_give_the_order() {
    let sandbox = with_library(LATENCY);
    for (day, time) in [(1, 10.0), (2, 10.0), (3, 20.0)] {
        set_time(&sandbox, time);
        let date = format!("GIT_COMMITTER_DATE=2030-01-0{day}T00:00:00Z");
        let git =
            "git -C src -c user.name=t -c user.email=t@example.invalid commit -qam c --allow-empty";
        sandbox.tool("sh", &["-c", &format!("{date} {git}")]);
    }
    for name in ["HEAD", "HEAD~2", "HEAD~1"] {
        sandbox.ok(&format!("benchmark p --rev {name}"));
    }
    let elsewhere = Sandbox::new();
    elsewhere.tool(
        "cp",
        &["-r", sandbox.path("results").to_str().unwrap(), "results"],
    );

    assert_eq!(
        elsewhere.json("history")["series"][0]["means"],
        json!([10.0, 10.0, 20.0])
    );
}

#[test]
#[ignore = "needs git"]
fn revs_fills_in_what_is_missing_and_its_bisect_line_finds_the_commit() {
    let sandbox = with_times(&doubled_from(6, 9));

    let history = sandbox.json_exiting(
        5,
        "history p --revs c0..c9 --every 2 --env N=1 --fail-on-regression",
    );

    assert_eq!(
        history["series"][0]["commits"],
        hashes(&sandbox, &["c1", "c3", "c5", "c7", "c9"])
    );
    assert_eq!(builds(&sandbox), ["c1", "c7"]);
    let line = history["changes"][0]["bisect"].as_str().unwrap();
    let found = sandbox.json(line.trim_start_matches("armbench "));
    assert_eq!(found["first_bad"], hash(&sandbox, "c6"));

    sandbox
        .ok("history p --revs c4.. --env N=1")
        .says("already measured: 3 commits");
    assert_eq!(
        sandbox.json("history p")["series"][0]["runs"]
            .as_array()
            .unwrap()
            .len(),
        7
    );
    assert_eq!(sandbox.git("src", "status --porcelain"), "");
}

#[test]
#[ignore = "needs git"]
fn a_commit_that_does_not_build_is_a_gap_and_all_of_them_an_error() {
    let sandbox = with_times(&[10.0, 0.0, 10.0, 0.0]);

    sandbox.run("history p --revs c1..c2").exits(3);
    let output = sandbox.ok("history p --revs c0..c4").says("is passed over");

    output
        .says("2 runs")
        .says("has no figures: failed to build");
    sandbox
        .run("history p --revs c0...c4")
        .exits(2)
        .says("two dots");
}

#[test]
#[ignore = "needs git"]
fn a_nightly_on_the_working_tree_and_filled_in_commits_are_one_series() {
    let sandbox = with_times(&[10.0, 10.0]).with_ssh_and_adb();
    set_time(&sandbox, 20.0);
    commit(&sandbox, "c3");
    sandbox.ok("benchmark p --target ssh://board");

    let history = sandbox.json("history p --revs c0.. --target ssh://board");

    assert_eq!(history["series"][0]["means"], json!([10.0, 10.0, 20.0]));
}

#[test]
#[ignore = "needs git"]
fn a_step_within_one_commit_is_not_sent_to_bisect() {
    let sandbox = with_library(LATENCY);
    sandbox.script("src/main.sh", "echo took $(cat $ROOT/time) ms");
    commit(&sandbox, "c1");
    for time in ["10", "10", "20"] {
        sandbox.write("time", time);
        sandbox.ok("benchmark p");
    }
    sandbox
        .ok("history p")
        .says("the cause is not in its files")
        .never_says("armbench bisect");
}

#[test]
#[ignore = "needs git"]
fn a_gate_over_a_range_fails_however_much_of_it_was_measured_before() {
    let sandbox = with_times(&doubled_from(4, 16));
    let fill_in = "history p --revs c0..main --repetitions 2";
    sandbox.ok(fill_in);

    sandbox
        .run(&format!("{fill_in} --fail-on-regression"))
        .exits(5);
}

#[test]
#[ignore = "needs git"]
fn a_gate_does_not_pass_a_range_whose_last_commit_does_not_build() {
    with_times(&[10.0, 10.0, 0.0])
        .run("history p --revs c0..main --repetitions 2 --fail-on-regression")
        .exits(6)
        .says("last commit was not measured");
}
