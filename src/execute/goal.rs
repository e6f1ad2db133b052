//! `--repetitions auto`: the variants go on until they reach their goal or spend the budget.

use super::stopping::{Completion, Looks};
use super::variant::{VariantRun, VariantState};
use crate::analysis::bisection::Placing;
use crate::analysis::compare::{self, MetricChange, Question};
use crate::event::{Event, Events, Standing};
use crate::plan::{Aim, Benchmark, Repetitions, VerdictAim};
use crate::record::bisection::SoughtChange;
use crate::record::{StopReason, Stopping};
use std::time::{Duration, Instant};

/// A verdict on each variant against the first, or else a precise mean for each.
pub(super) struct Goal {
    /// Half the width of the wanted interval, as a fraction of the mean.
    precision: f64,
    aim: Aim,
    budget: Duration,
    min_blocks: usize,
    started: Instant,
    looks: Looks,
    has_checked_outputs: bool,
}

impl Goal {
    pub(super) fn of(benchmark: &Benchmark) -> Option<Self> {
        let Repetitions::Auto { precision, budget } = benchmark.repetitions else {
            return None;
        };
        Some(Self {
            precision: precision.0,
            aim: benchmark.aim.clone(),
            budget: budget.0,
            min_blocks: benchmark.min_blocks,
            started: Instant::now(),
            looks: Looks::new(),
            has_checked_outputs: false,
        })
    }

    /// Stops the variants whose time has come, and records why each stopped that did not fail.
    pub(super) fn end_block(
        &mut self,
        block: usize,
        variants: &mut [VariantRun<'_>],
        events: Events<'_>,
    ) {
        for variant in &mut *variants {
            let is_throttled =
                matches!(variant.state, VariantState::Complete(Completion::Throttled));
            if is_throttled && variant.recorder.run.stopping.is_none() {
                self.record(StopReason::Throttling, variant);
            }
        }

        let is_over_budget = self.started.elapsed() >= self.budget && block >= self.min_blocks;
        let is_spent = is_over_budget || block == Repetitions::MAX;
        if !is_spent && !self.looks.take_if_due(block) {
            return;
        }
        self.stop_wrong_variants(variants);
        match &self.aim {
            Aim::Precision => self.look_for_precision(is_spent, variants),
            Aim::Verdict(aim) => self.look_for_verdicts(block, aim, variants, events),
            Aim::Side(sought) => self.look_for_side(sought, variants),
        }
        if is_spent {
            for variant in running(variants) {
                self.stop(StopReason::Budget, variant);
            }
        }
    }

    /// A wrong variant has its verdict, whatever its times. Outputs may be large, so they are read once.
    fn stop_wrong_variants(&mut self, variants: &mut [VariantRun<'_>]) {
        let [baseline, candidates @ ..] = variants else {
            return;
        };
        let is_due = !self.has_checked_outputs && baseline.progress().can_show_precision();
        if !is_due || self.aim.is_precision() {
            return;
        }
        self.has_checked_outputs = true;
        let wanted = baseline.outputs();
        for candidate in running(candidates) {
            if candidate.outputs().against(&wanted).is_wrong() {
                self.stop(StopReason::Verdict, candidate);
            }
        }
        let has_verdict = |variant: &VariantRun<'_>| variant.recorder.run.stopping.is_some();
        if baseline.is_running() && !candidates.is_empty() && candidates.iter().all(has_verdict) {
            self.stop(StopReason::Verdict, baseline);
        }
    }

    /// They stop together, so that all take turns to the end.
    fn look_for_precision(&self, is_spent: bool, variants: &mut [VariantRun<'_>]) {
        if !is_spent && !running(variants).all(|variant| self.is_precise(variant)) {
            return;
        }
        for variant in running(variants) {
            if self.is_precise(variant) {
                self.stop(StopReason::Precision, variant);
            }
        }
    }

    fn is_precise(&self, variant: &mut VariantRun<'_>) -> bool {
        let reached = variant.recorder.precision();
        variant.progress().can_show_precision()
            && reached.is_some_and(|reached| reached <= self.precision)
    }

    /// Each variant stops at its own verdict, and the baseline with the last of them.
    fn look_for_verdicts(
        &self,
        block: usize,
        aim: &VerdictAim,
        variants: &mut [VariantRun<'_>],
        events: Events<'_>,
    ) {
        let [baseline, candidates @ ..] = variants else {
            return;
        };
        if !baseline.is_running() || running(candidates).next().is_none() {
            return self.stop_unmatched(variants);
        }

        baseline.recorder.update_metrics();
        let question = Question {
            comparisons: aim.comparisons,
            ..Question::at(aim.threshold)
        };
        let mut standing = None;
        for candidate in running(candidates) {
            candidate.recorder.update_metrics();
            let mut open =
                compare::unsettled(&baseline.recorder.run, &candidate.recorder.run, question);
            if let Some(only) = &aim.only {
                open.retain(|change| change.metric_name() == *only);
            }
            if open.is_empty() && candidate.progress().can_show_precision() {
                self.stop(StopReason::Verdict, candidate);
            } else if standing.is_none() {
                standing = standing_of(candidate, block, &open);
            }
        }

        if let Some(standing) = &standing {
            events(Event::Undecided(standing));
        }
        if running(candidates).next().is_none() {
            self.stop(StopReason::Verdict, baseline);
        }
    }

    /// The three stop together, as soon as the middle one's side is known or cannot be.
    fn look_for_side(&self, sought: &SoughtChange, variants: &mut [VariantRun<'_>]) {
        for variant in &mut *variants {
            variant.recorder.update_metrics();
        }
        let [good, middle, bad] = &*variants else {
            return;
        };
        let placing = Placing::of_runs([good, middle, bad].map(|one| &one.recorder.run), sought);
        let reason = match placing {
            _ if !variants.iter().all(VariantRun::is_running) => StopReason::Unmatched,
            Some(placing) if placing.is_settled => StopReason::Verdict,
            None if variants
                .iter()
                .all(|one| one.progress().can_show_precision()) =>
            {
                StopReason::Unmatched
            }
            _ => return,
        };
        for variant in running(variants) {
            self.stop(reason, variant);
        }
    }

    /// With nothing left to compare them with, the variants end as plain benchmarks do.
    fn stop_unmatched(&self, variants: &mut [VariantRun<'_>]) {
        for variant in running(variants) {
            if variant.progress().clean() >= Repetitions::DEFAULT_COUNT {
                self.stop(StopReason::Unmatched, variant);
            }
        }
    }

    fn stop(&self, reason: StopReason, variant: &mut VariantRun<'_>) {
        variant.state = VariantState::Complete(Completion::Enough);
        self.record(reason, variant);
    }

    fn record(&self, reason: StopReason, variant: &mut VariantRun<'_>) {
        let threshold = match &self.aim {
            Aim::Verdict(aim) => aim.threshold,
            _ => None,
        };
        variant.recorder.run.stopping = Some(Stopping {
            reason,
            precision: self.precision,
            reached: variant.recorder.precision(),
            budget_s: self.budget.as_secs_f64(),
            sought_verdict: !self.aim.is_precision(),
            threshold: threshold.map(|threshold| threshold.0),
        });
    }
}

fn running<'a, 'run>(
    variants: &'a mut [VariantRun<'run>],
) -> impl Iterator<Item = &'a mut VariantRun<'run>> {
    variants.iter_mut().filter(|variant| variant.is_running())
}

/// The standing in the first of the `open` metrics that has an interval.
fn standing_of(variant: &VariantRun<'_>, blocks: usize, open: &[MetricChange]) -> Option<Standing> {
    open.iter().find_map(|change| {
        Some(Standing {
            variant: variant.title()?,
            blocks,
            interval: change.interval()?,
            better: change.better,
        })
    })
}
