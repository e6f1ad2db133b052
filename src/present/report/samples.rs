//! Charts of every iteration of the primary metrics.
//!
//! Each run has a slot on a chart's horizontal axis, in which its repetitions stand side by side.

use super::LabelledRun;
use super::chart::{
    BandStyle, Captions, Chart, ChartAxis, LineStyle, Overlaps, Position, in_colour,
};
use crate::present::view::{MetricLabels, quantity_or_dash};
use crate::record::{Metric, Run};
use crate::support::text::printable;
use crate::support::units;
use maud::{Markup, html};

const MAX_CHARTS: usize = 60;
/// Points of a sweep differ too much for one scale, so they come this many at a time, each batch in
/// a fold: a part of the page that the reader can open and close.
const POINTS_PER_FOLD: usize = 4;
const MAX_POINTS: usize = POINTS_PER_FOLD * MAX_CHARTS;
/// In a chart with more values than this, samples that hide each other are drawn once.
const MAX_VALUES_WITH_OVERLAPS: usize = 3_000;
/// With more repetitions than this, a dash would only hide its dots.
const MAX_REPETITIONS_WITH_DASHES: usize = 200;

/// A run's repetitions take this part of its slot. On each side is a margin.
const SLOT_MARGIN: f64 = 0.05;
const SLOT_FILL: f64 = 0.9;
/// A repetition's iterations take this part of its share of the slot.
const REPETITION_MARGIN: f64 = 0.15;
const REPETITION_FILL: f64 = 0.7;

const KEY: &str = "A dot is one iteration, and a dash the mean of one repetition. \
    The band is the 95% interval of the mean. Red repetitions are left out.";

/// One run's metric in a chart.
struct Strip<'a> {
    /// The run's index among those that are plotted.
    run: usize,
    label: &'a str,
    metric: &'a Metric,
    /// Converts its figures to the chart's unit.
    factor: f64,
}

/// The strips of one chart. The first gives it its name and unit.
struct StripGroup<'a> {
    /// The test that the metrics belong to. `None` also if no run has several tests.
    test: Option<&'a str>,
    first: &'a Metric,
    strips: Vec<Strip<'a>>,
}

/// The charts of a sweep's runs, a few runs in each fold. Only the first fold is open.
pub(super) fn folded_charts(runs: &[LabelledRun<'_>]) -> Markup {
    html! {
        @for (index, fold) in runs.chunks(POINTS_PER_FOLD).take(MAX_CHARTS).enumerate() {
            @let labels: Vec<&str> = fold.iter().map(|run| run.label).collect();
            @let is_first = index == 0;
            details open[is_first] {
                summary { (printable(&labels.join(" · "))) }
                (charts(fold))
            }
        }
        @if runs.len() > MAX_POINTS {
            p.note { "Only the first " (MAX_POINTS) " points are plotted." }
        }
    }
}

/// A chart for each metric, with the runs side by side.
pub(super) fn charts(runs: &[LabelledRun<'_>]) -> Markup {
    let groups = group_by_metric(runs);
    let names = MetricLabels::new(
        groups
            .iter()
            .map(|group| (group.test, group.first.name.as_str())),
    );
    html! {
        @if !groups.is_empty() {
            p.note { (KEY) }
        }
        @for (group, name) in groups.iter().zip(&names.labels).take(MAX_CHARTS) {
            (group.chart(name))
        }
        @if groups.len() > MAX_CHARTS {
            p.note { "Only the first " (MAX_CHARTS) " metrics are plotted." }
        }
    }
}

fn group_by_metric<'a>(runs: &[LabelledRun<'a>]) -> Vec<StripGroup<'a>> {
    // Where each run has one test, the tests share their charts whatever they are called.
    let tests_matter = runs.iter().any(|run| has_several_tests(&run.stored.run));

    let mut groups: Vec<StripGroup<'a>> = Vec::new();
    for (run, &LabelledRun { label, stored }) in runs.iter().enumerate() {
        for metric in primary_metrics(&stored.run) {
            let test = if tests_matter {
                metric.test.as_deref()
            } else {
                None
            };
            add_to_its_group(
                &mut groups,
                test,
                Strip {
                    run,
                    label,
                    metric,
                    factor: 1.0,
                },
            );
        }
    }
    groups
}

/// Adds `strip` to the first group of its metric that lacks its run, or else starts a new group.
fn add_to_its_group<'a>(groups: &mut Vec<StripGroup<'a>>, test: Option<&'a str>, strip: Strip<'a>) {
    // Later groups are never drawn, so they need not be searched.
    for group in groups.iter_mut().take(MAX_CHARTS) {
        let is_same_metric = group.test == test && group.first.name == strip.metric.name;
        if is_same_metric
            && !group.has_run(strip.run)
            && let Some(factor) = units::factor(&strip.metric.unit, &group.first.unit)
        {
            group.strips.push(Strip { factor, ..strip });
            return;
        }
    }
    groups.push(StripGroup {
        test,
        first: strip.metric,
        strips: vec![strip],
    });
}

/// All the primary metrics. Unlike `Run::primary_metrics`, it includes those with no mean: their
/// samples are worth seeing even if no repetition counts.
fn primary_metrics(run: &Run) -> impl Iterator<Item = &Metric> {
    run.metrics.iter().filter(|metric| metric.primary)
}

fn has_several_tests(run: &Run) -> bool {
    let mut tests = primary_metrics(run).map(|metric| &metric.test);
    let first = tests.next();
    tests.any(|test| Some(test) != first)
}

impl StripGroup<'_> {
    fn has_run(&self, run: usize) -> bool {
        self.strips.iter().any(|strip| strip.run == run)
    }

    fn chart(&self, name: &str) -> Markup {
        let values = || self.strips.iter().flat_map(Strip::values);
        let labels = self.strips.iter().map(|strip| strip.label.into());
        let chart = Chart {
            x: ChartAxis::of_slots(labels.collect()),
            y: ChartAxis::around(values()),
        };

        let overlaps = if values().count() > MAX_VALUES_WITH_OVERLAPS {
            Overlaps::Skipped
        } else {
            Overlaps::Drawn
        };
        let marks = html! {
            @for (slot, strip) in self.strips.iter().enumerate() {
                (in_colour(slot, &strip.marks(&chart, slot, overlaps)))
            }
        };

        let title = match self.first.unit.as_str() {
            "" => name.into(),
            unit => format!("{name}, in {unit}"),
        };
        let captions = Captions {
            title: &title,
            legend: None,
            x_title: "repetitions, in the order they ran",
        };
        chart.draw(&captions, &marks)
    }
}

impl Strip<'_> {
    /// All that is plotted, in the chart's unit.
    fn values(&self) -> impl Iterator<Item = f64> {
        let metric = self.metric;
        let samples = metric.samples.iter().flat_map(|samples| samples.iter());
        let means = metric.means.iter().flatten();
        let interval = metric.ci_low.iter().chain(&metric.ci_high);
        samples
            .chain(means)
            .chain(interval)
            .map(|value| value * self.factor)
    }

    fn marks(&self, chart: &Chart, slot: usize, overlaps: Overlaps) -> Markup {
        let metric = self.metric;
        let repetitions = 0..metric.means.len().min(metric.samples.len());
        let (counted, left_out): (Vec<usize>, Vec<usize>) =
            repetitions.partition(|index| metric.counted.binary_search(index).is_ok());

        html! {
            @if let Some(band) = self.interval_band(chart, slot) { (band) }
            (self.dots(chart, slot, &counted, overlaps))
            (self.dashes(chart, slot, &counted))
            g."left-out" {
                (self.dots(chart, slot, &left_out, overlaps))
                (self.dashes(chart, slot, &left_out))
            }
        }
    }

    fn interval_band(&self, chart: &Chart, slot: usize) -> Option<Markup> {
        let metric = self.metric;
        let xs = slot as f64 + SLOT_MARGIN..slot as f64 + (1.0 - SLOT_MARGIN);
        let ys = metric.ci_low? * self.factor..metric.ci_high? * self.factor;
        let tip = quantity_or_dash(metric.mean, &metric.unit);
        Some(chart.band(BandStyle::Interval, xs, ys, &tip))
    }

    /// A dot for each iteration of `repetitions`.
    fn dots(
        &self,
        chart: &Chart,
        slot: usize,
        repetitions: &[usize],
        overlaps: Overlaps,
    ) -> Markup {
        let points = repetitions.iter().flat_map(|&repetition| {
            let samples = &self.metric.samples[repetition];
            samples.iter().enumerate().map(move |(iteration, &value)| {
                let progress = (iteration as f64 + 0.5) / samples.len() as f64;
                self.position(slot, repetition, progress, value)
            })
        });
        chart.samples(points, overlaps)
    }

    /// A dash for the mean of each of `repetitions`.
    fn dashes(&self, chart: &Chart, slot: usize, repetitions: &[usize]) -> Markup {
        html! {
            @for &repetition in repetitions {
                @if let Some(mean) = self.mean_to_dash(repetition) {
                    @let start = self.position(slot, repetition, 0.0, mean);
                    @let end = self.position(slot, repetition, 1.0, mean);
                    (chart.line(LineStyle::Solid, [start, end]))
                }
            }
        }
    }

    /// The repetition's mean, unless its dash would only hide its dots.
    fn mean_to_dash(&self, repetition: usize) -> Option<f64> {
        let has_dots = !self.metric.samples[repetition].is_empty();
        if has_dots && self.metric.means.len() > MAX_REPETITIONS_WITH_DASHES {
            return None;
        }
        self.metric.means[repetition]
    }

    /// Where `value` is plotted. `progress` runs from 0 to 1 through the repetition.
    fn position(&self, slot: usize, repetition: usize, progress: f64, value: f64) -> Position {
        let repetition_width = SLOT_FILL / self.metric.means.len() as f64;
        let widths = repetition as f64 + REPETITION_MARGIN + REPETITION_FILL * progress;
        Position {
            x: slot as f64 + SLOT_MARGIN + repetition_width * widths,
            y: value * self.factor,
        }
    }
}
