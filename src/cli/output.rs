//! Writing to stdout and stderr. Text from logs, manifests and boards is made safe here.

use crate::cli::exit::Exit;
use crate::present::view;
use crate::support::error::{At, Error, Result};
use crate::support::text::printable;
use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table};
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

/// Why stdout takes no more.
static FAULT: OnceLock<(io::ErrorKind, String)> = OnceLock::new();

/// Stdout, which remembers its failure for [`conclude`].
pub(crate) struct Stdout;

fn noting<T>(outcome: io::Result<T>) -> io::Result<T> {
    outcome.inspect_err(|error| {
        if error.kind() != io::ErrorKind::Interrupted {
            FAULT.get_or_init(|| (error.kind(), error.to_string()));
        }
    })
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        noting(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        noting(io::stdout().flush())
    }
}

/// A failure of stdout ends `write`, and not the command: its exit code still tells how the work went.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, Stdout);
    let written = write(&mut out).and_then(|()| out.flush().at("write to", "stdout"));
    if FAULT.get().is_some() {
        Ok(())
    } else {
        written
    }
}

/// Shows the error, if any. Lost output is one too, unless the reader has seen enough, as `head` has.
pub(crate) fn conclude(outcome: Result<Exit>, as_json: bool) -> ExitCode {
    let mut exit = outcome.unwrap_or_else(|failure| error(&failure, as_json));
    if let Some((_, cause)) = FAULT
        .get()
        .filter(|(kind, _)| *kind != io::ErrorKind::BrokenPipe)
    {
        problem(&format!("cannot write to stdout: {cause}"), None);
        exit = if exit == Exit::Passed {
            Exit::FAILED
        } else {
            exit
        };
    }
    exit.code().into()
}

pub(crate) fn raw(bytes: &[u8]) -> Result<()> {
    stream(|out| out.write_all(bytes).at("write to", "stdout"))
}

pub(crate) fn text(text: &str) -> Result<()> {
    if text.is_empty() {
        Ok(())
    } else {
        raw(format!("{}\n", printable(text.trim_end())).as_bytes())
    }
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<()> {
    raw((serde_json::to_string_pretty(value).at("write JSON to", "stdout")? + "\n").as_bytes())
}

pub(crate) fn message(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text.trim_end()));
}

fn labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}:{style:#} {}",
        printable(text.trim_end())
    );
}

pub(crate) fn note(text: &str) {
    labelled("note", AnsiColor::Cyan, text);
}

pub(crate) fn warning(text: &str) {
    labelled("warning", AnsiColor::Yellow, text);
}

pub(crate) fn problem(cause: &str, cure: Option<&str>) {
    labelled("error", AnsiColor::Red, cause);
    if let Some(cure) = cure.filter(|cure| !cure.is_empty()) {
        labelled("help", AnsiColor::Green, cure);
    }
}

pub(crate) fn error(error: &Error, as_json: bool) -> Exit {
    problem(&error.message, error.help.as_deref());
    if as_json {
        let _ = json(
            &serde_json::json!({ "error": { "message": error.message, "help": error.help, "exit_code": Exit::from(error.kind).code() } }),
        );
    }
    error.kind.into()
}

/// Plain columns, with no header when `header` is empty. A header that starts with `>` aligns its column right.
pub(crate) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.iter().map(|title| title.trim_start_matches('>')));
    }
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell).replace('\t', " ")));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if header
            .get(index)
            .is_some_and(|title| title.starts_with('>'))
        {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Empty for a table with no rows.
pub(crate) fn render(shown: &view::Table) -> String {
    shortened(shown, usize::MAX, "")
}

/// `advice` says where the rows beyond `most` are.
pub(crate) fn shortened(shown: &view::Table, most: usize, advice: &str) -> String {
    let header: Vec<&str> = shown.header.iter().map(String::as_str).collect();
    let rows = shown.rows.iter().take(most).map(|row| {
        row.iter()
            .map(|cell| cell.text.replace('\n', " "))
            .collect()
    });
    match shown.rows.len() {
        0 => String::new(),
        all if all > most => format!(
            "{}\n... and {} more; {advice}",
            table(&header, rows),
            all - most
        ),
        _ => table(&header, rows),
    }
}

pub(crate) fn lead(lead: view::Lead) -> String {
    [vec![lead.title], lead.details].concat().join("\n")
}

pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..60.0 => format!("{seconds:.1} s"),
        _ => humantime::format_duration(std::time::Duration::from_secs(seconds as u64)).to_string(),
    }
}

/// Relative to the current folder, when it lies below it.
pub(crate) fn path(path: &std::path::Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .ok()
        .filter(|rest| !rest.as_os_str().is_empty())
        .unwrap_or(path)
        .display()
        .to_string()
}
