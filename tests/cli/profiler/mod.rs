//! The profiler, on PoCL and, for a driver's faults, on a mock.
//! `tests/opencl/client.c` has the scenarios.

mod local_sizes;
mod reach;
mod records;
mod transparency;

use crate::support::{Json, Sandbox, assert_lacks};
use serde_json::Value;
use std::process::Command;

const PROFILE_ON_MOCK: &str = "profile --env LD_LIBRARY_PATH=driver";

fn on_pocl() -> Sandbox {
    Sandbox::new().with_client()
}

fn on_mock() -> Sandbox {
    Sandbox::new().with_client_and_mock_driver()
}

/// How many dispatches the profiler saw in a run's first repetition.
#[derive(Debug, PartialEq)]
struct Dispatches {
    total: u64,
    untimed: u64,
}

impl Dispatches {
    fn of(run: &Value) -> Self {
        let profile = &run["repetitions"][0]["profile"];
        Self {
            total: profile["dispatches"].integer(),
            untimed: profile["untimed"].integer(),
        }
    }

    fn all_timed(total: u64) -> Self {
        Self { total, untimed: 0 }
    }

    fn one_untimed(total: u64) -> Self {
        Self { total, untimed: 1 }
    }
}

/// The list of the recorded calls of an OpenCL function, or of the dispatches of a kernel.
fn calls_of(sandbox: &Sandbox, run: &Value, name: &str) -> Value {
    let quoted = format!("\"{name}\"");
    let log = sandbox.read_in_run(run, "repetition-1/opencl.jsonl");
    let lines = log.lines().filter(|line| line.contains(&quoted));
    lines.map(|line| line.parse::<Value>().unwrap()).collect()
}

fn kernel_metric<'a>(run: &'a Value, kernel: &str) -> &'a Value {
    let mut metrics = run["metrics"].items().iter();
    let found = metrics.find(|metric| metric["kernel"]["name"] == kernel);
    found.unwrap_or_else(|| panic!("no metric of {kernel} in {run:#}"))
}

fn stdout_of(sandbox: &Sandbox, run: &Value) -> String {
    sandbox.read_in_run(run, "repetition-1.stdout")
}

/// Profiles a scenario, and checks that the program prints just what it prints alone.
#[track_caller]
fn profile_unnoticed(sandbox: &Sandbox, profile: &str, scenario: &str) -> Value {
    let alone = Command::new(sandbox.path("client"))
        .args(scenario.split(' '))
        .env("LD_LIBRARY_PATH", sandbox.path("driver"))
        .output()
        .unwrap();
    assert!(alone.status.success(), "{scenario} fails alone: {alone:?}");

    // The limit only turns a deadlock into a failure.
    let run = sandbox.json(&format!("{profile} --timeout 5m -- ./client {scenario}"));

    assert_lacks(&run["warnings"].to_string(), "past the profiler");
    for (stream, bytes) in [("stdout", alone.stdout), ("stderr", alone.stderr)] {
        let printed = sandbox.read_in_run(&run, &format!("repetition-1.{stream}"));
        let expected = String::from_utf8(bytes).unwrap();
        assert_eq!(printed, expected.trim_end(), "the {stream} of {scenario}");
    }
    run
}

/// A dispatch's time on the device, after a check that its four timestamps are in order.
fn device_nanoseconds(dispatch: &Value) -> u64 {
    let times =
        ["queued", "submit", "start", "end"].map(|key| dispatch["profiling"][key].integer());
    let [queued, _, start, end] = times;
    assert!(
        times.is_sorted() && queued > 0,
        "impossible times: {times:?}"
    );
    end - start
}
