//! A profile as a trace, and as dvdt-prof's file.

use crate::support::*;
use serde_json::{Value, json};
use std::collections::HashMap;

#[test]
fn the_trace_has_calls_kernels_and_sensors_on_one_timeline() {
    let sandbox = Sandbox::with_client();
    sandbox.write("sys/class/thermal/thermal_zone0/temp", "41500\n");
    for file in ["cur_freq", "min_freq", "max_freq", "available_frequencies"] {
        sandbox.write(
            &format!("sys/devices/system/cpu/cpufreq/policy0/scaling_{file}"),
            "1800000",
        );
    }
    sandbox.ok("profile --repetitions 2 ./client threads 50");
    let trace = sandbox.ok("results export latest --to trace").json();
    let events = trace["traceEvents"].as_array().unwrap();
    let of = |key: &str, value: &str| {
        events
            .iter()
            .filter(|event| event[key] == value)
            .collect::<Vec<_>>()
    };
    let span = |event: &Value| {
        let start = event["ts"].as_f64().unwrap();
        (start, start + event["dur"].as_f64().unwrap_or_default())
    };
    let (repetitions, kernels, enqueues) = (
        of("cat", "repetition"),
        of("cat", "kernel"),
        of("name", "clEnqueueNDRangeKernel"),
    );
    assert_eq!(
        (repetitions.len(), kernels.len(), enqueues.len()),
        (2, 800, 800)
    );
    for (index, (kernel, enqueue)) in kernels.iter().zip(enqueues).enumerate() {
        assert!(
            span(enqueue).0 <= span(kernel).0
                && span(kernel).1 < span(repetitions[index / 400]).1 + 5e4,
            "{kernel}"
        );
        assert!(span(repetitions[index / 400]).0 < span(enqueue).0);
    }
    let mut tracks: HashMap<u64, Vec<(f64, f64)>> = HashMap::new();
    of("ph", "X").iter().for_each(|slice| {
        tracks
            .entry(slice["tid"].as_u64().unwrap())
            .or_default()
            .push(span(slice));
    });
    for slices in tracks.values_mut() {
        slices.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert!(
            slices.windows(2).all(|pair| pair[0].1 <= pair[1].0 + 1e-4),
            "slices overlap"
        );
    }
    assert_eq!(of("name", "temperature")[0]["args"], json!({ "C": 41.5 }));
    let clock = of("name", "policy0 clock");
    assert_eq!(clock[0]["args"], json!({ "MHz": 1800.0 }));
    assert!(span(clock.last().unwrap()).0 >= span(repetitions[1]).1);
}

#[test]
fn dvdt_prof_leaves_its_file_as_in_ck() {
    let sandbox = Sandbox::with_client();
    sandbox.program("exec $ROOT/client plain 2", "");
    sandbox.write("programs/p/tmp/tmp-dvdt-prof-7.json", "[]");
    let mut command = sandbox
        .command("benchmark --repetitions=2 --dvdt_prof '--env.DVDT_PROF_LWS=add:4 other:8,8'");
    finish(
        command
            .current_dir(sandbox.path("programs/p"))
            .spawn()
            .unwrap(),
    )
    .exits(0);
    let calls: Value = sandbox
        .read("programs/p/tmp/tmp-dvdt-prof.json")
        .parse()
        .unwrap();
    let names = "CreateCommandQueue CreateProgramWithSource BuildProgram CreateBuffer EnqueueWriteBuffer CreateKernel \
        SetKernelArg EnqueueNDRangeKernel EnqueueNDRangeKernel EnqueueReadBuffer";
    assert_eq!(
        each(&calls, "call"),
        json!(
            names
                .split(' ')
                .map(|name| format!("cl{name}"))
                .collect::<Vec<_>>()
        )
    );
    for call in calls.as_array().unwrap() {
        assert!(
            call.as_object()
                .unwrap()
                .values()
                .all(|value| !value.is_null()),
            "{call}"
        );
        assert_eq!(
            call["timestamp"]["start"].as_str().unwrap().len(),
            "2026-01-01T00:00:00.000000".len()
        );
    }
    let dispatch = &calls[7];
    assert_eq!(
        json!([dispatch["gwo"], dispatch["gws"], dispatch["lws"]]),
        json!([[0, 0, 0], [64, 1, 1], [4, 1, 1]])
    );
    assert_eq!(
        (&dispatch["event"], &dispatch["kernel"]),
        (&json!("0"), &calls[5]["kernel"])
    );
    assert!(
        calls[1]["source"]["0"]
            .as_str()
            .unwrap()
            .starts_with("kernel void add")
    );
    assert_eq!(
        calls[6]["arg_value"].as_str().unwrap().len(),
        2 * size_of::<usize>()
    );
    assert_eq!(sandbox.ok("results export --to dvdt-prof").json(), calls);
    let exists = |number: u8| {
        sandbox
            .path(&format!("programs/p/tmp/tmp-dvdt-prof-{number}.json"))
            .exists()
    };
    assert_eq!([0, 1, 7].map(exists), [true, true, false]);
}

#[test]
fn a_failed_export_leaves_the_old_file() {
    let sandbox = Sandbox::with_client();
    let run = sandbox.json("profile ./client", 0);
    sandbox
        .ok("results export --to trace -o trace.json")
        .says("Wrote trace.json");
    let (before, id) = (sandbox.read("trace.json"), run["id"].as_str().unwrap());
    sandbox.write(&format!("results/{id}/repetition-1/opencl.jsonl"), "{\n");
    sandbox
        .run("results export --to trace -o trace.json")
        .exits(2)
        .says("opencl.jsonl:1 is damaged");
    let result = format!("results/{id}/result.json");
    sandbox.write(
        &result,
        sandbox
            .read(&result)
            .replace("repetition-1/opencl.jsonl", "../../trace.json"),
    );
    sandbox
        .run("results export --to trace -o trace.json")
        .exits(2)
        .says("not in its folder");
    assert_eq!(sandbox.read("trace.json"), before);
}
