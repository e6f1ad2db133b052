//! Reading that stays within a limit.

use super::LINE;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use indicatif::BinaryBytes;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::string::FromUtf8Error;

/// How long a pipe may stay silent before its first byte.
const PIPE_PATIENCE: Timespec = Timespec {
    tv_sec: 5,
    tv_nsec: 0,
};

/// The largest that one kind of input may be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SizeLimit {
    pub bytes: usize,
    /// The kind of input, as messages name it.
    subject: &'static str,
}

impl SizeLimit {
    pub(super) const fn new(bytes: usize, subject: &'static str) -> Self {
        Self { bytes, subject }
    }

    /// The whole file, decoded.
    pub(crate) fn read(self, path: &Path) -> Result<String> {
        let mut bytes = Vec::new();
        files::decoded(self.open(path)?)
            .take(self.one_too_many())
            .read_to_end(&mut bytes)
            .at("read", path)?;
        if bytes.len() > self.bytes {
            return Err(self.exceeded_by(path.display()));
        }
        String::from_utf8(bytes).map_err(|error| not_utf8(path, &error))
    }

    /// Opens a file, unless it is known to be too large.
    /// A pipe will do, but one that nothing writes to is not waited for.
    pub(crate) fn open(self, path: &Path) -> Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        // Without NONBLOCK, opening a pipe waits for a writer.
        let opened = rustix::fs::open(path, flags | OFlags::NONBLOCK, Mode::empty());
        let file = File::from(opened.at("read", path)?);

        let metadata = file.metadata().at("read", path)?;
        if metadata.len() > self.bytes as u64 {
            return Err(self.exceeded_by(path.display()));
        }
        if metadata.file_type().is_fifo() {
            wait_for_first_byte(&file, path)?;
        }

        // Clears NONBLOCK, so that reads wait for data as usual.
        rustix::fs::fcntl_setfl(&file, flags).at("read", path)?;
        Ok(file)
    }

    pub(crate) fn exceeded_by(self, input: impl Display) -> Error {
        let limit = show_bytes(self.bytes);
        let subject = self.subject;
        Error::usage(format!(
            "{input} is larger than {limit}, the limit for {subject}"
        ))
        .help("check that this is the right file, or split it")
    }

    /// How much to read to learn whether the limit is exceeded.
    fn one_too_many(self) -> u64 {
        self.bytes as u64 + 1
    }
}

fn wait_for_first_byte(pipe: &File, path: &Path) -> Result<()> {
    let mut watched = [PollFd::new(pipe, PollFlags::IN)];
    let timed_out = poll(&mut watched, Some(&PIPE_PATIENCE)) == Ok(0);
    if timed_out {
        let message = format!(
            "{} is a pipe, and nothing came through it in {} s",
            path.display(),
            PIPE_PATIENCE.tv_sec
        );
        return Err(Error::usage(message).help("write it to a file first"));
    }
    Ok(())
}

fn not_utf8(path: &Path, error: &FromUtf8Error) -> Error {
    let valid_start = &error.as_bytes()[..error.utf8_error().valid_up_to()];
    let line = 1 + memchr::memchr_iter(b'\n', valid_start).count();
    Error::usage(format!("{}:{line}: this line is not UTF-8", path.display()))
        .help("save the file as UTF-8")
}

/// As `BufRead::split` at line feeds, with an error for a line that is longer than [`LINE`].
pub(crate) fn lines(source: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut source = BufReader::new(source);
    std::iter::from_fn(move || next_line(&mut source).transpose())
}

fn next_line(source: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    source
        .take(LINE.one_too_many())
        .read_until(b'\n', &mut line)?;
    if line.is_empty() {
        return Ok(None);
    }

    if line.ends_with(b"\n") {
        line.pop();
    }
    if line.len() > LINE.bytes {
        return Err(io::Error::other(LINE.exceeded_by("this line")));
    }
    Ok(Some(line))
}

/// A size as a message says it: `16 MiB`.
pub(crate) fn show_bytes(count: usize) -> String {
    BinaryBytes(count as u64).to_string().replace(".00", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_be_as_long_as_the_limit_and_no_longer() {
        let longest = "x".repeat(LINE.bytes);
        let text = format!("\n{longest}\n{longest}x");
        let mut lines = lines(text.as_bytes());

        assert_eq!(lines.next().unwrap().unwrap(), b"");
        assert_eq!(lines.next().unwrap().unwrap().len(), LINE.bytes);
        assert_eq!(
            lines.next().unwrap().unwrap_err().to_string(),
            "this line is larger than 4 MiB, the limit for a line"
        );
    }
}
