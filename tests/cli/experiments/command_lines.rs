//! `--command`, and the words after `--`: benchmarks with no manifest.

use crate::support::{Json, Sandbox, armcl, assert_contains, boards, primary};
use serde_json::json;

/// `./echo` adds its arguments to the file `said`, each in brackets.
fn with_echo(sandbox: Sandbox) -> Sandbox {
    sandbox.script("echo", "printf '[%s]' \"$@\" >> said; echo >> said");
    sandbox
}

#[test]
fn one_command_is_a_plain_benchmark_at_pinned_clocks() {
    let board = with_echo(boards::rk3399());

    let run = board.json("benchmark --command './echo 512'");

    assert_eq!(run["mode"], "benchmark");
    assert_eq!(run["clocks"]["state"], "pinned");
    assert_eq!(primary(&run)["name"], "wall time");
    assert_eq!(board.read("said"), ["[512]"; 5].join("\n"));
    board
        .ok("results export --to markdown")
        .says("armbench benchmark '--command=./echo 512'");
}

#[test]
fn two_commands_get_a_verdict() {
    let sandbox = Sandbox::new();

    let output = sandbox.run("benchmark --command true --command 'sleep 0.1' --fail-on-regression");

    output
        .exits(5)
        .says("times slower than true")
        .never_says("differ");
}

#[test]
fn a_line_is_split_into_words_and_no_shell_reads_it() {
    let sandbox = with_echo(Sandbox::new());

    let output =
        sandbox.ok(r#"benchmark --repetitions 1 --command "./echo 'a b' #c \$HOME > out" -- d"#);

    output.says("no shell reads");
    assert_eq!(sandbox.read("said"), "[a b][#c][$HOME][>][out][d]");
    sandbox.assert_absent("out");
}

#[test]
fn a_variable_fills_its_place_and_stays_one_word() {
    let sandbox = with_echo(Sandbox::new());

    sandbox.ok("benchmark --command './echo {N} ${N} {M}' --vary 'N=a b,{N}' --repetitions 1");

    let said = sandbox.read("said");
    assert_contains(&said, "[a b][a b][{M}]");
    assert_contains(&said, "[{N}][{N}][{M}]");
}

#[test]
fn a_line_that_cannot_start_is_refused_with_its_cause() {
    let sandbox = with_echo(Sandbox::new());
    for (flags, cause) in [
        ("--command ''", "is empty"),
        ("--command \"./echo 'a\"", "leaves a quote"),
        ("--command 'A=1 ./echo'", "use --env or --vary"),
        ("--command ./echo --command ./missing", "missing"),
        ("--command ./echo cpu-baseline", "cannot be used with"),
    ] {
        sandbox
            .run(&format!("benchmark {flags}"))
            .exits(2)
            .says(cause);
    }
    sandbox.assert_absent("said");
}

#[test]
fn a_failing_command_is_named_and_is_never_faster() {
    let sandbox = Sandbox::new();

    let output = sandbox.run("--json benchmark --command 'sleep 0.01' --command false");

    let experiment = output.exits(1).says("false: ").json();
    assert_eq!(experiment["verdict"], "inconclusive");
    assert_eq!(
        experiment["runs"].each("status"),
        json!(["passed", "failed"])
    );
}

#[test]
fn the_words_after_two_dashes_are_a_command_where_no_program_is_clear() {
    for sandbox in [Sandbox::new(), armcl::prebuilt("v24.11")] {
        let sandbox = with_echo(sandbox);

        sandbox.ok("benchmark --repetitions 1 -- ./echo 'a b' --c");

        assert_eq!(sandbox.read("said"), "[a b][--c]");
    }
}

#[test]
fn they_stay_arguments_of_a_program_that_is_clear() {
    let sandbox = Sandbox::new();
    sandbox.program("echo $@ > $ROOT/said", "");

    sandbox.run_in("programs/p", "benchmark -- true 1").exits(0);

    assert_eq!(sandbox.read("said"), "true 1");
}

#[test]
fn a_target_gets_the_executable_and_the_files_that_are_named() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.script("show", "cat \"${1#--in=}\"");
    sandbox.write("data/small.txt", "small");
    sandbox.write("large.txt", "large");

    let experiment = sandbox.json(
        "benchmark --target ssh://a --repetitions 2 \
         --command './show data/small.txt' --command './show --in=./large.txt'",
    );

    let runs = experiment["runs"].items();
    let printed = |run| sandbox.read_in_run(run, "repetition-2.stdout");
    assert_eq!([printed(&runs[0]), printed(&runs[1])], ["small", "large"]);
}

#[test]
fn a_placeholder_that_stays_unfilled_is_warned_of() {
    let sandbox = Sandbox::new();
    let with_n = |line: &str| sandbox.ok(&format!("benchmark --env N=1 --command '{line}'"));

    with_n("echo $N").says("`$N` stays as it is");
    with_n("echo {M}").says("written as {N}");
    with_n("sh -c \"echo $N\"").never_says("stays as it is");
}

#[test]
fn a_command_line_in_the_place_of_a_program_gets_its_flag_as_help() {
    Sandbox::new()
        .run("benchmark 'sleep 1'")
        .exits(2)
        .says("--command 'sleep 1'");
}
