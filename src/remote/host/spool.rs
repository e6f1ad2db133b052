//! A job's live output waits for a slow reader on disk, as a local program's does in its logs.

use crate::event::{Event, Events, Kept};
use std::io::Write;
use std::path::Path;

/// Passes events on. Output that finds no room in `folder` goes on in memory.
pub(crate) fn spooling(folder: &Path, events: Events<'_>) -> impl FnMut(Event<'_>) {
    let mut files: [Option<Kept>; 2] = Default::default();
    move |event| {
        let Event::Output { stream, bytes, .. } = event else {
            return events(event);
        };
        let slot = &mut files[stream as usize];
        let create = || {
            Some(Kept {
                file: tempfile::tempfile_in(folder).ok()?.into(),
                offset: 0,
            })
        };
        let kept = slot
            .take()
            .or_else(create)
            .filter(|kept| (&*kept.file).write_all(bytes).is_ok());
        events(Event::Output {
            stream,
            bytes,
            kept: kept.as_ref(),
        });
        *slot = kept.map(|kept| Kept {
            offset: kept.offset + bytes.len() as u64,
            ..kept
        });
    }
}
