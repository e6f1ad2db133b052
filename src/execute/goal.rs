//! `--repetitions auto`: the variants go on together until they reach their goal or spend the budget.

use super::stopping::{Completion, Looks};
use super::variant::{VariantRun, VariantState};
use crate::analysis::compare;
use crate::plan::{Benchmark, Repetitions};
use crate::record::{StopReason, Stopping};
use crate::support::units::Percent;
use std::time::{Duration, Instant};

/// A verdict on each variant against the first, or else a precise mean for each.
pub(super) struct Goal {
    /// Half the width of the wanted interval, as a fraction of the mean.
    precision: f64,
    /// Set while the goal is a verdict.
    threshold: Option<Percent>,
    budget: Duration,
    started: Instant,
    looks: Looks,
}

impl Goal {
    pub(super) fn of(benchmark: &Benchmark) -> Option<Self> {
        let Repetitions::Auto { precision, budget } = benchmark.repetitions else {
            return None;
        };
        Some(Self {
            precision: precision.0,
            threshold: benchmark.verdict_threshold,
            budget: budget.0,
            started: Instant::now(),
            looks: Looks::new(),
        })
    }

    /// Stops all the variants if it is time, and records why each stopped that did not fail.
    pub(super) fn end_block(&mut self, block: usize, variants: &mut [VariantRun<'_>]) {
        for variant in &mut *variants {
            let is_throttled =
                matches!(variant.state, VariantState::Complete(Completion::Throttled));
            if is_throttled && variant.recorder.run.stopping.is_none() {
                self.record(StopReason::Throttling, variant);
            }
        }
        // A variant that has dropped out gives no more blocks, so the others can only get precise.
        if !variants.iter().all(VariantRun::is_running) {
            self.threshold = None;
        }

        let is_spent = self.started.elapsed() >= self.budget || block == Repetitions::MAX;
        if !is_spent && !self.looks.take_if_due(block) {
            return;
        }
        let successes = self.successes(variants);
        let mut standings = variants.iter().zip(&successes);
        let is_reached =
            standings.all(|(variant, success)| success.is_some() || !variant.is_running());
        if !is_spent && !is_reached {
            return;
        }

        for (variant, success) in variants.iter_mut().zip(successes) {
            if variant.is_running() {
                variant.state = VariantState::Complete(Completion::Enough);
                self.record(success.unwrap_or(StopReason::Budget), variant);
            }
        }
    }

    /// For each variant, how it has reached the goal, if it has.
    fn successes(&self, variants: &mut [VariantRun<'_>]) -> Vec<Option<StopReason>> {
        let Some(threshold) = self.threshold else {
            let success = |variant| self.is_precise(variant).then_some(StopReason::Precision);
            return variants.iter().map(success).collect();
        };
        vec![are_settled(variants, threshold).then_some(StopReason::Verdict); variants.len()]
    }

    fn is_precise(&self, variant: &VariantRun<'_>) -> bool {
        let reached = variant.recorder.precision();
        variant.progress().can_show_precision()
            && reached.is_some_and(|reached| reached <= self.precision)
    }

    fn record(&self, reason: StopReason, variant: &mut VariantRun<'_>) {
        variant.recorder.run.stopping = Some(Stopping {
            reason,
            precision: self.precision,
            reached: variant.recorder.precision(),
            budget_s: self.budget.as_secs_f64(),
            threshold: self.threshold.map(|threshold| threshold.0),
        });
    }
}

/// Whether each variant has its verdict against the first.
fn are_settled(variants: &mut [VariantRun<'_>], threshold: Percent) -> bool {
    for variant in &mut *variants {
        variant.recorder.update_metrics();
    }
    let [baseline, candidates @ ..] = &*variants else {
        return false;
    };
    candidates.iter().all(|candidate| {
        candidate.progress().can_show_precision()
            && compare::is_settled(&baseline.recorder.run, &candidate.recorder.run, threshold)
    })
}
