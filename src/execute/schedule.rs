//! Decides whose repetition comes next, and when there are enough.

use super::conditions::Conditions;
use super::repetition::Repeater;
use crate::event::{Event, Events};
use crate::plan::{Benchmark, Repetitions};
use crate::process::signals;
use crate::record::{Status, StopReason, Stopping};
use crate::support::error::{ErrorKind, Result};
use std::time::Instant;

/// Fewer give an interval that is itself too uncertain to stop on.
const FEWEST_AUTO: usize = 5;

/// A block holds one repetition of each side. Each seeded order is followed by its reverse,
/// so a board that drifts favours no side.
fn blocks(sides: usize, seed: u64) -> impl Iterator<Item = Vec<usize>> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let mut order = Vec::from_iter(0..sides);
        random.shuffle(&mut order);
        [order.clone(), order.into_iter().rev().collect()]
    })
    .flatten()
}

/// A side stops at its first failure, and the others go on. Throttled repetitions are made up for, within the retries.
pub(crate) fn repeat(
    sides: &mut [Repeater<'_>],
    benchmark: Option<&Benchmark>,
    conditions: &mut Conditions<'_>,
    events: Events<'_>,
) -> Result<()> {
    let (repetitions, retries, seed) = benchmark.map_or((Repetitions::Exactly(1), 0, 0), |one| {
        (one.repetitions, one.retries, one.seed)
    });
    let wanted = if let Repetitions::Exactly(count) = repetitions {
        Some(count)
    } else {
        None
    };
    let (start, is_alone, mut next_look) = (Instant::now(), sides.len() == 1, FEWEST_AUTO);
    for (block, order) in (1..).zip(blocks(sides.len(), seed)) {
        for index in order {
            let side = &mut sides[index];
            if side.is_done {
                continue;
            }
            conditions
                .rest(events)?
                .into_iter()
                .for_each(|warning| side.recorder.warn(warning, events));
            signals::check()?;
            let instance = side.instance().filter(|_| !is_alone);
            events(Event::RepetitionStarted {
                number: block,
                wanted: wanted.map(|wanted| wanted + side.throttled),
                instance,
            });
            if let Err(error) = side.once(block, conditions, events) {
                if error.kind != ErrorKind::Usage {
                    return Err(error);
                }
                (side.stopped, side.is_done) = (Some(error), true);
                continue;
            }
            let Some(repetition) = side.recorder.run.repetitions.last() else {
                continue;
            };
            events(Event::RepetitionEnded {
                number: block,
                repetition,
            });
            side.throttled += usize::from(repetition.throttled);
            side.is_done = repetition.status != Status::Passed
                || Some(block - side.throttled) == wanted
                || side.throttled > retries
                    && wanted.is_none_or(|wanted| block >= wanted + retries);
            if !side.is_done {
                side.recorder.save_now_and_then(&side.folder)?;
            }
        }
        if let Repetitions::Auto { precision, budget } = repetitions {
            // Looking takes longer as repetitions add up, so it gets rarer.
            let looks = block >= next_look;
            next_look = if looks {
                block + 1 + block / 50
            } else {
                next_look
            };
            let is_precise = |side: &Repeater<'_>| {
                block - side.throttled >= FEWEST_AUTO
                    && side
                        .recorder
                        .precision()
                        .is_some_and(|reached| reached <= precision.0)
            };
            let ends = start.elapsed() >= budget.0
                || block == Repetitions::MOST
                || looks && sides.iter().all(|side| side.is_done || is_precise(side));
            for side in sides
                .iter_mut()
                .filter(|side| side.has_only_passed() && side.recorder.run.stopping.is_none())
            {
                let reason = match () {
                    () if side.is_done => StopReason::Throttling,
                    () if !ends => continue,
                    () if is_precise(side) => StopReason::Precision,
                    () => StopReason::Budget,
                };
                let (reached, budget_s) = (side.recorder.precision(), budget.0.as_secs_f64());
                (side.recorder.run.stopping, side.is_done) = (
                    Some(Stopping {
                        reason,
                        precision: precision.0,
                        reached,
                        budget_s,
                    }),
                    true,
                );
            }
        }
        if sides.iter().all(|side| side.is_done) {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::blocks;

    #[test]
    fn orders_are_balanced_and_follow_their_seed() {
        let firsts = |seed| {
            blocks(2, seed)
                .take(40)
                .map(|order| order[0])
                .collect::<Vec<_>>()
        };
        assert!(firsts(1).chunks(2).all(|pair| pair[0] != pair[1]));
        assert!(firsts(1) == firsts(1) && firsts(1) != firsts(2));
    }
}
