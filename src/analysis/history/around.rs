//! The runs like one or two given ones, for the small history on their page.

use super::conditions::Conditions;
use crate::analysis::likeness::{Aspect, Likeness};
use crate::record::{Metric, Run, RunEntry, Status, Store, StoredRun};
use crate::support::error::Error;
use crate::support::units;

/// How many stored runs a history adds to the given ones.
const MAX_ADDED: usize = 60;
/// How many results are loaded in the search for them.
const MAX_LOADED: usize = 10 * MAX_ADDED;

/// The runs of a history agree in these and in their board. The library and its build may differ, because a history
/// shows how the figures change with them.
const ASPECTS: [Aspect<'static>; 6] = [
    Aspect::RequestedProgram,
    Aspect::RequestedVariables,
    Aspect::Arguments,
    Aspect::Shard,
    Aspect::ClockSteps,
    Aspect::Measuring,
];

/// The runs of the history around `given`, with only their primary metrics.
///
/// Three or more runs are a history as they are. One or two are joined by the stored runs that are
/// like the last, in the order they were made; if there are none, there is no history.
pub(crate) fn runs(given: &[StoredRun], store: &Store) -> Vec<Run> {
    let given: Vec<&Run> = given.iter().map(|stored| &stored.run).collect();
    let mut runs: Vec<Run> = given
        .iter()
        .map(|&run| with_only_primary_metrics(run.clone()))
        .collect();

    let ([last] | [_, last]) = given[..] else {
        return runs;
    };
    // A parsed log does not say what was asked for, so nothing is known to be like it.
    if last.request.is_none() {
        return runs;
    }

    let added = stored_runs_like(last, &given, store);
    if added.is_empty() {
        return Vec::new();
    }
    runs.extend(added);
    runs.sort_by(|a, b| a.id.cmp(&b.id));
    runs
}

/// Why each of the recent runs cannot be read that a history of `given` would look at.
pub(crate) fn unreadable(given: &[StoredRun], store: &Store) -> Vec<Error> {
    if given.len() > 2 {
        return Vec::new();
    }
    let recent = store.entries().rev().take(MAX_LOADED);
    recent.filter_map(Result::err).collect()
}

/// The newest runs that passed and are like `model`, other than the `given` ones.
fn stored_runs_like(model: &Run, given: &[&Run], store: &Store) -> Vec<Run> {
    // An entry is far cheaper to read than a whole result.
    let is_candidate = |entry: &RunEntry| {
        entry.program == model.program
            && entry.command == model.command
            && entry.status == Status::Passed
            && given.iter().all(|run| run.id != entry.id)
    };
    let wanted = Likeness::of_run(model, &ASPECTS);

    let newest_first = store.entries().rev().flatten();
    newest_first
        .filter(|(entry, _)| is_candidate(entry))
        .take(MAX_LOADED)
        .filter_map(|(_, folder)| folder.load().ok())
        .filter(|run| Likeness::of_run(run, &ASPECTS) == wanted)
        .filter(|run| Conditions::of(run).has_same_board(&Conditions::of(model)))
        .take(MAX_ADDED)
        .map(with_only_primary_metrics)
        .collect()
}

fn with_only_primary_metrics(mut run: Run) -> Run {
    run.metrics.retain(|metric| metric.primary);
    run
}

/// A metric of one run that stands for a metric of another.
pub(crate) struct Counterpart<'a> {
    pub metric: &'a Metric,
    /// Converts its figures to the other metric's unit.
    pub factor: f64,
}

impl<'a> Counterpart<'a> {
    /// The primary metric of `run` that has `model`'s name. Of several, the test tells which.
    pub(crate) fn find(run: &'a Run, model: &Metric) -> Option<Self> {
        let namesakes: Vec<&Metric> = run
            .primary_metrics()
            .filter(|metric| metric.name == model.name)
            .collect();
        let metric = match namesakes[..] {
            [only] => only,
            _ => namesakes
                .into_iter()
                .find(|metric| metric.test == model.test)?,
        };

        let factor = units::factor(&metric.unit, &model.unit)?;
        Some(Self { metric, factor })
    }

    /// Its mean, in the other metric's unit. `Run::primary_metrics` gives only metrics with a mean,
    /// so the default is never used.
    pub(crate) fn mean(&self) -> f64 {
        self.metric.mean.unwrap_or_default() * self.factor
    }
}
