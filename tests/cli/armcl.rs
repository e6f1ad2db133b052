//! ArmCL's commands on a stand-in that replays recorded output: old versions, and faults that 24.11 cannot be made to show.

use crate::support::*;
use serde_json::{Value, json};

const GRAPHS: [&str; 6] = [
    "alexnet",
    "googlenet",
    "mobilenet",
    "squeezenet",
    "vgg16",
    "vgg19",
];

fn recorded(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("armcl/{name}"))).unwrap()
}

pub(crate) fn prebuilt(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let root = sandbox.root.display();
    let body = format!(
        "case $* in *--list-tests*) exec cat {};; *--json-file*) cp {root}/json armcl.json;; esac\n\
         cat *.csv > {root}/given 2> /dev/null; echo tuned >> tuner.csv\n\
         case $0 in */graph_*) exec cat {root}/plain;; esac; cat {root}/log; . {root}/after",
        fixture("armcl/benchmark-list.log").display()
    );
    sandbox.script("acl/stub", &body);
    let graphs = GRAPHS.iter().flat_map(|graph| {
        [
            format!("tests/benchmark_graph_{graph}"),
            format!("examples/graph_{graph}"),
        ]
    });
    for name in graphs.chain([
        "tests/arm_compute_benchmark".into(),
        "tests/arm_compute_validation".into(),
    ]) {
        sandbox.link(&format!("acl/build/{name}"), "acl/stub");
    }
    sandbox.write("acl/SConscript", format!("VERSION = \"{version}\""));
    for (name, text) in [
        ("log", recorded("graph-alexnet.log")),
        ("json", recorded("graph-alexnet.json")),
        ("plain", recorded("plain-squeezenet.log")),
        ("after", String::new()),
    ] {
        sandbox.write(name, text);
    }
    sandbox.ok("instance add armcl --prebuilt acl");
    sandbox
}

/// The executable's name and its arguments, less those that armbench adds for itself.
fn argv(sandbox: &Sandbox, line: &str) -> String {
    let run = sandbox.run(&format!("--json run {line}")).json();
    let words = run["argv"]
        .as_array()
        .unwrap_or_else(|| panic!("{run}"))
        .iter()
        .map(|word| word.as_str().unwrap());
    let line = words
        .filter(|word| !["--no-color-output", "--json-file=armcl.json"].contains(word))
        .collect::<Vec<_>>()
        .join(" ");
    line[line.find("/build/").unwrap() + 7..]
        .split_once('/')
        .unwrap()
        .1
        .into()
}

fn codes(run: &Value) -> Value {
    each(&run["diagnoses"], "code")
}

#[test]
fn cks_18_commands_have_cks_arguments() {
    let sandbox = prebuilt("v18.03");
    let mut expected: Vec<(String, String)> = Vec::new();
    for graph in GRAPHS {
        let timed = format!(
            "benchmark_graph_{graph} --instruments=WALL_CLOCK_TIMER_MS,OPENCL_TIMER_MS --example_args=1 --iterations=10"
        );
        expected.extend([
            (format!("benchmark-opencl-{graph}"), timed),
            (format!("run-opencl-{graph}"), format!("graph_{graph} 1")),
        ]);
    }
    for suite in ["benchmark", "validation"] {
        let forms = [
            ("help", "--help"),
            ("list-tests", "--list-tests --seed=42"),
            ("run", "--seed=42"),
        ];
        expected.extend(forms.map(|(verb, args)| {
            (
                format!("{verb}-{suite}"),
                format!("arm_compute_{suite} {args}"),
            )
        }));
    }
    expected.sort();
    for program in ["test-armcl-opencl", "test-armcl-opencl-arm32"] {
        assert_eq!(
            each(
                &sandbox.json(&format!("list {program}"), 0)["commands"],
                "name"
            ),
            expected
                .iter()
                .map(|(name, _)| name.as_str())
                .collect::<Value>()
        );
    }
    for (command, line) in expected {
        assert_eq!(argv(&sandbox, &format!("--cmd-key {command}")), line);
    }
}

#[test]
fn arguments_are_translated_for_the_version() {
    let (old, new) = (prebuilt("v18.03"), prebuilt("v24.11"));
    let cases = [
        ("alexnet", "0", "0", "--target=NEON"),
        (
            "alexnet",
            "2",
            "2",
            "--target=CL --enable-tuner --tuner-file=tuner.csv",
        ),
        ("alexnet", "--target=neon", "0", "--target=NEON"),
        ("mobilenet", "1,1", "1 1", "--target=CL --model-id=1"),
    ];
    for (graph, args, positional, named) in cases {
        let line = format!("--cmd-key run-opencl-{graph} --env ARGS={args}");
        assert_eq!(
            (argv(&old, &line), argv(&new, &line)),
            (
                format!("graph_{graph} {positional}"),
                format!("graph_{graph} {named}")
            )
        );
    }
    assert_eq!(
        argv(
            &new,
            "--cmd_key=benchmark_opencl_vgg16 --env.ITERATIONS=3 --env.INSTRUMENTS=wall_clock_timer '--env.ARGS=--threads=4 --batches=2'"
        ),
        "benchmark_graph_vgg16 --instruments=WALL_CLOCK_TIMER --example_args=--target=CL,--threads=4,--batches=2 --iterations=3"
    );
    assert_eq!(
        argv(
            &new,
            "armcl-graph --cmd-key kernels --env GRAPH=graph_vgg19 --env BACKEND=neon --env THREADS=2 --env TYPE=f16 --env LAYOUT=NCHW --env FAST_MATH=1"
        ),
        "benchmark_graph_vgg19 --instruments=WALL_CLOCK_TIMER_MS,SCHEDULER_TIMER_MS --example_args=--target=NEON,--threads=2,--type=F16,--layout=NCHW,--fast-math --iterations=10"
    );
    assert_eq!(
        argv(&new, "armcl-graph"),
        "benchmark_graph_mobilenet --instruments=WALL_CLOCK_TIMER_MS --example_args=--target=CL --iterations=10"
    );
    assert_eq!(
        argv(&new, "--cmd-key benchmark-opencl-vgg16 --env ARGS=0"),
        "benchmark_graph_vgg16 --instruments=WALL_CLOCK_TIMER_MS --example_args=--target=NEON --iterations=10"
    );
    old.run("run --cmd-key run-opencl-alexnet --env ARGS=--threads=4")
        .exits(2)
        .says("v18.08");
    prebuilt("v17.12")
        .run("run --cmd-key run-opencl-alexnet --env ARGS=2")
        .exits(2)
        .says("no tuner");

    let development = prebuilt("v0.0-unreleased");
    assert_eq!(
        argv(&development, "--cmd-key run-opencl-vgg16"),
        "graph_vgg16 1"
    );
    development.write("acl/utils/CommonGraphOptions.h", "");
    assert_eq!(
        argv(&development, "--cmd-key run-opencl-vgg16"),
        "graph_vgg16 --target=CL"
    );
}

#[test]
fn filters_arrive_intact() {
    let sandbox = prebuilt("v24.11");
    for flag in [
        r"'--env.FILTER=FP\\d\\d|a b'",
        r"'--env.FILTER=FP\d\d|a b'",
        r"--env 'FILTER=FP\\d\\d|a b'",
        r"--env='FILTER=FP\d\d|a b'",
    ] {
        assert_eq!(
            argv(
                &sandbox,
                &format!("--cmd_key=run_validation --env SEED=7 {flag}")
            ),
            r"arm_compute_validation --seed=7 --filter=FP\d\d|a b"
        );
    }
    sandbox
        .ok("run --cmd-key benchmark-opencl-alexnet --env FILTER=x")
        .says("FILTER is not among the arguments");
}

#[test]
fn requests_that_would_pass_falsely_are_refused() {
    let sandbox = prebuilt("v24.11");
    let cases = [
        ("--env INSTRUMENTS=ALL", "averages"),
        (
            "--env INSTRUMENTS=OPENCL_TIMER_MS,OPENCL_TIMER_US",
            "across their units",
        ),
        (
            "--env INSTRUMENTS=OPENCL_TIMMER_MS",
            "did you mean `OPENCL_TIMER_MS`?",
        ),
        (
            "--env INSTRUMENTS=OPENCL_TIMER --env BACKEND=neon",
            "measures nothing on Neon",
        ),
        ("--env BACKEND=GC", "not a backend"),
        ("--env TYPE=F64", "QASYMM8"),
        ("--env ITERATIONS=0", "ITERATIONS must be"),
        ("--env GRAPH=alexnt", "did you mean `alexnet`?"),
        ("--env ARGS=--help", "does not run"),
        ("--env TUNER_FILE=absent.csv", "no tuner file"),
        ("--env 'ARGS=--data=a b'", "would cut"),
        ("-- --threads=4", "--env ARGS=--threads=4"),
    ];
    for (flags, words) in cases {
        sandbox
            .run(&format!("benchmark armcl-graph {flags}"))
            .exits(2)
            .says(words);
    }
    sandbox.write(
        "acl/build/libarm_compute.so",
        "\0arm_compute_version=v23.02 Build options: {'opencl': '0', 'neon': '1'} Git hash=b'0123abcd'\0",
    );
    sandbox
        .run("run --cmd-key run-opencl-alexnet")
        .exits(2)
        .says("opencl=0");
    sandbox
        .run("run armcl-graph --env BACKEND=neon --env INSTRUMENTS=PMU")
        .exits(2)
        .says("pmu=1");
    let instance = &sandbox.json("run --cmd-key help-benchmark", 0)["instance"];
    assert_eq!(
        (&instance["version"], &instance["revision"]),
        (&json!("v23.02"), &json!("0123abcd"))
    );
}

#[test]
fn a_graph_gives_samples_kernels_and_a_labelled_wall_clock() {
    let sandbox = prebuilt("v24.11");
    let run = sandbox.json(
        "benchmark --cmd-key benchmark-opencl-alexnet --repetitions 2",
        0,
    );
    let wall_clock = primary(&run);
    assert_eq!(
        (&wall_clock["name"], &wall_clock["note"]),
        (
            &json!("Wall clock/Wall clock time"),
            &json!("taken with kernel timers on")
        )
    );
    assert_eq!(wall_clock["samples"][1].as_array().unwrap().len(), 9);
    assert_eq!(
        run["metrics"][0]["kernel"],
        json!({ "name": "concatenate_width_x2", "node": null, "gws": [32, 13, 13], "lws": null, "dispatch": 35 })
    );
    assert_eq!(
        run["counts"],
        json!({ "passed": 1, "failed": 0, "crashed": 0, "skipped": 0, "expected_failures": 0 })
    );
    assert_eq!(sandbox.of_run(&run, "tests.jsonl").lines().count(), 2);

    let summary = sandbox.ok("results show").says("kernel timers on").stdout;
    let costliest = summary
        .lines()
        .skip_while(|line| !line.starts_with("Kernel"))
        .nth(1)
        .unwrap();
    let time_of = |name: &str| {
        run["metrics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|one| one["kernel"]["name"] == name)
            .map(|one| one["mean"].as_f64().unwrap())
            .sum::<f64>()
    };
    assert!(
        costliest.starts_with("gemm_mm_native ")
            && costliest.contains(&format!(" {:.1} ms", time_of("gemm_mm_native"))),
        "{summary}"
    );
}

#[test]
fn a_pass_that_did_not_happen_fails() {
    let whole = recorded("graph-alexnet.log");
    let untimed: String = whole
        .lines()
        .filter(|line| !line.contains("OpenCLTimer/"))
        .map(|line| format!("{line}\n"))
        .collect();
    let cases = [
        (
            whole.replace("Target : CL", "Target : Neon"),
            "",
            "failed",
            "wrong-backend",
        ),
        (
            untimed.replace("OpenCL 3.0 (Build 0)", "Unavailable"),
            "",
            "failed",
            "fell-back-to-cpu",
        ),
        (
            untimed.replace("CL_DEVICE_VERSION", "other"),
            "",
            "failed",
            "fell-back-to-cpu",
        ),
        (untimed.clone(), "", "failed", "silent-instrument"),
        (
            whole.clone(),
            "echo \"WARNING: Skipping unknown option 'x'!\" >&2",
            "failed",
            "skipped-option",
        ),
        (
            whole.replace("Threads : 1", "usage: graph"),
            "",
            "failed",
            "example-declined",
        ),
    ];
    let sandbox = prebuilt("v24.11");
    let outcome = |log: &str, after: &str| {
        sandbox.write("log", log);
        sandbox.write("after", after);
        sandbox.json(
            "benchmark --cmd-key benchmark-opencl-alexnet --idle-timeout 2s",
            1,
        )
    };
    for (log, after, status, code) in cases {
        let run = outcome(&log, after);
        assert_eq!(
            (&run["status"], codes(&run), &primary(&run)["mean"]),
            (&json!(status), json!([code]), &json!(null))
        );
    }
    assert_eq!(
        outcome(&whole[..whole.find("Executed").unwrap()], "")["status"],
        "incomplete"
    );
    assert_eq!(outcome(&whole, "exit 3")["status"], "failed");
    let hung = outcome(&whole, "sleep 300");
    assert!(codes(&hung) == json!(["hung-at-exit"]) && primary(&hung)["mean"].is_f64());
    let crashed = outcome(&whole[..whole.find("Threads :").unwrap()], "kill -BUS $$");
    assert_eq!(
        crashed["failures"],
        json!([{ "test": "Examples/benchmark_graph_alexnet", "status": "crashed", "message": "killed by SIGBUS" }])
    );

    sandbox.write(
        "acl/stub",
        "#!/bin/sh\necho \"Couldn't find any OpenCL library.\" >&2; printf 'Target : CL\\nTest passed\\n'",
    );
    assert_eq!(
        codes(&sandbox.json("run --cmd-key run-opencl-alexnet", 1)),
        json!(["fell-back-to-cpu"])
    );
}

#[test]
fn suites_give_one_diagnosis_and_the_nearest_names() {
    let sandbox = prebuilt("v24.11");
    sandbox.write("log", recorded("validation-softmax.log"));
    let run = sandbox.json("run --cmd-key run-validation", 0);
    assert_eq!(
        (&run["counts"]["passed"], each(&run["metrics"], "name")),
        (&json!(32), json!(["wall time"]))
    );
    sandbox.write("log", recorded("validation-on-pocl.log"));
    sandbox.write("after", "exit 1");
    let output = sandbox
        .run("benchmark --cmd-key run-validation")
        .exits(1)
        .says("16 tests: ");
    assert_eq!(
        (
            output.stderr.matches("error:").count(),
            output.stdout.matches("Non uniform").count()
        ),
        (1, 1)
    );
    sandbox.write("log", recorded("validation-no-match.log"));
    sandbox.write("after", "");
    let run = sandbox.json(
        "run --cmd-key run-benchmark --env FILTER=Shape=640x480.*F32.*BILINEAR",
        1,
    );
    let nearest = run["diagnoses"][0]["cure"]
        .as_str()
        .unwrap()
        .lines()
        .nth(1)
        .unwrap();
    assert!(
        run["status"] == "no-tests"
            && ["640,480", "F32", "BILINEAR"]
                .iter()
                .all(|part| nearest.contains(part)),
        "{nearest}"
    );
}

#[test]
fn a_tuner_file_is_kept_and_given_back() {
    let sandbox = prebuilt("v24.11");
    let run = sandbox.json(
        "benchmark --cmd-key benchmark-opencl-alexnet --env ARGS=2 --env TUNER_FILE=tuner.csv --repetitions 2",
        0,
    );
    assert_eq!(
        (
            sandbox.of_run(&run, "repetition-2/tuner.csv"),
            sandbox.read("tuner.csv"),
            sandbox.read("given")
        ),
        ("tuned".into(), "tuned".into(), String::new())
    );
    let run = sandbox.json(
        "benchmark --cmd-key benchmark-opencl-alexnet --env TUNER_FILE=tuner.csv --repetitions 2",
        0,
    );
    assert_eq!(
        (
            sandbox.read("given"),
            sandbox.read("tuner.csv"),
            &run["inputs"][0]["name"]
        ),
        ("tuned".into(), "tuned".into(), &json!("tuner.csv"))
    );
}

#[test]
fn a_prebuilt_instance_is_never_rebuilt() {
    let sandbox = prebuilt("v24.11");
    sandbox
        .ok("compile --clean --env.DEBUG=1")
        .says("never rebuilt");
    assert!(
        sandbox
            .path("acl/build/tests/arm_compute_benchmark")
            .exists()
    );
}
