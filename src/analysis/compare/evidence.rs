//! What a verdict on one quantity rests on: blocks, or two sets of samples.

use super::judge::{ChangeJudgement, judge, repetitions_needed};
use super::method::Method;
use super::paired::Blocks;
use crate::analysis::series::Observations;
use crate::record::Better;
use crate::support::stats::Sampling;

/// The values of one quantity in the baseline A, and in the candidate B.
pub(crate) struct Evidence<'a> {
    method: Method,
    values: Values<'a>,
}

enum Values<'a> {
    Blocks(Blocks, Sampling),
    Samples(&'a [f64], &'a [f64]),
}

impl<'a> Evidence<'a> {
    /// Runs that took turns give blocks, unless their values have no logarithm.
    pub(crate) fn of(a: Observations<'a>, b: Observations<'a>, method: Method) -> Self {
        let values = if let Method::Paired(sampling) = method
            && let Some(blocks) = Blocks::of(a, b)
        {
            Values::Blocks(blocks, sampling)
        } else {
            Values::Samples(a.values, b.values)
        };
        Self { method, values }
    }

    /// How many values of each run it has.
    pub(super) fn count(&self) -> usize {
        match &self.values {
            Values::Blocks(blocks, _) => blocks.count(),
            Values::Samples(a, b) => a.len().min(b.len()),
        }
    }

    pub(crate) fn judge(&self, better: Better, threshold: f64, risk: f64) -> ChangeJudgement {
        match &self.values {
            Values::Blocks(blocks, sampling) => blocks.judge(better, threshold, *sampling, risk),
            Values::Samples(a, b) => {
                let risk = self.method.unpaired_risk(risk, self.count());
                judge(a, b, better, threshold, risk)
            }
        }
    }

    /// How many values of each run would likely give a verdict.
    pub(super) fn count_needed(&self, threshold: f64, risk: f64) -> Option<usize> {
        match &self.values {
            Values::Blocks(blocks, sampling) => blocks.needed(threshold, *sampling, risk),
            Values::Samples(a, b) => repetitions_needed(a, b, threshold, risk),
        }
    }
}
