//! The primary metrics across runs.

use super::chart::{Axis, Chart};
use super::parts::{colour, legend, table};
use crate::present::view::{self, Cell, Table};
use crate::record::{Entry, Metric, Run, Status, Store, Stored};
use crate::support::units;
use indexmap::IndexSet;
use maud::{Markup, html};

const MOST_RUNS: usize = 60;
const MOST_METRICS: usize = 6;

/// What must be equal for two runs to measure the same thing.
fn likeness(run: &Run) -> impl PartialEq {
    let request = run.request.as_ref().map(|request| {
        (
            &request.program,
            &request.env,
            &request.args,
            &request.shard,
        )
    });
    let pins: Vec<Option<u64>> = run.clocks.domains.iter().map(|domain| domain.hz).collect();
    (
        request,
        run.machine.known.as_ref().map(|machine| &machine.hostname),
        pins,
        run.primary_metrics().next().map(|metric| &metric.note),
    )
}

/// With more than two runs given, those; else also the stored runs that are like the last.
fn runs(given: &[Stored], store: &Store) -> Vec<Run> {
    let slim = |mut run: Run| {
        run.metrics.retain(|metric| metric.primary);
        run
    };
    let mut runs: Vec<Run> = given
        .iter()
        .map(|stored| slim(stored.run.clone()))
        .collect();
    if let Some(last) = given
        .last()
        .map(|last| &last.run)
        .filter(|last| given.len() <= 2 && last.request.is_some())
    {
        let is_candidate = |entry: &Entry| {
            (&entry.program, &entry.command, &entry.status)
                == (&last.program, &last.command, &Status::Passed)
                && given.iter().all(|one| one.run.id != entry.id)
        };
        let candidates = store
            .entries()
            .rev()
            .flatten()
            .filter(|(entry, _)| is_candidate(entry))
            .take(10 * MOST_RUNS);
        runs.extend(
            candidates
                .filter_map(|(_, folder)| folder.load().ok())
                .filter(|run| likeness(run) == likeness(last))
                .take(MOST_RUNS)
                .map(slim),
        );
        if runs.len() == given.len() {
            return Vec::new();
        }
        runs.sort_by(|a, b| a.started.cmp(&b.started));
    }
    runs
}

/// `model`'s counterpart in `run`, with what converts it to `model`'s unit.
fn find<'a>(run: &'a Run, model: &Metric) -> Option<(&'a Metric, f64)> {
    let named = || {
        run.primary_metrics()
            .filter(|metric| metric.name == model.name)
    };
    let found = if named().count() == 1 {
        named().next()
    } else {
        named().find(|metric| metric.test == model.test)
    }?;
    Some((found, units::factor(&found.unit, &model.unit)?))
}

fn instance(run: &Run) -> &str {
    run.instance
        .known
        .as_ref()
        .map_or("", |instance| &instance.name)
}

pub(crate) fn charts(given: &[Stored], store: &Store) -> Markup {
    let runs = runs(given, store);
    let models: Vec<&Metric> = given
        .iter()
        .rev()
        .map(|stored| stored.run.primary_metrics().take(MOST_METRICS).collect())
        .find(|models: &Vec<_>| !models.is_empty())
        .unwrap_or_default();
    let Some(first) = models.first().filter(|_| runs.len() > 1) else {
        return html! {};
    };
    let (_, names) = view::run::labels(
        models
            .iter()
            .map(|metric| (metric.test.as_deref(), metric.name.as_str())),
    );
    let row = |run: &Run| {
        let build = run
            .instance
            .known
            .as_ref()
            .map(|instance| &instance.provenance)
            .or(run.build.as_ref());
        let revision = build
            .and_then(|build| build.revision.as_deref())
            .map_or("", |hash| crate::support::text::head(hash, 12));
        let mean = find(run, first).and_then(|(metric, factor)| Some(metric.mean? * factor));
        let texts = [
            &run.id,
            run.name.as_deref().unwrap_or_default(),
            instance(run),
            revision,
        ]
        .map(Cell::from);
        [
            &texts[..],
            &[Cell::status(&run.status), Cell::quantity(mean, &first.unit)],
        ]
        .concat()
    };
    let listed = Table::new(
        &[
            "Run",
            "Name",
            "Instance",
            "Revision",
            "Status",
            &format!(">{}", names[0]),
        ],
        runs.iter().map(row),
    )
    .trimmed();
    html! {
        @for (model, name) in models.iter().zip(&names) { (chart(&runs, model, name)) }
        details { summary { "The " (runs.len()) " runs" } (table(&listed)) }
    }
}

fn chart(runs: &[Run], model: &Metric, name: &str) -> Markup {
    let points = || {
        runs.iter()
            .zip(0u32..)
            .filter_map(|(run, index)| Some((f64::from(index) + 0.5, run, find(run, model)?)))
    };
    let mean = |(metric, factor): (&Metric, f64)| metric.mean.unwrap_or_default() * factor;
    let label = |run: &Run| {
        run.name
            .clone()
            .unwrap_or_else(|| run.started.get(5..16).unwrap_or_default().replace('T', " "))
    };
    let means = || points().map(|(.., found)| mean(found));
    let chart = Chart {
        x: Axis::labelled(
            runs.len() as f64,
            runs.iter()
                .zip(0u32..)
                .map(|(run, index)| (f64::from(index) + 0.5, label(run)))
                .collect(),
        ),
        y: Axis::around(means().flat_map(|mean| [0.95 * mean, 1.05 * mean])),
    };
    let instances: IndexSet<&str> = runs.iter().map(instance).collect();
    let marks = html! {
        @for (index, name) in instances.iter().enumerate() { g class=(colour(index)) {
            @let own = || points().filter(|(_, run, _)| instance(run) == *name);
            (chart.line("", own().map(|(x, _, found)| (x, mean(found)))))
            @for (x, run, (metric, factor)) in own() {
                @if let Some((low, high)) = metric.ci_low.zip(metric.ci_high) { (chart.line("sample", [(x, low * factor), (x, high * factor)])) }
                (chart.dot("", (x, mean((metric, factor))), &format!("{}: {}", run.id, Cell::quantity(metric.mean, &metric.unit).text)))
            }
        } }
    };
    let names = if instances.len() > 1 {
        legend(&instances)
    } else {
        html! {}
    };
    chart.draw(
        &format!("{name}, in {}, with its 95% interval", model.unit),
        names,
        "runs",
        marks,
    )
}
