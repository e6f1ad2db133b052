//! Finds the steps of one metric, among runs whose surroundings are equal.

use super::workload::{Figure, FollowedMetric};
use crate::analysis::compare::Verdict;
use crate::record::Better;
use crate::support::stats::{self, levels};
use std::ops::RangeInclusive;

/// Runs are expected to differ by at least this part of the threshold, whatever their repetitions say.
const NOISE_PER_THRESHOLD: f64 = 0.25;
const LEAST_NOISE: f64 = 1e-4;
/// The relative error of a single repetition, which has none of its own.
const ASSUMED_ERROR: f64 = 0.01;
/// A step must be this many times the error that the repetitions alone leave.
const ERRORS_IN_STEP: f64 = 3.0;

/// A metric's figure in the run with the index `slot` in its timeline.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub slot: usize,
    pub figure: Figure,
}

/// The figure around which some runs in a row lie.
#[derive(Debug, Clone)]
pub(crate) struct Level {
    pub slots: RangeInclusive<usize>,
    pub runs: usize,
    pub value: f64,
    standard_error: f64,
    /// The slots of the last run that is surely before this level, and the first that is surely in it.
    pub(super) bracket: Option<[usize; 2]>,
}

/// The levels of `readings`, in order. A spike is in none.
pub(super) fn levels_of(readings: &[Reading], threshold: f64) -> Vec<Level> {
    let scale = Scale::of(readings);
    let errors: Vec<f64> = readings
        .iter()
        .map(|reading| scale.error(reading.figure))
        .collect();
    let usual_error = stats::median(&errors).unwrap_or(ASSUMED_ERROR);
    let noise = usual_error
        .max(NOISE_PER_THRESHOLD * threshold)
        .max(LEAST_NOISE);

    let spikes = levels::spikes(&scale.values(readings), noise);
    let is_kept = readings
        .iter()
        .zip(spikes)
        .filter(|(_, is_spike)| !is_spike);
    let kept: Vec<Reading> = is_kept.map(|(reading, _)| *reading).collect();
    let cuts = levels::cuts(&scale.values(&kept), noise);

    let mut found = Vec::new();
    let (mut start, mut bracket) = (0, None);
    for cut in cuts {
        found.extend(Level::of(&kept[start..cut.at], bracket));
        start = cut.at;
        bracket = Some([
            kept[cut.plausible.start() - 1].slot,
            kept[*cut.plausible.end()].slot,
        ]);
    }
    found.extend(Level::of(&kept[start..], bracket));
    found
}

/// `Slower` or `Faster` if the way from one level to another is a step that counts, else `Same`.
pub(super) fn verdict(from: &Level, to: &Level, metric: &FollowedMetric) -> Verdict {
    let rise = to.value - from.value;
    let is_certain = rise.abs() > ERRORS_IN_STEP * from.standard_error.hypot(to.standard_error);
    let is_large = ratio(from, to).is_none_or(|ratio| ratio.ln().abs() > metric.threshold.ln_1p());
    if !(is_certain && is_large) {
        Verdict::Same
    } else if (rise > 0.0) == (metric.better == Better::Lower) {
        Verdict::Slower
    } else {
        Verdict::Faster
    }
}

/// `None` for a change from zero, to zero or across it.
pub(super) fn ratio(from: &Level, to: &Level) -> Option<f64> {
    Some(to.value / from.value).filter(|ratio| ratio.is_finite() && *ratio > 0.0)
}

/// Makes differences relative.
#[derive(Clone, Copy)]
enum Scale {
    Logarithmic,
    /// For figures that are not all above zero.
    PartOf(f64),
}

impl Scale {
    fn of(readings: &[Reading]) -> Self {
        let means = || readings.iter().map(|reading| reading.figure.mean);
        if means().all(|mean| mean > 0.0) {
            return Self::Logarithmic;
        }
        Self::PartOf(means().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max))
    }

    fn values(self, readings: &[Reading]) -> Vec<f64> {
        let value = |reading: &Reading| match self {
            Self::Logarithmic => reading.figure.mean.ln(),
            Self::PartOf(largest) => reading.figure.mean / largest,
        };
        readings.iter().map(value).collect()
    }

    fn error(self, figure: Figure) -> f64 {
        let size = match self {
            Self::Logarithmic => figure.mean,
            Self::PartOf(largest) => largest,
        };
        figure
            .standard_error
            .map_or(ASSUMED_ERROR, |error| error / size)
    }
}

impl Level {
    fn of(readings: &[Reading], bracket: Option<[usize; 2]>) -> Option<Self> {
        let means: Vec<f64> = readings.iter().map(|reading| reading.figure.mean).collect();
        let errors = readings
            .iter()
            .filter_map(|reading| reading.figure.standard_error);
        Some(Self {
            slots: readings.first()?.slot..=readings.last()?.slot,
            runs: readings.len(),
            value: stats::mean(&means)?,
            standard_error: errors.fold(0.0, f64::hypot) / readings.len() as f64,
            bracket,
        })
    }
}
