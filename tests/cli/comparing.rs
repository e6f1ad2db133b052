//! `armbench compare`: its verdicts, its warnings, and the gate of `--fail-on-regression`.

use crate::support::programs::LATENCY;
use crate::support::runs::HOSTILE_NAMES;
use crate::support::runs::SuiteTest::{Fails, Passes};
use crate::support::{Json, Sandbox, assert_lacks, boards, rounded, runs, without_costs};
use serde_json::{Value, json};

/// Holds the run `base`, of 2.5 ms.
fn with_base() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("base", &[2.49, 2.5, 2.51]);
    sandbox
}

#[test]
fn only_the_verdict_slower_closes_the_gate() {
    let sandbox = with_base();

    for (latencies, verdict, code) in [
        (vec![2.99, 3.0, 3.01], "slower", 5),
        (vec![1.99, 2.0, 2.01], "faster", 0),
        (vec![2.5, 2.51, 2.49], "same", 0),
        (vec![2.0, 3.0, 3.1], "inconclusive", 0),
        (vec![25.0], "inconclusive", 0),
    ] {
        sandbox.store_latencies(verdict, &latencies);

        let comparison = sandbox.json_exiting(code, "compare base latest --fail-on-regression");

        assert_eq!(comparison["verdict"], verdict, "{latencies:?}");
        assert_eq!(
            comparison["comparisons"][0]["verdict"], verdict,
            "{latencies:?}"
        );
    }
}

#[test]
fn a_single_repetition_is_told_how_many_more_it_needs() {
    let sandbox = with_base();
    sandbox.store_latencies("single", &[25.0]);

    sandbox
        .ok("compare base")
        .says("A single repetition has no interval. About 2 more repetitions");
}

#[test]
fn a_change_has_its_interval_and_is_judged_against_the_threshold() {
    let sandbox = with_base();
    sandbox.store_latencies("slower", &[2.99, 3.0, 3.01]);

    let row = &sandbox.json("compare base slower")["comparisons"][0];

    assert_eq!(rounded(&row["ratio"]), 1.2);
    assert_eq!(rounded(&row["ratio_low"]), 1.19);
    assert_eq!(rounded(&row["ratio_high"]), 1.21);
    assert_eq!(row["test"], Value::Null);
    assert_eq!(row["name"], "latency");
    sandbox
        .ok("compare base slower")
        .says("slower is 20.0% slower than base");
    sandbox
        .ok("compare base slower --fail-on-regression --threshold 25%")
        .says("the same as base, within 25%");
}

#[test]
fn a_verdict_on_unpinned_runs_made_one_after_the_other_has_its_doubt_first() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("a", &[10.0, 10.1, 9.9]);
    sandbox.store_latencies("b", &[200.0, 201.0, 199.0]);

    let different = sandbox.run("compare a b").says("20 times to 20 times");
    let same = sandbox.run("compare a a");

    let second_line = different.stdout.lines().nth(1).unwrap();
    assert!(
        second_line.starts_with("The machine itself may have"),
        "{different}"
    );
    assert_lacks(&same.stdout, "The machine itself");
}

/// The manifest's keys for the metric `copy`, of which more is better.
fn rate_in(unit: &str) -> String {
    format!(
        "metrics = [{{ name = 'copy', regex = '(?<value>[0-9.]+)', unit = '{unit}', better = 'higher' }}]"
    )
}

#[test]
fn a_rate_that_falls_is_slower_in_any_unit() {
    let sandbox = Sandbox::new();
    sandbox.store_run("a", &rate_in("GB/s"), &["10", "10.01", "9.99"]);
    sandbox.store_run("b", &rate_in("MB/s"), &["8000", "8001", "7999"]);

    let comparison = sandbox.json_exiting(5, "compare a b --fail-on-regression");

    let row = &comparison["comparisons"][0];
    assert_eq!(rounded(&row["ratio"]), 0.8);
    assert_eq!(rounded(&row["b"]["mean"]), 8.0);
    assert_eq!(row["unit"], "GB/s");
}

#[test]
fn different_quantities_do_not_compare() {
    let sandbox = Sandbox::new();
    sandbox.store_run("a", &rate_in("GB/s"), &["10", "10.01", "9.99"]);
    sandbox.store_run("b", &rate_in("fps"), &["8", "8", "8"]);

    let output = sandbox.run("compare a b --fail-on-regression");

    output
        .exits(2)
        .says("nothing to compare")
        .says("`copy` in fps");
}

#[test]
fn a_run_that_broke_is_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("good", &[1.0, 1.0]);
    sandbox.program("kill -SEGV $$", LATENCY);
    sandbox.run("benchmark p --name bad").exits(1);

    let output = sandbox.run("compare good bad --fail-on-regression");

    output.exits(5).says("bad did not pass: crashed");
}

#[test]
fn kernels_match_by_name_and_are_ranked_by_the_change_they_explain() {
    let sandbox = runs::two_graphs();

    let rows = without_costs(&sandbox.json("compare old new")["comparisons"]);

    assert_eq!(
        rows.each("name"),
        json!([
            "Wall clock/Wall clock time",
            "gemm",
            "fused",
            "im2col",
            "pool"
        ])
    );
    assert_eq!(
        rows.each("presence"),
        json!(["both", "both", "appeared", "vanished", "both"])
    );
    let kernels = rows.items()[1..].iter();
    let shares: Vec<_> = kernels.map(|kernel| rounded(&kernel["explains"])).collect();
    assert_eq!(shares, [0.9, 0.3, -0.2, 0.0]);

    let [wall_clock, gemm, _, _, pool] = rows.items() else {
        panic!("expected five rows in {rows:#}");
    };
    assert_eq!(rounded(&gemm["ratio"]), 1.36);
    assert_eq!(gemm["verdict"], "slower");
    assert_eq!(pool["verdict"], "same");
    assert_eq!(wall_clock["confidence"], 0.95);
    assert_eq!(gemm["confidence"], 0.975);
    sandbox
        .ok("compare old new")
        .says("The kernel gemm explains 90%");
}

#[test]
fn a_slower_kernel_alone_does_not_close_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.store_graph("a", "ms", &[("x #0", 10.0), ("y #1", 20.0)]);
    sandbox.store_graph("b", "ms", &[("x #0", 20.0), ("y #1", 10.0)]);

    let comparison = sandbox.json("compare a b --fail-on-regression");

    assert_eq!(comparison["verdict"], "same");
    assert_eq!(
        without_costs(&comparison["comparisons"]).each("explains"),
        json!([null, null, null])
    );
}

#[test]
fn validation_runs_list_new_failures_and_fixes() {
    let sandbox = Sandbox::new();
    sandbox.store_suite(
        "a",
        &[
            Passes("breaks"),
            Fails("mended"),
            Fails("stuck"),
            Fails("dropped"),
            Passes("fine"),
        ],
    );
    sandbox.store_suite(
        "b",
        &[
            Fails("breaks"),
            Passes("mended"),
            Fails("stuck"),
            Passes("fine"),
            Fails("added"),
        ],
    );

    let comparison = sandbox.json_exiting(5, "compare a b --fail-on-regression");

    let tests_in = |group: &str| comparison[group]["tests"].each("test");
    assert_eq!(tests_in("new_failures"), json!(["breaks", "added"]));
    assert_eq!(tests_in("fixes"), json!(["mended"]));
    assert_eq!(tests_in("still_failing"), json!(["stuck"]));
    assert_eq!(tests_in("not_run_again"), json!(["dropped"]));
    sandbox
        .ok("compare a b")
        .says("b has 2 new failures since a")
        .says("wrong in breaks");
    sandbox
        .ok("compare b b --fail-on-regression")
        .says("no new failure")
        .says("3 still fail")
        .says("with itself");
}

#[test]
fn a_suite_that_breaks_off_closes_the_gate_although_the_baseline_fails_too() {
    let sandbox = Sandbox::new();
    let both_started = "Running [0] 'a'\nERROR: ERROR: known\nRunning [1] 'b'\n";
    let whole = format!("{both_started}{}\n", runs::armcl_summary(1, 1));
    let no_failed_test = format!("Running [0] 'a'\n{}\n", runs::armcl_summary(1, 0));
    sandbox.program("cat $ROOT/log; exit 1", "parser = 'armcl'");
    for (name, log) in [
        ("base", whole.as_str()),
        ("cut", both_started),
        ("leak", &no_failed_test),
    ] {
        sandbox.write("log", log);
        sandbox.run(&format!("run p --name {name}")).exits(1);
    }

    sandbox.ok("compare base base --fail-on-regression");
    sandbox
        .run("compare base cut --fail-on-regression")
        .exits(5);
    sandbox
        .run("compare base leak --fail-on-regression")
        .exits(5);
}

#[test]
fn names_stay_text_in_a_comparison() {
    let output = runs::hostile_suites()
        .ok("compare good bad")
        .says(HOSTILE_NAMES[0]);

    assert_lacks(&output.stdout, "\x1b");
    assert_lacks(&output.stdout, "\x07");
}

#[test]
fn other_clocks_and_variables_are_warned_of() {
    let board = boards::rk3399();
    board.program("echo took 1 ms", LATENCY);
    board.ok("benchmark p --repetitions 2 --name a");
    board.ok("benchmark p --repetitions 2 --name alike");
    board.ok("benchmark p --repetitions 2 --gpu-freq min --env EXTRA=1");

    assert_eq!(board.json("compare a alike")["warnings"], json!([]));
    board
        .ok("compare a")
        .says("the clocks differ")
        .says("EXTRA from unset to 1");
}

#[test]
fn other_boards_drivers_and_build_options_are_warned_of() {
    let board = boards::rk3399();
    let mut run = board.store_latencies("a", &[1.0, 1.0]);
    for (host, driver, debug) in [("x", "r12", "0"), ("y", "r18", "1")] {
        run["machine"]["hostname"] = json!(host);
        run["machine"]["opencl"] = json!({
            "library": "", "platform": "", "device": "Mali", "type": "gpu", "version": "",
            "driver": driver, "non_uniform_work_groups": true,
        });
        run["build"] = json!({ "options": { "debug": debug } });
        board.write(&format!("{host}/result.json"), run.to_string());
    }

    let output = board.ok("compare x y");

    output
        .says("the boards differ")
        .says("drivers differ: r12, then r18")
        .says("options differ: debug from 0 to 1");
}
