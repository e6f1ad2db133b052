//! armbench's descriptions of itself: `schema`, `completions` and `man`.

use super::args::{Cli, Reference, SchemaOf};
use super::output;
use crate::cli::exit::Exit;
use crate::project::manifest::{Library, ProgramFile};
use crate::record::Run;
use crate::support::error::{At, Result};
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use schemars::schema_for;
use std::io;

const ENVIRONMENT: [(&str, &str); 4] = [
    (
        "ARMBENCH_HOME",
        "One folder for the configuration, builds and state, in place of the XDG ones.",
    ),
    (
        "ARMBENCH_SYSFS",
        "A folder that stands in for /sys. With it, no rights are raised.",
    ),
    (
        "XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME",
        "Hold armbench/: instances and targets; builds; jobs and journals.",
    ),
    ("NO_COLOR", "Turns colour off. A pipe never gets any."),
];

pub(crate) fn print(which: Reference, as_json: bool) -> Result<Exit> {
    let mut text = Vec::new();
    match which {
        Reference::Schema { format } => return schema(format),
        Reference::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "armbench", &mut text);
        }
        Reference::Man => manual(&mut text).at("write", "the manual page")?,
    }
    match as_json {
        true => output::json(&serde_json::json!({ "text": String::from_utf8_lossy(&text) })),
        false => output::raw(&text),
    }
    .map(|()| Exit::Passed)
}

fn schema(format: SchemaOf) -> Result<Exit> {
    let (mut schema, title) = match format {
        SchemaOf::Program => (schema_for!(ProgramFile), "armbench program.toml"),
        SchemaOf::Library => (schema_for!(Library), "armbench library"),
        SchemaOf::Result => (schema_for!(Run), "armbench result.json"),
    };
    schema.insert("title".into(), title.into());
    output::json(&schema).map(|()| Exit::Passed)
}

/// One page for all commands, so that there is one file to install and to search.
fn manual(page: &mut Vec<u8>) -> io::Result<()> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let man = Man::new(root.clone())
        .title("ARMBENCH")
        .manual("User Commands");
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    Roff::new().control("SH", ["DESCRIPTION"]).to_writer(page)?;
    after_help(&root, page)?;
    man.render_options_section(page)?;
    root.get_subcommands()
        .try_for_each(|command| section(command, &root, page))?;
    let mut end = Roff::new();
    end.control("SH", ["ENVIRONMENT"]);
    for (name, meaning) in ENVIRONMENT {
        end.control("TP", [])
            .text([bold(name)])
            .text([roman(meaning)]);
    }
    end.to_writer(page)
}

fn section(command: &Command, root: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let is_common = |arg: &clap::Arg| {
        root.get_arguments()
            .any(|common| common.get_id() == arg.get_id())
    };
    let man = Man::new(
        command
            .clone()
            .mut_args(|arg| if is_common(&arg) { arg.hide(true) } else { arg }),
    );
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
    after_help(command, page)?;
    let mut options = Vec::new();
    man.render_options_section(&mut options)?;
    page.extend(
        String::from_utf8_lossy(&options)
            .replace("\n.SH ", "\n.SS ")
            .bytes(),
    );
    command
        .get_subcommands()
        .try_for_each(|inner| section(inner, root, page))
}

fn after_help(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("PP", []);
    for line in command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default()
        .lines()
    {
        roff.text([roman(line)]).control("br", []);
    }
    roff.to_writer(page)
}
