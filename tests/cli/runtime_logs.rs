//! `parse` on the output of inference runtimes.

use crate::support::{Json, Sandbox, diagnosis_codes, metric, read_fixture, shared_samples};
use serde_json::{Value, json};
use std::fs;

fn with_log(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("log", read_fixture(&format!("runtimes/{fixture}")));
    sandbox
}

#[test]
fn each_format_is_detected() {
    for (fixture, format) in [
        ("armnn-stray.log", "armnn"),
        ("litert-stray.log", "litert"),
        ("llama-bench.jsonl", "llama-bench"),
        ("llama-bench.md", "llama-bench"),
        ("llama-ops.log", "llama-ops"),
        ("onednn.log", "onednn"),
        ("onnxruntime.log", "onnxruntime"),
        ("onnxruntime-profile.json", "onnxruntime"),
    ] {
        let run = with_log(fixture).json("parse log --env ALLOW_FALLBACK=1");

        assert_eq!(run["format"], format, "{fixture}");
        assert!(run["headline"]["mean"].number() > 0.0, "{fixture}");
    }
}

#[test]
fn a_complaint_of_armcl_inside_a_runtime_does_not_make_the_log_armcls() {
    let sandbox = Sandbox::new();
    let complaint = "Couldn't find any of the following OpenCL library: libOpenCL.so\n";
    sandbox.write(
        "mixed",
        complaint.to_owned() + &read_fixture("runtimes/onednn.log"),
    );
    sandbox.write("alone", complaint);

    assert_eq!(sandbox.json("parse mixed")["format"], "onednn");
    assert_eq!(sandbox.json_exiting(1, "parse alone")["format"], "armcl");
}

#[test]
fn a_fallback_fails_unless_it_is_allowed_and_is_recorded_either_way() {
    let sandbox = with_log("armnn-stray.log");

    let refused = sandbox.json_exiting(1, "parse log");
    let allowed = sandbox.json("parse log --env ALLOW_FALLBACK=1");

    assert_eq!(diagnosis_codes(&refused), json!(["fell-back"]));
    for (run, is_allowed) in [(refused, false), (allowed, true)] {
        assert_eq!(run["fallback"]["operators"], json!(["ReverseV2:0:4"]));
        assert_eq!(run["fallback"]["allowed"], is_allowed);
        assert!(metric(&run, "inference")["note"].text().contains("backend"));
    }
    sandbox
        .run("parse log --env ALLOW_FALLBACK=maybe")
        .exits(2)
        .says("0 or 1");
    sandbox
        .run("parse log --env MODEL=a")
        .exits(2)
        .says("takes BACKEND");
}

#[test]
fn a_log_that_does_not_say_what_was_asked_for_can_be_told() {
    let sandbox = with_log("llama-bench.jsonl");

    sandbox.ok("parse log --env BACKEND=CPU");
    sandbox
        .run("parse log --env BACKEND=gpu")
        .exits(1)
        .says("the whole model ran on the CPU");
}

#[test]
fn the_layout_of_a_profile_makes_no_difference() {
    let sandbox = with_log("onnxruntime-profile.json");
    let events: Value = serde_json::from_str(&sandbox.read("log")).unwrap();
    sandbox.write("one-line", events.to_string());
    sandbox.write("indented", serde_json::to_string_pretty(&events).unwrap());

    let metrics = |name: &str| sandbox.json(&format!("parse {name}"))["metrics"].clone();

    assert_eq!(metrics("one-line"), metrics("log"));
    assert_eq!(metrics("indented"), metrics("log"));
}

#[test]
fn a_comparison_says_first_that_an_operator_moved() {
    let sandbox = with_log("onnxruntime-profile.json");
    sandbox.ok("parse log --name old");
    let profile = sandbox.read("log");
    let moved = profile.lines().map(|line| {
        let provider = if line.contains("\"conv2") {
            "ACLExec"
        } else {
            "CPUExec"
        };
        line.replace("CPUExec", provider)
    });
    sandbox.write("log", moved.collect::<Vec<_>>().join("\n"));
    sandbox.ok("parse log --name new --env ALLOW_FALLBACK=1");

    let shown = sandbox.ok("compare old new").stdout;
    let changes = &sandbox.json("compare old new")["backend_changes"];

    let second_line = shown.lines().nth(1).unwrap();
    assert!(
        second_line.contains("The operator conv2 moved from CPU"),
        "{shown}"
    );
    assert_eq!(
        *changes,
        json!([{"operator": "conv2", "a": "CPU (Conv NCHWc)", "b": "ACL (Conv NCHWc)"}])
    );
}

#[test]
fn operators_that_another_version_calls_otherwise_are_still_compared() {
    let sandbox = with_log("onnxruntime-profile.json");
    sandbox.ok("parse log --name old");
    sandbox.edit("log", "\"conv2", "\"first/Fusion");
    sandbox.edit("log", "\"conv4", "\"second/Fusion");
    sandbox.ok("parse log --name new");

    let comparison = sandbox.json("compare old new");

    for change in comparison["comparisons"].items() {
        assert_eq!(change["ratio"], 1.0, "{change}");
    }
}

#[test]
fn a_missing_cpu_feature_is_a_skip_in_google_benchmark() {
    let sandbox = Sandbox::new();
    let table = "Benchmark Time CPU Iterations
        plain 5 ns 5 ns 100
        dot ERROR OCCURRED: 'no NEON-DOT extension'
        sme ERROR OCCURRED: 'architecture unsupported'\n";
    sandbox.write("skips", table);
    sandbox.write("fails", format!("{table}big ERROR OCCURRED: 'no memory'\n"));

    assert_eq!(sandbox.json("parse skips")["counts"]["skipped"], 2);
    assert_eq!(
        sandbox.json_exiting(1, "parse fails")["counts"]["failed"],
        1
    );
}

#[test]
fn the_public_recordings_get_the_status_and_headline_of_their_index() {
    let Some(folder) = shared_samples("runtimes") else {
        return;
    };
    let sandbox = Sandbox::new();
    let index = fs::read_to_string(folder.join("INDEX.tsv")).unwrap();

    for row in index
        .lines()
        .skip(1)
        .filter(|row| !row.starts_with("clblast"))
    {
        let columns: Vec<&str> = row.split('\t').collect();
        let [file, _, _, _, headline, status, note] = columns[..] else {
            panic!("{row}");
        };
        let run = sandbox
            .run(&format!("parse {} --json", folder.join(file).display()))
            .json();

        let needs_exit_code = note == "incomplete without the exit code";
        assert_eq!(
            run["status"],
            if needs_exit_code {
                "incomplete"
            } else {
                status
            },
            "{file}"
        );
        let Some((_, figure)) = headline.rsplit_once(": ") else {
            assert_eq!(run["headline"], Value::Null, "{file}");
            continue;
        };
        let (mean, unit) = figure.split_once(' ').unwrap();
        let ratio = run["headline"]["mean"].number() / mean.parse::<f64>().unwrap();
        assert!(
            (ratio - 1.0).abs() < 1e-5 && run["headline"]["unit"] == unit,
            "{file}"
        );
    }
}
