//! ArmCL 24.11, built by SCons and run on real OpenCL drivers. `scripts/test.sh --full` sets it up.
//!
//! The tests share one build, and run one at a time in the order of their names. Some use a graph
//! that an earlier one has built.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod faults;
mod interruptions;
mod profiling;
mod seeded_edits;
mod seeded_graphs;
mod walkthrough;

use support::{Json, Sandbox};

const SOFTMAX: &str = r"'--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall'";

/// A sandbox whose home holds the instance `armcl-here`, built.
fn built() -> Sandbox {
    let home = std::env::var_os("ARMCL_TEST_HOME");
    let mut sandbox = Sandbox::new();
    sandbox.home = home
        .expect("run these tests with scripts/test.sh --full")
        .into();
    sandbox.ok("compile --instance armcl-here");
    sandbox
}

/// The same build as a prebuilt instance in `acl/`, with another driver.
fn with_driver(driver: &str) -> Sandbox {
    let instance = built().json("instance show armcl-here");

    let sandbox = Sandbox::new();
    sandbox.link("acl/build", instance["build_dir"].text());
    sandbox.write("not-a-library.so", "");
    sandbox.ok(&format!(
        "instance add armcl --prebuilt acl --opencl-library {driver}"
    ));
    sandbox
}
