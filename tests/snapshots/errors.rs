//! Errors, by their exit code.

use crate::desk;
use crate::runs::{GRAPH, laboratory};
use crate::support::{Sandbox, fixture};
use crate::transcript::Transcript;

const FAULTY_PROGRAM: &str = r#"
[commands.exits]
executable = "sh"
args = ["-c", "echo out of luck >&2; exit 7"]
metrics = [{ name = "latency", regex = 'took (?<value>\S+) ms', unit = "ms" }]

[commands.killed]
like = "exits"
args = ["-c", "kill -TERM $$$$"]

[commands.hangs]
like = "exits"
args = ["-c", "exec sleep 600"]

[commands.silent]
like = "exits"
args = ["-c", "true"]
"#;

/// Each line must end with `code`.
fn check_errors(sandbox: &Sandbox, name: &str, code: i32, lines: &[&str]) {
    let mut transcript = Transcript::new(sandbox);
    for line in lines {
        transcript.run(line).exits(code);
    }
    transcript.check_live(&format!("errors-{code}-{name}"));
}

fn write_manifest(sandbox: &Sandbox, program: &str, manifest: &str) {
    sandbox.write(&format!("programs/{program}/program.toml"), manifest);
}

#[test]
fn the_program_fails() {
    let sandbox = laboratory();
    write_manifest(&sandbox, "faulty", FAULTY_PROGRAM);
    let lines = [
        "benchmark faulty --cmd-key exits",
        "--json benchmark faulty --cmd-key exits",
        "run faulty --cmd-key killed",
        "run faulty --cmd-key hangs --timeout 100ms",
        "run faulty --cmd-key hangs --idle-timeout 100ms",
        "run faulty --cmd-key silent",
        &format!("{GRAPH} --instance old --env THREADS=3"),
    ];
    check_errors(&sandbox, "program", 1, &lines);
}

#[test]
fn bad_command_lines() {
    let lines = [
        "benchmrak",
        "--json benchmark --repetitons 3",
        "benchmark gemm --repetitions 0",
        "run gemm --env SIZE",
        "run gemm --timeout soon",
        "run gem",
        "--json run gem",
        "run gemm --cmd-key gem",
        "run armcl-graph",
        "run armcl-graph --instance odl",
        "run armcl-graph --instance old --instance new",
        "run armcl-graph --instance old --env BACKEND=neon --env GRAPH=mobilnet",
        "run armcl-graph --instance old --env BACKEND=neon --env ITERATIONS=0",
        "run armcl-graph --instance old --env BACKEND=cl",
        "run --instance old --cmd-key run-validation --env FILTER=*Softmax",
        "run gemm --no-compile",
        "benchmark gemm --shard 1/2",
        "benchmark gemm --cpu-freq 1GHz",
        "run gemm --target rock",
        "target add rock ftp://rock.invalid",
        "instance add armcl --source programs",
        "instance add armcl --prebuilt new --name old",
        "results show",
        "--json compare before after",
        "results export --to pdf",
        "results list --since yesterday",
        "new gemm",
    ];
    check_errors(&laboratory(), "usage", 2, &lines);
}

#[test]
fn bad_files() {
    let sandbox = desk::empty();
    write_manifest(&sandbox, "syntax", "[commands.main\n");
    write_manifest(&sandbox, "key", "[commands.main]\nexecutible = 'true'\n");
    write_manifest(
        &sandbox,
        "variable",
        "env.SIZE = 1\n[commands.main]\nexecutable = 'true'\nargs = ['${SIEZ}']\n",
    );
    sandbox.write("sweep.toml", "program = 'cpu-baseline'\nrepetition = 3\n");
    sandbox.write("prose.log", "Nothing was measured.\n");
    let lines = [
        "run syntax",
        "run key",
        "run variable",
        "--json run variable",
        "run armcl-graph",
        "sweep sweep.toml",
        "parse prose.log",
        "parse absent.log",
    ];
    check_errors(&sandbox, "files", 2, &lines);
}

#[test]
fn the_build_fails() {
    let sandbox = desk::empty();
    let builds = [
        (
            "broken",
            "['sh', '-c', 'echo main.c:3: error: no luck; exit 1']",
        ),
        ("idle", "['true']"),
        ("toolless", "['no-such-compiler']"),
    ];
    for (program, command) in builds {
        let manifest = format!(
            "build.commands = [{command}]\ncommands.main.executable = '${{BUILD_DIR}}/main'"
        );
        write_manifest(&sandbox, program, &manifest);
    }
    let lines = [
        "compile broken -j 1",
        "--json benchmark broken -j 1",
        "compile idle -j 1",
        "compile toolless",
    ];
    check_errors(&sandbox, "build", 3, &lines);
}

#[test]
fn the_board_is_unfit() {
    let sandbox = desk::empty();
    write_manifest(&sandbox, "idle", "commands.main.executable = 'true'");
    sandbox.script("bin/ssh", "echo 'ssh: No route to host' >&2; exit 255");
    let lines = [
        "benchmark idle --require-pinned",
        "--json benchmark idle --require-pinned",
        "benchmark idle --cooldown 50C",
        "clocks pin",
        "run idle --target ssh://me@rock.invalid",
    ];
    check_errors(&sandbox, "board", 4, &lines);
}

#[test]
fn a_regression() {
    let sandbox = desk::empty();
    desk::copy_in(&sandbox, &fixture("released/results"), "results");
    let lines = [
        "compare patch@old patch@new --fail-on-regression",
        "--json compare suite-old suite-new --fail-on-regression",
    ];
    check_errors(&sandbox, "regression", 5, &lines);
}
