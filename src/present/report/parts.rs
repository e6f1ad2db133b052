//! The page's frame and its tables. Every text is escaped by `html!`.

use crate::present::view::{Lead, Table, Tone};
use crate::support::text::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// How many colours the style has for series.
pub(crate) const COLOURS: usize = 8;
const NO_NETWORK: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

fn class(tone: Tone) -> &'static str {
    ["plain", "good", "bad", "unsure"][tone as usize]
}

pub(crate) fn colour(series: usize) -> String {
    format!("c{}", series % COLOURS)
}

pub(crate) fn page(subject: &str, lead: &Lead, warnings: &[String], body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(NO_NETWORK);
                title { (printable(&lead.title)) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header class=(class(lead.tone)) {
                    h1 { (printable(&lead.title)) }
                    @for detail in &lead.details { p { (printable(detail)) } }
                    p.note { (printable(subject)) }
                }
                @if !warnings.is_empty() {
                    aside { strong { "Keep in mind" } ul { @for warning in warnings { li { (printable(warning)) } } } }
                }
                main { (body) }
                footer.note { "Made by armbench " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(include_str!("sort.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Nothing, if there is no content.
pub(crate) fn section(title: &str, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { section { h2 { (printable(title)) } (content) } } }
}

pub(crate) fn table(shown: &Table) -> Markup {
    table_with_bars(shown, &[])
}

/// `bars` has a length for each series in each row. They are drawn after the first column.
pub(crate) fn table_with_bars(shown: &Table, bars: &[Vec<f64>]) -> Markup {
    let longest = bars
        .iter()
        .flatten()
        .copied()
        .fold(f64::MIN_POSITIVE, f64::max);
    let align = |column: usize| {
        if shown.header[column].starts_with('>') {
            "number"
        } else {
            "text"
        }
    };
    html! {
        @if !shown.rows.is_empty() {
            div.scroll { table.sortable {
                thead { tr { @for (column, title) in shown.header.iter().enumerate() {
                    th class=(align(column)) { @if !title.is_empty() { button { (printable(title.strip_prefix('>').unwrap_or(title))) } } }
                    @if column == 0 && !bars.is_empty() { td {} }
                } } }
                tbody { @for (index, row) in shown.rows.iter().enumerate() { tr {
                    @for (column, cell) in row.iter().enumerate() {
                        td class={ (align(column)) " " (class(cell.tone)) } data-order=[cell.order] {
                            @for piece in printable(&cell.text).split_inclusive(['_', '/']) { (piece) @if piece.ends_with(['_', '/']) { wbr; } }
                        }
                        @if let Some(lengths) = bars.get(index).filter(|_| column == 0) {
                            td.bars { @for (series, length) in lengths.iter().enumerate() {
                                div class=(colour(series)) style=(format!("width:{:.1}%", 100.0 * length / longest)) {}
                            } }
                        }
                    }
                } } }
            } }
        }
    }
}

pub(crate) fn legend<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> Markup {
    html! { p.legend { @for (series, label) in labels.into_iter().enumerate() { span { i class=(colour(series)) {} (printable(label.as_ref())) } } } }
}

pub(crate) fn commands(lines: impl IntoIterator<Item = String>) -> Markup {
    let lines: Vec<String> = lines.into_iter().collect();
    html! { @if !lines.is_empty() { pre { (printable(&lines.join("\n"))) } } }
}
