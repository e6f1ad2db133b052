//! The published JSON Schemas, checked with Python's jsonschema.

use crate::support::{Sandbox, boards, checkout, read_fixture};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// Prints the list of what is wrong with a JSON or TOML file.
const VALIDATE: &str = "import json, jsonschema, sys, tomllib
schema_file, file = sys.argv[1:]
load = tomllib.load if file.endswith('toml') else json.load
try:
    jsonschema.validate(load(open(file, 'rb')), json.load(open(schema_file)))
    print('[]')
except jsonschema.ValidationError as error:
    print(json.dumps([error.message]))";

fn published(schema: &str) -> PathBuf {
    checkout(&format!("docs/schemas/{schema}.json"))
}

fn violations(sandbox: &Sandbox, schema: &str, file: &Path) -> Value {
    let schema_file = published(schema);
    sandbox.python(
        VALIDATE,
        &[schema_file.to_str().unwrap(), file.to_str().unwrap()],
    )
}

#[test]
fn the_published_schemas_are_current() {
    let sandbox = Sandbox::new();

    for schema in ["program", "library", "result"] {
        let current = sandbox.ok(&format!("schema {schema}")).stdout;

        let is_current = fs::read_to_string(published(schema)).unwrap() == current;
        assert!(
            is_current,
            "run: armbench schema {schema} > docs/schemas/{schema}.json"
        );
    }
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn the_bundled_files_follow_the_schemas() {
    let sandbox = Sandbox::new();
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));

    for (schema, pattern) in [
        ("program", "programs/*/program.toml"),
        ("program", "meta/example/*.toml"),
        ("library", "meta/libraries/*"),
        ("result", "results/example/result.json"),
    ] {
        for file in glob::glob(&format!("{root}/{pattern}")).unwrap().flatten() {
            assert_eq!(
                violations(&sandbox, schema, &file),
                json!([]),
                "{}",
                file.display()
            );
        }
    }
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn the_result_schema_tells_a_fresh_result_from_a_spoilt_one() {
    let board = boards::rk3399();
    board.program("true", "");
    board.write("log", read_fixture("suites/gtest.log"));
    let benchmarked = board.json("benchmark p --repetitions 1");
    let parsed = board.json_exiting(1, "parse log");
    let file = board.path("result.json");

    for mut run in [benchmarked, parsed] {
        board.write("result.json", run.to_string());
        assert_eq!(violations(&board, "result", &file), json!([]));

        run["counts"]["passed"] = json!("many");
        board.write("result.json", run.to_string());
        assert_ne!(violations(&board, "result", &file), json!([]));
    }
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn the_program_schema_refuses_a_misspelt_key() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.toml", "commands.c.exectuable = 'x'");

    assert_ne!(
        violations(&sandbox, "program", &sandbox.path("bad.toml")),
        json!([])
    );
}
