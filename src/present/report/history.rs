//! Charts of the primary metrics across the runs of a history.

use super::chart::{Captions, Chart, ChartAxis, LineStyle, Position, in_colour};
use super::page::legend;
use super::tables::table;
use crate::analysis::circumstances::instance_name;
use crate::analysis::compare::{Comparison, Question};
use crate::analysis::history::around::{self, Counterpart};
use crate::present::view::{Cell, Column, MetricLabels, Table, quantity_or_dash};
use crate::record::{Commit, Metric, Run, Status, Store, StoredRun};
use indexmap::IndexSet;
use maud::{Markup, html};
use std::ops::Range;

const MAX_METRICS: usize = 6;
/// The vertical axis reaches at least from 5% below each mean to 5% above it, so that mere noise
/// does not look like a steep change.
const HEADROOM: [f64; 2] = [0.95, 1.05];
/// Where `MM-DDThh:mm` stands in an RFC 3339 time.
const DAY_AND_MINUTE: Range<usize> = 5..16;

/// One run's figure in a chart.
struct HistoryPoint<'a> {
    run: &'a Run,
    counterpart: Counterpart<'a>,
    position: Position,
}

/// A chart for each metric, and a list of the runs. Nothing if `given` has no history.
pub(super) fn charts(given: &[StoredRun], store: &Store) -> Markup {
    let runs = around::runs(given, store);
    let models = metrics_to_follow(given);
    if runs.len() < 2 || models.is_empty() {
        return html! {};
    }

    let names = MetricLabels::of_metrics(models.iter().copied()).labels;
    html! {
        @for (model, name) in models.iter().zip(&names) {
            (chart(&runs, model, name))
        }
        details {
            summary { "The " (runs.len()) " runs" }
            (table(&list_of_runs(&runs, models[0], &names[0])))
        }
    }
}

/// How `stored` compares with the last passed run of its history before it, on the same instance.
pub(super) fn since_the_last(stored: &StoredRun, store: &Store) -> Option<Comparison> {
    let run = &stored.run;
    let history = around::runs(std::slice::from_ref(stored), store);
    let last = history.iter().rfind(|other| {
        other.id < run.id && other.status == Status::Passed && instance(other) == instance(run)
    })?;
    Comparison::of(&store.open(&last.id)?, stored, Question::at(None)).ok()
}

/// The first primary metrics of the last run that has any. Each is a `model`, whose counterpart is
/// looked for in every run.
fn metrics_to_follow(given: &[StoredRun]) -> Vec<&Metric> {
    let mut runs = given.iter().map(|stored| &stored.run);
    match runs.rfind(|run| run.primary_metrics().next().is_some()) {
        Some(run) => run.primary_metrics().take(MAX_METRICS).collect(),
        None => Vec::new(),
    }
}

/// A row for each run, with its figure for `model`, which is called `name`.
fn list_of_runs(runs: &[Run], model: &Metric, name: &str) -> Table {
    let mut columns =
        Vec::from(["Run", "Name", "Instance", "Commit", "Board", "Status"].map(Column::text));
    columns.push(Column::number(name));

    let rows = runs.iter().map(|run| {
        let revision = run.commit().map(Commit::label);
        let mean = Counterpart::find(run, model).map(|counterpart| counterpart.mean());
        vec![
            run.id.as_str().into(),
            run.name.as_deref().unwrap_or_default().into(),
            instance(run).into(),
            revision.unwrap_or_default().into(),
            run.board_title().into(),
            Cell::status(&run.status),
            Cell::quantity(mean, &model.unit),
        ]
    });
    Table::new(columns, rows).trimmed()
}

/// `model` through `runs`, with a curve for each instance.
fn chart(runs: &[Run], model: &Metric, name: &str) -> Markup {
    let points = points(runs, model);
    let means = points.iter().map(|point| point.position.y);
    let near_means = means.flat_map(|mean| HEADROOM.map(|factor| factor * mean));
    let intervals = points.iter().filter_map(HistoryPoint::interval);
    let chart = Chart {
        x: ChartAxis::of_slots(runs.iter().map(slot_label).collect()),
        y: ChartAxis::around(near_means.chain(intervals.flatten())),
    };

    let instances: IndexSet<&str> = runs.iter().map(instance).collect();
    let marks = html! {
        @for (series, name) in instances.iter().enumerate() {
            (in_colour(series, &curve(&chart, &points, name)))
        }
    };

    let boards: IndexSet<String> = runs
        .iter()
        .map(Run::board_title)
        .filter(|title| !title.is_empty())
        .collect();
    let x_title = if boards.is_empty() {
        "runs".into()
    } else {
        format!("runs on {}", Vec::from_iter(boards).join(", "))
    };
    let captions = Captions {
        title: &format!("{name}, in {}, with its 95% interval", model.unit),
        legend: (instances.len() > 1).then(|| legend(&instances)),
        x_title: &x_title,
    };
    chart.draw(&captions, &marks)
}

/// A point for each run that has a counterpart of `model`.
fn points<'a>(runs: &'a [Run], model: &Metric) -> Vec<HistoryPoint<'a>> {
    let mut points = Vec::new();
    for (slot, run) in runs.iter().enumerate() {
        if let Some(counterpart) = Counterpart::find(run, model) {
            let position = Position::new(ChartAxis::centre_of_slot(slot), counterpart.mean());
            points.push(HistoryPoint {
                run,
                counterpart,
                position,
            });
        }
    }
    points
}

/// The line through the points of one instance, and their marks.
fn curve(chart: &Chart, points: &[HistoryPoint<'_>], instance_name: &str) -> Markup {
    let own_points = || {
        points
            .iter()
            .filter(|point| instance(point.run) == instance_name)
    };
    html! {
        (chart.line(LineStyle::Solid, own_points().map(|point| point.position)))
        @for point in own_points() { (point.marks(chart)) }
    }
}

impl HistoryPoint<'_> {
    /// In the chart's unit.
    fn interval(&self) -> Option<[f64; 2]> {
        let Counterpart { metric, factor } = self.counterpart;
        Some([metric.ci_low? * factor, metric.ci_high? * factor])
    }

    fn marks(&self, chart: &Chart) -> Markup {
        let metric = self.counterpart.metric;
        let tip = format!(
            "{}: {}",
            self.run.id,
            quantity_or_dash(metric.mean, &metric.unit)
        );
        html! {
            @if let Some([low, high]) = self.interval() {
                (chart.whisker(LineStyle::Faint, self.position.x, low..high))
            }
            (chart.dot(self.position, &tip))
        }
    }
}

/// The run's commit, else its name, else when it started.
fn slot_label(run: &Run) -> String {
    if let Some(commit) = run.commit() {
        return commit.label();
    }
    if let Some(name) = &run.name {
        return name.clone();
    }
    let started = run.started.get(DAY_AND_MINUTE).unwrap_or_default();
    started.replace('T', " ")
}

/// The name of the run's instance, or an empty text if it has none.
fn instance(run: &Run) -> &str {
    instance_name(run).unwrap_or_default()
}
