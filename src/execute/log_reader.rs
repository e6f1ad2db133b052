//! Parses a program's logs behind it, so that the program never waits for the parser.
//!
//! While the program runs, the parser keeps to a small share of a core. What it has not read by the
//! program's end, it reads then. Only in a flood does it take a whole core, and it then warns of that.

use super::tally::Tally;
use crate::event::{LogPosition, Stream};
use crate::parse::{OutputEnd, ParsedVerdict, Reader, ReaderOptions, Reading};
use crate::process::{CoreShare, signals, thread_cpu_time};
use crate::record::Counts;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::mpsc::Sender;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const PIECE_BYTES: u64 = 128 << 10;
/// Up to this many changes between stdout and stderr keep their order.
const MAX_STRETCHES: usize = 10_000;

/// The parser wakes no more often than this, however many lines come.
const SHORTEST_REST: Duration = Duration::from_millis(10);
/// A tenth of a core.
const SHARE: CoreShare = CoreShare {
    free_cost: Duration::from_millis(20),
    time_per_cost: 10,
};
/// With this much unread, the output is a flood.
const FLOOD_BYTES: u64 = 256 << 20;
const FLOOD_WARNING: &str = "the program printed so much that parsing it took a core meanwhile, \
    which may have slowed the program";
/// How long it goes on catching up after armbench was asked to stop.
const PATIENCE_AFTER_SIGNAL: Duration = Duration::from_secs(2);

/// The output that is in the logs, and that the parser has not had yet.
#[derive(Default)]
pub(super) struct Backlog {
    state: Mutex<BacklogState>,
    changed: Condvar,
}

#[derive(Default)]
struct BacklogState {
    /// The oldest is first. Neighbours are of different streams.
    stretches: VecDeque<Stretch>,
    unread_bytes: u64,
    /// Whether the parser has given up its share of a core, while the program ran.
    is_flooded: bool,
    end: Option<ProgramEnd>,
    /// Whether the parser is waiting for output.
    is_awaited: bool,
}

/// Bytes that follow each other in one log.
struct Stretch {
    stream: Stream,
    start: LogPosition,
    length: u64,
}

/// What the parser gets from the backlog.
enum Next {
    Piece(Stretch),
    End(ProgramEnd),
}

/// How the program ended, as far as that concerns the parser.
#[derive(Clone)]
pub(super) enum ProgramEnd {
    Exited,
    /// With a message, the test that it was in counts as crashed.
    Died(Option<String>),
}

/// What the parser has found since it last told.
pub(super) struct Progress {
    pub counts: Counts,
    pub listed_names: Option<String>,
}

/// What came of reading the logs.
pub(super) struct LogsRead {
    pub reading: Reading,
    /// The signal for which a part of them was left unread.
    pub cut_by: Option<i32>,
}

impl Backlog {
    pub(super) fn add(&self, stream: Stream, start: LogPosition, length: usize) {
        let length = length as u64;
        let mut state = self.lock();
        state.unread_bytes += length;
        // Once the list is full, this stream's latest stretch grows, and the order is given up.
        let reach = if state.stretches.len() < MAX_STRETCHES {
            1
        } else {
            2
        };
        let mut latest = state.stretches.iter_mut().rev().take(reach);
        match latest.find(|stretch| stretch.stream == stream) {
            Some(stretch) => stretch.length += length,
            None => state.stretches.push_back(Stretch {
                stream,
                start,
                length,
            }),
        }
        if state.is_awaited {
            self.changed.notify_one();
        }
    }

    /// Only the first call counts.
    pub(super) fn close(&self, end: ProgramEnd) {
        self.lock().end.get_or_insert(end);
        self.changed.notify_one();
    }

    /// Parses all that is added, until the backlog is closed and empty.
    pub(super) fn read(
        &self,
        options: ReaderOptions<'_>,
        tally: &mut Tally<'_>,
        progress: &Sender<Progress>,
    ) -> io::Result<LogsRead> {
        // The reader adds to the tally while it is fed, and progress is read from it in between.
        let tally = RefCell::new(tally);
        let mut add_verdict = |verdict: &ParsedVerdict<'_>| tally.borrow_mut().add(verdict);
        let mut reader = Reader::new(options, &mut add_verdict);
        let mut buffer = Vec::new();
        let mut stop = StopRequest::default();
        let started = Instant::now();

        let end = loop {
            let piece = match self.wait_for_next() {
                Next::Piece(piece) => piece,
                Next::End(end) => break end,
            };
            if reader.wants(piece.stream) {
                piece.read_into(&mut buffer)?;
                reader.feed(piece.stream, &buffer);
                tally.borrow_mut().save_verdicts();
                let _ = progress.send(Progress::take(&mut tally.borrow_mut()));
            }
            if let Some(signal) = stop.overdue_signal() {
                return Ok(LogsRead {
                    reading: reader.finish_at(OutputEnd::BlamesNoTest),
                    cut_by: Some(signal),
                });
            }
            self.rest(started);
        };

        let mut reading = reader.finish_at(match &end {
            ProgramEnd::Exited => OutputEnd::Natural,
            ProgramEnd::Died(Some(message)) => OutputEnd::BlamesOpenTest(message),
            ProgramEnd::Died(None) => OutputEnd::BlamesNoTest,
        });
        if self.lock().is_flooded {
            reading.findings.warnings.push(FLOOD_WARNING.into());
        }
        Ok(LogsRead {
            reading,
            cut_by: None,
        })
    }

    fn wait_for_next(&self) -> Next {
        let mut state = self.lock();
        loop {
            if let Some(piece) = state.take_piece() {
                state.unread_bytes -= piece.length;
                return Next::Piece(piece);
            }
            if let Some(end) = &state.end {
                return Next::End(end.clone());
            }
            state.is_awaited = true;
            state = self
                .changed
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.is_awaited = false;
        }
    }

    /// Leaves the cores to the program, unless that has ended or floods. This thread began at `started`.
    fn rest(&self, started: Instant) {
        let mut state = self.lock();
        state.is_flooded |= state.unread_bytes > FLOOD_BYTES && state.end.is_none();
        let mut pause = if state.is_flooded {
            Duration::ZERO
        } else {
            SHARE.rest(thread_cpu_time(), started.elapsed())
        };
        if state.stretches.is_empty() {
            pause = pause.max(SHORTEST_REST);
        }
        let is_running = |state: &mut BacklogState| state.end.is_none();
        drop(self.changed.wait_timeout_while(state, pause, is_running));
    }

    fn lock(&self) -> MutexGuard<'_, BacklogState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl BacklogState {
    fn take_piece(&mut self) -> Option<Stretch> {
        let oldest = self.stretches.front_mut()?;
        if oldest.length <= PIECE_BYTES {
            return self.stretches.pop_front();
        }
        let piece = Stretch {
            stream: oldest.stream,
            start: oldest.start.clone(),
            length: PIECE_BYTES,
        };
        oldest.start.offset += PIECE_BYTES;
        oldest.length -= PIECE_BYTES;
        Some(piece)
    }
}

impl Stretch {
    fn read_into(&self, buffer: &mut Vec<u8>) -> io::Result<()> {
        buffer.resize(usize::try_from(self.length).map_err(io::Error::other)?, 0);
        self.start.file.read_exact_at(buffer, self.start.offset)
    }
}

impl Progress {
    pub(super) fn take(tally: &mut Tally<'_>) -> Self {
        Self {
            counts: *tally.counts(),
            listed_names: tally.take_listed_names(),
        }
    }
}

/// Notices when armbench has been asked to stop, and the parser is still far behind.
#[derive(Default)]
struct StopRequest {
    seen_at: Option<Instant>,
}

impl StopRequest {
    fn overdue_signal(&mut self) -> Option<i32> {
        let signal = signals::pending()?;
        let seen_at = self.seen_at.get_or_insert_with(Instant::now);
        (seen_at.elapsed() > PATIENCE_AFTER_SIGNAL).then_some(signal)
    }
}
