//! Benchmarks, suites and sweeps as they run, on programs that print fixed figures.

use crate::desk;
use crate::support::Sandbox;
use crate::transcript::Transcript;

pub(crate) const GRAPH: &str = "benchmark armcl-graph --cmd-key kernels --env BACKEND=neon";
pub(crate) const SUITE: &str =
    "run test-armcl-opencl --cmd-key run-validation --env FILTER=Softmax";

/// Five points. The one with three threads fails.
const SWEEP: &str = r#"
program = "armcl-graph"
instances = ["old", "new"]
cpu_freq = "1200MHz"
repetitions = 3

[env]
BACKEND = "neon"
THREADS = [1, 2, 3]

[[exclude]]
instances = "new"
env.THREADS = 3
"#;

const OWN_PROGRAM: &str = r#"
description = "Prints fixed figures"
env.SIZE = 512
build.commands = [["cp", "gemm.sh", "${BUILD_DIR}/gemm"]]

[commands.gemm]
executable = "${BUILD_DIR}/gemm"
args = ["${SIZE}"]
metrics = [
  { name = "latency", regex = 'took (?<value>\S+) ms', unit = "ms" },
  { name = "speed", regex = 'at (?<value>\S+) GFLOPS', unit = "GFLOPS", better = "higher" },
]
"#;

/// A board, the instances `old` and `new`, the program `gemm` and the sweep `threads.toml`.
pub(crate) fn laboratory() -> Sandbox {
    let sandbox = desk::with_board();
    desk::add_instances(&sandbox);
    sandbox.write("threads.toml", SWEEP);
    sandbox.write("programs/gemm/program.toml", OWN_PROGRAM);
    sandbox.script(
        "programs/gemm/gemm.sh",
        r#"echo "took $1.25 ms at 3.5 GFLOPS"; echo "took $1.75 ms at 3.25 GFLOPS""#,
    );
    sandbox
}

#[test]
fn benchmark_with_kernels() {
    let sandbox = laboratory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json(&format!("{GRAPH} --instance old --name base --tag nightly"));
    transcript.run(&format!("{GRAPH} --instance old --repetitions auto"));
    transcript.run(&format!("{GRAPH} --instance old --quiet --cpu-freq keep"));
    transcript.check_live("run-benchmark");
}

#[test]
fn own_program() {
    let sandbox = laboratory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run("compile gemm -j 1");
    transcript.run_as_text_and_json("compile gemm");
    transcript.run("run gemm --env SIZE=64");
    transcript.run_as_text_and_json("benchmark gemm --repetitions 2 --gpu-freq 600MHz");
    transcript.check_live("run-own-program");
}

#[test]
fn failing_suite() {
    let sandbox = laboratory();
    sandbox.write("known.txt", "*Shape=1,*\n*Shape=5,*\n");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json(&format!("{SUITE} --instance new"));
    transcript.run(&format!(
        "{SUITE} --instance new --known-failures known.txt"
    ));
    transcript.check_live("run-failing-suite");
}

#[test]
fn two_instances_in_turns() {
    let sandbox = laboratory();
    let mut transcript = Transcript::new(&sandbox);
    let both = format!("{GRAPH} --instance old --instance new --seed 7 --repetitions 3");
    transcript.run(&format!("{both} --name patch"));
    transcript.run(&format!("--json {both} --fail-on-regression"));
    transcript.check_live("run-two-instances");
}

#[test]
fn sweep() {
    let sandbox = laboratory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json("sweep threads.toml --dry-run");
    transcript.run_as_text_and_json("sweep threads.toml");
    transcript.run("sweep threads.toml --resume");
    // A sweep takes no seed, so its instances take turns in a random order.
    transcript.hide(r"(Repetition \d of 3 on) (old|new)", "$1 [instance]");
    transcript.check_live("run-sweep");
}
