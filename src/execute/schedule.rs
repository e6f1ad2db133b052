//! Gives the variants their turns, block after block, until each has stopped.
//! A block holds one repetition of each variant that is still running.

use super::conditions::Conditions;
use super::goal::Goal;
use super::stopping::StoppingRule;
use super::variant::{VariantRun, VariantState};
use crate::event::{Event, Events};
use crate::plan::{Plan, StandIn};
use crate::process::{NeighbourWatch, affinity, signals};
use crate::support::error::{At, ErrorKind, Result};
use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::{fs, iter};

/// Makes all the repetitions of the variants, which have a plan each. A variant stops at its first
/// failure, and the others go on. An error, such as a signal or the loss of the board, ends them all.
pub(super) fn repeat<'plan>(
    variants: &mut [VariantRun<'_>],
    plans: &'plan [Plan],
    conditions: &mut Conditions<'plan>,
    events: Events<'_>,
) -> Result<()> {
    let benchmark = plans[0].benchmark.as_ref();
    let mut turns = Turns {
        rule: StoppingRule::of(benchmark),
        is_interleaved: variants.len() > 1,
        neighbours: benchmark.map(|_| NeighbourWatch::new(cpus_of(variants))),
        conditions,
    };
    for (variant, plan) in variants.iter_mut().zip(plans) {
        if variant.needs_scouting() {
            turns.switch_to(variant, plan, events)?;
            keep_own_trouble(variant.scout(turns.conditions, events), variant)?;
        }
        if benchmark.is_some() && plan.launch.hooks.warmup > 0 && variant.is_running() {
            turns.switch_to(variant, plan, events)?;
            keep_own_trouble(variant.warm_up(turns.conditions, events), variant)?;
        }
    }

    let mut goal = benchmark.and_then(Goal::of);
    // Only a benchmark has a seed. For plain runs any fixed order will do.
    let seed = benchmark.map_or(0, |benchmark| benchmark.seed);
    for (block, order) in (1..).zip(block_orders(variants.len(), seed)) {
        for index in order {
            if variants[index].is_running() {
                turns.take(&mut variants[index], &plans[index], block, events)?;
                turns.warn_of_neighbour(variants, events);
            }
        }
        if let Some(goal) = &mut goal {
            goal.end_block(block, variants, events);
        }
        if !variants.iter().any(VariantRun::is_running) {
            break;
        }
    }
    Ok(())
}

/// The CPUs that any of the variants may use.
fn cpus_of(variants: &[VariantRun<'_>]) -> Vec<usize> {
    let allowed = affinity::allowed_cpus();
    let lists = variants
        .iter()
        .map(|variant| variant.cpus().unwrap_or(&allowed));
    let distinct: BTreeSet<usize> = lists.flatten().copied().collect();
    distinct.into_iter().collect()
}

/// The order of the variants in each block, without end. Each seeded order is followed by its
/// reverse, so a board that drifts favours no variant.
fn block_orders(variants: usize, seed: u64) -> impl Iterator<Item = Vec<usize>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let next_pair = move || {
        let mut order: Vec<usize> = (0..variants).collect();
        random.shuffle(&mut order);
        let reverse = order.iter().rev().copied().collect();
        [order, reverse]
    };
    iter::repeat_with(next_pair).flatten()
}

/// What all the turns share.
struct Turns<'a, 'plan> {
    rule: StoppingRule,
    is_interleaved: bool,
    /// `None` for a plain run, which does not claim the cores.
    neighbours: Option<NeighbourWatch>,
    conditions: &'a mut Conditions<'plan>,
}

impl<'plan> Turns<'_, 'plan> {
    fn switch_to(
        &mut self,
        variant: &mut VariantRun<'_>,
        plan: &'plan Plan,
        events: Events<'_>,
    ) -> Result<()> {
        let warnings = self.conditions.switch_to(plan)?;
        put_in_place(plan)?;
        variant.recorder.warn_all(&warnings, events);
        Ok(())
    }

    /// Makes the variant's repetition `number`, and decides whether it gets another.
    fn take(
        &mut self,
        variant: &mut VariantRun<'_>,
        plan: &'plan Plan,
        number: usize,
        events: Events<'_>,
    ) -> Result<()> {
        let mut warnings = self.conditions.switch_to(plan)?;
        warnings.extend(self.conditions.rest(events)?);
        variant.recorder.warn_all(&warnings, events);
        put_in_place(plan)?;
        signals::check()?;

        self.announce(variant, number, events);
        if let Some(neighbours) = &mut self.neighbours {
            neighbours.start_repetition();
        }
        let outcome = variant.repeat(number, self.conditions, events);
        keep_own_trouble(outcome, variant)?;
        if !variant.is_running() {
            return Ok(());
        }

        match self.rule.reason_to_stop(variant.progress()) {
            Some(reason) => variant.state = VariantState::Complete(reason),
            None => variant.save_now_and_then()?,
        }
        Ok(())
    }

    /// The watch looks at several short turns at once, so its warning is for every variant.
    fn warn_of_neighbour(&mut self, variants: &mut [VariantRun<'_>], events: Events<'_>) {
        let watch = self.neighbours.as_mut();
        if let Some(warning) = watch.and_then(NeighbourWatch::end_repetition) {
            for variant in variants {
                variant.recorder.warn(warning.clone(), events);
            }
        }
    }

    fn announce(&self, variant: &VariantRun<'_>, number: usize, events: Events<'_>) {
        let title = variant.title().filter(|_| self.is_interleaved);
        events(Event::RepetitionStarted {
            number,
            wanted: self.rule.expected_total(variant.progress()),
            variant: title.as_deref(),
        });
    }
}

/// Makes the path at which the plan's files were built lead to them.
fn put_in_place(plan: &Plan) -> Result<()> {
    let Some(StandIn { built_in, copy }) = &plan.stand_in else {
        return Ok(());
    };
    let _ = fs::remove_file(built_in);
    symlink(copy, built_in).at("create", built_in)
}

/// Ends the variant alone if the trouble is its own: its executable, its files, its hooks.
fn keep_own_trouble(outcome: Result<()>, variant: &mut VariantRun<'_>) -> Result<()> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Usage => {
            variant.state = VariantState::Aborted(error);
            Ok(())
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::block_orders;

    /// Which of two variants goes first in each of 40 blocks.
    fn leaders(seed: u64) -> Vec<usize> {
        block_orders(2, seed)
            .take(40)
            .map(|order| order[0])
            .collect()
    }

    #[test]
    fn each_variant_leads_once_in_every_two_blocks() {
        assert!(leaders(1).chunks(2).all(|pair| pair[0] != pair[1]));
    }

    #[test]
    fn the_seed_decides_the_order() {
        assert_eq!(leaders(1), leaders(1));
        assert_ne!(leaders(1), leaders(2));
    }
}
