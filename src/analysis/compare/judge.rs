//! The ratio of two means, its interval, and what that allows one to say.
//!
//! Throughout, `a` holds a value for each repetition of run A, the baseline, and `b` for each of
//! run B, the candidate. `threshold` is the smallest change that counts, as a fraction, and `risk`
//! is one minus the interval's confidence.

use crate::record::Better;
use crate::support::stats::{self, Spread, Uncertainty};
use serde::Serialize;

/// The relative deviation that advice on repetitions assumes when neither run has two repetitions.
const ASSUMED_NOISE: f64 = 0.01;
/// The normal quantile that gives four chances in five of a verdict.
const POWER_QUANTILE: f64 = 0.84;
/// The range of the numbers of repetitions that are ever advised.
const MIN_REPETITIONS: usize = 3;
const MAX_REPETITIONS: usize = 10_000;

/// What can be said of B against A, in rising order of weight: of several metrics' verdicts, the
/// greatest becomes that of the whole comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Same,
    /// For a quantity that is no time, this means better.
    Faster,
    Inconclusive,
    /// For a quantity that is no time, this means worse.
    Slower,
    /// An output is not right, so the figures do not count.
    Wrong,
}

impl Verdict {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Faster => "faster",
            Self::Inconclusive => "inconclusive",
            Self::Slower => "slower",
            Self::Wrong => "wrong",
        }
    }

    /// Whether it says that something certainly changed.
    pub(crate) fn is_change(self) -> bool {
        matches!(self, Self::Slower | Self::Faster)
    }

    /// The verdicts on a certain rise and on a certain fall of a quantity.
    fn of_rise_and_fall(better: Better) -> [Self; 2] {
        match better {
            Better::Lower => [Self::Slower, Self::Faster],
            Better::Higher => [Self::Faster, Self::Slower],
        }
    }
}

/// A verdict, with the figures that it rests on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ChangeJudgement {
    /// B's value over A's.
    pub ratio: Option<f64>,
    pub interval: Option<RatioInterval>,
    pub verdict: Verdict,
}

/// The confidence interval of a ratio.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RatioInterval {
    pub low: f64,
    pub high: f64,
}

impl RatioInterval {
    /// It is symmetric on a logarithmic scale, on which `half_width` is given.
    pub(super) fn around(ratio: f64, half_width: f64) -> Option<Self> {
        let low = ratio / half_width.exp();
        let high = ratio * half_width.exp();
        high.is_finite().then_some(Self { low, high })
    }

    /// For positive values. A verdict needs the whole interval beyond the threshold, or within it.
    pub(super) fn verdict(self, better: Better, threshold: f64) -> Verdict {
        let [on_rise, on_fall] = Verdict::of_rise_and_fall(better);
        let max_ratio = 1.0 + threshold;
        let min_ratio = 1.0 / max_ratio;
        if self.low > max_ratio {
            on_rise
        } else if self.high < min_ratio {
            on_fall
        } else if self.low >= min_ratio && self.high <= max_ratio {
            Verdict::Same
        } else {
            Verdict::Inconclusive
        }
    }
}

/// Compares `b` with `a`, as samples that have nothing to do with each other.
pub(crate) fn judge(
    a: &[f64],
    b: &[f64],
    better: Better,
    threshold: f64,
    risk: f64,
) -> ChangeJudgement {
    let Some(ratio) = ratio_of_means(a, b) else {
        return ChangeJudgement {
            ratio: None,
            interval: None,
            verdict: verdict_by_difference(a, b, better, risk).unwrap_or(Verdict::Inconclusive),
        };
    };

    let interval = ratio_interval(a, b, ratio, risk);
    let verdict = match interval {
        Some(interval) => verdict_by_ratio(interval, a, better, threshold),
        None => Verdict::Inconclusive,
    };
    ChangeJudgement {
        ratio: Some(ratio),
        interval,
        verdict,
    }
}

/// The mean of `b` divided by that of `a`. `None` if either has no values, if only one of the means
/// is zero, or if their signs differ.
#[expect(clippy::float_cmp, reason = "two zeros must have the ratio 1")]
fn ratio_of_means(a: &[f64], b: &[f64]) -> Option<f64> {
    let mean_a = stats::mean(a)?;
    let mean_b = stats::mean(b)?;
    if mean_a == mean_b {
        return Some(1.0);
    }

    let ratio = mean_b / mean_a;
    (ratio.is_finite() && ratio > 0.0).then_some(ratio)
}

/// The confidence interval of `ratio`.
fn ratio_interval(a: &[f64], b: &[f64], ratio: f64, risk: f64) -> Option<RatioInterval> {
    let half_width = if is_one_constant(a, b) {
        0.0
    } else {
        stats::log_ratio_uncertainty(Spread::of(a)?, Spread::of(b)?, risk)?.half_width
    };
    RatioInterval::around(ratio, half_width)
}

/// Whether both were repeated, and always gave the same value. That may be zero, which has no
/// relative spread.
#[expect(clippy::float_cmp, reason = "only an exact repeat is free of noise")]
fn is_one_constant(a: &[f64], b: &[f64]) -> bool {
    a.len() > 1 && b.len() > 1 && a.iter().chain(b).all(|value| *value == a[0])
}

fn verdict_by_ratio(interval: RatioInterval, a: &[f64], better: Better, threshold: f64) -> Verdict {
    // Among negative numbers, the larger ratio is the lower value.
    let is_negative = stats::mean(a).is_some_and(|mean| mean < 0.0);
    let better_ratio = match better {
        Better::Lower if is_negative => Better::Higher,
        Better::Higher if is_negative => Better::Lower,
        _ => better,
    };
    interval.verdict(better_ratio, threshold)
}

/// The verdict on means that have no ratio, such as a change from zero. Such a change is beyond
/// every threshold, so it only has to be certain. `None` if it is not.
fn verdict_by_difference(a: &[f64], b: &[f64], better: Better, risk: f64) -> Option<Verdict> {
    let increase = stats::mean(b)? - stats::mean(a)?;
    // With spreads that are not scaled to their means, this is the interval of the difference.
    let uncertainty = stats::log_ratio_uncertainty(absolute_spread(a)?, absolute_spread(b)?, risk)?;
    let half_width = uncertainty.half_width;

    let [on_rise, on_fall] = Verdict::of_rise_and_fall(better);
    let verdict = if increase > 0.0 { on_rise } else { on_fall };
    (increase.abs() > half_width).then_some(verdict)
}

fn absolute_spread(values: &[f64]) -> Option<Spread> {
    Some(Spread {
        deviation: stats::deviation(values)?,
        count: values.len() as f64,
    })
}

/// How many repetitions of each run would likely give a verdict, if ratio and noise stay the same.
pub(super) fn repetitions_needed(a: &[f64], b: &[f64], threshold: f64, risk: f64) -> Option<usize> {
    let log_ratio = ratio_of_means(a, b)?.ln();
    let deviations = [expected_deviation(a, b), expected_deviation(b, a)];
    count_needed(log_ratio, threshold, a.len().min(b.len()), |count| {
        let [a, b] = deviations.map(|deviation| Spread {
            deviation,
            count: count as f64,
        });
        stats::log_ratio_uncertainty(a, b, risk)
    })
}

/// The first count above the one that was `made` whose uncertainty likely leaves `log_ratio` clear
/// of the threshold.
pub(super) fn count_needed(
    log_ratio: f64,
    threshold: f64,
    made: usize,
    uncertainty_at: impl Fn(usize) -> Option<Uncertainty>,
) -> Option<usize> {
    let distance_to_threshold = (log_ratio.abs() - threshold.ln_1p()).abs();
    let is_clear = |uncertainty: Uncertainty| {
        uncertainty.half_width + POWER_QUANTILE * uncertainty.standard_error < distance_to_threshold
    };

    let mut count = (made + 1).max(MIN_REPETITIONS);
    while count <= MAX_REPETITIONS {
        if uncertainty_at(count).is_some_and(is_clear) {
            return Some(count);
        }
        // Steps of a tenth are fine enough for advice.
        count += 1 + count / 10;
    }
    None
}

/// The relative deviation that more repetitions of the run `own` would likely have. A run with a
/// single repetition is taken to be as noisy as the `other`.
fn expected_deviation(own: &[f64], other: &[f64]) -> f64 {
    let spread = Spread::of(own).or(Spread::of(other));
    spread.map_or(ASSUMED_NOISE, |spread| spread.deviation)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: [f64; 3] = [99.8, 100.0, 100.2];
    const TENTH_MORE: [f64; 3] = [109.8, 110.0, 110.2];
    const ZEROS: [f64; 3] = [0.0; 3];

    fn verdict(a: &[f64], b: &[f64], better: Better) -> Verdict {
        judge(a, b, better, 0.02, 0.05).verdict
    }

    #[test]
    fn a_rise_is_judged_by_the_better_direction() {
        assert_eq!(verdict(&BASE, &TENTH_MORE, Better::Lower), Verdict::Slower);
        assert_eq!(verdict(&BASE, &TENTH_MORE, Better::Higher), Verdict::Faster);
    }

    #[test]
    fn a_larger_negative_number_is_lower() {
        let base = BASE.map(|value| -value);
        let lower = TENTH_MORE.map(|value| -value);
        assert_eq!(verdict(&base, &lower, Better::Lower), Verdict::Faster);
    }

    #[test]
    fn the_same_needs_the_whole_interval_within_the_threshold() {
        let within = [100.8, 101.0, 101.2];
        let astride = [101.8, 102.0, 102.2];
        assert_eq!(verdict(&BASE, &within, Better::Lower), Verdict::Same);
        assert_eq!(
            verdict(&BASE, &astride, Better::Lower),
            Verdict::Inconclusive
        );
    }

    #[test]
    fn a_single_repetition_proves_nothing() {
        assert_eq!(
            verdict(&BASE, &[900.0], Better::Lower),
            Verdict::Inconclusive
        );
    }

    #[test]
    fn zero_is_judged_without_a_ratio() {
        assert_eq!(verdict(&ZEROS, &ZEROS, Better::Lower), Verdict::Same);
        assert_eq!(verdict(&ZEROS, &TENTH_MORE, Better::Lower), Verdict::Slower);
        assert_eq!(
            verdict(&TENTH_MORE, &ZEROS, Better::Higher),
            Verdict::Slower
        );
    }

    #[test]
    fn more_noise_or_a_change_nearer_the_threshold_needs_more_repetitions() {
        let needed = |b: &[f64]| repetitions_needed(&[99.0, 100.0, 101.0], b, 0.02, 0.05);
        assert_eq!(needed(&[150.0]), Some(3));
        assert!(needed(&[95.0, 104.0, 113.0]) > needed(&[103.0, 104.0, 105.0]));
        assert_eq!(needed(&[101.0, 102.0, 103.0]), None);
    }
}
