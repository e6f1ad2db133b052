//! Passes a program's output on, from a thread of its own. A slow reader, such as `less`, then
//! holds up neither the program nor its time limits: what it has not taken yet waits in the run's
//! log files.

use super::output::Stdout;
use crate::event::{LogPosition, Stream};
use crate::process::signals;
use indicatif::ProgressBar;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The most that is read from a log at once, and the longest line that waits for its end.
const PIECE_BYTES: usize = 64 << 10;
/// How long a stuck reader is waited for after a signal.
const PATIENCE_AFTER_SIGNAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// The thread that writes a program's output, and what it has still to write.
pub(super) struct LiveOutput {
    backlog: Arc<Backlog>,
    writer: JoinHandle<()>,
}

/// Output that waits to be written.
struct Chunk {
    stream: Stream,
    content: ChunkContent,
    /// The progress bar that must make way for it.
    bar: Option<ProgressBar>,
}

/// Where a chunk's bytes are.
enum ChunkContent {
    InMemory(Vec<u8>),
    InLog { start: LogPosition, end_offset: u64 },
}

/// The chunks on their way to the writer.
#[derive(Default)]
struct Backlog {
    state: Mutex<BacklogState>,
    changed: Condvar,
}

/// The part of a [`Backlog`] under its lock.
#[derive(Default)]
struct BacklogState {
    chunks: VecDeque<Chunk>,
    /// Whether the last chunk has come.
    is_closed: bool,
}

impl LiveOutput {
    /// Starts the writer's thread. With `only_stderr`, both streams go to stderr, which leaves
    /// stdout to the one JSON document.
    pub(super) fn start(only_stderr: bool) -> Self {
        let backlog = Arc::new(Backlog::default());
        let shared = Arc::clone(&backlog);
        let writer = thread::spawn(move || {
            let written = Writer::new(only_stderr).write_all(&shared);
            if written.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
                signals::request_stop(signal_hook::consts::SIGPIPE);
            }
        });
        Self { backlog, writer }
    }

    /// Queues `bytes` for the writer. Bytes that are `kept` in a log are not copied, but read again
    /// when their turn comes.
    pub(super) fn push(
        &self,
        stream: Stream,
        bytes: &[u8],
        kept: Option<&LogPosition>,
        bar: Option<ProgressBar>,
    ) {
        // The writer ends early only when it has failed, and then nothing more can be shown.
        if self.writer.is_finished() {
            return;
        }
        let content = match kept {
            Some(kept) => ChunkContent::InLog {
                start: kept.clone(),
                end_offset: kept.offset + bytes.len() as u64,
            },
            None => ChunkContent::InMemory(bytes.into()),
        };
        self.backlog.push(Chunk {
            stream,
            content,
            bar,
        });
    }

    /// Waits until all is written, and returns whether it was. After a signal it waits only for a
    /// moment.
    pub(super) fn finish(self) -> bool {
        self.backlog.close();
        let mut signalled_at = None;
        while !self.writer.is_finished() {
            if signals::pending().is_some() {
                let signalled_at = signalled_at.get_or_insert_with(Instant::now);
                if signalled_at.elapsed() > PATIENCE_AFTER_SIGNAL {
                    return false;
                }
            }
            thread::sleep(POLL_INTERVAL);
        }
        true
    }
}

impl ChunkContent {
    /// Grows to cover `next`, if that goes on in the same log. Returns whether it did.
    fn absorb(&mut self, next: &Self) -> bool {
        if let Self::InLog { start, end_offset } = self
            && let Self::InLog {
                start: next_start,
                end_offset: next_end,
            } = next
            && Arc::ptr_eq(&start.file, &next_start.file)
        {
            *end_offset = *next_end;
            return true;
        }
        false
    }
}

impl Backlog {
    /// Neighbours in one log become one chunk, so a flood of output takes no memory here.
    fn push(&self, chunk: Chunk) {
        let mut state = self.lock();
        let last = state.chunks.back_mut();
        let is_absorbed = last.is_some_and(|last| last.content.absorb(&chunk.content));
        if !is_absorbed {
            state.chunks.push_back(chunk);
        }
        self.changed.notify_one();
    }

    fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    /// Waits for a chunk. `None` once the backlog is closed and empty.
    fn pop(&self) -> Option<Chunk> {
        let must_wait = |state: &mut BacklogState| state.chunks.is_empty() && !state.is_closed;
        let mut state = self.changed.wait_while(self.lock(), must_wait).ok()?;
        state.chunks.pop_front()
    }

    fn lock(&self) -> MutexGuard<'_, BacklogState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes chunks to armbench's own stdout and stderr.
struct Writer {
    only_stderr: bool,
    /// For each stream, the start of a line: a bar would draw over it, so it waits for its end.
    partial_lines: [Vec<u8>; 2],
}

impl Writer {
    fn new(only_stderr: bool) -> Self {
        Self {
            only_stderr,
            partial_lines: Default::default(),
        }
    }

    fn write_all(&mut self, backlog: &Backlog) -> io::Result<()> {
        while let Some(chunk) = backlog.pop() {
            self.write_chunk(&chunk)?;
        }
        // Writing nothing, with no bar, flushes each stream's partial line.
        self.write_piece(Stream::Stdout, &[], None)?;
        self.write_piece(Stream::Stderr, &[], None)
    }

    fn write_chunk(&mut self, chunk: &Chunk) -> io::Result<()> {
        let bar = chunk.bar.as_ref();
        match &chunk.content {
            ChunkContent::InMemory(bytes) => self.write_piece(chunk.stream, bytes, bar)?,
            ChunkContent::InLog { start, end_offset } => {
                for offset in (start.offset..*end_offset).step_by(PIECE_BYTES) {
                    let left = usize::try_from(end_offset - offset).unwrap_or(usize::MAX);
                    let mut piece = vec![0; left.min(PIECE_BYTES)];
                    start.file.read_exact_at(&mut piece, offset)?;
                    self.write_piece(chunk.stream, &piece, bar)?;
                }
            }
        }
        Ok(())
    }

    /// Writes `bytes` after the stream's partial line. While there is a bar, an unfinished last
    /// line is held back, unless it has grown too long.
    fn write_piece(
        &mut self,
        stream: Stream,
        bytes: &[u8],
        bar: Option<&ProgressBar>,
    ) -> io::Result<()> {
        let pending = &mut self.partial_lines[stream as usize];
        pending.extend(bytes);
        let ready_length = if bar.is_some() && pending.len() <= PIECE_BYTES {
            length_of_whole_lines(pending)
        } else {
            pending.len()
        };

        let destination = if self.only_stderr {
            Stream::Stderr
        } else {
            stream
        };
        let write = || write_to(destination, &pending[..ready_length]);
        let written = match bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        pending.drain(..ready_length);
        written
    }
}

fn length_of_whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |last_break| last_break + 1)
}

fn write_to(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => {
            Stdout.write_all(bytes)?;
            Stdout.flush()
        }
        Stream::Stderr => io::stderr().write_all(bytes),
    }
}
