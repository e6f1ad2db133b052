//! Adds a program to the workspace: a working example, or one from Collective Knowledge (CK).

use super::bundle;
use super::import::CkProgram;
use super::workspace::Workspace;
use crate::event::{Event, Events};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use crate::support::text;
use std::fs;
use std::path::{Path, PathBuf};

/// A program that was made from CK's `meta.json`.
pub(crate) struct ImportedProgram {
    pub name: String,
    pub folder: PathBuf,
    /// What the manifest cannot say, a line for each.
    pub not_carried_over: Vec<String>,
}

/// Makes a program called `name` from the bundled example, and returns its folder.
pub(crate) fn write_example(
    workspace: &Workspace,
    name: &str,
    events: Events<'_>,
) -> Result<PathBuf> {
    create(workspace, name, events, |folder| {
        for (file, content) in bundle::files_between("meta/example/", "") {
            let path = folder.join(file);
            fs::write(&path, content).at("write", &path)?;
        }
        Ok(())
    })
}

/// Makes a program from the CK program at `path`. Without a `name`, it keeps the one it has in CK.
pub(crate) fn import(
    workspace: &Workspace,
    path: &Path,
    name: Option<String>,
    events: Events<'_>,
) -> Result<ImportedProgram> {
    let original = CkProgram::read(path)?;
    let converted = original.convert()?;
    let name = name.unwrap_or_else(|| original.name.clone());
    let folder = create(workspace, &name, events, |folder| {
        original.copy_files(folder)?;
        fs::write(folder.join("program.toml"), &converted.manifest).at("write in", folder)
    })?;
    Ok(ImportedProgram {
        name,
        folder,
        not_carried_over: converted.omissions,
    })
}

/// Makes the program's folder whole or not at all, and never over one that exists: `fill` writes
/// a draft, which is then moved into place.
pub(super) fn create(
    workspace: &Workspace,
    name: &str,
    events: Events<'_>,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    check_name(workspace, name)?;
    let programs = workspace.root.join("programs");
    let folder = programs.join(name);

    let scratch = Scratch::within(&programs)?;
    let draft = scratch.path().join(name);
    fs::create_dir(&draft).at("create", &folder)?;
    fill(&draft)?;
    if let Err(error) = fs::rename(&draft, &folder).at("create", &folder) {
        // Another command may have taken the name meanwhile, which is the better explanation.
        check_is_free(&folder)?;
        return Err(error);
    }
    if let Err(error) = workspace.program(Some(name)) {
        // Back in the scratch folder, a program that does not load is deleted with it.
        let _ = fs::rename(&folder, &draft);
        return Err(error);
    }

    if bundle::file(&format!("programs/{name}/program.toml")).is_some() {
        events(Event::Warning(&format!(
            "in this workspace, {name} now stands in for the bundled program of that name"
        )));
    }
    Ok(folder)
}

/// Fails unless a new program can have this name.
pub(super) fn check_name(workspace: &Workspace, name: &str) -> Result<()> {
    if !text::is_plain_name(name) {
        let error = Error::usage(format!("`{name}` cannot name a program"));
        return Err(error.help(text::PLAIN_NAME_RULE));
    }
    check_is_free(&workspace.root.join("programs").join(name))
}

fn check_is_free(folder: &Path) -> Result<()> {
    if folder.symlink_metadata().is_ok() {
        let error = Error::usage(format!("{} exists already", files::shown(folder)));
        return Err(error.help("choose another name"));
    }
    Ok(())
}
