//! Clocks and temperature over time, with throttled repetitions marked.

use super::Labelled;
use super::chart::{Axis, Chart};
use super::parts::{colour, legend};
use indexmap::IndexMap;
use maud::{Markup, html};

/// A line is broken between repetitions, when nothing is sampled.
type Lines = IndexMap<String, Vec<Vec<(f64, f64)>>>;

#[derive(Default)]
struct Timeline {
    clocks: Lines,
    heat: Lines,
    throttled: Vec<((f64, f64), String)>,
}

/// Interleaved runs share a stretch of time; others follow one another.
fn timeline(runs: &[Labelled<'_>]) -> Timeline {
    let (mut timeline, mut origin, mut end, mut group) = (Timeline::default(), 0.0, 0.0f64, None);
    for (label, stored) in runs {
        let (run, mut last) = (&stored.run, 0);
        let together = run.interleaving.as_ref().map(|turns| &turns.runs);
        if together.is_none() || together != group {
            origin = end;
        }
        group = together;
        let start_of = |index: usize| Some(origin + run.repetitions.get(index)?.start_s?);
        for sample in stored.folder.sensor_samples() {
            let Some(time) =
                start_of(sample.repetition.wrapping_sub(1)).map(|start| start + sample.seconds)
            else {
                continue;
            };
            let is_new = std::mem::replace(&mut last, sample.repetition) != sample.repetition;
            let add = |lines: &mut Lines, name: &str, value: f64| {
                let pieces = lines.entry(name.into()).or_default();
                match pieces
                    .last_mut()
                    .filter(|_| !is_new || run.repetitions.len() > 500)
                {
                    Some(piece) => piece.push((time, value)),
                    None => pieces.push(vec![(time, value)]),
                }
            };
            sample
                .hz
                .iter()
                .filter_map(|(name, hz)| Some((name, (*hz)?)))
                .for_each(|(name, hz)| add(&mut timeline.clocks, name, hz as f64 / 1e6));
            sample
                .celsius
                .inspect(|celsius| add(&mut timeline.heat, "hottest sensor", *celsius));
            end = end.max(time);
        }
        for (index, repetition) in run
            .repetitions
            .iter()
            .enumerate()
            .filter(|(_, one)| one.throttled)
        {
            let span =
                start_of(index).map(|start| (start, start + repetition.wall_s.unwrap_or_default()));
            timeline.throttled.extend(span.map(|span| {
                (
                    span,
                    format!(
                        "{label}, repetition {}: {}",
                        index + 1,
                        repetition.throttle_reasons.join("; ")
                    ),
                )
            }));
        }
    }
    timeline.throttled.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    timeline
}

pub(crate) fn charts(runs: &[Labelled<'_>]) -> Markup {
    let Timeline {
        clocks,
        heat,
        throttled,
    } = timeline(runs);
    let chart = |title: &str, lines: &Lines, floor: Option<f64>| {
        let points = || lines.values().flatten().flatten();
        let chart = Chart {
            x: Axis::around(points().map(|point| point.0).chain([0.0])),
            y: Axis::around(points().map(|point| point.1).chain(floor)),
        };
        let marks = html! {
            @for (span, why) in &throttled { (chart.band("left-out", *span, None, why)) }
            @if let Some((span, _)) = throttled.first() { (chart.flag(span.0, "throttled")) }
            @for (index, pieces) in lines.values().enumerate() { @for piece in pieces { (chart.line(&colour(index), piece.iter().copied())) } }
        };
        html! { @if !lines.is_empty() { (chart.draw(title, legend(lines.keys()), "seconds", marks)) } }
    };
    html! {
        (chart("Clocks, in MHz", &clocks, Some(0.0)))
        (chart("Temperature, in °C", &heat, None))
        @if !throttled.is_empty() { ul.note { @for (_, why) in throttled.iter().take(20) { li { "Throttled: " (crate::support::text::printable(why)) } } } }
    }
}
