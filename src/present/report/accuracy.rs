//! A sweep's figures against the errors of their outputs.

use super::chart::{Captions, Chart, ChartAxis, Position, in_colour};
use super::page::legend;
use crate::analysis::ranking::{RankedPoint, Ranking};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::sweep::label;
use crate::record::show_error;
use crate::support::units::display::quantity;
use maud::{Markup, html};

/// The vertical axis reaches this many times the largest mean.
const HEADROOM: f64 = 1.1;
/// More points than this are named only when the pointer rests on them.
const MAX_IN_LEGEND: usize = super::page::COLOURS;

/// A point that is right, with its figure and the largest error of its outputs.
struct Dot {
    name: String,
    mean: f64,
    error: f64,
}

/// A chart for each workload whose points differ in their errors. A wrong point is in none.
pub(super) fn charts(ranking: &Ranking) -> Markup {
    html! {
        @for placings in ranking.by_workload(|point| point.metric.as_ref()) {
            @let dots: Vec<Dot> = placings.iter().filter_map(|placing| dot(&ranking.points[placing.index], ranking)).collect();
            @if dots.len() > 1 && dots.iter().any(|dot| dot.error > 0.0) {
                @let figure = placings[0].figure;
                (chart(&dots, short_metric_name(&figure.name), &figure.unit))
            }
        }
    }
}

fn dot(ranked: &RankedPoint, ranking: &Ranking) -> Option<Dot> {
    Some(Dot {
        name: label(&ranked.point, &ranking.axes),
        mean: ranked.metric.as_ref()?.mean,
        error: ranked.outputs.worst()?.max_error?,
    })
}

fn chart(dots: &[Dot], metric: &str, unit: &str) -> Markup {
    let scale = ErrorScale::of(dots);
    let heights = dots.iter().map(|dot| dot.mean * HEADROOM);
    let chart = Chart {
        x: scale.axis(),
        y: ChartAxis::around(heights.chain([0.0])),
    };
    let are_named = dots.len() <= MAX_IN_LEGEND;
    let marks = html! {
        @for (index, dot) in dots.iter().enumerate() {
            @let tip = format!("{}: {}, error {}", dot.name, quantity(dot.mean, unit), show_error(dot.error));
            @let place = Position::new(scale.place(dot.error), dot.mean);
            (in_colour(if are_named { index } else { 0 }, &chart.dot(place, &tip)))
        }
    };
    let captions = Captions {
        title: &format!("{metric}, in {unit}, against the error of the output"),
        legend: are_named.then(|| legend(dots.iter().map(|dot| &dot.name))),
        x_title: "largest error",
    };
    chart.draw(&captions, &marks)
}

/// A slot for no error, and then one for each power of ten.
struct ErrorScale {
    lowest_power: f64,
    highest_power: f64,
}

impl ErrorScale {
    fn of(dots: &[Dot]) -> Self {
        let powers = || {
            dots.iter()
                .filter(|dot| dot.error > 0.0)
                .map(|dot| dot.error.log10())
        };
        Self {
            lowest_power: powers().fold(f64::INFINITY, f64::min).floor(),
            highest_power: powers().fold(f64::NEG_INFINITY, f64::max).ceil(),
        }
    }

    fn axis(&self) -> ChartAxis {
        let powers = std::iter::successors(Some(self.lowest_power), |power| Some(power + 1.0));
        let powers = powers.take_while(|power| *power <= self.highest_power);
        let errors = [0.0]
            .into_iter()
            .chain(powers.map(|power| 10_f64.powf(power)));
        ChartAxis::of_slots(errors.map(show_error).collect())
    }

    fn place(&self, error: f64) -> f64 {
        if error > 0.0 {
            ChartAxis::centre_of_slot(1) + error.log10() - self.lowest_power
        } else {
            ChartAxis::centre_of_slot(0)
        }
    }
}
