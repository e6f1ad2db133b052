//! The source that armbench carries of itself.

use crate::support::error::{At, Result};
use crate::support::files;
use flate2::read::GzDecoder;
use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::Path;
use walkdir::WalkDir;

const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/source.tar.gz"));

/// Keeps Cargo from taking the source for part of a workspace that it happens to lie in.
const OWN_WORKSPACE: &[u8] = b"\n[workspace]\n";

/// Makes `folder` hold the source and nothing else. Files that are right already keep their dates.
pub(super) fn unpack(folder: &Path) -> Result<()> {
    write_files(folder).at("unpack armbench's source in", folder)
}

fn write_files(folder: &Path) -> io::Result<()> {
    let mut paths = HashSet::new();
    for entry in tar::Archive::new(GzDecoder::new(ARCHIVE)).entries()? {
        let mut entry = entry?;
        let path = folder.join(entry.path()?);
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        if path == folder.join("Cargo.toml") && !content.ends_with(OWN_WORKSPACE) {
            content.extend(OWN_WORKSPACE);
        }

        if !fs::read(&path).is_ok_and(|present| present == content) {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            files::write_atomically(&path, &content)?;
        }
        paths.insert(path);
    }

    // A file of another release would make the agent another version than this one.
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_dir() && !paths.contains(entry.path()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
