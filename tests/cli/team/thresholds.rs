//! The thresholds that a manifest gives its metrics and kernels.

use crate::support::Sandbox;
use crate::support::programs::LATENCY;

const GATE: &str = "benchmark p --vary T=100,105 --fail-on-regression";

fn with_threshold(text: &str) -> String {
    LATENCY.replace("unit", &format!("threshold = '{text}', unit"))
}

#[test]
fn a_metrics_own_threshold_holds_unless_the_flag_is_given() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took $T ms", &with_threshold("10%"));

    sandbox.ok(GATE).says("within 10%");
    sandbox.run(&format!("{GATE} --threshold 2%")).exits(5);
}

#[test]
fn a_history_keeps_to_it_too() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took $(cat $ROOT/time) ms", &with_threshold("10%"));
    for time in ["100", "100", "100", "108", "108", "108"] {
        sandbox.write("time", time);
        sandbox.ok("benchmark p");
    }

    sandbox.ok("history p --fail-on-regression");
    sandbox
        .run("history p --fail-on-regression --threshold 2%")
        .exits(5);
}

#[test]
fn a_kernel_with_a_threshold_decides_too() {
    let sandbox = Sandbox::new();
    for (name, small) in [("before", 1.0), ("after", 1.5)] {
        sandbox.store_graph(name, "ms", &[("big", 1000.0), ("small", small)]);
    }
    sandbox.ok("compare before after --fail-on-regression");

    sandbox.edit(
        "programs/p/program.toml",
        "[commands.main]",
        "[commands.main]\nthresholds = { small = '10%' }",
    );
    sandbox.remove("count");
    sandbox.ok("benchmark p --name after --repetitions 3");
    let comparison = sandbox.json_exiting(5, "compare before after --fail-on-regression");

    let deciding = &comparison["comparisons"][1];
    assert_eq!([&deciding["name"], &deciding["kind"]], ["small", "primary"]);
    assert_eq!(deciding["threshold"], 0.1);
}

#[test]
fn a_threshold_that_fits_nothing_or_is_no_percentage_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "echo took 1 ms",
        &format!("thresholds = {{ latenci = '5%' }}\n{LATENCY}"),
    );
    sandbox
        .ok("benchmark p")
        .says("fits no metric")
        .says("`latency`");

    sandbox.program("echo took 1 ms", &with_threshold("five"));
    sandbox.run("benchmark p").exits(2).says("program.toml:");
}
