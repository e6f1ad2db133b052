//! What must never get through `--fail-on-regression` or `--require-verdict`.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::runs::SuiteTest::Passes;
use crate::support::runs::armcl_summary;
use crate::support::{Json, Sandbox, without_costs};
use serde_json::json;

const ROWS: &str =
    r"metrics = [{ name = 't', regex = '(?<test>\w+) took (?<value>\S+)', unit = 'ms' }]";

/// Stores a run whose row `steady` always takes 1 ms, and whose row `odd` takes these times.
fn store_rows(sandbox: &Sandbox, name: &str, odd: [&str; 4]) {
    let outputs = odd.map(|time| format!("steady took 1\nodd took {time}"));
    sandbox.store_run(name, ROWS, &outputs);
}

#[test]
fn a_row_that_became_no_number_closes_the_gate() {
    let sandbox = Sandbox::new();
    store_rows(&sandbox, "base", ["2"; 4]);

    for odd in [["nan"; 4], ["2", "2", "inf", "2"]] {
        store_rows(&sandbox, "lost", odd);
        sandbox
            .run("compare base lost --fail-on-regression")
            .exits(6)
            .says("`t` of odd was no finite number");
    }
    assert_eq!(
        sandbox.json("results show lost")["lost_figures"],
        json!([{ "test": "odd", "name": "t", "kernel": null }])
    );
    // The change that mends it may go in.
    sandbox.ok("compare lost base --fail-on-regression");
}

#[test]
fn a_row_that_never_was_a_number_is_warned_of() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        store_rows(&sandbox, name, ["nan"; 4]);
    }

    sandbox
        .ok("compare a b --fail-on-regression")
        .says("`t` of odd is no finite number, so it is not compared");
}

#[test]
fn a_lost_figure_of_the_baseline_does_not_end_the_search_for_a_slowdown() {
    let sandbox = Sandbox::new();
    let script = "echo >> $ROOT/$V; n=$(wc -l < $ROOT/$V)
        case $V$n in base1) t=nan;; base*) t=100;; *[02468]) t=96;; *) t=124;; esac
        echo steady took 1; echo odd took $t";
    sandbox.program(script, ROWS);

    let comparison = sandbox.json_exiting(5, "benchmark p --vary V=base,slow --fail-on-regression");

    assert!(comparison["blocks"].integer() > 14, "{comparison}");
}

#[test]
fn a_row_that_was_removed_is_only_warned_of() {
    let sandbox = Sandbox::new();
    store_rows(&sandbox, "base", ["2"; 4]);
    sandbox.store_run("fewer", ROWS, &["steady took 1"; 4]);

    sandbox
        .ok("compare base fewer --fail-on-regression")
        .says("no figure for 1 primary metric");
}

#[test]
fn a_kernel_time_that_is_no_number_is_not_taken_for_zero() {
    let sandbox = Sandbox::new();
    let keys = r"metrics = [
        { name = 'total', regex = 'total (?<value>\S+)', unit = 'ms' },
        { name = 'timer', regex = 'kernel (?<kernel>\w+) (?<value>\S+)', unit = 'ms' },
    ]";
    let output = |conv: &str| format!("total 5\nkernel pool 1\nkernel conv {conv}");
    sandbox.store_run("a", keys, &["3"; 3].map(output));
    sandbox.store_run("b", keys, &["3", "nan", "nan"].map(output));

    let comparison = sandbox
        .ok("compare a b --json")
        .says("not timed: conv")
        .json();

    let rows = without_costs(&comparison["comparisons"]);
    assert_eq!(rows.each("name"), json!(["total", "pool"]));
}

#[test]
fn failures_that_only_the_total_tells_of_are_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", armcl_summary(300, 0) + "\n");
    sandbox.write("b.log", armcl_summary(100, 200) + "\n");
    sandbox.ok("parse a.log --name a");
    sandbox.run("parse b.log --name b").exits(1);

    sandbox
        .run("compare a b --fail-on-regression")
        .exits(5)
        .never_says("no new failure");
}

#[test]
fn a_suite_that_ran_fewer_tests_has_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.store_suite("all", &["x", "y", "z", "w"].map(Passes));
    sandbox.store_suite("half", &["x", "y"].map(Passes));

    sandbox
        .run("compare all half --require-verdict")
        .exits(6)
        .says("no new failure since all, but ran 2 fewer tests");
    sandbox.ok("compare half all --require-verdict");
}

#[test]
fn a_suites_own_metric_needs_a_verdict() {
    let sandbox = Sandbox::new();
    let tests = format!("Running [0] 'x'\nRunning [1] 'y'\n{}", armcl_summary(2, 0));
    for (name, time) in [("a", 10), ("b", 100)] {
        let keys = format!("parser = 'armcl'\n{LATENCY}");
        sandbox.store_run(name, &keys, &[format!("{tests}\ntook {time} ms")]);
    }

    sandbox.run("compare a b --require-verdict").exits(6);
}

#[test]
fn a_gain_in_most_blocks_is_not_faster_if_the_rest_lose_more() {
    let sandbox = Sandbox::new();
    let spiky = "if [ $V = a ]; then t=10; elif [ $n -gt 76 ]; then t=100; else t=9; fi";
    sandbox.program(
        &format!("{COUNT_STARTS}; {spiky}; echo took $t ms"),
        LATENCY,
    );

    sandbox
        .run("benchmark p --vary V=a,b --repetitions 40 --require-verdict")
        .exits(6)
        .says("went from 10.00 ms to 13.55 ms")
        .says("outliers move the means");
}

#[test]
fn a_candidate_that_widens_its_threshold_is_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("a", &[10.0; 3]);
    let keys = format!("{LATENCY}\nthresholds.latency = '50%'");
    sandbox.store_run("b", &keys, &["took 14 ms"; 3]);

    sandbox.ok("compare a b").says("thresholds differ");
}

#[test]
fn a_name_means_the_newest_of_a_run_and_an_experiment() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took ${T:-10} ms", LATENCY);
    sandbox.ok("benchmark p --name fix --repetitions 3");
    sandbox.ok("benchmark p --name fix --vary T=10,20");

    sandbox.run("compare fix --fail-on-regression").exits(5);
}

#[test]
fn a_renamed_folder_is_never_the_latest_run() {
    let sandbox = Sandbox::new();
    let base = sandbox.store_latencies("base", &[1.0; 3]);
    sandbox.store_latencies("slow", &[2.0; 3]);
    sandbox.rename(&format!("results/{}", base["id"].text()), "results/24.04");

    sandbox.run("compare base --fail-on-regression").exits(5);
}

#[test]
fn a_damaged_machine_is_not_taken_for_an_unknown_one() {
    let sandbox = Sandbox::new();
    let run = sandbox.store_latencies("a", &[1.0]);
    let folder = format!("results/{}", run["id"].text());
    sandbox.edit(
        &format!("{folder}/result.json"),
        r#""cores": "#,
        r#""cores": -"#,
    );

    sandbox
        .run(&format!("compare {folder} {folder}"))
        .exits(2)
        .says("is damaged");
}

#[test]
fn a_damaged_sweep_is_not_passed_over_for_an_older_one() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took 1 ms", LATENCY);
    sandbox.write("s.toml", "program = 'p'\nrepetitions = 1");
    sandbox.ok("sweep s.toml");
    sandbox.ok("results export s --to csv");

    let newer = "results/sweeps/29990101-000000-000000.json";
    for (content, cause) in [
        ("{", "is damaged"),
        (r#"{"schema": 2}"#, "a newer armbench"),
    ] {
        sandbox.write(newer, content);
        sandbox
            .run("results export s --to csv")
            .exits(2)
            .says(cause);
    }
}
