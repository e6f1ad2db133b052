//! A sweep's figures along one of its axes.

use super::chart::{Axis, Chart};
use super::parts::{COLOURS, colour, legend};
use crate::analysis::ranking::{Figure, Ranking};
use crate::analysis::series::short_name;
use crate::present::view::{quantity, sweep};
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

const MOST_CHARTS: usize = 24;

pub(crate) fn charts(ranking: &Ranking) -> Markup {
    let values = |axis: &String| {
        ranking
            .points
            .iter()
            .filter_map(|point| point.point.settings.get(axis))
            .collect::<IndexSet<_>>()
    };
    let is_numeric = |axis: &String| {
        values(axis)
            .iter()
            .all(|value| sweep::magnitude(value).is_some())
    };
    let Some(along) = ranking
        .axes
        .iter()
        .max_by_key(|axis| (*axis != "instance", is_numeric(axis), values(axis).len()))
    else {
        return html! {};
    };
    let along = Along {
        axis: along,
        values: values(along),
        is_numeric: is_numeric(along),
    };
    html! {
        (along.charts(ranking, ranking.order(|point| point.metric.as_ref())))
        @for rail in ranking.rails() { (along.charts(ranking, ranking.order(|point| sweep::energy(point, rail)))) }
    }
}

struct Along<'a> {
    axis: &'a str,
    values: IndexSet<&'a String>,
    is_numeric: bool,
}

impl Along<'_> {
    /// A curve for each combination of the other axes.
    fn charts(&self, ranking: &Ranking, mut figures: Vec<(usize, &Figure)>) -> Markup {
        let others: Vec<&String> = ranking
            .axes
            .iter()
            .filter(|axis| *axis != self.axis)
            .collect();
        let mut curves: IndexMap<String, Vec<(&String, &Figure)>> = IndexMap::new();
        figures.sort_by_key(|(index, _)| *index);
        for (index, figure) in figures {
            let point = &ranking.points[index].point;
            let name = if others.is_empty() {
                String::new()
            } else {
                sweep::label(point, &others)
            };
            curves
                .entry(name)
                .or_default()
                .extend(point.settings.get(self.axis).map(|value| (value, figure)));
        }
        let curves = Vec::from_iter(curves);
        html! { @for some in curves.chunks(COLOURS).take(MOST_CHARTS) { (self.chart(some)) } }
    }

    fn chart(&self, curves: &[(String, Vec<(&String, &Figure)>)]) -> Markup {
        let figures = || {
            curves
                .iter()
                .flat_map(|(_, points)| points)
                .map(|(_, figure)| *figure)
        };
        let Some(first) = figures().next() else {
            return html! {};
        };
        let place = |value: &String| self.values.get_index_of(&value).unwrap_or_default() as f64;
        let x = match self.is_numeric {
            true => Axis::around(
                self.values
                    .iter()
                    .filter_map(|value| sweep::magnitude(value)),
            ),
            false => Axis::labelled(
                self.values.len() as f64,
                self.values
                    .iter()
                    .map(|value| (place(value) + 0.5, value.to_string()))
                    .collect(),
            ),
        };
        let chart = Chart {
            x,
            y: Axis::around(
                figures()
                    .map(|figure| figure.mean)
                    .chain(figures().map(|figure| figure.mean * 1.1))
                    .chain([0.0]),
            ),
        };
        let width = 0.7 / curves.len() as f64;
        let curve = |index: usize, points: &[(&String, &Figure)]| {
            let x = |value: &String| {
                sweep::magnitude(value)
                    .filter(|_| self.is_numeric)
                    .unwrap_or(place(value) + 0.15 + width * (index as f64 + 0.5))
            };
            let mut line: Vec<(f64, f64)> = points
                .iter()
                .map(|(value, figure)| (x(value), figure.mean))
                .collect();
            line.sort_by(|a, b| a.0.total_cmp(&b.0));
            html! {
                @if self.is_numeric { (chart.line("", line)) }
                @for (value, figure) in points {
                    @let (x, tip) = (x(value), format!("{value}: {}", quantity(figure.mean, &figure.unit)));
                    @if !self.is_numeric { (chart.band("bar", (x - 0.45 * width, x + 0.45 * width), Some((figure.mean.min(0.0), figure.mean.max(0.0))), &tip)) }
                    @if let Some((low, high)) = figure.ci_low.zip(figure.ci_high) { (chart.line("", [(x, low), (x, high)])) }
                    (chart.dot("", (x, figure.mean), &tip))
                }
            }
        };
        let marks = html! { @for (index, (_, points)) in curves.iter().enumerate() { g class=(colour(index)) { (curve(index, points)) } } };
        let names = if curves[0].0.is_empty() {
            html! {}
        } else {
            legend(curves.iter().map(|(name, _)| name))
        };
        let unit = if self.is_numeric && self.axis.ends_with("_freq") {
            ", in MHz"
        } else {
            ""
        };
        let title = format!(
            "{}, in {}, with its 95% interval",
            short_name(&first.name),
            first.unit
        );
        chart.draw(
            &title,
            names,
            &format!("{}{unit}", sweep::axis_title(self.axis)),
            marks,
        )
    }
}
