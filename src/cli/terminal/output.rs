//! Writing to stdout and stderr. Text from logs, manifests and boards is made safe here.
//!
//! A failure of stdout does not end the command, whose exit code must still tell how the work
//! went. It is remembered, and [`conclude`] reports it.

use super::wrapping::fitted;
use crate::cli::exit::Exit;
use crate::support::error::{At, Error, Result};
use crate::support::json_layout;
use crate::support::text::printable;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

const BUFFER_BYTES: usize = 64 << 10;

static STDOUT_FAILURE: OnceLock<StdoutFailure> = OnceLock::new();

/// Why stdout takes no more.
struct StdoutFailure {
    cause: String,
    /// Whether the reader has merely seen enough, as `head` has.
    is_closed_pipe: bool,
}

/// Stdout, which remembers its first failure.
pub(super) struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write(bytes).inspect_err(remember_failure)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().inspect_err(remember_failure)
    }
}

fn remember_failure(error: &io::Error) {
    // An interrupted write is tried again.
    if error.kind() != io::ErrorKind::Interrupted {
        STDOUT_FAILURE.get_or_init(|| StdoutFailure {
            cause: error.to_string(),
            is_closed_pipe: error.kind() == io::ErrorKind::BrokenPipe,
        });
    }
}

/// Ends the command: shows its error, if any, and fails it if some of its output was lost.
pub(crate) fn conclude(outcome: Result<Exit>, as_json: bool) -> ExitCode {
    let mut exit = match outcome {
        Ok(exit) => exit.in_view_of_work(),
        Err(failure) => show_final_error(&failure, as_json),
    };
    if let Some(failure) = STDOUT_FAILURE.get()
        && !failure.is_closed_pipe
    {
        problem(&format!("cannot write to stdout: {}", failure.cause), None);
        if exit == Exit::Passed {
            exit = Exit::FAILED;
        }
    }
    exit.code().into()
}

fn show_final_error(failure: &Error, as_json: bool) -> Exit {
    let exit = Exit::from(failure.kind).in_view_of_work();
    error(failure);
    if as_json {
        let document = json!({
            "error": {
                "message": failure.message,
                "help": failure.help,
                "exit_code": exit.code(),
            }
        });
        raw(format!("{document:#}\n").as_bytes());
    }
    exit
}

/// Lets `write` print on stdout. Only an error that is not stdout's own is returned.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, Stdout);
    let written = write(&mut out).and_then(|()| out.flush().at("write to", "stdout"));
    if STDOUT_FAILURE.get().is_some() {
        return Ok(());
    }
    written
}

/// Prints bytes on stdout as they are.
pub(crate) fn raw(bytes: &[u8]) {
    let _ = Stdout.write_all(bytes).and_then(|()| Stdout.flush());
}

/// Prints lines on stdout.
pub(crate) fn text(text: &str) {
    if !text.is_empty() {
        let text = fitted(&printable(text.trim_end()), io::stdout());
        raw(format!("{text}\n").as_bytes());
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<()> {
    stream(|out| json_layout::write(out, value).at("write JSON to", "stdout"))
}

/// Prints lines on stderr.
pub(crate) fn message(text: &str) {
    let text = fitted(&printable(text.trim_end()), io::stderr());
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub(crate) fn note(text: &str) {
    labelled("note", AnsiColor::Cyan, text);
}

pub(crate) fn warning(text: &str) {
    labelled("warning", AnsiColor::Yellow, text);
}

pub(crate) fn error(error: &Error) {
    problem(&error.message, error.help.as_deref());
}

/// What went wrong, and under it what to do.
pub(crate) fn problem(cause: &str, cure: Option<&str>) {
    labelled("error", AnsiColor::Red, cause);
    if let Some(cure) = cure
        && !cure.is_empty()
    {
        labelled("help", AnsiColor::Green, cure);
    }
}

fn labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let label = format!("{label}:");
    let whole = format!("{label} {}", printable(text.trim_end()));
    let whole = fitted(&whole, io::stderr());
    let text = whole.strip_prefix(&label).unwrap_or(&whole);
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{text}");
}
