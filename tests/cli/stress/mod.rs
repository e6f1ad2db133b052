//! Hard conditions: no panic, no lost or half-written result, no process left, and no clock left changed.

mod crowds;
mod disks;
mod kills;
mod names;
mod pipes;
mod surroundings;

use crate::running::LATENCY;
use crate::support::*;
use serde_json::Value;
use std::fs;
use std::path::Path;

const SWEEP: &str = "program = 'p'\nrepetitions = 1\nenv.SIZE = [1, 2]";
const ADD: &str = "k = kernel(program(\"kernel void add(global int *a) { a[0] += 1; }\"), add)\na = buffer(int(1))\n";
const CK_META: &str = r#"{"run_cmds": {"a": {"run_time": {"run_cmd_main": "true"}}}}"#;

/// A board with one clock, the program `p`, and something to sweep, parse and import.
fn equipped(sandbox: Sandbox) -> Sandbox {
    sandbox.cluster(0..=1, &[400, 800]);
    sandbox.program("echo took 2 ms", LATENCY);
    sandbox.write("s.toml", SWEEP);
    sandbox.write(
        "saved.log",
        fs::read(fixture("suites/google-benchmark.json")).unwrap(),
    );
    sandbox.write("ck/old/.cm/meta.json", CK_META);
    sandbox.write("ck/old/data", "1");
    sandbox.with_links()
}

fn board() -> Sandbox {
    equipped(Sandbox::new())
}

/// Everything below `folder`, in order.
fn tree(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .map(|entry| {
            entry
                .path()
                .strip_prefix(folder)
                .unwrap()
                .to_string_lossy()
                .into()
        })
        .collect()
}

fn parts(folder: &Path) -> Vec<String> {
    tree(folder)
        .into_iter()
        .filter(|path| path.contains(".part") || path.contains(".tmp"))
        .collect()
}

/// The results in `folder`, each of which must be whole.
fn stored(folder: &Path) -> Vec<Value> {
    let files = tree(folder)
        .into_iter()
        .filter(|path| path.ends_with("/result.json"));
    files
        .map(|path| serde_json::from_slice(&fs::read(folder.join(path)).unwrap()).unwrap())
        .collect()
}

impl Sandbox {
    /// Waits until every process that was started from here has ended.
    fn settle(&self) {
        let mark = format!("ARMBENCH_SYSFS={}\0", self.path("sys").display());
        let is_ours = |process: fs::DirEntry| {
            fs::read(process.path().join("environ"))
                .is_ok_and(|all| String::from_utf8_lossy(&all).contains(&mark))
        };
        wait_for("the last process to end", || {
            !fs::read_dir("/proc").unwrap().flatten().any(is_ours)
        });
    }

    /// Commits the folder `acl`.
    fn repository(&self) {
        crate::builds::write_tree(self, "");
        for line in ["init", "add .", "commit -m first"] {
            crate::instances::git(self, "acl", line);
        }
    }
}
