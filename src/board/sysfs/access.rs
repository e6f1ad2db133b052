//! The reads and writes themselves. Any of them may block for ever, if its driver has hung.

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Most files are one number, and sampling them should take as few calls as it can.
const FIRST_READ_BYTES: usize = 256;
/// How much more is read of a file that fills the first read.
const FURTHER_BYTES: u64 = 64 << 10;

/// A text to write to a file that exists.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Writing {
    /// Its last part must not be a link.
    pub file: PathBuf,
    pub text: String,
    /// A plain file would keep the end of a longer value, so it is cut after the text.
    pub is_plain_file: bool,
}

impl Writing {
    pub(super) fn perform(&self) -> io::Result<()> {
        let mut file = open_to_write(&self.file)?;
        file.write_all(self.text.as_bytes())?;
        if self.is_plain_file {
            file.set_len(self.text.len() as u64)?;
        }
        Ok(())
    }
}

pub(super) fn open_to_write(file: &Path) -> io::Result<File> {
    let flags = OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::open(file, flags, Mode::empty())?.into())
}

/// A file's text, without the white space and NULs around it.
pub(super) fn read(path: &Path) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let mut bytes = vec![0; FIRST_READ_BYTES];
    let length = file.read(&mut bytes).ok()?;
    bytes.truncate(length);
    if length == FIRST_READ_BYTES {
        file.take(FURTHER_BYTES).read_to_end(&mut bytes).ok()?;
    }

    let text = String::from_utf8_lossy(&bytes);
    let trimmed = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    Some(trimmed.into())
}
