//! The files that a build is made from, and what tells one state of them from another.

use super::Build;
use crate::project::manifest::Roots;
use crate::support::files;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// What version control and armbench itself leave at the top of a tree.
const NEVER_SOURCES: [&str; 3] = [".git", "tmp", "results"];

/// By the path of each file, a text that changes when the file does.
pub(super) type FileStates = IndexMap<String, String>;

/// A build's source files at one moment. Listing them is quick, because no file is opened.
#[derive(Debug)]
pub(super) struct Sources {
    pub folders: Vec<String>,
    /// Their sizes and dates.
    pub files: FileStates,
    /// A hash of both. Stamps store it, so any change to what is hashed makes every existing build
    /// stale.
    pub fingerprint: String,
}

impl Sources {
    pub(super) fn of(build: &Build, roots: &Roots) -> Self {
        let is_ignored = non_sources(build);
        let build_folder = build.folder.path(roots);
        let folders: Vec<String> = build.sources.iter().map(|root| root.text(roots)).collect();

        let mut hasher = Sha256::new();
        let mut states = FileStates::new();
        for folder in &folders {
            hasher.update(folder);
            for file in source_files(Path::new(folder), &is_ignored, &build_folder) {
                let signature = file.metadata().map(|metadata| files::signature(&metadata));
                let signature = signature.unwrap_or_default();
                hasher.update(file.path().as_os_str().as_encoded_bytes());
                hasher.update(&signature);
                states.insert(file.path().to_string_lossy().into_owned(), signature);
            }
        }
        Self {
            folders,
            files: states,
            fingerprint: files::hex(hasher),
        }
    }

    /// Reads every file, for the digest of its content.
    pub(super) fn contents(&self) -> FileStates {
        let mut contents = FileStates::new();
        for (path, signature) in &self.files {
            let digest = files::quick_digest(Path::new(path));
            contents.insert(path.clone(), digest.unwrap_or_else(|_| signature.clone()));
        }
        contents
    }

    /// For each source folder, a digest of its `contents`, less the files that are `left_out`. It is
    /// the same for a copy of the folder in another place.
    pub(super) fn digests(
        &self,
        contents: &FileStates,
        left_out: &BTreeSet<String>,
    ) -> Vec<String> {
        let digest_of = |folder: &String| {
            let mut listing = String::new();
            for (path, digest) in contents
                .iter()
                .filter(|(path, _)| !left_out.contains(*path))
            {
                if let Some(relative) = below(folder, path) {
                    listing += &format!("{relative}\0{digest}\0");
                }
            }
            files::short_hash(listing)
        };
        self.folders.iter().map(digest_of).collect()
    }

    /// `path` from the top of the source folder that holds it.
    pub(super) fn relative<'a>(&self, path: &'a str) -> &'a str {
        let mut folders = self.folders.iter();
        let relative = folders.find_map(|folder| below(folder, path));
        relative.unwrap_or(path)
    }

    pub(super) fn has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.files.keys().any(|path| is_wanted(path))
    }
}

fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    rest.strip_prefix('/')
}

/// How a file differs between two listings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileChange {
    Added,
    Edited,
    Removed,
}

/// The files that differ between two listings.
pub(super) fn changes<'a>(
    before: &'a FileStates,
    after: &'a FileStates,
) -> Vec<(&'a str, FileChange)> {
    let mut changes = Vec::new();
    for (path, state) in after {
        match before.get(path) {
            None => changes.push((path.as_str(), FileChange::Added)),
            Some(earlier) if earlier != state => changes.push((path.as_str(), FileChange::Edited)),
            Some(_) => {}
        }
    }
    for path in before.keys().filter(|path| !after.contains_key(*path)) {
        changes.push((path.as_str(), FileChange::Removed));
    }
    changes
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
