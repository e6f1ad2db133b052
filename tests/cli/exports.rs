//! Each export is read back by a real consumer of its format, where Debian has one.

use crate::support::runs::HOSTILE_NAMES;
use crate::support::{Json, Sandbox, assert_contains, assert_lacks, runs, without_costs};
use regex::Regex;
use serde_json::{Value, json};
use std::collections::HashSet;

#[test]
#[ignore = "needs Gnumeric"]
fn a_spreadsheet_finds_no_formula_in_the_csv() {
    let sandbox = runs::hostile_suites();
    sandbox.ok("results export bad --to csv -o out.csv");

    let convert = "--recalc -I Gnumeric_stf:stf_csvtab -T Gnumeric_XmlIO:sax:0 out.csv out.xml";
    sandbox.tool("ssconvert", &convert.split(' ').collect::<Vec<_>>());

    let sheet = sandbox.read("out.xml");
    let cells: Vec<_> = sheet
        .lines()
        .filter(|line| line.contains("<gnm:Cell "))
        .collect();
    assert!(cells.len() > 40, "too few cells in:\n{sheet}");
    for cell in cells {
        // A formula is a cell with no type of value.
        assert_contains(cell, "ValueType");
    }
    assert_contains(&sheet, "=cmd|");
    assert_contains(&sheet, "+1+1");
    assert_lacks(&sandbox.read("out.csv"), "\x1b");
}

#[test]
#[ignore = "needs Python"]
fn python_reads_metrics_and_samples_from_the_csv() {
    const READ_ROWS: &str = "import csv, json, sys
print(json.dumps(list(csv.DictReader(open(sys.argv[1])))))";
    let sandbox = Sandbox::new();
    sandbox.store_latencies("t", &[1.5, 2.5]);

    sandbox.ok("results export t --to csv -o metrics.csv");
    sandbox.ok("results export t --to csv-samples -o samples.csv");

    let metric = &sandbox.python(READ_ROWS, &["metrics.csv"])[0];
    assert_eq!(metric["name"], "latency");
    assert_eq!(metric["unit"], "ms");
    assert_eq!(metric["mean"], "2");
    assert_eq!(metric["repetitions"], "2");
    assert_eq!(metric["run_status"], "passed");
    let samples = sandbox.python(READ_ROWS, &["samples.csv"]);
    assert_eq!(without_costs(&samples).each("value"), json!(["1.5", "2.5"]));
}

/// Exports Markdown, and returns the HTML that GitHub's renderer makes of it.
fn render_markdown(sandbox: &Sandbox, runs: &str) -> String {
    sandbox.ok(&format!("results export {runs} --to markdown -o out.md"));
    let render = "--unsafe -e table -e autolink -e strikethrough out.md";
    sandbox.tool("cmark-gfm", &render.split(' ').collect::<Vec<_>>())
}

#[test]
#[ignore = "needs cmark-gfm"]
fn githubs_renderer_finds_tables_and_no_markup_in_names() {
    let sandbox = runs::hostile_suites();

    for runs in ["bad", "bad --baseline good"] {
        let page = render_markdown(&sandbox, runs);

        for markup in ["<script", "<a ", "<em>", "\x1b"] {
            assert_lacks(&page, markup);
        }
        assert_eq!(
            page.matches("<td").count(),
            3 * HOSTILE_NAMES.len(),
            "{page}"
        );
        assert_contains(&page, r"<code>a|b *c* `d` [e](f) \|</code>");
        assert_contains(&page, "<code>@someone");
    }
}

#[test]
#[ignore = "needs cmark-gfm"]
fn a_comparison_in_markdown_leads_with_its_verdict() {
    let page = render_markdown(&runs::two_graphs(), "new --baseline old");

    assert!(
        page.starts_with("<h3>new is 33.9% slower than old</h3>"),
        "{page}"
    );
    assert_contains(&page, "<strong>slower</strong>");
}

/// Exports JUnit XML, and returns its `counts` and its tests' `names` as junitparser reads them.
fn read_junit(sandbox: &Sandbox, runs: &str) -> Value {
    const READ_SUITE: &str = "import json, junitparser
[suite] = junitparser.JUnitXml.fromfile('out.xml')
counts = lambda: {key: getattr(suite, key) for key in ['tests', 'failures', 'errors', 'skipped']}
stated = counts()
suite.update_statistics()
assert stated == counts(), 'the counts are not those of the test cases'
print(json.dumps({'counts': stated, 'names': [case.name for case in suite]}))";

    sandbox.ok(&format!("results export {runs} --to junit -o out.xml"));
    sandbox.python(READ_SUITE, &[])
}

#[test]
#[ignore = "needs Python's junitparser"]
fn junit_has_each_test_under_a_name_of_its_own() {
    let suite = read_junit(&runs::hostile_suites(), "bad");

    assert_eq!(
        suite["counts"],
        json!({ "tests": 9, "failures": 7, "errors": 0, "skipped": 0 })
    );
    assert_eq!(suite["names"][0], HOSTILE_NAMES[0]);
    assert_eq!(suite["names"][8], "twin #2");
}

#[test]
#[ignore = "needs Python's junitparser"]
fn junit_has_a_broken_run_as_an_error() {
    let sandbox = Sandbox::new();
    sandbox.program("exit 3", "");
    sandbox.run("run p").exits(1);

    let suite = read_junit(&sandbox, "latest");

    assert_eq!(
        suite["counts"],
        json!({ "tests": 1, "failures": 0, "errors": 1, "skipped": 0 })
    );
    assert_eq!(suite["names"], json!(["the run as a whole"]));
}

#[test]
#[ignore = "needs Python's junitparser"]
fn junit_has_a_regression_as_a_failure() {
    let sandbox = runs::two_graphs();

    let alone = read_junit(&sandbox, "new");
    let compared = read_junit(&sandbox, "new --baseline old");

    assert_eq!(
        alone["counts"],
        json!({ "tests": 2, "failures": 0, "errors": 0, "skipped": 0 })
    );
    assert_eq!(
        compared["counts"],
        json!({ "tests": 2, "failures": 1, "errors": 0, "skipped": 0 })
    );
}

const TIME_AND_RATE: &str = r"metrics = [
    { name = 't', regex = 't(?<value>\d+)', unit = 'ms' },
    { name = 'r', regex = 'r(?<value>\d+)', unit = 'GB/s', better = 'higher' },
]";

/// Holds the run `a`, which took 2 ms at 9 GB/s.
fn with_time_and_rate() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.store_run("a", TIME_AND_RATE, &["t2 r9", "t2 r9"]);
    sandbox
}

#[test]
fn bencher_gets_times_in_nanoseconds_and_rates_in_their_unit() {
    let export = with_time_and_rate()
        .ok("results export a --to bencher")
        .json();

    let expected = json!({
        "p main / t": { "latency": { "value": 2e6, "lower_value": 2e6, "upper_value": 2e6 } },
        "p main / r": { "gb-per-s": { "value": 9.0, "lower_value": 9.0, "upper_value": 9.0 } },
    });
    assert_eq!(export, expected);
}

#[test]
fn github_benchmark_gets_one_direction_at_a_time() {
    let sandbox = with_time_and_rate();

    let times = sandbox
        .ok("results export a --to github-benchmark")
        .says("--better higher")
        .json();
    let rates = sandbox.json("results export a --to github-benchmark --better higher");

    assert_eq!(times.each("name"), json!(["p main / t"]));
    assert_eq!(times.each("unit"), json!(["ms"]));
    assert_eq!(times.each("value"), json!([2.0]));
    assert_eq!(times.each("range"), json!(["± 0"]));
    assert_eq!(rates.each("value"), json!([9.0]));
}

#[test]
fn with_json_a_text_format_comes_as_a_string() {
    let answer = with_time_and_rate().json("results export a --to csv");

    assert!(answer["content"].is_string(), "{answer}");
}

#[test]
fn a_tracker_gets_nothing_of_a_failed_run() {
    let sandbox = Sandbox::new();
    sandbox.store_run("failed", TIME_AND_RATE, &["nothing"]);

    let answer = sandbox.json_exiting(2, "results export failed --to bencher");

    assert!(answer["error"].is_object(), "{answer}");
}

#[test]
fn lavas_signals_hold_no_name_that_could_end_them() {
    let pattern = "(?m)^<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=([A-Za-z0-9_.-]+) RESULT=(pass|fail)>$";
    let test_case = Regex::new(pattern).unwrap();

    let export = runs::hostile_suites()
        .ok("results export bad --to lava")
        .stdout;

    let names: HashSet<_> = test_case
        .captures_iter(&export)
        .map(|found| found[1].to_owned())
        .collect();
    assert_eq!(names.len(), 10, "{export}");
    assert_eq!(export.lines().count(), 12, "{export}");
}

#[test]
fn lava_gets_a_kernels_time_as_a_measurement() {
    let output = runs::two_graphs().ok("results export old --to lava");

    output.says("TEST_CASE_ID=Examples_old_graph_gemm RESULT=pass UNITS=ms MEASUREMENT=50");
}
