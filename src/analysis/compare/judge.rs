//! The ratio of two means, its interval, and what that allows one to say.

use crate::record::Better;
use crate::support::stats::{self, Spread};
use serde::Serialize;

/// What an estimate rests on when neither run has two repetitions.
const ASSUMED_NOISE: f64 = 0.01;
/// The normal quantile that gives four chances in five of a verdict.
const POWER: f64 = 0.84;
const MOST_REPETITIONS: usize = 10_000;

/// In rising order of weight. For a quantity that is no time, `Slower` means worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Same,
    Faster,
    Inconclusive,
    Slower,
}

impl Verdict {
    pub(crate) fn word(self) -> &'static str {
        ["same", "faster", "inconclusive", "slower"][self as usize]
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Judged {
    /// B over A.
    pub ratio: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub verdict: Verdict,
}

fn ratio(a: &[f64], b: &[f64]) -> Option<f64> {
    let (a, b) = (stats::mean(a)?, stats::mean(b)?);
    Some(if a == b { 1.0 } else { b / a }).filter(|ratio| ratio.is_finite() && *ratio > 0.0)
}

/// A verdict needs the whole interval beyond the threshold, or within it. `risk` is one minus its confidence.
pub(crate) fn judge(a: &[f64], b: &[f64], better: Better, threshold: f64, risk: f64) -> Judged {
    let ratio = ratio(a, b);
    let is_constant = a.len() > 1 && b.len() > 1 && a.iter().chain(b).all(|value| *value == a[0]);
    let half = || {
        if is_constant {
            Some(0.0)
        } else {
            Some(stats::log_ratio_error(Spread::of(a)?, Spread::of(b)?, risk)?.1)
        }
    };
    let interval = ratio
        .and_then(|ratio| half().map(|half| (ratio / half.exp(), ratio * half.exp())))
        .filter(|(_, high)| high.is_finite());
    // Among negative numbers, the larger ratio is the lower value.
    let larger_is_worse =
        (better == Better::Lower) == stats::mean(a).is_none_or(|mean| mean >= 0.0);
    let (larger, smaller) = if larger_is_worse {
        (Verdict::Slower, Verdict::Faster)
    } else {
        (Verdict::Faster, Verdict::Slower)
    };
    let (least, most) = (1.0 / (1.0 + threshold), 1.0 + threshold);
    let verdict = match interval {
        Some((low, _)) if low > most => larger,
        Some((_, high)) if high < least => smaller,
        Some((low, high)) if low >= least && high <= most => Verdict::Same,
        None if ratio.is_none() => {
            by_difference(a, b, better, risk).unwrap_or(Verdict::Inconclusive)
        }
        _ => Verdict::Inconclusive,
    };
    Judged {
        ratio,
        interval,
        verdict,
    }
}

/// From or to zero, or across it, there is no ratio, and any certain change is beyond a threshold.
fn by_difference(a: &[f64], b: &[f64], better: Better, risk: f64) -> Option<Verdict> {
    let spread = |values: &[f64]| {
        Some(Spread {
            deviation: stats::deviation(values)?,
            count: values.len() as f64,
        })
    };
    let (rise, (_, half)) = (
        stats::mean(b)? - stats::mean(a)?,
        stats::log_ratio_error(spread(a)?, spread(b)?, risk)?,
    );
    (rise.abs() > half).then_some(if (rise > 0.0) == (better == Better::Lower) {
        Verdict::Slower
    } else {
        Verdict::Faster
    })
}

/// How many repetitions of each side would likely give a verdict, if the ratio and the noise stay as they are.
pub(crate) fn repetitions_needed(a: &[f64], b: &[f64], threshold: f64, risk: f64) -> Option<usize> {
    let room = (ratio(a, b)?.ln().abs() - threshold.ln_1p()).abs();
    let noise = |own, other| {
        Spread::of(own)
            .or(Spread::of(other))
            .map_or(ASSUMED_NOISE, |spread| spread.deviation)
    };
    let noises = [noise(a, b), noise(b, a)];
    let settles = |count: &usize| {
        let [a, b] = noises.map(|deviation| Spread {
            deviation,
            count: *count as f64,
        });
        stats::log_ratio_error(a, b, risk).is_some_and(|(error, half)| half + POWER * error < room)
    };
    let first = (a.len().min(b.len()) + 1).max(3);
    std::iter::successors(Some(first), |count| Some(count + 1 + count / 10))
        .take_while(|count| *count <= MOST_REPETITIONS)
        .find(settles)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(a: &[f64], b: &[f64], better: Better) -> Verdict {
        judge(a, b, better, 0.02, 0.05).verdict
    }

    #[test]
    fn four_verdicts() {
        let (base, more) = ([99.8, 100.0, 100.2], [109.8, 110.0, 110.2]);
        assert_eq!(verdict(&base, &more, Better::Lower), Verdict::Slower);
        assert_eq!(verdict(&base, &more, Better::Higher), Verdict::Faster);
        assert_eq!(
            verdict(
                &base.map(|value| -value),
                &more.map(|value| -value),
                Better::Lower
            ),
            Verdict::Faster
        );
        assert_eq!(
            verdict(&base, &[100.8, 101.0, 101.2], Better::Lower),
            Verdict::Same
        );
        assert_eq!(
            verdict(&base, &[101.8, 102.0, 102.2], Better::Lower),
            Verdict::Inconclusive
        );
        assert_eq!(
            verdict(&base, &[900.0], Better::Lower),
            Verdict::Inconclusive
        );
        assert_eq!(verdict(&[0.0; 3], &[0.0; 3], Better::Lower), Verdict::Same);
        assert_eq!(
            [
                verdict(&[0.0; 3], &more, Better::Lower),
                verdict(&more, &[0.0; 3], Better::Higher)
            ],
            [Verdict::Slower; 2]
        );
    }

    #[test]
    fn more_noise_or_less_room_needs_more_repetitions() {
        let needed = |b: &[f64]| repetitions_needed(&[99.0, 100.0, 101.0], b, 0.02, 0.05);
        assert_eq!(needed(&[150.0]), Some(3));
        assert!(needed(&[95.0, 104.0, 113.0]) > needed(&[103.0, 104.0, 105.0]));
        assert_eq!(needed(&[101.0, 102.0, 103.0]), None);
    }
}
