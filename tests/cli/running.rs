//! Running and benchmarking a program that ends by itself.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, assert_contains, primary, without_costs};
use serde_json::{Value, json};

#[test]
fn metrics_keep_every_sample_of_every_repetition() {
    let sandbox = Sandbox::new();
    let script = format!(
        "{COUNT_STARTS}
        echo took $n ms
        [ $n = 1 ] || echo took 10 ms, took nan ms >&2"
    );
    sandbox.program(&script, LATENCY);

    let run = sandbox.json("benchmark p --repetitions 2");

    let metric = primary(&run);
    assert_eq!(metric["samples"][0], json!([1.0]));
    // These come from stdout and stderr, which may be read in either order.
    let second = &metric["samples"][1];
    let either_order = [json!([2.0, 10.0]), json!([10.0, 2.0])];
    assert!(either_order.contains(second), "{second}");
    assert_eq!(metric["mean"], 3.5);
    assert_eq!(metric["median"], 2.0);
    assert_eq!(metric["min"], 1.0);
    assert_eq!(metric["max"], 10.0);
    assert_contains(&run["warnings"].to_string(), "`nan`");
    assert_eq!(
        sandbox.read_in_run(&run, "repetition-2.stdout"),
        "took 2 ms"
    );
    assert_eq!(run["env"], json!({ "ROOT": sandbox.root }));
}

#[test]
fn a_benchmark_times_five_repetitions_and_warns_once_of_missing_clocks() {
    let sandbox = Sandbox::new();
    sandbox.program("echo noise", "");

    let output = sandbox.ok("benchmark p --json");

    assert_eq!(output.stderr.matches("warning:").count(), 1, "{output}");
    let run = output.json();
    assert_eq!(primary(&run)["name"], "wall time");
    assert_eq!(primary(&run)["samples"].items().len(), 5);
    assert_eq!(run["clocks"]["state"], "unpinned");
    assert_eq!(run["instance"], json!({}));
}

#[test]
fn a_board_without_clocks_refuses_a_pin_that_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.program("echo noise", "");

    sandbox
        .run("benchmark p --require-pinned")
        .exits(4)
        .says("no CPU clock");
    sandbox
        .run("benchmark p --gpu-freq max")
        .exits(4)
        .says("no GPU clock");
    sandbox.ok("benchmark p --cpu-freq keep --gpu-freq keep --repetitions 1");
}

#[test]
fn a_failure_names_its_cause_and_ends_the_benchmark() {
    let bad_alloc = "echo '  what():  std::bad_alloc' >&2; kill -ABRT $$";
    let no_library =
        "echo 'x: error while loading shared libraries: libfoo.so: cannot open' >&2; exit 127";
    let cases = [
        (
            "echo took 1 ms; echo it broke >&2; exit 7",
            "failed",
            "exit-code",
            "it broke",
        ),
        (
            "echo nothing",
            "failed",
            "no-metrics",
            "`latency` is missing",
        ),
        (
            "echo last words >&2; kill -SEGV $$",
            "crashed",
            "crashed",
            "SIGSEGV",
        ),
        ("kill -KILL $$", "crashed", "killed", "out of memory"),
        (bad_alloc, "crashed", "out-of-memory", "ran out of memory"),
        (no_library, "failed", "missing-library", "libfoo.so"),
    ];
    for (script, status, code, message) in cases {
        let sandbox = Sandbox::new();
        sandbox.program(script, LATENCY);

        let run = sandbox
            .run("benchmark p --json")
            .exits(1)
            .says(message)
            .json();

        assert_eq!(run["status"], status, "{script}");
        assert_eq!(run["diagnoses"][0]["code"], code, "{script}");
        assert_eq!(run["repetitions"].items().len(), 1, "{script}");
        assert_eq!(run["metrics"][0]["mean"], Value::Null, "{script}");
    }
}

#[test]
fn a_failure_in_a_later_repetition_fails_the_run() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT_STARTS}; echo took $n ms; [ $n -lt 3 ]"),
        LATENCY,
    );

    let run = sandbox.json_exiting(1, "benchmark p");

    assert_eq!(run["repetitions"].each("exit_code"), json!([0, 0, 1]));
    assert_eq!(primary(&run)["mean"], 1.5);
}

#[test]
fn what_cannot_work_is_refused_before_anything_starts() {
    let sandbox = Sandbox::new();
    sandbox.program("touch $ROOT/started", "");
    sandbox.write("file", "");
    sandbox.write(
        "programs/q/program.toml",
        "commands.c.executable = 'no-such-tool'",
    );

    sandbox
        .run("run p --results-dir file/below")
        .exits(2)
        .says("--results-dir");
    sandbox.run("run p --cpus 1000").exits(2).says("CPU 1000");
    sandbox
        .run("benchmark p --cooldown 50C")
        .exits(4)
        .says("temperature sensor");
    sandbox.run("run q").exits(2).says("not on PATH");
    sandbox.program("touch $ROOT/started", "inputs = ['absent.bin']");
    sandbox.run("run p").exits(2).says("absent.bin");

    sandbox.assert_absent("started");
    assert_eq!(sandbox.json("results list"), json!([]));
}

#[test]
fn each_repetition_starts_clean_and_outputs_are_kept() {
    const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let sandbox = Sandbox::new();
    sandbox.program(
        "ls; cat data/in; echo changed > data/in; echo made > out; touch litter",
        "inputs = ['data']
        outputs = ['out', 'never']",
    );
    sandbox.write("programs/p/data/in", "abc");

    let output = sandbox.ok("benchmark p --repetitions 2 --json");

    let run = output.says("did not write its output never").json();
    assert_eq!(
        sandbox.read_in_run(&run, "repetition-2.stdout"),
        "data\nabc"
    );
    assert_eq!(sandbox.read_in_run(&run, "repetition-2/out"), "made");
    assert_eq!(sandbox.read("programs/p/data/in"), "abc");
    assert_eq!(
        run["inputs"],
        json!([{ "name": "data/in", "sha256": SHA256_OF_ABC, "source": "${PROGRAM_DIR}/data/in" }])
    );
}

#[test]
fn a_program_on_a_terminal_has_its_bytes_passed_on_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.program(r"test -t 1 && printf 'a\nb\n'", "terminal = true");

    assert_eq!(sandbox.ok("run p").stdout, "a\nb\n");
}

#[test]
fn cpus_sets_the_affinity() {
    let sandbox = Sandbox::new();
    sandbox.program("grep Cpus_allowed_list /proc/self/status", "");
    let cpu = rustix::thread::sched_getcpu();

    let output = sandbox.ok(&format!("run p --cpus {cpu}"));

    assert_eq!(output.stdout, format!("Cpus_allowed_list:\t{cpu}\n"));
}

#[test]
fn a_flood_of_output_is_read_to_its_end() {
    let sandbox = Sandbox::new();
    let script = "head -c 30000000 /dev/zero; echo; seq 150000 | sed 's/.*/took & ms/'";
    sandbox.program(script, LATENCY);

    let run = sandbox.json("benchmark p --repetitions 1");

    assert_eq!(primary(&run)["mean"], 75000.5);
    assert_eq!(primary(&run)["samples"], json!([[]]));
}

#[test]
fn a_cause_is_found_after_a_flood_on_stderr() {
    let sandbox = Sandbox::new();
    sandbox.program("seq 20000 >&2; echo std::bad_alloc >&2; exit 1", "");

    let run = sandbox.json_exiting(1, "benchmark p");

    assert_eq!(run["diagnoses"][0]["code"], "out-of-memory");
}

#[test]
fn cpu_baseline_runs_with_only_a_c_compiler() {
    let sandbox = Sandbox::new();

    let run = sandbox.json("benchmark cpu-baseline --env SECONDS_EACH=0.01 --env TRIAD_MB=4");

    assert_eq!(
        without_costs(&run["metrics"]).each("name"),
        json!(["triad", "sgemm"])
    );
    assert_eq!(
        without_costs(&run["metrics"]).each("better"),
        json!(["higher", "higher"])
    );
    assert!(run["metrics"][1]["mean"].number() > 0.0, "{run:#}");
    assert!(run["build"]["compiler"].is_string(), "{run:#}");
    sandbox.ok("results show").says("they differ by");
    sandbox
        .run("run cpu-baseline --env SGEMM_SIZE=big")
        .exits(1)
        .says("SGEMM_SIZE must be a number");
}

#[test]
fn cpu_baseline_notices_a_wrong_answer() {
    let mistakes = [
        ("+ scale * c[i]", "+ scale", "triad gave a wrong"),
        ("k < n; k++", "k < n - 1; k++", "SGEMM gave a wrong"),
    ];
    for (right, wrong, message) in mistakes {
        let sandbox = Sandbox::new();
        sandbox.copy_cpu_baseline();
        sandbox.edit("programs/cpu-baseline/baseline.c", right, wrong);

        let output = sandbox.run("run cpu-baseline --env SECONDS_EACH=0 --env TRIAD_MB=1");

        output.exits(1).says(message);
    }
}
