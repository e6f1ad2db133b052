//! What is recorded of each dispatch, and what is said when that is not possible.

use super::{
    Dispatches, PROFILE_ON_MOCK, calls_of, device_nanoseconds, kernel_metric, on_mock, on_pocl,
    profile_unnoticed, stdout_of,
};
use crate::support::{Json, Sandbox, assert_contains, assert_lacks, primary};
use serde_json::json;

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_linked_program_gets_a_record_of_each_dispatch_and_a_metric_of_each_kernel() {
    let sandbox = on_pocl();

    let run = profile_unnoticed(&sandbox, "profile", "two");

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(13));
    let dispatches = calls_of(&sandbox, &run, "add");
    assert_eq!(dispatches.items().len(), 10);
    let mut nanoseconds = 0;
    for dispatch in dispatches.items() {
        assert_eq!(dispatch["gws"], json!([64]));
        assert_eq!(dispatch["lws"], json!([8]));
        assert_eq!(dispatch["options"], "-DSTEP=2");
        nanoseconds += device_nanoseconds(dispatch);
    }

    let metric = kernel_metric(&run, "add");
    let error_ms = metric["mean"].number() - nanoseconds as f64 / 1e6;
    assert!(error_ms.abs() < 1e-6, "{nanoseconds} ns, but {metric}");
    assert_eq!(metric["primary"], false);
    assert_eq!(metric["kernel"]["gws"], json!([64]));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_profile_says_how_it_was_taken_and_is_shown_as_a_table() {
    let sandbox = on_pocl();

    let run = sandbox.json("profile ./client two");

    assert_eq!(run["mode"], "profile");
    assert_eq!(run["program"], "client");
    assert_eq!(primary(&run)["note"], "taken with the profiler on");
    assert_eq!(run["profile"]["build_options"]["add"], json!(["-DSTEP=2"]));
    assert_contains(run["machine"]["opencl"]["platform"].text(), "Portable");
    sandbox
        .ok("results show")
        .says("group_size")
        .says("Share")
        .says("1 build")
        .says("between kernels")
        .says("512 B");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn times_are_the_ones_that_the_program_reads_itself() {
    let sandbox = on_pocl();

    let run = sandbox.json("profile ./client own-times");

    let times = &calls_of(&sandbox, &run, "add")[0]["profiling"];
    assert_eq!(
        stdout_of(&sandbox, &run),
        format!("{} {}", times["start"], times["end"])
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn every_dispatch_is_timed_or_counted_however_the_program_ends() {
    let sandbox = on_pocl();

    for (scenario, code) in [("_exit", 0), ("killed", 1)] {
        let run = sandbox.json_exiting(code, &format!("profile ./client {scenario} 2000"));

        assert_eq!(
            Dispatches::of(&run),
            Dispatches::one_untimed(2001),
            "{scenario}"
        );
        let warning = run["warnings"][0].text();
        assert!(
            warning.starts_with("1 of 2001 dispatches could not be timed"),
            "{warning}"
        );
        assert!(kernel_metric(&run, "add")["note"].is_string(), "{run:#}");
    }
    sandbox
        .ok("results show")
        .says("Untimed")
        .says("unknown, because");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_kernel_with_an_untimed_dispatch_is_neither_compared_nor_tracked() {
    let sandbox = on_pocl();
    sandbox.ok("profile --name whole --repetitions 2 ./client two");
    sandbox.ok("profile --repetitions 2 ./client _exit");

    let comparison = sandbox
        .ok("compare whole --json")
        .says("not timed: add")
        .json();
    let export = sandbox.ok("results export --to bencher");

    assert_lacks(&comparison["comparisons"].each("name").to_string(), "add");
    assert_lacks(&export.stdout, "add");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_profile_in_which_nothing_was_timed_fails() {
    let run = on_pocl().json_exiting(1, "profile ./client never-waits");

    assert_eq!(Dispatches::of(&run), Dispatches::one_untimed(1));
    assert_eq!(run["diagnoses"][0]["code"], "no-times");
    assert_eq!(run["metrics"], json!([]));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn eight_threads_on_nine_queues_are_counted_exactly() {
    let run = on_pocl().json("profile ./client threads 1500");

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(12_000));
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn memory_does_not_grow_with_the_dispatches() {
    let sandbox = on_mock();

    let few = peak_kilobytes(&sandbox, 1_000);
    let many = peak_kilobytes(&sandbox, 100_000);

    // Keeping just the number and the event of each dispatch would take 1,600 kB.
    assert!(many < few + 800, "{few} kB, then {many} kB");
}

fn peak_kilobytes(sandbox: &Sandbox, dispatches: u32) -> u64 {
    // A process's peak starts at its parent's size. armbench's would hide the client's, so a shell
    // is the parent, and the `exit` keeps it from replacing itself.
    let script = format!("./client measure {dispatches}; exit $?");
    let run = sandbox.json(&format!("{PROFILE_ON_MOCK} -- sh -c '{script}'"));

    let printed = stdout_of(sandbox, &run);
    let (_, peak) = printed.split_once(", ").unwrap();
    peak.trim_end_matches(" kB").parse().unwrap()
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn hidden_buffers_and_flat_images_are_recorded_as_what_they_are() {
    const CL_MEM_READ_WRITE: u32 = 1;
    const CL_MEM_HOST_WRITE_ONLY: u32 = 1 << 7;
    const CL_MEM_HOST_NO_ACCESS: u32 = 1 << 9;
    const CL_MEM_OBJECT_IMAGE2D: u32 = 0x10f1;
    const CL_MEM_OBJECT_IMAGE1D: u32 = 0x10f4;
    const BYTES_EACH: u64 = 256;
    let sandbox = on_pocl();

    let run = profile_unnoticed(&sandbox, "profile", "memory");

    assert_eq!(stdout_of(&sandbox, &run).lines().last(), Some("value 60"));
    assert_eq!(
        calls_of(&sandbox, &run, "clCreateBuffer").each("flags"),
        json!([
            CL_MEM_READ_WRITE,
            CL_MEM_HOST_NO_ACCESS,
            CL_MEM_HOST_WRITE_ONLY
        ])
    );
    assert_eq!(
        calls_of(&sandbox, &run, "clCreateImage").each("memory_type"),
        json!([CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D])
    );
    let profile = &run["repetitions"][0]["profile"];
    for (work, calls, objects) in [("transfers", 6, 6), ("maps", 2, 1), ("allocations", 5, 5)] {
        assert_eq!(profile[work]["calls"], calls, "{work}");
        assert_eq!(profile[work]["bytes"], objects * BYTES_EACH, "{work}");
    }
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn the_span_and_the_idle_time_come_from_the_drivers_timestamps() {
    let run = on_mock().json(&format!("{PROFILE_ON_MOCK} ./client plain 8"));

    let profile = &run["repetitions"][0]["profile"];
    assert_eq!(profile["span_ms"], 0.0115);
    assert_eq!(profile["idle_ms"], 0.0035);
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn impossible_timestamps_are_flagged_and_left_out() {
    let sandbox = on_mock();

    let run = sandbox.json(&format!(
        "{PROFILE_ON_MOCK} --env MOCK=stamps ./client plain 8"
    ));

    assert_eq!(
        Dispatches::of(&run),
        Dispatches {
            total: 8,
            untimed: 6
        }
    );
    assert_eq!(kernel_metric(&run, "add")["mean"], 0.002);
    assert_eq!(
        calls_of(&sandbox, &run, "add")[0]["untimed"],
        "the driver gave impossible timestamps"
    );
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_driver_without_timestamps_fails_the_profile_but_not_the_program() {
    let output = on_mock().run(&format!(
        "{PROFILE_ON_MOCK} --env MOCK=no-profiling ./client"
    ));

    output.exits(1).says("value 0").says("gave no timestamps");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_reused_handle_has_its_new_name_and_a_pause_is_idle_time() {
    let sandbox = on_pocl();

    let run = sandbox.json("profile ./client reused");

    assert_eq!(calls_of(&sandbox, &run, "add").items().len(), 10);
    assert_eq!(calls_of(&sandbox, &run, "group_size").items().len(), 3);
    // The client sleeps for this long between its two kernels, and a sleep never ends early.
    let idle_ms = run["repetitions"][0]["profile"]["idle_ms"].number();
    assert!(idle_ms >= 200.0, "idle for {idle_ms} ms");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn kernels_in_a_command_buffer_are_said_to_be_missing() {
    let run = profile_unnoticed(&on_pocl(), "profile", "command-buffer");

    assert_eq!(
        run["warnings"],
        json!(["1 command buffer ran, and the kernels in them are not in the profile"])
    );
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_log_that_cannot_be_written_fails_the_run() {
    let sandbox = on_mock();
    sandbox.script(
        "limited",
        "trap '' XFSZ; ulimit -f 300; exec ./client plain 9000",
    );

    let run = sandbox.json_exiting(1, &format!("{PROFILE_ON_MOCK} ./limited"));

    assert_eq!(run["diagnoses"][0]["code"], "profile-incomplete");
    assert_eq!(run["metrics"], json!([]));
}
