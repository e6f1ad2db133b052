//! `instance add`, `list`, `show`, `use` and `remove`.

use crate::build::instances::{self, InstanceStatus};
use crate::cli::args::{AddArgs, InstanceAction};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{layout, output};
use crate::doctor;
use crate::present::view::Column;
use crate::project::instance::{Instance, InstanceListing, Instances, git};
use crate::project::manifest::{Adapter, Program};
use crate::project::workspace::Workspace;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use serde_json::json;
use std::path::Path;

pub(super) fn instance(context: &Context, action: Option<InstanceAction>) -> Result<Exit> {
    match action.unwrap_or(InstanceAction::List) {
        InstanceAction::Add(args) => add(context, args),
        InstanceAction::List => list(context),
        InstanceAction::Show { name } => show(context, name.as_deref()),
        InstanceAction::Use { name } => choose(context, &name),
        InstanceAction::Remove { name } => remove(context, &name),
    }
}

fn add(context: &Context, args: AddArgs) -> Result<Exit> {
    let workspace = &context.workspace;
    let library = workspace.library(&args.library)?;
    let new_instance = args.into_new_instance();
    let instance = instances::add(
        context.home(),
        &library,
        new_instance,
        &mut context.events(),
    )?;
    if let Some(problem) = doctor::driver_problem(context.home(), &instance, &library) {
        output::warning(&problem);
    }

    let status = InstanceStatus::of(workspace, instance);
    context.answer(&status, || {
        let mut words = vec![library.name.clone()];
        words.extend(version_and_commit(&status));
        words.push(if status.instance.is_installed() {
            "as it is installed on the machine that runs".into()
        } else {
            format!("in {}", status.instance.path.display())
        });
        let next = first_command(workspace, &library.name, &status);
        format!(
            "Instance {}: {}\nNext: {next}",
            status.name,
            words.join(" ")
        )
    })
}

/// Such as `v24.08 at 1a2b3c4d5e`, as far as it is known.
fn version_and_commit(status: &InstanceStatus) -> Option<String> {
    let commit = status.revision.as_deref().map(git::abbreviate);
    let parts = [
        status.version.clone(),
        commit.map(|hash| format!("at {hash}")),
    ];
    let known: Vec<String> = parts.into_iter().flatten().collect();
    (!known.is_empty()).then(|| known.join(" "))
}

/// A command line that benchmarks a new instance of `library`.
fn first_command(workspace: &Workspace, library: &str, status: &InstanceStatus) -> String {
    let mut line = String::from("armbench benchmark");
    let program = program_to_name(workspace, library);
    if let Some(program) = &program {
        line += &format!(" {program}");
    }
    if !status.chosen {
        line += &format!(" --instance {}", status.name);
    }
    if let Some(Ok(program)) = program.map(|name| workspace.program(Some(&name))) {
        line += &what_the_user_brings(&program);
    }
    if !status.instance.is_prebuilt() {
        line += "    # builds it first";
    }
    line
}

/// The flags for the files and the command line without which the program cannot run.
fn what_the_user_brings(program: &Program) -> String {
    let mut words = String::new();
    for name in &program.file_variables {
        if program.env[name].is_empty() {
            words += &format!(" --env {name}=FILE");
        }
    }
    if program
        .commands
        .values()
        .all(|command| command.takes_command_line)
    {
        words += " -- COMMAND";
    }
    words
}

/// The program to name in a command line that is to use `library`. `None` if the default program
/// uses it, or no program does.
fn program_to_name(workspace: &Workspace, library: &str) -> Option<String> {
    let uses_library = |name: Option<&str>| {
        let program = workspace.program(name);
        program.is_ok_and(|program| program.library.as_deref() == Some(library))
    };
    if uses_library(None) {
        return None;
    }
    let mut names = workspace.program_names().into_iter();
    names.find(|name| uses_library(Some(name)))
}

fn list(context: &Context) -> Result<Exit> {
    let InstanceListing { instances, errors } = Instances::of(context.home()).list();
    for error in &errors {
        output::warning(&error.message);
    }
    let statuses: Vec<InstanceStatus> = instances
        .into_iter()
        .map(|instance| InstanceStatus::of(&context.workspace, instance))
        .collect();

    context.answer(&statuses, || {
        if statuses.is_empty() {
            let library = Adapter::DEFAULT.library_name();
            return format!(
                "There are no instances. Add one: armbench instance add {library} --source DIR"
            );
        }
        let header = [
            "Instance", "Library", "Version", "Kind", "Folder", "Options",
        ];
        layout::table(&header.map(Column::text), statuses.iter().map(row))
    })
}

fn row(status: &InstanceStatus) -> Vec<String> {
    let instance = &status.instance;
    let mark = if status.chosen { " *" } else { "" };
    let version = match status.problem {
        Some(_) => "broken".into(),
        None => version_and_commit(status).unwrap_or_default(),
    };
    vec![
        format!("{}{mark}", instance.name),
        instance.library.clone(),
        version,
        instance.kind.word().into(),
        folder_in_words(instance),
        spell_options(&instance.options),
    ]
}

fn folder_in_words(instance: &Instance) -> String {
    if instance.is_installed() {
        return "on PATH".into();
    }
    instance.path.display().to_string()
}

fn show(context: &Context, name: Option<&str>) -> Result<Exit> {
    let instance = match name {
        Some(name) => Instances::of(context.home()).get(name)?,
        None => instances::in_use(context.home()).ok_or_else(|| {
            Error::usage("no instance is chosen")
                .help("name one; `armbench instance list` shows them")
        })?,
    };
    let status = InstanceStatus::of(&context.workspace, instance);
    context.answer(&status, || describe(&context.workspace, &status))
}

fn describe(workspace: &Workspace, status: &InstanceStatus) -> String {
    let instance = &status.instance;
    let mark = if status.chosen { " (in use)" } else { "" };
    let folder = format!("{} ({})", folder_in_words(instance), instance.kind.word());
    layout::facts([
        ("Instance", format!("{}{mark}", instance.name)),
        ("Library", describe_library(workspace, status)),
        ("Folder", folder),
        ("Cloned from", describe_clone(instance)),
        ("Commit", status.revision.clone().unwrap_or_default()),
        ("OpenCL", path_or_empty(instance.opencl_library.as_deref())),
        ("Options", spell_options(&status.build_options)),
        ("Build", path_or_empty(status.build_dir.as_deref())),
        ("Compiler", status.compiler.clone().unwrap_or_default()),
        ("Built", status.built.join("\n")),
        ("Problem", status.problem.clone().unwrap_or_default()),
    ])
}

fn describe_library(workspace: &Workspace, status: &InstanceStatus) -> String {
    let name = &status.instance.library;
    let mut text = format!("{name} {}", status.version.as_deref().unwrap_or_default());
    if let Ok(library) = workspace.library(name)
        && !library.description.is_empty()
    {
        text += &format!(" ({})", library.description);
    }
    text
}

/// The repository and the ref that the instance was cloned from. Empty if it is no clone.
fn describe_clone(instance: &Instance) -> String {
    match &instance.url {
        Some(url) => format!("{url} {}", instance.git_ref.as_deref().unwrap_or_default()),
        None => String::new(),
    }
}

fn path_or_empty(path: Option<&Path>) -> String {
    path.map(|path| path.display().to_string())
        .unwrap_or_default()
}

fn spell_options(options: &Variables) -> String {
    text::command_line(options.iter().map(|(key, value)| format!("{key}={value}")))
}

fn choose(context: &Context, name: &str) -> Result<Exit> {
    let registry = Instances::of(context.home());
    let instance = registry.get(name)?;
    registry.choose(&instance)?;

    let status = InstanceStatus::of(&context.workspace, instance);
    context.answer(&status, || {
        format!(
            "Commands that need {} now use {name}",
            status.instance.library
        )
    })
}

fn remove(context: &Context, name: &str) -> Result<Exit> {
    instances::remove(context.home(), name, &mut context.events())?;
    context.answer(&json!({ "removed": name }), || {
        format!("Removed {name} and its builds")
    })
}
