//! `armbench import`, which turns a CK program into a manifest.

use crate::support::programs::PRINT_TIME_IN_C;
use crate::support::{
    Json, Sandbox, assert_contains, assert_lacks, files_of_type, primary, shared_samples,
};
use serde_json::{Value, json};
use std::fs;

fn ck_command(line: &str) -> Value {
    json!({ "run_time": { "run_cmd_main": line } })
}

/// Holds the CK program `ck/old`, with a command that is compiled and one that is a script.
fn with_ck_program() -> Sandbox {
    let meta = json!({
        "compiler_env": "CK_CC",
        "source_files": ["main.c"],
        "target_file": "a",
        "build_compiler_vars": { "TIME": 3 },
        "run_vars": { "WORDS": "a b", "N": 1 },
        "run_deps": { "weights": {} },
        "novelty": 1,
        "run_cmds": {
            "plain": {
                "ignore_return_code": "yes",
                "run_time": { "run_cmd_main": "$#BIN_FILE#$ $<<WORDS>>$" },
            },
            "by script": {
                "run_time": {
                    "run_cmd_main": "..$#dir_sep#$run$#script_ext#$ $<<N>>$ > tmp-ck-timer.json",
                    "fine_grain_timer_file": "tmp-ck-timer.json",
                },
            },
        },
    });

    let sandbox = Sandbox::new();
    sandbox.write("ck/old/.cm/meta.json", meta.to_string());
    sandbox.write("ck/old/main.c", PRINT_TIME_IN_C);
    sandbox.script("ck/old/run.sh", r#"echo "{\"execution_time\": $1}""#);
    sandbox
}

#[test]
fn an_imported_program_builds_and_runs() {
    let sandbox = with_ck_program();
    sandbox.ok("import ck/old");

    let compiled = sandbox
        .ok("run old --cmd-key plain --json")
        .says("took 3 ms")
        .json();
    let scripted = sandbox.json("run old --cmd-key by-script --env N=4");

    assert_eq!(compiled["argv"].items()[1..], ["a", "b"]);
    assert_eq!(primary(&scripted)["mean"], 4.0);
}

#[test]
fn what_is_not_carried_over_is_listed() {
    let answer = with_ck_program().json("import ck/old");

    let left_out = answer["not_carried_over"].to_string();
    assert_contains(&left_out, "run_deps: install weights");
    assert_contains(&left_out, "novelty");
    assert_contains(&left_out, "ignore_return_code");
}

#[test]
fn a_value_that_cannot_be_carried_over_as_it_is_is_named() {
    let sandbox = Sandbox::new();
    let meta = json!({
        "source_files": ["main.c", null],
        "no_compile": true,
        "target_file": "../up",
        "compiler_env": "CK_FC",
        "extra_ld_vars": "$<<CK_EXTRA_LIB_M>>$ $<<CK_EXTRA_LIB_Z>>$",
        "build_compiler_vars": { "MACRO": null, "KEY": "YQ==" },
        "run_vars": { "NOTHING": null, "LIST": [1], "FLAG": true, "HUGE": 1e30, "N": 2 },
        "run_cmds": {
            "a": {
                "run_vars": "N=3",
                "run_time": { "run_cmd_main": "true", "fine_grain_timer_file": "/t.json" },
            },
        },
    });
    sandbox.write("p/meta.json", meta.to_string());

    let left_out = sandbox.json("import p")["not_carried_over"].to_string();

    for omission in [
        "`null` in source_files",
        "`true` in no_compile",
        "in target_file",
        "in compiler_env",
        "CK_EXTRA_LIB_Z in extra_ld_vars",
        "`null` of MACRO",
        "`null` of NOTHING",
        "`[1]` of LIST",
        "spelling of FLAG",
        "spelling of HUGE",
        "in run_vars: that must be an object (in a)",
        "/t.json",
    ] {
        assert_contains(&left_out, omission);
    }
    let manifest: toml::Table = sandbox.read("programs/p/program.toml").parse().unwrap();
    assert_lacks(&manifest.to_string(), "null");
    assert_contains(&manifest.to_string(), "-DKEY=YQ==");
}

#[test]
fn a_second_import_replaces_nothing() {
    let sandbox = with_ck_program();
    sandbox.ok("import ck/old");

    sandbox.run("import ck/old").exits(2).says("exists already");
}

#[test]
fn a_file_that_is_no_ck_program_is_refused() {
    let sandbox = Sandbox::new();

    for text in ["[]", "{", "{}", r#"{"run_cmds": {"a": 5}}"#] {
        sandbox.write("bad.json", text);
        sandbox.run("import bad.json").exits(2).says("bad.json");
    }

    sandbox.assert_absent("programs/bad");
}

#[test]
fn commands_that_would_not_load_are_left_out_aloud() {
    let sandbox = Sandbox::new();
    let commands = json!({
        "a b": ck_command("echo first"),
        "a-b": ck_command("echo second"),
        "built": ck_command("${CK_BUILD_PATH}/x"),
        "odd": ck_command("echo ${SOURCE_DIR} ${Aé}"),
        "empty": ck_command(r#""" x"#),
        "é".repeat(80): ck_command("true"),
    });
    sandbox.write("p/meta.json", json!({ "run_cmds": commands }).to_string());

    let output = sandbox.ok("import p");

    output
        .says("a second command that would be named `a-b`")
        .says("no build for its executable (in built)");
    sandbox.ok("run p --cmd-key a-b").says("first");
}

#[test]
fn a_program_that_would_not_load_is_not_written() {
    let sandbox = Sandbox::new();
    let meta = json!({ "run_cmds": { "a": ck_command("echo \0") } });
    sandbox.write("q/meta.json", meta.to_string());

    sandbox
        .run("import q")
        .exits(2)
        .says("would not load")
        .says("NUL");

    sandbox.assert_absent("programs/q");
}

#[test]
fn a_line_that_is_not_utf8_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("q/meta.json", b"{\n\"a\": \"\xe9\"}");

    sandbox
        .run("import q")
        .exits(2)
        .says("meta.json:2: this line is not UTF-8");
}

#[test]
fn every_public_ck_program_imports_with_all_its_commands() {
    let Some(samples) = shared_samples("ck") else {
        return;
    };
    let sandbox = Sandbox::new();

    for path in files_of_type(&samples, "json") {
        let meta: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let ck_commands = meta["run_cmds"].as_object().unwrap();

        let imported = sandbox.json(&format!("import '{}'", path.display()));

        let name = imported["name"].text();
        let program = sandbox.json(&format!("list {name}"));
        assert_eq!(
            program["commands"].items().len(),
            ck_commands.len(),
            "{name}"
        );
    }
}
