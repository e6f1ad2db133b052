//! Passes a program's output on from a thread of its own. A slow reader, such as `less`, then holds up
//! neither the program nor its time limits: what it has not taken yet waits in the run's log files.

use super::output::Stdout;
use crate::event::{Kept, Stream};
use crate::process::signals;
use indicatif::ProgressBar;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const PIECE: u64 = 64 << 10;

enum Content {
    Bytes(Vec<u8>),
    /// A log file up to this offset.
    Logged(Kept, u64),
}

struct Chunk {
    stream: Stream,
    content: Content,
    bar: Option<ProgressBar>,
}

/// The chunks, and whether the last has come.
type Queue = Arc<(Mutex<(VecDeque<Chunk>, bool)>, Condvar)>;

pub(crate) struct Live {
    queue: Queue,
    writer: JoinHandle<()>,
}

fn lock(queue: &Queue) -> MutexGuard<'_, (VecDeque<Chunk>, bool)> {
    queue.0.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Live {
    /// With `only_stderr`, stdout is left to the one JSON document.
    pub(crate) fn start(only_stderr: bool) -> Self {
        let queue = Queue::default();
        let shared = queue.clone();
        let writer = thread::spawn(move || {
            let next = || {
                shared
                    .1
                    .wait_while(lock(&shared), |(chunks, is_over)| {
                        chunks.is_empty() && !*is_over
                    })
                    .ok()?
                    .0
                    .pop_front()
            };
            let mut writer = Writer {
                only_stderr,
                unfinished: Default::default(),
            };
            let written = std::iter::from_fn(next).try_for_each(|chunk| writer.chunk(chunk));
            let written = written.and_then(|()| {
                [Stream::Stdout, Stream::Stderr]
                    .into_iter()
                    .try_for_each(|stream| writer.piece(stream, &[], None))
            });
            if written.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
                signals::request_stop(signal_hook::consts::SIGPIPE);
            }
        });
        Self { queue, writer }
    }

    pub(crate) fn push(
        &self,
        stream: Stream,
        bytes: &[u8],
        kept: Option<&Kept>,
        bar: Option<ProgressBar>,
    ) {
        let chunks = &mut lock(&self.queue).0;
        let end = kept.map(|kept| kept.offset + bytes.len() as u64);
        match (
            chunks.back_mut().map(|last| &mut last.content),
            kept.zip(end),
        ) {
            _ if self.writer.is_finished() => {}
            (Some(Content::Logged(first, until)), Some((kept, end)))
                if Arc::ptr_eq(&first.file, &kept.file) =>
            {
                *until = end;
            }
            (_, Some((kept, end))) => chunks.push_back(Chunk {
                stream,
                content: Content::Logged(kept.clone(), end),
                bar,
            }),
            (_, None) => chunks.push_back(Chunk {
                stream,
                content: Content::Bytes(bytes.into()),
                bar,
            }),
        }
        self.queue.1.notify_one();
    }

    /// Waits for the reader; after a signal, only for a moment. Returns whether it took everything.
    pub(crate) fn finish(self) -> bool {
        lock(&self.queue).1 = true;
        self.queue.1.notify_one();
        let mut stopped_at = None;
        while !self.writer.is_finished() {
            if signals::pending().is_some()
                && stopped_at.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(1)
            {
                return false;
            }
            thread::sleep(Duration::from_micros(200));
        }
        true
    }
}

struct Writer {
    only_stderr: bool,
    /// A bar would draw over half a line, so each stream's waits here.
    unfinished: [Vec<u8>; 2],
}

impl Writer {
    fn chunk(&mut self, chunk: Chunk) -> io::Result<()> {
        let (kept, end) = match chunk.content {
            Content::Bytes(bytes) => return self.piece(chunk.stream, &bytes, chunk.bar.as_ref()),
            Content::Logged(kept, end) => (kept, end),
        };
        for offset in (kept.offset..end).step_by(PIECE as usize) {
            let mut bytes = vec![0; (end - offset).min(PIECE) as usize];
            kept.file.read_exact_at(&mut bytes, offset)?;
            self.piece(chunk.stream, &bytes, chunk.bar.as_ref())?;
        }
        Ok(())
    }

    fn piece(&mut self, stream: Stream, bytes: &[u8], bar: Option<&ProgressBar>) -> io::Result<()> {
        let waiting = &mut self.unfinished[stream as usize];
        waiting.extend(bytes);
        let whole_lines = || memchr::memrchr(b'\n', waiting).map_or(0, |end| end + 1);
        let length = if bar.is_some() && waiting.len() as u64 <= PIECE {
            whole_lines()
        } else {
            waiting.len()
        };
        let write = || match stream {
            Stream::Stdout if !self.only_stderr => Stdout
                .write_all(&waiting[..length])
                .and_then(|()| Stdout.flush()),
            _ => io::stderr().write_all(&waiting[..length]),
        };
        let written = bar.map_or_else(write, |bar| bar.suspend(write));
        waiting.drain(..length);
        written
    }
}
