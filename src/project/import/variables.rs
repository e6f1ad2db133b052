//! From CK's variables to a manifest's `env` tables.

use super::omissions::{MetaPart, Omissions};
use super::shell_line::{CK_BUILD_PATH, CK_SRC_PATH};
use super::values::{entries, set, shown};
use crate::project::manifest::{ROOTS, is_variable_name};
use crate::support::text::pattern;
use indexmap::IndexSet;
use serde_json::Value;
use std::collections::HashMap;
use toml::Table;

/// The variable in which CK's dependency on Python names the interpreter.
const CK_PYTHON: &str = "CK_ENV_COMPILER_PYTHON_FILE";

/// Converts an object of CK's variables, such as `run_vars`.
pub(super) fn convert(object: &Value, part: MetaPart<'_>, omissions: &mut Omissions) -> Table {
    for (name, _) in entries(object) {
        if !can_be_declared(name) {
            let omission = format!("the variable `{name}`: its name cannot be used");
            omissions.add(omission, part);
        }
    }

    let mut env = Table::new();
    for (name, value) in entries(object).filter(|(name, _)| can_be_declared(name)) {
        let Some(value) = text_of(name, value, part, omissions) else {
            continue;
        };
        if names_a_variable(&value) {
            let omission =
                format!("the value of {name}: it names another variable, and is now plain text");
            omissions.add(omission, part);
        }
        set(&mut env, name, value);
    }
    env
}

/// The value of the variable or macro `name` as text. Adds an omission if it has none, or if CK
/// may spell it otherwise.
pub(super) fn text_of(
    name: &str,
    value: &Value,
    part: MetaPart<'_>,
    omissions: &mut Omissions,
) -> Option<String> {
    let shown = shown(value);
    if !has_text(value) {
        let omission = format!("the value {shown} of {name}: it must be a text or a number");
        omissions.add(omission, part);
        return None;
    }

    if value.is_boolean() || may_have_lost_digits(value) {
        let omission = format!("the spelling of {name}: it is now the text {shown}");
        omissions.add(omission, part);
    }
    Some(
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from),
    )
}

pub(super) fn has_text(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

/// An integer that does not fit 64 bits has been read as a float.
fn may_have_lost_digits(value: &Value) -> bool {
    let is_huge = |number: f64| number.abs() >= i64::MAX as f64;
    value.is_f64() && value.as_f64().is_some_and(is_huge)
}

/// Whether a manifest may have a variable of this name.
pub(super) fn can_be_declared(name: &str) -> bool {
    is_variable_name(name) && !ROOTS.contains(&name)
}

/// Whether `text` has `$<<NAME>>$`, `$#name#$`, `${NAME}` or `$NAME`.
fn names_a_variable(text: &str) -> bool {
    pattern!(r"\$[<#{A-Za-z]").is_match(text)
}

/// Declares `CK_SRC_PATH` and, with a build, `CK_BUILD_PATH`. A line that still runs through `sh
/// -c` reads these folders from its environment.
pub(super) fn declare_folders(env: &mut Table, build: Option<&Table>) {
    set(env, CK_SRC_PATH, "${PROGRAM_DIR}");
    if build.is_some() {
        set(env, CK_BUILD_PATH, "${BUILD_DIR}");
    }
}

/// The variables that a program's converted lines read.
pub(super) struct VariablesRead<'a> {
    pub by_any_line: &'a IndexSet<String>,
    pub by_build: &'a IndexSet<String>,
}

/// Declares in `env` each variable that is read and may be unset: in CK, a dependency sets those.
pub(super) fn declare_missing(
    env: &mut Table,
    read: &VariablesRead<'_>,
    commands: &Table,
    omissions: &mut Omissions,
) {
    let setter_counts = count_setters(commands);
    let mut without_value = Vec::new();

    for name in read.by_any_line {
        // A command's own value does not reach the build.
        let setters = if read.by_build.contains(name) {
            0
        } else {
            setter_counts.get(name).copied().unwrap_or(0)
        };
        let is_set_by_every_command = setters == commands.len();
        if env.contains_key(name) || is_set_by_every_command || name == CK_BUILD_PATH {
            continue;
        }

        let default = if name == CK_PYTHON { "python3" } else { "" };
        set(env, name, default);
        if default.is_empty() && setters == 0 {
            without_value.push(name.as_str());
        }
    }

    if !without_value.is_empty() {
        let names = without_value.join(", ");
        let omission = format!("values for {names}: set them under [env], or with --env");
        omissions.add(omission, MetaPart::Program);
    }
}

/// For each variable, how many of the converted commands set it.
fn count_setters(commands: &Table) -> HashMap<&String, usize> {
    let mut counts = HashMap::new();
    for command in commands.values() {
        let Some(env) = command.get("env").and_then(toml::Value::as_table) else {
            continue;
        };
        for name in env.keys() {
            *counts.entry(name).or_default() += 1;
        }
    }
    counts
}
