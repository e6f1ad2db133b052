//! ArmCL's commands, on a stand-in that replays recorded output: old versions, and faults that
//! 24.11 cannot be made to show.

use crate::support::armcl::{EXECUTABLE, GRAPHS, prebuilt};
use crate::support::{
    Json, SHORT_LIMIT, Sandbox, assert_contains, diagnosis_codes, primary, read_fixture,
    without_costs,
};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const BENCHMARK_ALEXNET: &str = "benchmark --cmd-key benchmark-opencl-alexnet";

/// The executable's name and the arguments that `run FLAGS` gives it, less armbench's own.
#[track_caller]
fn command_line(sandbox: &Sandbox, flags: &str) -> String {
    const OWN_ARGUMENTS: [&str; 2] = ["--no-color-output", "--json-file=armcl.json"];
    let output = sandbox.run(&format!("--json run {flags}"));
    let run = output.json();
    assert!(run["argv"].is_array(), "nothing was started{output}");

    let mut words: Vec<_> = run["argv"].items().iter().map(Json::text).collect();
    words.retain(|word| !OWN_ARGUMENTS.contains(word));
    words[0] = words[0].rsplit('/').next().unwrap();
    words.join(" ")
}

/// The command line of each of CK's commands on ArmCL 18.03, by the command's name.
fn commands_of_ck() -> BTreeMap<String, String> {
    const TIMED: &str =
        "--instruments=WALL_CLOCK_TIMER_MS,OPENCL_TIMER_MS --example_args=1 --iterations=10";
    let mut commands = BTreeMap::new();
    for graph in GRAPHS {
        commands.insert(
            format!("benchmark-opencl-{graph}"),
            format!("benchmark_graph_{graph} {TIMED}"),
        );
        commands.insert(format!("run-opencl-{graph}"), format!("graph_{graph} 1"));
    }
    for suite in ["benchmark", "validation"] {
        for (verb, arguments) in [
            ("help", "--help"),
            ("list-tests", "--list-tests --seed=42"),
            ("run", "--seed=42"),
        ] {
            commands.insert(
                format!("{verb}-{suite}"),
                format!("arm_compute_{suite} {arguments}"),
            );
        }
    }
    commands
}

#[test]
fn cks_18_commands_have_cks_arguments() {
    let sandbox = prebuilt("v18.03");
    let commands = commands_of_ck();
    let names: Value = commands.keys().cloned().collect();

    for program in ["test-armcl-opencl", "test-armcl-opencl-arm32"] {
        let listed = sandbox.json(&format!("list {program}"));
        assert_eq!(listed["commands"].each("name"), names, "{program}");
    }
    for (name, expected) in commands {
        assert_eq!(
            command_line(&sandbox, &format!("--cmd-key {name}")),
            expected
        );
    }
}

#[test]
fn a_graphs_arguments_are_translated_for_the_version() {
    let old = prebuilt("v18.03");
    let new = prebuilt("v24.11");

    for (graph, given, positional, named) in [
        ("alexnet", "0", "0", "--target=NEON"),
        (
            "alexnet",
            "2",
            "2",
            "--target=CL --enable-tuner --tuner-file=tuner.csv",
        ),
        ("alexnet", "--target=neon", "0", "--target=NEON"),
        ("mobilenet", "1,1", "1 1", "--target=CL --model-id=1"),
    ] {
        let flags = format!("--cmd-key run-opencl-{graph} --env ARGS={given}");

        assert_eq!(
            command_line(&old, &flags),
            format!("graph_{graph} {positional}")
        );
        assert_eq!(command_line(&new, &flags), format!("graph_{graph} {named}"));
    }
}

#[test]
fn variables_become_a_benchmarks_arguments() {
    let sandbox = prebuilt("v24.11");

    for (flags, expected) in [
        (
            "--cmd_key=benchmark_opencl_vgg16 --env.ITERATIONS=3 --env.INSTRUMENTS=wall_clock_timer \
             '--env.ARGS=--threads=4 --batches=2'",
            "benchmark_graph_vgg16 --instruments=WALL_CLOCK_TIMER \
             --example_args=--target=CL,--threads=4,--batches=2 --iterations=3",
        ),
        (
            "armcl-graph --cmd-key kernels --env GRAPH=graph_vgg19 --env BACKEND=neon --env THREADS=2 \
             --env TYPE=f16 --env LAYOUT=NCHW --env FAST_MATH=1",
            "benchmark_graph_vgg19 --instruments=WALL_CLOCK_TIMER_MS,SCHEDULER_TIMER_MS \
             --example_args=--target=NEON,--threads=2,--type=F16,--layout=NCHW,--fast-math --iterations=10",
        ),
        (
            "armcl-graph",
            "benchmark_graph_mobilenet --instruments=WALL_CLOCK_TIMER_MS \
             --example_args=--target=CL --iterations=10",
        ),
        (
            "--cmd-key benchmark-opencl-vgg16 --env ARGS=0",
            "benchmark_graph_vgg16 --instruments=WALL_CLOCK_TIMER_MS \
             --example_args=--target=NEON --iterations=10",
        ),
    ] {
        assert_eq!(command_line(&sandbox, flags), expected);
    }
}

#[test]
fn what_an_old_version_cannot_do_is_refused() {
    let threads = prebuilt("v18.03").run("run --cmd-key run-opencl-alexnet --env ARGS=--threads=4");
    let tuner = prebuilt("v17.12").run("run --cmd-key run-opencl-alexnet --env ARGS=2");

    threads.exits(2).says("v18.08");
    tuner.exits(2).says("no tuner");
}

#[test]
fn a_development_checkout_is_dated_by_its_files() {
    let sandbox = prebuilt("v0.0-unreleased");
    let flags = "--cmd-key run-opencl-vgg16";

    assert_eq!(command_line(&sandbox, flags), "graph_vgg16 1");

    sandbox.write("acl/utils/CommonGraphOptions.h", "");
    assert_eq!(command_line(&sandbox, flags), "graph_vgg16 --target=CL");
}

#[test]
fn filters_arrive_intact() {
    let sandbox = prebuilt("v24.11");

    for filter in [
        r"'--env.FILTER=FP\\d\\d|a b'",
        r"'--env.FILTER=FP\d\d|a b'",
        r"--env 'FILTER=FP\\d\\d|a b'",
        r"--env='FILTER=FP\d\d|a b'",
    ] {
        let started = command_line(
            &sandbox,
            &format!("--cmd_key=run_validation --env SEED=7 {filter}"),
        );

        assert_eq!(
            started, r"arm_compute_validation --seed=7 --filter=FP\d\d|a b",
            "{filter}"
        );
    }
}

#[test]
fn a_filter_that_a_command_ignores_is_warned_of() {
    let output = prebuilt("v24.11").ok("run --cmd-key benchmark-opencl-alexnet --env FILTER=x");

    output.says("FILTER is not among the arguments");
}

#[test]
fn requests_that_would_pass_falsely_are_refused() {
    let sandbox = prebuilt("v24.11");

    for (flags, message) in [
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
    ] {
        sandbox
            .run(&format!("benchmark armcl-graph {flags}"))
            .exits(2)
            .says(message);
    }
}

#[test]
fn the_library_itself_says_how_it_was_built() {
    let sandbox = prebuilt("v24.11");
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
    let run = sandbox.json("run --cmd-key help-benchmark");
    assert_eq!(run["instance"]["version"], "v23.02");
    assert_eq!(run["instance"]["revision"], "0123abcd");
}

#[test]
fn a_graph_gives_samples_kernels_and_a_labelled_wall_clock() {
    let sandbox = prebuilt("v24.11");

    let run = sandbox.json(&format!("{BENCHMARK_ALEXNET} --repetitions 2"));

    let wall_clock = primary(&run);
    assert_eq!(wall_clock["name"], "Wall clock/Wall clock time");
    assert_eq!(wall_clock["note"], "taken with kernel timers on");
    assert_eq!(wall_clock["samples"][1].items().len(), 9);
    assert_eq!(
        run["metrics"][0]["kernel"],
        json!({ "name": "concatenate_width_x2", "node": null, "gws": [32, 13, 13], "lws": null, "dispatch": 35 })
    );
    assert_eq!(
        run["counts"],
        json!({ "passed": 1, "failed": 0, "crashed": 0, "skipped": 0, "expected_failures": 0 })
    );
    assert_eq!(sandbox.read_in_run(&run, "tests.jsonl").lines().count(), 2);
}

#[test]
fn a_graphs_summary_leads_with_the_kernel_whose_dispatches_cost_most() {
    let sandbox = prebuilt("v24.11");
    let run = sandbox.json(&format!("{BENCHMARK_ALEXNET} --repetitions 2"));
    let metrics = run["metrics"].items().iter();
    let dispatches = metrics.filter(|metric| metric["kernel"]["name"] == "gemm_mm_native");
    let total: f64 = dispatches.map(|metric| metric["mean"].number()).sum();

    let summary = sandbox.ok("results show").says("kernel timers on").stdout;

    let mut table = summary
        .lines()
        .skip_while(|line| !line.starts_with("Kernel"));
    let first_row = table.nth(1).unwrap();
    assert!(first_row.starts_with("gemm_mm_native "), "{summary}");
    assert_contains(first_row, &format!(" {total:.1} ms"));
}

fn alexnet_log() -> String {
    read_fixture("armcl/graph-alexnet.log")
}

/// The log, cut off just before `text`.
fn alexnet_log_until(text: &str) -> String {
    alexnet_log().split_once(text).unwrap().0.to_owned()
}

/// Benchmarks a graph that prints `log` and then runs some shell code. That must fail.
#[track_caller]
fn benchmark_failing_graph(log: &str, afterwards: &str, flags: &str) -> Value {
    let sandbox = prebuilt("v24.11");
    sandbox.write("log", log);
    sandbox.write("after-log", afterwards);
    sandbox.json_exiting(1, &format!("{BENCHMARK_ALEXNET} {flags}"))
}

#[test]
fn a_pass_that_did_not_happen_fails_and_gives_no_figure() {
    let whole = alexnet_log();
    let untimed: String = whole
        .split_inclusive('\n')
        .filter(|line| !line.contains("OpenCLTimer/"))
        .collect();
    let skips_option = r#"echo "WARNING: Skipping unknown option 'x'!" >&2"#;

    for (log, afterwards, code) in [
        (
            whole.replace("Target : CL", "Target : Neon"),
            "",
            "wrong-backend",
        ),
        (
            untimed.replace("OpenCL 3.0 (Build 0)", "Unavailable"),
            "",
            "fell-back-to-cpu",
        ),
        (
            untimed.replace("CL_DEVICE_VERSION", "other"),
            "",
            "fell-back-to-cpu",
        ),
        (untimed.clone(), "", "silent-instrument"),
        (whole.clone(), skips_option, "skipped-option"),
        (
            whole.replace("Threads : 1", "usage: graph"),
            "",
            "example-declined",
        ),
    ] {
        let run = benchmark_failing_graph(&log, afterwards, "");

        assert_eq!(diagnosis_codes(&run), json!([code]));
        assert_eq!(run["status"], "failed", "{code}");
        assert_eq!(primary(&run)["mean"], Value::Null, "{code}");
    }
}

#[test]
fn a_graph_needs_both_its_summary_and_exit_code_0() {
    let cut_off = benchmark_failing_graph(&alexnet_log_until("Executed"), "", "");
    let bad_exit = benchmark_failing_graph(&alexnet_log(), "exit 3", "");

    assert_eq!(cut_off["status"], "incomplete");
    assert_eq!(bad_exit["status"], "failed");
}

#[test]
fn a_graph_that_hangs_at_its_exit_keeps_its_figure() {
    let limit = format!("--idle-timeout {SHORT_LIMIT}");

    let run = benchmark_failing_graph(&alexnet_log(), "sleep 300", &limit);

    assert_eq!(diagnosis_codes(&run), json!(["hung-at-exit"]));
    assert!(primary(&run)["mean"].is_f64(), "{run:#}");
}

#[test]
fn a_graph_that_crashes_is_a_crashed_test() {
    let run = benchmark_failing_graph(&alexnet_log_until("Threads :"), "kill -BUS $$", "");

    assert_eq!(
        run["failures"],
        json!([{ "test": "Examples/benchmark_graph_alexnet", "status": "crashed", "message": "killed by SIGBUS" }])
    );
}

#[test]
fn a_plain_example_that_passes_without_opencl_fails() {
    let sandbox = prebuilt("v24.11");
    sandbox.script(
        EXECUTABLE,
        r#"echo "Couldn't find any OpenCL library." >&2
        echo 'Target : CL'
        echo 'Test passed'"#,
    );

    let run = sandbox.json_exiting(1, "run --cmd-key run-opencl-alexnet");

    assert_eq!(diagnosis_codes(&run), json!(["fell-back-to-cpu"]));
}

fn replaying(log: &str) -> Sandbox {
    let sandbox = prebuilt("v24.11");
    sandbox.write("log", read_fixture(log));
    sandbox
}

#[test]
fn validation_counts_its_tests_and_takes_no_metrics_from_them() {
    let run = replaying("armcl/validation-softmax.log").json("run --cmd-key run-validation");

    assert_eq!(run["counts"]["passed"], 32);
    assert_eq!(
        without_costs(&run["metrics"]).each("name"),
        json!(["wall time"])
    );
}

#[test]
fn many_failures_with_one_cause_get_one_diagnosis() {
    let sandbox = replaying("armcl/validation-on-pocl.log");
    sandbox.write("after-log", "exit 1");

    let output = sandbox
        .run("benchmark --cmd-key run-validation")
        .exits(1)
        .says("16 tests: ");

    assert_eq!(output.stderr.matches("error:").count(), 1, "{output}");
    assert_eq!(output.stdout.matches("Non uniform").count(), 1, "{output}");
}

#[test]
fn a_filter_that_matches_nothing_is_answered_with_the_nearest_names() {
    let sandbox = replaying("armcl/validation-no-match.log");

    let run = sandbox.json_exiting(
        1,
        "run --cmd-key run-benchmark --env FILTER=Shape=640x480.*F32.*BILINEAR",
    );

    assert_eq!(run["status"], "no-tests");
    let nearest = run["diagnoses"][0]["cure"].text().lines().nth(1).unwrap();
    for part in ["640,480", "F32", "BILINEAR"] {
        assert_contains(nearest, part);
    }
}

#[test]
fn a_tuner_file_is_kept_and_given_back() {
    let sandbox = prebuilt("v24.11");
    let benchmark = format!("{BENCHMARK_ALEXNET} --env TUNER_FILE=tuner.csv --repetitions 2");

    let tuning = sandbox.json(&format!("{benchmark} --env ARGS=2"));
    assert_eq!(
        sandbox.read_in_run(&tuning, "repetition-2/tuner.csv"),
        "tuned"
    );
    assert_eq!(sandbox.read("tuner.csv"), "tuned");
    assert_eq!(sandbox.read("given-tuning"), "");

    let tuned = sandbox.json(&benchmark);
    assert_eq!(sandbox.read("given-tuning"), "tuned");
    assert_eq!(sandbox.read("tuner.csv"), "tuned");
    assert_eq!(tuned["inputs"][0]["name"], "tuner.csv");
}

#[test]
fn a_prebuilt_instance_is_never_rebuilt() {
    let sandbox = prebuilt("v24.11");

    sandbox
        .ok("compile --clean --env.DEBUG=1")
        .says("never rebuilt");

    sandbox.assert_exists("acl/build/tests/arm_compute_benchmark");
}
