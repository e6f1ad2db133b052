//! Files: writes that are whole or absent, scratch folders, and hashes.

mod atomic;
mod hash;
mod scratch;

pub(crate) use atomic::{copy, write_atomically, write_json, write_with};
pub(crate) use hash::{hex, sha256, short_hash, signature};
pub(crate) use scratch::Scratch;

use crate::support::error::{Error, Result};
use std::io::{self, Read};
use std::path::{Component, Path};

/// A link that is there already is taken to be the same.
pub(crate) fn link_once(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link).or_else(|error| {
        if error.kind() == io::ErrorKind::AlreadyExists {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// UTF-8 without a byte-order mark. The mark says when the text is UTF-16, as PowerShell writes it.
pub(crate) fn decoded(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// For a path that goes into a plan or a program's environment, where a near miss would name another file.
pub(crate) fn utf8(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::usage(format!("the path {} is not UTF-8", path.display())).help("rename the folder")
    })
}

/// Whether `path` leads to something below the folder that it is relative to.
pub(crate) fn stays_inside(path: &str) -> bool {
    let mut parts = Path::new(path)
        .components()
        .filter(|part| *part != Component::CurDir)
        .peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// In order, and without that ending: the plain names in `folder` that have it.
pub(crate) fn names_in(folder: &Path, ending: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(ending)?.to_owned()))
        .collect();
    names.retain(|name| crate::support::text::is_plain_name(name));
    names.sort();
    names
}
