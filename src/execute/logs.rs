//! Keeps a repetition's output in the run's folder.

use crate::event::{LogPosition, Stream};
use crate::record::RunFolder;
use crate::support::error::{At, Result};
use std::fs::File;
use std::io::{self, Write};

/// The files that keep a repetition's output. A suite that is started again goes on in the same
/// ones.
pub(super) struct Logs {
    stdout_end: LogPosition,
    stderr_end: LogPosition,
    /// The first write that failed.
    error: Option<io::Error>,
}

impl Logs {
    /// A log's name in the run's folder.
    pub(super) fn file_name(repetition: usize, stream: Stream) -> String {
        match stream {
            Stream::Stdout => format!("repetition-{repetition}.stdout"),
            Stream::Stderr => format!("repetition-{repetition}.stderr"),
        }
    }

    pub(super) fn create(folder: &RunFolder, repetition: usize) -> Result<Self> {
        let create = |stream| -> Result<LogPosition> {
            let path = folder.path().join(Self::file_name(repetition, stream));
            // It is open for reading too, so that a slow terminal can catch up from it.
            let file = File::create_new(&path).at("write", &path)?;
            Ok(LogPosition {
                file: file.into(),
                offset: 0,
            })
        };
        Ok(Self {
            stdout_end: create(Stream::Stdout)?,
            stderr_end: create(Stream::Stderr)?,
            error: None,
        })
    }

    /// Adds `bytes` to the stream's log. Returns where they went, or `None` once any write has
    /// failed.
    pub(super) fn append(&mut self, stream: Stream, bytes: &[u8]) -> Option<LogPosition> {
        let end = match stream {
            Stream::Stdout => &mut self.stdout_end,
            Stream::Stderr => &mut self.stderr_end,
        };
        let position = end.clone();
        end.offset += bytes.len() as u64;
        if let Err(error) = end.file.write_all(bytes) {
            self.error.get_or_insert(error);
        }
        self.error.is_none().then_some(position)
    }

    /// The error of the first write that failed.
    pub(super) fn check(&mut self) -> io::Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }
}
