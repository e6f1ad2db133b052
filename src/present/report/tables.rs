//! Tables as HTML.

use super::LabelledRun;
use super::page::{colour_class, tone_class};
use crate::present::view::facts::{self, Topic};
use crate::present::view::{Alignment, Cell, Column, Table};
use crate::support::text::printable;
use indexmap::IndexMap;
use maud::{Markup, html};

/// A long name may be broken over two lines after one of these.
const BREAK_AFTER: [char; 2] = ['_', '/'];

/// A table that the reader can sort, or nothing if it has no rows.
pub(super) fn table(table: &Table) -> Markup {
    table_with_bars(table, &[])
}

/// A sortable table with an extra column of bars after its first column.
///
/// `bars` has, for each row, a length for each series. If it is empty, there is no such column.
pub(super) fn table_with_bars(table: &Table, bars: &[Vec<f64>]) -> Markup {
    if table.rows.is_empty() {
        return html! {};
    }

    // Starting above zero keeps `bar_cell` from dividing by zero.
    let longest = bars
        .iter()
        .flatten()
        .copied()
        .fold(f64::MIN_POSITIVE, f64::max);
    html! {
        div.scroll { table.sortable {
            thead { tr {
                @for (index, column) in table.columns.iter().enumerate() {
                    (header_cell(column))
                    // The column of bars follows the first column, and has no title.
                    @if index == 0 && !bars.is_empty() { td {} }
                }
            } }
            tbody {
                @for (index, cells) in table.rows.iter().enumerate() {
                    @let bars = bars.get(index).map(|lengths| bar_cell(lengths, longest));
                    (row(&table.columns, cells, bars.as_ref()))
                }
            }
        } }
    }
}

fn header_cell(column: &Column) -> Markup {
    html! {
        th class=(alignment_class(column)) {
            @if !column.title.is_empty() {
                button { (printable(&column.title)) }
            }
        }
    }
}

fn row(columns: &[Column], cells: &[Cell], bars: Option<&Markup>) -> Markup {
    html! {
        tr {
            @for (index, (column, cell)) in columns.iter().zip(cells).enumerate() {
                (body_cell(column, cell))
                // The bars follow the first column, which names the row.
                @if index == 0 {
                    @if let Some(bars) = bars { (bars) }
                }
            }
        }
    }
}

fn body_cell(column: &Column, cell: &Cell) -> Markup {
    html! {
        td class={ (alignment_class(column)) " " (tone_class(cell.tone)) } data-order=[cell.order] {
            @for piece in printable(&cell.text).split_inclusive(BREAK_AFTER) {
                (piece)
                @if piece.ends_with(BREAK_AFTER) { wbr; }
            }
        }
    }
}

/// A cell with a bar for each series. A bar of the `longest` length would fill it.
fn bar_cell(lengths: &[f64], longest: f64) -> Markup {
    html! {
        td.bars {
            @for (series, length) in lengths.iter().enumerate() {
                @let width = format!("width:{:.1}%", 100.0 * length / longest);
                div class=(colour_class(series)) style=(width) {}
            }
        }
    }
}

fn alignment_class(column: &Column) -> &'static str {
    match column.alignment {
        Alignment::Left => "text",
        Alignment::Right => "number",
    }
}

/// All the facts of one or two runs, with a column for each run.
pub(super) fn conditions(runs: &[LabelledRun<'_>]) -> Markup {
    let texts_by_topic = texts_by_topic(runs);
    if texts_by_topic.is_empty() {
        return html! {};
    }

    html! {
        div.scroll { table.facts {
            @if runs.len() > 1 {
                thead { tr {
                    td {}
                    @for run in runs { th { (printable(run.label)) } }
                } }
            }
            tbody {
                @for (topic, texts) in &texts_by_topic { (fact_row(*topic, texts)) }
            }
        } }
    }
}

/// For each topic, a text for each run. It is empty for a run with nothing to say.
fn texts_by_topic(runs: &[LabelledRun<'_>]) -> IndexMap<Topic, Vec<String>> {
    let mut by_topic = IndexMap::new();
    for (column, labelled) in runs.iter().enumerate() {
        let run = &labelled.stored.run;
        for fact in facts::origin(run).into_iter().chain(facts::conditions(run)) {
            let texts = by_topic
                .entry(fact.topic)
                .or_insert_with(|| vec![String::new(); runs.len()]);
            texts[column] = printable(&fact.text).into();
        }
    }
    by_topic
}

/// The row of one topic, with a cell for each run, or a single cell if the runs say the same.
fn fact_row(topic: Topic, texts: &[String]) -> Markup {
    let is_shared = texts.iter().all(|text| *text == texts[0]);
    html! {
        tr {
            th scope="row" { (topic.label()) }
            @if is_shared {
                td colspan=(texts.len()) {
                    @if texts.len() > 1 { "Both: " }
                    (texts[0])
                }
            } @else {
                @for text in texts { td { (text) } }
            }
        }
    }
}
