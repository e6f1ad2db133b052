//! Axes, and marks on them, as SVG.

use crate::support::text::{head, printable};
use maud::{Markup, html};
use std::collections::HashSet;

const WIDTH: f64 = 950.0;
const HEIGHT: f64 = 250.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = HEIGHT - 44.0;

pub(crate) struct Axis {
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Holds `values` between round numbers.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values
            .into_iter()
            .filter(|value| value.abs() < 1e300)
            .collect();
        let (low, high) = (
            crate::support::stats::min(&values).unwrap_or(0.0),
            crate::support::stats::max(&values).unwrap_or(1.0),
        );
        let margin = if high - low > 1e-9 * high.abs() {
            0.0
        } else {
            (0.05 * high.abs()).max(1e-9)
        };
        let rough = (high - low + 2.0 * margin) / 7.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = power
            * [1.0, 2.0, 5.0]
                .into_iter()
                .find(|size| power * size >= rough)
                .unwrap_or(10.0);
        let (first, last) = (
            ((low - margin) / step).floor(),
            ((high + margin) / step).ceil(),
        );
        let decimals = (-step.log10().floor()).clamp(0.0, 12.0) as usize;
        let show = |value: f64| {
            if value.abs() < 1e8 {
                format!("{value:.decimals$}")
            } else {
                format!("{value:.2e}")
            }
        };
        let ticks = (0..=(last - first).min(20.0) as usize)
            .map(|index| (first + index as f64) * step + 0.0);
        Self {
            low: first * step,
            high: last * step,
            ticks: ticks.map(|value| (value, show(value))).collect(),
        }
    }

    /// From 0 to `length`, with a label at each of these places, as far as there is room.
    pub(crate) fn labelled(length: f64, labels: Vec<(f64, String)>) -> Self {
        let every = labels.len().div_ceil(12).max(1);
        let room = 120 / labels.len().div_ceil(every).max(1);
        let shorten = |text: String| {
            if text.len() > room {
                format!("{}…", head(&text, room - 1))
            } else {
                text
            }
        };
        Self {
            low: 0.0,
            high: length,
            ticks: labels
                .into_iter()
                .step_by(every)
                .map(|(place, text)| (place, shorten(text)))
                .collect(),
        }
    }

    fn scale(&self, value: f64, from: f64, to: f64) -> f64 {
        let part = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        ((from + (to - from) * if part.is_nan() { 0.0 } else { part }) * 10.0).round() / 10.0
    }
}

pub(crate) struct Chart {
    pub x: Axis,
    pub y: Axis,
}

impl Chart {
    fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x.scale(x, LEFT, RIGHT), self.y.scale(y, BOTTOM, TOP))
    }

    pub(crate) fn draw(&self, title: &str, legend: Markup, x_title: &str, marks: Markup) -> Markup {
        html! {
            figure {
                figcaption { (printable(title)) }
                (legend)
                div.scroll { svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label=(printable(title)) {
                    @for (value, label) in &self.y.ticks {
                        @let y = self.y.scale(*value, BOTTOM, TOP);
                        line.grid x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                        text x=(LEFT - 8.0) y=(y + 4.0) text-anchor="end" { (label) }
                    }
                    @for (value, label) in &self.x.ticks {
                        text x=(self.x.scale(*value, LEFT, RIGHT)) y=(BOTTOM + 18.0) text-anchor="middle" { (printable(label)) }
                    }
                    text x=((LEFT + RIGHT) / 2.0) y=(HEIGHT - 6.0) text-anchor="middle" { (printable(x_title)) }
                    (marks)
                } }
            }
        }
    }

    pub(crate) fn line(&self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Markup {
        let mut points: Vec<(f64, f64)> = points.into_iter().map(|point| self.at(point)).collect();
        if points.len() > 4_000 {
            // The extremes of each column of pixels keep every dip visible.
            let extremes = |column: &[(f64, f64)]| {
                [f64::min, f64::max].map(|pick| {
                    (
                        column[0].0,
                        column.iter().map(|point| point.1).fold(column[0].1, pick),
                    )
                })
            };
            points = points
                .chunk_by(|a, b| a.0.floor() == b.0.floor())
                .flat_map(extremes)
                .collect();
        }
        let points: Vec<String> = points.iter().map(|(x, y)| format!("{x},{y}")).collect();
        html! { polyline class={ "line " (class) } points=(points.join(" ")) {} }
    }

    pub(crate) fn dot(&self, class: &str, point: (f64, f64), tip: &str) -> Markup {
        let (x, y) = self.at(point);
        html! { circle class=(class) cx=(x) cy=(y) r="4" { title { (printable(tip)) } } }
    }

    /// Of a crowd, those that would be hidden behind one already `drawn` are skipped.
    pub(crate) fn samples(
        &self,
        points: impl Iterator<Item = (f64, f64)>,
        drawn: &mut Option<HashSet<(i32, i32)>>,
    ) -> Markup {
        let is_seen = |(x, y): &(f64, f64)| {
            drawn
                .as_mut()
                .is_none_or(|drawn| drawn.insert(((x / 2.0) as i32, (y / 2.0) as i32)))
        };
        html! { @for (x, y) in points.map(|point| self.at(point)).filter(is_seen) { circle.sample cx=(x) cy=(y) r="2.5" {} } }
    }

    /// `ys` of `None` is the whole height.
    pub(crate) fn band(
        &self,
        class: &str,
        (x1, x2): (f64, f64),
        ys: Option<(f64, f64)>,
        tip: &str,
    ) -> Markup {
        let (y1, y2) = ys.unwrap_or((self.y.low, self.y.high));
        let ((left, bottom), (right, top)) = (self.at((x1, y1)), self.at((x2, y2)));
        let [width, height] =
            [right - left, bottom - top].map(|length| format!("{:.1}", length.max(1.0)));
        html! { rect class={ "band " (class) } x=(left) y=(top) width=(width) height=(height) { title { (printable(tip)) } } }
    }

    /// Above the plot.
    pub(crate) fn flag(&self, x: f64, text: &str) -> Markup {
        html! { text."left-out" x=(self.x.scale(x, LEFT, RIGHT - 50.0)) y=(TOP - 5.0) { (text) } }
    }
}
