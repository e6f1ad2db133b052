//! Two instances that take turns in one benchmark.

use crate::support::sysfs::CPUFREQ;
use crate::support::{Json, Sandbox, boards};
use serde_json::{Value, json};
use std::collections::HashSet;

const BENCHMARK_BOTH: &str = "benchmark p --instance old --instance new";
const SEEDED: &str = "--repetitions 8 --fail-on-regression --seed 7";

#[test]
fn two_instances_take_balanced_turns_under_one_pin() {
    let board = boards::rk3399();
    // Each repetition is 1% slower than the one before, and neither instance is to blame.
    board.add_two_instances(&format!(
        "stat -c %y $ROOT/{CPUFREQ}/policy0/scaling_min_freq >> $ROOT/times-of-pin
        echo took $((99 + $(wc -l < $ROOT/order))) ms"
    ));
    let before = board.sysfs_state();

    let comparison = board.json(&format!("{BENCHMARK_BOTH} {SEEDED} --name turns"));

    let runs = &comparison["runs"];
    let ratio = comparison["comparisons"][0]["ratio"].as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 0.001, "{ratio}");
    assert_eq!(comparison["verdict"], "same");
    assert_eq!(runs.each("name"), json!(["turns@old", "turns@new"]));
    assert_eq!(
        runs[0]["interleaving"],
        json!({ "seed": 7, "runs": runs.each("id") })
    );

    let times_of_pin = board.read("times-of-pin");
    let distinct: HashSet<_> = times_of_pin.lines().collect();
    assert_eq!(distinct.len(), 1, "pinned more than once: {distinct:?}");
    assert_eq!(board.sysfs_state(), before);
    assert_eq!(runs[1]["clocks"]["restored"], true);
}

#[test]
fn a_seed_gives_the_same_order_again() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 1 ms");
    let line = format!("{BENCHMARK_BOTH} {SEEDED}");
    sandbox.ok(&line);
    let first_order = sandbox.read("order");
    sandbox.write("order", "");

    let output = sandbox.ok(&line);

    output
        .says("interleaved, with --seed 7")
        .says("Repetition 8 of 8 on new");
    assert_eq!(sandbox.read("order"), first_order);
}

#[test]
fn a_plain_run_takes_only_one_instance() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 1 ms");
    sandbox.ok("compile p --instance old");
    sandbox.ok("compile p --instance new");

    sandbox.run("run p --instance old --instance new").exits(2);
}

#[test]
fn a_slower_instance_closes_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("[ $NAME = old ] && echo took 10 ms || echo took 12 ms");

    let output = sandbox.run(&format!(
        "{BENCHMARK_BOTH} --fail-on-regression --repetitions auto"
    ));

    output.exits(5).says("new is 20.0% slower than old");
}

#[test]
fn a_failing_instance_fails_the_benchmark_and_the_other_finishes() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("[ $NAME = old ] && echo took 10 ms");

    let comparison = sandbox.json_exiting(1, BENCHMARK_BOTH);

    assert_eq!(
        comparison["runs"].each("status"),
        json!(["passed", "failed"])
    );
    assert_eq!(comparison["runs"][0]["repetitions"].items().len(), 5);
}

/// Both instances get 10% slower with each block, and `new` takes this many percent more.
fn drifting(percent_more: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances(&format!(
        "time=$((1000 + 100 * $(grep -c $NAME $ROOT/order)))
        [ $NAME = new ] && time=$((time + time * {percent_more} / 100))
        echo took $time ms"
    ));
    sandbox
}

#[test]
fn runs_that_took_turns_are_judged_in_pairs_and_others_are_not() {
    let sandbox = drifting(5);
    let first = sandbox.json(&format!("{BENCHMARK_BOTH} --name a"));
    sandbox.write("order", "");
    sandbox.ok(&format!("{BENCHMARK_BOTH} --name b"));

    let paired = sandbox.json("compare a@old a@new --require-verdict");
    let unpaired = sandbox.json_exiting(6, "compare a@old b@new --require-verdict");

    assert_eq!(paired["comparisons"], first["comparisons"]);
    let summary =
        |comparison: &Value| json!(["method", "blocks", "verdict"].map(|key| &comparison[key]));
    assert_eq!(summary(&paired), json!(["paired", 5, "slower"]));
    assert_eq!(
        summary(&unpaired),
        json!(["unpaired", null, "inconclusive"])
    );
}

#[test]
fn auto_stops_at_the_verdict_however_imprecise_the_means_are() {
    for (percent_more, verdict, blocks) in [(300, "slower", 5), (0, "same", 14)] {
        let comparison =
            drifting(percent_more).json(&format!("{BENCHMARK_BOTH} --repetitions auto"));

        assert_eq!(comparison["verdict"], verdict);
        assert_eq!(comparison["blocks"], blocks);
        assert_eq!(comparison["runs"][0]["stopping"]["reason"], "verdict");
    }
}

#[test]
fn a_precision_that_is_asked_for_stays_the_goal() {
    let comparison = drifting(0).json(&format!(
        "{BENCHMARK_BOTH} --repetitions auto --precision 50%"
    ));

    assert_eq!(comparison["runs"][0]["stopping"]["reason"], "precision");
}

#[test]
fn a_budget_that_ends_first_leaves_no_verdict() {
    let output = drifting(5).run(&format!(
        "{BENCHMARK_BOTH} --repetitions auto --budget 1ms --require-verdict"
    ));

    output.exits(6).says("before there was a verdict");
}

#[test]
fn a_throttled_repetition_costs_only_its_block() {
    let board = boards::rk3399();
    board.add_two_instances(&format!(
        "block=$(grep -c $NAME $ROOT/order)
        [ $NAME$block = new2 ] && echo 9 > $ROOT/{CPUFREQ}/policy0/stats/total_trans
        echo took $((100 * block)) ms"
    ));

    let comparison = board.json(&format!("{BENCHMARK_BOTH} --repetitions 5"));

    assert_eq!(comparison["blocks"], 4);
    assert_eq!(comparison["verdict"], "same");
}
