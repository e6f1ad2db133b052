//! `armbench cl`, on PoCL.

use crate::support::*;
use serde_json::json;
use std::fs;

const ADD: &str = r#"k = kernel(program("kernel void add(global int *a, int by) { a[get_global_id(0)] += by; }"), add)
a = buffer(int(1, 2, 3, 4))
"#;

fn run(script: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write("s.cltb", script);
    sandbox.run("cl s.cltb")
}

#[test]
fn cltestbenchs_cases_give_the_same_bytes() {
    let Some(samples) = shared("cltestbench") else {
        return;
    };
    let sandbox = Sandbox::new();
    for file in fs::read_dir(&samples)
        .unwrap()
        .flatten()
        .filter(|file| file.path().is_file())
    {
        fs::copy(file.path(), sandbox.root.join(file.file_name())).unwrap();
    }
    let mut compared = 0;
    for case in ["01_run", "02_literals", "04_image"] {
        sandbox.ok(&format!("cl {case}.cltb"));
        for file in fs::read_dir(samples.join("expected").join(case))
            .unwrap()
            .flatten()
        {
            if file.path().extension().is_some_and(|end| end == "bin") {
                assert_eq!(
                    fs::read(sandbox.root.join(file.file_name())).ok(),
                    fs::read(file.path()).ok(),
                    "{file:?}"
                );
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 14);
    sandbox
        .run("cl 05_options.cltb")
        .exits(1)
        .says("05_options.cltb:11:10");
    assert!(!sandbox.path("05_never.bin").exists());

    let typed = finish(
        sandbox
            .command("cl")
            .stdin(fs::File::open(sandbox.path("06_errors.repl")).unwrap())
            .spawn()
            .unwrap(),
    );
    let failed: Vec<&str> = typed
        .stderr
        .split("--> stdin:")
        .skip(1)
        .map(|rest| rest.split(':').next().unwrap())
        .collect();
    assert_eq!(failed, ["6", "7", "8", "9", "13", "14", "15", "18", "19"]);
    typed.exits(1);
}

#[test]
fn an_error_has_its_place_its_name_and_the_build_log() {
    run(&format!("{ADD}run k((4), (3), a, int(1))\nprint a"))
        .exits(1)
        .says("CL_INVALID_WORK_GROUP_SIZE")
        .says("s.cltb:3:5")
        .says("3 | run k((4), (3), a, int(1))\n  |     ^");
    run("p = program(\"kernel void f() { nope; }\")")
        .exits(1)
        .says("CL_BUILD_PROGRAM_FAILURE")
        .says("undeclared identifier 'nope'");
    let noisy = (0..40)
        .map(|number| format!("#warning noise{number}\\n"))
        .collect::<String>();
    let built = run(&format!(
        "p = program(\"{noisy}kernel void f() {{ nope; }}\")"
    ))
    .exits(1)
    .says("identifier 'nope'");
    assert!(
        built.stderr.contains("are left out") && !built.stderr.contains("warning:"),
        "{}",
        built.stderr
    );
    run(&format!("{ADD}print aa"))
        .exits(1)
        .says("did you mean `a`");
    Sandbox::new()
        .run("cl absent.cltb")
        .exits(2)
        .says("absent.cltb");
}

#[test]
fn what_would_never_end_or_fit_is_refused() {
    run("script s.cltb").exits(1).says("would include itself");
    run(&format!(
        "a = {}int(1){}",
        "(".repeat(50_000),
        ")".repeat(50_000)
    ))
    .exits(1)
    .says("nest deeper than 64");
    run("a = buffer(0x7fffffffffff)").exits(1).says("s.cltb:1:");
    run("a = image(uchar(1), 4000000000, 4000000000, CL_RGBA, uchar)")
        .exits(1)
        .says("s.cltb:1:");
    run("a = file(\"/dev/zero\")")
        .exits(1)
        .says("not a plain file");
    run(&format!("{ADD}run k((4000000000, 4000000000), a, int(1))"))
        .exits(1)
        .says("2^40");
    let sandbox = Sandbox::new();
    (0..40).for_each(|depth| {
        sandbox.write(
            &format!("{depth}.cltb"),
            format!("script {}.cltb", depth + 1),
        );
    });
    sandbox.run("cl 0.cltb").exits(1).says("32 deep");
}

#[test]
fn a_script_of_clintercept_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "source_0.cl",
        "kernel void add(global float *a, float by) { a[get_global_id(0)] += by * N; }",
    );
    sandbox.write("buff_0.bin", [1f32, 2.0].map(f32::to_ne_bytes).concat());
    let lines = "# Selecting a platform\0\nselect platform 0\nselect device 0\n# Dumping source source_0.cl\n\
        source_0 = program(file(\"source_0.cl\"), \"-DN=2\")\nkern_0_add = kernel(source_0, add)\nbuff_0 = buffer(file(buff_0.bin))\n\
        bind kern_0_add 0 buff_0\nbind kern_0_add 1 uint(1065353216)\nrun kern_0_add((2),(1))\nrun kern_0_add((2))\nwait\nprint buff_0 float";
    sandbox.write("CLIntercept.txt", lines);
    assert_eq!(
        sandbox.ok("cl CLIntercept.txt").stdout.replace(".0", ""),
        "float(5, 6)\n"
    );
}

#[test]
fn expect_holds_to_its_tolerance() {
    run("expect float(1, 2.001) float(1, 2) float 0.01")
        .exits(0)
        .says("1 check passed");
    run("expect float(1, 2.1) float(1, 2) float 0.01")
        .exits(1)
        .says("not as expected");
    run("expect float(1, 2.001) float(1, 2)")
        .exits(1)
        .says("add --tolerance");
    run("expect int(1) int(1, 2)").exits(1);
    run("expect uint(0x7fc00000) float(1) float 1e30").exits(1);
}

#[test]
fn timing_and_tuning_leave_memory_as_one_run_does() {
    run(&format!(
        "{ADD}time k((4), a, int(10)) runs 7\nexpect a int(11, 12, 13, 14)"
    ))
    .exits(0)
    .says("7 runs");
    run(&format!(
        "{ADD}tune k((4), (1), a, int(10))\nexpect a int(11, 12, 13, 14)"
    ))
    .exits(0)
    .says("4 tried");
    let depends = r#"k = kernel(program("kernel void f(global int *a) { a[get_global_id(0)] = get_local_size(0); }"), f)"#;
    run(&format!("{depends}\ntune k((4), (2), buffer(16))"))
        .exits(0)
        .says("no size is clearly faster than (2)")
        .says("another output: 3 sizes");
}

#[test]
fn pictures_and_binaries_read_back() {
    run("a = image(uchar(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16), 2, 2, CL_RGBA, uchar)\nsave a a.png\nexpect image(file(a.png)) a").exits(0);
    let binary = "save program(\"kernel void f(global int *a) { *a = 7; }\") f.bin\na = buffer(4)\nrun kernel(binary(file(f.bin)), f)((1), a)";
    run(&format!("{binary}\nexpect a int(7)")).exits(0);
}

#[test]
fn the_prompt_completes_remembers_and_goes_on_after_an_error() {
    let sandbox = Sandbox::new();
    let typed = sandbox.on_terminal(
        "cl",
        "numbers = int(41, 42)\nnonsense\nprint numb\t\nhelp tune\nquit\n",
    );
    typed
        .exits(0)
        .says("unknown word `nonsense`")
        .says("search local sizes");
    assert!(
        fs::read_to_string(sandbox.home.join("cl-history"))
            .unwrap()
            .contains("print numbers\n")
    );
}

#[test]
fn a_script_is_a_manifests_command() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/program.toml",
        "commands.main.script = 'add.cltb'",
    );
    sandbox.write(
        "programs/p/add.cltb",
        format!("{ADD}time k((4), a, int(1)) runs 6 as adding\nexpect a int(2, 3, 4, 5)"),
    );
    let run = sandbox.json("benchmark p --repetitions 2", 0);
    let metric = primary(&run);
    assert_eq!(
        json!([metric["name"], metric["unit"]]),
        json!(["adding", "ms"])
    );
    assert_eq!(metric["samples"][1].as_array().unwrap().len(), 6);
    sandbox.write(
        "programs/p/add.cltb",
        format!("{ADD}time k((4), a, int(1))\nexpect a int(0, 0, 0, 0)"),
    );
    let failed = sandbox.json("benchmark p --repetitions 2", 1);
    assert!(
        !failed["metrics"].to_string().contains("\"mean\""),
        "{}",
        failed["metrics"]
    );
}

#[test]
fn the_manuals_example_runs() {
    let example = include_str!("../../docs/opencl.md")
        .split("```text add.cltb\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    run(example)
        .exits(0)
        .says("adding: median")
        .says("int(12, 13, 14, 15)");
}

#[test]
fn any_line_end_will_do_and_a_string_keeps_its_cr() {
    for end in ["\n", "\r\n", "\r"] {
        let script = [
            "# a \" comment",
            "print \"\r\"",
            "",
            "expect int(1) int(2)",
            "",
        ]
        .join(end);
        run(&script)
            .exits(1)
            .says("uchar(13)")
            .says("s.cltb:4:")
            .says("not as expected");
    }
}
