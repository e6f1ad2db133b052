//! The input of tests: files in the checkout and beside it, and long texts.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// A path in the project's checkout.
pub(crate) fn checkout(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    checkout("tests/fixtures").join(name)
}

pub(crate) fn read_fixture(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap_or_else(|error| panic!("fixture {name}: {error}"))
}

/// A folder of other people's files, which are not part of the project. Says so if it is absent.
pub(crate) fn shared_samples(name: &str) -> Option<PathBuf> {
    let folder = checkout("../shared/samples").join(name);
    if folder.exists() {
        return Some(folder);
    }
    // The test harness would swallow an `eprintln!`.
    let notice = format!("SKIPPED: {} is not here\n", folder.display());
    io::stderr().write_all(notice.as_bytes()).unwrap();
    None
}

/// The files, folders and links below `folder`, relative to it and in order.
pub(crate) fn entries_below(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let mut names = Vec::new();
    for entry in entries.into_iter().flatten() {
        let relative = entry.path().strip_prefix(folder).unwrap();
        names.push(relative.to_string_lossy().into_owned());
    }
    names
}

/// The files in `folder` that have this extension.
pub(crate) fn files_of_type(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .collect()
}

/// The text of a long input: a piece for each number below `count`.
pub(crate) fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}
