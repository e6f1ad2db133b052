//! Manifests, workspaces, and the flags that choose and change a command.

use crate::support::{Json, Sandbox};
use serde_json::json;

const EXECUTABLE_KEY: &str = "executable = 'x'";

#[test]
fn values_arrive_intact_and_later_wins() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        r#"
        env = { A = "program", B = "program", C = 3, EMPTY = "", HERE = "${PROGRAM_DIR}/x ${A}" }
        [commands.show]
        executable = "sh"
        args = ["-c", 'printf "%s\n" "$@" "$C"', "sh", "${A}", "${B}", "${C}", "--e=${EMPTY?}", "$${A}", "${HERE}"]
        env = { B = "command", C = "command" }
        "#,
    );
    let given = r#"${A} $(x) "é" a|b"#;

    let output = sandbox.ok(&format!("run p --env 'C={given}' -- --one 'two three'"));

    let here = format!("{}/programs/p/x ${{A}}", sandbox.root_text());
    let printed: Vec<_> = output.stdout.lines().collect();
    assert_eq!(
        printed,
        [
            "program",
            "command",
            given,
            "${A}",
            &here,
            "--one",
            "two three",
            given
        ]
    );
}

/// Checks that a command with these keys, which start on line 2, is refused at `place` with `cure`.
#[track_caller]
fn assert_refused(keys: &[&str], place: &str, cure: &str) {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("[commands.c]\n{}", keys.join("\n")));

    let output = sandbox.run("run p");

    output
        .exits(2)
        .says(&format!("program.toml:{place}"))
        .says(cure);
    sandbox.assert_absent("results");
}

#[test]
fn a_mistake_in_a_key_shows_its_place_and_a_cure() {
    for (key, place, cure) in [
        ("timeuot = '1s'", "3:1", "did you mean `timeout`?"),
        ("args = ['${A']", "3:9", "no closing"),
        ("timeout = 'soon'", "3:11", "90s"),
        ("parser = 'armlc'", "3:10", "did you mean `armcl`?"),
        ("expect = 'tests'", "3:10", "need a `parser`"),
        ("outputs = ['../up']", "3:12", "inside the working folder"),
        (
            "metrics = [{ name = 'm', regex = '(' }]",
            "3:34",
            "unclosed group",
        ),
        (
            "metrics = [{ name = 'm', regex = '(.)' }]",
            "3:12",
            "group named `value`",
        ),
        (
            "for_each = { N = [1, 2] }",
            "1:11",
            "two commands are named",
        ),
    ] {
        assert_refused(&[EXECUTABLE_KEY, key], place, cure);
    }
}

#[test]
fn a_misspelt_variable_is_answered_with_the_nearest() {
    let keys = [EXECUTABLE_KEY, "args = ['${SIZ}']", "env = { SIZE = '1' }"];

    assert_refused(&keys, "3:9", "did you mean `${SIZE}`?");
}

#[test]
fn a_mistake_in_the_executable_shows_its_place_and_a_cure() {
    assert_refused(&["executable = '${BUILD_DIR}/x'"], "2:14", "`library`");
    assert_refused(&["args = []"], "1:11", "no `executable`");
    assert_refused(&["executable = 'é"], "2:", "invalid");
}

#[test]
fn one_table_can_give_many_commands() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        r#"
        [commands."${A}-${B}"]
        for_each = { A = ["x", "y"], B = [1, 2] }
        executable = "echo"
        args = ["${A}${B}"]

        [commands.other]
        like = "y-1"
        env = { B = "9" }
        "#,
    );

    let commands = sandbox.json("list p")["commands"].each("name");

    assert_eq!(commands, json!(["other", "x-1", "x-2", "y-1", "y-2"]));
    assert_eq!(sandbox.ok("run p --cmd_key=y_2").stdout, "y2\n");
    assert_eq!(sandbox.ok("run p --cmd-key other").stdout, "y9\n");
    sandbox
        .run("run p --cmd-key=y-2 --env A=x")
        .exits(2)
        .says("part of the name");
}

#[test]
fn a_workspace_overrides_a_bundled_program_and_is_found_from_below() {
    let sandbox = Sandbox::new();
    sandbox.write("armbench.toml", "default_program = 'cpu-baseline'");
    sandbox.write(
        "programs/cpu-baseline/program.toml",
        "commands.mine = { executable = 'echo', args = ['mine'] }",
    );
    sandbox.write("deep/down/file", "");

    let output = sandbox.run_in("deep/down", "run").exits(0);

    assert_eq!(output.stdout, "mine\n");
    sandbox.assert_exists("results/");
}

#[test]
fn a_workspace_extends_a_bundled_program() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/test-armcl-opencl/program.toml",
        "extends = 'test-armcl-opencl'
        commands.more.executable = 'true'",
    );

    let program = sandbox.json("list test-armcl-opencl");

    assert_eq!(program["commands"].items().len(), 18 + 1);
}

#[test]
fn programs_that_extend_each_other_hide_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/a/program.toml", "extends = 'b'");
    sandbox.write("programs/b/program.toml", "extends = 'a'");

    sandbox
        .run("list")
        .exits(2)
        .says("extends itself")
        .says("armcl-graph");
}

#[test]
fn from_a_programs_folder_the_output_is_where_ck_put_it() {
    let sandbox = Sandbox::new();
    sandbox.program("echo out; echo err >&2", "");

    sandbox
        .run_in("programs/p", "benchmark --repetitions=2")
        .exits(0);

    assert_eq!(sandbox.read("programs/p/tmp/tmp-stdout.tmp"), "out");
    assert_eq!(sandbox.read("programs/p/tmp/tmp-stderr.tmp"), "err");
    assert_eq!(sandbox.json("results list").items().len(), 1);
}

#[test]
fn find_gives_a_real_folder_for_a_bundled_program() {
    let sandbox = Sandbox::new();

    let folder = sandbox.ok("find program:cpu-baseline").stdout;

    sandbox
        .run_in(folder.trim(), "run --env SECONDS_EACH=0 --env TRIAD_MB=1")
        .exits(0)
        .says("sgemm");
    sandbox.assert_exists("home/results/");
    sandbox
        .run("find cpu-baselin")
        .exits(2)
        .says("did you mean `cpu-baseline`?");
}

#[test]
fn an_open_choice_is_asked_on_a_terminal_and_listed_in_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "commands.a = { executable = 'false' }
        commands.b = { executable = 'echo', args = ['it ran'] }",
    );

    let in_pipe = sandbox.run("run p");
    let on_terminal = sandbox.run_on_terminal("run p", "7\n1\n");

    in_pipe
        .exits(2)
        .says("0)  a")
        .says("1)  b")
        .says("--cmd-key");
    on_terminal.exits(0).says("from 0 to 1").says("it ran");
}

#[test]
fn typos_are_never_silent() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "env = { FILTER = '' }");

    for (line, message) in [
        ("run p --env.FITLER=x", "did you mean `FILTER`?"),
        ("run p --evn.FILTER=x", "--env.FILTER"),
        ("benchmark p --repetitoins=2", "--repetitions"),
        ("run p --target_os=android23-arm64", "another machine"),
    ] {
        sandbox.run(line).exits(2).says(message);
    }
    sandbox.run("benchmark p --repetitions=0").exits(2);
    assert_eq!(
        sandbox.json_exiting(2, "run p --nonsense")["error"]["exit_code"],
        2
    );
}

#[test]
fn a_variable_that_the_manifest_lacks_is_exported_with_a_note() {
    let sandbox = Sandbox::new();
    sandbox.program("echo $OMP_NUM_THREADS", "env = { FILTER = '' }");

    let output = sandbox
        .ok("run p --env OMP_NUM_THREADS=3")
        .says("only exported");

    assert_eq!(output.stdout, "3\n");
}

#[test]
fn the_common_ck_line_works_whole() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "env = { A = '', B = '' }");
    sandbox.write("flags.json", r#"{"env": {"B": 7}, "skip_freq": "yes"}"#);
    let line = "benchmark program:p --repetitions=2 --env.A=x \
        --record --record_repo=local --record_uoa=NAME --tags=a,b \
        --skip_print_timers --skip_stat_analysis --process_multi_keys @flags.json --out=json";

    let run = sandbox
        .ok(line)
        .says("--record_repo has no meaning here")
        .json();

    assert_eq!(run["name"], "NAME");
    assert_eq!(run["tags"], json!(["a", "b"]));
    assert_eq!(run["env"]["A"], "x");
    assert_eq!(run["env"]["B"], "7");
}

#[test]
fn a_key_that_is_written_wins_over_like_whatever_its_value() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p/data", "");
    sandbox.manifest(
        r#"[commands.first]
        executable = "sh"
        args = ["-c", "exit 1"]
        inputs = ["data"]
        outputs = ["never"]
        terminal = true
        metrics = [{ name = "t", regex = '(?<value>1)' }]
        [commands.bare]
        like = "first"
        args = []
        inputs = []
        outputs = []
        metrics = []
        [commands.piped]
        like = "bare"
        args = ["-c", "test ! -t 1"]
        terminal = false"#,
    );

    let bare = sandbox.json("run p --cmd-key bare");
    assert_eq!(bare["argv"], json!(["sh"]));
    assert_eq!(bare["inputs"], json!([]));
    assert_eq!(bare["warnings"], json!([]));
    sandbox.ok("run p --cmd-key piped");
}

#[test]
fn a_quote_that_stays_open_in_a_list_of_words_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "env = { ARGS = '', FLAGS = '' }
        build.commands = [['true', '${FLAGS...}']]
        commands.main = { executable = 'echo', args = ['${ARGS...}'] }",
    );
    for name in ["ARGS", "FLAGS"] {
        let line = format!(r#"run p --env "{name}=it's""#);
        sandbox
            .run(&line)
            .exits(2)
            .says(&format!("{name} is split"));
    }
}
