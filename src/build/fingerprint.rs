//! A hash of a source tree's file names and metadata: quick, because no file is opened.
//!
//! Stamps store it, so any change to what is hashed makes every existing build stale.

use super::Build;
use crate::project::manifest::Roots;
use crate::support::files;
use sha2::{Digest, Sha256};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// What version control and armbench itself leave at the top of a tree.
const NEVER_SOURCES: [&str; 3] = [".git", "tmp", "results"];

/// Changes when a file that `build` depends on is added, removed or edited.
pub(super) fn of_sources(build: &Build, roots: &Roots) -> String {
    let is_ignored = non_sources(build);
    let build_folder = build.folder.path(roots);

    let mut hasher = Sha256::new();
    for source in &build.sources {
        let source = source.path(roots);
        hasher.update(source.as_os_str().as_encoded_bytes());

        for file in source_files(&source, &is_ignored, &build_folder) {
            hasher.update(file.path().as_os_str().as_encoded_bytes());
            if let Ok(metadata) = file.metadata() {
                hasher.update(files::signature(&metadata));
            }
        }
    }
    files::hex(hasher)
}

/// The files below `source` in a fixed order, without the ignored ones and the build's own output.
fn source_files(
    source: &Path,
    is_ignored: impl Fn(&Path) -> bool,
    build_folder: &Path,
) -> impl Iterator<Item = DirEntry> {
    let is_skipped = move |entry: &DirEntry| {
        let relative = entry.path().strip_prefix(source).unwrap_or(entry.path());
        let leads_to_output = entry.file_type().is_dir() && build_folder.starts_with(entry.path());
        is_ignored(relative) || leads_to_output
    };

    WalkDir::new(source)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| entry.depth() == 0 || !is_skipped(entry))
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
}

/// Changes when the program that `command` names is replaced. `None` if there is no such program.
pub(super) fn of_tool(command: &str) -> Option<String> {
    let path = which::which(command).ok()?;
    let metadata = path.metadata().ok()?;
    Some(files::signature(&metadata))
}

/// Whether no build depends on this path, which is relative to a source tree.
pub(crate) fn is_never_source(relative: &Path) -> bool {
    NEVER_SOURCES.map(Path::new).contains(&relative)
}

/// A test for the paths, relative to a source tree, that `build` does not depend on.
pub(crate) fn non_sources(build: &Build) -> impl Fn(&Path) -> bool {
    let globs: Vec<IgnoreGlob> = build
        .ignore
        .iter()
        .filter_map(|glob| IgnoreGlob::new(glob))
        .collect();

    move |relative| {
        let text = relative.to_string_lossy();
        is_never_source(relative) || globs.iter().any(|glob| glob.matches(&text))
    }
}

/// One of a recipe's `ignore` globs, made ready to be tried on each file of a large tree.
struct IgnoreGlob {
    /// Most globs end in plain text, which rules out most files at once.
    plain_ending: String,
    pattern: glob::Pattern,
}

impl IgnoreGlob {
    fn new(glob: &str) -> Option<Self> {
        let plain_ending = glob.rsplit(['*', '?', ']', '/']).next().unwrap_or_default();
        Some(Self {
            plain_ending: plain_ending.into(),
            pattern: glob::Pattern::new(glob).ok()?,
        })
    }

    fn matches(&self, path: &str) -> bool {
        path.ends_with(&self.plain_ending) && self.pattern.matches(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_ending_rules_out_no_match() {
        let matches = |glob, path| IgnoreGlob::new(glob).unwrap().matches(path);
        assert!(matches("**/*.pyc", "scripts/a.pyc"));
        assert!(matches("**/__pycache__", "__pycache__"));
        assert!(matches("a.[ch]", "a.h"));
        assert!(!matches("docs", "src/docs"));
    }
}
