//! The profiler and its captures, on real graphs.

use crate::built;
use crate::support::{Json, Sandbox};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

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
