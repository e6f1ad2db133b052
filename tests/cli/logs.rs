use crate::support::*;
use serde_json::{Value, json};
use std::fs;

fn parse(sandbox: &Sandbox, log: impl AsRef<[u8]>) -> Value {
    sandbox.write("log", log);
    let mut run = sandbox.run("parse log --json").json();
    for volatile in ["id", "started"] {
        run.as_object_mut().unwrap().remove(volatile);
    }
    run
}

fn recorded(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

const RECORDED: [(&str, &str, &str, [u64; 4], usize); 20] = [
    ("suites/ckw.log", "ckw", "passed", [352, 0, 0, 0], 0),
    (
        "suites/cts-image-streams-2d.log",
        "cts",
        "passed",
        [1, 0, 0, 0],
        0,
    ),
    (
        "suites/cts-image-streams-gpu.log",
        "cts",
        "passed",
        [10, 0, 0, 17],
        0,
    ),
    (
        "suites/cts-image-streams-mixed.log",
        "cts",
        "incomplete",
        [2, 0, 0, 0],
        0,
    ),
    ("suites/cts-list.log", "cts", "passed", [0, 0, 0, 0], 0),
    (
        "suites/ocltst-memcombine.log",
        "ocltst",
        "passed",
        [11, 0, 0, 0],
        11,
    ),
    (
        "suites/clpeak-h100.log",
        "clpeak",
        "passed",
        [7, 0, 0, 1],
        34,
    ),
    ("suites/gtest.log", "gtest", "failed", [4, 2, 0, 1], 4),
    (
        "suites/google-benchmark.json",
        "google-benchmark",
        "passed",
        [2, 0, 0, 0],
        6,
    ),
    (
        "suites/google-benchmark.log",
        "google-benchmark",
        "failed",
        [2, 1, 0, 0],
        4,
    ),
    (
        "armcl/graph-alexnet.log",
        "armcl",
        "passed",
        [1, 0, 0, 0],
        43,
    ),
    (
        "armcl/graph-alexnet.json",
        "armcl-json",
        "passed",
        [1, 0, 0, 0],
        43,
    ),
    (
        "armcl/graph-json-on-stdout.log",
        "armcl-json",
        "passed",
        [1, 0, 0, 0],
        1,
    ),
    (
        "armcl/graph-on-pocl.log",
        "armcl",
        "failed",
        [0, 0, 1, 0],
        0,
    ),
    (
        "armcl/plain-squeezenet.log",
        "armcl",
        "passed",
        [1, 0, 0, 0],
        0,
    ),
    (
        "armcl/validation-softmax.log",
        "armcl",
        "passed",
        [32, 0, 0, 0],
        0,
    ),
    (
        "armcl/validation-on-pocl.log",
        "armcl",
        "failed",
        [8, 0, 16, 0],
        0,
    ),
    (
        "armcl/validation-no-match.log",
        "armcl",
        "no-tests",
        [0, 0, 0, 0],
        0,
    ),
    (
        "armcl/benchmark-list.log",
        "armcl",
        "passed",
        [0, 0, 0, 0],
        0,
    ),
    (
        "armcl/benchmark-scale.log",
        "armcl",
        "passed",
        [12, 0, 0, 0],
        24,
    ),
];

fn counts(run: &Value) -> [u64; 4] {
    ["passed", "failed", "crashed", "skipped"].map(|count| run["counts"][count].as_u64().unwrap())
}

#[test]
fn recorded_logs_parse() {
    let sandbox = Sandbox::new();
    for (name, format, status, expected, metrics) in RECORDED {
        let run = sandbox.json(
            &format!("parse '{}'", fixture(name).display()),
            i32::from(status != "passed"),
        );
        assert_eq!(
            (
                &run["format"],
                &run["status"],
                counts(&run),
                run["metrics"].as_array().unwrap().len()
            ),
            (&json!(format), &json!(status), expected, metrics),
            "{name}"
        );
    }
}

#[test]
fn raw_samples_agree_with_armcls_own_statistics() {
    let sandbox = Sandbox::new();
    let [pretty, raw] = ["log", "json"]
        .map(|ending| parse(&sandbox, recorded(&format!("armcl/graph-alexnet.{ending}"))));
    for (printed, computed) in pretty["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .zip(raw["metrics"].as_array().unwrap())
    {
        assert_eq!(
            (&printed["name"], &printed["kernel"]),
            (&computed["name"], &computed["kernel"])
        );
        for statistic in ["mean", "median", "min", "max"] {
            assert!(
                (printed[statistic].as_f64().unwrap() - computed[statistic].as_f64().unwrap())
                    .abs()
                    < 2e-4,
                "{printed}"
            );
        }
    }
}

#[test]
fn files_as_people_have_them_give_the_same_result() {
    let sandbox = Sandbox::new();
    for (name, ..) in RECORDED {
        let clean = recorded(name);
        let per_line = |change: &dyn Fn(&str) -> String| {
            clean
                .lines()
                .map(|line| change(line) + "\n")
                .collect::<String>()
                .into_bytes()
        };
        let variants = [
            ("CRLF", per_line(&|line| format!("{line}\r\r"))),
            (
                "colour",
                per_line(&|line| format!("\x1b[0;32m{line}\x1b[m")),
            ),
            ("CR", clean.replace('\n', "\r").into_bytes()),
            ("no-break spaces", clean.replace(' ', "\u{a0}").into_bytes()),
            ("no indent", per_line(&|line| line.trim().into())),
            (
                "timestamps",
                per_line(&|line| format!("2026-01-02T03:04:05.6789012Z {line}")),
            ),
            ("BOM", format!("\u{feff}{clean}").into_bytes()),
            (
                "UTF-16",
                format!("\u{feff}{}", clean.replace('\n', "\r\n"))
                    .encode_utf16()
                    .flat_map(u16::to_le_bytes)
                    .collect(),
            ),
            (
                "prompt",
                [
                    b"me@board:~/caf\xe9$ ./run --all\n",
                    clean.as_bytes(),
                    b"\nme@board:~$ ",
                ]
                .concat(),
            ),
        ];
        let expected = parse(&sandbox, &clean);
        for (how, bytes) in variants {
            assert_eq!(parse(&sandbox, bytes), expected, "{name} with {how}");
        }
    }
}

#[test]
fn a_cut_log_gives_what_it_holds() {
    let log = recorded("armcl/validation-softmax.log");
    let run = parse(
        &Sandbox::new(),
        &log[..log.match_indices("Running").nth(10).unwrap().0 + 30],
    );
    assert_eq!(
        (&run["status"], counts(&run)),
        (&json!("incomplete"), [10, 0, 0, 0])
    );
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
    sandbox.run("parse absent").exits(2).says("absent");
    sandbox.run("parse sys").exits(2);
    assert_eq!(sandbox.json("results list", 0), json!([]));
}

#[test]
fn a_log_on_stdin_can_be_stored() {
    let sandbox = Sandbox::new();
    let log = fs::File::open(fixture("armcl/validation-softmax.log")).unwrap();
    finish(
        sandbox
            .command("parse - --name old")
            .stdin(log)
            .spawn()
            .unwrap(),
    )
    .exits(0);
    assert_eq!(
        sandbox
            .of_run(&sandbox.json("results show old", 0), "tests.jsonl")
            .lines()
            .count(),
        32
    );
}

#[test]
fn only_the_first_thousand_failures_are_in_the_result() {
    let log: String = (0..1005)
        .map(|id| format!("Running [{id}] 't{id}'\nERROR: ERROR: no\n"))
        .collect();
    let run = parse(&Sandbox::new(), log);
    assert_eq!(
        (
            run["failures"].as_array().unwrap().len(),
            &run["failures_omitted"],
            &run["counts"]["failed"]
        ),
        (1000, &json!(5), &json!(1005))
    );
}

/// The labels beside the posted logs are model-labelled.
#[test]
fn posted_logs_match_their_labels() {
    let Some(folder) = shared("posted") else {
        return;
    };
    let sandbox = Sandbox::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "log")
    {
        let label: Value =
            serde_json::from_str(&fs::read_to_string(path.with_extension("expect.json")).unwrap())
                .unwrap();

        let (run, name) = (
            parse(&sandbox, fs::read(&path).unwrap()),
            path.file_name().unwrap().to_str().unwrap(),
        );
        assert_eq!(
            (&run["format"], counts(&run)),
            (&label["format"], counts(&label)),
            "{name}"
        );
        // A listing has no end marker, and validation timings are not metrics.
        assert_eq!(
            run["status"] != "incomplete",
            label["complete"] == true || name.contains("list"),
            "{name}"
        );
        for wanted in label["metrics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|_| !name.contains("validation"))
        {
            let found = run["metrics"].as_array().unwrap().iter().find(|metric| {
                metric["name"] == wanted["name"] && metric["test"] == wanted["test"]
            });
            let found = found.unwrap_or_else(|| panic!("{name} lacks {wanted}"));
            if found["unit"] == wanted["unit"] {
                assert_eq!(
                    found[wanted["stat"]
                        .as_str()
                        .unwrap()
                        .replace("avg", "mean")
                        .replace("value", "mean")],
                    wanted["value"],
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn detection_does_not_pass_over_failures() {
    let sandbox = Sandbox::new();
    let mixed = parse(
        &sandbox,
        recorded("suites/ckw.log") + &recorded("armcl/validation-on-pocl.log"),
    );
    assert_eq!(
        (&mixed["status"], &mixed["diagnoses"][0]["code"]),
        (&json!("failed"), &json!("mixed-formats"))
    );
    let start = "[==========] Running 1 test from 1 test suite.\n";
    let restarted = format!(
        "{start}{start}[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n[==========] 1 test from 1 test suite ran.\n"
    );
    assert_eq!(parse(&sandbox, restarted)["status"], "incomplete");
    let documents = [
        (r#"{"tests": 3, "failures": 2}"#, 2),
        (r#"{"name": "a", "version": 3}"#, 2),
        (r#"{"ms": [1, 2]}"#, 0),
        (r#"{"execution_time": 1, "a": "b"}"#, 0),
    ];
    for (text, code) in documents {
        sandbox.write("log", text);
        sandbox.run("parse log").exits(code);
        sandbox.ok("parse log --format json");
    }
}

#[test]
fn armcls_numbers_with_a_decimal_comma_are_left_out_aloud() {
    let sandbox = Sandbox::new();
    let summary = "Executed 1 test(s) (1 passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled) in 1 second(s)";
    sandbox.write(
        "log",
        format!("Running [0] 'a'\n  PMU Counter/CPU cycles:    AVG=40,74 k\n{summary}\n"),
    );
    assert_eq!(
        sandbox
            .ok("parse log --json")
            .says("comma in their numbers")
            .json()["metrics"],
        json!([])
    );
}
