//! From CK's keys about compiling to a manifest's `[build]` table.

use super::omissions::{MetaPart, Omissions};
use super::shell_line::LineConverter;
use super::values::{entries, set, shown, strings};
use super::variables::{can_be_declared, has_text, text_of};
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

/// CK's variables for the maths and C++ libraries, which the recipe links in any case.
const STANDARD_LIBRARIES: [&str; 3] = [
    "CK_EXTRA_LIB_M",
    "CK_ENV_LIB_STDCPP_DYNAMIC",
    "CK_ENV_LIB_STDCPP_STATIC",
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
    if let Some(line) = compile_script(meta, omissions) {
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
    Some(compiler_recipe(
        meta,
        sources,
        lines.target_file(),
        omissions,
    ))
}

/// The command line of the program's own compile script, if it uses one.
fn compile_script<'a>(meta: &'a Value, omissions: &mut Omissions) -> Option<&'a str> {
    if meta["use_compile_script"] != "yes" {
        return None;
    }
    let scripts = &meta["compile_cmds"];
    let line = scripts["default"]["cmd"].as_str();
    if line.is_none() {
        let omission = "the compile script: compile_cmds has no `default` with a `cmd`";
        omissions.add(omission, MetaPart::Program);
    }
    for (system, _) in entries(scripts).filter(|(system, _)| *system != "default") {
        let omission = format!("the compile script for {system}: only `default` is used");
        omissions.add(omission, MetaPart::Program);
    }
    line
}

/// A recipe that runs the program's own script, with its `compile_vars` exported.
fn script_recipe(meta: &Value, script: Vec<String>) -> Table {
    let mut command = Vec::from(SCRIPT_WRAPPER.map(String::from));
    for (name, value) in entries(&meta["compile_vars"]) {
        if can_be_declared(name) && has_text(value) {
            command.push(format!("{name}=${{{name}}}"));
        }
    }
    command.extend(script);

    let mut recipe = Table::new();
    set(&mut recipe, "commands", vec![command]);
    recipe
}

/// A recipe that compiles and links `sources` in one call of the compiler.
fn compiler_recipe(
    meta: &Value,
    sources: Vec<String>,
    target_file: &str,
    omissions: &mut Omissions,
) -> Table {
    let (compiler_variable, default_compiler) = compiler(meta, omissions);

    let mut command = vec![
        format!("${{{compiler_variable}}}"),
        "${CFLAGS...}".into(),
        "-o".into(),
        format!("${{BUILD_DIR}}/{target_file}"),
    ];
    for (name, value) in entries(&meta["build_compiler_vars"]) {
        if let Some(value) = text_of(name, value, MetaPart::Program, omissions) {
            command.push(define_flag(name, &value));
        }
    }
    command.extend(sources);
    command.push("${LDFLAGS...}".into());

    let mut environment = Table::new();
    set(&mut environment, compiler_variable, default_compiler);
    set(&mut environment, "CFLAGS", "-O2");
    set(&mut environment, "LDFLAGS", linker_flags(meta, omissions));

    let mut recipe = Table::new();
    set(&mut recipe, "commands", vec![command]);
    set(&mut recipe, "environment", environment);
    recipe
}

/// The variable that names the compiler, and its default.
fn compiler(meta: &Value, omissions: &mut Omissions) -> (&'static str, &'static str) {
    let declared = &meta["compiler_env"];
    match declared.as_str() {
        Some("CK_CXX") => return ("CXX", "c++"),
        Some("CK_CC" | "") | None => {}
        Some(_) => {
            let omission = format!("{} in compiler_env: set CC to it", shown(declared));
            omissions.add(omission, MetaPart::Program);
        }
    }
    ("CC", "cc")
}

/// `-DNAME=VALUE`, or `-DNAME` for an empty value.
fn define_flag(name: &str, value: &str) -> String {
    let separator = if value.is_empty() { "" } else { "=" };
    template::escape(&format!("-D{name}{separator}{value}"))
}

fn linker_flags(meta: &Value, omissions: &mut Omissions) -> String {
    let declared = meta["extra_ld_vars"].as_str().unwrap_or_default();
    let ck_variable = pattern!(r"\$<<(\w+)>>\$");
    for found in ck_variable.captures_iter(declared) {
        let name = &found[1];
        if !STANDARD_LIBRARIES.contains(&name) {
            let omission = format!("{name} in extra_ld_vars: add what it stands for to LDFLAGS");
            omissions.add(omission, MetaPart::Program);
        }
    }

    let other_flags = ck_variable.replace_all(declared, "");
    format!("-lm {}", other_flags.trim()).trim_end().into()
}
