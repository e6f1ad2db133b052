//! The manual's commands that need ArmCL.

use crate::support::{Json, assert_contains};
use crate::{built, with_driver};

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_manuals_commands_work() {
    let driver = built().json("instance show armcl-here")["opencl_library"].to_string();
    let sandbox = with_driver(&driver);

    // The walk-through patches its instance, so this one has a copy of the kernels' sources.
    let source = built().json("instance show armcl-here")["path"]
        .text()
        .to_owned();
    for part in [
        "SConscript",
        "SConstruct",
        "arm_compute",
        "include",
        "support",
        "utils",
    ] {
        sandbox.link(&format!("acl/{part}"), &format!("{source}/{part}"));
    }
    sandbox.tool("cp", &["-r", &format!("{source}/src"), "acl"]);
    sandbox.link("ComputeLibrary-patched", "acl");
    // Two more builds would take too long, so both instances are this one.
    for name in ["old", "new"] {
        sandbox.ok(&format!(
            "instance add armcl --prebuilt acl --name {name} --opencl-library {driver}"
        ));
    }
    sandbox.ok("instance use old");
    sandbox
        .follow("armcl", "docs/how-to/opencl.md")
        .says("overridden in");
    sandbox
        .follow("armcl", "docs/how-to/check-outputs.md")
        .says("Output error");
    sandbox.follow("armcl", "README.md");
    let output = sandbox.follow("armcl", "docs/how-to/kernel.md");

    println!("{}", output.stdout);
    output
        .says("agrees with the original on seeded data")
        .says("is faster than the original")
        .says("patching file src/core/CL/cl_kernels/common/gemm.cl")
        .says("output-1.npy equals the baseline's")
        .says(" tried");
    assert_contains(
        &sandbox.read("report.html").replace("<wbr>", ""),
        "gemm_mm_reshaped_lhs_nt_rhs_t",
    );
}
