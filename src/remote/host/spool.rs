//! Lets a job's live output wait for a slow reader on disk, as a local program's does in its logs.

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

    /// Passes `event` on. Output says where it was spooled, unless the disk had no space for it.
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

/// Makes a file if there is none. After a failed write the file is given up.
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
