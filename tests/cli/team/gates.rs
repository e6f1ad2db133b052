//! A sweep as a gate: several programs, revisions, exit codes and exports.

use super::repository::{builds, commit, hash, set_time, with_library, with_times};
use crate::support::programs::LATENCY;
use crate::support::{Sandbox, assert_contains, assert_lacks};
use serde_json::{Value, json};

/// `p` takes twice as long at `c1` as at `c0`. `q`, of the same library, is much faster and stays so.
fn two_programs() -> Sandbox {
    let sandbox = with_times(&[20.0]);
    let manifest = format!(
        "library = 'lib'\nenv.SIZE = '1'\n[commands.quick]\nexecutable = 'echo'\nargs = ['took ${{SIZE}} ms']\n{LATENCY}"
    );
    sandbox.write("programs/q/program.toml", manifest);
    sandbox.write(
        "gate.toml",
        "programs = ['p', 'q']\nrevs = ['c0', 'c1']\nenv.SIZE = [1, 2]",
    );
    sandbox
}

fn column(sweep: &Value, key: &str) -> Value {
    let points = sweep["points"].as_array().unwrap().iter();
    points.map(|point| point[key].clone()).collect()
}

#[test]
#[ignore = "needs git"]
fn several_programs_are_each_compared_with_their_own_baseline() {
    let sandbox = two_programs();

    let sweep = sandbox.json_exiting(5, "sweep gate.toml --fail-on-regression");

    assert_eq!(
        column(&sweep, "verdict"),
        json!([null, "slower", null, "same", null, "same"])
    );
    assert_eq!(sweep["points"][1]["ratio"], 2.0);
    assert_eq!(sweep["points"][1]["comparison"]["method"], "paired");
    assert_eq!(sweep["best"], Value::Null);
    assert_eq!(builds(&sandbox), ["c0", "c1"]);
    assert_eq!(sandbox.git("src", "worktree list").lines().count(), 1);
}

#[test]
#[ignore = "needs git"]
fn it_leads_with_what_got_slower_and_ranks_no_workloads() {
    let sandbox = two_programs();

    let output = sandbox
        .ok("sweep gate.toml")
        .never_says("best")
        .never_says("Best")
        .never_says("changed between");

    let lines: Vec<&str> = output.stdout.lines().collect();
    assert_eq!(lines[0], "Against c0: 1 slower, 2 same");
    assert_eq!(
        lines[1],
        "program=p command=main: c1 is 2.0 times slower than c0."
    );
    output.says(&hash(&sandbox, "c1")[..10]);
}

#[test]
#[ignore = "needs git"]
fn it_exports_like_a_comparison() {
    let sandbox = two_programs();
    sandbox.ok("sweep gate.toml");
    let export = |format| {
        sandbox
            .ok(&format!("results export gate --to {format}"))
            .stdout
    };

    assert!(export("markdown").starts_with("### Against c0: 1 slower"));
    assert_contains(&export("markdown"), &hash(&sandbox, "c0")[..10]);
    assert_contains(&export("junit"), r#"tests="6" failures="1" errors="0""#);
    assert_eq!(export("csv").matches(",latency,").count(), 6);
    assert_eq!(export("csv").matches("run_status").count(), 1);
    assert_contains(
        &sandbox.ok("report gate -o -").stdout,
        "<h1>Against c0: 1 slower",
    );
    sandbox
        .run("results export gate --to bencher")
        .exits(2)
        .says("several runs");
}

#[test]
#[ignore = "needs git"]
fn the_working_tree_is_a_revision_and_a_threshold_is_kept_with_the_sweep() {
    let sandbox = with_library(LATENCY);
    set_time(&sandbox, 11.0);
    sandbox.write("gate.toml", "program = 'p'\nrevs = ['main', '.']");

    sandbox
        .run("sweep gate.toml --fail-on-regression")
        .exits(5)
        .says("working tree is 10.0% slower than main");
    sandbox.ok("sweep gate.toml --fail-on-regression --require-verdict --threshold 20%");
    assert_lacks(
        &sandbox.ok("results export gate --to markdown").stdout,
        "slower",
    );
}

#[test]
#[ignore = "needs git"]
fn any_primary_metric_closes_the_gate() {
    let sandbox = with_library(&LATENCY.replace(
        "}]",
        "}, { name = 'setup', regex = 'up in ${NUMBER}', unit = 'ms' }]",
    ));
    for (name, time) in [("c1", 1), ("c2", 3)] {
        sandbox.script(
            "src/main.sh",
            &format!("echo took 10 ms; echo set up in {time} ms"),
        );
        commit(&sandbox, name);
    }
    sandbox.write("gate.toml", "program = 'p'\nrevs = ['c1', 'c2']");

    sandbox
        .run("sweep gate.toml --fail-on-regression")
        .exits(5)
        .says("slower in another metric");
}

#[test]
#[ignore = "needs git"]
fn a_gate_that_could_not_judge_does_not_pass() {
    let sandbox = with_times(&[10.0, 0.0]);
    let gate = |keys: &str, flag: &str| {
        sandbox.write("gate.toml", format!("program = 'p'\n{keys}"));
        sandbox.run(&format!("sweep gate.toml {flag}"))
    };

    gate("", "--fail-on-regression")
        .exits(2)
        .says("needs something to compare");
    gate("revs = ['c0', 'c11']", "")
        .exits(2)
        .says("gate.toml:2")
        .says("did you mean `c1`");
    gate("revs = ['c0', 'c1']\nrepetitions = 1", "--require-verdict").exits(6);
    gate("revs = ['c1', 'HEAD~1']", "--fail-on-regression")
        .exits(0)
        .says("both sides are the commit");
    gate("revs = ['c0', 'c2']", "--fail-on-regression").exits(1);
    assert_contains(
        &sandbox.ok("results export gate --to junit").stdout,
        r#"errors="1""#,
    );
}

#[test]
#[ignore = "needs git"]
fn a_sweep_is_not_resumed_after_its_branch_has_moved() {
    let sandbox = with_times(&[10.0]);
    sandbox.write("gate.toml", "program = 'p'\nrevs = ['c0', 'main']");
    sandbox.ok("sweep gate.toml");
    sandbox.ok("sweep gate.toml --resume");
    commit(&sandbox, "c2");

    sandbox
        .run("sweep gate.toml --resume")
        .exits(2)
        .says("another commit for `main`");
}

#[test]
fn variables_that_choose_the_work_are_ranked_apart() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took $((SIZE / THREADS)) ms", LATENCY);
    let axes = "program = 'p'\nenv = { SIZE = [10, 100], THREADS = [1, 2] }";
    sandbox.write("s.toml", format!("workload = 'SIZE'\n{axes}"));

    let output = sandbox
        .ok("sweep s.toml")
        .says("2 workloads, each ranked by itself");

    output
        .says("SIZE=10 THREADS=2, with latency 5")
        .says("SIZE=100 THREADS=2, with latency 50");
    sandbox.write("s.toml", format!("workload = 'SIZES'\n{axes}"));
    sandbox
        .run("sweep s.toml")
        .exits(2)
        .says("s.toml:1")
        .says("did you mean `SIZE`");
}
