//! Settles which command and which instance, with a numbered menu for what is still open.

use super::{Context, output};
use crate::project::instance::{Instance, Instances};
use crate::project::manifest::Program;
use crate::support::error::{Error, Result};
use crate::support::text;
use std::io::{self, IsTerminal, Write};

pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(crate) fn named_command(program: &Program, key: &str) -> Result<String> {
    program.command_named(key).map(Into::into).ok_or_else(|| {
        let hint = text::suggest(key, program.commands.keys().map(String::as_str));
        Error::usage(format!("{} has no command `{key}`", program.name)).help(hint)
    })
}

pub(crate) fn command(program: &Program, key: Option<&str>) -> Result<String> {
    if let Some(key) = key.or(program.default_command.as_deref()) {
        return named_command(program, key);
    }
    let choices: Vec<(String, String)> = program
        .commands
        .iter()
        .map(|(name, command)| (name.clone(), command.description.clone()))
        .collect();
    menu(
        &format!("Which command of {}?", program.name),
        "--cmd-key=NAME",
        &choices,
    )
}

/// The one that is named, else the only one, else the one last chosen.
pub(crate) fn instance(
    context: &Context,
    program: &Program,
    wanted: Option<&str>,
) -> Result<Option<Instance>> {
    let store = Instances(&context.workspace.home);
    let Some(library) = &program.library else {
        return wanted.map_or(Ok(None), |_| {
            Err(Error::usage(format!(
                "{} uses no library, so it takes no --instance",
                program.name
            )))
        });
    };
    if let Some(name) = wanted {
        let instance = store.get(name)?;
        if instance.library != *library {
            return Err(Error::usage(format!(
                "`{name}` is an instance of {}, and {} needs {library}",
                instance.library, program.name
            )));
        }
        return Ok(Some(instance));
    }
    let (mut instances, errors) = store.all();
    instances.retain(|instance| instance.library == *library);
    let chosen = store
        .chosen(library)
        .filter(|name| instances.iter().any(|instance| instance.name == *name));
    // The damaged one may be the one that was meant.
    if let Some(error) = errors.into_iter().next().filter(|_| chosen.is_none()) {
        return Err(error);
    }
    if instances.is_empty() {
        let error = Error::usage(format!(
            "{} needs an instance of {library}, and there is none",
            program.name
        ));
        return Err(error.help(format!(
            "add one: armbench instance add {library} --source DIR"
        )));
    }
    let choices: Vec<(String, String)> = instances
        .iter()
        .map(|instance| (instance.name.clone(), instance.path.display().to_string()))
        .collect();
    let name = chosen.map_or_else(
        || {
            menu(
                &format!("Which instance of {library}?"),
                "--instance=NAME or `armbench instance use NAME`",
                &choices,
            )
        },
        Ok,
    )?;
    Ok(instances.into_iter().find(|instance| instance.name == name))
}

/// Numbered from 0, as CK's menus are.
fn menu(question: &str, flag: &str, choices: &[(String, String)]) -> Result<String> {
    if let [(only, _)] = choices {
        return Ok(only.clone());
    }
    let row = |(index, (name, about)): (usize, &(String, String))| {
        vec![format!("{index:>3})"), name.clone(), about.clone()]
    };
    let list = output::table(&[], choices.iter().enumerate().map(row));
    if !is_interactive() {
        return Err(Error::usage(format!(
            "{question} There is no terminal to ask on.\n{list}"
        ))
        .help(format!("choose with {flag}")));
    }
    output::message(&format!("{question}\n{list}"));
    loop {
        let _ = write!(io::stderr(), "Number or name: ");
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer).unwrap_or_default() == 0 {
            output::message("");
            return Err(Error::usage("nothing was chosen").help(format!("choose with {flag}")));
        }
        let answer = answer.trim();
        match choices
            .iter()
            .enumerate()
            .find(|(index, (name, _))| name == answer || index.to_string() == answer)
        {
            Some((_, (name, _))) => return Ok(name.clone()),
            None => output::message(&format!(
                "Type a number from 0 to {}, or Ctrl-D to leave.",
                choices.len() - 1
            )),
        }
    }
}
