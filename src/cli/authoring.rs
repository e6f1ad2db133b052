//! `new` and `import`.

use super::{Context, output};
use crate::cli::exit::Exit;
use crate::project::bundle;
use crate::project::import::CkProgram;
use crate::support::error::{At, Error, Result};
use crate::support::files::Scratch;
use crate::support::text;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

/// Makes the program's folder whole or not at all, and never over one that exists.
fn create(
    context: &Context,
    name: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    if !text::is_plain_name(name) {
        return Err(
            Error::usage(format!("`{name}` cannot name a program")).help(text::PLAIN_NAME_RULE)
        );
    }
    let programs = context.workspace.root.join("programs");
    let folder = programs.join(name);
    let taken = || {
        let error = Error::usage(format!("{} exists already", output::path(&folder)))
            .help("choose another name");
        folder.symlink_metadata().is_ok().then_some(error)
    };
    taken().map_or(Ok(()), Err)?;
    let scratch = Scratch::within(&programs)?;
    let draft = scratch.path().join(name);
    fs::create_dir(&draft).at("create", &folder)?;
    fill(&draft)?;
    fs::rename(&draft, &folder)
        .at("create", &folder)
        .map_err(|error| taken().unwrap_or(error))?;
    context
        .workspace
        .program(Some(name))
        .inspect_err(|_| _ = fs::rename(&folder, &draft))?;
    if bundle::file(&format!("programs/{name}/program.toml")).is_some() {
        output::warning(&format!(
            "in this workspace, {name} now stands in for the bundled program of that name"
        ));
    }
    Ok(folder)
}

pub(crate) fn new(context: &Context, name: &str) -> Result<Exit> {
    let write = |folder: &Path| {
        bundle::between("meta/example/", "").try_for_each(|(file, text)| {
            fs::write(folder.join(file), text).at("write", folder.join(file))
        })
    };
    let folder = create(context, name, write)?;
    context.answer(
        &json!({ "name": name, "folder": folder.to_string_lossy() }),
        || {
            format!(
                "Wrote {0}/program.toml and {0}/main.c\nNext: armbench benchmark {name}",
                output::path(&folder)
            )
        },
    )
}

pub(crate) fn import(context: &Context, path: &Path, name: Option<String>) -> Result<Exit> {
    let program = CkProgram::read(path)?;
    let (name, imported) = (
        name.unwrap_or_else(|| program.name.clone()),
        program.convert()?,
    );
    let folder = create(context, &name, |folder| {
        program.copy_files(folder)?;
        fs::write(folder.join("program.toml"), &imported.manifest).at("write in", folder)
    })?;
    context.answer(
        &json!({ "name": name, "folder": folder.to_string_lossy(), "not_carried_over": imported.left }),
        || {
            let left: String = imported.left.iter().map(|line| format!("\n  - {line}")).collect();
            let left = if left.is_empty() {
                "Everything was carried over.".into()
            } else {
                format!("Not carried over:{left}")
            };
            format!("Wrote {}/program.toml\n{left}\nNext: armbench list {name}", output::path(&folder))
        },
    )
}
