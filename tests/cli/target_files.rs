//! What a target keeps between jobs: the sources that it builds, and the files that were sent.

use crate::support::programs::WAIT_FOR_RELEASE;
use crate::support::{Sandbox, finish, primary, read_until};
use std::fs;
use std::path::PathBuf;

const BENCHMARK: &str = "benchmark p --instance old --target a --repetitions 1";

/// The target `a` builds the instance `old`, which runs `script`.
fn with_building_target(script: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.add_two_instances(script);
    sandbox.ok("target add a ssh://a --build-on-target");
    sandbox
}

/// The target's copy of the source of `old`.
fn source_on_target(sandbox: &Sandbox) -> PathBuf {
    let trees = fs::read_dir(sandbox.path("on-a/agent/trees")).unwrap();
    let mut sources = trees.map(|tree| tree.unwrap().path().join("old"));
    sources.find(|source| source.is_dir()).unwrap()
}

#[test]
fn a_folder_of_the_source_may_become_a_file() {
    let sandbox = with_building_target("echo took 1 ms");
    sandbox.write("old/d/x", "");
    sandbox.ok(BENCHMARK);
    fs::write(source_on_target(&sandbox).join("d/product"), "").unwrap();

    sandbox.remove("old/d");
    sandbox.write("old/d", "now a file");
    sandbox.ok(BENCHMARK);

    let copy = fs::read_to_string(source_on_target(&sandbox).join("d"));
    assert_eq!(copy.unwrap(), "now a file");
}

#[test]
fn a_job_does_not_change_the_source_under_another() {
    let script = format!("echo > $ROOT/started; {WAIT_FOR_RELEASE}; echo took 1 ms");
    let sandbox = with_building_target(&script);
    let first = sandbox.spawn(BENCHMARK);
    sandbox.wait_for_file("started");

    sandbox.script("old/main.sh", "echo took 2 ms");
    sandbox
        .run(&format!("{BENCHMARK} --no-wait"))
        .exits(4)
        .says("the source on the target is in use");
    let mut second = sandbox.spawn(&format!("{BENCHMARK} --json"));
    read_until(second.stderr.as_mut(), "another job that uses the source");
    let copy = fs::read_to_string(source_on_target(&sandbox).join("main.sh"));
    assert!(copy.unwrap().contains("took 1 ms"));

    sandbox.release();
    finish(first).exits(0);
    assert_eq!(primary(&finish(second).exits(0).json())["mean"], 2.0);
}

#[test]
fn the_users_files_among_the_agents_are_never_pruned() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program("true", "");
    let [users, outdated] = ["on-a/agent/agents/notes", "on-a/agent/agents/armbench-0"];
    for file in [users, outdated] {
        sandbox.write(file, "");
        sandbox.tool("touch", &["-d", "30 days ago", file]);
    }

    sandbox.ok("run p --target ssh://a");

    sandbox.assert_exists(users);
    sandbox.assert_absent(outdated);
}

#[test]
fn paths_that_begin_alike_each_reach_the_target() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program(r#"cat "$@""#, "");
    sandbox.write("data/w", "one\n");
    sandbox.write("data/w2", "two\n");
    let data = format!("{}/data", sandbox.root_text());

    let output = sandbox.ok(&format!(
        "run p --target ssh://a -- {data}/w {data}/w2 {data}/w"
    ));

    assert_eq!(output.stdout, "one\ntwo\none\n");
}
