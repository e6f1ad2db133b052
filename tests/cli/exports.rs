//! Each export is read back by a real consumer of its format, where Debian has one.

use crate::comparing::two_graphs;
use crate::support::*;
use serde_json::{Value, json};

pub(crate) const HOSTILE: [&str; 7] = [
    "<script>document.title='owned'</script>",
    "=cmd|'/c calc'!A1+1",
    "a|b *c* `d` [e](f) \\|",
    "\x1b]0;owned\x07",
    "]]>&amp;\u{ffff}\"x\",y",
    "@someone #1 www.example.org",
    "+1+1",
];

/// The run `bad`, in which each hostile name is a failed test.
pub(crate) fn hostile_suite() -> Sandbox {
    let sandbox = Sandbox::new();
    let failing = HOSTILE.map(|name| format!("{name}!"));
    sandbox.suite("good", &HOSTILE);
    sandbox.suite(
        "bad",
        &[
            &failing.each_ref().map(String::as_str)[..],
            &["twin", "twin"],
        ]
        .concat(),
    );
    sandbox
}

fn python(sandbox: &Sandbox, code: &str) -> Value {
    sandbox
        .tool("/usr/bin/python3", &["-c", code])
        .parse()
        .unwrap()
}

#[test]
fn a_spreadsheet_reads_the_csv_as_numbers_and_text() {
    let sandbox = hostile_suite();
    sandbox.ok("results export bad --to csv -o out.csv");
    sandbox.tool(
        "ssconvert",
        &[
            "--recalc",
            "-I",
            "Gnumeric_stf:stf_csvtab",
            "-T",
            "Gnumeric_XmlIO:sax:0",
            "out.csv",
            "out.xml",
        ],
    );
    let sheet = sandbox.read("out.xml");
    let cells: Vec<&str> = sheet
        .lines()
        .filter(|line| line.contains("<gnm:Cell "))
        .collect();
    // A formula is a cell with no type of value.
    assert!(
        cells.len() > 40 && cells.iter().all(|cell| cell.contains("ValueType")),
        "{sheet}"
    );
    assert!(
        sheet.contains("=cmd|")
            && sheet.contains("+1+1")
            && !sandbox.read("out.csv").contains('\x1b')
    );

    sandbox.timed("t", &[1.5, 2.5]);
    let read = "import csv, json; print(json.dumps(list(csv.DictReader(open('out.csv')))))";
    sandbox.ok("results export t --to csv -o out.csv");
    let row = &python(&sandbox, read)[0];
    assert_eq!(
        ["name", "unit", "mean", "repetitions", "run_status"].map(|key| &row[key]),
        ["latency", "ms", "2", "2", "passed"]
    );
    sandbox.ok("results export t --to csv-samples -o out.csv");
    assert_eq!(
        each(&python(&sandbox, read), "value"),
        json!(["1.5", "2.5"])
    );
}

#[test]
fn githubs_renderer_finds_tables_and_no_markup_in_names() {
    let render = |sandbox: &Sandbox, flags: &str| {
        sandbox.ok(&format!("results export {flags} --to markdown -o out.md"));
        sandbox.tool(
            "cmark-gfm",
            &[
                "--unsafe",
                "-e",
                "table",
                "-e",
                "autolink",
                "-e",
                "strikethrough",
                "out.md",
            ],
        )
    };
    let sandbox = hostile_suite();
    for flags in ["bad", "bad --baseline good"] {
        let page = render(&sandbox, flags);
        assert!(
            ["<script", "<a ", "<em>", "\x1b"]
                .iter()
                .all(|markup| !page.contains(markup)),
            "{page}"
        );
        assert_eq!(page.matches("<td").count(), 3 * HOSTILE.len());
        assert!(
            page.contains("<code>a|b *c* `d` [e](f) \\|</code>") && page.contains("<code>@someone"),
            "{page}"
        );
    }
    let page = render(&two_graphs(), "new --baseline old");
    assert!(
        page.starts_with("<h3>new is 33.9% slower than old</h3>")
            && page.contains("<strong>slower</strong>"),
        "{page}"
    );
}

#[test]
fn junitparser_reads_tests_regressions_and_broken_runs() {
    let read = |sandbox: &Sandbox, flags: &str| {
        sandbox.ok(&format!("results export {flags} --to junit -o out.xml"));
        let code = "import json, junitparser
[suite] = junitparser.JUnitXml.fromfile('out.xml')
said = [suite.tests, suite.failures, suite.errors, suite.skipped]
suite.update_statistics()
assert said == [suite.tests, suite.failures, suite.errors, suite.skipped]
print(json.dumps([said, [case.name for case in suite]]))";
        python(sandbox, code)
    };
    let sandbox = hostile_suite();
    let suite = read(&sandbox, "bad");
    assert_eq!(
        (&suite[0], &suite[1][0], &suite[1][8]),
        (&json!([9, 7, 0, 0]), &json!(HOSTILE[0]), &json!("twin #2"))
    );
    sandbox.program("exit 3", "");
    sandbox.run("run p").exits(1);
    assert_eq!(
        read(&sandbox, "latest"),
        json!([[1, 0, 1, 0], ["the run as a whole"]])
    );
    let sandbox = two_graphs();
    assert_eq!(
        [
            &read(&sandbox, "new")[0],
            &read(&sandbox, "new --baseline old")[0]
        ],
        [&json!([2, 0, 0, 0]), &json!([2, 1, 0, 0])]
    );
}

#[test]
fn trackers_get_their_shapes_and_units() {
    let sandbox = Sandbox::new();
    let metrics = "metrics = [{ name = 't', regex = 't(?<value>\\d+)', unit = 'ms' }, { name = 'r', regex = 'r(?<value>\\d+)', unit = 'GB/s', better = 'higher' }]";
    sandbox.replay("a", metrics, "t2 r9|t2 r9");
    let expected = json!({
        "p main / t": { "latency": { "value": 2e6, "lower_value": 2e6, "upper_value": 2e6 } },
        "p main / r": { "gb-per-s": { "value": 9.0, "lower_value": 9.0, "upper_value": 9.0 } },
    });
    assert_eq!(sandbox.ok("results export a --to bencher").json(), expected);
    let lower = sandbox
        .ok("results export a --to github-benchmark")
        .says("--better higher")
        .json();
    assert_eq!(
        ["name", "unit", "value", "range"].map(|key| each(&lower, key)),
        [
            json!(["p main / t"]),
            json!(["ms"]),
            json!([2.0]),
            json!(["± 0"])
        ]
    );
    assert_eq!(
        each(
            &sandbox.json("results export a --to github-benchmark --better higher", 0),
            "value"
        ),
        json!([9.0])
    );
    assert!(sandbox.json("results export a --to csv", 0)["content"].is_string());
    sandbox.replay("failed", metrics, "nothing");
    assert!(sandbox.json("results export failed --to bencher", 2)["error"].is_object());
}

#[test]
fn names_stay_text_in_a_comparison_on_a_terminal() {
    let output = hostile_suite().ok("compare good bad").says(HOSTILE[0]);
    assert!(!output.stdout.contains(['\x1b', '\x07']));
}

#[test]
fn lavas_signals_hold_no_name_that_could_end_them() {
    let signals = hostile_suite().ok("results export bad --to lava").stdout;
    let form = regex::Regex::new(
        "(?m)^<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=([A-Za-z0-9_.-]+) RESULT=(pass|fail)>$",
    )
    .unwrap();
    let names: std::collections::HashSet<_> = form
        .captures_iter(&signals)
        .map(|found| found[1].to_owned())
        .collect();
    assert_eq!((names.len(), signals.lines().count()), (10, 12));
    two_graphs()
        .ok("results export old --to lava")
        .says("TEST_CASE_ID=Examples_old_graph_gemm RESULT=pass UNITS=ms MEASUREMENT=50");
}
