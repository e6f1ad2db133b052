//! How large, how deep and how many, as docs/limits.md states them, and reading that stays within them.

use crate::support::error::{At, Error, Result};
use indicatif::BinaryBytes;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

pub(crate) const TOML_FILE: Size = Size {
    bytes: 1 << 20,
    of: "a TOML file",
};
pub(crate) const JSON_FILE: Size = Size {
    bytes: 1 << 20,
    of: "a JSON file of settings",
};
pub(crate) const KNOWN_FAILURES: Size = Size {
    bytes: 16 << 20,
    of: "a list of known failures",
};
pub(crate) const RESULT: Size = Size {
    bytes: 1 << 30,
    of: "a result",
};
/// Of a script, and of a stored file of JSON lines.
pub(crate) const LINE: Size = Size {
    bytes: 4 << 20,
    of: "a line",
};

/// A key in a file of flags, with the keys around it.
pub(crate) const FLAG_NAME_BYTES: usize = 200;
pub(crate) const EXTENDS_DEPTH: usize = 16;
/// In one table.
pub(crate) const VARIABLES: usize = 1_000;
/// A program's commands, or a sweep's points.
pub(crate) const COMBINATIONS: usize = 10_000;
/// All of those together, as [`weight`] counts them.
pub(crate) const COMBINATIONS_BYTES: usize = 64 << 20;
/// The values that go into one command's templates. Linux by default passes no more to a program.
pub(crate) const EXPANSION_BYTES: usize = 2 << 20;
pub(crate) const EXCLUSIONS: usize = 1_000;
pub(crate) const REGEX_TEXT_BYTES: usize = 16 << 10;
/// A compiled regex counts as the first of these sizes that holds it.
pub(crate) const REGEX_BYTES: [usize; 3] = [256 << 10, 2 << 20, 10 << 20];
pub(crate) const REGEX_BYTES_IN_A_FILE: usize = 128 << 20;
/// The known failures that have a `*`, as [`weight`] counts them.
pub(crate) const WILDCARD_BYTES: usize = 1 << 20;

pub(crate) const LOG_LINE_BYTES: usize = 256 << 10;
/// Of a name or a message.
pub(crate) const TEXT_BYTES: usize = 4_000;
pub(crate) const FAILURES: usize = 1_000;
pub(crate) const MEASUREMENTS: usize = 20_000;
pub(crate) const MEASUREMENTS_BYTES: usize = 64 << 20;
/// Of one metric that comes a line at a time.
pub(crate) const SAMPLES: usize = 100_000;
pub(crate) const CLPEAK_SECTIONS: usize = 2_000;
pub(crate) const JSON_BYTES: usize = 16 << 20;
pub(crate) const JSON_VALUES: usize = 1_000_000;
pub(crate) const ARMCL_JSON_BYTES: usize = 256 << 20;
pub(crate) const ARMCL_JSON_DEPTH: usize = 32;
pub(crate) const PROFILER_RECORD_BYTES: usize = 64 << 20;

/// A line from a target.
pub(crate) const MESSAGE_BYTES: u64 = 16 << 20;
pub(crate) const FILES_SENT: usize = 100_000;
pub(crate) const GUARDIAN_REQUEST_BYTES: u64 = 1 << 20;

/// A script with all that it includes.
pub(crate) const SCRIPT: Size = Size {
    bytes: 256 << 20,
    of: "a script",
};
pub(crate) const SCRIPT_DEPTH: usize = 32;
pub(crate) const SCRIPTS: usize = 10_000;
pub(crate) const EXPRESSION_DEPTH: usize = 64;
/// A workbench's objects, checks and timings.
pub(crate) const OBJECTS: usize = 1_000_000;
pub(crate) const DATA_FILE_BYTES: u64 = 2 << 30;
pub(crate) const PICTURE_BYTES: usize = 1 << 30;
pub(crate) const WORK_ITEMS: u128 = 1 << 40;

/// About the memory that `texts` take.
pub(crate) fn weight<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> usize {
    texts.into_iter().map(|text| text.as_ref().len() + 64).sum()
}

/// As a message says it.
pub(crate) fn bytes(count: usize) -> String {
    BinaryBytes(count as u64).to_string().replace(".00", "")
}

/// The largest that something may be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub bytes: usize,
    of: &'static str,
}

impl Size {
    pub(crate) fn exceeded_by(self, what: impl std::fmt::Display) -> Error {
        Error::usage(format!(
            "{what} is larger than {}, the limit for {}",
            bytes(self.bytes),
            self.of
        ))
        .help("check that this is the right file, or split it")
    }

    /// A pipe will do, but one that nothing writes to is not waited for.
    pub(crate) fn open(self, path: &Path) -> Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let file = File::from(
            rustix::fs::open(path, flags | OFlags::NONBLOCK, Mode::empty()).at("read", path)?,
        );
        let metadata = file.metadata().at("read", path)?;
        if metadata.len() > self.bytes as u64 {
            return Err(self.exceeded_by(path.display()));
        }
        let patience = Timespec {
            tv_sec: 5,
            tv_nsec: 0,
        };
        if metadata.file_type().is_fifo()
            && poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&patience)) == Ok(0)
        {
            return Err(Error::usage(format!(
                "{} is a pipe, and nothing came through it in 5 s",
                path.display()
            ))
            .help("write it to a file first"));
        }
        rustix::fs::fcntl_setfl(&file, flags).at("read", path)?;
        Ok(file)
    }

    /// The whole file, decoded.
    pub(crate) fn read(self, path: &Path) -> Result<String> {
        let mut bytes = Vec::new();
        crate::support::files::decoded(self.open(path)?)
            .take(self.bytes as u64 + 1)
            .read_to_end(&mut bytes)
            .at("read", path)?;
        if bytes.len() > self.bytes {
            return Err(self.exceeded_by(path.display()));
        }
        String::from_utf8(bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(
                b'\n',
                &error.as_bytes()[..error.utf8_error().valid_up_to()],
            )
            .count();
            Error::usage(format!("{}:{line}: this line is not UTF-8", path.display()))
                .help("save the file as UTF-8")
        })
    }
}

/// As `BufRead::split` at line feeds, with an error for a line that is longer than [`LINE`].
pub(crate) fn lines(source: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut source = BufReader::new(source);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        match (&mut source)
            .take(LINE.bytes as u64 + 1)
            .read_until(b'\n', &mut line)
        {
            Ok(0) => None,
            Ok(_) if line.pop_if(|last| *last == b'\n').is_some() || line.len() <= LINE.bytes => {
                Some(Ok(line))
            }
            Ok(_) => Some(Err(io::Error::other(LINE.exceeded_by("this line").message))),
            Err(error) => Some(Err(error)),
        }
    })
}
