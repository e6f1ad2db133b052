//! A digest of the source. A host and its agent must have the same, since their messages have no other version.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Without hidden files, and without `tmp`, where a run from a program's folder leaves its output.
pub(crate) fn files_in(folders: &[&str]) -> io::Result<Vec<PathBuf>> {
    fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let skipped = path
                .file_name()
                .is_some_and(|name| name == "tmp" || name.to_string_lossy().starts_with('.'));
            match (skipped, path.is_dir()) {
                (true, _) => {}
                (false, true) => collect(&path, files)?,
                (false, false) => files.push(path),
            }
        }
        Ok(())
    }
    let mut files = Vec::new();
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        collect(Path::new(folder), &mut files)?;
    }
    files.sort();
    Ok(files)
}

pub(crate) fn digest(folders: &[&str]) -> io::Result<String> {
    let mut hasher = Sha256::new();
    for file in files_in(folders)? {
        hasher.update(file.to_string_lossy().as_bytes());
        hasher.update(fs::read(file)?);
    }
    Ok(hasher.finalize()[..4]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}
