//! Charts of the clocks and the temperature over time, with throttled repetitions marked.

use super::LabelledRun;
use super::chart::{BandStyle, Captions, Chart, ChartAxis, LineStyle, Position};
use super::page::legend;
use crate::analysis::circumstances::sample_repetition_start_s;
use crate::record::{SensorSample, StoredRun};
use crate::support::text::printable;
use indexmap::IndexMap;
use maud::{Markup, html};
use std::ops::Range;

/// How many throttled repetitions are explained under the charts.
const MAX_THROTTLING_NOTES: usize = 20;
/// A run with more repetitions than this is drawn without the gaps between them.
const MAX_REPETITIONS_WITH_GAPS: usize = 500;
const HZ_PER_MHZ: f64 = 1e6;

// The choices for the `floor` of a chart's vertical axis.
const AXIS_FROM_ZERO: Option<f64> = Some(0.0);
const AXIS_AROUND_READINGS: Option<f64> = None;

/// The readings of some runs, on one axis of seconds.
#[derive(Default)]
struct Timeline {
    clocks: SensorLines,
    heat: SensorLines,
    throttled: Vec<ThrottledSpan>,
    /// When the latest reading was taken.
    end_s: f64,
}

/// A line for each sensor, by its name. A line is in pieces, with gaps where nothing was read.
#[derive(Default)]
struct SensorLines(IndexMap<String, Vec<Vec<Position>>>);

/// How a reading relates to the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Continuity {
    Joined,
    /// Nothing is read between repetitions.
    AfterGap,
}

/// When a repetition that was throttled ran.
struct ThrottledSpan {
    seconds: Range<f64>,
    /// Which repetition it is, and how it was throttled.
    explanation: String,
}

/// A chart of the clocks and one of the temperature, as far as the runs have readings.
pub(super) fn charts(runs: &[LabelledRun<'_>]) -> Markup {
    let Timeline {
        clocks,
        heat,
        throttled,
        ..
    } = Timeline::of(runs);
    html! {
        (chart("Clocks, in MHz", &clocks, AXIS_FROM_ZERO, &throttled))
        (chart("Temperature, in °C", &heat, AXIS_AROUND_READINGS, &throttled))
        @if !throttled.is_empty() {
            ul.note {
                @for span in throttled.iter().take(MAX_THROTTLING_NOTES) {
                    li { "Throttled: " (printable(&span.explanation)) }
                }
            }
        }
    }
}

/// A chart of `lines` over time, or nothing if there are none. The vertical axis holds all the
/// readings, and also reaches down to `floor` if there is one.
fn chart(
    title: &str,
    lines: &SensorLines,
    floor: Option<f64>,
    throttled: &[ThrottledSpan],
) -> Markup {
    let SensorLines(lines) = lines;
    if lines.is_empty() {
        return html! {};
    }

    let readings = || lines.values().flatten().flatten();
    let chart = Chart {
        x: ChartAxis::around(readings().map(|reading| reading.x).chain([0.0])),
        y: ChartAxis::around(readings().map(|reading| reading.y).chain(floor)),
    };
    let marks = html! {
        (throttling_marks(&chart, throttled))
        @for (series, pieces) in lines.values().enumerate() {
            @for piece in pieces {
                (chart.line(LineStyle::OfSeries(series), piece.iter().copied()))
            }
        }
    };

    let captions = Captions {
        title,
        legend: Some(legend(lines.keys())),
        x_title: "seconds",
    };
    chart.draw(&captions, &marks)
}

fn throttling_marks(chart: &Chart, throttled: &[ThrottledSpan]) -> Markup {
    html! {
        @for ThrottledSpan { seconds, explanation } in throttled {
            (chart.band(BandStyle::LeftOut, seconds.clone(), chart.whole_height(), explanation))
        }
        @if let Some(first) = throttled.first() {
            (chart.flag(first.seconds.start, "throttled"))
        }
    }
}

impl Timeline {
    /// Runs that were interleaved share a stretch of time; others follow one another.
    fn of(runs: &[LabelledRun<'_>]) -> Self {
        let mut timeline = Self::default();
        let mut origin_s = 0.0;
        let mut previous_partners = None;
        for labelled in runs {
            let interleaving = labelled.stored.run.interleaving.as_ref();
            let partners = interleaving.map(|interleaving| &interleaving.runs);
            let shares_time = partners.is_some() && partners == previous_partners;
            if !shares_time {
                origin_s = timeline.end_s;
            }
            previous_partners = partners;

            timeline.add_readings(labelled.stored, origin_s);
            timeline.add_throttled(labelled, origin_s);
        }

        timeline
            .throttled
            .sort_by(|a, b| a.seconds.start.total_cmp(&b.seconds.start));
        timeline
    }

    /// Adds the sensor readings of a run that starts at `origin_s` on the timeline.
    fn add_readings(&mut self, StoredRun { run, folder }: &StoredRun, origin_s: f64) {
        let shows_gaps = run.repetitions.len() <= MAX_REPETITIONS_WITH_GAPS;
        let mut previous_repetition = None;
        for sample in folder.sensor_samples() {
            let Some(start_s) = sample_repetition_start_s(run, &sample) else {
                continue;
            };
            let continuity = if shows_gaps && previous_repetition != Some(sample.repetition) {
                Continuity::AfterGap
            } else {
                Continuity::Joined
            };
            previous_repetition = Some(sample.repetition);
            self.add_sample(&sample, origin_s + start_s + sample.seconds, continuity);
        }
    }

    fn add_sample(&mut self, sample: &SensorSample, time_s: f64, continuity: Continuity) {
        for (clock, hz) in &sample.hz {
            if let Some(hz) = hz {
                let reading = Position::new(time_s, *hz as f64 / HZ_PER_MHZ);
                self.clocks.add(clock, reading, continuity);
            }
        }
        if let Some(celsius) = sample.celsius {
            self.heat
                .add("hottest sensor", Position::new(time_s, celsius), continuity);
        }
        self.end_s = self.end_s.max(time_s);
    }

    fn add_throttled(&mut self, labelled: &LabelledRun<'_>, origin_s: f64) {
        for (index, repetition) in labelled.stored.run.repetitions.iter().enumerate() {
            if repetition.throttled
                && let Some(offset_s) = repetition.start_s
            {
                let start_s = origin_s + offset_s;
                let reasons = repetition.throttle_reasons.join("; ");
                self.throttled.push(ThrottledSpan {
                    seconds: start_s..start_s + repetition.wall_s.unwrap_or_default(),
                    explanation: format!("{}, repetition {}: {reasons}", labelled.label, index + 1),
                });
            }
        }
    }
}

impl SensorLines {
    fn add(&mut self, sensor: &str, reading: Position, continuity: Continuity) {
        let pieces = self.0.entry(sensor.into()).or_default();
        match pieces.last_mut() {
            Some(piece) if continuity == Continuity::Joined => piece.push(reading),
            _ => pieces.push(vec![reading]),
        }
    }
}
