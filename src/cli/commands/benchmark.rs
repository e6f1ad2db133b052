//! `benchmark`.

use super::compare::{self, ROWS_SHOWN};
use super::run::{leave_ck_files, print_outcome};
use crate::analysis::compare::Comparison;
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

/// The facts that hold for both variants alike.
const SHARED_TOPICS: [Topic; 4] = [Topic::Stopped, Topic::Order, Topic::Clocks, Topic::OpenCl];

pub(super) fn benchmark(context: &Context, args: BenchmarkArgs) -> Result<Exit> {
    let gate = args.gate;
    let options = BenchmarkOptions {
        is_output_live: args.live,
        threshold: gate.threshold(),
    };
    let result = run::benchmark(&context.lab(), args.into_spec()?, options)?;

    leave_ck_files(context, &result.runs);
    let outcomes = &result.runs.outcomes;
    match &result.comparison {
        None => print_outcome(context, &outcomes[0], SummaryForm::Text),
        Some(comparison) => print_comparison(context, outcomes, comparison, gate),
    }
}

/// A run that did not pass decides the exit code, whatever the comparison says.
fn print_comparison(
    context: &Context,
    outcomes: &[RunOutcome],
    comparison: &Result<Comparison>,
    gate: Gate,
) -> Result<Exit> {
    context.answer(&as_json(outcomes, comparison), || match comparison {
        Ok(comparison) => layout::paragraphs([compare::describe(comparison), facts(outcomes)]),
        Err(_) => layout::paragraphs(outcomes.iter().map(describe_alone)),
    })?;
    for outcome in outcomes {
        print_diagnoses(&outcome.stored.run);
    }

    let exit_of_runs = Exit::worst(outcomes.iter().map(|outcome| outcome.failure.into()));
    let have_passed = exit_of_runs == Exit::Passed;
    let exit_of_comparison = match comparison {
        Ok(comparison) => compare::apply_gate(comparison, gate),
        Err(error) => {
            // If a run failed, its diagnosis has said why there is nothing to compare.
            if have_passed {
                output::problem(&error.message, None);
            }
            Exit::FAILED
        }
    };
    Ok(if have_passed {
        exit_of_comparison
    } else {
        exit_of_runs
    })
}

/// The fields of `compare`, and the runs.
fn as_json(outcomes: &[RunOutcome], comparison: &Result<Comparison>) -> Value {
    let mut document = match comparison {
        Ok(comparison) => json!(comparison),
        Err(_) => json!({ "comparisons": [] }),
    };
    let runs: Vec<&Run> = outcomes.iter().map(|outcome| &outcome.stored.run).collect();
    document["runs"] = json!(runs);
    document
}

fn facts(outcomes: &[RunOutcome]) -> String {
    let mut rows = Vec::new();
    if let Some(last) = outcomes.last() {
        for fact in view::facts::conditions(&last.stored.run) {
            if SHARED_TOPICS.contains(&fact.topic) {
                rows.push(vec![fact.topic.label().into(), fact.text]);
            }
        }
    }
    let result_file = |outcome: &RunOutcome| files::shown(&outcome.stored.folder.result_file());
    let result_files: Vec<String> = outcomes.iter().map(result_file).collect();
    rows.push(vec!["Results".into(), result_files.join("\n")]);
    layout::columns(rows)
}

fn describe_alone(outcome: &RunOutcome) -> String {
    let stored = &outcome.stored;
    summary::describe(&stored.run, Some(&stored.folder), ROWS_SHOWN)
}

/// Prints why the run did not pass. Each cause begins with the instance, to tell the variants
/// apart.
fn print_diagnoses(run: &Run) {
    let instance = run.instance.known.as_ref();
    let name = instance.map_or("", |instance| &instance.name);
    for diagnosis in &run.diagnoses {
        let cause = format!("{name}: {}", diagnosis.cause);
        output::problem(&cause, Some(&diagnosis.cure));
    }
}
