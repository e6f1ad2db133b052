//! The commit at which an output went wrong, in `bisect` and in `history`.

use super::repository::{commit, hash, with_library};
use crate::support::programs::LATENCY;
use crate::support::{Json, Sandbox, assert_contains};
use serde_json::json;

/// A commit `cN` for the Nth pair of a time and an answer. An empty answer is a crash.
fn with_answers(keys: &str, commits: &[(u32, &str)]) -> Sandbox {
    let sandbox = with_library(&format!(
        "{LATENCY}\noutputs = [{{ file = 'out', type = 'text', {keys} }}]"
    ));
    sandbox.write("programs/p/golden", "100");
    for ((time, answer), number) in commits.iter().zip(1..) {
        sandbox.script(
            "src/main.sh",
            &format!("echo {answer} > out; echo took {time} ms; test -n '{answer}'"),
        );
        commit(&sandbox, &format!("c{number}"));
    }
    sandbox
}

#[test]
#[ignore = "needs git"]
fn bisect_finds_the_wrong_commit_and_not_a_slow_or_crashing_one() {
    let commits = [
        (10, "100"),
        (20, "100"),
        (20, ""),
        (20, "100"),
        (5, "7"),
        (5, "7"),
    ];
    for keys in ["tolerance = 0", "expected = 'golden'"] {
        let sandbox = with_answers(keys, &commits);

        sandbox
            .ok("bisect p --good c1 --bad c6")
            .says(&format!(
                "{} is the first wrong commit",
                &hash(&sandbox, "c5")[..10]
            ))
            .says("7 in place of 100");
    }
}

#[test]
#[ignore = "needs git"]
fn an_error_that_builds_up_is_found_where_it_passes_the_tolerance() {
    let sandbox = with_answers(
        "tolerance = 0.025",
        &["100", "101", "102", "103", "104"].map(|answer| (10, answer)),
    );

    assert_eq!(
        sandbox.json("bisect p --good c1 --bad c5")["first_bad"],
        hash(&sandbox, "c4")
    );
    assert_eq!(
        sandbox.json("history p --revs c0..c5")["changes"].each("bad"),
        json!([hash(&sandbox, "c4")])
    );
}

#[test]
#[ignore = "needs git"]
fn a_search_for_a_slowdown_skips_a_commit_that_is_fast_and_wrong() {
    let sandbox = with_answers(
        "tolerance = 0",
        &[
            (10, "100"),
            (20, "100"),
            (10, "7"),
            (20, "100"),
            (20, "100"),
        ],
    );

    assert_eq!(
        sandbox.json("bisect p --good c1 --bad c5")["first_bad"],
        hash(&sandbox, "c2")
    );
}

#[test]
#[ignore = "needs git"]
fn a_nightly_fails_once_on_a_wrong_output_and_not_on_its_mend() {
    let (right, wrong) = ((10, "100"), (5, "7"));
    let sandbox = with_answers("tolerance = 0", &[right, right, right, wrong, wrong, right]);
    let night = |number: usize, code| {
        sandbox.ok(&format!("benchmark p --rev c{number}"));
        sandbox.json_exiting(code, "history p --fail-on-regression")
    };

    (1..=3).for_each(|number| drop(night(number, 0)));
    let history = night(4, 5);
    night(5, 0);
    night(6, 0);

    assert_eq!(
        history["changes"].each("verdict"),
        json!(["wrong", "wrong"])
    );
    assert_contains(
        history["changes"][1]["bisect"].text(),
        &hash(&sandbox, "c4")[..10],
    );
    sandbox
        .ok("history p")
        .says("It matches again from")
        .never_says("faster");
    sandbox.ok("report --all -o page.html");
    assert_contains(&sandbox.read("page.html"), "7 in place of 100");
}

#[test]
#[ignore = "needs git"]
fn a_nightly_fails_while_its_last_run_misses_the_golden_file() {
    let sandbox = with_answers("expected = 'golden'", &[(10, "100"), (10, "7")]);
    sandbox.ok("benchmark p --rev c1");
    sandbox.run("benchmark p --rev c2").exits(1);

    sandbox
        .run("history p --fail-on-regression")
        .exits(5)
        .says("wrong output");
}

#[test]
#[ignore = "needs git"]
fn a_nightlys_gate_does_not_pass_a_changed_output_that_it_cannot_check() {
    let sandbox = with_answers("tolerance = 0", &[(10, "100"), (10, "7")]);
    let first = sandbox.json("benchmark p --rev main~1 --repetitions 1");
    sandbox.ok("benchmark p --rev main --repetitions 1");
    sandbox.remove(&format!("results/{}/repetition-1", first["id"].text()));

    sandbox
        .run("history p --fail-on-regression")
        .exits(6)
        .says("not checked");
}
