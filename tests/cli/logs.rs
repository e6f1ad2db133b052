//! `armbench parse`, on recorded logs and on what people make of them.

use crate::support::{
    Json, Sandbox, files_of_type, fixture, numbered, read_fixture, runs, shared_samples,
};
use serde_json::{Value, json};
use std::fs;

/// A log in `tests/fixtures`, and what armbench must read in it.
struct Recording {
    file: &'static str,
    format: &'static str,
    status: &'static str,
    /// As [`counts`] writes them.
    counts: &'static str,
    metrics: usize,
}

const RECORDINGS: [Recording; 20] = [
    Recording {
        file: "suites/ckw.log",
        format: "ckw",
        status: "passed",
        counts: "352 passed",
        metrics: 0,
    },
    Recording {
        file: "suites/cts-image-streams-2d.log",
        format: "cts",
        status: "passed",
        counts: "1 passed",
        metrics: 0,
    },
    Recording {
        file: "suites/cts-image-streams-gpu.log",
        format: "cts",
        status: "passed",
        counts: "10 passed, 17 skipped",
        metrics: 0,
    },
    Recording {
        file: "suites/cts-image-streams-mixed.log",
        format: "cts",
        status: "incomplete",
        counts: "2 passed",
        metrics: 0,
    },
    Recording {
        file: "suites/cts-list.log",
        format: "cts",
        status: "passed",
        counts: "",
        metrics: 0,
    },
    Recording {
        file: "suites/ocltst-memcombine.log",
        format: "ocltst",
        status: "passed",
        counts: "11 passed",
        metrics: 11,
    },
    Recording {
        file: "suites/clpeak-h100.log",
        format: "clpeak",
        status: "passed",
        counts: "7 passed, 1 skipped",
        metrics: 34,
    },
    Recording {
        file: "suites/gtest.log",
        format: "gtest",
        status: "failed",
        counts: "4 passed, 2 failed, 1 skipped",
        metrics: 4,
    },
    Recording {
        file: "suites/google-benchmark.json",
        format: "google-benchmark",
        status: "passed",
        counts: "2 passed",
        metrics: 6,
    },
    Recording {
        file: "suites/google-benchmark.log",
        format: "google-benchmark",
        status: "failed",
        counts: "2 passed, 1 failed",
        metrics: 4,
    },
    Recording {
        file: "armcl/graph-alexnet.log",
        format: "armcl",
        status: "passed",
        counts: "1 passed",
        metrics: 43,
    },
    Recording {
        file: "armcl/graph-alexnet.json",
        format: "armcl-json",
        status: "passed",
        counts: "1 passed",
        metrics: 43,
    },
    Recording {
        file: "armcl/graph-json-on-stdout.log",
        format: "armcl-json",
        status: "passed",
        counts: "1 passed",
        metrics: 1,
    },
    Recording {
        file: "armcl/graph-on-pocl.log",
        format: "armcl",
        status: "failed",
        counts: "1 crashed",
        metrics: 0,
    },
    Recording {
        file: "armcl/plain-squeezenet.log",
        format: "armcl",
        status: "passed",
        counts: "1 passed",
        metrics: 0,
    },
    Recording {
        file: "armcl/validation-softmax.log",
        format: "armcl",
        status: "passed",
        counts: "32 passed",
        metrics: 0,
    },
    Recording {
        file: "armcl/validation-on-pocl.log",
        format: "armcl",
        status: "failed",
        counts: "8 passed, 16 crashed",
        metrics: 0,
    },
    Recording {
        file: "armcl/validation-no-match.log",
        format: "armcl",
        status: "no-tests",
        counts: "",
        metrics: 0,
    },
    Recording {
        file: "armcl/benchmark-list.log",
        format: "armcl",
        status: "passed",
        counts: "",
        metrics: 0,
    },
    Recording {
        file: "armcl/benchmark-scale.log",
        format: "armcl",
        status: "passed",
        counts: "12 passed",
        metrics: 24,
    },
];

/// The counts of tests that are not zero, such as `4 passed, 2 failed`.
fn counts(run: &Value) -> String {
    let mut parts = Vec::new();
    for verdict in ["passed", "failed", "crashed", "skipped"] {
        let count = run["counts"][verdict].integer();
        if count > 0 {
            parts.push(format!("{count} {verdict}"));
        }
    }
    parts.join(", ")
}

/// The result of parsing `log`, less what differs each time.
#[track_caller]
fn parse(log: impl AsRef<[u8]>) -> Value {
    parse_in(&Sandbox::new(), log)
}

#[track_caller]
fn parse_in(sandbox: &Sandbox, log: impl AsRef<[u8]>) -> Value {
    sandbox.write("log", log);
    let mut run = sandbox.run("parse log --json").json();
    run["id"] = Value::Null;
    run["started"] = Value::Null;
    run
}

#[test]
fn recorded_logs_parse() {
    let sandbox = Sandbox::new();

    for expected in RECORDINGS {
        let file = expected.file;
        let code = i32::from(expected.status != "passed");

        let run = sandbox.json_exiting(code, &format!("parse '{}'", fixture(file).display()));

        assert_eq!(run["format"], expected.format, "{file}");
        assert_eq!(run["status"], expected.status, "{file}");
        assert_eq!(counts(&run), expected.counts, "{file}");
        assert_eq!(run["metrics"].items().len(), expected.metrics, "{file}");
    }
}

#[test]
fn raw_samples_agree_with_armcls_own_statistics() {
    let from_text = parse(read_fixture("armcl/graph-alexnet.log"));
    let from_samples = parse(read_fixture("armcl/graph-alexnet.json"));

    for (printed, computed) in from_text["metrics"]
        .items()
        .iter()
        .zip(from_samples["metrics"].items())
    {
        assert_eq!(printed["name"], computed["name"]);
        assert_eq!(printed["kernel"], computed["kernel"]);
        for statistic in ["mean", "median", "min", "max"] {
            let difference = printed[statistic].number() - computed[statistic].number();
            assert!(
                difference.abs() < 2e-4,
                "the {statistic} of {printed} and {computed}"
            );
        }
    }
}

/// A log as it can arrive after terminals, editors and CI, each form with its name.
fn mangled_forms(log: &str) -> [(&'static str, Vec<u8>); 9] {
    let windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_prompts = [
        b"me@board:~/caf\xe9$ ./run --all\n",
        log.as_bytes(),
        b"\nme@board:~$ ",
    ];
    [
        ("CRLF", map_lines(log, |line| format!("{line}\r\r"))),
        (
            "colour",
            map_lines(log, |line| format!("\x1b[0;32m{line}\x1b[m")),
        ),
        ("CR", log.replace('\n', "\r").into_bytes()),
        ("no-break spaces", log.replace(' ', "\u{a0}").into_bytes()),
        ("no indent", map_lines(log, |line| line.trim().to_owned())),
        (
            "timestamps",
            map_lines(log, |line| format!("2026-01-02T03:04:05.6789012Z {line}")),
        ),
        ("a byte-order mark", format!("\u{feff}{log}").into_bytes()),
        ("UTF-16", utf16),
        ("prompts", with_prompts.concat()),
    ]
}

fn map_lines(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    let changed: String = text.lines().map(|line| change(line) + "\n").collect();
    changed.into_bytes()
}

#[test]
fn files_as_people_have_them_give_the_same_result() {
    let sandbox = Sandbox::new();

    for Recording { file, .. } in RECORDINGS {
        let clean = read_fixture(file);
        let expected = parse_in(&sandbox, &clean);

        for (form, bytes) in mangled_forms(&clean) {
            assert_eq!(parse_in(&sandbox, bytes), expected, "{file} with {form}");
        }
    }
}

#[test]
fn a_cut_log_gives_what_it_holds() {
    let log = read_fixture("armcl/validation-softmax.log");
    let (eleventh_test, _) = log.match_indices("Running").nth(10).unwrap();

    let run = parse(&log[..eleventh_test + 30]);

    assert_eq!(run["status"], "incomplete");
    assert_eq!(counts(&run), "10 passed");
}

#[test]
fn text_in_no_known_format_is_no_pass() {
    let sandbox = Sandbox::new();

    for text in [
        &b""[..],
        b"hello\nall good\n",
        b"\x00\xff\x01",
        b"Test passed\n",
    ] {
        sandbox.write("log", text);
        sandbox
            .run("parse log --save")
            .exits(2)
            .says("not in any format");
    }
    sandbox.write("log", "hello\n");
    sandbox.run("parse log --format armcl").exits(2);

    assert_eq!(sandbox.json("results list"), json!([]));
}

#[test]
fn a_missing_file_or_a_folder_is_refused() {
    let sandbox = Sandbox::new();

    sandbox.run("parse absent").exits(2).says("absent");
    sandbox.run("parse sys").exits(2);

    assert_eq!(sandbox.json("results list"), json!([]));
}

#[test]
fn a_log_on_stdin_can_be_stored() {
    let sandbox = Sandbox::new();

    sandbox
        .run_reading(
            &fixture("armcl/validation-softmax.log"),
            "parse - --name old",
        )
        .exits(0);

    let run = sandbox.json("results show old");
    assert_eq!(sandbox.read_in_run(&run, "tests.jsonl").lines().count(), 32);
}

#[test]
fn only_the_first_thousand_failures_are_in_the_result() {
    let log = numbered(1005, |id| {
        format!("Running [{id}] 't{id}'\nERROR: ERROR: no\n")
    });

    let run = parse(log);

    assert_eq!(run["failures"].items().len(), 1000);
    assert_eq!(run["failures_omitted"], 5);
    assert_eq!(run["counts"]["failed"], 1005);
}

/// The labels beside the posted logs are model-labelled.
#[test]
fn posted_logs_match_their_labels() {
    let Some(samples) = shared_samples("posted") else {
        return;
    };

    for path in files_of_type(&samples, "log") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let label_text = fs::read_to_string(path.with_extension("expect.json")).unwrap();
        let label: Value = label_text.parse().unwrap();

        let run = parse(fs::read(&path).unwrap());

        assert_eq!(run["format"], label["format"], "{name}");
        assert_eq!(counts(&run), counts(&label), "{name}");
        // A listing has no end marker.
        let is_complete = label["complete"] == true || name.contains("list");
        assert_eq!(run["status"] != "incomplete", is_complete, "{name}");
        // A validation's timings are not metrics.
        if !name.contains("validation") {
            for labelled in label["metrics"].items() {
                assert_has_metric(&run, labelled, name);
            }
        }
    }
}

fn assert_has_metric(run: &Value, labelled: &Value, log_name: &str) {
    let is_same =
        |metric: &&Value| metric["name"] == labelled["name"] && metric["test"] == labelled["test"];
    let Some(metric) = run["metrics"].items().iter().find(is_same) else {
        panic!("{log_name} lacks {labelled}");
    };

    if metric["unit"] == labelled["unit"] {
        let statistic = match labelled["stat"].text() {
            "avg" | "value" => "mean",
            other => other,
        };
        assert_eq!(
            metric[statistic], labelled["value"],
            "{log_name}: {labelled}"
        );
    }
}

#[test]
fn a_log_of_two_formats_fails() {
    let passing = read_fixture("suites/ckw.log");
    let failing = read_fixture("armcl/validation-on-pocl.log");

    let run = parse(passing + &failing);

    assert_eq!(run["status"], "failed");
    assert_eq!(run["diagnoses"][0]["code"], "mixed-formats");
}

#[test]
fn a_suite_that_was_started_twice_and_ended_once_is_incomplete() {
    const LOG: &str = "\
[==========] Running 1 test from 1 test suite.
[==========] Running 1 test from 1 test suite.
[ RUN      ] A.b
[       OK ] A.b (0 ms)
[==========] 1 test from 1 test suite ran.
";
    assert_eq!(parse(LOG)["status"], "incomplete");
}

#[test]
fn json_is_taken_for_metrics_unasked_only_when_it_looks_like_them() {
    let sandbox = Sandbox::new();

    for (document, code) in [
        (r#"{"tests": 3, "failures": 2}"#, 2),
        (r#"{"name": "a", "version": 3}"#, 2),
        (r#"{"ms": [1, 2]}"#, 0),
        (r#"{"execution_time": 1, "a": "b"}"#, 0),
    ] {
        sandbox.write("log", document);

        sandbox.run("parse log").exits(code);
        sandbox.ok("parse log --format json");
    }
}

#[test]
fn armcls_numbers_with_a_decimal_comma_are_left_out_aloud() {
    let sandbox = Sandbox::new();
    let summary = runs::armcl_summary(1, 0);
    sandbox.write(
        "log",
        format!("Running [0] 'a'\n  PMU Counter/CPU cycles:    AVG=40,74 k\n{summary}\n"),
    );

    let run = sandbox
        .ok("parse log --json")
        .says("comma in their numbers")
        .json();

    assert_eq!(run["metrics"], json!([]));
}
