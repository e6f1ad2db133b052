//! Hard conditions: no panic, no lost or half-written result, no process left, and no clock left changed.

mod crowds;
mod disks;
mod kills;
mod names;
mod pipes;
mod surroundings;

use crate::support::programs::LATENCY;
use crate::support::{Sandbox, entries_below, read_fixture, without_neighbours};
use serde_json::Value;
use std::fs;
use std::path::Path;

const SWEEP: &str = "program = 'p'
repetitions = 1
env.SIZE = [1, 2]";

const CK_META: &str = r#"{"run_cmds": {"a": {"run_time": {"run_cmd_main": "true"}}}}"#;

/// Adds one clock, ssh and adb, the program `p`, and something to sweep, parse and import.
fn equip(sandbox: Sandbox) -> Sandbox {
    sandbox.add_cluster(0..=1, &[400, 800]);
    sandbox.program("echo took 2 ms", LATENCY);
    sandbox.write("s.toml", SWEEP);
    sandbox.write("saved.log", read_fixture("suites/google-benchmark.json"));
    sandbox.write("ck/old/.cm/meta.json", CK_META);
    sandbox.write("ck/old/data", "1");
    sandbox.with_ssh_and_adb()
}

fn equipped_board() -> Sandbox {
    equip(Sandbox::new())
}

/// The list of the results in `folder`, oldest first. Each must be whole.
fn results_in(folder: &Path) -> Value {
    let mut results = Vec::new();
    for name in entries_below(folder) {
        if name.ends_with("/result.json") {
            let text = fs::read_to_string(folder.join(name)).unwrap();
            let result = text.parse().expect("a result is not whole");
            results.push(without_neighbours(result));
        }
    }
    Value::Array(results)
}

#[track_caller]
fn assert_all_have_status(runs: &[Value], status: &str) {
    for run in runs {
        assert_eq!(run["status"], status, "{run:#}");
    }
}

#[track_caller]
fn assert_is_empty(folder: &Path) {
    let entries = entries_below(folder);
    assert!(entries.is_empty(), "{} holds {entries:?}", folder.display());
}

/// Asserts that no temporary name, which armbench writes under before it renames, is left.
#[track_caller]
fn assert_nothing_is_half_written(folder: &Path) {
    let mut entries = entries_below(folder);
    entries.retain(|name| name.contains(".part") || name.contains(".tmp"));
    assert!(entries.is_empty(), "left behind: {entries:?}");
}
