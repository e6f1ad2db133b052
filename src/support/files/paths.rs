//! Paths, links and the names in a folder.

use crate::support::error::{Error, Result};
use crate::support::text;
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

/// Makes a symbolic link. A link that is there already is taken to be the same.
pub(crate) fn link_once(target: &Path, link: &Path) -> io::Result<()> {
    match symlink(target, link) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}

/// The path as text, for a plan or a program's environment, where a lossy conversion would name
/// another file.
pub(crate) fn utf8(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::usage(format!("the path {} is not UTF-8", path.display())).help("rename the folder")
    })
}

/// The path for a message: from the current folder, if it lies below that.
pub(crate) fn shown(path: &Path) -> String {
    let current_folder = std::env::current_dir().unwrap_or_default();
    match path.strip_prefix(current_folder) {
        Ok(below) if !below.as_os_str().is_empty() => below.display().to_string(),
        _ => path.display().to_string(),
    }
}

/// Whether `path` leads to something below the folder that it is relative to.
pub(crate) fn stays_inside(path: &str) -> bool {
    let mut goes_down = false;
    for part in Path::new(path).components() {
        match part {
            Component::Normal(_) => goes_down = true,
            Component::CurDir => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return false,
        }
    }
    goes_down
}

/// The plain names in `folder` that have `ending`: sorted, and without that ending.
pub(crate) fn names_in(folder: &Path, ending: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in entries_in(folder) {
        if let Some(file_name) = entry.file_name().to_str()
            && let Some(name) = file_name.strip_suffix(ending)
            && text::is_plain_name(name)
        {
            names.push(name.to_owned());
        }
    }
    names.sort();
    names
}

/// What can be listed of `folder`, in no order. A folder that cannot be read counts as empty.
pub(crate) fn entries_in(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The files and folders below `folder` that `glob` names, in order. A name that exists is no glob.
pub(crate) fn matching(folder: &Path, glob: &str) -> Vec<PathBuf> {
    let literal = folder.join(glob);
    if literal.exists() {
        return vec![literal];
    }
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    let found = glob::glob(&format!("{folder}/{glob}"));
    found.into_iter().flatten().flatten().collect()
}

/// A relative path without its `.` parts and spare slashes.
pub(crate) fn plain_path(path: &str) -> String {
    let parts = path.split('/').filter(|part| !["", "."].contains(part));
    parts.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_goes_down_stays_inside() {
        for path in ["a", "./a/b", "a/./b/"] {
            assert!(stays_inside(path), "{path}");
        }
        for path in ["", ".", "/a", "../a", "a/../b"] {
            assert!(!stays_inside(path), "{path}");
        }
    }
}
