//! How the profiler gets between a program and its driver.

use super::{Dispatches, PROFILE_ON_MOCK, calls_of, kernel_metric, on_mock, on_pocl, stdout_of};
use crate::support::{
    BINARY, Json, LINKED_TO_LOADER, Sandbox, assert_contains, assert_lacks, diagnosis_codes,
    system_loader,
};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::Path;

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_program_that_opens_the_loader_by_name_is_seen() {
    let sandbox = Sandbox::new();
    for library in ["libOpenCL.so.1", "libOpenCL.so"] {
        sandbox.compile_opencl("client.c", "client", &format!(r#"-DLIBRARY="{library}""#));

        let run = sandbox.json("profile -- ./client");

        assert_eq!(Dispatches::of(&run), Dispatches::all_timed(10), "{library}");
    }
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_program_that_passes_the_forwarder_by_gets_the_advice_that_works() {
    let sandbox = Sandbox::new();
    let loader = system_loader();
    let loader_folder = Path::new(&loader).parent().unwrap().display();
    sandbox.link("mali/libmali.so", &loader);
    let by_path = format!(r#"-DLIBRARY="{loader}""#);
    let by_rpath = format!("{LINKED_TO_LOADER} -Wl,--disable-new-dtags,-rpath,{loader_folder}");
    let profile = "profile --env LD_LIBRARY_PATH=mali";

    for (compiler_flags, advice) in [
        (by_path.as_str(), "--intercept layer"),
        (by_rpath.as_str(), "--intercept preload"),
        (r#"-DLIBRARY="libmali.so""#, "--intercept mali"),
    ] {
        sandbox.compile_opencl("client.c", "client", compiler_flags);

        let unseen = sandbox.run(&format!("{profile} -- ./client")).exits(1);
        let seen = sandbox.json(&format!("{profile} {advice} -- ./client"));

        assert_lacks(&unseen.stderr, "Share");
        unseen
            .says("saw no dispatch, and no OpenCL call")
            .says(advice);
        assert_eq!(Dispatches::of(&seen), Dispatches::all_timed(10), "{advice}");
    }
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_child_that_escapes_the_profiler_is_named_beside_those_that_do_not() {
    let sandbox = on_pocl();
    sandbox.tool("cp", &["client", "escaper"]);
    let preload = format!("LD_PRELOAD={}", system_loader());

    for change in ["-i PATH=$PATH", "LD_LIBRARY_PATH=/absent", &preload] {
        // So many dispatches keep the child alive for hundreds of looks.
        let script = format!("./client; env {change} ./escaper plain 200000; env -i sleep 0.1");
        sandbox.script("wrapper", &script);

        let run = sandbox.json("profile -- ./wrapper");

        assert_eq!(Dispatches::of(&run), Dispatches::all_timed(10), "{change}");
        let warnings = run["warnings"].items().iter().map(Json::text);
        let escapes: Vec<&str> = warnings
            .filter(|text| text.contains("past the profiler"))
            .collect();
        assert_eq!(escapes.len(), 1, "{change}: {escapes:?}");
        assert_contains(escapes[0], "`escaper`");
    }
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn the_driver_is_the_one_that_the_program_would_have_found() {
    let sandbox = on_mock();
    let with_runpath = r#"-DLIBRARY="libOpenCL.so" -Wl,--enable-new-dtags,-rpath,$ORIGIN/driver"#;
    sandbox.compile_opencl("client.c", "bundled", with_runpath);
    sandbox.script(
        "wrapper",
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/driver exec ./client",
    );

    for arguments in [
        "-- ./bundled",
        "-- ./wrapper",
        "--opencl-library driver/libOpenCL.so -- ./client",
    ] {
        let run = sandbox.json(&format!("profile {arguments}"));

        let library = run["machine"]["opencl"]["library"].text();
        assert!(
            library.ends_with("driver/libOpenCL.so"),
            "{arguments} used {library}"
        );
    }
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_driver_that_does_not_load_is_an_error() {
    let sandbox = on_mock();
    sandbox.write("empty.so", "");

    let output = sandbox.run("profile --opencl-library empty.so ./client");

    output.exits(1).says("no OpenCL library to forward to");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_program_that_enqueues_no_kernel_is_an_error() {
    let output = on_pocl().run("profile ./client nothing");

    output
        .exits(1)
        .says("called OpenCL, but enqueued no kernel");
}

#[test]
fn a_program_that_fails_is_not_also_blamed_for_its_empty_profile() {
    let run = Sandbox::new().json_exiting(1, "profile false");

    assert_eq!(diagnosis_codes(&run), json!(["exit-code"]));
}

#[test]
fn a_program_in_the_current_folder_needs_its_path() {
    let sandbox = Sandbox::new();
    sandbox.script("client", "");

    sandbox.run("profile client").exits(2).says("./client");
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn child_processes_are_profiled() {
    let sandbox = on_mock();
    let script = "./client plain 3 & ./client fork 5; wait; exec ./client plain 1";

    let run = sandbox.json(&format!("{PROFILE_ON_MOCK} -- sh -c '{script}'"));

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(14));
    let pids = calls_of(&sandbox, &run, "add").each("pid");
    let distinct: HashSet<_> = pids.items().iter().collect();
    assert_eq!(distinct.len(), 4, "{pids}");
}

#[test]
fn a_program_of_another_word_size_is_told_how_to_get_its_forwarder() {
    const ARM32_ELF_HEADER: &[u8] = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x28\0";
    let sandbox = Sandbox::new();
    sandbox.write("arm32", ARM32_ELF_HEADER);
    sandbox.set_mode("arm32", 0o755);

    let output = sandbox.run("profile ./arm32");

    output
        .exits(2)
        .says("32-bit Arm program")
        .says("target build-agent armv7-unknown-linux-gnueabihf");
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn the_forwarder_can_come_from_another_armbench_but_not_from_any_program() {
    let sandbox = on_mock();

    let refused = sandbox.run("profile --forwarder client ./client");
    let run = sandbox.json(&format!(
        "{PROFILE_ON_MOCK} --forwarder '{BINARY}' ./client"
    ));

    refused.exits(2).says("neither a dynamic build of armbench");
    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(10));
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_bare_command_keeps_its_folder_its_input_and_its_words() {
    let sandbox = on_mock();
    sandbox.write("input", "4\n");
    sandbox.script(
        "wrapper",
        r#"read -r count; printf '%s\n' "$@"; exec ./client plain "$count""#,
    );
    let line = format!("{PROFILE_ON_MOCK} --json ./wrapper --a_b '${{X}} $$' @f");

    let run = sandbox
        .run_reading(&sandbox.path("input"), &line)
        .exits(0)
        .json();

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(4));
    assert_eq!(stdout_of(&sandbox, &run), "--a_b\n${X} $$\n@f\nvalue 0");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_manifests_command_is_profiled_in_each_repetition() {
    let sandbox = on_pocl();
    sandbox.program("exec $ROOT/client two", "");

    let profiled = sandbox.json("benchmark p --profile --repetitions 3");
    let plain = sandbox.json("run p");

    assert_eq!(kernel_metric(&profiled, "add")["counted"], json!([0, 1, 2]));
    assert_eq!(profiled["env"], json!({ "ROOT": sandbox.root }));
    assert_eq!(plain["profile"], Value::Null);
}
