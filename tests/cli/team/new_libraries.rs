//! `new --library`: from a project with a build of its own to a bisection.

use super::repository::{commit, hash};
use crate::support::Sandbox;
use crate::support::programs::LATENCY;
use serde_json::json;

const CMAKE: &str = "cmake_minimum_required(VERSION 3.14)\nproject(fast C)\nadd_library(work work.c)\n\
    add_executable(tool bench.c)\nadd_executable(bench bench.c)\n\
    target_link_libraries(tool work)\ntarget_link_libraries(bench work)\n\
    set_target_properties(bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)\n";
const MESON: &str = "project('fast', 'c')\nexecutable('bench', 'bench.c', 'work.c')\n";
const MAKE_IN_SOURCE: &str = "bench: bench.o work.o\n";
const MAKE_IN_OUT: &str = "OUT ?= .\n$(OUT)/bench: bench.c work.c\n\t$(CC) -o $@ $^\n";

fn project(file: &str, content: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("src/{file}"), content);
    sandbox.write("src/.gitignore", "*.o\nbench\n");
    sandbox.write("src/bench.c", "#include <stdio.h>\nint work(void);\nint main(void) { return printf(\"took %d ms\\n\", work()) < 0; }");
    sandbox.git("src", "init -b main");
    for (number, time) in [10, 10, 20, 20].into_iter().enumerate() {
        sandbox.write("src/work.c", format!("int work(void) {{ return {time}; }}"));
        commit(&sandbox, &format!("c{number}"));
    }
    sandbox
}

#[test]
#[ignore = "needs git, CMake, Meson and Make"]
fn each_kind_of_project_can_be_benchmarked_and_bisected_at_once() {
    for (file, content) in [
        ("CMakeLists.txt", CMAKE),
        ("meson.build", MESON),
        ("Makefile", MAKE_IN_SOURCE),
        ("Makefile", MAKE_IN_OUT),
    ] {
        let sandbox = project(file, content);

        sandbox
            .ok("new fast --library src")
            .says("Next: armbench benchmark fast\n");

        assert_eq!(
            sandbox.git("src", "status --porcelain --ignored"),
            "",
            "{content}"
        );
        sandbox.ok("benchmark fast --rev HEAD~1 --rev HEAD --repetitions 1");
        sandbox.edit(
            "programs/fast/program.toml",
            "[commands.bench]",
            &format!("[commands.bench]\n{LATENCY}"),
        );
        assert_eq!(
            sandbox.json("bisect fast --good c0")["first_bad"],
            hash(&sandbox, "c2"),
            "{content}"
        );
        sandbox.ok("benchmark fast --live").says("took 20 ms");
    }
}

#[test]
#[ignore = "needs git and Make"]
fn the_name_is_the_folders_and_a_built_tree_will_do() {
    let sandbox = project("Makefile", MAKE_IN_SOURCE);
    sandbox.tool("make", &["-C", "src"]);
    sandbox.rename("src", "fast math");

    let made = sandbox
        .run_in("fast math", "new --library . --json")
        .exits(0)
        .json();

    assert_eq!(
        [&made["name"], &made["commands"]],
        [&json!("fast-math"), &json!(["bench"])]
    );
    sandbox
        .run_in("fast math", "benchmark fast-math --live")
        .exits(0)
        .says("took 20 ms");
    sandbox
        .run_in("fast math", "new --library .")
        .exits(2)
        .says("exists already");
}

#[test]
#[ignore = "needs git and CMake"]
fn what_cannot_be_set_up_leaves_nothing_behind() {
    let sandbox = project("CMakeLists.txt", "message(FATAL_ERROR \"needs libfoo\")");
    sandbox
        .run("new --library src")
        .exits(2)
        .says("needs libfoo");
    sandbox
        .run("new armcl --library src")
        .exits(2)
        .says("a library `armcl` already");
    sandbox.remove("src/CMakeLists.txt");
    sandbox
        .run("new --library src")
        .exits(2)
        .says("has no CMakeLists.txt");

    sandbox.assert_absent("meta/libraries/src.toml");
    sandbox.assert_absent("programs/src");
}
