//! Keeps a copy of a job's live output on disk, so that a listener that falls behind can read it
//! from there. For a local program, its log files serve that purpose.

use crate::event::{Event, Events, LogPosition, Stream};
use std::io::Write;
use std::path::Path;

/// Temporary files with a copy of a job's output. Each says where its next piece will go.
pub(super) struct OutputSpool<'a> {
    folder: &'a Path,
    stdout: Option<LogPosition>,
    stderr: Option<LogPosition>,
}

impl<'a> OutputSpool<'a> {
    pub(super) fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            stdout: None,
            stderr: None,
        }
    }

    /// Passes `event` on. Output is first appended to its stream's file, and the event then says
    /// where in that file it is, unless the write failed.
    pub(super) fn forward(&mut self, event: Event<'_>, events: Events<'_>) {
        let Event::Output { stream, bytes, .. } = event else {
            return events(event);
        };
        let spool = match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        };

        *spool = append(spool.take(), self.folder, bytes);
        events(Event::Output {
            stream,
            bytes,
            kept: spool.as_ref(),
        });
        if let Some(spool) = spool {
            spool.offset += bytes.len() as u64;
        }
    }
}

/// Writes `bytes` to the spool's file, which is made in `folder` if there is none yet. Returns the
/// spool with its offset still at the start of `bytes`, or `None` if the write failed.
fn append(spool: Option<LogPosition>, folder: &Path, bytes: &[u8]) -> Option<LogPosition> {
    let spool = match spool {
        Some(spool) => spool,
        None => LogPosition {
            file: tempfile::tempfile_in(folder).ok()?.into(),
            offset: 0,
        },
    };
    spool.file.as_ref().write_all(bytes).ok()?;
    Some(spool)
}
