//! ArmCL 24.11, built by SCons and run on real OpenCL drivers. `scripts/test.sh --full` sets it up.
//!
//! The tests share one build, and run one at a time in the order of their names. Some use a graph
//! that an earlier one has built.

#[path = "../support/mod.rs"]
mod support;

mod seeded_edits;
mod seeded_graphs;

use rustix::process::Signal;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Child;
use support::{
    Json, Output, Sandbox, assert_contains, children, diagnosis_codes, finish, is_alive, primary,
    read_until, signal, system_loader, without_costs,
};

const SOFTMAX: &str = r"'--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall'";

/// A sandbox whose home holds the instance `armcl-here`, built.
fn built() -> Sandbox {
    let home = std::env::var_os("ARMCL_TEST_HOME");
    let mut sandbox = Sandbox::new();
    sandbox.home = home
        .expect("run these tests with scripts/test.sh --full")
        .into();
    sandbox.ok("compile --instance armcl-here");
    sandbox
}

/// The same build as a prebuilt instance in `acl/`, with another driver.
fn with_driver(driver: &str) -> Sandbox {
    let instance = built().json("instance show armcl-here");

    let sandbox = Sandbox::new();
    sandbox.link("acl/build", instance["build_dir"].text());
    sandbox.write("not-a-library.so", "");
    sandbox.ok(&format!(
        "instance add armcl --prebuilt acl --opencl-library {driver}"
    ));
    sandbox
}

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
fn bad_filters_fail() {
    let sandbox = built();
    let old_shape = r"'--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall@Shape=633x11x3x5'";

    let near_miss = sandbox.run(&format!("run --cmd_key=run_validation {old_shape}"));
    let empty_list =
        sandbox.json_exiting(1, "run --cmd-key list-tests-benchmark --env FILTER=GEMM");
    let no_regex = sandbox.json_exiting(1, "run --cmd-key run-validation --env FILTER=[a");

    near_miss
        .exits(1)
        .says("matches no test")
        .says("    CL/SoftmaxLayer/Float/FP16/RunSmall@Shape=");
    assert_eq!(empty_list["status"], "no-tests");
    assert_eq!(diagnosis_codes(&no_regex), json!(["bad-filter"]));
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn pocl_gets_one_diagnosis() {
    let sandbox = with_driver(&system_loader());

    let suite = sandbox.json_exiting(1, &format!("run --cmd-key run-validation {SOFTMAX}"));
    let graph = sandbox.json_exiting(1, "run --cmd-key run-opencl-squeezenet");

    assert!(
        suite["counts"]["crashed"].integer() > 1,
        "{}",
        suite["counts"]
    );
    assert_eq!(diagnosis_codes(&suite), json!(["non-uniform-work-groups"]));
    assert_eq!(suite["instance"]["version"], "v24.11");
    assert_eq!(diagnosis_codes(&graph), json!(["non-uniform-work-groups"]));
    sandbox.ok("doctor").says("lacks non-uniform work-groups");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_missing_driver_is_named() {
    let sandbox = with_driver("not-a-library.so");

    for command in [
        "benchmark-opencl-squeezenet",
        "run-opencl-squeezenet",
        "run-validation",
    ] {
        let run = sandbox.json_exiting(1, &format!("run --cmd-key {command}"));

        assert_eq!(diagnosis_codes(&run)[0], "no-opencl-driver", "{command}");
    }
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_missing_library_or_executable_is_named() {
    let sandbox = with_driver("not-a-library.so");
    fs::create_dir_all(sandbox.path("bare/build/tests")).unwrap();
    sandbox.tool(
        "cp",
        &["acl/build/tests/arm_compute_benchmark", "bare/build/tests"],
    );
    sandbox.ok("instance add armcl --prebuilt bare --name bare");

    let no_library = sandbox.run("run --cmd-key run-benchmark --instance bare");
    let no_executable = sandbox.run("run --cmd-key benchmark-opencl-vgg16 --instance bare");

    no_library
        .exits(1)
        .says("the shared library libarm_compute");
    no_executable.exits(2).says("benchmark_examples=1");
}

/// The pids of a running armbench and of the suite that it has started.
#[derive(Clone, Copy)]
struct Pids {
    armbench: u32,
    suite: u32,
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_crash_and_ctrl_c_keep_what_ran() {
    let sandbox = built();

    assert_keeps_three_tests(&sandbox, "crashed", 1, |pids| {
        signal(pids.suite, Signal::KILL);
    });
    assert_keeps_three_tests(&sandbox, "interrupted", 130, |pids| {
        signal(pids.armbench, Signal::INT);
    });
}

/// Calls `end` when the benchmark suite starts its fourth test, and checks what is left of the run.
#[track_caller]
fn assert_keeps_three_tests(sandbox: &Sandbox, status: &str, code: i32, end: impl FnOnce(Pids)) {
    let mut armbench = sandbox.spawn("run --cmd-key run-benchmark --env ITERATIONS=20 --json");
    read_until(armbench.stderr.as_mut(), "Running [3]");
    let suite = suite_of(&armbench, "arm_compute_benchmark").expect("the suite has ended");

    end(Pids {
        armbench: armbench.id(),
        suite,
    });

    let run = finish(armbench).exits(code).json();
    assert_eq!(run["status"], status, "{run}");
    assert!(run["counts"]["passed"].integer() >= 3, "{run}");
    assert!(primary(&run)["mean"].is_f64(), "{run}");
    assert!(!is_alive(suite), "the suite still runs");
}

/// The pid of armbench's child that runs this executable, if it has one.
fn suite_of(armbench: &Child, executable: &str) -> Option<u32> {
    let mut running = children(armbench.id()).into_iter();
    let suite = running.find(|child| child.command_line.contains(executable))?;
    Some(suite.pid)
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn running_out_of_memory_is_named() {
    let line = "run --cmd-key run-opencl-squeezenet --env ARGS=--batches=4000000";

    let diagnoses = &built().json_exiting(1, line)["diagnoses"];

    assert!(
        diagnoses[0]["code"].text().starts_with("out-of-"),
        "{diagnoses}"
    );
}

/// Runs some validation tests, and calls `disturb` with the id of each as it starts.
fn validate_disturbed(
    sandbox: &Sandbox,
    flags: &str,
    mut disturb: impl FnMut(Pids, &str),
) -> Output {
    let mut armbench = sandbox.spawn(&format!(
        "run --json --cmd-key run-validation {SOFTMAX} --shard 1/3 {flags}"
    ));

    for line in BufReader::new(armbench.stderr.take().unwrap()).lines() {
        if let Some(id) = started_test(&line.unwrap())
            && let Some(suite) = suite_of(&armbench, "arm_compute_validation")
        {
            disturb(
                Pids {
                    armbench: armbench.id(),
                    suite,
                },
                id,
            );
        }
    }
    finish(armbench)
}

/// The id in a line such as `Running [12] 'NAME'`.
fn started_test(line: &str) -> Option<&str> {
    let (id, _) = line.strip_prefix("Running [")?.split_once(']')?;
    Some(id)
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn validation_goes_on_after_it_is_killed_or_stopped() {
    let sandbox = built();

    assert_first_test_is_blamed(&sandbox, Signal::KILL, "killed by SIGKILL");
    assert_first_test_is_blamed(
        &sandbox,
        Signal::STOP,
        "had a process that stayed stopped for 5s",
    );

    let hurt = sandbox.json("results show hurt");
    let suggested = hurt["failure_groups"][0]["command"].text();
    for line in [
        "run --rerun-failed hurt",
        suggested.trim_start_matches("armbench"),
    ] {
        assert_eq!(sandbox.json(line)["counts"]["passed"], 1, "{line}");
    }
}

/// Stores the run `hurt`, in which the suite gets a signal whenever it starts its first test.
/// That test compiles its kernels, so the signal surely finds the suite inside it.
fn assert_first_test_is_blamed(sandbox: &Sandbox, sent: Signal, message: &str) {
    let mut first_test = None;
    let output = validate_disturbed(sandbox, "--idle-timeout 15s --name hurt", |pids, id| {
        if first_test.get_or_insert_with(|| id.to_owned()) == id {
            signal(pids.suite, sent);
        }
    });

    let run = output.exits(1).json();
    assert_eq!(run["counts"]["crashed"], 1);
    assert_eq!(
        run["failures"][0]["message"],
        format!("{message}, also when run alone")
    );
    assert!(run["counts"]["passed"].integer() > 1, "{}", run["counts"]);
    assert_eq!(run["repetitions"][0]["restarts"], 2);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn validation_loses_no_test_to_one_kill_or_to_ctrl_c() {
    let sandbox = built();

    let killed_once = validate_disturbed_once(&sandbox, 1, |pids| signal(pids.suite, Signal::KILL));
    let killed_once = killed_once.exits(1).json();
    assert_eq!(diagnosis_codes(&killed_once), json!(["unconfirmed-crash"]));
    assert_eq!(killed_once["counts"]["crashed"], 0);

    let interrupted =
        validate_disturbed_once(&sandbox, 2, |pids| signal(pids.armbench, Signal::INT));
    assert_eq!(interrupted.exits(130).json()["status"], "interrupted");
    assert_eq!(
        sandbox.json("run --resume latest")["counts"],
        killed_once["counts"]
    );
}

/// Calls `disturb` only at this start of a test, counted from 1.
fn validate_disturbed_once(sandbox: &Sandbox, at_start: u32, disturb: impl Fn(Pids)) -> Output {
    let mut starts = 0;
    validate_disturbed(sandbox, "", |pids, _| {
        starts += 1;
        if starts == at_start {
            disturb(pids);
        }
    })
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

/// The milliseconds of each dispatch, by its kernel's name.
type KernelTimes = BTreeMap<String, Vec<f64>>;

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_profiler_agrees_with_armcls_own_timer_in_one_process() {
    let sandbox = built();

    let run = sandbox.json(
        "run armcl-graph --cmd-key kernels --env GRAPH=squeezenet --env ITERATIONS=4 --profile",
    );

    // ArmCL does not time the first iteration.
    let ours = profiled_times(&recorded_calls(&sandbox, &run), 3);
    let theirs = times_of_armcls_timer(&run);
    assert!(ours.len() > 5, "too few kernels: {ours:?}");
    assert!(ours.keys().eq(theirs.keys()), "{ours:?}\n{theirs:?}");
    for (kernel, our_times) in &ours {
        let their_times = &theirs[kernel];
        let ratio = our_times.iter().sum::<f64>() / their_times.iter().sum::<f64>();
        println!(
            "{kernel}: {} dispatches, at {ratio:.4} of ArmCL's time",
            our_times.len()
        );
        assert_eq!(our_times.len(), their_times.len(), "{kernel}");
        assert!(
            (ratio - 1.0).abs() < 0.02,
            "{kernel}: {our_times:?}, {their_times:?}"
        );
    }
    assert_eq!(run["repetitions"][0]["profile"]["untimed"], 0);
}

fn recorded_calls(sandbox: &Sandbox, run: &Value) -> Vec<Value> {
    let log = sandbox.read_in_run(run, "repetition-1/opencl.jsonl");
    log.lines().map(|line| line.parse().unwrap()).collect()
}

fn profiled_times(calls: &[Value], last_iterations: usize) -> KernelTimes {
    let is_dispatch = |call: &Value| call["call"] == "clEnqueueNDRangeKernel";
    // ArmCL ends each iteration with clFinish.
    let iterations: Vec<_> = calls
        .split(|call| call["call"] == "clFinish")
        .filter(|calls| calls.iter().any(is_dispatch))
        .collect();

    let mut times = KernelTimes::new();
    for call in iterations[iterations.len() - last_iterations..]
        .iter()
        .copied()
        .flatten()
    {
        if is_dispatch(call) {
            let nanoseconds =
                call["profiling"]["end"].integer() - call["profiling"]["start"].integer();
            let kernel = call["name"].text().to_owned();
            times
                .entry(kernel)
                .or_default()
                .push(nanoseconds as f64 / 1e6);
        }
    }
    times
}

fn times_of_armcls_timer(run: &Value) -> KernelTimes {
    let mut times = KernelTimes::new();
    for metric in run["metrics"].items() {
        if metric["name"].text().starts_with("OpenCLTimer/") {
            let kernel = metric["kernel"]["name"].text().to_owned();
            let samples = metric["samples"][0].items().iter().map(Json::number);
            times.entry(kernel).or_default().extend(samples);
        }
    }
    times
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_tuner_works_under_the_profiler() {
    let sandbox = built();

    let run = sandbox.json(
        "run armcl-graph --env GRAPH=lenet --env TUNER=1 --env TUNER_FILE=tuned.csv --profile",
    );

    let tuned = sandbox.read("tuned.csv");
    assert!(tuned.lines().count() > 3, "{tuned}");
    let calls = recorded_calls(&sandbox, &run);
    let local_sizes: HashSet<_> = calls.iter().map(|call| &call["lws"]).collect();
    assert!(local_sizes.len() > 10, "it tried only {local_sizes:?}");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_plain_example_is_profiled_alike_when_shared_and_when_static() {
    let sandbox = built();
    let dispatches = |run: &Value| run["repetitions"][0]["profile"]["dispatches"].integer();

    let with_shared = sandbox.json("run --cmd-key=run-opencl-mobilenet --profile");
    link_mobilenet_statically(&sandbox, "graph");
    let driver = &with_shared["instance"]["opencl_library"];
    let with_static = sandbox.json(&format!(
        "profile --opencl-library {driver} -- ./graph --target=CL"
    ));

    assert!(
        dispatches(&with_shared) > 50,
        "only {}",
        dispatches(&with_shared)
    );
    assert_eq!(dispatches(&with_static), dispatches(&with_shared));
    sandbox
        .run("run armcl-graph --env BACKEND=neon --profile")
        .exits(2);
}

fn link_mobilenet_statically(sandbox: &Sandbox, name: &str) {
    let instance = sandbox.json("instance show armcl-here");
    let link = format!(
        "cd '{}' && g++ -o '{}' examples/graph_mobilenet.o utils/*.o $(find src -name '*.os') -ldl -lpthread",
        instance["build_dir"].text(),
        sandbox.path(name).display()
    );
    sandbox.tool("sh", &["-c", &link]);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn each_kernel_of_squeezenet_replays_and_an_edited_one_fails() {
    let sandbox = built();
    let line = "run armcl-graph --env GRAPH=squeezenet --env SEED=1";

    let profiled = sandbox.json(&format!("{line} --profile"));
    let captured = sandbox.json(&format!("{line} --capture '*'"));

    let capture = &captured["capture"];
    println!("{capture}");
    assert_eq!(capture["unchanged"], json!([]));
    let profiled_kernels = profiled["profile"]["build_options"].as_object().unwrap();
    assert_eq!(capture["kernels"].items().len(), profiled_kernels.len());

    sandbox.rename(
        &format!("results/{}/capture", captured["id"].text()),
        "moved",
    );
    println!(
        "{}",
        sandbox
            .ok("cl moved/replay.cltb")
            .says("checks passed")
            .stdout
    );

    let script = sandbox.read("moved/softmax_x.cltb");
    let is_source = |word: &&str| Path::new(word).extension() == Some("cl".as_ref());
    let source = script.split('"').find(is_source).unwrap();
    sandbox.edit(
        &format!("moved/{source}"),
        "sum_value = 0;",
        "sum_value = 1;",
    );
    sandbox
        .run("cl moved/softmax_x.cltb")
        .exits(1)
        .says("differs from the original");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_manuals_commands_work() {
    let driver = built().json("instance show armcl-here")["opencl_library"].to_string();
    let sandbox = with_driver(&driver);

    // The walk-through patches its instance, so this one has a copy of the kernels' sources.
    let source = built().json("instance show armcl-here")["path"]
        .text()
        .to_owned();
    for part in [
        "SConscript",
        "SConstruct",
        "arm_compute",
        "include",
        "support",
        "utils",
    ] {
        sandbox.link(&format!("acl/{part}"), &format!("{source}/{part}"));
    }
    sandbox.tool("cp", &["-r", &format!("{source}/src"), "acl"]);
    sandbox.link("ComputeLibrary-patched", "acl");
    // Two more builds would take too long, so both instances are this one.
    for name in ["old", "new"] {
        sandbox.ok(&format!(
            "instance add armcl --prebuilt acl --name {name} --opencl-library {driver}"
        ));
    }
    sandbox.ok("instance use old");
    sandbox
        .follow("armcl", "docs/how-to/opencl.md")
        .says("overridden in");
    sandbox
        .follow("armcl", "docs/how-to/check-outputs.md")
        .says("Output error");
    sandbox.follow("armcl", "README.md");
    let output = sandbox.follow("armcl", "docs/how-to/kernel.md");

    println!("{}", output.stdout);
    output
        .says("agrees with the original on seeded data")
        .says("is faster than the original")
        .says("patching file src/core/CL/cl_kernels/common/gemm.cl")
        .says("output-1.npy equals the baseline's")
        .says(" tried");
    assert_contains(
        &sandbox.read("report.html").replace("<wbr>", ""),
        "gemm_mm_reshaped_lhs_nt_rhs_t",
    );
}
