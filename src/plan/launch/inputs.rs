//! Turns a manifest's input, which may be a folder, into the files to copy.

use crate::plan::InputFile;
use crate::project::manifest::{BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Rooted, Roots};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use std::fs;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// The files to copy for one of a manifest's inputs.
pub(super) fn files_of(
    input: &Rooted,
    roots: &Roots,
    working_tree: &Roots,
) -> Result<Vec<InputFile>> {
    let name = name_in_working_folder(&input.text(roots))?;
    let input = InputFile::new(locate(input, roots, working_tree), name);
    if is_built(&input.source) {
        return Ok(vec![input]);
    }
    walk(&input, roots)
}

/// An output's `expected` file, which is found as an input is.
pub(super) fn expected_file(path: &Rooted, roots: &Roots, working_tree: &Roots) -> Result<Rooted> {
    let source = locate(path, roots, working_tree);
    let path = source.path(roots);
    if !is_built(&source) && !path.is_file() {
        let error = Error::usage(format!("the expected output {} is no file", path.display()));
        return Err(error.help("run once without `expected`, and copy the output that is kept"));
    }
    Ok(source)
}

/// A relative path starts from the manifest's folder. A file that a revision lacks, as it does any
/// untracked one, comes from the `working_tree`.
fn locate(path: &Rooted, roots: &Roots, working_tree: &Roots) -> Rooted {
    let text = path.text(roots);
    let source = if Path::new(&text).is_relative() {
        Rooted::root(PROGRAM_DIR).join(&text)
    } else {
        path.clone()
    };
    let is_in_working_tree = working_tree
        .keys()
        .any(|root| source.relative_to(root).is_some());
    if is_in_working_tree && !is_built(&source) && !source.path(roots).exists() {
        return Rooted::literal(&source.text(working_tree));
    }
    source
}

/// What a build makes may not be there yet.
fn is_built(source: &Rooted) -> bool {
    source.relative_to(BUILD_DIR).is_some() || source.relative_to(LIBRARY_BUILD_DIR).is_some()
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
