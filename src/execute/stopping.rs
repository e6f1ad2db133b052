//! When there are enough repetitions. These rules are pure: `schedule` gives them the facts.

use crate::plan::{Benchmark, Repetitions};

/// Fewer clean repetitions give an interval that is itself too uncertain to stop on.
const MIN_CLEAN_FOR_PRECISION: usize = 5;

/// A look costs more as repetitions add up, so one more block is skipped
/// between looks for every so many that have passed.
const BLOCKS_PER_SKIP: usize = 50;

/// How far a variant has come.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct VariantProgress {
    pub repetitions: usize,
    /// How many of the repetitions were throttled.
    pub throttled: usize,
    pub has_failed: bool,
}

impl VariantProgress {
    pub(super) fn clean(self) -> usize {
        self.repetitions - self.throttled
    }

    /// Whether an interval around the mean can be relied on yet.
    pub(super) fn can_show_precision(self) -> bool {
        self.clean() >= MIN_CLEAN_FOR_PRECISION
    }
}

/// Why a variant gets no more repetitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Completion {
    /// A repetition did not pass.
    Failed,
    /// It has the repetitions that were asked for, or all that `--repetitions auto` gives it.
    Enough,
    /// More repetitions were throttled than the retries make up for.
    Throttled,
}

/// When one variant stops, whatever the others do.
#[derive(Debug, Clone, Copy)]
pub(super) struct StoppingRule {
    /// How many clean repetitions are wanted. `None` with `--repetitions auto`.
    wanted: Option<usize>,
    /// How many throttled repetitions are made up for.
    retries: usize,
    /// Whether each clean repetition earns another retry, since a verdict may take hundreds.
    earns_retries: bool,
}

impl StoppingRule {
    /// A plain run, which has no `benchmark`, starts its program once.
    pub(super) fn of(benchmark: Option<&Benchmark>) -> Self {
        let Some(benchmark) = benchmark else {
            return Self {
                wanted: Some(1),
                retries: 0,
                earns_retries: false,
            };
        };
        let wanted = match benchmark.repetitions {
            Repetitions::Exactly(count) => Some(count),
            Repetitions::Auto { .. } => None,
        };
        Self {
            wanted,
            retries: benchmark.retries,
            earns_retries: wanted.is_none() && !benchmark.aim.is_precision(),
        }
    }

    pub(super) fn reason_to_stop(self, progress: VariantProgress) -> Option<Completion> {
        if progress.has_failed {
            Some(Completion::Failed)
        } else if self.wanted == Some(progress.clean()) {
            Some(Completion::Enough)
        } else if self.is_out_of_retries(progress) {
            Some(Completion::Throttled)
        } else {
            None
        }
    }

    /// Whether too many repetitions were throttled to go on. With a fixed number of repetitions,
    /// that number and all the retries are tried first, since later ones may be clean.
    fn is_out_of_retries(self, progress: VariantProgress) -> bool {
        let earned = if self.earns_retries {
            progress.clean()
        } else {
            0
        };
        progress.throttled > self.retries.saturating_add(earned)
            && self
                .wanted
                .is_none_or(|wanted| progress.repetitions >= wanted + self.retries)
    }

    /// How many repetitions there will be if no more are throttled.
    pub(super) fn expected_total(self, progress: VariantProgress) -> Option<usize> {
        self.wanted.map(|wanted| wanted + progress.throttled)
    }
}

/// The blocks after which `--repetitions auto` looks whether it has reached its goal.
#[derive(Debug)]
pub(super) struct Looks {
    next_block: usize,
}

impl Looks {
    pub(super) fn new() -> Self {
        Self {
            next_block: MIN_CLEAN_FOR_PRECISION,
        }
    }

    /// Whether a look is due after `block`. If it is, the next one is planned.
    pub(super) fn take_if_due(&mut self, block: usize) -> bool {
        let is_due = block >= self.next_block;
        if is_due {
            self.next_block = block + 1 + block / BLOCKS_PER_SKIP;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIVE: StoppingRule = StoppingRule {
        wanted: Some(5),
        retries: 3,
        earns_retries: false,
    };
    const AUTO: StoppingRule = StoppingRule {
        wanted: None,
        ..FIVE
    };

    fn passed(repetitions: usize, throttled: usize) -> VariantProgress {
        VariantProgress {
            repetitions,
            throttled,
            has_failed: false,
        }
    }

    #[test]
    fn a_failure_stops_a_variant_at_once() {
        let failed = VariantProgress {
            has_failed: true,
            ..passed(1, 0)
        };
        assert_eq!(FIVE.reason_to_stop(failed), Some(Completion::Failed));
        assert_eq!(AUTO.reason_to_stop(failed), Some(Completion::Failed));
    }

    #[test]
    fn a_plain_run_starts_once_even_if_it_is_throttled() {
        let once = StoppingRule::of(None);
        assert_eq!(once.reason_to_stop(passed(1, 0)), Some(Completion::Enough));
        assert_eq!(
            once.reason_to_stop(passed(1, 1)),
            Some(Completion::Throttled)
        );
    }

    #[test]
    fn throttled_repetitions_are_made_up_for() {
        assert_eq!(FIVE.reason_to_stop(passed(5, 0)), Some(Completion::Enough));
        assert_eq!(FIVE.reason_to_stop(passed(7, 3)), None);
        assert_eq!(FIVE.expected_total(passed(7, 3)), Some(8));
        assert_eq!(FIVE.reason_to_stop(passed(8, 3)), Some(Completion::Enough));
    }

    #[test]
    fn a_fixed_number_uses_all_its_tries_before_it_gives_up() {
        assert_eq!(FIVE.reason_to_stop(passed(7, 7)), None);
        assert_eq!(
            FIVE.reason_to_stop(passed(8, 4)),
            Some(Completion::Throttled)
        );
    }

    #[test]
    fn auto_gives_up_as_soon_as_its_retries_are_spent() {
        assert_eq!(AUTO.reason_to_stop(passed(1_000, 3)), None);
        assert_eq!(
            AUTO.reason_to_stop(passed(4, 4)),
            Some(Completion::Throttled)
        );
    }

    #[test]
    fn the_way_to_a_verdict_ends_only_if_most_repetitions_are_throttled() {
        let rule = StoppingRule {
            earns_retries: true,
            ..AUTO
        };
        assert_eq!(rule.reason_to_stop(passed(100, 50)), None);
        assert_eq!(
            rule.reason_to_stop(passed(100, 52)),
            Some(Completion::Throttled)
        );
    }

    #[test]
    fn looks_start_at_the_fifth_block_and_get_rarer() {
        let mut looks = Looks::new();
        let due: Vec<usize> = (1..=54).filter(|block| looks.take_if_due(*block)).collect();
        assert!(due.starts_with(&[5, 6, 7]));
        assert!(due.ends_with(&[49, 50, 52, 54]));
    }
}
