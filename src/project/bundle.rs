//! The `programs/` and `meta/` that the binary carries.

use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use std::fs;
use std::path::PathBuf;

// The build script writes `FILES`, each file's path and text, and `DIGEST`, a hash of them all.
include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

/// The text of a bundled file, such as `meta/libraries/armcl.toml`.
pub(crate) fn file(path: &str) -> Option<&'static str> {
    let (_, text) = FILES.iter().find(|(bundled, _)| *bundled == path)?;
    Some(text)
}

/// For each bundled file whose path is `prefix`, a name and `suffix`: that name, and the text.
pub(crate) fn files_between(
    prefix: &'static str,
    suffix: &'static str,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| {
        let name = path.strip_prefix(prefix)?.strip_suffix(suffix)?;
        Some((name, *text))
    })
}

/// Gives the bundled programs real folders, for compilers and for `armbench find`.
pub(crate) fn unpack(home: &Home) -> Result<()> {
    unpack_folder("programs/", home)?;
    Ok(())
}

/// Writes the bundled files whose paths start with `prefix`, and returns their folder.
pub(crate) fn unpack_folder(prefix: &'static str, home: &Home) -> Result<PathBuf> {
    let top = home
        .unpacked()
        .join(DIGEST)
        .join(prefix.trim_end_matches('/'));
    for (relative, text) in files_between(prefix, "") {
        let path = top.join(relative);
        if path.exists() {
            continue;
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).at("create", folder)?;
        }
        files::write_atomically(&path, text.as_bytes()).at("write", &path)?;
    }
    Ok(top)
}

/// Where [`unpack`] puts the programs. Each release has its own folder, so nothing is overwritten.
pub(super) fn programs_folder(home: &Home) -> PathBuf {
    home.unpacked().join(DIGEST).join("programs")
}
