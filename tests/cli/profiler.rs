//! The profiler, on PoCL and, for a driver's faults, on a mock.
//! `tests/opencl/client.c` has the scenarios.

use crate::support::{
    BINARY, Json, LINKED_TO_LOADER, Sandbox, assert_contains, assert_lacks, diagnosis_codes,
    primary, system_loader,
};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

const PROFILE_ON_MOCK: &str = "profile --env LD_LIBRARY_PATH=driver";

fn on_pocl() -> Sandbox {
    Sandbox::new().with_client()
}

fn on_mock() -> Sandbox {
    Sandbox::new().with_client_and_mock_driver()
}

/// How many dispatches the profiler saw in a run's first repetition.
#[derive(Debug, PartialEq)]
struct Dispatches {
    total: u64,
    untimed: u64,
}

impl Dispatches {
    fn of(run: &Value) -> Self {
        let profile = &run["repetitions"][0]["profile"];
        Self {
            total: profile["dispatches"].integer(),
            untimed: profile["untimed"].integer(),
        }
    }

    fn all_timed(total: u64) -> Self {
        Self { total, untimed: 0 }
    }

    fn one_untimed(total: u64) -> Self {
        Self { total, untimed: 1 }
    }
}

/// The list of the recorded calls of an OpenCL function, or of the dispatches of a kernel.
fn calls_of(sandbox: &Sandbox, run: &Value, name: &str) -> Value {
    let quoted = format!("\"{name}\"");
    let log = sandbox.read_in_run(run, "repetition-1/opencl.jsonl");
    let lines = log.lines().filter(|line| line.contains(&quoted));
    lines.map(|line| line.parse::<Value>().unwrap()).collect()
}

fn kernel_metric<'a>(run: &'a Value, kernel: &str) -> &'a Value {
    let mut metrics = run["metrics"].items().iter();
    let found = metrics.find(|metric| metric["kernel"]["name"] == kernel);
    found.unwrap_or_else(|| panic!("no metric of {kernel} in {run:#}"))
}

fn stdout_of(sandbox: &Sandbox, run: &Value) -> String {
    sandbox.read_in_run(run, "repetition-1.stdout")
}

/// Profiles a scenario, and checks that the program prints just what it prints alone.
#[track_caller]
fn profile_unnoticed(sandbox: &Sandbox, profile: &str, scenario: &str) -> Value {
    let alone = Command::new(sandbox.path("client"))
        .args(scenario.split(' '))
        .env("LD_LIBRARY_PATH", sandbox.path("driver"))
        .output()
        .unwrap();
    assert!(alone.status.success(), "{scenario} fails alone: {alone:?}");

    // The limit only turns a deadlock into a failure.
    let run = sandbox.json(&format!("{profile} --timeout 5m -- ./client {scenario}"));

    assert_lacks(&run["warnings"].to_string(), "past the profiler");
    for (stream, bytes) in [("stdout", alone.stdout), ("stderr", alone.stderr)] {
        let printed = sandbox.read_in_run(&run, &format!("repetition-1.{stream}"));
        let expected = String::from_utf8(bytes).unwrap();
        assert_eq!(printed, expected.trim_end(), "the {stream} of {scenario}");
    }
    run
}

/// A dispatch's time on the device, after a check that its four timestamps are in order.
fn device_nanoseconds(dispatch: &Value) -> u64 {
    let times =
        ["queued", "submit", "start", "end"].map(|key| dispatch["profiling"][key].integer());
    let [queued, _, start, end] = times;
    assert!(
        times.is_sorted() && queued > 0,
        "impossible times: {times:?}"
    );
    end - start
}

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
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_profiler_never_waits_for_a_gated_dispatch() {
    let sandbox = on_pocl();

    let gated = profile_unnoticed(&sandbox, "profile", "gated 9000");
    let called_back = profile_unnoticed(&sandbox, "profile", "callback 1000");
    let overtaken = sandbox.json("profile ./client overtaken 0");

    assert_eq!(Dispatches::of(&gated), Dispatches::all_timed(18_001));
    assert_eq!(Dispatches::of(&called_back), Dispatches::all_timed(1_001));
    assert_eq!(Dispatches::of(&overtaken), Dispatches::one_untimed(2));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_refused_dispatch_keeps_its_error_and_its_event_and_is_not_recorded() {
    let sandbox = on_pocl();

    let run = profile_unnoticed(&sandbox, "profile", "bad-size");

    // CL_INVALID_WORK_GROUP_SIZE, and what the client had put in its event beforehand.
    assert_eq!(stdout_of(&sandbox, &run).lines().next(), Some("-54 0x1234"));
    assert_eq!(
        calls_of(&sandbox, &run, "clEnqueueNDRangeKernel")
            .items()
            .len(),
        10
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_program_cannot_tell_that_its_queues_are_profiled() {
    let run = profile_unnoticed(&on_pocl(), "profile", "queues");

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(15));
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn null_arguments_reach_the_driver() {
    let sandbox = on_mock();
    let profile = format!("{PROFILE_ON_MOCK} --dvdt-prof --lws add:4");

    let run = profile_unnoticed(&sandbox, &profile, "nulls");

    assert_contains(
        &stdout_of(&sandbox, &run),
        "region: -102\nextension: (nil)\nname: -103",
    );
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_function_that_the_driver_lacks_gives_cl_invalid_operation() {
    on_mock()
        .ok(&format!("{PROFILE_ON_MOCK} ./client lacking"))
        .says("pipe: -59");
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
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_local_size_is_overridden_and_the_result_says_so() {
    let sandbox = on_pocl();

    let output = sandbox.ok("profile --lws '*:2' --lws group_size:16 ./client two");

    output
        .says("value 16")
        .says("group_size:16 overridden in 3 dispatches");
    let run = sandbox.json("results show");
    assert_eq!(
        run["profile"]["local_sizes"].each("dispatches"),
        json!([10, 3])
    );
    assert_contains(primary(&run)["note"].text(), "local sizes overridden");
    let dispatch = &calls_of(&sandbox, &run, "group_size")[0];
    assert_eq!(dispatch["lws"], json!([16]));
    assert_eq!(dispatch["own_lws"], json!([8]));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn dvdt_profs_variable_leaves_local_sizes_to_the_driver() {
    let sandbox = on_pocl();

    let run = sandbox.json("profile --env DVDT_PROF_LWS_NULL=1 ./client");

    assert_eq!(
        calls_of(&sandbox, &run, "add").items()[0]["lws"],
        Value::Null
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_local_size_that_the_driver_refuses_gives_no_figure() {
    let sandbox = on_pocl();

    for size in ["7", "4,4"] {
        let output = sandbox.run(&format!("profile --lws add:{size} ./client"));

        output
            .exits(1)
            .says("value 20")
            .says("CL_INVALID_WORK_GROUP_SIZE");
        let run = sandbox.json("results show");
        assert_eq!(kernel_metric(&run, "add")["mean"], Value::Null, "{size}");
    }
}

#[test]
fn a_malformed_local_size_is_answered_with_an_example() {
    Sandbox::new()
        .run("profile --lws add true")
        .exits(2)
        .says("gemm_mm:4,16");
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
