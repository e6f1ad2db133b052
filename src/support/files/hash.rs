//! What tells one file, or one state of it, from another.

use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub(crate) fn hex(hasher: Sha256) -> String {
    hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// A short, stable folder name for `key`.
pub(crate) fn short_hash(key: impl AsRef<[u8]>) -> String {
    hex(Sha256::new_with_prefix(key))[..8].into()
}

pub(crate) fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(hasher)),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// The change time shows an edit even when `cp -p` or `rsync` kept the size and date.
pub(crate) fn signature(metadata: &std::fs::Metadata) -> String {
    format!(
        "{} {}.{} {}.{}",
        metadata.len(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}
