//! Versions of ArmCL that no test can install. Each stand-in has the files that tell its version's ways.

use crate::support::{Sandbox, armcl, assert_contains, assert_lacks, fixture};

pub(super) const BENCHMARKS: (&str, &str) = ("tests/benchmark_examples/RunExample.cpp", "");
const O3_AMONG_C_FLAGS: (&str, &str) = ("SConstruct", "env.Append(CCFLAGS = ['-O3'])");
const NPY_WITHOUT_ITERATOR: (&str, &str) = ("include/libnpy/npy.hpp", "#include <vector>");

/// Notes its arguments, and makes the files that it is asked for.
const SCONS: &str = r#"printf '%s\n' "$@" > "${0%/*}/../scons-arguments"
for word; do case $word in /*) mkdir -p "${word%/*}"; : > "$word";; esac; done"#;

/// Has an instance of this version in `acl/`, and a stand-in for SCons.
pub(super) fn with_source(version: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("bin/scons", SCONS);
    sandbox.write("acl/SConstruct", "");
    sandbox.write("acl/SConscript", format!(r#"VERSION = "{version}""#));
    sandbox.write("acl/examples/graph_mobilenet.cpp", "");
    sandbox.write("acl/examples/graph_lenet.cpp", "");
    for (name, text) in files {
        sandbox.write(&format!("acl/{name}"), text);
    }
    sandbox.ok("instance add armcl --source acl");
    sandbox
}

fn scons_arguments(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.ok(&format!("compile armcl-graph {flags}"));
    sandbox.read("scons-arguments")
}

#[test]
fn an_optimisation_flag_wins_over_armcls_own_in_every_version() {
    let flags = "--env 'EXTRA_CXX_FLAGS=-O1 -g -O2'";

    let new = scons_arguments(
        &with_source("v25.03", &[BENCHMARKS, O3_AMONG_C_FLAGS]),
        flags,
    );
    let old = scons_arguments(&with_source("v25.02", &[BENCHMARKS]), flags);

    assert_contains(&new, "\nextra_cc_flags=-O2\n");
    assert_lacks(&old, "extra_cc_flags");
}

#[test]
fn the_users_own_level_for_c_stays() {
    let sandbox = with_source("v52.3.0", &[BENCHMARKS, O3_AMONG_C_FLAGS]);
    sandbox.ok("instance add armcl --source acl --name own --set extra_cxx_flags=-O0 --set extra_cc_flags=-Os");

    assert_contains(
        &scons_arguments(&sandbox, "--instance own"),
        "\nextra_cc_flags=-Os\n",
    );
}

#[test]
fn old_graphs_get_the_header_that_they_forgot() {
    let old = with_source("v20.08", &[BENCHMARKS, NPY_WITHOUT_ITERATOR]);
    let new = with_source("v22.08", &[BENCHMARKS, NPY_WITHOUT_ITERATOR]);

    assert_contains(
        &scons_arguments(&old, "--env EXTRA_CXX_FLAGS=-O0"),
        "flags=-O0 -include iterator",
    );
    assert_lacks(&scons_arguments(&new, ""), "iterator");
}

#[test]
fn build_files_in_python_2_are_explained() {
    let sandbox = with_source("v18.05", &[]);
    sandbox.script(
        "bin/scons",
        "echo \"SyntaxError: Missing parentheses in call to 'print'.\"; exit 2",
    );

    let output = sandbox.run("compile armcl-example");

    output.exits(3).says("SCons 3.1.2 on Python 2.7");
}

#[test]
fn graphs_that_need_both_backends_are_refused_before_the_build() {
    let sandbox = with_source("v18.03", &[]);

    let output = sandbox.run("compile armcl-example --env NEON=0");

    output.exits(2).says("both neon=1 and opencl=1");
    sandbox.assert_absent("scons-arguments");
}

#[test]
fn the_hint_for_an_old_tree_names_a_command_that_works() {
    let sandbox = with_source("v18.11", &[]);

    sandbox
        .run("benchmark armcl-graph --env GRAPH=lenet")
        .exits(2)
        .says("armcl-example --env GRAPH=lenet");

    sandbox.ok("compile armcl-example --env GRAPH=lenet");
    assert_contains(&sandbox.read("scons-arguments"), "examples/graph_lenet");
}

#[test]
fn the_plain_example_runs_in_either_dialect() {
    for (version, argument) in [("v18.05", "1"), ("v24.11", "--target=CL")] {
        let run = armcl::prebuilt(version).json("run armcl-example");

        assert_eq!(run["argv"][1], argument);
    }
}

#[test]
fn a_tuner_that_the_graphs_do_not_know_is_refused() {
    let sandbox = armcl::prebuilt("v18.01");
    sandbox.write("acl/arm_compute/runtime/CL/CLTuner.h", "");

    let output = sandbox.run("run --cmd-key run-opencl-alexnet --env ARGS=2");

    output.exits(2).says("have no tuner");
}

#[test]
fn an_old_version_and_not_the_driver_is_blamed_for_opencl_3() {
    for (version, cure) in [
        ("v22.05", "ArmCL v22.08 or later"),
        ("v22.08", "use a driver with"),
    ] {
        let sandbox = armcl::prebuilt(version);
        sandbox.write("log", "Non uniform workgroup size is not supported!!\n");

        sandbox
            .run("run --cmd-key benchmark-opencl-alexnet")
            .exits(1)
            .says(cure);
    }
}

#[test]
fn a_cmake_build_has_no_opencl_and_its_suites_at_the_top() {
    let sandbox = armcl::with_validation_suite();
    sandbox.write("acl/build/CMakeCache.txt", "");
    sandbox.rename(
        "acl/build/tests/arm_compute_validation",
        "acl/build/arm_compute_validation",
    );

    sandbox
        .run("run --cmd-key run-opencl-alexnet")
        .exits(2)
        .says("opencl=0");
    let run = sandbox.json("run --cmd-key run-validation");

    assert_eq!(run["counts"]["passed"], 12);
    assert!(run["machine"]["opencl"].is_null());
}

#[test]
fn fp16_on_neon_names_the_option_before_any_build() {
    let sandbox = with_source("v24.11", &[BENCHMARKS]);

    let output = sandbox.run(
        "benchmark armcl-graph --env BACKEND=neon --env TYPE=F16 --env ARCH=arm64-v8a --env NEON=1",
    );

    output.exits(2).says("--set multi_isa=1");
    sandbox.assert_absent("scons-arguments");
}

/// Fails as a real build would without what its version needs. The graph takes as long as `delay` says.
const PICKY_SCONS: &str = r#"case $(cat SConscript)$* in
  *v20.08*"-include iterator"* | *v25.03*extra_cc_flags=-O0*) ;;
  *v20.08* | *v25.03* | *extra_cc_flags*) exit 2 ;;
esac
for word; do case $word in /*)
  mkdir -p "${word%/*}"
  printf '#!/bin/sh\nsleep %s; cat %s' "$(cat delay)" "${0%/*}/../log" > "$word"
  chmod +x "$word";;
esac; done"#;

#[test]
#[ignore = "needs git"]
fn a_bisection_builds_each_commit_as_its_version_needs() {
    let sandbox = with_source("v20.08", &[NPY_WITHOUT_ITERATOR, ("delay", "0.02")]);
    sandbox.script("bin/scons", PICKY_SCONS);
    sandbox.link(
        "log",
        fixture("armcl/plain-squeezenet.log").to_str().unwrap(),
    );
    let git = |words: &[&str]| {
        let settings = ["-C", "acl", "-c", "user.name=a", "-c", "user.email=a@b"];
        sandbox.tool("git", &[&settings, words].concat())
    };
    let commit = |file: &str, text: &str| {
        sandbox.write(&format!("acl/{file}"), text);
        git(&["add", "."]);
        git(&["commit", "-qm", file]);
        git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    git(&["init", "-q"]);
    let good = commit("notes", "");
    commit("SConscript", r#"VERSION = "v24.11""#);
    let culprit = commit("delay", "0.3");
    sandbox.write("acl/SConscript", r#"VERSION = "v25.03""#);
    commit(O3_AMONG_C_FLAGS.0, O3_AMONG_C_FLAGS.1);

    let bisection = sandbox.json(&format!(
        "bisect armcl-example --good {good} --bad HEAD --env EXTRA_CXX_FLAGS=-O0"
    ));

    assert_eq!(bisection["first_bad"], culprit);
    assert_lacks(&bisection["steps"].to_string(), "skipped");
}
