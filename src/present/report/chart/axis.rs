//! The range of one axis of a chart, and its ticks.

use crate::support::stats;
use crate::support::text::head;
use std::ops::Range;

/// Values of this size or more would overflow the arithmetic, and do not widen an axis.
const LARGEST_VALUE: f64 = 1e300;
/// Values that differ by no more than this part of their size are as good as equal.
const NEGLIGIBLE: f64 = 1e-9;
/// The part of their size that an axis leaves on each side of equal values.
const MARGIN: f64 = 0.05;
/// The span of the values is divided by this, and rounded up, to give the step between ticks.
const WANTED_STEPS: f64 = 7.0;
const MAX_STEPS: u8 = 20;
const MAX_DECIMALS: f64 = 12.0;
/// From this size on, a tick's number has an exponent.
const SMALLEST_WITH_EXPONENT: f64 = 1e8;

/// How many labels of slots, and how many bytes of them in all, fit under a chart.
const MAX_LABELS: usize = 12;
const BYTES_OF_LABELS: usize = 120;

/// One axis of a chart.
pub(in crate::present::report) struct ChartAxis {
    pub(super) range: Range<f64>,
    pub(super) ticks: Vec<Tick>,
}

/// A labelled place on an axis.
pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

impl ChartAxis {
    /// An axis that holds `values` between round numbers.
    pub(in crate::present::report) fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values
            .into_iter()
            .filter(|value| value.abs() < LARGEST_VALUE)
            .collect();
        let low = stats::min(&values).unwrap_or(0.0);
        let high = stats::max(&values).unwrap_or(1.0);

        let are_distinct = high - low > NEGLIGIBLE * high.abs();
        let margin = if are_distinct {
            0.0
        } else {
            (MARGIN * high.abs()).max(NEGLIGIBLE)
        };
        let step = round_step((high - low + 2.0 * margin) / WANTED_STEPS);

        // The ends of the axis, counted in steps from zero.
        let first = ((low - margin) / step).floor();
        let last = ((high + margin) / step).ceil();
        let steps = (last - first).min(f64::from(MAX_STEPS));
        let ticks = (0..=MAX_STEPS)
            .map(f64::from)
            .take_while(|index| *index <= steps)
            .map(|index| Tick::at_multiple(first + index, step));
        Self {
            range: first * step..last * step,
            ticks: ticks.collect(),
        }
    }

    /// An axis with a slot one unit wide for each label. Labels are thinned out and cut to fit.
    pub(in crate::present::report) fn of_slots(labels: Vec<String>) -> Self {
        let slots = labels.len();
        let stride = slots.div_ceil(MAX_LABELS).max(1);
        let longest = BYTES_OF_LABELS / slots.div_ceil(stride).max(1);

        let shown = labels.into_iter().enumerate().step_by(stride);
        let ticks = shown.map(|(slot, label)| Tick {
            value: Self::centre_of_slot(slot),
            label: shortened(label, longest),
        });
        Self {
            range: 0.0..slots as f64,
            ticks: ticks.collect(),
        }
    }

    pub(in crate::present::report) fn centre_of_slot(slot: usize) -> f64 {
        slot as f64 + 0.5
    }

    /// Where `value` lies, to a tenth of a pixel, if the axis runs from pixel `from` to `to`.
    pub(super) fn pixel(&self, value: f64, from: f64, to: f64) -> f64 {
        let part = (value - self.range.start) / (self.range.end - self.range.start);
        let part = if part.is_nan() {
            0.0
        } else {
            part.clamp(0.0, 1.0)
        };
        let pixel = from + (to - from) * part;
        (pixel * 10.0).round() / 10.0
    }
}

impl Tick {
    /// The tick at `multiple` times `step`. Its label has as many decimals as `step` needs.
    fn at_multiple(multiple: f64, step: f64) -> Self {
        // Adding zero turns -0 into 0.
        let value = multiple * step + 0.0;
        let label = if value.abs() < SMALLEST_WITH_EXPONENT {
            format!("{value:.*}", decimals_of(step))
        } else {
            format!("{value:.2e}")
        };
        Self { value, label }
    }
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    let digit = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|digit| power * digit >= rough);
    power * digit.unwrap_or(10.0)
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it is whole, and clamped to a small range from zero"
)]
fn decimals_of(step: f64) -> usize {
    (-step.log10().floor()).clamp(0.0, MAX_DECIMALS) as usize
}

fn shortened(label: String, longest: usize) -> String {
    if label.len() <= longest {
        return label;
    }
    format!("{}…", head(&label, longest - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &ChartAxis) -> Vec<&str> {
        axis.ticks.iter().map(|tick| tick.label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_numbers_that_enclose_the_values() {
        let axis = ChartAxis::around([0.13, 0.92]);
        assert_eq!(labels(&axis), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
    }

    #[test]
    fn equal_values_still_have_a_range() {
        let range = ChartAxis::around([100.0, 100.0]).range;
        assert!(range.start < 100.0 && 100.0 < range.end);
    }

    #[test]
    fn many_slots_share_few_labels() {
        let axis = ChartAxis::of_slots(vec!["a rather long label".into(); 24]);
        assert_eq!(labels(&axis), ["a rather …"; 12]);
    }
}
