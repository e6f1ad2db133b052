//! Gives the variants their turns, block after block, until each has stopped.
//! A block holds one repetition of each variant that is still running.

use super::conditions::Conditions;
use super::goal::Goal;
use super::stopping::StoppingRule;
use super::variant::{VariantRun, VariantState};
use crate::event::{Event, Events};
use crate::plan::Benchmark;
use crate::process::signals;
use crate::support::error::{ErrorKind, Result};
use std::iter;

/// Makes all the repetitions. A variant stops at its first failure, and the others go on.
/// An error, such as a signal or the loss of the board, ends them all.
pub(super) fn repeat(
    variants: &mut [VariantRun<'_>],
    benchmark: Option<&Benchmark>,
    conditions: &mut Conditions<'_>,
    events: Events<'_>,
) -> Result<()> {
    let turns = Turns {
        rule: StoppingRule::of(benchmark),
        is_interleaved: variants.len() > 1,
    };
    let mut goal = benchmark.and_then(Goal::of);
    // Only a benchmark has a seed. For plain runs any fixed order will do.
    let seed = benchmark.map_or(0, |benchmark| benchmark.seed);

    for (block, order) in (1..).zip(block_orders(variants.len(), seed)) {
        for index in order {
            if variants[index].is_running() {
                turns.take(&mut variants[index], block, conditions, events)?;
            }
        }
        if let Some(goal) = &mut goal {
            goal.end_block(block, variants);
        }
        if !variants.iter().any(VariantRun::is_running) {
            break;
        }
    }
    Ok(())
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

/// What is the same for every turn.
struct Turns {
    rule: StoppingRule,
    is_interleaved: bool,
}

impl Turns {
    /// Makes the variant's repetition `number`, and decides whether it gets another.
    fn take(
        &self,
        variant: &mut VariantRun<'_>,
        number: usize,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        let warnings = conditions.rest(events)?;
        variant.recorder.warn_all(&warnings, events);
        signals::check()?;

        self.announce(variant, number, events);
        match variant.repeat(number, conditions, events) {
            Ok(()) => {}
            // Such trouble is this variant's own: its executable, its files.
            Err(error) if error.kind == ErrorKind::Usage => {
                variant.state = VariantState::Aborted(error);
                return Ok(());
            }
            Err(error) => return Err(error),
        }

        match self.rule.reason_to_stop(variant.progress()) {
            Some(reason) => variant.state = VariantState::Complete(reason),
            None => variant.save_now_and_then()?,
        }
        Ok(())
    }

    fn announce(&self, variant: &VariantRun<'_>, number: usize, events: Events<'_>) {
        let instance = if self.is_interleaved {
            variant.instance_name()
        } else {
            None
        };
        events(Event::RepetitionStarted {
            number,
            wanted: self.rule.expected_total(variant.progress()),
            instance,
        });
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
