//! Arranges a table's cells so that a narrow terminal breaks no word.

use super::wrapping::{widest_line, wrapped};
use crate::present::view::{Alignment, Column};
use comfy_table::CellAlignment;
use std::iter;
use std::ops::Range;

const SPACES_BETWEEN_COLUMNS: u16 = 2;
const INDENT: &str = "  ";

/// Text that is wrapped narrower than this is harder to read than a stacked table.
const NARROWEST_WRAP: usize = 30;
/// So is a table in more parts than this.
const MAX_PARTS: usize = 2;

pub(super) type Row = Vec<String>;

/// The first arrangement that fits `width`: side by side; without the empty columns; with the last
/// column wrapped; with each row's name on a line of its own; in several tables; or with each cell on
/// a line. `header` may be empty.
pub(super) fn arrange(header: &[Column], rows: &[Row], width: Option<usize>) -> String {
    let whole = side_by_side(header, rows);
    let Some(width) = width.filter(|width| widest_line(&whole) > *width) else {
        return whole;
    };
    if header.is_empty() {
        return with_last_column_wrapped(header, rows, width).unwrap_or(whole);
    }
    let has_text = |index: &usize| {
        rows.iter()
            .any(|row| row.get(*index).is_some_and(|cell| !cell.is_empty()))
    };
    let used: Vec<usize> = (0..header.len()).filter(has_text).collect();
    if (1..header.len()).contains(&used.len()) {
        let (header, rows) = selected(header, rows, &used);
        return arrange(&header, &rows, Some(width));
    }

    let fits = |text: &String| widest_line(text) <= width;
    with_last_column_wrapped(header, rows, width)
        .filter(fits)
        .or_else(|| with_names_above(header, rows, width))
        .or_else(|| in_parts(header, rows, width))
        .unwrap_or_else(|| as_records(header, rows, width))
}

fn side_by_side(header: &[Column], rows: &[Row]) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.iter().map(|column| &column.title));
    }
    for row in rows {
        table.add_row(row);
    }

    for column in table.column_iter_mut() {
        column.set_padding((0, SPACES_BETWEEN_COLUMNS));
    }
    for (column, heading) in table.column_iter_mut().zip(header) {
        if heading.alignment == Alignment::Right {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

fn with_last_column_wrapped(header: &[Column], rows: &[Row], width: usize) -> Option<String> {
    let last = rows.iter().map(Vec::len).max()?.checked_sub(1)?;
    let column_width = |index: usize| {
        let title = header.get(index).map(|column| &column.title);
        let cells = rows.iter().filter_map(|row| row.get(index)).chain(title);
        let widest = cells
            .map(|cell| widest_line(cell))
            .max()
            .unwrap_or_default();
        widest + usize::from(SPACES_BETWEEN_COLUMNS)
    };
    let room = width.saturating_sub((0..last).map(column_width).sum());
    if room < NARROWEST_WRAP {
        return None;
    }

    let mut rows = rows.to_vec();
    for cell in rows.iter_mut().filter_map(|row| row.get_mut(last)) {
        *cell = wrapped(cell, room);
    }
    Some(side_by_side(header, &rows))
}

fn with_names_above(header: &[Column], rows: &[Row], width: usize) -> Option<String> {
    let (name_column, other_columns) = header.split_first()?;
    let others: Vec<Row> = rows
        .iter()
        .map(|row| row.iter().skip(1).cloned().collect())
        .collect();
    let figures = side_by_side(other_columns, &others);
    let has_a_line_a_row = figures.lines().count() == rows.len() + 1;
    if !has_a_line_a_row || INDENT.len() + widest_line(&figures) > width {
        return None;
    }

    let names = iter::once(&name_column.title).chain(rows.iter().filter_map(|row| row.first()));
    let pairs = names.zip(figures.lines());
    let pairs: Vec<String> = pairs
        .map(|(name, line)| format!("{name}\n{INDENT}{line}"))
        .collect();
    Some(pairs.join("\n"))
}

/// Tables one under the other, each with the rows' names and as many more columns as fit.
fn in_parts(header: &[Column], rows: &[Row], width: usize) -> Option<String> {
    const NAMES: usize = 0;
    let part = |columns: Range<usize>| {
        let indexes: Vec<usize> = iter::once(NAMES).chain(columns).collect();
        let (header, rows) = selected(header, rows, &indexes);
        Some(side_by_side(&header, &rows)).filter(|text| widest_line(text) <= width)
    };

    let mut parts = Vec::new();
    let mut start = NAMES + 1;
    while start < header.len() {
        let mut ends = (start + 1..=header.len()).rev();
        let (end, text) = ends.find_map(|end| Some((end, part(start..end)?)))?;
        parts.push(text);
        start = end;
    }
    (1..=MAX_PARTS)
        .contains(&parts.len())
        .then(|| parts.join("\n\n"))
}

/// A table of only the columns at `indexes`.
fn selected(header: &[Column], rows: &[Row], indexes: &[usize]) -> (Vec<Column>, Vec<Row>) {
    let cells = |row: &Row| {
        let cell = |index: &usize| row.get(*index).cloned().unwrap_or_default();
        indexes.iter().map(cell).collect()
    };
    let header = indexes.iter().map(|index| header[*index].clone());
    (header.collect(), rows.iter().map(cells).collect())
}

fn as_records(header: &[Column], rows: &[Row], width: usize) -> String {
    let record = |row: &Row| {
        let cells = header.iter().zip(row).filter(|(_, cell)| !cell.is_empty());
        let facts: Vec<Row> = cells
            .map(|(column, cell)| vec![column.title.clone(), cell.clone()])
            .collect();
        arrange(&[], &facts, Some(width))
    };
    let records: Vec<String> = rows.iter().map(record).collect();
    records.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn kernels(width: Option<usize>) -> String {
        let header = [
            Column::text("Kernel"),
            Column::number("Time"),
            Column::text("Verdict"),
        ];
        let row = ["gemm_mm_reshaped", "2 ms", "inconclusive"].map(String::from);
        arrange(&header, &[row.into()], width)
    }

    #[test]
    fn a_table_is_stacked_only_as_far_as_it_must_be() {
        assert_eq!(kernels(Some(36)), kernels(None));
        assert_eq!(
            kernels(Some(35)),
            "Kernel\n  Time  Verdict\ngemm_mm_reshaped\n  2 ms  inconclusive"
        );
        assert_eq!(
            kernels(Some(19)),
            "Kernel   gemm_mm_reshaped\nTime     2 ms\nVerdict  inconclusive"
        );
    }

    #[test]
    fn a_narrow_table_drops_empty_columns_and_then_comes_in_parts() {
        let header = ["Run", "Tags", "Program", "Status"].map(Column::text);
        let rows = [["1", "", "cpu-baseline", "passed"].map(String::from).into()];
        assert_eq!(
            arrange(&header, &rows, Some(25)),
            "Run  Program       Status\n1    cpu-baseline  passed"
        );
        assert_eq!(
            arrange(&header, &rows, Some(17)),
            "Run  Program\n1    cpu-baseline\n\nRun  Status\n1    passed"
        );
    }

    #[test]
    fn a_long_fact_is_wrapped_beside_its_label() {
        let row = ["Clocks", "unpinned: no CPU clock was found in sysfs"].map(String::from);
        assert_eq!(
            arrange(&[], &[row.into()], Some(40)),
            "Clocks  unpinned: no CPU clock was found\n        in sysfs"
        );
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn no_word_is_lost_or_broken(
            rows in prop::collection::vec(prop::collection::vec("([a-z]{1,12} ){0,5}[a-z]{1,12}", 3), 1..4),
            width in 1..120_usize,
        ) {
            let header = ["A", "B", "C"].map(Column::text);
            let text = arrange(&header, &rows, Some(width));

            let mut shown: Vec<&str> = text.split_whitespace().filter(|word| !"ABC".contains(word)).collect();
            let mut given: Vec<&str> = rows.iter().flatten().flat_map(|cell| cell.split(' ')).collect();
            // A table in two parts has the heading of the names twice, and each name.
            let name_headings = text.lines().filter(|line| line.starts_with("A ") && line.ends_with(['B', 'C']));
            if name_headings.count() == MAX_PARTS {
                given.extend(rows.iter().flat_map(|row| row[0].split(' ')));
            }
            shown.sort_unstable();
            given.sort_unstable();
            prop_assert_eq!(shown, given);
        }
    }
}
