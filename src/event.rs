//! What the executor reports while it works. Only `cli` turns these into output.

use crate::record::{Counts, Repetition};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// Where a piece of output can be read again.
#[derive(Debug, Clone)]
pub(crate) struct Kept {
    pub file: Arc<File>,
    pub offset: u64,
}

#[derive(Debug)]
pub(crate) enum Event<'a> {
    Note(&'a str),
    Warning(&'a str),
    BuildStarted {
        name: &'a str,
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
    /// `wanted` is unknown with `--repetitions auto`. `instance` is given when several take turns.
    RepetitionStarted {
        number: usize,
        wanted: Option<usize>,
        instance: Option<&'a str>,
    },
    Output {
        stream: Stream,
        bytes: &'a [u8],
        kept: Option<&'a Kept>,
    },
    TestsPlanned {
        done: u64,
        left: u64,
    },
    Tested {
        counts: &'a Counts,
    },
    RepetitionEnded {
        number: usize,
        repetition: &'a Repetition,
    },
}

pub(crate) type Events<'a> = &'a mut dyn FnMut(Event<'_>);
