//! Looks into the files of a prebuilt instance.

use super::Instance;
use crate::project::manifest::Library;
use crate::support::error::{Error, Result};
use crate::support::text::{self, pattern};
use crate::support::values::Variables;
use regex::bytes::{Captures, Regex};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Where a prebuilt tree keeps its files, unless its library says otherwise.
const DEFAULT_BUILD_FOLDER: &str = "build";

/// How many folders deep an executable is searched for.
const SEARCH_DEPTH: usize = 6;

/// How many folders deep a library is searched for.
const LIBRARY_DEPTH: usize = 4;

/// How many executables are considered as suggestions for an unknown one.
const SUGGESTED_EXECUTABLES: usize = 100;

/// The permission to execute, for the owner, the group or others.
const EXECUTE_BITS: u32 = 0o111;

/// The folder that holds the built files: the first of the library's candidates that exists.
pub(super) fn build_folder(instance: &Instance, library: &Library) -> Option<PathBuf> {
    if instance.is_installed() {
        return Some(instance.path.clone());
    }
    let mut candidates: Vec<&str> = library
        .prebuilt_folders
        .iter()
        .map(String::as_str)
        .collect();
    if candidates.is_empty() {
        candidates.push(DEFAULT_BUILD_FOLDER);
    }
    candidates
        .into_iter()
        .map(|name| without_dots(&instance.path.join(name)))
        .find(|folder| folder.is_dir())
}

/// The shared and static libraries of the prebuilt tree at `top`, in a fixed order.
pub(crate) fn libraries(top: &Path, build_folder: &Path) -> Vec<PathBuf> {
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        pattern!(r"\.(?:a|so(?:\.\d+)*)$").is_match(&name)
    };
    let mut found = BTreeSet::new();
    for folder in [build_folder, &top.join("lib"), &top.join("lib64")] {
        let entries = WalkDir::new(folder).max_depth(LIBRARY_DEPTH).into_iter();
        found.extend(
            entries
                .flatten()
                .map(DirEntry::into_path)
                .filter(is_library),
        );
    }
    found.into_iter().collect()
}

/// Turns `tree/.` into `tree`.
fn without_dots(path: &Path) -> PathBuf {
    path.components().collect()
}

/// The path, relative to the build folder, of the executable called `name` or else `PREFIX_name`.
pub(super) fn find_executable(
    instance: &Instance,
    library: &Library,
    name: &str,
) -> Result<String> {
    let folder = build_folder(instance, library).unwrap_or_default();
    let paths = executables_in(&folder);

    let suffix = format!("_{name}");
    let exact = paths.iter().find(|path| file_name(path) == name);
    let prefixed = paths.iter().find(|path| file_name(path).ends_with(&suffix));
    if let Some(path) = exact.or(prefixed) {
        return Ok(path.clone());
    }

    let names = paths.iter().map(|path| file_name(path));
    let hint = text::suggest(name, names.take(SUGGESTED_EXECUTABLES));
    let message = format!("instance `{}` has no executable {name}", instance.name);
    Err(Error::usage(message).help(hint))
}

/// `target`, or else its file name in the first of the library's `executable_folders` that has it.
pub(super) fn locate_executable(
    instance: &Instance,
    library: &Library,
    target: &str,
) -> Option<String> {
    let folder = build_folder(instance, library)?;
    let elsewhere = library.executable_folders.iter().map(|below| {
        let path = format!("{below}/{}", file_name(target));
        path.trim_start_matches("./").to_owned()
    });
    let mut candidates = std::iter::once(target.to_owned()).chain(elsewhere);
    candidates.find(|path| is_executable(&folder.join(path)))
}

/// The executables in and below `folder`, as paths relative to it, in a fixed order.
fn executables_in(folder: &Path) -> Vec<String> {
    let walk = WalkDir::new(folder)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name();

    let mut paths = Vec::new();
    for entry in walk.into_iter().flatten() {
        if is_executable(entry.path())
            && let Ok(relative) = entry.path().strip_prefix(folder)
            && let Some(relative) = relative.to_str()
        {
            paths.push(relative.to_owned());
        }
    }
    paths
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| {
        metadata.is_file() && metadata.permissions().mode() & EXECUTE_BITS != 0
    })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// What a library's built file says about how it was built.
#[derive(Debug)]
pub(super) struct EmbeddedBuildInfo {
    pub version: Option<String>,
    pub revision: Option<String>,
    pub options: Variables,
}

impl EmbeddedBuildInfo {
    /// From the first of the library's `built` files that matches its regex.
    pub(super) fn read(instance: &Instance, library: &Library) -> Option<Self> {
        let search = library.built.as_ref()?;
        let regex = Regex::new(search.regex.as_str()).ok()?;
        let folder = build_folder(instance, library)?;

        search.files.iter().find_map(|file| {
            let bytes = fs::read(folder.join(file)).ok()?;
            Some(Self::from_groups(&regex.captures(&bytes)?))
        })
    }

    fn from_groups(found: &Captures<'_>) -> Self {
        let group = |name| {
            let bytes = found.name(name)?.as_bytes();
            Some(String::from_utf8_lossy(bytes).into_owned())
        };
        Self {
            version: group("version"),
            revision: group("revision"),
            options: parse_python_dict(&group("options").unwrap_or_default()),
        }
    }
}

/// Reads `'arch': 'armv8a', 'debug': '0'`, as SCons prints a build's options.
fn parse_python_dict(text: &str) -> Variables {
    pattern!(r"'(\w+)': '([^']*)'")
        .captures_iter(text)
        .map(|pair| (pair[1].to_owned(), pair[2].to_owned()))
        .collect()
}
