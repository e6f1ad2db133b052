//! The `programs/` and `meta/` that the binary carries.

use crate::project::home::Home;
use crate::support::error::{At, Result};
use std::fs;
use std::path::PathBuf;

include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

pub(crate) fn file(path: &str) -> Option<&'static str> {
    FILES
        .iter()
        .find(|(name, _)| *name == path)
        .map(|(_, text)| *text)
}

/// The names that stand between `prefix` and `suffix` in bundled paths, each with its text.
pub(crate) fn between(
    prefix: &'static str,
    suffix: &'static str,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| {
        Some((path.strip_prefix(prefix)?.strip_suffix(suffix)?, *text))
    })
}

/// Where [`unpack`] puts a bundled program. Each release has its own folder, so nothing is overwritten.
pub(crate) fn program_folder(home: &Home, name: &str) -> PathBuf {
    home.unpacked().join(DIGEST).join("programs").join(name)
}

/// Gives the bundled programs real folders, for compilers and for `find`.
pub(crate) fn unpack(home: &Home) -> Result<()> {
    for (name, text) in between("programs/", "") {
        let path = program_folder(home, name);
        if let Some(folder) = path.parent().filter(|_| !path.exists()) {
            fs::create_dir_all(folder).at("create", folder)?;
            crate::support::files::write_atomically(&path, text.as_bytes()).at("write", &path)?;
        }
    }
    Ok(())
}
