//! A hash of a source tree's file names and metadata: quick, because no file is opened.

use super::Build;
use crate::project::manifest::Roots;
use crate::support::files;
use sha2::{Digest, Sha256};
use std::path::Path;
use walkdir::WalkDir;

/// What armbench itself and version control leave in a tree.
pub(crate) fn is_never_source(relative: &Path) -> bool {
    [".git", "tmp", "results"]
        .map(Path::new)
        .contains(&relative)
}

/// Tells the paths in a source tree that `build` does not depend on.
pub(crate) fn non_sources(build: &Build) -> impl Fn(&Path) -> bool {
    // Most globs end in plain text, which rules out most files at once.
    let ending = |glob: &str| {
        glob.rsplit(['*', '?', ']', '/'])
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let ignored: Vec<(String, glob::Pattern)> = build
        .ignore
        .iter()
        .filter_map(|glob| Some((ending(glob), glob::Pattern::new(glob).ok()?)))
        .collect();
    move |relative| {
        let text = relative.to_string_lossy();
        is_never_source(relative)
            || ignored
                .iter()
                .any(|(ending, glob)| text.ends_with(ending) && glob.matches(&text))
    }
}

pub(crate) fn of(build: &Build, roots: &Roots) -> String {
    let (is_ignored, outputs) = (non_sources(build), build.folder.path(roots));
    let mut hasher = Sha256::new();
    for source in build.sources.iter().map(|source| source.path(roots)) {
        hasher.update(source.as_os_str().as_encoded_bytes());
        let matters = |entry: &walkdir::DirEntry| {
            let relative = entry.path().strip_prefix(&source).unwrap_or(entry.path());
            let leads_to_outputs = entry.file_type().is_dir() && outputs.starts_with(entry.path());
            entry.depth() == 0 || !(is_ignored(relative) || leads_to_outputs)
        };
        let entries = WalkDir::new(&source)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(matters);
        for entry in entries
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
        {
            hasher.update(entry.path().as_os_str().as_encoded_bytes());
            hasher.update(
                entry
                    .metadata()
                    .map(|metadata| files::signature(&metadata))
                    .unwrap_or_default(),
            );
        }
    }
    files::hex(hasher)
}

pub(crate) fn of_tool(name: &str) -> Option<String> {
    which::which(Path::new(name))
        .ok()?
        .metadata()
        .ok()
        .map(|metadata| files::signature(&metadata))
}
