//! The real SCons on a tiny tree that is laid out like ArmCL.

use crate::support::*;
use serde_json::json;

const SCONSTRUCT: &str = r#"
import os
vars = Variables()
vars.AddVariables(
    BoolVariable("debug", "", False),
    ("extra_cxx_flags", "", ""),
    ("build_dir", "", "."),
    ("arch", "", ""),
)
env = Environment(variables=vars, ENV=os.environ, CXX=os.environ.get("CXX", "g++"))
print("CXX", env["CXX"])
if not GetOption("no_exec"):
    open("../scons-starts", "a").write(" ".join(os.sys.argv[1:]) + "\n")
env.Append(CXXFLAGS=env["extra_cxx_flags"].split() + ["-DDEBUG=%d" % env["debug"]])
PLACE
"#;
pub(crate) const TODAY: &str = "SConsignFile(env['build_dir'] + '/.scons')\nSConscript('SConscript', variant_dir=env['build_dir'], duplicate=0, exports='env')";
const IN_2018: &str = "SConscript('SConscript', variant_dir='#build/%s' % env['build_dir'], duplicate=0, exports='env')";
const SCONSCRIPT: &str = "VERSION = \"v24.11\"\nImport('env')\nmain = env.Object('main.cpp')\n\
    for name in ['tests/arm_compute_benchmark', 'tests/arm_compute_validation', 'examples/graph_alexnet']:\n    env.Program(name, main)\n";
const MAIN: &str = "#include <stdio.h>\n#include <stdlib.h>\nint main() { printf(\"debug=%d\\n\", DEBUG); return getenv(\"HOLD\") ? system(getenv(\"HOLD\")) : 0; }\n";

pub(crate) fn write_tree(sandbox: &Sandbox, place: &str) {
    sandbox.write("acl/SConstruct", SCONSTRUCT.replace("PLACE", place));
    sandbox.write("acl/SConscript", SCONSCRIPT);
    sandbox.write("acl/main.cpp", MAIN);
    sandbox.write("acl/examples/graph_alexnet.cpp", "");
}

pub(crate) fn with_tree() -> Sandbox {
    let sandbox = Sandbox::new();
    write_tree(&sandbox, TODAY);
    sandbox
}

fn with_instance() -> Sandbox {
    let sandbox = with_tree();
    sandbox.ok("instance add armcl --source acl --name a");
    sandbox
}

fn starts(sandbox: &Sandbox) -> Vec<String> {
    std::fs::read_to_string(sandbox.path("scons-starts"))
        .unwrap_or_default()
        .lines()
        .map(Into::into)
        .collect()
}

#[test]
fn scons_starts_only_when_something_changed() {
    let sandbox = with_instance();
    let reason = |more: &str| {
        sandbox.json(&format!("compile --cmd-key help-benchmark {more}"), 0)["builds"][0]["reason"]
            .clone()
    };
    assert_eq!(
        (reason(""), reason("-j 1")),
        (json!("first build"), json!(null))
    );
    assert!(
        !sandbox
            .path("home/builds/a/build/tests/arm_compute_validation")
            .exists()
    );
    sandbox.write("acl/main.cpp", MAIN.replace("debug", "DEBUG"));
    assert_eq!(reason(""), "the source changed");
    assert_eq!(
        reason("--env.DEBUG=1 --env.J=3"),
        "options changed (debug: 0 to 1)"
    );
    assert!(starts(&sandbox)[2].starts_with("-j3 ") && starts(&sandbox)[2].contains(" debug=1 "));
    let run = sandbox
        .run("run --cmd-key help-benchmark --json")
        .exits(0)
        .says("DEBUG=1")
        .says("although options changed")
        .json();
    assert_eq!(run["instance"]["options"]["debug"], "1");
    assert!(
        run["instance"]["compiler"]
            .as_str()
            .unwrap()
            .starts_with("g++ ")
    );
    std::fs::remove_file(sandbox.path("home/builds/a/build/tests/arm_compute_benchmark")).unwrap();
    assert_eq!(
        reason("--env.DEBUG=1"),
        "tests/arm_compute_benchmark is not built yet"
    );
    assert_eq!(reason("--clean"), "--clean");
    assert_eq!(starts(&sandbox).len(), 5);
}

#[test]
fn benchmark_builds_and_run_does_not() {
    let sandbox = with_instance();
    sandbox
        .run("run --cmd-key help-benchmark")
        .exits(2)
        .says("armbench compile test-armcl-opencl --cmd-key=help-benchmark --instance=a");
    sandbox
        .run("benchmark --cmd-key help-benchmark --no-compile")
        .exits(2);
    sandbox.ok("benchmark --cmd-key help-benchmark");
    sandbox.write("acl/main.cpp", "broken");
    sandbox
        .ok("benchmark --cmd-key help-benchmark --no-compile")
        .says("the source changed");
    assert_eq!(starts(&sandbox).len(), 1);
}

#[test]
fn an_executable_from_before_a_change_is_not_run_as_current() {
    let sandbox = with_instance();
    sandbox.ok("compile --cmd-key help-benchmark");
    sandbox.ok("compile --cmd-key help-validation --env DEBUG=1");
    sandbox
        .run("run --cmd-key help-benchmark")
        .exits(2)
        .says("not part of the last whole build");
}

#[test]
fn a_failed_build_shows_its_first_error_and_leaves_nothing_to_run() {
    let sandbox = with_instance();
    sandbox.ok("compile --cmd-key help-benchmark");
    sandbox.write(
        "acl/main.cpp",
        "int a = first_mistake;\nint b = second_mistake;\n",
    );
    let output = sandbox
        .run("benchmark --cmd-key help-benchmark")
        .exits(3)
        .says("main.cpp:1:9: error")
        .says("build.log");
    assert!(
        !output.stderr.contains("second_mistake")
            && sandbox
                .read("home/builds/a/build.log")
                .contains("second_mistake")
    );
    sandbox.run("run --cmd-key help-benchmark").exits(2);
}

#[test]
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
        .says("run-opencl-alexnet");
    assert_eq!(starts(&sandbox), [""; 0]);
    sandbox
        .ok("compile --env.TIMERS=0")
        .says("no build option `timers`")
        .says("not building for benchmark-opencl-alexnet")
        .says("3 executables");
}

#[test]
fn instances_of_one_tree_live_side_by_side() {
    let sandbox = with_instance();
    sandbox.ok("instance add armcl --source acl --name b --set debug=1");
    sandbox
        .run("compile --cmd-key help-benchmark")
        .exits(2)
        .says("Which instance");
    sandbox.ok("compile --cmd-key help-benchmark --instance a");
    sandbox
        .ok("benchmark --cmd-key help-benchmark --instance b --live")
        .says("debug=1");
    sandbox.ok("run --cmd-key help-benchmark").says("debug=0");
    sandbox.ok("instance use b");
    sandbox.ok("run --cmd-key help-benchmark").says("debug=1");
    assert!(!sandbox.path("acl/build").exists());
}

#[test]
fn the_32_bit_program_has_its_own_build_and_refuses_a_64_bit_one() {
    let sandbox = with_instance();
    sandbox.ok("compile test-armcl-opencl-arm32 --cmd-key help-benchmark");
    assert!(
        starts(&sandbox)[0].contains(" arch=armv7a") && starts(&sandbox)[0].contains("/build-32 ")
    );
    sandbox
        .run("run test-armcl-opencl-arm32 --cmd-key help-benchmark")
        .exits(2)
        .says("is a 64-bit program");
}

#[test]
fn an_old_tree_builds_under_its_own_build_folder() {
    let sandbox = Sandbox::new();
    write_tree(&sandbox, IN_2018);
    sandbox.ok("instance add armcl --source acl --name old");
    sandbox.ok("benchmark --cmd-key help-benchmark --repetitions 1");
    assert!(
        sandbox
            .path("acl/build/armbench-old/tests/arm_compute_benchmark")
            .exists()
    );
    sandbox
        .ok("compile --cmd-key help-benchmark")
        .says("up to date");
}

#[test]
fn a_build_waits_for_a_running_program() {
    let sandbox = with_instance();
    sandbox.ok("compile --cmd-key help-benchmark");
    let root = sandbox.root.display();
    let running = sandbox.spawn(&format!(
        "run --cmd-key help-benchmark --env 'HOLD=echo > {root}/in; until [ -e {root}/go ]; do sleep 0.02; done'"
    ));
    sandbox.wait_for_file("in");
    sandbox
        .run("compile --cmd-key help-benchmark --clean --no-wait")
        .exits(4)
        .says(&format!("pid {}", running.id()));
    let mut building = sandbox.spawn("compile --cmd-key help-benchmark --clean");
    let mut said = [0; 13];
    std::io::Read::read_exact(building.stderr.as_mut().unwrap(), &mut said).unwrap();
    assert_eq!((&said, starts(&sandbox).len()), (b"note: waiting", 1));
    sandbox.write("go", "");
    finish(running).exits(0);
    finish(building).exits(0);
}

#[test]
fn a_terminal_shows_the_steps_and_the_time_left() {
    with_instance()
        .on_terminal("compile", "")
        .exits(0)
        .says("/4 steps")
        .says("left");
}

#[test]
fn a_build_that_hangs_is_ended() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/program.toml",
        "build.commands = [['sleep', '300']]\ncommands.c.executable = 'true'",
    );
    sandbox
        .run("compile p --compile_timeout=0.2")
        .exits(3)
        .says("did not finish");
    sandbox.write(
        "programs/p/program.toml",
        "build.commands = [['true']]\ncommands.c.executable = '${BUILD_DIR}/x'",
    );
    sandbox.run("compile p").exits(3).says("did not make");
}
