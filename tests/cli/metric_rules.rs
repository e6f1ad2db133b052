//! A manifest's own metrics: their groups, warm-ups, rows of JSON, and the files that they are in.

use crate::support::programs::COUNT_STARTS;
use crate::support::{Json, Sandbox, diagnosis_codes, metric, primary_metrics, rounded};
use serde_json::{Value, json};

fn with_program(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(script, keys);
    sandbox
}

/// Each as its test, mean and unit.
fn figures(run: &Value) -> Value {
    let metrics = primary_metrics(run).into_iter();
    metrics
        .map(|one| json!([one["test"], rounded(&one["mean"]), one["unit"]]))
        .collect()
}

const WITH_UNIT: &str = r"metrics = [{ name = 't', regex = 'took ${NUMBER} (?<unit>\S+)' }]";

#[test]
fn samples_in_several_units_are_converted_within_and_between_repetitions() {
    let script = format!("{COUNT_STARTS}; [ $n = 1 ] && echo took 500 us; echo took 1.5 ms");
    let in_first_unit = with_program(&script, WITH_UNIT);
    let in_own_unit = with_program(
        "echo took 500 us",
        &WITH_UNIT.replace(" }", ", unit = 'ms' }"),
    );

    let run = in_first_unit.json("benchmark p --repetitions 2");

    assert_eq!(figures(&run), json!([[null, 1250.0, "us"]]));
    assert_eq!(
        figures(&in_own_unit.json("run p")),
        json!([[null, 0.5, "ms"]])
    );
}

#[test]
fn units_that_do_not_convert_fail_the_run() {
    let run = with_program("echo took 5 ms; echo took 7 MB", WITH_UNIT).json_exiting(1, "run p");

    assert_eq!(diagnosis_codes(&run), json!(["mixed-units"]));
}

#[test]
fn a_group_kernel_gives_the_rows_that_explain_a_change() {
    let sandbox = with_program(
        "echo total $((GEMM + 5)); echo op gemm $GEMM; echo op pool 5",
        r"env = { GEMM = '10' }
        metrics = [
            { name = 'total', regex = 'total ${NUMBER}', unit = 'ms' },
            { name = 'op', regex = 'op (?<kernel>\w+) ${NUMBER}', unit = 'ms' },
        ]",
    );

    let output = sandbox.ok("benchmark p --vary GEMM=10,20");

    output.says("The kernel gemm explains 100%");
}

#[test]
fn cold_samples_are_a_metric_of_their_own() {
    let rule =
        r"metrics = [{ name = 't', regex = '(?<test>\w) ${NUMBER}', unit = 'ms', warmup = 1 }]";
    let sandbox = with_program("echo a 90; echo b 80; echo a 2; echo a 4; echo b 1", rule);

    let run = sandbox.json("run p");

    assert_eq!(figures(&run), json!([["a", 3.0, "ms"], ["b", 1.0, "ms"]]));
    assert_eq!(metric(&run, "t (warm-up)")["mean"], 90.0);
    with_program("echo a 90", rule)
        .run("run p")
        .exits(1)
        .says("`warmup` drops the first 1");
}

#[test]
fn rows_are_chosen_and_labelled_alike_in_json_and_json_lines() {
    let rows = [
        r#"{"op": "gemm", "n": 64, "warm": true, "t": {"all": [1, 3]}, "u": "ms"}"#,
        r#"{"op": "gemm", "n": 64, "warm": false, "t": {"all": 99}, "u": "ms"}"#,
        r#"{"op": "pool", "n": 8, "warm": true, "t": {"all": 7}, "u": "us"}"#,
    ];
    let list = rows.join(",");
    for (text, path) in [
        (rows.join("\n"), "."),
        (format!("[{list}]"), "."),
        (
            format!(r#"{{"run": {{"results": [{list}]}}}}"#),
            "run.results",
        ),
    ] {
        let keys = format!(
            "parser = 'json'
            [[commands.main.metrics]]
            name = 'time'
            rows = '{path}'
            where = {{ warm = true }}
            test = ['op', 'n']
            json = 't.all'
            unit_field = 'u'"
        );

        let run = with_program(&format!("echo '{text}'"), &keys).json("run p");

        assert_eq!(
            figures(&run),
            json!([["gemm n=64", 2.0, "ms"], ["pool n=8", 7.0, "us"]])
        );
    }
}

#[test]
fn no_chosen_row_is_no_pass() {
    let keys =
        "parser = 'json'\nmetrics = [{ name = 'time', json = 't', where = { op = 'conv' } }]";
    let sandbox = with_program(r#"echo '{"op": "gemm", "t": 1}'"#, keys);

    sandbox
        .run("run p")
        .exits(1)
        .says("the metric `time` is missing");
}

#[test]
fn the_keys_for_rows_are_refused_beside_a_regex() {
    let sandbox = with_program(
        "",
        "metrics = [{ name = 't', regex = '${NUMBER}', test = 'a' }]",
    );

    sandbox
        .run("run p")
        .exits(2)
        .says("program.toml:")
        .says("(?<test>");
}

#[test]
fn a_glob_names_the_files_that_the_program_wrote() {
    let keys = "parser = 'json'\nparse_file = '*.json'\ninputs = ['settings.json']";
    let sandbox = with_program(
        r#"[ -z "$WRITE" ] || echo '{"t": 5}' > "out-$$.json""#,
        keys,
    );
    sandbox.write("programs/p/settings.json", r#"{"size": 1}"#);

    let run = sandbox.json("run p --env WRITE=1");

    assert_eq!(figures(&run), json!([[null, 5.0, ""]]));
    assert!(run["repetitions"][0]["outputs"][0].text().contains("out-"));
    sandbox.run("run p").exits(1).says("did not write *.json");
}

#[test]
fn a_program_has_symptoms_of_its_own_and_passes_them_on() {
    let symptom = r"[[symptoms]]
        code = 'slow-path'
        regex = 'falling back to (\w+)'
        cause = 'it ran on $1'
        cure = 'install the driver'
        fatal = true";
    let sandbox = with_program("echo falling back to software >&2", symptom);
    sandbox.write("programs/child/program.toml", "extends = 'p'");

    for program in ["p", "child"] {
        let run = sandbox.json_exiting(1, &format!("run {program}"));

        assert_eq!(diagnosis_codes(&run), json!(["slow-path"]));
        assert_eq!(run["diagnoses"][0]["cause"], "it ran on software");
    }
}

#[test]
fn a_row_that_cannot_be_read_is_named_with_its_cause() {
    let keys = "parser = 'json'\nmetrics = [{ name = 'time', json = 't', test = 'op' }]";
    for (row, cause) in [
        (
            r#"{"op": "b", "t": "2.5"}"#,
            "a `t` that is a number in quotes",
        ),
        (
            r#"{"op": "b", "t": 2,}"#,
            r#"in `{"op": "b", "t": 2,}`: trailing comma"#,
        ),
    ] {
        let script = format!(r#"echo '{{"op": "a", "t": 1}}'; echo '{row}'"#);

        with_program(&script, keys).run("run p").says(cause);
    }
}
