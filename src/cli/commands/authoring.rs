//! `new` and `import`.

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::project::authoring::{self, ImportedProgram};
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
