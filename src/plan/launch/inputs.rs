//! Turns a manifest's input, which may be a folder, into the files to copy.

use crate::plan::InputFile;
use crate::project::manifest::{BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Rooted, Roots};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use std::fs;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// The files to copy for one of a manifest's inputs. A relative input starts from the manifest's
/// folder. One that a revision lacks, as it does any untracked file, comes from the `working_tree`.
pub(super) fn files_of(
    input: &Rooted,
    roots: &Roots,
    working_tree: &Roots,
) -> Result<Vec<InputFile>> {
    let path = input.text(roots);
    let source = if Path::new(&path).is_relative() {
        Rooted::root(PROGRAM_DIR).join(&path)
    } else {
        input.clone()
    };
    let mut input = InputFile::new(source, name_in_working_folder(&path)?);

    // What a build makes may not be there yet.
    let is_built = input.source.relative_to(BUILD_DIR).is_some()
        || input.source.relative_to(LIBRARY_BUILD_DIR).is_some();
    if is_built {
        return Ok(vec![input]);
    }
    let mut in_working_tree = working_tree.keys();
    if in_working_tree.any(|root| input.source.relative_to(root).is_some())
        && !input.source.path(roots).exists()
    {
        input.source = Rooted::literal(&input.source.text(working_tree));
    }
    walk(&input, roots)
}

/// A path that stays inside the working folder is kept whole; any other keeps its last name.
fn name_in_working_folder(path: &str) -> Result<String> {
    if files::stays_inside(path) {
        return Ok(path.into());
    }
    match Path::new(path).file_name() {
        Some(name) => Ok(name.to_string_lossy().into_owned()),
        None => Err(Error::usage(format!("the input `{path}` names no file"))),
    }
}

/// The input itself if it is a file, or else every file under it.
fn walk(input: &InputFile, roots: &Roots) -> Result<Vec<InputFile>> {
    let top = input.source.path(roots);
    // The walk would fail too, but in words that repeat the path.
    fs::metadata(&top).at("read the input", &top)?;

    let mut files = Vec::new();
    for entry in WalkDir::new(&top).follow_links(true).sort_by_file_name() {
        let entry = entry.at("read the input", &top)?;
        if entry.file_type().is_dir() {
            continue;
        }
        files.push(match path_below(&entry, &top)? {
            // Nothing lies below `top` when the input is itself a file.
            "" => input.clone(),
            below => InputFile::new(input.source.join(below), format!("{}/{below}", input.name)),
        });
    }
    Ok(files)
}

fn path_below<'a>(entry: &'a DirEntry, top: &Path) -> Result<&'a str> {
    match entry.path().strip_prefix(top).ok().and_then(Path::to_str) {
        Some(below) if entry.file_type().is_file() => Ok(below),
        _ => Err(Error::usage(format!(
            "the input {} is not a plain file with a UTF-8 name",
            entry.path().display()
        ))),
    }
}
