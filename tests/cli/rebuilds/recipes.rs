//! The bundled recipes, and what is said of a setting that had no effect.

use super::project::Project;
use crate::support::programs::{LATENCY, PRINT_TIME_IN_C};
use crate::support::{Json, Sandbox, assert_contains, assert_lacks, primary};

#[test]
#[ignore = "needs make and CMake"]
fn an_option_that_nothing_used_is_in_every_result() {
    for recipe in ["make", "cmake"] {
        let project = Project::with_recipe(recipe);
        project.add_instance("--set OPTION=1 --set OPTOIN=2");
        project
            .sandbox
            .ok("compile p")
            .says("did not use the option OPTOIN");

        // CMake says so only once.
        project.set_part(1);
        let warnings = project.benchmark("")["warnings"].to_string();
        assert_contains(&warnings, "did not use the option OPTOIN");
        assert_lacks(&warnings, "option OPTION");
    }
}

#[test]
#[ignore = "needs Meson"]
fn meson_refuses_an_option_that_it_does_not_know() {
    let project = Project::with_recipe("meson");
    project.add_instance("--set OPTOIN=2");
    project.sandbox.run("compile p").exits(3).says("OPTOIN");
}

#[test]
#[ignore = "needs make"]
fn options_with_no_place_in_the_commands_are_warned_of() {
    let project = Project::new("commands = [['make', 'CC=cc-a', 'OUT=${BUILD_DIR}']]");
    project.add_instance("--set OPTION=1");
    project.sandbox.ok("compile p").says("put ${OPTIONS} in");
}

#[test]
#[ignore = "needs CMake"]
fn the_users_flags_win_over_those_of_a_release_build() {
    let sandbox = Sandbox::new();
    let source = "#ifdef __OPTIMIZE__\n#define TIME FAST\n#else\n#define TIME 9\n#endif";
    sandbox.write("programs/p/main.c", format!("{source}{PRINT_TIME_IN_C}"));
    sandbox.write(
        "programs/p/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)
        project(p C)
        add_executable(main main.c)
        target_compile_definitions(main PRIVATE FAST=${FAST})",
    );
    sandbox.manifest(&format!(
        "env.SPEED = 1
        build = {{ recipe = 'cmake', options = {{ FAST = '${{SPEED}}' }} }}
        [commands.main]
        executable = '${{BUILD_DIR}}/main'
        {LATENCY}"
    ));

    let time_with =
        |flags: &str| primary(&sandbox.json(&format!("run p {flags}")))["mean"].number();
    let times = ["", "--env SPEED=2", "--env CFLAGS=-O0"].map(time_with);
    assert_eq!(times.map(|time| time.to_string()), ["1", "2", "9"]);
}

#[test]
#[ignore = "needs make"]
fn a_sweep_says_when_its_flags_changed_nothing() {
    let project = Project::new(
        "commands = [['make', 'OUT=${BUILD_DIR}']]
        environment = { CC = 'cc-a', CFLAGS = '' }",
    );
    let sandbox = &project.sandbox;
    sandbox.write(
        "s.toml",
        "program = 'p'\nrepetitions = 1\nenv.CFLAGS = ['-DFLAG=1', '-DFLAG=2']",
    );
    let sweep = sandbox.json("sweep s.toml");
    assert_eq!(sweep["points"][1]["metric"]["mean"], 1_000_020.0);
    assert_lacks(&sweep["warnings"].to_string(), "same executables");
    assert_lacks(&sweep["warnings"].to_string(), "changed");

    // A Makefile's own value wins over the environment.
    sandbox.edit("src/Makefile", "OPTION ?=", "CFLAGS = -O2\nOPTION ?=");
    let sweep = sandbox.json("sweep s.toml");
    assert_contains(
        &sweep["warnings"].to_string(),
        "1 point had the same executables",
    );
}

#[test]
fn an_unknown_recipe_is_answered_with_the_nearest() {
    let sandbox = Sandbox::new();
    sandbox.manifest("build.recipe = 'cmak'\ncommands.main.executable = 'true'");
    sandbox
        .run("run p")
        .exits(2)
        .says("program.toml:1")
        .says("did you mean `CMake`");
}
