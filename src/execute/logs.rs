//! Keeps a repetition's output in the run's folder.

use crate::event::{LogPosition, Stream};
use crate::record::RunFolder;
use crate::support::error::{At, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

/// The files that keep a repetition's output. A suite that is started again goes on in the same
/// ones.
pub(super) struct Logs {
    stdout: Log,
    stderr: Log,
    /// The first write that failed.
    error: Option<io::Error>,
}

struct Log {
    path: PathBuf,
    /// That of the same stream in the repetition before.
    earlier_path: PathBuf,
    /// `None` until the file is made.
    end: Option<LogPosition>,
}

impl Logs {
    /// A log's name in the run's folder.
    pub(super) fn file_name(repetition: usize, stream: Stream) -> String {
        match stream {
            Stream::Stdout => format!("repetition-{repetition}.stdout"),
            Stream::Stderr => format!("repetition-{repetition}.stderr"),
        }
    }

    pub(super) fn new(folder: &RunFolder, repetition: usize) -> Self {
        let log = |stream| Log {
            path: folder.path().join(Self::file_name(repetition, stream)),
            earlier_path: folder
                .path()
                .join(Self::file_name(repetition.saturating_sub(1), stream)),
            end: None,
        };
        Self {
            stdout: log(Stream::Stdout),
            stderr: log(Stream::Stderr),
            error: None,
        }
    }

    /// Adds `bytes` to the stream's log. Returns where they went, or `None` once any write has
    /// failed.
    pub(super) fn append(&mut self, stream: Stream, bytes: &[u8]) -> Option<LogPosition> {
        let log = match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        };
        match log.append(bytes) {
            Ok(position) => self.error.is_none().then_some(position),
            Err(error) => {
                self.error.get_or_insert(error);
                None
            }
        }
    }

    /// Gives each stream that was silent its empty file.
    pub(super) fn complete(&self) -> Result<()> {
        for log in [&self.stdout, &self.stderr] {
            if log.end.is_none() && !log.link_to_empty() {
                File::create_new(&log.path).at("write", &log.path)?;
            }
        }
        Ok(())
    }

    /// The error of the first write that failed.
    pub(super) fn check(&mut self) -> io::Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }
}

impl Log {
    /// A link takes half as long to make as a file, and no inode. Returns whether there is one now.
    fn link_to_empty(&self) -> bool {
        let is_empty = self.earlier_path.metadata().is_ok_and(|log| log.len() == 0);
        is_empty && fs::hard_link(&self.earlier_path, &self.path).is_ok()
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<LogPosition> {
        let end = match &mut self.end {
            Some(end) => end,
            None => self.end.insert(LogPosition {
                // It is open for reading too, so that a slow terminal can catch up from it.
                file: File::create_new(&self.path)?.into(),
                offset: 0,
            }),
        };
        let position = end.clone();
        end.offset += bytes.len() as u64;
        end.file.write_all(bytes)?;
        Ok(position)
    }
}
