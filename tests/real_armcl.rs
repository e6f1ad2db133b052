//! ArmCL 24.11, built by SCons and run on real OpenCL drivers. `scripts/test.sh --full` sets it up and runs these in order.

mod support;
#[path = "support/manual.rs"]
mod support_manual;

use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs;
use support::*;

const SOFTMAX: &str = r"'--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall'";

/// A sandbox whose home holds the instance `armcl-here`, built.
fn built() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.home = std::env::var_os("ARMCL_TEST_HOME")
        .expect("run these tests with scripts/test.sh --full")
        .into();
    sandbox.ok("compile --instance armcl-here");
    sandbox
}

/// The same build as a prebuilt instance, with another driver.
fn with_driver(driver: &str) -> Sandbox {
    let (build, sandbox) = (
        built().json("instance show armcl-here", 0)["build_dir"].clone(),
        Sandbox::new(),
    );
    sandbox.link("acl/build", build.as_str().unwrap());
    sandbox.write("not-a-library.so", "");
    sandbox.ok(&format!(
        "instance add armcl --prebuilt acl --opencl-library {driver}"
    ));
    sandbox
}

fn codes(run: &Value) -> Value {
    each(&run["diagnoses"], "code")
}

fn program_of(armbench: u32, name: &str) -> u32 {
    let find = || {
        children(armbench).into_iter().find(|(_, line)| {
            line.split('\0').next().unwrap().ends_with(name) && !line.contains("--list-tests")
        })
    };
    let mut found = None;
    wait_for(name, || {
        found = find();
        found.is_some()
    });
    found.unwrap().0
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn all_18_commands_pass() {
    let sandbox = built();
    let commands = each(
        &sandbox.json("list test-armcl-opencl", 0)["commands"],
        "name",
    );
    assert_eq!(commands.as_array().unwrap().len(), 18);
    for command in commands
        .as_array()
        .unwrap()
        .iter()
        .map(|name| name.as_str().unwrap())
    {
        let flags = match command {
            "run-validation" | "list-tests-validation" => SOFTMAX,
            _ if command.starts_with("benchmark-") => "--env ITERATIONS=3",
            _ => "",
        };
        let run = sandbox.json(
            &format!("benchmark --repetitions=1 --cmd-key={command} {flags}"),
            0,
        );
        let (counts, metrics) = (&run["counts"], run["metrics"].as_array().unwrap());
        println!(
            "{command:30} {} {counts} {} metrics, first {} {}",
            run["status"],
            metrics.len(),
            primary(&run)["mean"],
            primary(&run)["unit"]
        );
        match command {
            "run-validation" => assert_eq!(counts["passed"], 32),
            "list-tests-validation" => assert_eq!(counts["listed"], 32),
            "run-benchmark" => assert_eq!((&counts["passed"], metrics.len()), (&json!(48), 48)),
            "list-tests-benchmark" => assert_eq!(counts["listed"], 48),
            _ if command.starts_with("help-") => {
                assert!(
                    sandbox
                        .of_run(&run, "repetition-1.stdout")
                        .contains("--filter")
                );
            }
            _ => assert_eq!(
                (&counts["passed"], &run["reported"]["Target"]),
                (&json!(1), &json!("CL"))
            ),
        }
        if command.starts_with("benchmark-") {
            assert_eq!(primary(&run)["samples"][0].as_array().unwrap().len(), 2);
            assert!(
                metrics
                    .iter()
                    .filter(|metric| metric["kernel"].is_object())
                    .count()
                    > 20
            );
            assert!(
                run["machine"]["opencl"]["driver"].is_string()
                    && run["instance"]["compiler"].is_string()
            );
        }
    }
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn any_graph_is_built_on_demand_and_takes_its_settings() {
    let sandbox = built();
    let run = sandbox.json(
        "benchmark armcl-graph --env GRAPH=lenet --env LAYOUT=nchw --env FAST_MATH=1 --env THREADS=2 --repetitions 2",
        0,
    );
    let reported = ["Data layout", "Fast math enabled?", "Threads"]
        .map(|key| run["reported"][key].as_str().unwrap());
    assert_eq!(
        (
            reported,
            run["metrics"].as_array().unwrap().len(),
            &primary(&run)["note"]
        ),
        (["NCHW", "true", "2"], 1, &json!(null))
    );
    sandbox
        .ok("benchmark armcl-graph --cmd-key kernels --env GRAPH=lenet --repetitions 1")
        .says("Share")
        .says("kernel timers on");
    sandbox.ok("compile").says("up to date");
    sandbox
        .run("run armcl-graph --env GRAPH=lenet --env BACKEND=neon")
        .exits(2)
        .says("neon=0");
    assert_eq!(
        codes(&sandbox.json(
            "run armcl-graph --env GRAPH=lenet --env INSTRUMENTS=WALL_CLOCK_TIMER,SCHEDULER_TIMER",
            1
        )),
        json!(["silent-instrument"])
    );
    assert_eq!(
        codes(&sandbox.json(
            "run armcl-graph --env GRAPH=lenet --env ARGS=--bacthes=2",
            1
        )),
        json!(["skipped-option"])
    );
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_tuners_file_is_kept_and_given_back() {
    let sandbox = built();
    let line = "benchmark armcl-graph --cmd-key kernels --env GRAPH=lenet --env TUNER_FILE=lenet.csv --repetitions 1";
    sandbox
        .ok(&format!(
            "{line} --env TUNER=1 --env ARGS=--tuner-mode=rapid"
        ))
        .says("lenet.csv");
    let tuned = sandbox.read("lenet.csv");
    assert!(tuned.lines().count() > 3, "{tuned}");
    // A local size that no heuristic picks shows that the file was read.
    let edit = |line: &str| {
        line.split_once(';')
            .filter(|(id, _)| id.starts_with("gemm"))
            .map_or(line.into(), |(id, _)| format!("{id};1;3;1"))
    };
    sandbox.write(
        "lenet.csv",
        tuned
            .lines()
            .map(|line| edit(line) + "\n")
            .collect::<String>(),
    );
    let run = sandbox.json(line, 0);
    assert!(
        run["metrics"]
            .as_array()
            .unwrap()
            .iter()
            .any(|metric| metric["kernel"]["lws"] == json!([1, 3, 1])),
        "{}",
        each(&run["metrics"], "name")
    );
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn bad_filters_fail() {
    let sandbox = built();
    let line = r"run --cmd_key=run_validation '--env.FILTER=CL/SoftmaxLayer/Float/FP\\d\\d/RunSmall@Shape=633x11x3x5'";
    sandbox
        .run(line)
        .exits(1)
        .says("matches no test")
        .says("    CL/SoftmaxLayer/Float/FP16/RunSmall@Shape=");
    assert_eq!(
        sandbox.json("run --cmd-key list-tests-benchmark --env FILTER=GEMM", 1)["status"],
        "no-tests"
    );
    assert_eq!(
        codes(&sandbox.json("run --cmd-key run-validation --env FILTER=[a", 1)),
        json!(["bad-filter"])
    );
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn pocl_gets_one_diagnosis() {
    let sandbox = with_driver(&format!(
        "/usr/lib/{}-linux-gnu/libOpenCL.so.1",
        std::env::consts::ARCH
    ));
    let run = sandbox.json(&format!("run --cmd-key run-validation {SOFTMAX}"), 1);
    assert!(run["counts"]["crashed"].as_u64().unwrap() > 1);
    assert_eq!(
        (codes(&run), &run["instance"]["version"]),
        (json!(["non-uniform-work-groups"]), &json!("v24.11"))
    );
    assert_eq!(
        codes(&sandbox.json("run --cmd-key run-opencl-squeezenet", 1)),
        json!(["non-uniform-work-groups"])
    );
    sandbox.ok("doctor").says("lacks non-uniform work-groups");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_missing_driver_or_library_is_named() {
    let sandbox = with_driver("not-a-library.so");
    for command in [
        "benchmark-opencl-squeezenet",
        "run-opencl-squeezenet",
        "run-validation",
    ] {
        assert_eq!(
            codes(&sandbox.json(&format!("run --cmd-key {command}"), 1))[0],
            "no-opencl-driver",
            "{command}"
        );
    }
    fs::create_dir_all(sandbox.path("bare/build/tests")).unwrap();
    fs::copy(
        sandbox.path("acl/build/tests/arm_compute_benchmark"),
        sandbox.path("bare/build/tests/arm_compute_benchmark"),
    )
    .unwrap();
    sandbox.ok("instance add armcl --prebuilt bare --name bare");
    sandbox
        .run("run --cmd-key run-benchmark --instance bare")
        .exits(1)
        .says("the shared library libarm_compute");
    sandbox
        .run("run --cmd-key benchmark-opencl-vgg16 --instance bare")
        .exits(2)
        .says("benchmark_examples=1");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_crash_and_ctrl_c_keep_what_ran() {
    let sandbox = built();
    for (is_crash, status, code) in [(true, "crashed", 1), (false, "interrupted", 130)] {
        let mut child = sandbox.spawn("run --cmd-key run-benchmark --env ITERATIONS=20 --json");
        let program = program_of(child.id(), "arm_compute_benchmark");
        let mut lines =
            std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
        assert!(lines.any(|line| line.unwrap().starts_with("Running [3]")));
        if is_crash {
            signal(program, Signal::KILL);
        } else {
            signal(child.id(), Signal::INT);
        }
        let run = finish(child).exits(code).json();
        assert!(
            run["status"] == status
                && run["counts"]["passed"].as_u64().unwrap() >= 3
                && primary(&run)["mean"].is_f64(),
            "{run}"
        );
        assert!(!is_alive(&program.to_string()));
    }
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn running_out_of_memory_is_named() {
    let sandbox = built();
    let run = sandbox.json(
        "run --cmd-key run-opencl-squeezenet --env ARGS=--batches=4000000",
        1,
    );
    assert!(
        codes(&run)[0].as_str().unwrap().starts_with("out-of-"),
        "{}",
        run["diagnoses"]
    );
}

/// Follows a validation run, and calls `act` with each test's id and the process that has started it.
fn disturbed(sandbox: &Sandbox, flags: &str, mut act: impl FnMut(u32, u32, &str)) -> Output {
    let mut child = sandbox.spawn(&format!(
        "run --json --cmd-key run-validation {SOFTMAX} --shard 1/3 {flags}"
    ));
    for line in std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()))
        .map(Result::unwrap)
    {
        if let Some((id, _)) = line
            .strip_prefix("Running [")
            .and_then(|rest| rest.split_once(']'))
        {
            let found = children(child.id())
                .into_iter()
                .find(|(_, line)| line.contains("arm_compute_validation"));
            found
                .into_iter()
                .for_each(|(program, _)| act(child.id(), program, id));
        }
    }
    finish(child)
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn validation_goes_on_after_it_is_killed_or_stopped() {
    let sandbox = built();
    for (sent, message) in [
        (Signal::KILL, "killed by SIGKILL"),
        (Signal::STOP, "no output for 15s"),
    ] {
        // The first test compiles its kernels, so a signal surely finds the process inside it.
        let mut culprit = None;
        let hit = |_, program, id: &str| {
            if culprit.get_or_insert_with(|| id.to_owned()) == id {
                signal(program, sent);
            }
        };
        let run = disturbed(&sandbox, "--idle-timeout 15s --name hurt", hit)
            .exits(1)
            .json();
        assert_eq!(
            (&run["counts"]["crashed"], &run["failures"][0]["message"]),
            (&json!(1), &json!(format!("{message}, also when run alone")))
        );
        assert!(
            run["counts"]["passed"].as_u64().unwrap() > 1 && run["repetitions"][0]["restarts"] == 2
        );
    }
    let command = sandbox.json("results show hurt", 0)["failure_groups"][0]["command"].clone();
    for line in [
        "run --rerun-failed hurt",
        command.as_str().unwrap().trim_start_matches("armbench"),
    ] {
        assert_eq!(sandbox.json(line, 0)["counts"]["passed"], 1);
    }

    let mut is_first = true;
    let once = disturbed(&sandbox, "", |_, program, _| {
        _ = std::mem::take(&mut is_first).then(|| signal(program, Signal::KILL));
    })
    .exits(1)
    .json();
    assert_eq!(
        (codes(&once), &once["counts"]["crashed"]),
        (json!(["unconfirmed-crash"]), &json!(0))
    );
    let mut started = 0;
    let interrupt = |armbench, _, _: &str| {
        started += 1;
        if started == 2 {
            signal(armbench, Signal::INT);
        }
    };
    assert_eq!(
        disturbed(&sandbox, "", interrupt).exits(130).json()["status"],
        "interrupted"
    );
    assert_eq!(
        sandbox.json("run --resume latest", 0)["counts"],
        once["counts"]
    );
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_kernel_writers_tests_build_with_cmake_and_pass() {
    let sandbox = built();
    let run = sandbox.json("run ckw-validation", 0);
    assert_eq!(
        run["counts"]["passed"],
        sandbox
            .of_run(&run, "repetition-1.stdout")
            .matches("[PASSED]")
            .count()
    );
    assert_eq!(
        sandbox.json("run ckw-validation --env FILTER=^UtilsTest", 0)["counts"]["passed"],
        9
    );
    assert_eq!(
        sandbox
            .ok("run ckw-validation --cmd-key list --env FILTER=^UtilsTest/[01]")
            .stdout,
        "UtilsTest/0\nUtilsTest/1\n"
    );
}

/// By kernel name: its dispatches, and their milliseconds.
fn by_kernel(
    dispatches: impl Iterator<Item = (String, f64)>,
) -> std::collections::BTreeMap<String, (u64, f64)> {
    let mut totals = std::collections::BTreeMap::<String, (u64, f64)>::new();
    for (name, ms) in dispatches {
        let total = totals.entry(name).or_default();
        *total = (total.0 + 1, total.1 + ms);
    }
    totals
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_profiler_agrees_with_armcls_own_timer_in_one_process() {
    let sandbox = built();
    let run = sandbox.json(
        "run armcl-graph --cmd-key kernels --env GRAPH=squeezenet --env ITERATIONS=4 --profile",
        0,
    );
    let timers = run["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|metric| metric["name"].as_str().unwrap().starts_with("OpenCLTimer/"));
    let theirs: Vec<(String, f64)> = timers
        .flat_map(|metric| {
            let samples = metric["samples"][0].as_array().unwrap().iter();
            samples.map(|ms| {
                (
                    metric["kernel"]["name"].as_str().unwrap().into(),
                    ms.as_f64().unwrap(),
                )
            })
        })
        .collect();
    let calls: Vec<Value> = sandbox
        .of_run(&run, "repetition-1/opencl.jsonl")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    // ArmCL ends each iteration with clFinish, and does not time the first.
    let iterations: Vec<Vec<&Value>> = calls
        .split(|call| call["call"] == "clFinish")
        .map(|calls| {
            calls
                .iter()
                .filter(|call| call["call"] == "clEnqueueNDRangeKernel")
                .collect::<Vec<_>>()
        })
        .filter(|dispatches| !dispatches.is_empty())
        .collect();
    let ours = iterations[iterations.len() - 3..]
        .iter()
        .flatten()
        .map(|call| {
            let time = |key: &str| call["profiling"][key].as_u64().unwrap();
            (
                call["name"].as_str().unwrap().to_owned(),
                (time("end") - time("start")) as f64 / 1e6,
            )
        });
    let (ours, theirs) = (by_kernel(ours), by_kernel(theirs.into_iter()));
    println!("{ours:?}\n{theirs:?}");
    assert!(ours.len() > 5 && ours.keys().eq(theirs.keys()));
    for ((name, ours), theirs) in ours.iter().zip(theirs.values()) {
        assert!(
            ours.0 == theirs.0 && (ours.1 / theirs.1 - 1.0).abs() < 0.02,
            "{name}: {ours:?}, {theirs:?}"
        );
    }
    assert_eq!(run["repetitions"][0]["profile"]["untimed"], 0);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_tuner_works_under_the_profiler() {
    let sandbox = built();
    let run = sandbox.json(
        "run armcl-graph --env GRAPH=lenet --env TUNER=1 --env TUNER_FILE=tuned.csv --profile",
        0,
    );
    assert!(sandbox.read("tuned.csv").lines().count() > 3);
    let calls = sandbox.of_run(&run, "repetition-1/opencl.jsonl");
    let sizes = calls
        .lines()
        .map(|line| line.parse::<Value>().unwrap()["lws"].to_string());
    assert!(sizes.collect::<std::collections::HashSet<_>>().len() > 10);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_plain_example_is_profiled_alike_when_shared_and_when_static() {
    let sandbox = built();
    let shared = sandbox.json("run --cmd-key=run-opencl-mobilenet --profile", 0);
    let (instance, build) = (
        &shared["instance"],
        sandbox.json("instance show armcl-here", 0)["build_dir"].clone(),
    );
    let link = format!(
        "g++ -o {} examples/graph_mobilenet.o utils/*.o $(find src -name '*.os') -ldl -lpthread",
        sandbox.path("graph").display()
    );
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &link])
            .current_dir(build.as_str().unwrap())
            .status()
            .unwrap()
            .success()
    );
    let line = format!(
        "profile --opencl-library {} -- ./graph --target=CL",
        instance["opencl_library"]
    );
    let dispatches = |run: &Value| {
        run["repetitions"][0]["profile"]["dispatches"]
            .as_u64()
            .unwrap()
    };
    assert!(dispatches(&shared) > 50);
    assert_eq!(dispatches(&sandbox.json(&line, 0)), dispatches(&shared));
    sandbox
        .run("run armcl-graph --env BACKEND=neon --profile")
        .exits(2);
}

/// Seeded weights and an image. Without them the graph computes on zeros and NaNs, and any replay would match.
fn write_squeezenet_data(sandbox: &Sandbox) {
    let mut random = fastrand::Rng::with_seed(8);
    let pixels = (0..224 * 224 * 3).map(|_| random.u8(..));
    sandbox.write(
        "in.ppm",
        b"P6\n224 224\n255\n"
            .iter()
            .copied()
            .chain(pixels)
            .collect::<Vec<u8>>(),
    );
    let mut layer = |name: &str, outputs: usize, inputs: usize, side: usize| {
        let fan_in = inputs * side * side;
        for (end, shape, count) in [
            (
                "w",
                format!("{outputs}, {inputs}, {side}, {side}"),
                outputs * fan_in,
            ),
            ("b", format!("{outputs},"), outputs),
        ] {
            let header = format!(
                "{:117}\n",
                format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}")
            );
            let values = (0..count)
                .flat_map(|_| ((random.f32() - 0.5) * 3.0 / (fan_in as f32).sqrt()).to_le_bytes());
            let bytes: Vec<u8> = b"\x93NUMPY\x01\0\x76\0"
                .iter()
                .copied()
                .chain(header.bytes())
                .chain(values)
                .collect();
            sandbox.write(
                &format!("cnn_data/squeezenet_v1.0_model/{name}_{end}.npy"),
                bytes,
            );
        }
    };
    layer("conv1", 96, 3, 7);
    let mut inputs = 96;
    for (fire, squeezed) in (2..).zip([16, 16, 32, 32, 48, 48, 64, 64]) {
        layer(&format!("fire{fire}_squeeze1x1"), squeezed, inputs, 1);
        layer(&format!("fire{fire}_expand1x1"), 4 * squeezed, squeezed, 1);
        layer(&format!("fire{fire}_expand3x3"), 4 * squeezed, squeezed, 3);
        inputs = 8 * squeezed;
    }
    layer("conv10", 1000, inputs, 1);
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn each_kernel_of_squeezenet_replays_and_an_edited_one_fails() {
    let sandbox = built();
    write_squeezenet_data(&sandbox);
    let line = format!(
        "run armcl-graph --env GRAPH=squeezenet --env ARGS=--data={0},--image={0}/in.ppm",
        sandbox.root.display()
    );
    let profiled = sandbox.json(&format!("{line} --profile"), 0);
    let run = sandbox.json(&format!("{line} --capture '*'"), 0);
    let kernels = run["capture"]["kernels"].as_array().unwrap();
    println!("{}", run["capture"]);
    assert_eq!(run["capture"]["unchanged"], json!([]));
    assert_eq!(
        kernels.len(),
        profiled["profile"]["build_options"]
            .as_object()
            .unwrap()
            .len()
    );
    fs::rename(
        sandbox.path(&format!("results/{}/capture", run["id"].as_str().unwrap())),
        sandbox.path("moved"),
    )
    .unwrap();
    println!(
        "{}",
        sandbox
            .ok("cl moved/replay.cltb")
            .says("checks passed")
            .stdout
    );

    let script = sandbox.read("moved/softmax_x.cltb");
    let source = format!(
        "moved/{}",
        script
            .split('"')
            .find(|word| word.ends_with(".cl"))
            .unwrap()
    );
    sandbox.write(
        &source,
        sandbox
            .read(&source)
            .replace("sum_value = 0;", "sum_value = 1;"),
    );
    sandbox
        .run("cl moved/softmax_x.cltb")
        .exits(1)
        .says("is not as expected");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_manuals_commands_work() {
    let driver = built().json("instance show armcl-here", 0)["opencl_library"].to_string();
    let sandbox = with_driver(&driver);
    sandbox
        .follow("armcl", "docs/opencl.md")
        .says("overridden in");
    // Two more builds would take too long, so both instances are this one.
    for name in ["old", "new"] {
        sandbox.ok(&format!(
            "instance add armcl --prebuilt acl --name {name} --opencl-library {driver}"
        ));
    }
    println!(
        "{}",
        sandbox
            .follow("armcl", "README.md")
            .says("gemm_mm_reshaped_lhs_nt_rhs_t: ")
            .says(" tried")
            .stdout
    );
    assert!(
        sandbox
            .read("report.html")
            .replace("<wbr>", "")
            .contains("gemm_mm_reshaped_lhs_nt_rhs_t")
    );
}
