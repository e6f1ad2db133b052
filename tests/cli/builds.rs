//! Builds, most of them with the real SCons on a tiny tree that is laid out like ArmCL's.

use crate::support::programs::WAIT_FOR_RELEASE;
use crate::support::{Json, Sandbox, assert_contains, finish, read_until};
use serde_json::Value;

const COMPILE: &str = "compile --cmd-key help-benchmark";
const RUN: &str = "run --cmd-key help-benchmark";
const BENCHMARK: &str = "benchmark --cmd-key help-benchmark";

/// Holds the instance `a`, which is not built yet.
fn with_instance() -> Sandbox {
    let sandbox = Sandbox::new().with_source_tree();
    sandbox.ok("instance add armcl --source acl --name a");
    sandbox
}

fn with_built_instance() -> Sandbox {
    let sandbox = with_instance();
    sandbox.ok(COMPILE);
    sandbox
}

/// The arguments of each build that SCons has made.
fn scons_starts(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.read("scons-starts");
    log.lines().map(str::to_owned).collect()
}

/// Compiles, and returns why a build was needed.
#[track_caller]
fn reason_to_build(sandbox: &Sandbox, flags: &str) -> Value {
    let answer = sandbox.json(&format!("{COMPILE} {flags}"));
    answer["builds"][0]["reason"].clone()
}

#[test]
#[ignore = "needs SCons and g++"]
fn scons_starts_only_when_something_changed() {
    let sandbox = with_instance();

    assert_eq!(reason_to_build(&sandbox, ""), "first build");
    assert_eq!(reason_to_build(&sandbox, "-j 1"), Value::Null);
    sandbox.assert_absent("home/builds/a/build/tests/arm_compute_validation");

    sandbox.edit("acl/main.cpp", "debug", "DEBUG");
    assert_eq!(reason_to_build(&sandbox, ""), "the source changed");

    assert_eq!(
        reason_to_build(&sandbox, "--env.DEBUG=1 --env.J=3"),
        "options changed (debug: 0 to 1)"
    );
    let arguments = &scons_starts(&sandbox)[2];
    assert!(arguments.starts_with("-j3 "), "{arguments}");
    assert_contains(arguments, " debug=1 ");
    assert_a_run_takes_the_debug_build_as_it_is(&sandbox);

    sandbox.remove("home/builds/a/build/tests/arm_compute_benchmark");
    assert_eq!(
        reason_to_build(&sandbox, "--env.DEBUG=1"),
        "tests/arm_compute_benchmark is not built yet"
    );

    assert_eq!(reason_to_build(&sandbox, "--clean"), "--clean");
    assert_eq!(scons_starts(&sandbox).len(), 5);
}

fn assert_a_run_takes_the_debug_build_as_it_is(sandbox: &Sandbox) {
    let output = sandbox.ok(&format!("{RUN} --json"));

    let run = output
        .says("DEBUG=1")
        .says("although options changed")
        .json();
    assert_eq!(run["instance"]["options"]["debug"], "1");
    let compiler = run["instance"]["compiler"].text();
    assert!(compiler.starts_with("g++ "), "{compiler}");
}

#[test]
#[ignore = "needs SCons and g++"]
fn benchmark_builds_and_run_does_not() {
    let sandbox = with_instance();

    sandbox
        .run(RUN)
        .exits(2)
        .says("armbench compile test-armcl-opencl --cmd-key=help-benchmark --instance=a");
    sandbox.run(&format!("{BENCHMARK} --no-compile")).exits(2);
    sandbox.ok(BENCHMARK);

    sandbox.write("acl/main.cpp", "broken");
    sandbox
        .ok(&format!("{BENCHMARK} --no-compile"))
        .says("the source changed");
    assert_eq!(scons_starts(&sandbox).len(), 1);
}

#[test]
#[ignore = "needs SCons and g++"]
fn an_executable_from_before_a_change_is_not_run_as_current() {
    let sandbox = with_built_instance();

    sandbox.ok("compile --cmd-key help-validation --env DEBUG=1");

    sandbox
        .run(RUN)
        .exits(2)
        .says("not part of the last whole build");
}

#[test]
#[ignore = "needs SCons and g++"]
fn a_failed_build_shows_its_first_error_and_leaves_nothing_to_run() {
    let sandbox = with_built_instance();
    sandbox.write(
        "acl/main.cpp",
        "int a = first_mistake;\nint b = second_mistake;\n",
    );

    let output = sandbox.run(BENCHMARK).exits(3);

    output
        .says("main.cpp:1:9: error")
        .says("build.log")
        .never_says("second_mistake");
    assert_contains(&sandbox.read("home/builds/a/build.log"), "second_mistake");
    sandbox.run(RUN).exits(2);
}

#[test]
#[ignore = "needs SCons and g++"]
fn mistakes_are_found_before_the_build() {
    let sandbox = with_instance();
    sandbox.write("file", "");

    for (flags, code) in [
        ("--env FILTER=a(b", 2),
        ("--env INSTRUMENTS=ALL", 2),
        ("--results-dir file/x", 2),
        ("--require-pinned", 4),
        ("--env J=x", 2),
    ] {
        sandbox
            .run(&format!("benchmark --cmd-key run-benchmark {flags}"))
            .exits(code);
    }
    sandbox
        .run("benchmark --cmd-key benchmark-opencl-alexnet")
        .exits(2)
        .says("v19.11")
        .says("armcl-example --env GRAPH=alexnet");

    sandbox.assert_absent("scons-starts");
}

#[test]
#[ignore = "needs SCons and g++"]
fn compile_says_what_the_tree_lacks_and_builds_the_rest() {
    let output = with_instance().ok("compile --env.TIMERS=0");

    output
        .says("no build option `timers`")
        .says("not building for benchmark-opencl-alexnet")
        .says("3 executables");
}

#[test]
#[ignore = "needs SCons and g++"]
fn instances_of_one_tree_live_side_by_side() {
    let sandbox = with_instance();
    sandbox.ok("instance add armcl --source acl --name b --set debug=1");

    sandbox.run(COMPILE).exits(2).says("Which instance");
    sandbox.ok(&format!("{COMPILE} --instance a"));
    sandbox
        .ok(&format!("{BENCHMARK} --instance b --live"))
        .says("debug=1");
    sandbox.ok(RUN).says("debug=0");

    sandbox.ok("instance use b");
    sandbox.ok(RUN).says("debug=1");
    sandbox.assert_absent("acl/build");
}

#[test]
#[ignore = "needs SCons and g++"]
fn the_32_bit_program_has_its_own_build_and_refuses_a_64_bit_one() {
    let sandbox = with_instance();

    sandbox.ok("compile test-armcl-opencl-arm32 --cmd-key help-benchmark");

    let arguments = &scons_starts(&sandbox)[0];
    assert_contains(arguments, " arch=armv7a");
    assert_contains(arguments, "/build-32 ");
    // The tiny tree ignores `arch`.
    sandbox
        .run("run test-armcl-opencl-arm32 --cmd-key help-benchmark")
        .exits(2)
        .says("is a 64-bit program");
}

#[test]
#[ignore = "needs SCons and g++"]
fn an_old_tree_builds_under_its_own_build_folder() {
    let sandbox = Sandbox::new().with_source_tree_of_2018();
    sandbox.ok("instance add armcl --source acl --name old");

    sandbox.ok(&format!("{BENCHMARK} --repetitions 1"));

    sandbox.assert_exists("acl/build/armbench-old/tests/arm_compute_benchmark");
    sandbox.ok(COMPILE).says("up to date");
}

#[test]
#[ignore = "needs SCons and g++"]
fn a_build_waits_for_a_running_program() {
    let sandbox = with_built_instance();
    let root = sandbox.root_text();
    let hold = format!("ROOT={root}; echo > $ROOT/started; {WAIT_FOR_RELEASE}");
    let running = sandbox.spawn(&format!("{RUN} --env 'HOLD={hold}'"));
    sandbox.wait_for_file("started");

    let impatient = sandbox.run(&format!("{COMPILE} --clean --no-wait"));
    impatient.exits(4).says(&format!("pid {}", running.id()));

    let mut building = sandbox.spawn(&format!("{COMPILE} --clean"));
    let first_line = read_until(building.stderr.as_mut(), "\n");
    assert!(first_line.starts_with("note: waiting"), "{first_line}");
    assert_eq!(scons_starts(&sandbox).len(), 1);

    sandbox.release();
    finish(running).exits(0);
    finish(building).exits(0);
}

#[test]
#[ignore = "needs SCons and g++"]
fn a_terminal_shows_the_steps_and_the_time_left() {
    let output = with_instance().run_on_terminal("compile", "");

    output.exits(0).says("/4 steps").says("left");
}

#[test]
fn a_build_that_hangs_is_ended() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "build.commands = [['sleep', '300']]
        commands.c.executable = 'true'",
    );

    sandbox
        .run("compile p --compile_timeout=0.2")
        .exits(3)
        .says("did not finish");
}

#[test]
fn a_build_that_makes_no_executable_fails() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "build.commands = [['true']]
        commands.c.executable = '${BUILD_DIR}/x'",
    );

    sandbox.run("compile p").exits(3).says("did not make");
}
