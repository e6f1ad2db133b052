//! Atomic writes and hashes.

use crate::error::{At, Result};
use sha2::{Digest, Sha256};
use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

fn part_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".part").permissions(Permissions::from_mode(0o644)).tempfile_in(folder)
}

fn put_in_place(part: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    part.as_file().sync_data()?;
    Ok(_ = part.persist(path)?)
}

/// Readers see the old content or the new, also after a crash or a power cut.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut part = part_beside(path)?;
    part.write_all(content)?;
    put_in_place(part, path)
}

/// Writes a file that the user named. It is replaced only when `write` succeeds; a device or pipe is written through.
pub fn write_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = io::BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush().at("write", path))
    };
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return fill(&File::create(path).at("write", path)?);
    }
    let part = part_beside(path).map_err(|cause| cause.kind()).at("write", path)?;
    fill(part.as_file())?;
    put_in_place(part, path).at("write", path)
}

/// A link that is there already is taken to be the same.
pub fn link_once(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
        .or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    let mut content = serde_json::to_vec_pretty(value)?;
    content.push(b'\n');
    write_atomically(path, &content)
}

/// UTF-8 without a byte-order mark. The mark says when the text is UTF-16, as PowerShell writes it.
pub fn decoded(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A short, stable folder name for `key`.
pub fn short_hash(key: impl AsRef<[u8]>) -> String {
    hex(Sha256::new_with_prefix(key))[..8].into()
}

pub fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(hasher)),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// The change time shows an edit even when `cp -p` or `rsync` kept the size and date.
pub fn signature(metadata: &std::fs::Metadata) -> String {
    format!(
        "{} {}.{} {}.{}",
        metadata.len(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}

/// In order, and without that ending: the plain names in `folder` that have it.
pub fn names_in(folder: &Path, ending: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(ending)?.to_owned())).collect();
    names.retain(|name| crate::text::is_plain_name(name));
    names.sort();
    names
}
