//! From CK's keys about compiling to a manifest's `[build]` table.

use super::omissions::{MetaPart, Omissions};
use super::shell_line::LineConverter;
use super::values::{entries, set, strings, text_of};
use super::variables::can_be_declared;
use crate::project::manifest::template;
use crate::support::text::pattern;
use serde_json::Value;
use toml::Table;

/// Stands before a compile script's variables and words. CK runs the script where its output
/// belongs, but a recipe runs in the program's folder, so this changes to the build folder first.
const SCRIPT_WRAPPER: [&str; 4] = [
    "sh",
    "-c",
    r#"export CK_SRC_PATH="$PWD" CK_BUILD_PATH="$0"; cd "$0" && exec env "$@""#,
    "${BUILD_DIR}",
];

/// The `[build]` table for CK's compile script, or else for its source files. `None` for a program
/// that has nothing to compile.
pub(super) fn convert(
    meta: &Value,
    lines: &mut LineConverter,
    omissions: &mut Omissions,
) -> Option<Table> {
    if meta["no_compile"] == "yes" {
        return None;
    }
    if meta["use_compile_script"] == "yes"
        && let Some(line) = meta["compile_cmds"]["default"]["cmd"].as_str()
    {
        omissions.add(
            "the compile script's paths: it runs in the build folder, \
             where ../ is not the program's; use $CK_SRC_PATH in it",
            MetaPart::Program,
        );
        return Some(script_recipe(meta, lines.argv(line)));
    }

    let sources: Vec<String> = strings(&meta["source_files"])
        .flat_map(|file| lines.argv(file))
        .collect();
    if sources.is_empty() {
        return None;
    }
    Some(compiler_recipe(meta, sources, lines.target_file()))
}

/// A recipe that runs the program's own script, with its `compile_vars` exported.
fn script_recipe(meta: &Value, script: Vec<String>) -> Table {
    let mut command = Vec::from(SCRIPT_WRAPPER.map(String::from));
    for (name, _) in entries(&meta["compile_vars"]) {
        if can_be_declared(name) {
            command.push(format!("{name}=${{{name}}}"));
        }
    }
    command.extend(script);

    let mut recipe = Table::new();
    set(&mut recipe, "commands", vec![command]);
    recipe
}

/// A recipe that compiles and links `sources` in one call of the compiler.
fn compiler_recipe(meta: &Value, sources: Vec<String>, target_file: &str) -> Table {
    let (compiler_variable, default_compiler) = if meta["compiler_env"] == "CK_CXX" {
        ("CXX", "c++")
    } else {
        ("CC", "cc")
    };

    let mut command = vec![
        format!("${{{compiler_variable}}}"),
        "${CFLAGS...}".into(),
        "-o".into(),
        format!("${{BUILD_DIR}}/{target_file}"),
    ];
    for (name, value) in entries(&meta["build_compiler_vars"]) {
        command.push(define_flag(name, value));
    }
    command.extend(sources);
    command.push("${LDFLAGS...}".into());

    let mut environment = Table::new();
    set(&mut environment, compiler_variable, default_compiler);
    set(&mut environment, "CFLAGS", "-O2");
    set(&mut environment, "LDFLAGS", linker_flags(meta));

    let mut recipe = Table::new();
    set(&mut recipe, "commands", vec![command]);
    set(&mut recipe, "environment", environment);
    recipe
}

/// `-DNAME=VALUE`, or `-DNAME` for an empty value.
fn define_flag(name: &str, value: &Value) -> String {
    let flag = format!("-D{name}={}", text_of(value));
    template::escape(flag.trim_end_matches('='))
}

fn linker_flags(meta: &Value) -> String {
    let declared = meta["extra_ld_vars"].as_str().unwrap_or_default();
    // CK's own variables here stand for the maths and C++ libraries.
    let other_flags = pattern!(r"\$<<\w+>>\$").replace_all(declared, "");
    format!("-lm {}", other_flags.trim()).trim_end().into()
}
