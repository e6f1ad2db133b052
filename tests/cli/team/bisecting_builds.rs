//! `bisect`: how it builds, where it runs, and how it goes on after a stop.

use super::repository::{builds, commit, doubled_from, hash, with_library, with_times};
use crate::support::programs::{LATENCY, WAIT_FOR_RELEASE};
use crate::support::{Sandbox, finish};
use rustix::process::{Pid, Signal, kill_process};

const CMAKE_LISTS: &str = r#"
cmake_minimum_required(VERSION 3.13)
project(p C)
add_library(work SHARED work.c)
add_executable(main main.c)
target_link_libraries(main work)
target_link_options(main PRIVATE -Wl,--disable-new-dtags)
target_compile_definitions(main PRIVATE DATA="${CMAKE_SOURCE_DIR}/data")
"#;

const MAIN: &str = r#"
#include <stdio.h>
int work(void);
int main(void) {
    int factor;
    return fscanf(fopen(DATA, "r"), "%d", &factor) != 1 || printf("took %d ms\n", factor * work()) < 0;
}
"#;

/// Its executable finds its library and its data by the absolute paths of the build.
#[test]
#[ignore = "needs git and CMake"]
fn each_step_compiles_only_what_differs_and_runs_its_own_files() {
    let sandbox = with_library(LATENCY);
    sandbox.write("meta/libraries/lib.toml", "build.recipe = 'cmake'");
    sandbox.write("src/CMakeLists.txt", CMAKE_LISTS);
    sandbox.write("src/main.c", MAIN);
    sandbox.script(
        "bin/noting-cc",
        &format!(
            "echo \"$@\" >> {}/compiled; exec cc \"$@\"",
            sandbox.root_text()
        ),
    );
    for number in 1..=8 {
        let time = if number < 6 { 10 } else { 20 };
        sandbox.write(
            "src/work.c",
            format!("int work(void) {{ return {time}; }} // {number}"),
        );
        sandbox.write("src/data", if number < 3 { "10" } else { "11" });
        commit(&sandbox, &format!("c{number}"));
    }

    let found = sandbox
        .run_under(&["env", "CC=noting-cc"], "bisect p --good c1 --json")
        .exits(0)
        .json();

    assert_eq!(found["first_bad"], hash(&sandbox, "c6"));
    assert_eq!(found["rest"][0]["ratio"], 1.1);
    assert_eq!(sandbox.read("compiled").matches("/main.c\n").count(), 1);
}

#[test]
#[ignore = "needs git"]
fn a_stopped_search_goes_on_without_repeating_a_step_or_a_build() {
    for signal in [Signal::INT, Signal::KILL] {
        let sandbox = with_times(&doubled_from(9, 5));
        sandbox.script(
            "src/main.sh",
            &format!("echo > $ROOT/waiting; {WAIT_FOR_RELEASE}; echo took 20 ms"),
        );
        commit(&sandbox, "c6");
        sandbox.script("src/main.sh", "echo took 20 ms");
        commit(&sandbox, "c7");
        commit(&sandbox, "c8");

        let search = sandbox.spawn("bisect p --good HEAD~8");
        sandbox.wait_for_file("waiting");
        sandbox.run("bisect p --good c1").exits(4).says("in use");
        kill_process(Pid::from_child(&search), signal).unwrap();
        let stopped = finish(search);
        if signal == Signal::INT {
            stopped.exits(130).says("armbench bisect --resume");
        }
        sandbox.release();
        commit(&sandbox, "later");
        let found = sandbox.json("bisect --resume");

        assert_eq!(found["first_bad"], hash(&sandbox, "c6"));
        assert_eq!(builds(&sandbox), ["c0", "c8", "c4", "c6", "c5"]);
        let first_step = sandbox.ok("results list").stdout;
        assert_eq!(first_step.matches(&hash(&sandbox, "c0")[..10]).count(), 2);
    }
}

#[test]
#[ignore = "needs git"]
fn an_end_that_does_not_build_stops_it_and_its_folder_can_be_given_back() {
    let sandbox = with_times(&[10.0, 0.0]);
    let bad = hash(&sandbox, "c2");

    sandbox
        .run("bisect p --good c0")
        .exits(3)
        .says(&format!("at {}", &bad[..10]));

    assert!(sandbox.json("bisect --abandon")["freed_bytes"].as_u64() > Some(0));
    assert_eq!(sandbox.tool("find", &["home", "-name", "main*"]), "");
}

#[test]
#[ignore = "needs git"]
fn a_target_runs_the_commits_wherever_they_are_built() {
    for flags in ["", "--build-on-target"] {
        let sandbox = with_times(&[10.0, 0.0, 10.0, 20.0, 20.0]).with_ssh_and_adb();
        let found = sandbox.json(&format!("bisect p --good c0 --target ssh://board {flags}"));
        assert_eq!(found["first_bad"], hash(&sandbox, "c4"), "{flags}");
        assert_eq!(sandbox.json("results show")["target"]["url"], "ssh://board");
    }
}

#[test]
#[ignore = "needs git"]
fn a_programs_own_repository_is_searched_with_its_submodules() {
    let sandbox = Sandbox::new();
    sandbox.write("src/time", "10");
    sandbox.commit_all("src");
    sandbox.program("echo took $(cat $(dirname $0)/inner/time) ms", LATENCY);
    sandbox.git("programs/p", "init");
    let add = format!(
        "-c protocol.file.allow=always submodule add {}/src inner",
        sandbox.root_text()
    );
    sandbox.git("programs/p", &add);
    for (name, time) in [
        ("one", "10"),
        ("two", "10"),
        ("three", "20"),
        ("four", "20"),
    ] {
        sandbox.write("programs/p/inner/time", time);
        sandbox.git(
            "programs/p/inner",
            &format!("commit --allow-empty -am {name}"),
        );
        sandbox.git("programs/p", "add --all");
        sandbox.git("programs/p", &format!("commit -m {name}"));
    }

    assert_eq!(
        sandbox.json("bisect p --good HEAD~3")["commit"]["subject"],
        "three"
    );
}
