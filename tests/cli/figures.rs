//! A figure is the number that the program printed, or the run says why there is none.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, assert_contains, diagnosis_codes, primary, without_costs};
use serde_json::json;

/// Holds the program `p`, which runs `script` and has one metric in ms.
fn with_metric(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(
        script,
        &format!("metrics = [{{ name = 'time', unit = 'ms', {keys} }}]"),
    );
    sandbox
}

#[test]
fn the_placeholder_reads_a_number_in_any_spelling() {
    let script = "printf 'took %s ms\\n' 9.5e-05 1.25E+06 .5 0x10";

    let run = with_metric(script, "regex = 'took ${NUMBER} ms'").json("run p");

    assert_eq!(
        primary(&run)["samples"],
        json!([[9.5e-5, 1.25e6, 0.5, 16.0]])
    );
    assert_eq!(run["warnings"], json!([]));
}

#[test]
fn a_cut_number_fails_the_run_and_leaves_no_figure() {
    let script = "echo time: 0.001; echo time: 9.5e-05";

    let run = with_metric(script, "regex = 'time: (?<value>[0-9.]+)'").json_exiting(1, "run p");

    assert_eq!(diagnosis_codes(&run), json!(["cut-number"]));
    assert_contains(run["diagnoses"][0]["cause"].text(), "`9.5e-05`");
    assert_eq!(run["headline"], json!(null));
}

#[test]
fn a_number_that_the_regex_misses_is_warned_of() {
    let script = "echo took 0.001 ms; echo took 9.5e-05 ms";

    let run = with_metric(script, "regex = 'took (?<value>[0-9.]+) ms'").json("run p");

    assert_contains(run["warnings"][0].text(), "does not match `9.5e-05`");
}

#[test]
fn a_death_leaves_no_half_of_a_number_on_stderr() {
    let script = "printf 'took 12' >&2; kill -KILL $$";

    let run = with_metric(script, "regex = 'took ${NUMBER}'").json_exiting(1, "run p");

    assert_eq!(run["metrics"], json!([]));
}

#[test]
fn each_test_that_a_regex_names_is_compared_by_itself() {
    let sandbox = with_metric(
        "echo small: $1 ms; echo large: 400 ms; echo small: $1 ms",
        r"regex = '(?<test>\w+): ${NUMBER} ms'",
    );

    let before = sandbox.json("benchmark p --repetitions 2 --name a -- 4");
    sandbox.ok("benchmark p --repetitions 2 --name b -- 5");

    assert_eq!(
        without_costs(&before["metrics"]).each("test"),
        json!(["small", "large"])
    );
    assert_eq!(before["metrics"][0]["samples"][0], json!([4.0, 4.0]));
    assert_eq!(sandbox.json("compare a b")["verdict"], "slower");
}

#[test]
fn an_unknown_group_is_warned_of() {
    let sandbox = with_metric("echo a 5", r"regex = '(?<name>\w+) ${NUMBER}'");

    sandbox.ok("run p").says("the group `name`");
}

#[test]
fn a_time_of_zero_or_less_in_any_repetition_fails_the_run() {
    for value in ["0", "-2"] {
        let sandbox = Sandbox::new();
        let script =
            format!("{COUNT_STARTS}; [ $n = 2 ] && echo took {value} ms || echo took 5 ms");
        sandbox.program(&script, LATENCY);

        let run = sandbox.json_exiting(1, "benchmark p --repetitions 3");

        assert_eq!(diagnosis_codes(&run), json!(["zero-figure"]));
        assert_eq!(run["headline"], json!(null));
        assert_eq!(run["metrics"][0]["means"].items().len(), 3);
    }
}

#[test]
fn zero_passes_as_a_count_or_among_other_samples() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "echo 0 errors; echo took 0 ms; echo took 1 ms",
        "metrics = [
            { name = 'errors', regex = '${NUMBER} errors' },
            { name = 'time', regex = '${NUMBER} ms', unit = 'ms' },
        ]",
    );

    let run = sandbox.json("run p");

    assert_eq!(
        without_costs(&run["metrics"]).each("mean"),
        json!([0.0, 0.5])
    );
}

#[test]
fn an_allowed_zero_passes_and_is_not_called_faster() {
    let sandbox = with_metric("echo $1 ms", "regex = '${NUMBER} ms', allow_zero = true");
    sandbox.ok("benchmark p --repetitions 2 --name a -- 5");
    sandbox.ok("benchmark p --repetitions 2 --name b -- 0");

    let comparison = sandbox.json("compare a b");

    assert_eq!(comparison["verdict"], "inconclusive");
    assert_contains(&comparison["warnings"].to_string(), "no measurement");
    assert_eq!(sandbox.json("compare b a")["verdict"], "slower");
}

#[test]
fn a_googletest_that_takes_0_ms_passes() {
    let sandbox = Sandbox::new();
    sandbox.program(
        r"printf '%s\n' '[ RUN      ] A.b' '[       OK ] A.b (0 ms)' '[==========] 1 test ran.'",
        "parser = 'gtest'\nexpect = 'metrics'",
    );

    assert_eq!(sandbox.json("run p")["counts"]["passed"], 1);
}

#[test]
fn no_other_number_stands_in_for_a_timer_that_is_not_finite() {
    let sandbox = Sandbox::new();
    sandbox.program(
        r#"echo '{"execution_time": NaN, "size": 64}'"#,
        "parser = 'json'",
    );

    let run = sandbox.json_exiting(1, "run p");

    assert_contains(run["diagnoses"][0]["cause"].text(), "`execution_time`");
    assert_eq!(run["headline"], json!(null));
}

#[test]
fn every_format_names_a_value_that_is_not_finite() {
    let sandbox = Sandbox::new();

    for (format, log, name) in [
        (
            "google-benchmark",
            r#"{"context": {"library_build_type": "release"},
            "benchmarks": [{"name": "a", "real_time": 1, "hits": NaN, "time_unit": "ns"}]}"#,
            "`hits` of a",
        ),
        (
            "google-benchmark",
            "Benchmark  Time  CPU  Iterations\na  -nan ns  1 ns  5",
            "`real_time` of a",
        ),
        (
            "armcl",
            "Running [0] 'a'\n  Wall clock/Wall clock time:    AVG=inf ms",
            "`Wall clock/Wall clock time` of a",
        ),
        (
            "armcl-json",
            r#"{"tests" : {"a" : {"measurements" : {"m" : {"raw" : [1,nan],"unit" : "ms"}}}}}"#,
            "`m` of a",
        ),
        (
            "clpeak",
            "Integer compute (GIOPS)\nint : inf",
            "`int` of Integer compute",
        ),
        (
            "cts",
            "a...\nPerformance Number copy (in GB/s, higher is better): nan",
            "`copy` of a",
        ),
    ] {
        sandbox.write("log", format!("{log}\n"));

        let run = sandbox
            .run(&format!("parse log --json --format {format}"))
            .json();

        assert_contains(&run["warnings"].to_string(), name);
    }
}
