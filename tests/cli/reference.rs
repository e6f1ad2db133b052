//! The parts of the manual that follow from the code.

use crate::support::{Sandbox, checkout};
use serde_json::Value;
use std::collections::BTreeSet;
use std::{env, fs};

const COMMANDS_PAGE: &str = "docs/reference/commands.md";
const INTRODUCTION: &str = "# Commands and flags

This page is made from `--help`. `armbench man` prints the same as a manual page.
";

/// The names under `Commands:` in a help text.
fn subcommands(help: &str) -> Vec<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:");
    let entries = lines.skip(1).take_while(|line| !line.is_empty());
    let names = entries.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).collect()
}

/// A section for the command with these `words`, and one for each of its subcommands.
fn sections(sandbox: &Sandbox, words: &str) -> String {
    let help = sandbox.ok(&format!("{words} --help")).stdout;
    // The flags under this heading are the same for all commands.
    let is_repeated = |part: &&str| !words.is_empty() && part.starts_with("Output:");
    let parts: Vec<&str> = help
        .split("\n\n")
        .filter(|part| !is_repeated(part))
        .collect();

    let mut text = format!(
        "\n## armbench{words}\n\n```text\n{}\n```\n",
        parts.join("\n\n").trim_end()
    );
    for name in subcommands(&help) {
        text += &sections(sandbox, &format!("{words} {name}"));
    }
    text
}

#[test]
fn the_page_of_commands_is_current() {
    let current = INTRODUCTION.to_owned() + &sections(&Sandbox::new(), "");
    if env::var_os("ARMBENCH_UPDATE_DOCS").is_some() {
        fs::write(checkout(COMMANDS_PAGE), &current).unwrap();
    }

    let is_current = fs::read_to_string(checkout(COMMANDS_PAGE)).unwrap() == current;
    assert!(
        is_current,
        "run: ARMBENCH_UPDATE_DOCS=1 cargo test --test cli reference::"
    );
}

/// The names of all the properties in a JSON Schema.
fn keys_in(schema: &Value) -> BTreeSet<String> {
    let inner: Vec<&Value> = match schema {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    let own = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|keys| keys.keys().cloned());
    own.chain(inner.into_iter().flat_map(keys_in)).collect()
}

#[test]
fn every_key_of_a_manifest_is_in_the_reference() {
    let sandbox = Sandbox::new();
    let pages = ["manifests", "builds", "outputs"]
        .map(|name| checkout(&format!("docs/reference/{name}.md")));
    let text = pages.map(|page| fs::read_to_string(page).unwrap()).concat();
    let quoted = text.split('`').skip(1).step_by(2);
    let words: BTreeSet<&str> = quoted
        .flat_map(|code| code.split(|sign: char| !sign.is_alphanumeric() && sign != '_'))
        .collect();

    for schema in ["program", "library"] {
        let mut keys = keys_in(&sandbox.json(&format!("schema {schema}")));
        keys.retain(|key| !words.contains(key.as_str()));
        assert!(keys.is_empty(), "no page names {keys:?}");
    }
}
