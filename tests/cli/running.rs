use crate::support::*;
use rustix::process::Signal;
use serde_json::json;

pub(crate) const LATENCY: &str =
    "metrics = [{ name = 'latency', regex = 'took (?<value>\\S+) ms', unit = 'ms' }]";
/// Counts the repetitions in `$n`.
pub(crate) const COUNT: &str = "echo >> $ROOT/count; n=$(wc -l < $ROOT/count)";
/// A child, and a daemon that has left the group and lost its parent.
const TREE: &str = "sleep 300 & echo $! > $ROOT/child; (setsid sleep 300 & echo $! > $ROOT/daemon)";

#[test]
fn metrics_keep_every_sample_of_every_repetition() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT}; echo took $n ms; [ $n = 1 ] || echo took 10 ms, took nan ms >&2"),
        LATENCY,
    );
    let run = sandbox.json("benchmark p --repetitions 2", 0);
    let metric = primary(&run);
    let mut second: Vec<f64> = serde_json::from_value(metric["samples"][1].clone()).unwrap();
    second.sort_by(f64::total_cmp);
    assert_eq!(
        (&metric["samples"][0], second),
        (&json!([1.0]), vec![2.0, 10.0])
    );
    assert_eq!(
        (
            &metric["mean"],
            &metric["median"],
            &metric["min"],
            &metric["max"]
        ),
        (&json!(3.5), &json!(2.0), &json!(1.0), &json!(10.0))
    );
    assert!(run["warnings"].to_string().contains("`nan`"));
    assert_eq!(sandbox.of_run(&run, "repetition-2.stdout"), "took 2 ms");
    assert_eq!(
        run["env"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["ROOT"]
    );
}

#[test]
fn five_repetitions_by_default_and_one_warning_without_clocks() {
    let sandbox = Sandbox::new();
    sandbox.program("echo noise", "");
    let output = sandbox.ok("benchmark p --json");
    let run = output.json();
    assert_eq!(output.stderr.matches("warning:").count(), 1);
    assert_eq!(
        (
            &primary(&run)["name"],
            primary(&run)["samples"].as_array().unwrap().len()
        ),
        (&json!("wall time"), 5)
    );
    assert_eq!(
        (&run["clocks"]["state"], &run["instance"]),
        (&json!("unpinned"), &json!({}))
    );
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
fn failures_name_their_cause() {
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
        (
            "echo '  what():  std::bad_alloc' >&2; kill -ABRT $$",
            "crashed",
            "out-of-memory",
            "ran out of memory",
        ),
        (
            "echo 'x: error while loading shared libraries: libfoo.so: cannot open' >&2; exit 127",
            "failed",
            "missing-library",
            "libfoo.so",
        ),
    ];
    for (body, status, code, words) in cases {
        let sandbox = Sandbox::new();
        sandbox.program(body, LATENCY);
        let run = sandbox
            .run("benchmark p --json")
            .exits(1)
            .says(words)
            .json();
        assert_eq!(
            (
                &run["status"],
                &run["diagnoses"][0]["code"],
                run["repetitions"].as_array().unwrap().len()
            ),
            (&json!(status), &json!(code), 1)
        );
        assert_eq!(run["metrics"][0]["mean"], json!(null), "{body}");
    }
}

#[test]
fn a_failure_in_a_later_repetition_fails_the_run() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("{COUNT}; echo took $n ms; [ $n -lt 3 ]"), LATENCY);
    let run = sandbox.json("benchmark p", 1);
    assert_eq!(
        (
            each(&run["repetitions"], "exit_code"),
            &primary(&run)["mean"]
        ),
        (json!([0, 0, 1]), &json!(1.5))
    );
}

#[test]
fn what_cannot_work_is_refused_before_anything_starts() {
    let sandbox = Sandbox::new();
    sandbox.program("touch $ROOT/started", "");
    sandbox.write("file", "");
    sandbox
        .run("run p --results-dir file/below")
        .exits(2)
        .says("--results-dir");
    sandbox.run("run p --cpus 1000").exits(2).says("CPU 1000");
    sandbox
        .run("benchmark p --cooldown 50C")
        .exits(4)
        .says("temperature sensor");
    sandbox.program("touch $ROOT/started", "inputs = ['absent.bin']");
    sandbox.run("run p").exits(2).says("absent.bin");
    sandbox.write(
        "programs/q/program.toml",
        "commands.c.executable = 'no-such-tool'",
    );
    sandbox.run("run q").exits(2).says("not on PATH");
    assert!(!sandbox.path("started").exists());
    assert_eq!(sandbox.json("results list", 0), json!([]));
}

#[test]
fn each_repetition_starts_clean_and_outputs_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "ls; cat data/in; echo changed > data/in; echo made > out; touch litter",
        "inputs = ['data']\noutputs = ['out', 'never']",
    );
    sandbox.write("programs/p/data/in", "abc");
    let run = sandbox
        .run("benchmark p --repetitions 2 --json")
        .exits(0)
        .says("did not write its output never")
        .json();
    assert_eq!(sandbox.of_run(&run, "repetition-2.stdout"), "data\nabc");
    assert_eq!(
        (
            sandbox.of_run(&run, "repetition-2/out"),
            sandbox.read("programs/p/data/in")
        ),
        ("made".into(), "abc".into())
    );
    assert_eq!(
        run["inputs"],
        json!([{ "name": "data/in", "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" }])
    );
}

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_what_was_measured() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("trap '' TERM; {TREE}; echo took 4 ms; printf 'took 12'; wait"),
        &format!("timeout = '1h'\n{LATENCY}"),
    );
    let run = sandbox.json("benchmark p --timeout 1.5s", 1);
    assert_eq!(
        (&run["status"], &primary(&run)["samples"]),
        (&json!("timed-out"), &json!([[4.0]]))
    );
    assert!(!is_alive(&sandbox.read("child")) && !is_alive(&sandbox.read("daemon")));
}

#[test]
fn the_idle_timeout_counts_from_the_last_output() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "for i in $(seq 25); do echo $i; sleep 0.1; done; sleep 300",
        "idle_timeout = '2s'",
    );
    assert_eq!(
        sandbox
            .run("run p")
            .exits(1)
            .says("printed nothing for 2s")
            .stdout
            .lines()
            .count(),
        25
    );
}

#[test]
fn a_signal_ends_the_tree_and_keeps_the_earlier_repetitions() {
    for (sent, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = Sandbox::new();
        sandbox.program(
            &format!("{COUNT}; echo took $n ms; [ $n = 1 ] && exit; {TREE}; wait"),
            LATENCY,
        );
        let child = sandbox.spawn("benchmark p --json");
        let daemon = sandbox.wait_for_file("daemon");
        signal(child.id(), sent);
        let run = finish(child).exits(code).json();
        assert_eq!(
            (&run["status"], &primary(&run)["mean"]),
            (&json!("interrupted"), &json!(1.0))
        );
        assert!(!is_alive(&sandbox.read("child")) && !is_alive(&daemon));
    }
}

#[test]
fn after_kill_9_the_tree_ends_and_the_run_is_listed() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT}; echo took $n ms; [ $n = 1 ] && exit; {TREE}; wait"),
        LATENCY,
    );
    let child = sandbox.spawn("benchmark p");
    let daemon = sandbox.wait_for_file("daemon");
    signal(child.id(), Signal::KILL);
    finish(child);
    wait_for("the orphans to end", || {
        !is_alive(&sandbox.read("child")) && !is_alive(&daemon)
    });
    let run = sandbox.json("results show latest", 0);
    assert_eq!(
        (&run["status"], &primary(&run)["samples"]),
        (&json!("incomplete"), &json!([[1.0]]))
    );
}

#[test]
fn a_program_that_exits_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.program(TREE, "");
    sandbox.ok("run p");
    assert!(!is_alive(&sandbox.read("child")) && !is_alive(&sandbox.read("daemon")));
}

#[test]
fn a_terminal_passes_bytes_through_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.program("test -t 1 && printf 'a\\nb\\n'", "terminal = true");
    assert_eq!(sandbox.ok("run p").stdout, "a\nb\n");
}

#[test]
fn cpus_sets_the_affinity() {
    let sandbox = Sandbox::new();
    sandbox.program("grep Cpus_allowed_list /proc/self/status", "");
    let cpu = rustix::thread::sched_getcpu();
    assert_eq!(
        sandbox.ok(&format!("run p --cpus {cpu}")).stdout,
        format!("Cpus_allowed_list:\t{cpu}\n")
    );
}

#[test]
fn cpu_baseline_runs_with_only_a_c_compiler() {
    let sandbox = Sandbox::new();
    let run = sandbox.json(
        "benchmark cpu-baseline --env SECONDS_EACH=0.01 --env TRIAD_MB=4",
        0,
    );
    assert_eq!(
        (
            each(&run["metrics"], "name"),
            each(&run["metrics"], "better")
        ),
        (json!(["triad", "sgemm"]), json!(["higher", "higher"]))
    );
    assert!(
        run["metrics"][1]["mean"].as_f64().unwrap() > 0.0 && run["build"]["compiler"].is_string()
    );
    sandbox.ok("results show").says("they differ by");
    sandbox
        .run("run cpu-baseline --env SGEMM_SIZE=big")
        .exits(1)
        .says("SGEMM_SIZE must be a number");
}

#[test]
fn cpu_baseline_notices_a_wrong_answer() {
    for (right, wrong, message) in [
        ("+ scale * c[i]", "+ scale", "triad gave a wrong"),
        ("k < n; k++", "k < n - 1; k++", "SGEMM gave a wrong"),
    ] {
        let sandbox = Sandbox::new();
        let bundled =
            std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/cpu-baseline");
        for file in ["program.toml", "baseline.c"] {
            sandbox.write(
                &format!("programs/cpu-baseline/{file}"),
                std::fs::read_to_string(bundled.join(file))
                    .unwrap()
                    .replace(right, wrong),
            );
        }
        sandbox
            .run("run cpu-baseline --env SECONDS_EACH=0 --env TRIAD_MB=1")
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_reader_that_stalls_holds_up_neither_the_program_nor_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.program("seq 200000; echo $$ > $ROOT/printed; sleep 300", "");
    let child = sandbox.spawn("run p --timeout 3s");
    let program = sandbox.wait_for_file("printed");
    wait_for("the timeout", || !is_alive(&program));
    assert_eq!(finish(child).exits(1).stdout.lines().count(), 200_000);
}

#[test]
fn a_repetition_during_which_armbench_was_suspended_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT}; [ $n != 1 ] || {{ kill -TSTP $PPID; kill -STOP $PPID; echo > $ROOT/stopped; }}"),
        "",
    );
    let child = sandbox.spawn("benchmark p --repetitions 1 --json");
    sandbox.wait_for_file("stopped");
    signal(child.id(), Signal::CONT);
    let run = finish(child).exits(0).json();
    assert_eq!(
        (
            each(&run["repetitions"], "throttled"),
            &primary(&run)["counted"]
        ),
        (json!([true, false]), &json!([1]))
    );
}
