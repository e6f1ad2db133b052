//! What an import could not carry over, and why.

use super::values::entries;
use crate::support::text;
use indexmap::IndexMap;
use serde_json::Value;

/// A command's name is cut after this many bytes.
const SHOWN_NAME_BYTES: usize = 200;

/// The keys that are carried over, or are about CK's own bookkeeping and output files.
const HANDLED_KEYS: &[&str] = &[
    // Of a program's build.
    "build_compiler_vars",
    "compile_cmds",
    "compile_vars",
    "compiler_env",
    "extra_ld_vars",
    "no_compile",
    "no_target_file",
    "source_files",
    "target_file",
    "use_compile_script",
    // Of its commands.
    "fine_grain_timer_file",
    "need_compute_device",
    "run_cmd_main",
    "run_cmd_out1",
    "run_cmd_out2",
    "run_cmds",
    "run_input_files",
    "run_output_files",
    "run_set_env2",
    "run_time",
    "run_vars",
    // Of use only to CK.
    "backup_data_uid",
    "data_name",
    "force_copy_input_files_to_remote",
    "main_language",
    "output_invariant_of_repeat",
    "print_files_after_run",
    "process_in_tmp",
    "program",
    "skip_bin_ext",
    "sort",
    "species",
    "tags",
    "template",
    "template_type",
    "version",
];

/// The part of a `meta.json` in which something was found.
#[derive(Debug, Clone, Copy)]
pub(super) enum MetaPart<'a> {
    Program,
    /// Holds the command's name in CK.
    Command(&'a str),
}

/// Each thing that was left out, in the order found, with the commands that had it.
#[derive(Debug, Default)]
pub(super) struct Omissions {
    commands_by_omission: IndexMap<String, Vec<String>>,
}

impl Omissions {
    pub(super) fn add(&mut self, omission: impl Into<String>, part: MetaPart<'_>) {
        let commands = self
            .commands_by_omission
            .entry(omission.into())
            .or_default();
        if let MetaPart::Command(name) = part
            && !name.is_empty()
        {
            commands.push(text::head(name, SHOWN_NAME_BYTES).into());
        }
    }

    /// Adds each key of `object` that asks for something which the import does not handle.
    pub(super) fn add_unhandled_keys(&mut self, object: &Value, part: MetaPart<'_>) {
        for (key, value) in entries(object) {
            if !HANDLED_KEYS.contains(&key.as_str()) && !asks_for_nothing(value) {
                self.add(format!("{key}: {}", advice_for(key, value)), part);
            }
        }
    }

    /// A line for each omission.
    pub(super) fn into_lines(self) -> Vec<String> {
        let mut lines = Vec::new();
        for (omission, commands) in self.commands_by_omission {
            if commands.is_empty() {
                lines.push(omission);
            } else {
                lines.push(format!("{omission} (in {})", commands.join(", ")));
            }
        }
        lines
    }
}

fn asks_for_nothing(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty() || text == "no",
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        _ => false,
    }
}

/// Why `key` was left out, or what to do in its place.
fn advice_for(key: &str, value: &Value) -> String {
    if key == "compile_deps" || key == "run_deps" {
        let names: Vec<&str> = entries(value).map(|(name, _)| name.as_str()).collect();
        return format!("install {} yourself", names.join(", "));
    }

    let advice = if key == "ignore_return_code" {
        "a failing exit code always fails the run"
    } else if key == "only_for_target_os_tags" || key == "run_cmd_main_remote" {
        "programs run on this machine"
    } else if key.contains("process") {
        "CK's Python hooks are not run; a `metrics` table can read the output"
    } else if key.contains("dataset") {
        "there are no data sets; name the file with --env"
    } else if key.contains("correctness") || key == "program_output_uoa" {
        "output is not compared with a reference"
    } else if key.starts_with("compiler_") || key.starts_with("linker_") {
        "give include paths and libraries in CFLAGS and LDFLAGS"
    } else {
        "it has no counterpart"
    };
    advice.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_unhandled_key_is_listed_once_with_its_commands() {
        let keys = json!({ "run_time": {"a": 1}, "ignore_return_code": "yes", "unknown": "no" });
        let mut omissions = Omissions::default();
        omissions.add_unhandled_keys(&keys, MetaPart::Command("one"));
        omissions.add_unhandled_keys(&keys, MetaPart::Command("two"));
        assert_eq!(
            omissions.into_lines(),
            ["ignore_return_code: a failing exit code always fails the run (in one, two)"]
        );
    }
}
