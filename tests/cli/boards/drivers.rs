//! The ways in which vendors' OpenCL drivers differ.

use crate::support::LINKED_TO_LOADER;
use crate::support::{Json, Sandbox, assert_contains, checkout};

const PROFILE: &str = "profile --env LD_LIBRARY_PATH=$ROOT/driver";

/// Has `driver/NAME`, with a few functions beyond OpenCL's, and the program `caller`.
fn with_vendor_driver(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mock = checkout("tests/opencl/mock.c");
    let flags = format!("-shared -fPIC -DDRIVER {}", mock.display());
    sandbox.compile_opencl("vendor.c", &format!("driver/{name}"), &flags);
    sandbox.compile_opencl("vendor.c", "caller", "");
    sandbox
}

fn profile(sandbox: &Sandbox, words: &str) -> crate::support::Output {
    sandbox.run(&format!(
        "{} {words}",
        PROFILE.replace("$ROOT", sandbox.root_text())
    ))
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_profiled_program_finds_the_drivers_own_functions_and_no_others() {
    let sandbox = with_vendor_driver("libOpenCL.so");

    let output = profile(
        &sandbox,
        "./caller libOpenCL.so clImportMemoryARM clEnqueueRecordingQCOM clEnqueueCommandBufferKHR",
    );

    assert_contains(
        &output.stdout,
        "clImportMemoryARM=7 no clEnqueueRecordingQCOM clEnqueueCommandBufferKHR=0",
    );
    output.says("1 command buffer ran");
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn malis_library_keeps_its_egl_and_is_preferred_to_a_loader() {
    let sandbox = with_vendor_driver("libmali.so");
    sandbox.compile_opencl("client.c", "client", r#"-DLIBRARY="libOpenCL.so.1""#);

    let egl = profile(&sandbox, "--intercept mali ./caller libmali.so eglGetError");
    let client = profile(&sandbox, "--json --intercept mali ./client")
        .exits(0)
        .json();

    assert_contains(&egl.stdout, "eglGetError=8");
    assert_contains(
        client["machine"]["opencl"]["library"].text(),
        "driver/libmali.so",
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_pixels_library_that_exports_no_function_works() {
    let sandbox = Sandbox::new().with_client();
    let loader = crate::support::system_loader();
    sandbox.compile_opencl(
        "vendor.c",
        "pixel.so",
        &format!(r#"-shared -fPIC -DPIXEL="{loader}""#),
    );
    sandbox.write("s.cltb", "a = buffer(int(3))\nexpect a int(3)");
    let library = format!("--opencl-library {}", sandbox.path("pixel.so").display());

    sandbox.ok(&format!("cl s.cltb {library}"));
    let run = sandbox.json(&format!("profile {library} ./client"));

    assert_eq!(run["repetitions"][0]["profile"]["dispatches"], 10);
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn without_profiling_queues_the_hosts_clock_is_used_and_named() {
    let sandbox = Sandbox::new();
    let flags = format!("-shared -fPIC -Wl,--no-as-needed {LINKED_TO_LOADER}");
    sandbox.compile_opencl("no-profiling.c", "plain.so", &flags);
    let library = sandbox.path("plain.so");
    sandbox.write(
        "s.cltb",
        "k = kernel(program(\"kernel void add(global int *a) { a[0] += 2; }\"), add)
        a = buffer(int(3))
        time k((1), a)
        expect a int(5)",
    );

    sandbox
        .ok(&format!("cl s.cltb --opencl-library {}", library.display()))
        .says("timed by the host's clock")
        .says("median");
    let run = sandbox.json(&format!(
        "run opencl-probe --cmd-key latency --env BUDGET=10ms -- --opencl-library {}",
        library.display()
    ));

    assert_contains(&run["warnings"].to_string(), "timed by the host's clock");
    let names = run["metrics"].each("name").to_string();
    assert!(
        names.contains("round trip") && !names.contains("queued"),
        "{names}"
    );
}
