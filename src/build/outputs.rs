//! Looks at the files in a build folder.

use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::pattern;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::{DirEntry, WalkDir};

/// Where CMake and Meson keep the programs with which they tried the compiler.
const TOOLS_OWN_FOLDERS: [&str; 2] = ["CMakeFiles", "meson-private"];

/// The permission to execute, for the owner, the group or others.
const EXECUTE_BITS: u32 = 0o111;

/// Whether any file in `folder` was written at `moment` or later.
pub(super) fn any_written_since(folder: &Path, moment: SystemTime) -> bool {
    written_since(folder, moment).next().is_some()
}

pub(super) fn remove_written_since(folder: &Path, moment: SystemTime) -> Result<()> {
    for file in written_since(folder, moment) {
        fs::remove_file(&file).at("remove", &file)?;
    }
    Ok(())
}

fn written_since(folder: &Path, moment: SystemTime) -> impl Iterator<Item = PathBuf> {
    let is_recent = move |entry: &DirEntry| {
        let date = entry
            .metadata()
            .ok()
            .and_then(|found| found.modified().ok());
        !entry.file_type().is_dir() && date.is_some_and(|date| date >= moment)
    };
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(is_recent).map(DirEntry::into_path)
}

/// The executables and shared libraries in `folder`, in a fixed order.
pub(super) fn executables(folder: &Path) -> Vec<PathBuf> {
    let is_tools_own = |entry: &DirEntry| TOOLS_OWN_FOLDERS.iter().any(|n| entry.file_name() == *n);
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_tools_own(entry))
        .flatten()
        .filter(is_executable)
        .map(DirEntry::into_path)
        .collect()
}

fn is_executable(entry: &DirEntry) -> bool {
    let mode = entry
        .metadata()
        .map_or(0, |found| found.permissions().mode());
    let is_library = pattern!(r"\.so(?:\.\d+)*$").is_match(&entry.file_name().to_string_lossy());
    entry.file_type().is_file() && (mode & EXECUTE_BITS != 0 || is_library)
}

/// One digest of the content of `executables`. `None` if there are none.
pub(super) fn digest(executables: &[PathBuf]) -> Option<String> {
    let digests = executables
        .iter()
        .map(|file| files::quick_digest(file).ok());
    let joined: String = digests.collect::<Option<String>>()?;
    (!joined.is_empty()).then(|| files::short_hash(joined))
}

/// Waits until `executables` are on the disk, so that no power cut leaves a stamp without them.
pub(super) fn sync(executables: &[PathBuf]) -> Result<()> {
    for path in executables {
        // One that may only be executed cannot be opened.
        if let Ok(file) = File::open(path) {
            file.sync_data().at("write", path)?;
        }
    }
    Ok(())
}
