//! Settles which command and which instance, and asks the user what is still open.

use super::lab::{Lab, Menu, MenuItem};
use super::spec::RunSpec;
use crate::project::instance::{Instance, InstanceListing, Instances};
use crate::project::manifest::Program;
use crate::support::error::{Error, Result};
use crate::support::text;
use std::path::Path;

/// The program that `spec` names. hyperfine's users name a command line there.
pub(super) fn program(lab: &Lab<'_>, spec: &RunSpec) -> Result<Program> {
    let name = spec.program.as_deref();
    let offered = lab.workspace.programs_to_offer();
    if name.is_none() && spec.command.is_none() && !offered.is_empty() {
        let chosen = ask(lab, &program_menu(lab, offered))?;
        return lab.workspace.program(Some(&chosen));
    }
    let is_benchmark = spec.settings.benchmark.is_some();
    lab.workspace.program(name).map_err(|error| match name {
        Some(line) if is_benchmark && line.contains(' ') && !Path::new(line).exists() => error
            .help(format!(
                "to time a command line: --command {}",
                text::quote(line)
            )),
        _ => error,
    })
}

fn program_menu(lab: &Lab<'_>, names: Vec<String>) -> Menu {
    let item = |name: String| {
        let program = lab.workspace.program(Some(&name));
        MenuItem {
            description: program
                .map(|program| program.description)
                .unwrap_or_default(),
            name,
        }
    };
    Menu {
        question: "Which program?".into(),
        flag: "its name, or `default_program` in armbench.toml",
        items: names.into_iter().map(item).collect(),
    }
}

/// Whether the words after `benchmark --` are a command line of their own. They are further
/// arguments wherever a program is named, or is clear without a question.
pub(super) fn means_command_line(lab: &Lab<'_>, spec: &RunSpec) -> bool {
    let names_nothing = spec.program.is_none()
        && spec.command.is_none()
        && spec.instances.is_empty()
        && spec.command_lines.is_empty();
    let Some(first) = spec.args.first().filter(|first| !first.starts_with('-')) else {
        return false;
    };
    if spec.settings.benchmark.is_none() || !names_nothing {
        return false;
    }

    // For the user's own program, its error says more than that some word is not on PATH.
    let is_executable = first.contains('/') || which::which(first).is_ok();
    match lab.workspace.program(None) {
        Ok(program) if needs_no_question(lab, &program) => false,
        Ok(program) => program.is_bundled || is_executable,
        Err(_) => is_executable,
    }
}

/// Whether the program has one command and one instance to go with, when none is named.
fn needs_no_question(lab: &Lab<'_>, program: &Program) -> bool {
    let has_command = program.default_command.is_some() || program.commands.len() == 1;
    let has_instance = |library: &String| {
        let registry = Instances::of(lab.home());
        let mut instances = registry.readable();
        instances.retain(|instance| instance.library == *library);
        instances.len() == 1 || registry.chosen(library).is_some()
    };
    has_command && program.library.as_ref().is_none_or(has_instance)
}

/// The command that `key` names, else the program's default, else the user's choice.
pub(super) fn command(lab: &Lab<'_>, program: &Program, key: Option<&str>) -> Result<String> {
    if let Some(key) = key.or(program.default_command.as_deref()) {
        return named_command(program, key);
    }
    let items = program.commands.iter().map(|(name, command)| MenuItem {
        name: name.clone(),
        description: command.description.clone(),
    });
    let menu = Menu {
        question: format!("Which command of {}?", program.name),
        flag: "--cmd-key=NAME",
        items: items.collect(),
    };
    ask(lab, &menu)
}

/// The command's name as the manifest spells it.
pub(super) fn named_command(program: &Program, key: &str) -> Result<String> {
    if let Some(name) = program.command_named(key) {
        return Ok(name.into());
    }
    let hint = text::suggest(key, program.commands.keys().map(String::as_str));
    Err(Error::usage(format!("{} has no command `{key}`", program.name)).help(hint))
}

/// The instance that is named, else the only one, else the one last chosen, else the user's
/// choice. `None` for a program that uses no library.
pub(super) fn instance(
    lab: &Lab<'_>,
    program: &Program,
    name: Option<&str>,
) -> Result<Option<Instance>> {
    match (&program.library, name) {
        (Some(library), Some(name)) => named_instance(lab, program, library, name).map(Some),
        (Some(library), None) => default_instance(lab, program, library),
        (None, Some(_)) => Err(Error::usage(format!(
            "{} uses no library, so it takes no --instance",
            program.name
        ))),
        (None, None) => Ok(None),
    }
}

fn named_instance(lab: &Lab<'_>, program: &Program, library: &str, name: &str) -> Result<Instance> {
    let instance = Instances::of(lab.home()).get(name)?;
    if instance.library != library {
        return Err(Error::usage(format!(
            "`{name}` is an instance of {}, and {} needs {library}",
            instance.library, program.name
        )));
    }
    Ok(instance)
}

fn default_instance(lab: &Lab<'_>, program: &Program, library: &str) -> Result<Option<Instance>> {
    let registry = Instances::of(lab.home());
    let InstanceListing {
        mut instances,
        errors,
    } = registry.list();
    instances.retain(|instance| instance.library == library);

    if let Some(name) = registry.chosen(library)
        && let Some(chosen) = instances.iter().find(|instance| instance.name == name)
    {
        return Ok(Some(chosen.clone()));
    }
    // An instance whose file is damaged may be the one that was meant.
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    if instances.is_empty() {
        let cause = format!(
            "{} needs an instance of {library}, and there is none",
            program.name
        );
        let mut cure = format!("add one: armbench instance add {library} --source DIR");
        if lab.workspace.library(library)?.may_be_installed {
            cure += ", or --prebuilt DIR for a build or a Python environment, or --installed";
        }
        return Err(Error::usage(cause).help(cure));
    }

    let name = ask(lab, &instance_menu(library, &instances))?;
    Ok(instances.into_iter().find(|instance| instance.name == name))
}

fn instance_menu(library: &str, instances: &[Instance]) -> Menu {
    let items = instances.iter().map(|instance| MenuItem {
        name: instance.name.clone(),
        description: instance.path.display().to_string(),
    });
    Menu {
        question: format!("Which instance of {library}?"),
        flag: "--instance=NAME or `armbench instance use NAME`",
        items: items.collect(),
    }
}

/// The name of the item that the user chooses. With only one item, the user is not asked.
fn ask(lab: &Lab<'_>, menu: &Menu) -> Result<String> {
    match &menu.items[..] {
        [only] => Ok(only.name.clone()),
        _ => lab.frontend.choose(menu),
    }
}
