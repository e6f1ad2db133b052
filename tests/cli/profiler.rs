//! The profiler, on PoCL and, for a driver's faults, on a mock.

use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

const LOADER: &str = "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1";

fn loader() -> String {
    LOADER.replace("x86_64", std::env::consts::ARCH)
}

fn with_mock() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("mock.c", "driver/libOpenCL.so", "-shared -fPIC");
    sandbox.compile("client.c", "client", "-DLIBRARY=\"libOpenCL.so\"");
    sandbox
}

const ON_MOCK: &str = "profile --env LD_LIBRARY_PATH=driver";

fn counts(run: &Value) -> (u64, u64) {
    let profile = &run["repetitions"][0]["profile"];
    (
        profile["dispatches"].as_u64().unwrap(),
        profile["untimed"].as_u64().unwrap(),
    )
}

fn calls(sandbox: &Sandbox, run: &Value, name: &str) -> Vec<Value> {
    let lines = sandbox.of_run(run, "repetition-1/opencl.jsonl");
    lines
        .lines()
        .filter(|line| line.contains(&format!("\"{name}\"")))
        .map(|line| line.parse().unwrap())
        .collect()
}

fn kernel_metric<'a>(run: &'a Value, name: &str) -> &'a Value {
    run["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .find(|metric| metric["kernel"]["name"] == name)
        .unwrap()
}

/// Profiles a scenario, and checks that the program prints just what it prints alone.
fn unchanged(sandbox: &Sandbox, profile: &str, scenario: &str) -> Value {
    let mut alone = Command::new(sandbox.path("client"));
    let alone = alone
        .args(scenario.split(' '))
        .env("LD_LIBRARY_PATH", sandbox.path("driver"))
        .output()
        .unwrap();
    assert!(alone.status.success());
    let run = sandbox.json(
        &format!("{profile} --timeout 80s -- ./client {scenario}"),
        0,
    );
    for (stream, bytes) in [("stdout", alone.stdout), ("stderr", alone.stderr)] {
        let printed = sandbox.of_run(&run, &format!("repetition-1.{stream}"));
        assert_eq!(
            printed,
            String::from_utf8(bytes).unwrap().trim_end(),
            "{scenario}"
        );
    }
    run
}

#[test]
fn a_linked_program_gets_a_table_metrics_and_a_record_of_each_dispatch() {
    let sandbox = Sandbox::with_client();
    let run = unchanged(&sandbox, "profile", "two");
    assert_eq!(
        (counts(&run), &run["mode"], &run["program"]),
        ((13, 0), &json!("profile"), &json!("client"))
    );
    let dispatches = calls(&sandbox, &run, "add");
    let mut total = 0;
    for call in &dispatches {
        assert_eq!(
            (&call["gws"], &call["lws"], &call["options"]),
            (&json!([64]), &json!([8]), &json!("-DSTEP=2"))
        );
        let times = ["queued", "submit", "start", "end"]
            .map(|key| call["profiling"][key].as_u64().unwrap());
        assert!(times.is_sorted() && times[0] > 0, "{times:?}");
        total += times[3] - times[2];
    }
    let metric = kernel_metric(&run, "add");
    assert!((metric["mean"].as_f64().unwrap() - total as f64 / 1e6).abs() < 1e-6);
    assert_eq!(
        (
            dispatches.len(),
            &metric["primary"],
            &metric["kernel"]["gws"]
        ),
        (10, &json!(false), &json!([64]))
    );
    assert_eq!(primary(&run)["note"], "taken with the profiler on");
    assert_eq!(run["profile"]["build_options"]["add"], json!(["-DSTEP=2"]));
    assert!(
        run["machine"]["opencl"]["platform"]
            .as_str()
            .unwrap()
            .contains("Portable")
    );
    sandbox
        .ok("results show")
        .says("group_size")
        .says("Share")
        .says("1 build")
        .says("between kernels")
        .says("512 B");
}

#[test]
fn times_are_the_ones_that_the_program_reads_itself() {
    let sandbox = Sandbox::with_client();
    let run = sandbox.json("profile ./client own-times", 0);
    let times = &calls(&sandbox, &run, "add")[0]["profiling"];
    assert_eq!(
        sandbox.of_run(&run, "repetition-1.stdout"),
        format!("{} {}", times["start"], times["end"])
    );
}

#[test]
fn each_way_of_loading_opencl_is_seen_or_gets_the_advice_that_works() {
    let sandbox = Sandbox::new();
    let folder = loader().replace("/libOpenCL.so.1", "");
    sandbox.link("mali/libmali.so", &loader());
    let ways = [
        ("-DLIBRARY=\"libOpenCL.so.1\"".into(), None),
        ("-DLIBRARY=\"libOpenCL.so\"".into(), None),
        (format!("-DLIBRARY=\"{}\"", loader()), Some("layer")),
        (
            format!("-l:libOpenCL.so.1 -Wl,--disable-new-dtags,-rpath,{folder}"),
            Some("preload"),
        ),
        ("-DLIBRARY=\"libmali.so\"".into(), Some("mali")),
    ];
    for (flags, intercept) in ways {
        sandbox.compile("client.c", "client", &flags);
        let line = |more: &str| format!("profile --env LD_LIBRARY_PATH=mali {more} -- ./client");
        let flag = intercept
            .map(|way| format!("--intercept {way}"))
            .unwrap_or_default();
        if intercept.is_some() {
            let output = sandbox
                .run(&line(""))
                .exits(1)
                .says("saw no dispatch, and no OpenCL call")
                .says(&flag);
            assert!(!output.stderr.contains("Share"));
        }
        assert_eq!(counts(&sandbox.json(&line(&flag), 0)), (10, 0), "{flags}");
    }
}

#[test]
fn the_driver_is_the_one_that_the_program_would_have_found() {
    let sandbox = with_mock();
    sandbox.compile(
        "client.c",
        "bundled",
        "-DLIBRARY=\"libOpenCL.so\" -Wl,--enable-new-dtags,-rpath,$ORIGIN/driver",
    );
    sandbox.script(
        "wrapper",
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/driver exec ./client",
    );
    for line in [
        "-- ./bundled",
        "-- ./wrapper",
        "--opencl-library driver/libOpenCL.so -- ./client",
    ] {
        let run = sandbox.json(&format!("profile {line}"), 0);
        assert!(
            run["machine"]["opencl"]["library"]
                .as_str()
                .unwrap()
                .ends_with("driver/libOpenCL.so"),
            "{line}"
        );
    }
    sandbox.write("empty.so", "");
    sandbox
        .run("profile --opencl-library empty.so ./client")
        .exits(1)
        .says("no OpenCL library to forward to");
}

#[test]
fn a_program_that_enqueues_no_kernel_is_an_error() {
    let sandbox = Sandbox::with_client();
    sandbox
        .run("profile ./client nothing")
        .exits(1)
        .says("called OpenCL, but enqueued no kernel");
    assert_eq!(
        each(&sandbox.json("profile false", 1)["diagnoses"], "code"),
        json!(["exit-code"])
    );
    sandbox.run("profile client").exits(2).says("./client");
}

#[test]
fn every_dispatch_is_timed_or_counted_however_the_program_ends() {
    let sandbox = Sandbox::with_client();
    for (scenario, code) in [("_exit", 0), ("killed", 1)] {
        let run = sandbox.json(&format!("profile ./client {scenario} 2000"), code);
        assert_eq!(counts(&run), (2001, 1), "{scenario}");
        assert!(
            run["warnings"][0]
                .as_str()
                .unwrap()
                .starts_with("1 of 2001 dispatches could not be timed")
        );
        assert!(kernel_metric(&run, "add")["note"].is_string());
    }
    sandbox
        .ok("results show")
        .says("Untimed")
        .says("unknown, because");
    sandbox.ok("profile --name whole --repetitions 2 ./client two");
    sandbox.ok("profile --repetitions 2 ./client _exit");
    assert_eq!(
        each(
            &sandbox
                .ok("compare whole --json")
                .says("not timed: add")
                .json()["comparisons"],
            "name"
        )
        .to_string()
        .matches("add")
        .count(),
        0
    );
    assert!(
        !sandbox
            .ok("results export --to bencher")
            .stdout
            .contains("add")
    );
    let run = sandbox.json("profile ./client never-waits", 1);
    assert_eq!(
        (counts(&run), &run["diagnoses"][0]["code"], &run["metrics"]),
        ((1, 1), &json!("no-times"), &json!([]))
    );
}

#[test]
fn eight_threads_on_nine_queues_are_counted_exactly() {
    let sandbox = Sandbox::with_client();
    assert_eq!(
        counts(&sandbox.json("profile ./client threads 1500", 0)),
        (12_000, 0)
    );
}

#[test]
fn memory_stays_flat() {
    let sandbox = with_mock();
    let peak = |dispatches: u32| -> u64 {
        let run = sandbox.json(&format!("{ON_MOCK} ./client measure {dispatches}"), 0);
        sandbox
            .of_run(&run, "repetition-1.stdout")
            .rsplit(' ')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    };
    // Keeping just the number and the event of each would take 1,600 kB.
    assert!(peak(100_000) < peak(1_000) + 800);
}

#[test]
fn child_processes_are_profiled() {
    let sandbox = with_mock();
    let run = sandbox.json(
        &format!(
            "{ON_MOCK} -- sh -c './client plain 3 & ./client fork 5; wait; exec ./client plain 1'"
        ),
        0,
    );
    assert_eq!(counts(&run), (14, 0));
    let pids: std::collections::HashSet<_> = calls(&sandbox, &run, "add")
        .iter()
        .map(|call| call["pid"].as_u64())
        .collect();
    assert_eq!(pids.len(), 4);
}

#[test]
fn it_never_waits_for_a_gated_dispatch() {
    let sandbox = Sandbox::with_client();
    assert_eq!(
        counts(&unchanged(&sandbox, "profile", "gated 9000")),
        (18_001, 0)
    );
    assert_eq!(
        counts(&unchanged(&sandbox, "profile", "callback 1000")),
        (1_001, 0)
    );
    assert_eq!(
        counts(&sandbox.json("profile ./client overtaken 0", 0)),
        (2, 1)
    );
}

#[test]
fn a_refused_dispatch_keeps_its_error_and_its_event_and_is_not_recorded() {
    let sandbox = Sandbox::with_client();
    let run = unchanged(&sandbox, "profile", "bad-size");
    assert!(
        sandbox
            .of_run(&run, "repetition-1.stdout")
            .starts_with("-54 0x1234")
    );
    assert_eq!(calls(&sandbox, &run, "clEnqueueNDRangeKernel").len(), 10);
}

#[test]
fn the_program_cannot_tell_that_its_queues_are_profiled() {
    assert_eq!(
        counts(&unchanged(&Sandbox::with_client(), "profile", "queues")),
        (15, 0)
    );
}

#[test]
fn null_arguments_reach_the_driver_and_a_function_that_it_lacks_gives_an_error() {
    let sandbox = with_mock();
    let run = unchanged(
        &sandbox,
        &format!("{ON_MOCK} --dvdt-prof --lws add:4"),
        "nulls",
    );
    assert!(
        sandbox
            .of_run(&run, "repetition-1.stdout")
            .contains("region: -102\nextension: (nil)\nname: -103")
    );
    sandbox
        .ok(&format!("{ON_MOCK} ./client lacking"))
        .says("pipe: -59");
}

#[test]
fn hidden_buffers_and_flat_images_are_recorded_as_what_they_are() {
    let sandbox = Sandbox::with_client();
    let run = unchanged(&sandbox, "profile", "memory");
    assert!(
        sandbox
            .of_run(&run, "repetition-1.stdout")
            .ends_with("value 60")
    );
    assert_eq!(
        each(&json!(calls(&sandbox, &run, "clCreateBuffer")), "flags"),
        json!([1, 1 << 9, 1 << 7])
    );
    assert_eq!(
        each(
            &json!(calls(&sandbox, &run, "clCreateImage")),
            "memory_type"
        ),
        json!([0x10f4, 0x10f1])
    );
    let profile = &run["repetitions"][0]["profile"];
    let work = ["transfers", "maps", "allocations"]
        .map(|kind| json!([profile[kind]["calls"], profile[kind]["bytes"]]));
    assert_eq!(json!(work), json!([[6, 6 * 256], [2, 256], [5, 5 * 256]]));
}

#[test]
fn impossible_timestamps_are_flagged_and_left_out() {
    let sandbox = with_mock();
    let sound = sandbox.json(&format!("{ON_MOCK} ./client plain 8"), 0);
    let profile = &sound["repetitions"][0]["profile"];
    assert_eq!(
        (&profile["span_ms"], &profile["idle_ms"]),
        (&json!(0.0115), &json!(0.0035))
    );
    let run = sandbox.json(&format!("{ON_MOCK} --env MOCK=stamps ./client plain 8"), 0);
    assert_eq!(
        (counts(&run), &kernel_metric(&run, "add")["mean"]),
        ((8, 6), &json!(0.002))
    );
    assert_eq!(
        calls(&sandbox, &run, "add")[0]["untimed"],
        "the driver gave impossible timestamps"
    );
    sandbox
        .run(&format!("{ON_MOCK} --env MOCK=no-profiling ./client"))
        .exits(1)
        .says("value 0")
        .says("gave no timestamps");
}

#[test]
fn a_reused_handle_has_its_new_name_and_a_pause_is_idle_time() {
    let sandbox = Sandbox::with_client();
    let run = sandbox.json("profile ./client reused", 0);
    assert_eq!(
        (
            calls(&sandbox, &run, "add").len(),
            calls(&sandbox, &run, "group_size").len()
        ),
        (10, 3)
    );
    assert!(
        run["repetitions"][0]["profile"]["idle_ms"]
            .as_f64()
            .unwrap()
            >= 200.0
    );
}

#[test]
fn kernels_in_a_command_buffer_are_said_to_be_missing() {
    let run = unchanged(&Sandbox::with_client(), "profile", "command-buffer");
    assert_eq!(
        run["warnings"],
        json!(["1 command buffer ran, and the kernels in them are not in the profile"])
    );
}

#[test]
fn a_local_size_is_overridden_and_the_result_says_so() {
    let sandbox = Sandbox::with_client();
    let output = sandbox.ok("profile --lws '*:2' --lws group_size:16 --lws ad:null ./client two");
    output
        .says("value 16")
        .says("group_size:16 overridden in 3 dispatches")
        .says("did you mean `add`?");
    let run = sandbox.json("results show", 0);
    assert_eq!(
        each(&run["profile"]["local_sizes"], "dispatches"),
        json!([10, 3, 0])
    );
    assert!(
        primary(&run)["note"]
            .as_str()
            .unwrap()
            .contains("local sizes overridden")
    );
    let call = &calls(&sandbox, &run, "group_size")[0];
    assert_eq!(
        (&call["lws"], &call["own_lws"]),
        (&json!([16]), &json!([8]))
    );
    let run = sandbox.json("profile --env DVDT_PROF_LWS_NULL=1 ./client", 0);
    assert_eq!(calls(&sandbox, &run, "add")[0]["lws"], Value::Null);
    for size in ["7", "4,4"] {
        let line = format!("profile --lws add:{size} ./client");
        sandbox
            .run(&line)
            .exits(1)
            .says("value 20")
            .says("CL_INVALID_WORK_GROUP_SIZE");
        assert_eq!(
            kernel_metric(&sandbox.json("results show", 0), "add")["mean"],
            Value::Null
        );
    }
    sandbox
        .run("profile --lws add ./client")
        .exits(2)
        .says("gemm_mm:4,16");
}

#[test]
fn a_log_that_cannot_be_written_fails_the_run() {
    let sandbox = with_mock();
    sandbox.script(
        "limited",
        "trap '' XFSZ; ulimit -f 300; exec ./client plain 9000",
    );
    let run = sandbox.json(&format!("{ON_MOCK} ./limited"), 1);
    assert_eq!(
        (&run["diagnoses"][0]["code"], &run["metrics"]),
        (&json!("profile-incomplete"), &json!([]))
    );
}

#[test]
fn a_program_of_another_word_size_is_told_how_to_get_its_forwarder() {
    let sandbox = with_mock();
    sandbox.script("arm32", "");
    sandbox.write(
        "arm32",
        b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x28\0",
    );
    sandbox
        .run("profile ./arm32")
        .exits(2)
        .says("32-bit Arm program")
        .says("--target armv7-unknown-linux-gnueabihf");
    sandbox
        .run("profile --forwarder client ./client")
        .exits(2)
        .says("neither a dynamic build of armbench");
    assert_eq!(
        counts(&sandbox.json(&format!("{ON_MOCK} --forwarder {BINARY} ./client"), 0)),
        (10, 0)
    );
}

#[test]
fn a_bare_command_keeps_its_folder_its_input_and_its_words() {
    let sandbox = with_mock();
    sandbox.write("input", "4\n");
    sandbox.script(
        "wrapper",
        "read -r count; printf '%s\\n' \"$@\"; exec ./client plain \"$count\"",
    );
    let mut command = sandbox.command(&format!("{ON_MOCK} --json ./wrapper --a_b '${{X}} $$' @f"));
    let run = finish(
        command
            .stdin(std::fs::File::open(sandbox.path("input")).unwrap())
            .spawn()
            .unwrap(),
    )
    .exits(0)
    .json();
    assert_eq!(
        (counts(&run), sandbox.of_run(&run, "repetition-1.stdout")),
        ((4, 0), "--a_b\n${X} $$\n@f\nvalue 0".into())
    );
}

#[test]
fn a_manifests_command_is_profiled_in_each_repetition() {
    let sandbox = Sandbox::with_client();
    sandbox.program("exec $ROOT/client two", "");
    let run = sandbox.json("benchmark p --profile --repetitions 3", 0);
    assert_eq!(kernel_metric(&run, "add")["counted"], json!([0, 1, 2]));
    assert_eq!(run["env"].as_object().unwrap().len(), 1);
    assert_eq!(sandbox.json("run p", 0)["profile"], Value::Null);
}
