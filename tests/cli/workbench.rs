//! `armbench cl`. What needs a device runs on PoCL.

use crate::support::{
    Json, Output, Sandbox, assert_contains, assert_lacks, checkout, files_of_type, numbered,
    primary, shared_samples,
};
use std::fs;
use std::path::Path;

/// The first two lines of a script: the kernel `k`, which adds a number to the buffer `a`.
const ADD: &str = r#"k = kernel(program("kernel void add(global int *a, int by) { a[get_global_id(0)] += by; }"), add)
a = buffer(int(1, 2, 3, 4))"#;

/// Runs the lines as the script `s.cltb`.
#[track_caller]
fn run_script(lines: &[&str]) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write("s.cltb", lines.join("\n"));
    sandbox.run("cl s.cltb")
}

/// Holds a copy of the files in `samples`, which are cltestbench's own cases.
fn with_copy_of(samples: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(samples).unwrap().flatten() {
        if entry.path().is_file() {
            fs::copy(entry.path(), sandbox.root.join(entry.file_name())).unwrap();
        }
    }
    sandbox
}

#[test]
#[ignore = "needs PoCL"]
fn cltestbenchs_cases_give_the_same_bytes() {
    let Some(samples) = shared_samples("cltestbench") else {
        return;
    };
    let sandbox = with_copy_of(&samples);

    let mut compared = 0;
    for case in ["01_run", "02_literals", "04_image"] {
        sandbox.ok(&format!("cl {case}.cltb"));

        for expected in files_of_type(&samples.join("expected").join(case), "bin") {
            let written = fs::read(sandbox.root.join(expected.file_name().unwrap())).unwrap();
            assert_eq!(
                written,
                fs::read(&expected).unwrap(),
                "{}",
                expected.display()
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 14);
}

#[test]
#[ignore = "needs PoCL"]
fn cltestbenchs_mistakes_fail_at_the_same_lines() {
    let Some(samples) = shared_samples("cltestbench") else {
        return;
    };
    let sandbox = with_copy_of(&samples);

    let from_script = sandbox.run("cl 05_options.cltb");
    let from_stdin = sandbox
        .run_reading(&sandbox.path("06_errors.repl"), "cl")
        .exits(1);

    from_script.exits(1).says("05_options.cltb:11:10");
    sandbox.assert_absent("05_never.bin");
    let places = from_stdin.stderr.split("--> stdin:").skip(1);
    let lines: Vec<_> = places
        .map(|place| place.split(':').next().unwrap())
        .collect();
    assert_eq!(lines, ["6", "7", "8", "9", "13", "14", "15", "18", "19"]);
}

#[test]
#[ignore = "needs PoCL"]
fn a_drivers_error_has_its_name_and_its_place() {
    let output = run_script(&[ADD, "run k((4), (3), a, int(1))", "print a"]);

    output
        .exits(1)
        .says("CL_INVALID_WORK_GROUP_SIZE")
        .says("s.cltb:3:5")
        .says("3 | run k((4), (3), a, int(1))\n  |     ^");
}

#[test]
#[ignore = "needs PoCL"]
fn a_failed_build_shows_its_log() {
    let output = run_script(&[r#"p = program("kernel void f() { nope; }")"#]);

    output
        .exits(1)
        .says("CL_BUILD_PROGRAM_FAILURE")
        .says("undeclared identifier 'nope'");
}

#[test]
#[ignore = "needs PoCL"]
fn a_long_build_log_is_cut_to_its_errors() {
    let warnings = numbered(40, |number| format!(r"#warning noise{number}\n"));

    let output = run_script(&[&format!(
        r#"p = program("{warnings}kernel void f() {{ nope; }}")"#
    )]);

    assert_contains(&output.stderr, "are left out");
    assert_lacks(&output.stderr, "warning:");
    output.exits(1).says("identifier 'nope'");
}

#[test]
#[ignore = "needs PoCL"]
fn a_misspelt_name_is_answered_with_the_nearest() {
    run_script(&[ADD, "print aa"])
        .exits(1)
        .says("did you mean `a`");
}

#[test]
fn a_script_that_is_not_there_is_named() {
    Sandbox::new()
        .run("cl absent.cltb")
        .exits(2)
        .says("absent.cltb");
}

#[test]
fn what_would_never_end_is_refused() {
    let nested = format!("a = {}int(1){}", "(".repeat(50_000), ")".repeat(50_000));

    run_script(&["script s.cltb"])
        .exits(1)
        .says("would include itself");
    run_script(&[&nested]).exits(1).says("nest deeper than 64");
    run_script(&[r#"a = file("/dev/zero")"#])
        .exits(1)
        .says("not a plain file");
}

#[test]
fn a_chain_of_scripts_ends() {
    let sandbox = Sandbox::new();
    for depth in 0..40 {
        sandbox.write(
            &format!("{depth}.cltb"),
            format!("script {}.cltb", depth + 1),
        );
    }

    sandbox.run("cl 0.cltb").exits(1).says("32 deep");
}

#[test]
#[ignore = "needs PoCL"]
fn what_would_never_fit_on_the_device_is_refused() {
    let buffer = "a = buffer(0x7fffffffffff)";
    let image = "a = image(uchar(1), 4000000000, 4000000000, CL_RGBA, uchar)";
    let dispatch = "run k((4000000000, 4000000000), a, int(1))";

    run_script(&[buffer]).exits(1).says("s.cltb:1:");
    run_script(&[image]).exits(1).says("s.cltb:1:");
    run_script(&[ADD, dispatch]).exits(1).says("2^40");
}

#[test]
#[ignore = "needs PoCL"]
fn a_script_of_clintercept_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "source_0.cl",
        "kernel void add(global float *a, float by) { a[get_global_id(0)] += by * N; }",
    );
    sandbox.write("buff_0.bin", [1f32, 2.0].map(f32::to_ne_bytes).concat());
    let script = [
        "# Selecting a platform\0",
        "select platform 0",
        "select device 0",
        "# Dumping source source_0.cl",
        r#"source_0 = program(file("source_0.cl"), "-DN=2")"#,
        "kern_0_add = kernel(source_0, add)",
        "buff_0 = buffer(file(buff_0.bin))",
        "bind kern_0_add 0 buff_0",
        // The bits of the float 1.
        "bind kern_0_add 1 uint(1065353216)",
        "run kern_0_add((2),(1))",
        "run kern_0_add((2))",
        "wait",
        "print buff_0 float",
    ];
    sandbox.write("CLIntercept.txt", script.join("\n"));

    let output = sandbox.ok("cl CLIntercept.txt");

    assert_eq!(output.stdout.replace(".0", ""), "float(5, 6)\n");
}

#[test]
fn expect_holds_to_its_tolerance() {
    let within = run_script(&["expect float(1, 2.001) float(1, 2) float 0.01"]);
    let beyond = run_script(&["expect float(1, 2.1) float(1, 2) float 0.01"]);
    let without = run_script(&["expect float(1, 2.001) float(1, 2)"]);
    let too_short = run_script(&["expect int(1) int(1, 2)"]);
    let not_a_number = run_script(&["expect uint(0x7fc00000) float(1) float 1e30"]);

    within.exits(0).says("1 check passed");
    beyond.exits(1).says("not as expected");
    without.exits(1).says("add --tolerance");
    too_short.exits(1);
    not_a_number.exits(1);
}

#[test]
#[ignore = "needs PoCL"]
fn timing_and_tuning_leave_memory_as_one_dispatch_does() {
    let added_once = "expect a int(11, 12, 13, 14)";

    let timed = run_script(&[ADD, "time k((4), a, int(10)) runs 7", added_once]);
    let tuned = run_script(&[ADD, "tune k((4), (1), a, int(10))", added_once]);

    timed.exits(0).says("7 runs");
    tuned.exits(0).says("4 tried");
}

#[test]
#[ignore = "needs PoCL"]
fn tuning_passes_over_sizes_that_change_the_output() {
    let output = run_script(&[
        r#"p = program("kernel void f(global int *a) { a[get_global_id(0)] = get_local_size(0); }")"#,
        "k = kernel(p, f)",
        "tune k((4), (2), buffer(16))",
    ]);

    output
        .exits(0)
        .says("no size is clearly faster than (2)")
        .says("another output: 3 sizes");
}

#[test]
#[ignore = "needs PoCL"]
fn a_saved_picture_reads_back() {
    let output = run_script(&[
        "a = image(uchar(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16), 2, 2, CL_RGBA, uchar)",
        "save a a.png",
        "expect image(file(a.png)) a",
    ]);

    output.exits(0);
}

#[test]
#[ignore = "needs PoCL"]
fn a_saved_binary_runs() {
    let output = run_script(&[
        r#"save program("kernel void f(global int *a) { *a = 7; }") f.bin"#,
        "a = buffer(4)",
        "run kernel(binary(file(f.bin)), f)((1), a)",
        "expect a int(7)",
    ]);

    output.exits(0);
}

#[test]
fn the_prompt_completes_remembers_and_goes_on_after_an_error() {
    let sandbox = Sandbox::new();
    let typed = [
        "numbers = int(41, 42)",
        "nonsense",
        "print numb\t",
        "help tune",
        "quit",
        "",
    ];

    let output = sandbox.run_on_terminal("cl", &typed.join("\n"));

    output
        .exits(0)
        .says("unknown word `nonsense`")
        .says("search local sizes");
    assert_contains(&sandbox.read("home/cl-history"), "print numbers\n");
}

/// Holds the program `p`, whose command is [`ADD`] and then these lines.
fn with_script_command(lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("commands.main.script = 'add.cltb'");
    sandbox.write(
        "programs/p/add.cltb",
        format!("{ADD}\n{}", lines.join("\n")),
    );
    sandbox
}

#[test]
#[ignore = "needs PoCL"]
fn a_script_is_a_manifests_command() {
    let sandbox = with_script_command(&[
        "time k((4), a, int(1)) runs 6 as adding",
        "expect a int(2, 3, 4, 5)",
    ]);

    let run = sandbox.json("benchmark p --repetitions 2");

    let metric = primary(&run);
    assert_eq!(metric["name"], "adding");
    assert_eq!(metric["unit"], "ms");
    assert_eq!(metric["samples"][1].items().len(), 6);
}

#[test]
#[ignore = "needs PoCL"]
fn a_command_that_is_like_a_script_may_have_its_own_arguments() {
    let sandbox = with_script_command(&["time k((4), a, int(1)) as adding"]);
    sandbox.manifest(
        "commands.main.script = 'add.cltb'
        commands.first = { like = 'main', args = ['--platform', '0'] }",
    );

    let run = sandbox.json("run p --cmd-key first");

    assert_eq!(primary(&run)["name"], "adding");
    assert_contains(&run["argv"].to_string(), "--platform");
}

#[test]
#[ignore = "needs PoCL"]
fn a_script_whose_check_fails_gives_no_figure() {
    let sandbox = with_script_command(&["time k((4), a, int(1))", "expect a int(0, 0, 0, 0)"]);

    let run = sandbox.json_exiting(1, "benchmark p --repetitions 2");

    assert_lacks(&run["metrics"].to_string(), r#""mean""#);
}

#[test]
#[ignore = "needs PoCL"]
fn the_manuals_example_runs() {
    let page = fs::read_to_string(checkout("docs/how-to/opencl.md")).unwrap();
    let (_, from_example) = page.split_once("```text add.cltb\n").unwrap();
    let (example, _) = from_example.split_once("```").unwrap();

    let output = run_script(&[example]);

    output
        .exits(0)
        .says("adding: median")
        .says("int(12, 13, 14, 15)");
}

#[test]
fn any_line_end_will_do_and_a_string_keeps_its_cr() {
    let lines = [
        "# a \" comment",
        "print \"\r\"",
        "",
        "expect int(1) int(2)",
        "",
    ];

    for line_end in ["\n", "\r\n", "\r"] {
        let output = run_script(&[&lines.join(line_end)]);

        output
            .exits(1)
            .says("uchar(13)")
            .says("s.cltb:4:")
            .says("not as expected");
    }
}
