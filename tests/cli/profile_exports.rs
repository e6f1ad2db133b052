//! A profile as a trace, and as dvdt-prof's file.

use crate::support::sysfs::CPUFREQ;
use crate::support::{Json, Sandbox};
use serde_json::{Value, json};
use std::collections::HashMap;

/// When an event of a trace starts and ends, in microseconds.
#[derive(Debug)]
struct Span {
    start: f64,
    end: f64,
}

impl Span {
    fn of(event: &Value) -> Self {
        let start = event["ts"].number();
        let end = start + event["dur"].as_f64().unwrap_or_default();
        Self { start, end }
    }
}

fn events_with<'a>(trace: &'a Value, key: &str, value: &str) -> Vec<&'a Value> {
    let events = trace["traceEvents"].items().iter();
    events.filter(|event| event[key] == value).collect()
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_trace_has_calls_kernels_and_sensors_on_one_timeline() {
    let sandbox = Sandbox::new().with_client();
    sandbox.write("sys/class/thermal/thermal_zone0/temp", "41500\n");
    for file in ["cur_freq", "min_freq", "max_freq", "available_frequencies"] {
        sandbox.write(&format!("{CPUFREQ}/policy0/scaling_{file}"), "1800000");
    }
    sandbox.ok("profile --repetitions 2 ./client threads 50");

    let trace = sandbox.ok("results export latest --to trace").json();

    let repetitions = events_with(&trace, "cat", "repetition");
    assert_eq!(repetitions.len(), 2);
    assert_dispatches_lie_in_their_repetitions(&trace, &repetitions);
    assert_no_slices_overlap(&trace);

    let temperatures = events_with(&trace, "name", "temperature");
    assert_eq!(temperatures[0]["args"], json!({ "C": 41.5 }));
    let clocks = events_with(&trace, "name", "policy0 clock");
    assert_eq!(clocks[0]["args"], json!({ "MHz": 1800.0 }));
    let last_sample = Span::of(clocks.last().unwrap());
    assert!(
        last_sample.start >= Span::of(repetitions[1]).end,
        "the clock's track ends early"
    );
}

fn assert_dispatches_lie_in_their_repetitions(trace: &Value, repetitions: &[&Value]) {
    // Eight threads with 50 each.
    const DISPATCHES_PER_REPETITION: usize = 400;
    // The device's clock is only lined up with the host's by an estimate.
    const CLOCK_ERROR_US: f64 = 50_000.0;
    let kernels = events_with(trace, "cat", "kernel");
    let enqueues = events_with(trace, "name", "clEnqueueNDRangeKernel");
    assert_eq!(kernels.len(), 2 * DISPATCHES_PER_REPETITION);
    assert_eq!(enqueues.len(), 2 * DISPATCHES_PER_REPETITION);

    for (index, (kernel, enqueue)) in kernels.into_iter().zip(enqueues).enumerate() {
        let repetition = Span::of(repetitions[index / DISPATCHES_PER_REPETITION]);
        let kernel = Span::of(kernel);
        let enqueue = Span::of(enqueue);

        assert!(
            repetition.start < enqueue.start,
            "{enqueue:?} is before {repetition:?}"
        );
        assert!(
            enqueue.start <= kernel.start,
            "{kernel:?} is before {enqueue:?}"
        );
        assert!(
            kernel.end < repetition.end + CLOCK_ERROR_US,
            "{kernel:?} is after {repetition:?}"
        );
    }
}

fn assert_no_slices_overlap(trace: &Value) {
    const ROUNDING_US: f64 = 1e-4;
    let mut slices_by_thread: HashMap<u64, Vec<Span>> = HashMap::new();
    for slice in events_with(trace, "ph", "X") {
        let thread = slice["tid"].integer();
        slices_by_thread
            .entry(thread)
            .or_default()
            .push(Span::of(slice));
    }

    for slices in slices_by_thread.values_mut() {
        slices.sort_by(|a, b| a.start.total_cmp(&b.start).then(a.end.total_cmp(&b.end)));
        for pair in slices.windows(2) {
            assert!(
                pair[0].end <= pair[1].start + ROUNDING_US,
                "these overlap: {pair:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn dvdt_prof_leaves_its_files_as_in_ck() {
    let sandbox = Sandbox::new().with_client();
    sandbox.program("exec $ROOT/client plain 2", "");
    sandbox.write("programs/p/tmp/tmp-dvdt-prof-7.json", "[]");
    let line = "benchmark --repetitions=2 --dvdt_prof '--env.DVDT_PROF_LWS=add:4 other:8,8'";

    sandbox.run_in("programs/p", line).exits(0);

    sandbox.assert_exists("programs/p/tmp/tmp-dvdt-prof-0.json");
    sandbox.assert_exists("programs/p/tmp/tmp-dvdt-prof-1.json");
    sandbox.assert_absent("programs/p/tmp/tmp-dvdt-prof-7.json");
    let calls: Value = sandbox
        .read("programs/p/tmp/tmp-dvdt-prof.json")
        .parse()
        .unwrap();
    assert_eq!(sandbox.ok("results export --to dvdt-prof").json(), calls);
    assert_every_call_is_whole(&calls);
    assert_arguments_are_as_dvdt_prof_writes_them(&calls);
}

fn assert_every_call_is_whole(calls: &Value) {
    let functions = json!([
        "clCreateCommandQueue",
        "clCreateProgramWithSource",
        "clBuildProgram",
        "clCreateBuffer",
        "clEnqueueWriteBuffer",
        "clCreateKernel",
        "clSetKernelArg",
        "clEnqueueNDRangeKernel",
        "clEnqueueNDRangeKernel",
        "clEnqueueReadBuffer",
    ]);
    assert_eq!(calls.each("call"), functions);

    for call in calls.items() {
        let mut fields = call.as_object().unwrap().values();
        assert!(!fields.any(Value::is_null), "a field is null: {call}");
        let start = call["timestamp"]["start"].text();
        assert_eq!(start.len(), "2026-01-01T00:00:00.000000".len(), "{start}");
    }
}

fn assert_arguments_are_as_dvdt_prof_writes_them(calls: &Value) {
    let first_call_of = |function: &str| {
        calls
            .items()
            .iter()
            .find(|call| call["call"] == function)
            .unwrap()
    };

    let source = first_call_of("clCreateProgramWithSource")["source"]["0"].text();
    assert!(source.starts_with("kernel void add"), "{source}");
    let handle_in_hex = first_call_of("clSetKernelArg")["arg_value"].text();
    assert_eq!(handle_in_hex.len(), 2 * size_of::<usize>());

    let dispatch = first_call_of("clEnqueueNDRangeKernel");
    assert_eq!(dispatch["gwo"], json!([0, 0, 0]));
    assert_eq!(dispatch["gws"], json!([64, 1, 1]));
    assert_eq!(dispatch["lws"], json!([4, 1, 1]));
    assert_eq!(dispatch["event"], "0");
    assert_eq!(
        dispatch["kernel"],
        first_call_of("clCreateKernel")["kernel"]
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_failed_export_leaves_the_old_file() {
    let sandbox = Sandbox::new().with_client();
    let export = "results export --to trace -o trace.json";
    let folder = format!("results/{}", sandbox.json("profile ./client")["id"].text());
    sandbox.ok(export).says("Wrote trace.json");
    let before = sandbox.read("trace.json");

    sandbox.write(&format!("{folder}/repetition-1/opencl.jsonl"), "{\n");
    sandbox
        .run(export)
        .exits(2)
        .says("opencl.jsonl:1 is damaged");

    sandbox.edit(
        &format!("{folder}/result.json"),
        "repetition-1/opencl.jsonl",
        "../../trace.json",
    );
    sandbox.run(export).exits(2).says("not in its folder");

    assert_eq!(sandbox.read("trace.json"), before);
}
