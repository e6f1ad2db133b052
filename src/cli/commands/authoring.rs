//! `new` and `import`.

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::project::authoring::{self, ImportedProgram};
use crate::project::instance::UsersRepository;
use crate::project::own_library::{self, OwnLibrary};
use crate::support::error::Result;
use crate::support::files;
use serde_json::json;
use std::path::Path;

pub(super) fn new(context: &Context, name: &str) -> Result<Exit> {
    let folder = authoring::write_example(&context.workspace, name, &mut context.events())?;
    let document = json!({ "name": name, "folder": folder.to_string_lossy() });
    context.answer(&document, || {
        let folder = files::shown(&folder);
        format!("Wrote {folder}/program.toml and {folder}/main.c\nNext: armbench benchmark {name}")
    })
}

pub(super) fn new_library(context: &Context, folder: &Path, name: Option<String>) -> Result<Exit> {
    let made = own_library::write(&context.workspace, folder, name, &mut context.events())?;
    let document = json!({
        "name": made.name,
        "folder": made.program_folder.to_string_lossy(),
        "library": made.library_file.to_string_lossy(),
        "instance": made.name,
        "recipe": made.system.name(),
        "commands": made.commands,
    });
    context.answer(&document, || describe_library(&made))
}

fn describe_library(made: &OwnLibrary) -> String {
    let [library, program, source] =
        [&made.library_file, &made.program_folder, &made.source].map(|path| files::shown(path));
    let mut subject = made.name.clone();
    if made.default_command.is_none() {
        subject += &format!(" --cmd-key {}", made.commands[0]);
    }
    let mut lines = vec![
        format!("Wrote {library}, which builds with {}", made.system.name()),
        format!(
            "Wrote {program}/program.toml, with the commands {}",
            made.commands.join(", ")
        ),
        format!("Added the instance {} for {source}", made.name),
        format!("Next: armbench benchmark {subject}"),
    ];
    if UsersRepository::around(&made.source, "").is_ok() {
        lines.push(format!(
            "      armbench benchmark {subject} --rev HEAD~1 --rev HEAD"
        ));
    } else {
        lines.push("--rev and bisect will work once the project is in git.".into());
    }
    lines.join("\n")
}

pub(super) fn import(context: &Context, path: &Path, name: Option<String>) -> Result<Exit> {
    let program = authoring::import(&context.workspace, path, name, &mut context.events())?;
    let document = json!({
        "name": program.name,
        "folder": program.folder.to_string_lossy(),
        "not_carried_over": program.not_carried_over,
    });
    context.answer(&document, || describe_import(&program))
}

fn describe_import(program: &ImportedProgram) -> String {
    let mut lines = vec![format!(
        "Wrote {}/program.toml",
        files::shown(&program.folder)
    )];
    if program.not_carried_over.is_empty() {
        lines.push("Everything was carried over.".into());
    } else {
        lines.push("Not carried over:".into());
        lines.extend(
            program
                .not_carried_over
                .iter()
                .map(|what| format!("  - {what}")),
        );
    }
    lines.push(format!("Next: armbench list {}", program.name));
    lines.join("\n")
}
