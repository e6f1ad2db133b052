use crate::support::*;
use serde_json::json;

#[test]
fn values_arrive_intact_and_later_wins() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/program.toml",
        r#"
        env = { A = "program", B = "program", C = 3, EMPTY = "", HERE = "${PROGRAM_DIR}/x ${A}" }
        [commands.show]
        executable = "sh"
        args = ["-c", 'printf "%s\n" "$@" "$C"', "sh", "${A}", "${B}", "${C}", "--e=${EMPTY?}", "$${A}", "${HERE}"]
        env = { B = "command", C = "command" }
    "#,
    );
    let output = sandbox.ok(r#"run p --env 'C=${A} $(x) "é" a|b' -- --one 'two three'"#);
    let (given, here) = (
        r#"${A} $(x) "é" a|b"#,
        format!("{}/programs/p/x ${{A}}", sandbox.root.display()),
    );
    assert_eq!(
        output.stdout.lines().collect::<Vec<_>>(),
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

#[test]
fn mistakes_show_their_line_and_a_cure() {
    let cases = [
        (
            "executable = 'x'\ntimeuot = '1s'",
            ":3:1",
            "did you mean `timeout`?",
        ),
        (
            "executable = 'x'\nargs = ['${SIZ}']\nenv = { SIZE = '1' }",
            ":3:9",
            "did you mean `${SIZE}`?",
        ),
        ("executable = 'x'\nargs = ['${A']", ":3:9", "no closing"),
        ("executable = '${BUILD_DIR}/x'", ":2:14", "`library`"),
        ("executable = 'x'\ntimeout = 'soon'", ":3:11", "90s"),
        (
            "executable = 'x'\nparser = 'armlc'",
            ":3:10",
            "did you mean `armcl`?",
        ),
        (
            "executable = 'x'\nexpect = 'tests'",
            ":3:10",
            "need a `parser`",
        ),
        (
            "executable = 'x'\noutputs = ['../up']",
            ":3:12",
            "inside the working folder",
        ),
        (
            "executable = 'x'\nmetrics = [{ name = 'm', regex = '(' }]",
            ":3:34",
            "unclosed group",
        ),
        (
            "executable = 'x'\nmetrics = [{ name = 'm', regex = '(.)' }]",
            ":3:12",
            "group named `value`",
        ),
        (
            "executable = 'x'\nfor_each = { N = [1, 2] }",
            ":1:11",
            "two commands are named",
        ),
        ("args = []", ":1:11", "no `executable`"),
        ("executable = 'é", ":2:", "invalid"),
    ];
    for (keys, place, cure) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("programs/p/program.toml", format!("[commands.c]\n{keys}"));
        sandbox
            .run("run p")
            .exits(2)
            .says(&format!("program.toml{place}"))
            .says(cure);
        assert!(!sandbox.path("results").exists());
    }
}

#[test]
fn one_table_can_give_many_commands() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/program.toml",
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
    assert_eq!(
        each(&sandbox.json("list p", 0)["commands"], "name"),
        json!(["other", "x-1", "x-2", "y-1", "y-2"])
    );
    assert_eq!(sandbox.ok("run p --cmd_key=y_2").stdout, "y2\n");
    assert_eq!(sandbox.ok("run p --cmd-key other").stdout, "y9\n");
    sandbox
        .run("run p --cmd-key=y-2 --env A=x")
        .exits(2)
        .says("part of the name");
}

#[test]
fn a_workspace_adds_and_overrides_programs() {
    let sandbox = Sandbox::new();
    sandbox.write("armbench.toml", "default_program = 'cpu-baseline'");
    sandbox.write(
        "programs/cpu-baseline/program.toml",
        "commands.mine = { executable = 'echo', args = ['mine'] }",
    );
    sandbox.write(
        "programs/test-armcl-opencl/program.toml",
        "extends = 'test-armcl-opencl'\ncommands.more.executable = 'true'",
    );
    sandbox.write("deep/down/file", "");
    assert_eq!(
        finish(
            sandbox
                .command("run")
                .current_dir(sandbox.path("deep/down"))
                .spawn()
                .unwrap()
        )
        .exits(0)
        .stdout,
        "mine\n"
    );
    assert!(sandbox.path("results").is_dir());
    assert_eq!(
        sandbox.json("list test-armcl-opencl", 0)["commands"]
            .as_array()
            .unwrap()
            .len(),
        19
    );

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
    finish(
        sandbox
            .command("benchmark --repetitions=2")
            .current_dir(sandbox.path("programs/p"))
            .spawn()
            .unwrap(),
    )
    .exits(0);
    assert_eq!(
        (
            sandbox.read("programs/p/tmp/tmp-stdout.tmp"),
            sandbox.read("programs/p/tmp/tmp-stderr.tmp")
        ),
        ("out".into(), "err".into())
    );
    assert_eq!(sandbox.json("results list", 0).as_array().unwrap().len(), 1);
}

#[test]
fn find_gives_a_real_folder_for_a_bundled_program() {
    let sandbox = Sandbox::new();
    let folder = sandbox.ok("find program:cpu-baseline").stdout;
    let mut command = sandbox.command("run --env SECONDS_EACH=0 --env TRIAD_MB=1");
    finish(command.current_dir(folder.trim()).spawn().unwrap())
        .exits(0)
        .says("sgemm");
    assert!(sandbox.path("home/results").is_dir());
    sandbox
        .run("find cpu-baselin")
        .exits(2)
        .says("did you mean `cpu-baseline`?");
}

#[test]
fn what_is_open_is_asked_on_a_terminal_and_listed_in_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/program.toml",
        "commands.a = { executable = 'false' }\ncommands.b = { executable = 'echo', args = ['it ran'] }",
    );
    sandbox
        .run("run p")
        .exits(2)
        .says("0)  a")
        .says("1)  b")
        .says("--cmd-key");
    sandbox
        .on_terminal("run p", "7\n1\n")
        .exits(0)
        .says("from 0 to 1")
        .says("it ran");
}

#[test]
fn typos_are_never_silent() {
    let sandbox = Sandbox::new();
    sandbox.program("echo \"$OMP_NUM_THREADS\"", "env = { FILTER = '' }");
    sandbox
        .run("run p --env.FITLER=x")
        .exits(2)
        .says("did you mean `FILTER`?");
    sandbox
        .run("run p --evn.FILTER=x")
        .exits(2)
        .says("--env.FILTER");
    sandbox
        .run("benchmark p --repetitoins=2")
        .exits(2)
        .says("--repetitions");
    sandbox.run("benchmark p --repetitions=0").exits(2);
    sandbox
        .run("run p --target_os=android23-arm64")
        .exits(2)
        .says("another machine");
    assert_eq!(
        sandbox
            .ok("run p --env OMP_NUM_THREADS=3")
            .says("only exported")
            .stdout,
        "3\n"
    );
    assert_eq!(sandbox.json("run p --nonsense", 2)["error"]["exit_code"], 2);
}

#[test]
fn the_common_ck_line_works_whole() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "env = { A = '', B = '' }");
    sandbox.write("flags.json", r#"{"env": {"B": 7}, "skip_freq": "yes"}"#);
    let line = "benchmark program:p --repetitions=2 --env.A=x --record --record_repo=local --record_uoa=NAME --tags=a,b \
                --skip_print_timers --skip_stat_analysis --process_multi_keys @flags.json --out=json";
    let run = sandbox
        .ok(line)
        .says("--record_repo has no meaning here")
        .json();
    assert_eq!(
        (
            &run["name"],
            &run["tags"],
            &run["env"]["A"],
            &run["env"]["B"]
        ),
        (&json!("NAME"), &json!(["a", "b"]), &json!("x"), &json!("7"))
    );
}

#[test]
fn what_is_imported_loads() {
    let command = |line: &str| serde_json::json!({ "run_time": { "run_cmd_main": line } });
    let commands = serde_json::json!({
        "a b": command("echo first"), "a-b": command("echo second"), "built": command("${CK_BUILD_PATH}/x"),
        "odd": command("echo ${SOURCE_DIR} ${Aé}"), "empty": command("\"\" x"), "é".repeat(80): command("true"),
    });
    let sandbox = Sandbox::new();
    sandbox.write(
        "p/meta.json",
        serde_json::json!({ "run_cmds": commands }).to_string(),
    );
    sandbox
        .ok("import p")
        .says("a second command that would be named `a-b`")
        .says("no build for its executable (in built)");
    sandbox.ok("run p --cmd-key a-b").says("first");

    sandbox.write(
        "q/meta.json",
        serde_json::json!({ "run_cmds": { "a": command("echo \0") } }).to_string(),
    );
    sandbox
        .run("import q")
        .exits(2)
        .says("would not load")
        .says("NUL");
    assert!(!sandbox.path("programs/q").exists());
    sandbox.write("q/meta.json", b"{\n\"a\": \"\xe9\"}");
    sandbox
        .run("import q")
        .exits(2)
        .says("meta.json:2: this line is not UTF-8");
}
