//! `list` and `find`.

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{layout, output};
use crate::present::view::Column;
use crate::project::manifest::{Command, Program};
use crate::support::error::Result;
use crate::support::text;
use crate::support::values::Variables;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

pub(super) fn list(context: &Context, program: Option<&str>) -> Result<Exit> {
    if program.is_none() {
        return list_programs(context);
    }
    let program = context.workspace.program(program)?;
    context.answer(&commands_as_json(&program), || describe_commands(&program))
}

pub(super) fn find(context: &Context, program: Option<&str>) -> Result<Exit> {
    let folder = context.workspace.program_folder(program)?;
    let folder = folder.display().to_string();
    context.answer(&json!({ "folder": folder }), || folder.clone())
}

/// One broken manifest does not hide the others, but it does fail the command.
fn list_programs(context: &Context) -> Result<Exit> {
    let mut programs = Vec::new();
    let mut errors = Vec::new();
    for name in context.workspace.program_names() {
        match context.workspace.program(Some(&name)) {
            Ok(program) => programs.push(program),
            Err(error) => errors.push(error),
        }
    }

    let document: Vec<Value> = programs.iter().map(program_as_json).collect();
    context.answer(&document, || program_table(&programs))?;
    for error in &errors {
        output::error(error);
    }
    Ok(errors.last().map(|error| error.kind).into())
}

fn program_as_json(program: &Program) -> Value {
    let commands: Vec<&String> = program.commands.keys().collect();
    json!({
        "name": program.name,
        "description": program.description,
        "library": program.library,
        "bundled": program.is_bundled,
        "commands": commands,
    })
}

fn program_table(programs: &[Program]) -> String {
    let header = [
        Column::text("Program"),
        Column::number("Commands"),
        Column::text("Description"),
    ];
    let rows = programs.iter().map(|program| {
        vec![
            program.name.clone(),
            program.commands.len().to_string(),
            program.description.clone(),
        ]
    });
    layout::table(&header, rows)
}

fn commands_as_json(program: &Program) -> Value {
    let commands = program.commands.iter().map(|(name, command)| {
        json!({
            "name": name,
            "description": command.description,
            "env": default_variables(program, command),
            "parser": command.parser,
            "expect": command.expect(),
            "timeout": command.timeout,
            "idle_timeout": command.idle_timeout,
        })
    });
    json!({
        "name": program.name,
        "description": program.description,
        "library": program.library,
        "default_command": program.default_command,
        "commands": commands.collect::<Vec<_>>(),
    })
}

/// The program's variables, and over them the command's.
fn default_variables(program: &Program, command: &Command) -> Variables {
    let mut variables = program.env.clone();
    variables.extend(command.env.clone());
    variables
}

fn describe_commands(program: &Program) -> String {
    layout::paragraphs([
        format!("{}: {}", program.name, program.description),
        command_table(program),
        variable_table(program),
    ])
}

fn command_table(program: &Program) -> String {
    let rows = program.commands.iter().map(|(name, command)| {
        let mut description = command.description.clone();
        if program.default_command.as_ref() == Some(name) {
            description += " (the default)";
        }
        vec![name.clone(), description]
    });
    layout::table(&["Command", "Description"].map(Column::text), rows)
}

/// Each variable, with every default that it has in some command.
fn variable_table(program: &Program) -> String {
    let mut defaults: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for command in program.commands.values() {
        for (name, value) in default_variables(program, command) {
            defaults
                .entry(name)
                .or_default()
                .insert(text::quote(&value));
        }
    }
    if defaults.is_empty() {
        return String::new();
    }
    let rows = defaults
        .into_iter()
        .map(|(name, values)| vec![name, Vec::from_iter(values).join(" or ")]);
    layout::table(&["Variable", "Default"].map(Column::text), rows)
}
