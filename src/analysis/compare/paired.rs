//! Judges two runs that took turns, by the logarithm of B's value over A's in each block.
//!
//! Whatever slows a whole block, such as a machine that drifts, drops out of that ratio.

use super::judge::{self, ChangeJudgement, RatioInterval, Verdict};
use crate::analysis::series::Observations;
use crate::record::Better;
use crate::support::stats::{MeanEstimate, Sampling};

/// A variant that is slow in a fifth of its starts shows none of them in so many blocks 4 times in
/// 100. So an experiment does not end sooner with `same`, and no block is left out sooner.
const BLOCKS_TO_SEE_A_FIFTH: usize = 14;
/// From then on, one more block is left out at each end for every so many. That is more than a
/// machine's spikes in 5% of starts, and far less than a fifth.
const BLOCKS_PER_CUT: usize = 12;

/// The blocks in which both runs have a value.
pub(crate) struct Blocks {
    first_ratio: f64,
    /// The logarithm of each block's ratio over the first, so that a constant ratio comes out exact.
    log_ratios: Vec<f64>,
}

impl Blocks {
    /// `None` if the series share under two blocks, or if a value is not positive and so has no
    /// logarithm.
    pub(crate) fn of(a: Observations<'_>, b: Observations<'_>) -> Option<Self> {
        let mut shared = Vec::new();
        for (repetition, of_a) in a.repetitions.iter().zip(a.values) {
            if let Ok(at) = b.repetitions.binary_search(repetition) {
                shared.push([*of_a, b.values[at]]);
            }
        }
        Self::of_values(&shared)
    }

    /// `blocks` has A's value and B's for each.
    pub(crate) fn of_values(blocks: &[[f64; 2]]) -> Option<Self> {
        let [[first_a, first_b], _, ..] = blocks else {
            return None;
        };
        let first_ratio = first_b / first_a;
        let log_ratio = |[a, b]: &[f64; 2]| {
            let log = (b / a / first_ratio).ln();
            (*a > 0.0 && *b > 0.0 && log.is_finite()).then_some(log)
        };
        Some(Self {
            first_ratio,
            log_ratios: blocks.iter().map(log_ratio).collect::<Option<_>>()?,
        })
    }

    pub(crate) fn count(&self) -> usize {
        self.log_ratios.len()
    }

    pub(crate) fn judge(
        &self,
        better: Better,
        threshold: f64,
        sampling: Sampling,
        risk: f64,
    ) -> ChangeJudgement {
        let estimate = self.estimate(sampling, risk);
        let interval = estimate.and_then(|estimate| {
            let uncertainty = estimate.uncertainty(sampling, risk)?;
            RatioInterval::around(self.ratio(estimate), uncertainty.half_width)
        });
        ChangeJudgement {
            ratio: estimate.map(|estimate| self.ratio(estimate)),
            interval,
            verdict: interval.map_or(Verdict::Inconclusive, |interval| {
                interval.verdict(better, threshold)
            }),
        }
    }

    /// How many blocks would likely give a verdict, if ratio and noise stay.
    pub(crate) fn needed(&self, threshold: f64, sampling: Sampling, risk: f64) -> Option<usize> {
        let estimate = self.estimate(sampling, risk)?;
        let kept_of = |blocks: usize| blocks * estimate.count / self.count();
        let uncertainty_at = |blocks| {
            let count = kept_of(blocks);
            MeanEstimate { count, ..estimate }.uncertainty(sampling, risk)
        };
        let log_ratio = self.ratio(estimate).ln();
        let needed = judge::count_needed(log_ratio, threshold, self.count(), uncertainty_at)?;

        let ends_as_same = sampling == Sampling::Sequential && log_ratio.abs() < threshold.ln_1p();
        Some(if ends_as_same {
            needed.max(BLOCKS_TO_SEE_A_FIFTH)
        } else {
            needed
        })
    }

    fn ratio(&self, estimate: MeanEstimate) -> f64 {
        self.first_ratio * estimate.centre.exp()
    }

    /// The mean without the most extreme blocks. The machine's spikes hit both runs alike, so that
    /// does not move it. If it does, by more than noise, they are one run's own, and all count.
    fn estimate(&self, sampling: Sampling, risk: f64) -> Option<MeanEstimate> {
        let cut = self.count().saturating_sub(BLOCKS_TO_SEE_A_FIFTH) / BLOCKS_PER_CUT;
        let whole = MeanEstimate::of(&self.log_ratios)?;
        let trimmed = MeanEstimate::trimmed(&self.log_ratios, cut)?;

        let shift = (whole.centre - trimmed.centre).abs();
        let noise = whole.uncertainty(sampling, risk);
        let is_lopsided = noise.is_some_and(|noise| shift > noise.half_width);
        Some(if is_lopsided { whole } else { trimmed })
    }
}

/// Whether an experiment may end with this verdict after so many blocks.
pub(crate) fn is_final(verdict: Verdict, blocks: usize) -> bool {
    match verdict {
        Verdict::Slower | Verdict::Faster | Verdict::Wrong => true,
        Verdict::Same => blocks >= BLOCKS_TO_SEE_A_FIFTH,
        Verdict::Inconclusive => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(blocks: impl Iterator<Item = [f64; 2]>) -> Verdict {
        let blocks = Blocks::of_values(&blocks.collect::<Vec<_>>()).unwrap();
        blocks
            .judge(Better::Lower, 0.02, Sampling::Sequential, 0.05)
            .verdict
    }

    #[test]
    fn drift_drops_out() {
        let drifting = (1..=6).map(|block| [1.0, 1.05].map(|time| time * f64::from(block)));
        assert_eq!(verdict(drifting), Verdict::Slower);
    }

    #[test]
    fn a_spike_is_left_out_but_a_runs_own_rare_slowness_is_not() {
        let slow_in_a_twentieth = |block: usize| [1.0, if block % 20 == 19 { 10.0 } else { 1.0 }];
        assert_eq!(verdict((0..30).map(slow_in_a_twentieth)), Verdict::Same);
        assert_eq!(
            verdict((0..1_000).map(slow_in_a_twentieth)),
            Verdict::Slower
        );
    }

    #[test]
    fn values_without_a_logarithm_are_not_paired() {
        assert!(Blocks::of_values(&[[1.0, 0.0], [1.0, 1.0]]).is_none());
        assert!(Blocks::of_values(&[[-1.0, -1.0], [1.0, 1.0]]).is_none());
        assert!(Blocks::of_values(&[[1.0, 1.0]]).is_none());
    }
}
