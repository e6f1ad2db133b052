//! Lays out tables and paragraphs as plain text.

use super::columns::{Row, arrange};
use super::wrapping;
use crate::present::view::{Column, Lead, Table};
use crate::support::text::printable;
use std::time::Duration;

/// Rows in columns, with no header.
pub(crate) fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    table(&[], rows)
}

/// Labels and their values, side by side. A label with an empty value is left out.
pub(crate) fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    columns(known.map(|(label, value)| vec![label.into(), value]))
}

/// Rows under a header. A cell may have several lines.
pub(crate) fn table(header: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let make_safe = |row: Vec<String>| {
        let cells = row.iter().map(|cell| printable(cell).replace('\t', " "));
        cells.collect()
    };
    let rows: Vec<Row> = rows.into_iter().map(make_safe).collect();
    arrange(header, &rows, wrapping::width_of(std::io::stdout()))
}

/// A view's table, whole. One with no rows is empty, header and all.
pub(crate) fn all_rows(view: &Table) -> String {
    first_rows(view, usize::MAX, "")
}

/// The start of a view's table. `advice` says where to find the other rows.
pub(crate) fn first_rows(view: &Table, max_rows: usize, advice: &str) -> String {
    if view.rows.is_empty() {
        return String::new();
    }
    let rows = view.rows.iter().take(max_rows).map(|row| {
        let on_one_line = row.iter().map(|cell| cell.text.replace('\n', " "));
        on_one_line.collect()
    });
    let mut text = table(&view.columns, rows);
    if view.rows.len() > max_rows {
        text += &format!("\n... and {} more; {advice}", view.rows.len() - max_rows);
    }
    text
}

/// The answer, and each sentence that supports it on a line of its own.
pub(crate) fn lead(lead: Lead) -> String {
    let mut lines = vec![lead.title];
    lines.extend(lead.details);
    lines.join("\n")
}

/// The parts that are not empty, with a blank line between them.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

/// Such as `250 ms`, `4.2 s` or `3m 20s`.
pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..60.0 => format!("{seconds:.1} s"),
        _ => {
            let whole_seconds = Duration::try_from_secs_f64(seconds.trunc()).unwrap_or_default();
            humantime::format_duration(whole_seconds).to_string()
        }
    }
}
