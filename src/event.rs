//! What the executor reports while it works. Only `cli` turns these into output.

use crate::record::{Counts, Repetition};
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug)]
pub enum Event<'a> {
    Note(&'a str),
    Warning(&'a str),
    BuildStarted { name: &'a str, reason: &'a str, jobs: usize, log: &'a Path },
    BuildProgress { done: u64, total: Option<u64> },
    BuildEnded { seconds: f64, succeeded: bool },
    RepetitionStarted { number: usize, wanted: usize },
    Output { stream: Stream, bytes: &'a [u8] },
    Tested { counts: &'a Counts },
    RepetitionEnded { number: usize, repetition: &'a Repetition },
}

pub type Events<'a> = &'a mut dyn FnMut(Event<'_>);
