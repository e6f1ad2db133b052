//! Every iteration of the primary metrics.

use super::Labelled;
use super::chart::{Axis, Chart};
use super::parts::colour;
use crate::present::view;
use crate::record::Metric;
use crate::support::units;
use maud::{Markup, html};

const MOST_CHARTS: usize = 60;
const CROWD: usize = 3_000;
const KEY: &str = "A dot is one iteration, and a dash the mean of one repetition. The band is the 95% interval of the mean. Red repetitions are left out.";

/// One run's metric, with what converts it to the chart's unit.
struct Column<'a> {
    label: &'a str,
    metric: &'a Metric,
    factor: f64,
}

fn primary<'a>((_, stored): &Labelled<'a>) -> impl Iterator<Item = &'a Metric> + use<'a> {
    stored.run.metrics.iter().filter(|metric| metric.primary)
}

/// A chart for each metric, with the runs side by side.
pub(crate) fn charts(runs: &[Labelled<'_>]) -> Markup {
    let mut groups: Vec<Vec<Column<'_>>> = Vec::new();
    let by_test = runs.iter().any(|run| {
        primary(run)
            .any(|metric| Some(&metric.test) != primary(run).next().map(|first| &first.test))
    });
    for (label, metric) in runs
        .iter()
        .flat_map(|run| primary(run).map(|metric| (run.0, metric)))
    {
        let fitting = groups.iter_mut().take(MOST_CHARTS).find_map(|group| {
            let first = group[0].metric;
            let is_same = first.name == metric.name
                && (!by_test || first.test == metric.test)
                && group.iter().all(|one| !std::ptr::eq(one.label, label));
            Some((
                units::factor(&metric.unit, &first.unit).filter(|_| is_same)?,
                group,
            ))
        });
        match fitting {
            Some((factor, group)) => group.push(Column {
                label,
                metric,
                factor,
            }),
            None => groups.push(vec![Column {
                label,
                metric,
                factor: 1.0,
            }]),
        }
    }
    let (_, names) = view::run::labels(groups.iter().map(|group| {
        (
            group[0].metric.test.as_deref().filter(|_| by_test),
            group[0].metric.name.as_str(),
        )
    }));
    html! {
        @if !groups.is_empty() { p.note { (KEY) } }
        @for (group, name) in groups.iter().zip(names).take(MOST_CHARTS) { (chart(&name, group)) }
        @if groups.len() > MOST_CHARTS { p.note { "Only the first " (MOST_CHARTS) " metrics are plotted." } }
    }
}

/// Points of a sweep differ too much for one scale, so they come a few at a time, folded.
pub(crate) fn of_points(runs: &[Labelled<'_>]) -> Markup {
    html! {
        @for (index, some) in runs.chunks(4).take(MOST_CHARTS).enumerate() {
            details open[index == 0] {
                summary { (crate::support::text::printable(&some.iter().map(|(label, _)| *label).collect::<Vec<_>>().join(" · "))) }
                (charts(some))
            }
        }
        @if runs.len() > 4 * MOST_CHARTS { p.note { "Only the first " (4 * MOST_CHARTS) " points are plotted." } }
    }
}

fn chart(name: &str, columns: &[Column<'_>]) -> Markup {
    let values = columns.iter().flat_map(|Column { metric, factor, .. }| {
        metric
            .samples
            .iter()
            .flatten()
            .chain(metric.means.iter().flatten())
            .chain(&metric.ci_low)
            .chain(&metric.ci_high)
            .map(move |value| value * factor)
    });
    let labels = columns
        .iter()
        .zip(0u32..)
        .map(|(column, index)| (f64::from(index) + 0.5, column.label.to_owned()));
    let chart = Chart {
        x: Axis::labelled(columns.len() as f64, labels.collect()),
        y: Axis::around(values.clone()),
    };
    let is_crowd = values.count() > CROWD;
    let marks = html! { @for (index, column) in columns.iter().enumerate() { g class=(colour(index)) { (marks(&chart, index as f64, column, is_crowd)) } } };
    let unit = &columns[0].metric.unit;
    chart.draw(
        &if unit.is_empty() {
            name.into()
        } else {
            format!("{name}, in {unit}")
        },
        html! {},
        "repetitions, in the order they ran",
        marks,
    )
}

fn marks(
    chart: &Chart,
    left: f64,
    Column { metric, factor, .. }: &Column<'_>,
    is_crowd: bool,
) -> Markup {
    let slot = 0.9 / metric.means.len() as f64;
    let x =
        |repetition: usize, part: f64| left + 0.05 + slot * (repetition as f64 + 0.15 + 0.7 * part);
    let interval = metric
        .ci_low
        .zip(metric.ci_high)
        .map(|(low, high)| (low * factor, high * factor));
    let plot = |is_counted: bool| {
        let repetitions = || {
            metric
                .means
                .iter()
                .zip(&metric.samples)
                .enumerate()
                .filter(move |(index, _)| metric.counted.binary_search(index).is_ok() == is_counted)
        };
        let samples = repetitions().flat_map(|(repetition, (_, samples))| {
            samples.iter().enumerate().map(move |(index, value)| {
                (
                    x(repetition, (index as f64 + 0.5) / samples.len() as f64),
                    value * factor,
                )
            })
        });
        html! {
            (chart.samples(samples, &mut is_crowd.then(Default::default)))
            // With many repetitions, a dash would only hide its one dot.
            @for (repetition, (mean, samples)) in repetitions() {
                @if let Some(mean) = mean.filter(|_| metric.means.len() <= 200 || samples.is_empty()) {
                    (chart.line("", [0.0, 1.0].map(|part| (x(repetition, part), mean * factor))))
                }
            }
        }
    };
    html! {
        @if interval.is_some() { (chart.band("", (left + 0.05, left + 0.95), interval, &view::Cell::quantity(metric.mean, &metric.unit).text)) }
        (plot(true))
        g."left-out" { (plot(false)) }
    }
}
