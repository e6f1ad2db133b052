//! From a profile's slowest dispatch to a checked, timed and tuned edit, on PoCL.

use crate::support::{
    Json, LINKED_TO_LOADER, Sandbox, assert_contains, finish, read_until, signal,
};
use rustix::process::Signal;
use serde_json::json;

/// Its loop is waste. `STEP` is the number of values of a work-item, and 4 breaks it.
const KERNEL: &str = "// A library's kernel.
kernel void work(global const float *in, global float *out, int rounds) {
    for (int i = get_global_id(0) * STEP; i < (get_global_id(0) + 1) * STEP; i++) {
        volatile float waste = 0;
        for (int round = 0; round < rounds * WASTE; round++) waste += round;
        out[i] = in[i] * 3 + in[i] * 0.7f;
#if STEP == 4
        out[i] = 0;
#elif STEP == 8
#error
#endif
    }
}
";

fn with_launcher() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile_opencl("launcher.c", "launcher", LINKED_TO_LOADER);
    sandbox.write("kernels/work.cl", KERNEL);
    sandbox
}

/// A capture called `w`, and the path of its source.
fn captured() -> (Sandbox, String) {
    let sandbox = with_launcher();
    let run = sandbox.json("profile --name w --capture work -- ./launcher kernels/work.cl 200");
    let file = run["capture"]["sources"][0]["file"].text();
    let source = format!("results/{}/capture/{file}", run["id"].text());
    (sandbox, source)
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_table_and_the_capture_number_the_slowest_dispatch_alike() {
    let sandbox = with_launcher();
    let line = "./launcher kernels/work.cl 1 1 20000 1";

    sandbox.ok(&format!("profile -- {line}"));
    let slowest = &sandbox.json("results show --dispatches")["dispatches"][0];
    sandbox.ok("report latest -o page.html");

    assert_eq!(
        [&slowest["number"], &slowest["gws"]],
        [&json!(3), &json!([4096])]
    );
    assert_contains(&sandbox.read("page.html"), "work#3");
    for choice in ["slowest", "'wo#slowest'"] {
        sandbox
            .ok(&format!("profile --capture {choice} -- {line}"))
            .says("Captured  work#3")
            .says(".cl:2");
    }
    sandbox
        .run(&format!("profile --capture 'other#slowest' -- {line}"))
        .exits(1)
        .says("the kernels were: work");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn an_edit_that_zeros_would_hide_is_caught_and_another_rounding_is_not() {
    let (sandbox, source) = captured();

    for wrong in [
        "in[i] * 3.74f",
        "-in[i] * 3.7f",
        "out[i]",
        "i == 77 ? 0 : in[i] * 3.7f",
    ] {
        sandbox.write(&source, KERNEL.replace("in[i] * 3 + in[i] * 0.7f", wrong));
        sandbox
            .run("cl w")
            .exits(1)
            .says("differs from the original on seeded data");
    }
    sandbox.write(
        &source,
        KERNEL.replace("in[i] * 3 + in[i] * 0.7f", "in[i] * 3.7f"),
    );
    sandbox
        .ok("cl w")
        .says("agrees with the original on seeded data");
}

#[test]
#[ignore = "needs PoCL, OpenCL's headers and patch"]
fn a_right_edit_gets_a_verdict_and_becomes_a_patch() {
    let (sandbox, source) = captured();
    let edited = KERNEL.replace("rounds * WASTE", "0");
    sandbox.write(&source, &edited);

    sandbox
        .ok("cl w --time")
        .says("work is faster than the original: -");

    sandbox.write("edit.patch", sandbox.ok("cl w --diff").stdout);
    sandbox.tool("patch", &["-p1", "--input=edit.patch"]);
    assert_eq!(sandbox.read("kernels/work.cl"), edited.trim_end());
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_search_drops_builds_that_are_wrong_or_fail_and_confirms_its_winner() {
    let (sandbox, _) = captured();

    sandbox
        .ok("cl w --tune --define STEP=2,4,8 --define WASTE=0 --global GX/STEP")
        .says("the best is -DSTEP=2 -DWASTE=0, global (2048)")
        .says("1 did not build")
        .says("giving another output")
        .says("in fresh trials");
    sandbox
        .run("cl w --tune --tuner-file t.csv")
        .exits(2)
        .says("needs the keys");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn each_save_is_checked_and_a_crash_ends_no_watch() {
    let (sandbox, source) = captured();
    let mut watch = sandbox.spawn("cl w --watch");
    read_until(watch.stderr.as_mut(), "waiting for a file");

    for (edit, answer) in [
        ("out[i + (1L << 44)] =", "crashed"),
        ("out[i] +=", "differs from the original"),
    ] {
        sandbox.write(&source, KERNEL.replace("out[i] =", edit));
        read_until(watch.stderr.as_mut(), answer);
        read_until(watch.stderr.as_mut(), "waiting for a file");
    }

    signal(watch.id(), Signal::INT);
    finish(watch).says("work: median");
}

#[test]
#[ignore = "needs PoCL"]
fn a_kernel_that_crashes_the_driver_leaves_the_prompt_its_objects() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lines",
        r#"k = kernel(program("kernel void k(global int *a, long at) { a[at] = 7; }"), k)
        a = buffer(int(1, 2))
        run k((1), a, long(0x100000000000))
        run k((1), a, long(1))
        print a int"#,
    );

    sandbox
        .run_reading(&sandbox.path("lines"), "cl")
        .exits(1)
        .says("crashed")
        .says("1 line failed")
        .says("1, 7");
}

#[test]
#[ignore = "needs PoCL"]
fn a_check_that_proves_little_says_why() {
    let sandbox = Sandbox::new();
    let kernel = |body| {
        format!(
            r#"kernel(program("typedef struct {{ int a; }} s; kernel void k(global s *in, global float *out) {{ {body} }}"), k)"#
        )
    };
    let arguments = "((64), i, o)";
    sandbox.write(
        "s.cltb",
        format!(
            "i = buffer(256)\no = buffer(256)\na = {}\nb = {}\noriginal a{arguments}\nrun b{arguments}",
            kernel("out[get_global_id(0)] = 1;"),
            kernel("out[get_global_id(0)] = 2 - 1;"),
        ),
    );

    sandbox
        .ok("cl s.cltb")
        .says("i (in) cannot be refilled")
        .says("only 1 distinct value");
}
