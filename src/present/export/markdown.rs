//! GitHub's Markdown, for a pull request.

use crate::analysis::compare::{Comparison, Kind};
use crate::present::view::{self, Cell, Table, Tone};
use crate::record::Run;
use crate::support::text;

/// A comment holds 65,536 characters.
const MOST_ROWS: usize = 30;

/// As code, in which nothing is markup, a link or a mention. Plain words and numbers need none.
fn literal(text: &str) -> String {
    let text = text::printable(text::head(text, 400)).replace(['\n', '\t'], " ");
    let is_plain = |c: char| c.is_alphanumeric() || " .,:;%+-±/()'".contains(c);
    // Inside a word, an underscore is no emphasis.
    let words = crate::support::text::pattern!(r"\b[[:alnum:]]+(?:_[[:alnum:]]+)+\b")
        .replace_all(&text, "");
    if words.chars().all(is_plain) && !text.contains("://") && !text.contains("www.") {
        return text;
    }
    let fence = fence(&text, 1);
    format!("{fence} {text} {fence}")
}

fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(1)
            .max(least),
    )
}

/// Only the words that need it become code.
fn sentence(text: &str) -> String {
    text.split([' ', '\n'])
        .map(literal)
        .collect::<Vec<_>>()
        .join(" ")
}

fn table(shown: &Table) -> String {
    let line = |cells: Vec<String>| {
        format!(
            "| {} |\n",
            cells
                .iter()
                .map(|cell| cell.replace('|', r"\|"))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let cell = |cell: &Cell| {
        if cell.tone == Tone::Bad {
            format!("**{}**", literal(&cell.text))
        } else {
            literal(&cell.text)
        }
    };
    let mut text = line(
        shown
            .header
            .iter()
            .map(|title| literal(title.strip_prefix('>').unwrap_or(title)))
            .collect(),
    );
    text += &line(
        shown
            .header
            .iter()
            .map(|title| if title.starts_with('>') { "--:" } else { "---" }.into())
            .collect(),
    );
    text.extend(
        shown
            .rows
            .iter()
            .take(MOST_ROWS)
            .map(|row| line(row.iter().map(cell).collect())),
    );
    text.extend(
        (shown.rows.len() > MOST_ROWS)
            .then(|| format!("\nAnd {} more.\n", shown.rows.len() - MOST_ROWS)),
    );
    if shown.rows.is_empty() {
        String::new()
    } else {
        text
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {}\n", sentence(&item)))
        .collect()
}

fn page(title: &str, parts: impl IntoIterator<Item = String>, runs: &[&Run]) -> String {
    let commands: String = runs
        .iter()
        .filter_map(|run| run.command_line(None))
        .map(|line| format!("{}\n", text::printable(&line)))
        .collect();
    let commands =
        (!commands.is_empty()).then(|| format!("{0}sh\n{commands}{0}\n", fence(&commands, 3)));
    let parts = [format!("### {}\n", sentence(title))]
        .into_iter()
        .chain(parts)
        .chain(commands);
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn of_run(run: &Run) -> String {
    let facts = view::run::facts(run)
        .into_iter()
        .map(|(label, fact)| format!("{label}: {fact}"));
    let problems = run
        .diagnoses
        .iter()
        .map(|diagnosis| format!("Error: {}", diagnosis.cause));
    let warnings = view::run::caveats(run)
        .into_iter()
        .chain(run.warnings.clone())
        .map(|warning| format!("Note: {warning}"));
    let tables = [
        view::run::primary_metrics(run),
        view::kernels::table(run, 10),
        view::run::failures(run),
    ];
    page(
        &view::run::title(run),
        tables
            .iter()
            .map(table)
            .chain([list(problems.chain(facts).chain(warnings))]),
        &[run],
    )
}

pub(crate) fn of_comparison(comparison: &Comparison, a: &Run, b: &Run) -> String {
    let lead = view::comparison::lead(comparison);
    let tables = [
        view::comparison::tests(comparison),
        view::comparison::table(comparison, Kind::Primary),
        view::comparison::table(comparison, Kind::Kernel),
    ];
    let warnings = list(
        comparison
            .warnings
            .iter()
            .map(|warning| format!("Warning: {warning}")),
    );
    page(
        &lead.title,
        [list(lead.details)]
            .into_iter()
            .chain(tables.iter().map(table))
            .chain([warnings]),
        &[a, b],
    )
}
