//! `benchmark`.

use super::compare::{self, ROWS_SHOWN};
use super::run::{leave_ck_files, print_outcome};
use crate::analysis::circumstances::variant_title;
use crate::analysis::compare::{Comparison, Verdict};
use crate::cli::args::{BenchmarkArgs, Gate};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::summary::{self, SummaryForm};
use crate::cli::terminal::{layout, output};
use crate::execute::RunOutcome;
use crate::experiment::run::{self, BenchmarkOptions};
use crate::present::view::{self, facts::Topic};
use crate::record::Run;
use crate::support::error::Result;
use crate::support::files;
use serde_json::{Value, json};

/// The facts that an experiment's summary gives.
const SUMMARY_TOPICS: [Topic; 7] = [
    Topic::Commit,
    Topic::TunerFile,
    Topic::Target,
    Topic::Stopped,
    Topic::Order,
    Topic::Clocks,
    Topic::OpenCl,
];

pub(super) fn benchmark(context: &Context, args: BenchmarkArgs) -> Result<Exit> {
    let gate = args.gate.clone();
    let options = BenchmarkOptions {
        is_output_live: args.live,
        threshold: gate.threshold,
    };
    let result = run::benchmark(&context.lab(), args.into_spec()?, options)?;

    leave_ck_files(context, &result.runs);
    let outcomes = &result.runs.outcomes;
    let comparisons = &result.comparisons;
    if comparisons.is_empty() {
        return print_outcome(context, &outcomes[0], SummaryForm::Text);
    }

    context.answer(&as_json(outcomes, comparisons), || {
        describe(outcomes, comparisons)
    })?;
    print_problems(outcomes, comparisons);
    Ok(exit(outcomes, comparisons, &gate))
}

/// A run that did not pass decides the exit code, whatever the comparisons say. A regression is
/// worse than a missing verdict.
fn exit(outcomes: &[RunOutcome], comparisons: &[Result<Comparison>], gate: &Gate) -> Exit {
    let exit_of_runs = Exit::worst(outcomes.iter().map(|outcome| outcome.failure.into()));
    if exit_of_runs != Exit::Passed {
        return exit_of_runs;
    }
    if comparisons.iter().any(Result::is_err) {
        return Exit::FAILED;
    }
    compare::apply_gate(comparisons.iter().flatten(), gate)
}

/// The experiment's verdict, its runs and its variants. With two, also the fields of `compare`.
fn as_json(outcomes: &[RunOutcome], comparisons: &[Result<Comparison>]) -> Value {
    let runs: Vec<&Run> = outcomes.iter().map(|outcome| &outcome.stored.run).collect();
    let mut variants = Vec::new();
    for (run, comparison) in runs[1..].iter().zip(comparisons) {
        let mut variant = fields_of(comparison);
        variant["label"] = json!(run.variant.as_ref().map(|variant| &variant.label));
        variant["run"] = json!(run.id);
        variants.push(variant);
    }

    let mut document = match comparisons {
        [only] => fields_of(only),
        _ => json!({}),
    };
    let made = || comparisons.iter().flatten();
    document["verdict"] = json!(comparisons.iter().map(verdict_of).max());
    document["regression"] = json!(made().any(|comparison| comparison.regression));
    document["method"] = json!("paired");
    document["blocks"] = json!(made().filter_map(|one| one.blocks).max().unwrap_or(0));
    document["runs"] = json!(runs);
    document["variants"] = Value::Array(variants);
    document
}

fn fields_of(comparison: &Result<Comparison>) -> Value {
    match comparison {
        Ok(comparison) => json!(comparison),
        Err(_) => json!({ "verdict": verdict_of(comparison), "comparisons": [] }),
    }
}

fn verdict_of(comparison: &Result<Comparison>) -> Verdict {
    let made = comparison.as_ref();
    made.map_or(Verdict::Inconclusive, |made| made.verdict)
}

fn describe(outcomes: &[RunOutcome], comparisons: &[Result<Comparison>]) -> String {
    let made: Vec<&Comparison> = comparisons.iter().flatten().collect();
    let answer = match made[..] {
        [] => return layout::paragraphs(outcomes.iter().map(describe_alone)),
        [only] => compare::describe(only),
        _ => layout::paragraphs([
            layout::lead(view::variants::lead(&made)),
            layout::all_rows(&view::variants::table(&made)),
        ]),
    };
    layout::paragraphs([answer, facts(outcomes)])
}

fn facts(outcomes: &[RunOutcome]) -> String {
    let sides = view::sides::of_variants(outcomes.iter().map(|outcome| &outcome.stored.run));
    let mut rows = view::sides::facts(&sides, &SUMMARY_TOPICS);
    let result_file = |outcome: &RunOutcome| files::shown(&outcome.stored.folder.result_file());
    let result_files: Vec<String> = outcomes.iter().map(result_file).collect();
    rows.push(("Results", result_files.join("\n")));
    layout::facts(rows)
}

fn describe_alone(outcome: &RunOutcome) -> String {
    let stored = &outcome.stored;
    summary::describe(&stored.run, Some(&stored.folder), ROWS_SHOWN)
}

/// Prints why runs did not pass, and then what stands against the comparisons.
fn print_problems(outcomes: &[RunOutcome], comparisons: &[Result<Comparison>]) {
    for run in outcomes.iter().map(|outcome| &outcome.stored.run) {
        let variant = variant_title(run).unwrap_or_default();
        for diagnosis in &run.diagnoses {
            let cause = format!("{variant}: {}", diagnosis.cause);
            output::problem(&cause, Some(&diagnosis.cure));
        }
    }

    let made: Vec<&Comparison> = comparisons.iter().flatten().collect();
    for warning in view::variants::warnings(&made) {
        output::warning(&warning);
    }
    // If a run failed, its diagnosis has said why there is nothing to compare.
    if outcomes.iter().all(|outcome| outcome.failure.is_none()) {
        for error in comparisons.iter().filter_map(|made| made.as_ref().err()) {
            output::problem(&error.message, None);
        }
    }
}
