//! A metric's course through a history, in a few lines of text.

use crate::analysis::history::{Timeline, Track};
use crate::present::view::history::label;
use crate::support::stats;
use crate::support::units::display::quantity;

const ROWS: usize = 6;
const MAX_COLUMNS: usize = 60;
/// A short history gives each run up to so many columns.
const MAX_COLUMNS_PER_RUN: usize = 3;
/// The plot is at least this many thresholds high, so that noise looks flat.
const THRESHOLDS_IN_HEIGHT: f64 = 5.0;

const DOT: char = '•';
const AXIS: char = '─';
const STEP: char = '^';
const BREAK: char = '!';

/// A dot for each run, or for the median of those that share a column. Marks on the axis show the
/// steps, and where the conditions changed.
pub(crate) fn plot(timeline: &Timeline, track: &Track) -> String {
    let slots = timeline.runs.len();
    let width = slots * (MAX_COLUMNS / slots).min(MAX_COLUMNS_PER_RUN);
    let width = if width == 0 { MAX_COLUMNS } else { width };
    let column_of = |slot: usize| slot * width / slots;

    let mut dots = Vec::new();
    for readings in track
        .readings
        .chunk_by(|a, b| column_of(a.slot) == column_of(b.slot))
    {
        let means: Vec<f64> = readings.iter().map(|reading| reading.figure.mean).collect();
        dots.extend(stats::median(&means).map(|value| (column_of(readings[0].slot), value)));
    }
    let values: Vec<f64> = dots.iter().map(|(_, value)| *value).collect();
    let [low, high] = ends_of_axis(&values, track.metric.threshold);
    let mut rows = vec![vec![' '; width]; ROWS];
    for (column, value) in dots {
        rows[row_of(value, [low, high])][column] = DOT;
    }

    let mut axis = vec![AXIS; width];
    for step in &track.steps {
        axis[column_of(step.after())] = STEP;
    }
    for slot in timeline.breaks.keys() {
        axis[column_of(*slot)] = BREAK;
    }

    let mut labels = vec![String::new(); ROWS];
    [labels[0], labels[ROWS - 1]] = [high, low].map(|end| quantity(end, &track.metric.unit));
    let margin = labels
        .iter()
        .map(|text| text.chars().count())
        .max()
        .unwrap_or(0);
    let mut lines = Vec::new();
    for (text, row) in labels.iter().zip(rows) {
        lines.push(format!(
            "{text:>margin$} │{}",
            String::from_iter(row).trim_end()
        ));
    }
    lines.push(format!("{:margin$} └{}", "", String::from_iter(axis)));
    let [first, last] = [0, slots - 1].map(|slot| label(&timeline.runs[slot]));
    let rest = width.saturating_sub(first.len() + 1);
    lines.push(format!("{:margin$}  {first} {last:>rest$}", ""));
    lines.join("\n")
}

fn ends_of_axis(values: &[f64], threshold: f64) -> [f64; 2] {
    let low = stats::min(values).unwrap_or(0.0);
    let high = stats::max(values).unwrap_or(0.0);
    let least_height = THRESHOLDS_IN_HEIGHT * threshold * high.abs();
    let margin = (least_height - (high - low)).max(0.0) / 2.0;
    [low - margin, high + margin]
}

/// Counted from the top.
fn row_of(value: f64, [low, high]: [f64; 2]) -> usize {
    let depth = (high - value) / (high - low) * (ROWS - 1) as f64;
    (0..ROWS)
        .find(|row| depth < *row as f64 + 0.5)
        .unwrap_or(ROWS - 1)
}
