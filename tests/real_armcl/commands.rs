//! The bundled commands, and their settings.

use crate::support::{Json, Sandbox, assert_contains, diagnosis_codes, primary, without_costs};
use crate::{SOFTMAX, built};
use serde_json::{Value, json};

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn all_18_commands_pass() {
    let sandbox = built();
    let commands = sandbox.json("list test-armcl-opencl")["commands"].each("name");
    assert_eq!(commands.items().len(), 18);

    for command in commands.items().iter().map(Json::text) {
        let is_timed_graph = command.starts_with("benchmark-");
        let flags = match command {
            "run-validation" | "list-tests-validation" => SOFTMAX,
            _ if is_timed_graph => "--env ITERATIONS=3",
            _ => "",
        };

        let run = sandbox.json(&format!(
            "benchmark --repetitions=1 --cmd-key={command} {flags}"
        ));

        print_summary(command, &run);
        assert_command_did_its_work(&sandbox, command, &run);
        if is_timed_graph {
            assert_graph_was_timed(&run);
        }
    }
}

fn print_summary(command: &str, run: &Value) {
    println!(
        "{command:30} {} {} {} metrics, first {} {}",
        run["status"],
        run["counts"],
        run["metrics"].items().len(),
        primary(run)["mean"],
        primary(run)["unit"]
    );
}

fn assert_command_did_its_work(sandbox: &Sandbox, command: &str, run: &Value) {
    let counts = &run["counts"];
    match command {
        "run-validation" => assert_eq!(counts["passed"], 32),
        "list-tests-validation" => assert_eq!(counts["listed"], 32),
        "run-benchmark" => {
            assert_eq!(counts["passed"], 48);
            assert_eq!(without_costs(&run["metrics"]).items().len(), 48);
        }
        "list-tests-benchmark" => assert_eq!(counts["listed"], 48),
        "help-benchmark" | "help-validation" => {
            assert_contains(&sandbox.read_in_run(run, "repetition-1.stdout"), "--filter");
        }
        graph => {
            assert_eq!(counts["passed"], 1, "{graph}");
            assert_eq!(run["reported"]["Target"], "CL", "{graph}");
        }
    }
}

fn assert_graph_was_timed(run: &Value) {
    // ArmCL does not time the first of the three iterations.
    assert_eq!(primary(run)["samples"][0].items().len(), 2);
    let metrics = run["metrics"].items().iter();
    let kernels = metrics
        .filter(|metric| metric["kernel"].is_object())
        .count();
    assert!(kernels > 20, "only {kernels} kernels were timed");
    assert!(
        run["machine"]["opencl"]["driver"].is_string(),
        "{}",
        run["machine"]
    );
    assert!(
        run["instance"]["compiler"].is_string(),
        "{}",
        run["instance"]
    );
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn any_graph_is_built_on_demand_and_takes_its_settings() {
    let sandbox = built();
    let lenet = "armcl-graph --env GRAPH=lenet";

    let run = sandbox.json(&format!(
        "benchmark {lenet} --env LAYOUT=nchw --env FAST_MATH=1 --env THREADS=2 --repetitions 2"
    ));
    assert_eq!(run["reported"]["Data layout"], "NCHW");
    assert_eq!(run["reported"]["Fast math enabled?"], "true");
    assert_eq!(run["reported"]["Threads"], "2");
    assert_eq!(without_costs(&run["metrics"]).items().len(), 1);
    assert_eq!(primary(&run)["note"], Value::Null);

    sandbox
        .ok(&format!(
            "benchmark {lenet} --cmd-key kernels --repetitions 1"
        ))
        .says("Share")
        .says("kernel timers on");
    sandbox.ok("compile").says("up to date");
    sandbox
        .run(&format!("run {lenet} --env BACKEND=neon"))
        .exits(2)
        .says("neon=0");

    for (flags, code) in [
        (
            "--env INSTRUMENTS=WALL_CLOCK_TIMER,SCHEDULER_TIMER",
            "silent-instrument",
        ),
        ("--env ARGS=--bacthes=2", "skipped-option"),
    ] {
        let run = sandbox.json_exiting(1, &format!("run {lenet} {flags}"));
        assert_eq!(diagnosis_codes(&run), json!([code]));
    }
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_tuners_file_is_kept_and_given_back() {
    let sandbox = built();
    let line = "benchmark armcl-graph --cmd-key kernels --env GRAPH=lenet --env TUNER_FILE=lenet.csv --repetitions 1";

    sandbox
        .ok(&format!(
            "{line} --env TUNER=1 --env ARGS=--tuner-mode=rapid"
        ))
        .says("lenet.csv");
    let tuned = sandbox.read("lenet.csv");
    assert!(tuned.lines().count() > 3, "{tuned}");

    sandbox.write("lenet.csv", with_odd_gemm_sizes(&tuned));
    let run = sandbox.json(line);
    assert!(
        run["tuner_file"]["tuned"].integer() > 3,
        "{}",
        run["tuner_file"]
    );
    let metrics = &run["metrics"];
    let local_sizes = metrics.each("kernel").each("lws");
    assert!(
        local_sizes.items().contains(&json!([1, 3, 1])),
        "the file was not read: {}",
        metrics.each("name")
    );

    // Another type has other keys.
    sandbox
        .ok(&format!("{line} --env TYPE=F16"))
        .says("took a local size from lenet.csv, so this is");
}

/// A tuner's file in which each GEMM has the local size 1, 3, 1, which no heuristic picks.
fn with_odd_gemm_sizes(tuned: &str) -> String {
    let mut edited = String::new();
    for line in tuned.lines() {
        match line.split_once(';') {
            Some((id, _)) if id.starts_with("gemm") => edited += &format!("{id};1;3;1\n"),
            _ => edited += &format!("{line}\n"),
        }
    }
    edited
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_kernel_writers_tests_build_with_cmake_and_pass() {
    let sandbox = built();

    let all = sandbox.json("run ckw-validation");
    let some = sandbox.json("run ckw-validation --env FILTER=^UtilsTest");
    let listed = sandbox.ok("run ckw-validation --cmd-key list --env FILTER=^UtilsTest/[01]");

    let log = sandbox.read_in_run(&all, "repetition-1.stdout");
    assert_eq!(all["counts"]["passed"], log.matches("[PASSED]").count());
    assert_eq!(some["counts"]["passed"], 9);
    assert_eq!(listed.stdout, "UtilsTest/0\nUtilsTest/1\n");
}
