//! What the executor reports while it works. Only `cli` turns these into output.

use crate::record::{Better, Counts, Repetition};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

/// The receiver of events.
pub(crate) type Events<'a> = &'a mut dyn FnMut(Event<'_>);

/// Something that has just happened in a build or a run.
#[derive(Debug)]
pub(crate) enum Event<'a> {
    Note(&'a str),
    Warning(&'a str),
    BuildStarted {
        name: &'a str,
        /// Why it is not up to date.
        reason: &'a str,
        jobs: usize,
        log: &'a Path,
    },
    BuildProgress {
        done: u64,
        total: Option<u64>,
    },
    BuildEnded {
        seconds: f64,
        succeeded: bool,
    },
    RepetitionStarted {
        /// Counts from 1.
        number: usize,
        /// How many there will be, which is unknown with `--repetitions auto`.
        wanted: Option<usize>,
        /// Whose turn it is, when several variants take turns.
        variant: Option<&'a str>,
    },
    /// A piece of the program's output.
    Output {
        stream: Stream,
        bytes: &'a [u8],
        /// Where these bytes can be read again, if they are in a log.
        kept: Option<&'a LogPosition>,
    },
    /// A suite has been listed, so the number of its tests is known.
    TestsPlanned {
        /// Tests whose verdicts come from a run that this one resumes.
        done: u64,
        left: u64,
    },
    /// The repetition's verdicts so far.
    Tested {
        counts: &'a Counts,
    },
    RepetitionEnded {
        number: usize,
        repetition: &'a Repetition,
    },
    /// A block has ended, and a variant still has no verdict.
    Undecided(&'a Standing),
}

/// What the blocks so far say of a variant against the baseline.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub variant: String,
    pub blocks: usize,
    /// The interval of the ratio of the variant's figure to the baseline's.
    pub interval: [f64; 2],
    pub better: Better,
}

/// One of a program's two output streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// A place in the file that logs a stream.
#[derive(Debug, Clone)]
pub(crate) struct LogPosition {
    pub file: Arc<File>,
    pub offset: u64,
}
