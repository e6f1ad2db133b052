//! Assembles a manifest from the parts of a `meta.json`.

use super::command::CommandConverter;
use super::omissions::{MetaPart, Omissions};
use super::shell_line::LineConverter;
use super::values::{entries, set, shown};
use super::variables::{self, VariablesRead};
use super::{CkProgram, ConvertedProgram, recipe, shapes};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use serde_json::Value;
use toml::Table;

/// What CK calls the executable of a program that does not name it.
const DEFAULT_TARGET_FILE: &str = "a";

/// Writes the manifest's text, which starts with a comment for each thing that was left out.
pub(super) fn convert(program: &CkProgram) -> Result<ConvertedProgram> {
    let mut omissions = Omissions::default();
    let mut lines = LineConverter::new(target_file(&program.meta, &mut omissions));

    omissions.add_unhandled_keys(&program.meta, MetaPart::Program);
    shapes::check(&program.meta, MetaPart::Program, &mut omissions);
    let tables = convert_tables(program, &mut lines, &mut omissions)?;
    add_general_omissions(program, &lines, &mut omissions);

    let omissions = omissions.into_lines();
    let mut manifest = String::new();
    for omission in &omissions {
        let one_line = omission.replace(char::is_control, " ");
        manifest += &format!("# Not carried over: {one_line}\n");
    }
    manifest += &toml::to_string(&tables).at("convert", &program.meta_file)?;

    Ok(ConvertedProgram {
        manifest,
        omissions,
    })
}

fn target_file<'a>(meta: &'a Value, omissions: &mut Omissions) -> &'a str {
    let declared = &meta["target_file"];
    match declared.as_str() {
        Some(name) if text::is_plain_name(name) => name,
        None | Some("") => DEFAULT_TARGET_FILE,
        Some(_) => {
            let name = shown(declared);
            let omission = format!("{name} in target_file: it is now `{DEFAULT_TARGET_FILE}`");
            omissions.add(omission, MetaPart::Program);
            DEFAULT_TARGET_FILE
        }
    }
}

fn convert_tables(
    program: &CkProgram,
    lines: &mut LineConverter,
    omissions: &mut Omissions,
) -> Result<Table> {
    let meta = &program.meta;
    let mut env = Table::new();
    for key in ["compile_vars", "run_vars"] {
        env.extend(variables::convert(&meta[key], MetaPart::Program, omissions));
    }

    let build = recipe::convert(meta, lines, omissions);
    let read_by_build = lines.variables_read().clone();

    let converter = CommandConverter {
        has_build: build.is_some(),
        lines,
        omissions,
    };
    let commands = converter.convert_all(&meta["run_cmds"]);
    if commands.is_empty() {
        return Err(no_commands_error(program));
    }

    let read = VariablesRead {
        by_any_line: lines.variables_read(),
        by_build: &read_by_build,
    };
    variables::declare_folders(&mut env, build.as_ref());
    variables::declare_missing(&mut env, &read, &commands, omissions);

    let mut manifest = Table::new();
    let description = format!("Imported from CK's {}", program.name);
    set(&mut manifest, "description", description);
    set(&mut manifest, "env", env);
    set(&mut manifest, "build", build.unwrap_or_default());
    set(&mut manifest, "commands", commands);
    Ok(manifest)
}

fn no_commands_error(program: &CkProgram) -> Error {
    let file = program.meta_file.display();
    Error::usage(format!("{file} has no command with a `run_cmd_main`"))
        .help("it must be the meta.json of a CK program")
}

/// Adds what belongs to no single key.
fn add_general_omissions(program: &CkProgram, lines: &LineConverter, omissions: &mut Omissions) {
    for substitution in lines.unknown_substitutions() {
        let omission = format!("{substitution}: set CK_OTHER_ENTRY to that folder");
        omissions.add(omission, MetaPart::Program);
    }
    if program.folder.is_none() {
        let omission = "the program's sources and scripts: copy them beside program.toml";
        omissions.add(omission, MetaPart::Program);
    }
    if is_armcl_validation(&program.meta) {
        let omission =
            "ArmCL's build and output: the bundled test-armcl-opencl has both, so prefer it";
        omissions.add(omission, MetaPart::Program);
    }
}

fn is_armcl_validation(meta: &Value) -> bool {
    let needs_scons = entries(&meta["compile_deps"]).any(|(name, _)| name == "scons");
    needs_scons && meta["target_file"] == "arm_compute_validation"
}
