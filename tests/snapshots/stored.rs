//! What is shown, compared, exported and reported of stored runs. Every id, date and figure is pinned.

use crate::desk;
use crate::runs::{GRAPH, SUITE, laboratory};
use crate::support::{Sandbox, fixture};
use crate::transcript::{Transcript, replace_host_facts};

/// Runs that release 2a1acdf made of the stand-ins: see `record_results`.
const RESULTS: &str = "released/results";
/// These hold an `OpenCL` profile, a `GoogleTest` run and a killed run.
const FIRST_RESULTS: &str = "stored/1/results";

const EXPORT_FORMATS: [&str; 9] = [
    "csv",
    "csv-samples",
    "markdown",
    "junit",
    "bencher",
    "github-benchmark",
    "lava",
    "trace",
    "dvdt-prof",
];

fn with_results(folder: &str) -> Sandbox {
    let sandbox = desk::empty();
    desk::copy_in(&sandbox, &fixture(folder), "results");
    sandbox
}

fn check_report(sandbox: &Sandbox, runs: &str, name: &str) {
    let mut transcript = Transcript::new(sandbox);
    transcript.report(runs);
    transcript.check(&format!("report-{name}"));
}

fn check_run(folder: &str, run: &str) {
    let sandbox = with_results(folder);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json(&format!("results show {run}"));
    for format in EXPORT_FORMATS {
        transcript.run(&format!("results export {run} --to {format}"));
    }
    transcript.check(&format!("stored-{run}"));
    check_report(&sandbox, run, run);
}

fn check_comparison(a: &str, b: &str, name: &str) {
    let sandbox = with_results(RESULTS);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json(&format!("compare {a} {b}"));
    transcript.run(&format!("compare {b} {a} --fail-on-regression"));
    transcript.run(&format!("compare {a} {b} --threshold 50%"));
    for format in ["markdown", "junit"] {
        transcript.run(&format!("results export {b} --baseline {a} --to {format}"));
    }
    transcript.check(&format!("compare-{name}"));
    check_report(&sandbox, &format!("{a} {b}"), &format!("compare-{name}"));
}

#[test]
fn benchmark_with_kernels() {
    check_run(RESULTS, "base");
}

#[test]
fn failing_suite() {
    check_run(RESULTS, "suite-new");
}

#[test]
fn profiled_benchmark() {
    check_run(FIRST_RESULTS, "profiled");
}

#[test]
fn comparison_of_benchmarks() {
    check_comparison("patch@old", "patch@new", "benchmarks");
}

#[test]
fn comparison_of_suites() {
    check_comparison("suite-old", "suite-new", "suites");
}

#[test]
fn comparison_of_unlike_runs() {
    let sandbox = with_results(RESULTS);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run("compare base patch@old");
    transcript.run_as_text_and_json("compare base unpinned --fail-on-regression");
    transcript.run("compare base suite-new");
    transcript.check("compare-unlike");
}

#[test]
fn report_of_a_history() {
    check_report(&with_results(RESULTS), "base patch@old unpinned", "history");
}

#[test]
fn report_of_a_sweep() {
    check_report(&with_results(RESULTS), "threads", "sweep");
}

#[test]
fn lists() {
    let sandbox = with_results(RESULTS);
    desk::copy_in(&sandbox, &fixture(FIRST_RESULTS), "results");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json("results list");
    transcript.run("results list --tag nightly");
    transcript.run("results list --program armcl-graph --instance new");
    transcript.run("results list --date 2026-12-25");
    transcript.run("results list --tag none");
    transcript.run("results show failing");
    transcript.run("results show killed");
    transcript.run_as_text_and_json("results remove base");
    transcript.check("results-list");
}

#[test]
#[ignore = "records a fixture from SNAPSHOT_BINARY"]
fn record_results() {
    let sandbox = laboratory();
    let lines = [
        format!("{GRAPH} --instance old --name base --tag nightly"),
        format!("{GRAPH} --instance old --instance new --name patch --seed 7 --repetitions 3"),
        format!(
            "{GRAPH} --instance old --name unpinned --repetitions 1 --env THREADS=2 --cpu-freq keep --gpu-freq keep"
        ),
        format!("{SUITE} --instance old --name suite-old"),
        format!("{SUITE} --instance new --name suite-new"),
        "sweep threads.toml".to_owned(),
    ];
    for line in lines {
        desk::run(&sandbox, &line);
    }
    for file in desk::files_in(&sandbox.path("results")) {
        let is_read_again = file
            .extension()
            .is_some_and(|extension| extension == "json" || extension == "jsonl");
        if is_read_again && !file.ends_with("armcl.json") {
            let text = std::fs::read_to_string(sandbox.path("results").join(&file)).unwrap();
            let text = replace_host_facts(&desk::hide_root(&sandbox, &text));
            desk::record_fixture(&fixture(RESULTS).join(file), &text);
        }
    }
}
