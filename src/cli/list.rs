//! `list` and `find`.

use super::{Context, output};
use crate::cli::exit::Exit;
use crate::project::manifest::{Command, Program};
use crate::support::error::Result;
use crate::support::text;
use crate::support::values::Variables;
use serde_json::json;

pub(crate) fn list(context: &Context, program: Option<&str>) -> Result<Exit> {
    match program {
        Some(_) => commands(context, &context.workspace.program(program)?),
        None => programs(context),
    }
}

/// One broken manifest does not hide the others, but it does set the exit code.
fn programs(context: &Context) -> Result<Exit> {
    let loaded: Vec<Result<Program>> = context
        .workspace
        .program_names()
        .iter()
        .map(|name| context.workspace.program(Some(name)))
        .collect();
    let programs = || loaded.iter().flatten();
    let entry = |program: &Program| {
        let commands: Vec<&String> = program.commands.keys().collect();
        json!({ "name": program.name, "description": program.description, "library": program.library, "bundled": program.is_bundled, "commands": commands })
    };
    let row = |program: &Program| {
        vec![
            program.name.clone(),
            program.commands.len().to_string(),
            program.description.clone(),
        ]
    };
    context.answer(&programs().map(entry).collect::<Vec<_>>(), || {
        output::table(
            &["Program", ">Commands", "Description"],
            programs().map(row),
        )
    })?;
    Ok(loaded
        .iter()
        .filter_map(|one| one.as_ref().err())
        .fold(Exit::Passed, |_, error| output::error(error, false)))
}

fn commands(context: &Context, program: &Program) -> Result<Exit> {
    let env_of = |command: &Command| {
        program
            .env
            .clone()
            .into_iter()
            .chain(command.env.clone())
            .collect::<Variables>()
    };
    let entry = |(name, command): (&String, &Command)| {
        json!({
            "name": name, "description": command.description, "env": env_of(command), "parser": command.parser, "expect": command.expect(),
            "timeout": command.timeout, "idle_timeout": command.idle_timeout,
        })
    };
    let value = json!({
        "name": program.name, "description": program.description, "library": program.library, "default_command": program.default_command,
        "commands": program.commands.iter().map(entry).collect::<Vec<_>>(),
    });
    context.answer(&value, || {
        let mut defaults: indexmap::IndexMap<String, indexmap::IndexSet<String>> =
            indexmap::IndexMap::new();
        for (name, value) in program.commands.values().flat_map(env_of) {
            defaults
                .entry(name)
                .or_default()
                .insert(text::quote(&value));
        }
        let row = |(name, command): (&String, &Command)| {
            let mark = if program.default_command.as_ref() == Some(name) {
                " (the default)"
            } else {
                ""
            };
            vec![name.clone(), format!("{}{mark}", command.description)]
        };
        let variables = defaults
            .into_iter()
            .map(|(name, values)| vec![name, values.into_iter().collect::<Vec<_>>().join(" or ")])
            .collect::<Vec<_>>();
        let variables = if variables.is_empty() {
            String::new()
        } else {
            output::table(&["Variable", "Default"], variables)
        };
        format!(
            "{}: {}\n\n{}\n\n{variables}",
            program.name,
            program.description,
            output::table(
                &["Command", "Description"],
                program.commands.iter().map(row)
            )
        )
    })
}

pub(crate) fn find(context: &Context, program: Option<&str>) -> Result<Exit> {
    let folder = context
        .workspace
        .program_folder(program)?
        .display()
        .to_string();
    context.answer(&json!({ "folder": folder }), || folder.clone())
}
