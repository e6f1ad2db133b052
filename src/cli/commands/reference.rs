//! armbench's descriptions of itself: `schema`, `completions` and `man`.

use crate::cli::args::{Cli, Reference, SchemaOf};
use crate::cli::completion;
use crate::cli::exit::Exit;
use crate::cli::terminal::output;
use crate::project::manifest::{Library, ProgramFile};
use crate::record::Run;
use crate::support::error::{At, Result};
use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use schemars::{Schema, schema_for};
use serde_json::json;
use std::io;

/// The variables that armbench reads, for the manual page.
const ENVIRONMENT: [(&str, &str); 4] = [
    (
        "ARMBENCH_HOME",
        "One folder for the configuration, builds and state, in place of the XDG ones.",
    ),
    (
        "ARMBENCH_SYSFS",
        "A folder, or a file of `doctor --snapshot`, that stands in for /sys. With it, no rights are raised.",
    ),
    (
        "XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME",
        "Hold armbench/: instances and targets; builds; jobs and journals.",
    ),
    ("NO_COLOR", "Turns colour off. A pipe never gets any."),
];

pub(super) fn print(which: &Reference, as_json: bool) -> Result<Exit> {
    match which {
        Reference::Schema { format } => output::json(&schema(*format))?,
        Reference::Completions { shell } => print_text(&completion::script(*shell), as_json)?,
        Reference::Man => print_text(&manual().at("write", "the manual page")?, as_json)?,
    }
    Ok(Exit::Passed)
}

fn print_text(text: &[u8], as_json: bool) -> Result<()> {
    if as_json {
        return output::json(&json!({ "text": String::from_utf8_lossy(text) }));
    }
    output::raw(text);
    Ok(())
}

fn schema(format: SchemaOf) -> Schema {
    let (mut schema, title) = match format {
        SchemaOf::Program => (schema_for!(ProgramFile), "armbench program.toml"),
        SchemaOf::Library => (schema_for!(Library), "armbench library"),
        SchemaOf::Result => (schema_for!(Run), "armbench result.json"),
    };
    schema.insert("title".into(), title.into());
    schema
}

/// One page for all commands, so that there is one file to install and to search.
fn manual() -> io::Result<Vec<u8>> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();

    let mut page = Vec::new();
    write_introduction(&root, &mut page)?;
    for command in root.get_subcommands() {
        write_command(command, &root, &mut page)?;
    }
    write_environment(&mut page)?;
    Ok(page)
}

fn write_introduction(root: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let man = Man::new(root.clone())
        .title("ARMBENCH")
        .manual("User Commands");
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    Roff::new().control("SH", ["DESCRIPTION"]).to_writer(page)?;
    write_examples(root, page)?;
    man.render_options_section(page)
}

/// A section for `command`, and one for each of its subcommands.
fn write_command(command: &Command, root: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let about = command
        .get_about()
        .map(ToString::to_string)
        .unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    Roff::new()
        .control("SH", [command.get_bin_name().unwrap_or_default()])
        .text([roman(about + ".")])
        .control("PP", [])
        .text([bold(usage.trim_start_matches("Usage: "))])
        .to_writer(page)?;
    write_examples(command, page)?;
    write_own_options(command, root, page)?;

    for subcommand in command.get_subcommands() {
        write_command(subcommand, root, page)?;
    }
    Ok(())
}

/// Leaves out the options that every command has.
fn write_own_options(command: &Command, root: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let hide_if_common = |arg: Arg| {
        let is_common = root
            .get_arguments()
            .any(|common| common.get_id() == arg.get_id());
        if is_common { arg.hide(true) } else { arg }
    };
    let mut options = Vec::new();
    Man::new(command.clone().mut_args(hide_if_common)).render_options_section(&mut options)?;

    // Their headings go one level down, under the command's.
    let as_subsections = String::from_utf8_lossy(&options).replace("\n.SH ", "\n.SS ");
    page.extend(as_subsections.bytes());
    Ok(())
}

/// The text that follows a command's `--help`.
fn write_examples(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let examples = command.get_after_help().map(ToString::to_string);
    let mut roff = Roff::new();
    roff.control("PP", []);
    for line in examples.unwrap_or_default().lines() {
        roff.text([roman(line)]).control("br", []);
    }
    roff.to_writer(page)
}

fn write_environment(page: &mut Vec<u8>) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", ["ENVIRONMENT"]);
    for (name, meaning) in ENVIRONMENT {
        roff.control("TP", [])
            .text([bold(name)])
            .text([roman(meaning)]);
    }
    roff.to_writer(page)
}
