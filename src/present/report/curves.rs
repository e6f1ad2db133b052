//! Charts of a sweep's figures along one of its axes.

use super::chart::{BandStyle, Captions, Chart, ChartAxis, LineStyle, Position, in_colour};
use super::page::{COLOURS, legend};
use crate::analysis::ranking::{Placing, PointFigure, Ranking};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::sweep::{axis_title, label, magnitude};
use crate::record::{PROGRAM_AXIS, Point};
use crate::support::units::display::quantity;
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

/// How many charts are drawn for one metric.
const MAX_CHARTS: usize = 24;
/// The vertical axis reaches this many times the largest mean.
const HEADROOM: f64 = 1.1;
/// The bars of one setting take this part of its slot. On each side is a margin.
const SLOT_MARGIN: f64 = 0.15;
const SLOT_FILL: f64 = 0.7;
/// Half a bar's width, as a part of its share of the slot.
const HALF_BAR: f64 = 0.45;
/// How the name of an axis of clock frequencies ends.
const CLOCK_AXIS_SUFFIX: &str = "_freq";

/// An axis of the sweep, as the horizontal axis of its charts.
struct SweptAxis<'a> {
    name: &'a str,
    /// The settings that points have on it.
    settings: IndexSet<&'a str>,
    /// Whether they are all numbers. Numbers give lines, and words give bars.
    is_numeric: bool,
}

/// The points that share their settings on all the other axes.
struct Curve<'a> {
    /// Those settings. Empty if there are no other axes.
    name: String,
    points: Vec<CurvePoint<'a>>,
}

/// A point's setting on the swept axis, and its figure.
struct CurvePoint<'a> {
    setting: &'a str,
    figure: &'a PointFigure,
}

/// Charts of the metric that ranks the sweep, then of each rail's energy.
pub(super) fn charts(ranking: &Ranking) -> Markup {
    let Some(axis) = SweptAxis::most_telling(ranking) else {
        return html! {};
    };
    html! {
        @for placings in ranking.to_plot(|point| point.metric.as_ref()) {
            (axis.charts(ranking, placings))
        }
        @for rail in ranking.rails() {
            @for placings in ranking.to_plot(|point| point.energy_of(rail)) {
                (axis.charts(ranking, placings))
            }
        }
    }
}

impl<'a> SweptAxis<'a> {
    /// The axis to plot along. It prefers any axis to those that take turns, then an axis of
    /// numbers, then the one with most settings.
    fn most_telling(ranking: &'a Ranking) -> Option<Self> {
        let axes = ranking
            .axes
            .iter()
            .filter(|name| *name != PROGRAM_AXIS)
            .map(|name| Self::new(ranking, name));
        axes.max_by_key(|axis| {
            (
                !Point::takes_turns_on(axis.name),
                axis.is_numeric,
                axis.settings.len(),
            )
        })
    }

    fn new(ranking: &'a Ranking, name: &'a str) -> Self {
        let settings: IndexSet<&str> = ranking
            .points
            .iter()
            .filter_map(|ranked| ranked.point.settings.get(name))
            .map(String::as_str)
            .collect();
        let is_numeric = settings.iter().all(|setting| magnitude(setting).is_some());
        Self {
            name,
            settings,
            is_numeric,
        }
    }

    /// As many charts as it takes for each curve in one to have a colour of its own.
    fn charts(&self, ranking: &Ranking, placings: Vec<Placing<'_>>) -> Markup {
        let curves = self.curves(ranking, placings);
        html! {
            @for curves in curves.chunks(COLOURS).take(MAX_CHARTS) { (self.chart(curves)) }
        }
    }

    /// A curve for each combination of settings on the other axes, in the sweep's order.
    fn curves<'p>(&self, ranking: &Ranking, placings: Vec<Placing<'p>>) -> Vec<Curve<'p>> {
        let other_axes: Vec<&String> = ranking
            .axes
            .iter()
            .filter(|axis| *axis != self.name)
            .collect();

        let mut points_by_name: IndexMap<String, Vec<CurvePoint<'p>>> = IndexMap::new();
        for Placing { point, figure, .. } in placings {
            let name = if other_axes.is_empty() {
                String::new()
            } else {
                label(point, &other_axes)
            };
            let points = points_by_name.entry(name).or_default();
            if let Some(setting) = point.settings.get(self.name) {
                points.push(CurvePoint { setting, figure });
            }
        }
        points_by_name
            .into_iter()
            .map(|(name, points)| Curve { name, points })
            .collect()
    }

    fn chart(&self, curves: &[Curve<'_>]) -> Markup {
        let figures = || {
            curves
                .iter()
                .flat_map(|curve| &curve.points)
                .map(|point| point.figure)
        };
        let Some(first) = figures().next() else {
            return html! {};
        };
        let heights = figures().flat_map(|figure| [figure.mean, figure.mean * HEADROOM]);
        let interval_ends = figures().flat_map(|figure| [figure.ci_low, figure.ci_high]);
        let chart = Chart {
            x: self.chart_axis(),
            y: ChartAxis::around(heights.chain(interval_ends.flatten()).chain([0.0])),
        };

        let marks = html! {
            @for (series, curve) in curves.iter().enumerate() {
                @if self.is_numeric {
                    (in_colour(series, &line(&chart, curve)))
                } @else {
                    (in_colour(series, &self.bars(&chart, curve, series, curves.len())))
                }
            }
        };

        let metric = short_metric_name(&first.name);
        let are_named = !curves[0].name.is_empty();
        let captions = Captions {
            title: &format!("{metric}, in {}, with its 95% interval", first.unit),
            legend: are_named.then(|| legend(curves.iter().map(|curve| &curve.name))),
            x_title: &self.title(),
        };
        chart.draw(&captions, &marks)
    }

    fn chart_axis(&self) -> ChartAxis {
        let settings = self.settings.iter().copied();
        if self.is_numeric {
            ChartAxis::around(settings.filter_map(magnitude))
        } else {
            ChartAxis::of_slots(settings.map(String::from).collect())
        }
    }

    fn title(&self) -> String {
        let title = axis_title(self.name);
        if self.is_numeric && self.name.ends_with(CLOCK_AXIS_SUFFIX) {
            return format!("{title}, in MHz");
        }
        title.into()
    }

    /// A bar in each setting's slot, where it stands as number `series` of `series_count`.
    fn bars(&self, chart: &Chart, curve: &Curve<'_>, series: usize, series_count: usize) -> Markup {
        let width = SLOT_FILL / series_count as f64;
        html! {
            @for point in &curve.points {
                @let slot = self.settings.get_index_of(point.setting).unwrap_or_default();
                @let x = slot as f64 + SLOT_MARGIN + width * (series as f64 + 0.5);
                (point.bar(chart, x, HALF_BAR * width))
                (point.dot_with_interval(chart, x))
            }
        }
    }
}

/// A line through the points of a curve whose settings are numbers.
fn line(chart: &Chart, curve: &Curve<'_>) -> Markup {
    let x_of = |point: &CurvePoint<'_>| magnitude(point.setting).unwrap_or_default();
    let mut left_to_right: Vec<Position> = curve
        .points
        .iter()
        .map(|point| Position::new(x_of(point), point.figure.mean))
        .collect();
    left_to_right.sort_by(|a, b| a.x.total_cmp(&b.x));

    html! {
        (chart.line(LineStyle::Solid, left_to_right))
        @for point in &curve.points { (point.dot_with_interval(chart, x_of(point))) }
    }
}

impl CurvePoint<'_> {
    /// A bar centred on `x`, from zero to the mean, which may be negative.
    fn bar(&self, chart: &Chart, x: f64, half_width: f64) -> Markup {
        let mean = self.figure.mean;
        let xs = x - half_width..x + half_width;
        let ys = mean.min(0.0)..mean.max(0.0);
        chart.band(BandStyle::Bar, xs, ys, &self.tip())
    }

    fn dot_with_interval(&self, chart: &Chart, x: f64) -> Markup {
        let figure = self.figure;
        html! {
            @if let Some((low, high)) = figure.ci_low.zip(figure.ci_high) {
                (chart.whisker(LineStyle::Solid, x, low..high))
            }
            (chart.dot(Position::new(x, figure.mean), &self.tip()))
        }
    }

    fn tip(&self) -> String {
        format!(
            "{}: {}",
            self.setting,
            quantity(self.figure.mean, &self.figure.unit)
        )
    }
}
