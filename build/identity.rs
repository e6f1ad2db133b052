//! Lists and hashes the files in folders of the source.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Eight hexadecimal digits that depend on the name and the content of each file in `folders`.
pub(crate) fn digest(folders: &[&str]) -> io::Result<String> {
    let mut hasher = Sha256::new();
    for file in files_in(folders)? {
        hasher.update(file.to_string_lossy().as_bytes());
        hasher.update(fs::read(file)?);
    }
    let hash = hasher.finalize();
    let start = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]);
    Ok(format!("{start:08x}"))
}

/// All source files under `folders`, sorted. Cargo is told to run this script again when one of the
/// folders changes.
pub(crate) fn files_in(folders: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        add_files(Path::new(folder), &mut files)?;
    }
    files.sort();
    Ok(files)
}

fn add_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !is_source(&entry.file_name().to_string_lossy()) {
            continue;
        }
        let path = entry.path();
        if path.is_dir() {
            add_files(&path, files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}

/// Whether a file or folder with this name is part of the source. Hidden files are not, nor is
/// `tmp`, where a run from a program's folder leaves its output.
fn is_source(name: &str) -> bool {
    name != "tmp" && !name.starts_with('.')
}
