//! `compare`, and the end of a benchmark of two instances.

use super::args::Gate;
use super::{Context, output, summary};
use crate::analysis::compare::{Comparison, Kind, Verdict};
use crate::cli::exit::Exit;
use crate::execute::Outcome;
use crate::present::view;
use crate::support::error::Result;
use serde_json::json;

const ROWS_SHOWN: usize = 15;

pub(crate) fn compare(context: &Context, a: &str, b: &str, gate: Gate) -> Result<Exit> {
    let comparison = Comparison::of(
        &context.store.open(a)?,
        &context.store.open(b)?,
        gate.threshold(),
    )?;
    context.answer(&comparison, || describe(&comparison))?;
    Ok(conclude(&comparison, gate))
}

/// A run that did not pass keeps its own exit code.
pub(crate) fn interleaved(context: &Context, a: &Outcome, b: &Outcome, gate: Gate) -> Result<Exit> {
    let comparison = Comparison::of(&a.stored, &b.stored, gate.threshold());
    let mut value = comparison.as_ref().map_or_else(
        |_| json!({ "comparisons": [] }),
        |comparison| json!(comparison),
    );
    value["runs"] = json!([a.stored.run, b.stored.run]);
    context.answer(&value, || match &comparison {
        Ok(comparison) => {
            let facts = view::run::facts(&b.stored.run)
                .into_iter()
                .filter(|(label, _)| ["Stopped", "Order", "Clocks", "OpenCL"].contains(label));
            let files = [a, b]
                .map(|side| output::path(&side.stored.folder.result_file()))
                .join("\n");
            let facts = facts
                .chain([("Results", files)])
                .map(|(label, fact)| vec![label.into(), fact]);
            output::paragraphs([describe(comparison), output::table(&[], facts)])
        }
        Err(_) => output::paragraphs([a, b].map(|side| {
            summary::describe(&side.stored.run, Some(&side.stored.folder), ROWS_SHOWN)
        })),
    })?;
    for run in [&a.stored.run, &b.stored.run] {
        let instance = run
            .instance
            .known
            .as_ref()
            .map_or("", |instance| &instance.name);
        run.diagnoses.iter().for_each(|one| {
            output::problem(&format!("{instance}: {}", one.cause), Some(&one.cure));
        });
    }
    let judged = comparison
        .as_ref()
        .map_or(Exit::FAILED, |comparison| conclude(comparison, gate));
    let failed = [Exit::from(a.failure), Exit::from(b.failure)]
        .into_iter()
        .filter(|exit| *exit != Exit::Passed)
        .max_by_key(|exit| exit.code());
    comparison
        .err()
        .filter(|_| failed.is_none())
        .inspect(|error| output::problem(&error.message, None));
    Ok(failed.unwrap_or(judged))
}

fn conclude(comparison: &Comparison, gate: Gate) -> Exit {
    comparison
        .warnings
        .iter()
        .for_each(|warning| output::warning(warning));
    let is_open = comparison.verdict == Verdict::Inconclusive
        && !comparison.rules_out_slowdown()
        && !comparison.is_of_suites;
    if gate.fail_on_regression && !comparison.regression && is_open {
        output::warning("--fail-on-regression passes, but a slowdown is not ruled out");
    }
    if gate.fail_on_regression && comparison.regression {
        Exit::Regression
    } else {
        Exit::Passed
    }
}

fn describe(comparison: &Comparison) -> String {
    let tables = [Kind::Primary, Kind::Kernel, Kind::Other]
        .map(|kind| view::comparison::table(comparison, kind));
    let tables = [view::comparison::tests(comparison)]
        .into_iter()
        .chain(tables);
    let tables = tables.map(|table| {
        output::shortened(&table, ROWS_SHOWN, "--json and `armbench report` have them")
    });
    output::paragraphs(
        [output::lead(view::comparison::lead(comparison))]
            .into_iter()
            .chain(tables),
    )
}
