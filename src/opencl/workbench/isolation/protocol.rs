//! What the two processes say to each other, as lines of JSON.

use crate::opencl::workbench::{Flow, Notice, WorkbenchOptions};
use crate::parse::WorkbenchFinding;
use crate::support::error::{Error, ErrorKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, BufRead, Write};

/// The first request is always `Open`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Request {
    Open(WorkbenchOptions),
    Line {
        text: String,
        source: String,
        number: usize,
    },
    /// Runs a line again, in silence.
    Replay(String),
    Script(OsString),
    Completions,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Notice(Notice),
    /// The last message for each request but `Open`.
    Done(Answer),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Answer {
    pub outcome: Result<Flow, Failure>,
    pub findings: Vec<WorkbenchFinding>,
    pub completions: Vec<String>,
    /// Whether the driver fails whatever it is asked.
    pub is_device_lost: bool,
}

/// An [`Error`] on its way.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Failure {
    message: String,
    help: Option<String>,
    is_usage: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            is_usage: error.kind == ErrorKind::Usage,
            message: error.message,
            help: error.help,
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = if failure.is_usage {
            ErrorKind::Usage
        } else {
            ErrorKind::Failed
        };
        let mut error = Self::new(kind, failure.message);
        error.help = failure.help;
        error
    }
}

pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// `None` once the other side has gone.
pub(super) fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    from.read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok()
}
