//! The statistics of one run: its interval, outliers and drift, and `--repetitions auto`.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, primary, rounded};
use serde_json::json;

const WITH_A_SPIKE: [f64; 6] = [10.0, 10.1, 30.0, 9.9, 10.0, 10.0];

#[test]
fn the_interval_comes_from_repetitions_and_not_from_their_iterations() {
    let sandbox = Sandbox::new();
    let outputs = [9, 10, 11].map(|time| format!("took {time} ms\n").repeat(50));

    let run = sandbox.store_run("a", LATENCY, &outputs);

    assert_eq!(rounded(&primary(&run)["ci_low"]), 7.516);
    assert_eq!(rounded(&primary(&run)["ci_high"]), 12.484);
    sandbox.ok("results show").says("±24.8%");
}

#[test]
fn an_outlier_is_flagged_and_still_counted() {
    let sandbox = Sandbox::new();

    let run = sandbox.store_latencies("spike", &WITH_A_SPIKE);

    assert_eq!(primary(&run)["outliers"], json!([2]));
    assert_eq!(rounded(&primary(&run)["mean"]), 13.333);
    sandbox
        .ok("results show")
        .says("repetition 3 is an outlier");
}

#[test]
fn drift_is_measured_and_warned_of_in_a_comparison() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("spike", &WITH_A_SPIKE);

    let run = sandbox.store_latencies("ramp", &[8.0, 9.0, 10.0, 11.0, 12.0]);

    assert_eq!(rounded(&primary(&run)["drift"]), 0.4);
    sandbox
        .ok("compare spike ramp")
        .says("in ramp, latency drifted by +40.0%");
}

/// Holds a program that takes 104 ms and 100 ms in turn.
fn with_alternating_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT_STARTS}; echo took $((100 + n % 2 * 4)) ms"),
        LATENCY,
    );
    sandbox
}

#[test]
fn auto_stops_at_its_precision() {
    let sandbox = with_alternating_program();

    let run = sandbox.json("benchmark p --repetitions auto");

    // The first count n at which t * 2.05 / sqrt(n) is within 1% of 102.
    assert_eq!(run["repetitions"].items().len(), 19);
    assert_eq!(run["stopping"]["reason"], "precision");
    sandbox.ok("results show").says("at the precision of 1%");
}

#[test]
fn auto_makes_at_least_five_repetitions() {
    let run = with_alternating_program().json("benchmark p --repetitions auto --precision 50%");

    assert_eq!(run["repetitions"].items().len(), 5);
}

#[test]
fn auto_stops_at_its_budget() {
    let line = "benchmark p --repetitions auto --precision 0.0001% --budget 0.3s";

    with_alternating_program()
        .ok(line)
        .says("at the time budget of 300ms");
}

#[test]
fn a_precision_needs_auto_and_a_percent_sign() {
    let sandbox = with_alternating_program();

    sandbox
        .run("benchmark p --precision 1%")
        .exits(2)
        .says("--repetitions auto");
    sandbox
        .run("benchmark p --repetitions auto --precision 0.01")
        .exits(2)
        .says("with its sign");
}
