//! Writes `tests.jsonl`, which has a line for each verdict of each repetition.

use crate::parse::ParsedVerdict;
use crate::record::RunFolder;
use crate::support::error::{At, Result};
use serde::Serialize;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

/// A run's file of verdicts. It is made when the first verdict comes.
pub(super) struct VerdictFile {
    path: PathBuf,
    writer: Option<BufWriter<File>>,
    /// The first failure, after which nothing more is written.
    error: Option<io::Error>,
}

/// One line of the file.
#[derive(Serialize)]
struct WrittenVerdict<'a> {
    repetition: usize,
    #[serde(flatten)]
    verdict: &'a ParsedVerdict<'a>,
}

impl VerdictFile {
    pub(super) fn new(folder: &RunFolder) -> Self {
        Self {
            path: folder.verdicts_file(),
            writer: None,
            error: None,
        }
    }

    /// Adds a line. The parser that calls this cannot be stopped, so an error is kept until `flush`
    /// reports it.
    pub(super) fn write(&mut self, repetition: usize, verdict: &ParsedVerdict<'_>) {
        if self.error.is_some() {
            return;
        }
        if let Err(error) = self.write_line(&WrittenVerdict {
            repetition,
            verdict,
        }) {
            self.error = Some(error);
            self.writer = None;
        }
    }

    fn write_line(&mut self, line: &WrittenVerdict<'_>) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            unopened => unopened.insert(BufWriter::new(File::create(&self.path)?)),
        };
        serde_json::to_writer(&mut *writer, line)?;
        writer.write_all(b"\n")
    }

    /// Puts the lines so far into the file, so that a killed run can be resumed where it was. An
    /// error is kept, as in `write`.
    pub(super) fn save(&mut self) {
        if let Some(Err(error)) = self.writer.as_mut().map(Write::flush) {
            self.error = Some(error);
            self.writer = None;
        }
    }

    /// Fails if any verdict so far did not reach the file.
    pub(super) fn flush(&mut self) -> Result<()> {
        let flushed = match (&self.error, &mut self.writer) {
            (Some(error), _) => Err(io::Error::new(error.kind(), error.to_string())),
            (None, Some(writer)) => writer.flush(),
            (None, None) => Ok(()),
        };
        flushed.at("write", &self.path)
    }
}
