//! What tells one file, or one state of it, from another.

use sha2::{Digest, Sha256};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const SHORT_HASH_DIGITS: usize = 8;
const READ_BYTES: usize = 64 << 10;
/// The largest file that [`quick_digest`] reads.
const QUICK_DIGEST_BYTES: u64 = 16 << 20;

/// A short, stable folder name for `key`.
pub(crate) fn short_hash(key: impl AsRef<[u8]>) -> String {
    let mut digits = hex(Sha256::new_with_prefix(key));
    digits.truncate(SHORT_HASH_DIGITS);
    digits
}

/// The hash of a file's content, as `sha256sum` prints it.
pub(crate) fn sha256(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; READ_BYTES];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(hasher)),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// Tells one content of a file from another: by its hash or, if reading would take long, by its size
/// and date.
pub(crate) fn quick_digest(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if metadata.is_file() && metadata.len() <= QUICK_DIGEST_BYTES {
        return sha256(path);
    }
    Ok(size_and_date(&metadata))
}

/// Like [`signature`], but the same after a file gets another mode or a further hard link.
pub(crate) fn size_and_date(metadata: &Metadata) -> String {
    let size = metadata.len();
    format!("{size} {}.{}", metadata.mtime(), metadata.mtime_nsec())
}

/// Ends a hash, and gives it in lower-case hexadecimal.
pub(crate) fn hex(hasher: Sha256) -> String {
    let mut digits = String::new();
    for byte in hasher.finalize() {
        digits += &format!("{byte:02x}");
    }
    digits
}

/// Text that changes whenever a file does, made without reading the file.
/// The change time shows an edit even when `cp -p` or `rsync` kept the size and date.
pub(crate) fn signature(metadata: &Metadata) -> String {
    format!(
        "{} {}.{} {}.{}",
        metadata.len(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}
