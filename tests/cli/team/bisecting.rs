//! `bisect`: which commit it names, and what it says of that.

use super::repository::{builds, commit, doubled_from, hash, set_time, with_library, with_times};
use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::runs::armcl_summary;
use crate::support::{Json, Sandbox, assert_contains};
use serde_json::{Value, json};

const BISECT: &str = "bisect p --good c0 --bad main";

#[track_caller]
fn assert_names(sandbox: &Sandbox, flags: &str, culprit: &str) -> Value {
    let found = sandbox.json(&format!("{BISECT} {flags}"));
    assert_eq!(found["commit"]["subject"], culprit, "{found:#}");
    assert_eq!(found["first_bad"], hash(sandbox, culprit));
    found
}

#[test]
#[ignore = "needs git"]
fn the_commit_is_named_with_its_change_and_a_command_that_shows_it_again() {
    let sandbox = with_times(&doubled_from(11, 16));
    sandbox.write("src/main.sh", "an edit");
    let state = || sandbox.tool("find", &["src", "-printf", "%p %s %T@\n"]);
    let before = state();

    let found = assert_names(&sandbox, "", "c11");

    assert_eq!([&found["ratio"], &found["ratio_low"]], [2.0, 2.0]);
    assert_eq!(
        found["steps"].each("outcome"),
        json!(["good", "bad", "good", "bad"])
    );
    assert_eq!(builds(&sandbox), ["c0", "c16", "c8", "c12", "c10", "c11"]);
    assert_eq!(state(), before);
    assert_eq!(sandbox.tool("find", &["home", "-name", "main*"]), "");
    let again = found["command"].text().trim_start_matches("armbench ");
    sandbox.ok(again).says("2.0 times slower");

    let page = sandbox.ok("report bisect -o -").stdout;
    assert_contains(&page, "is the first slow commit");
    assert_eq!(page.matches("<circle class=\"\"").count(), 6);
    assert_contains(&page, ">first bad</text>");
}

#[test]
#[ignore = "needs git"]
fn the_first_and_the_last_commit_and_a_speed_up_are_found() {
    assert_names(&with_times(&doubled_from(1, 5)), "", "c1");
    assert_names(&with_times(&doubled_from(5, 5)), "", "c5");
    assert_names(&with_times(&[20.0]), "", "c1");
    with_times(&[10.0, 5.0, 5.0])
        .ok(BISECT)
        .says("is the first fast commit")
        .says("50.0% faster")
        .says("given back");
}

#[test]
#[ignore = "needs git"]
fn ends_that_do_not_differ_are_all_that_is_built() {
    let sandbox = with_times(&[10.0, 20.0, 10.0, 10.1]);

    let found = sandbox.json_exiting(6, BISECT);

    assert_eq!(
        [&found["first_bad"], &found["candidates"]],
        [&json!(null), &json!([])]
    );
    assert_eq!(builds(&sandbox), ["c0", "c4"]);
}

#[test]
#[ignore = "needs git"]
fn commits_that_do_not_build_or_run_are_skipped_and_may_hide_the_culprit() {
    let sandbox = with_times(&[10.0, 10.0, 10.0, 0.0, 10.0, 10.0, 20.0, 20.0]);
    let found = assert_names(&sandbox, "", "c7");
    assert_eq!(found["steps"][0]["outcome"], "skipped");

    let sandbox = with_times(&[10.0, 0.0]);
    sandbox.remove("src/broken");
    sandbox.script("src/main.sh", "exit 1");
    commit(&sandbox, "c3");
    set_time(&sandbox, 20.0);
    commit(&sandbox, "c4");
    let hidden = sandbox.json_exiting(6, BISECT);
    assert_eq!(hidden["first_bad"], json!(null));
    assert_eq!(
        hidden["candidates"],
        json!(["c2", "c3", "c4"].map(|name| hash(&sandbox, name)))
    );
}

#[test]
#[ignore = "needs git"]
fn a_part_of_the_change_is_called_that_and_the_rest_is_placed() {
    let sandbox = with_times(&[10.0, 12.0, 12.0, 12.0, 12.0, 20.0, 20.0, 20.0]);

    let found = assert_names(&sandbox, "", "c6");

    assert_eq!(
        found["rest"].each("revision"),
        json!([hash(&sandbox, "c5")])
    );
    sandbox
        .ok(&format!("{BISECT} --resume"))
        .says("only part of the 2.0 times")
        .says("Another 20.0% lies");
}

#[test]
#[ignore = "needs git"]
fn a_creeping_change_is_laid_to_no_commit() {
    let times: Vec<f64> = (1..=12)
        .map(|number| 10.0 + 0.1 * f64::from(number))
        .collect();
    with_times(&times)
        .run(BISECT)
        .exits(6)
        .says("spread over 12 commits");
}

#[test]
#[ignore = "needs git"]
fn a_step_that_was_misled_is_taken_back() {
    let sandbox = with_times(&doubled_from(9, 3));
    let slow_until_another_is_built = "[ $(tail -n 1 $ROOT/builds) = c4 ] && [ $(grep -c c4 $ROOT/builds) = 1 ] \
        && echo took 20 ms || echo took 10 ms";
    sandbox.script("src/main.sh", slow_until_another_is_built);
    commit(&sandbox, "c4");
    for (name, time) in [("c5", 10.0), ("c6", 10.0), ("c7", 20.0), ("c8", 20.0)] {
        set_time(&sandbox, time);
        commit(&sandbox, name);
    }

    let found = assert_names(&sandbox, "", "c7");

    assert_eq!(found["steps"][0]["outcome"], "bad");
}

fn commit_graph(sandbox: &Sandbox, name: &str, gemm: u32, pool: u32) {
    let log = format!(
        "Running [0] 'graph'\n  OpenCLTimer/gemm GWS[4] #0:    AVG={gemm} ms\n  \
         OpenCLTimer/pool GWS[4] #1:    AVG={pool} ms\n  \
         Wall clock/Wall clock time:    AVG={} ms\n{}",
        gemm + pool,
        armcl_summary(1, 0)
    );
    sandbox.script("src/main.sh", &format!("cat << 'END'\n{log}\nEND"));
    commit(sandbox, name);
}

#[test]
#[ignore = "needs git"]
fn the_kernel_is_named_and_can_be_searched_on() {
    let sandbox = with_library("parser = 'armcl'\nexpect = 'metrics'");
    sandbox.git("src", "tag -d c0");
    for (name, gemm, pool) in [
        ("c0", 1000, 2),
        ("c1", 1000, 4),
        ("c2", 1000, 4),
        ("c3", 2000, 4),
    ] {
        commit_graph(&sandbox, name, gemm, pool);
    }

    let found = assert_names(&sandbox, "", "c3");
    assert_eq!(found["kernels"][0]["name"], "gemm");
    assert_names(&sandbox, "--kernel pool", "c1");
    sandbox
        .run(&format!("{BISECT} --kernel pol"))
        .exits(1)
        .says("`pool`");
}

#[test]
#[ignore = "needs git"]
fn the_commit_that_broke_a_test_is_found_beside_one_that_always_failed() {
    let sandbox = with_library("parser = 'armcl'");
    sandbox.git("src", "tag -d c0");
    for (name, failing) in [("c0", 1), ("c1", 1), ("c2", 2), ("c3", 2), ("c4", 3)] {
        let mut log = String::new();
        for test in 0..3 {
            log += &format!("Running [{test}] 'T{test}'\n");
            log += if test < failing {
                "ERROR: ERROR: wrong\n"
            } else {
                ""
            };
        }
        let summary = armcl_summary(3 - failing, failing);
        sandbox.script(
            "src/main.sh",
            &format!("cat << 'END'\n{log}{summary}\nEND\nexit 1"),
        );
        commit(&sandbox, name);
    }

    let found = assert_names(&sandbox, "", "c2");

    assert_eq!(found["new_failures"]["tests"].each("test"), json!(["T1"]));
    sandbox
        .ok(BISECT)
        .says("first failing commit")
        .says("1 more test began to fail later");
}

/// `main` merges a branch whose second commit is slow.
fn with_merge() -> Sandbox {
    let sandbox = with_times(&[10.0]);
    sandbox.git("src", "checkout -b side c0");
    commit(&sandbox, "s1");
    set_time(&sandbox, 20.0);
    commit(&sandbox, "s2");
    commit(&sandbox, "s3");
    sandbox.git("src", "checkout main");
    commit(&sandbox, "c2");
    sandbox.git("src", "merge -m merge side");
    sandbox.git("src", "tag merge");
    commit(&sandbox, "c3");
    sandbox
}

#[test]
#[ignore = "needs git"]
fn a_merge_is_entered_unless_only_first_parents_count() {
    let sandbox = with_merge();
    assert_names(&sandbox, "", "s2");
    assert_names(&sandbox, "--first-parent", "merge");
    let across = sandbox.json("bisect p --good c2 --bad side");
    assert_eq!(across["commit"]["subject"], "s2");
}

#[test]
#[ignore = "needs git"]
fn paths_limit_the_search_and_never_get_the_blame_for_another_commit() {
    let sandbox = with_library(LATENCY);
    for number in 1..=8 {
        set_time(&sandbox, if number < 5 { 10.0 } else { 20.0 });
        sandbox.write("src/docs/notes", format!("{}", number / 2));
        commit(&sandbox, &format!("c{number}"));
    }

    assert_names(&sandbox, "-- main.sh", "c5");
    assert_eq!(builds(&sandbox), ["c0", "c8", "c5", "c4"]);
    sandbox
        .run(&format!("{BISECT} -- docs"))
        .exits(6)
        .says("No commit that touches");
    sandbox
        .run(&format!("{BISECT} -- nothing"))
        .exits(2)
        .says("touches nothing");
}

#[test]
#[ignore = "needs git"]
fn ends_that_cannot_be_searched_are_refused_before_any_build() {
    let sandbox = with_times(&doubled_from(3, 4));
    for (ends, cause) in [
        ("--good main --bad c0", "swap them"),
        ("--good c4 --bad main", "both the commit"),
        ("--good c9", "no tag, branch or commit `c9`"),
        ("--resume", "is unfinished"),
    ] {
        sandbox
            .run(&format!("bisect p {ends}"))
            .exits(2)
            .says(cause);
    }

    let url = format!("file://{}/src", sandbox.root_text());
    sandbox.git(".", &format!("clone --depth 1 {url} shallow"));
    sandbox.git("shallow", "fetch --depth 1 origin tag c0");
    sandbox.ok("instance add lib --source shallow --name shallow");
    sandbox
        .run("bisect p --instance shallow --good c0")
        .exits(2)
        .says("--unshallow");
    sandbox.assert_absent("builds");
}

#[test]
#[ignore = "needs git"]
fn a_search_that_had_no_verdict_is_measured_again_when_it_is_resumed() {
    let sandbox = with_library(LATENCY);
    let noisy_at_first = format!(
        "{COUNT_STARTS}; [ -e $ROOT/calm ] && echo took 20 ms || echo took $((n % 2 * 20 + 1)) ms"
    );
    sandbox.script("src/main.sh", &noisy_at_first);
    commit(&sandbox, "c1");
    sandbox.run(&format!("{BISECT} --repetitions 3")).exits(6);
    sandbox.write("calm", "");

    sandbox
        .run("bisect --resume --metric latency")
        .exits(2)
        .says("cannot take --metric");
    let found = sandbox.json("bisect --resume");

    assert_eq!(found["commit"]["subject"], "c1");
}
