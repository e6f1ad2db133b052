//! GitHub's Markdown, for a pull request.
//!
//! Each block of a page ends with a line break, and an empty block is left out.

use crate::analysis::compare::{Comparison, MetricKind};
use crate::analysis::ranking::Ranking;
use crate::present::view::facts::Topic;
use crate::present::view::{self, Alignment, Cell, Table, Tone};
use crate::record::{Run, StoredRun};
use crate::support::text::{self, pattern};
use indexmap::IndexSet;

// These limits keep a page short, because a comment on GitHub holds only 65,536 characters.
const MAX_ROWS: usize = 30;
const MAX_KERNELS: usize = 10;
const MAX_REGRESSIONS: usize = 5;
/// How many bytes of a cell, or of a word in a sentence, are kept.
const LONGEST_TEXT: usize = 400;

const COMPARISON_TOPICS: [Topic; 4] = [
    Topic::Commit,
    Topic::Board,
    Topic::Clocks,
    Topic::Repetitions,
];

/// The signs that are never markup.
const PLAIN_SIGNS: &str = " .,:;%+-±/()'";

pub(super) fn of_run(run: &Run) -> String {
    let mut items = Vec::new();
    for diagnosis in &run.diagnoses {
        items.push(format!("Error: {}", diagnosis.cause));
    }
    let commit = view::facts::origin(run)
        .into_iter()
        .filter(|fact| fact.topic == Topic::Commit);
    for fact in commit.chain(view::facts::conditions(run)) {
        items.push(format!("{}: {}", fact.topic.label(), fact.text));
    }
    for note in view::run::caveats(run).iter().chain(&run.warnings) {
        items.push(format!("Note: {note}"));
    }

    page([
        heading(&view::run::title(run)),
        table(&view::run::primary_metrics(run)),
        table(&view::kernels::table(run, MAX_KERNELS)),
        table(&view::run::failures(run)),
        list(items),
        commands(run.command_line(None)),
    ])
}

/// The page on which the candidate `b` is compared with the baseline `a`.
pub(super) fn of_comparison(comparison: &Comparison, a: &Run, b: &Run) -> String {
    let lead = view::comparison::lead(comparison);
    let warnings = comparison
        .warnings
        .iter()
        .map(|warning| format!("Warning: {warning}"));
    let sides = view::sides::of_comparison(comparison, [a, b]);
    let facts = view::sides::facts(&sides, &COMPARISON_TOPICS).into_iter();
    let known = facts.filter(|(_, text)| !text.is_empty());
    let conditions = known.map(|(topic, text)| format!("{topic}: {}", text.replace('\n', "; ")));

    page([
        heading(&lead.title),
        list(lead.details),
        table(&view::comparison::tests(comparison)),
        table(&view::comparison::table(comparison, MetricKind::Primary)),
        table(&view::comparison::table(comparison, MetricKind::Kernel)),
        list(conditions.chain(warnings)),
        match a.command_line_against(b) {
            Some(in_turns) => commands([in_turns]),
            None => commands([a, b].iter().filter_map(|run| run.command_line(None))),
        },
    ])
}

/// What got slower first, with its tables, and then every point.
pub(super) fn of_sweep(ranking: &Ranking) -> String {
    let lead = view::sweep::lead(ranking);
    let mut blocks = vec![heading(&lead.title), list(lead.details)];
    let regressions = view::sweep::news(ranking)
        .into_iter()
        .filter(|(_, comparison)| comparison.regression);
    for (point, comparison) in regressions.take(MAX_REGRESSIONS) {
        let title = view::sweep::benchmark_label(ranking, point);
        blocks.extend(title.map(|title| format!("#{}", heading(&title))));
        let tables = [
            view::comparison::tests(comparison),
            view::comparison::table(comparison, MetricKind::Primary),
            view::comparison::table(comparison, MetricKind::Kernel),
        ];
        blocks.extend(tables.iter().map(|one| first_rows(one, MAX_KERNELS)));
    }

    let failures = view::sweep::failed_points(ranking)
        .into_iter()
        .take(MAX_ROWS);
    let errors =
        failures.map(|failed| format!("Error: {}: {}", failed.point, text::gist(&failed.cause)));
    let runs = ranking
        .points
        .iter()
        .filter_map(|point| point.stored.as_ref());
    let boards: IndexSet<String> = runs
        .map(|stored| format!("Board: {}", stored.run.board_title()))
        .collect();
    let warnings = ranking
        .warnings
        .iter()
        .map(|warning| format!("Warning: {warning}"));
    blocks.push(table(&view::sweep::table(ranking)));
    blocks.push(list(errors.chain(boards).chain(warnings)));
    page(blocks)
}

/// A row for each run, the newest first.
pub(super) fn of_runs(runs: &[StoredRun]) -> String {
    let newest_first = runs.iter().rev().map(|stored| &stored.run);
    page([
        heading(&text::count(runs.len(), "run")),
        table(&view::run::list(newest_first)),
    ])
}

fn page(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<String> = blocks
        .into_iter()
        .filter(|block| !block.is_empty())
        .collect();
    blocks.join("\n")
}

fn heading(title: &str) -> String {
    format!("### {}\n", sentence(title))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut block = String::new();
    for item in items {
        block += &format!("- {}\n", sentence(&item));
    }
    block
}

fn table(table: &Table) -> String {
    first_rows(table, MAX_ROWS)
}

fn first_rows(table: &Table, max_rows: usize) -> String {
    if table.rows.is_empty() {
        return String::new();
    }

    let columns = || table.columns.iter();
    let mut block = table_line(columns().map(|column| literal(&column.title)));
    block += &table_line(columns().map(|column| match column.alignment {
        Alignment::Left => "---".into(),
        Alignment::Right => "--:".into(),
    }));
    for row in table.rows.iter().take(max_rows) {
        block += &table_line(row.iter().map(cell));
    }
    if table.rows.len() > max_rows {
        block += &format!("\nAnd {} more.\n", table.rows.len() - max_rows);
    }
    block
}

fn table_line(cells: impl Iterator<Item = String>) -> String {
    // A bar ends a cell even inside code.
    let escaped: Vec<String> = cells.map(|cell| cell.replace('|', r"\|")).collect();
    format!("| {} |\n", escaped.join(" | "))
}

fn cell(cell: &Cell) -> String {
    let text = literal(&cell.text);
    if cell.tone == Tone::Bad {
        format!("**{text}**")
    } else {
        text
    }
}

/// A block of code with the commands that make runs again.
fn commands(commands: impl IntoIterator<Item = String>) -> String {
    let mut lines = String::new();
    for command in commands {
        lines += &format!("{}\n", text::printable(&command));
    }
    if lines.is_empty() {
        return lines;
    }

    let fence = fence_around(&lines, "```".len());
    format!("{fence}sh\n{lines}{fence}\n")
}

/// One line, in which only the words that need it become code.
fn sentence(text: &str) -> String {
    let words: Vec<String> = text.split([' ', '\n']).map(literal).collect();
    words.join(" ")
}

/// `text` as code, in which nothing is markup, a link or a mention. Plain text stays as it is.
fn literal(text: &str) -> String {
    let text = text::printable(text::head(text, LONGEST_TEXT)).replace(['\n', '\t'], " ");
    if is_plain(&text) {
        return text;
    }
    let fence = fence_around(&text, "`".len());
    format!("{fence} {text} {fence}")
}

fn is_plain(text: &str) -> bool {
    // Inside a word, an underscore is no emphasis.
    let rest = pattern!(r"\b[[:alnum:]]+(?:_[[:alnum:]]+)+\b").replace_all(text, "");
    let has_markup = rest
        .chars()
        .any(|c| !c.is_alphanumeric() && !PLAIN_SIGNS.contains(c));
    let has_link = text.contains("://") || text.contains("www.");
    !has_markup && !has_link
}

/// More backticks than `code` has in a row, and at least `fewest`.
fn fence_around(code: &str, fewest: usize) -> String {
    let longest_inside = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat((longest_inside + 1).max(fewest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_be_markup_becomes_code() {
        assert_eq!(sentence("gemm_mm took 5% more"), "gemm_mm took 5% more");
        assert_eq!(sentence("ask @someone"), "ask ` @someone `");
        assert_eq!(literal("www.example.org"), "` www.example.org `");
    }

    #[test]
    fn code_cannot_close_its_own_fence() {
        assert_eq!(literal("a``b"), "``` a``b ```");
    }
}
