//! Searches for the local size with which a kernel is fastest and still gives the same output.

use super::timer::KernelTimer;
use super::tolerance::Tolerance;
use crate::analysis::compare::{self, Verdict};
use crate::opencl::driver::NdRange;
use crate::record::Better;
use crate::support::error::Result;
use crate::support::stats;
use std::time::{Duration, Instant};

/// How long new sizes are tried.
const SCREENING_BUDGET: Duration = Duration::from_mins(1);

/// How many sizes are timed again, besides the given one, and for how long.
const FINALISTS: usize = 5;
const FINAL_BUDGET: Duration = Duration::from_secs(2);
const MIN_ROUNDS: usize = 5;
const MAX_ROUNDS: usize = 50;

/// Below this, a side that is no power of two is tried if it divides the global size.
const SMALL_SIDE: usize = 16;

/// The sides of a work-group. With none, the driver chooses.
type GroupSize = Vec<usize>;

/// What a search found.
#[derive(Debug, Default)]
pub(super) struct Tuning {
    /// The fastest is first. The given size is among them.
    pub finalists: Vec<Finalist>,
    /// How many sizes ran, with the given one.
    pub tried: usize,
    /// How many the driver would not run.
    pub refused: usize,
    /// Those that gave another output.
    pub wrong: Vec<GroupSize>,
    /// How many there was no time for.
    pub untried: usize,
}

/// A size that was timed many times.
#[derive(Debug)]
pub(super) struct Finalist {
    pub local: GroupSize,
    /// In milliseconds.
    pub times: Vec<f64>,
}

impl Finalist {
    pub(super) fn median(&self) -> f64 {
        stats::median(&self.times).unwrap_or_default()
    }
}

impl Tuning {
    pub(super) fn best(&self) -> Option<&Finalist> {
        self.finalists.first()
    }

    pub(super) fn finalist(&self, local: &[usize]) -> Option<&Finalist> {
        self.finalists
            .iter()
            .find(|finalist| finalist.local == local)
    }

    /// Whether `best` beats `given` by more than noise. The best of several is partly luck, so the
    /// risk of a false verdict is divided among the finalists.
    pub(super) fn is_clearly_faster(&self, best: &Finalist, given: &Finalist) -> bool {
        let risk = stats::RISK / self.finalists.len() as f64;
        let threshold = 0.0;
        let judgement = compare::judge(&given.times, &best.times, Better::Lower, threshold, risk);
        judgement.verdict == Verdict::Faster
    }
}

/// Searches for a better local size than that of `given`, whose output is taken as right.
///
/// Each size is tried briefly. One run can be lucky, so the quickest few are then timed in turns.
pub(super) fn tune(
    timer: &KernelTimer<'_>,
    given: &NdRange,
    tolerance: Tolerance,
) -> Result<Tuning> {
    // This run leaves the output that the other sizes must match.
    timer.time_once(given)?;
    let search = SizeSearch {
        timer,
        given,
        expected: timer.outputs()?,
        tolerance,
    };

    let mut tuning = Tuning::default();
    let mut sizes = search.screen(&mut tuning);
    sizes.truncate(FINALISTS);
    sizes.push(given.local.clone());
    tuning.finalists = search.time_in_turns(sizes)?;
    Ok(tuning)
}

/// One kernel and range whose local size is being varied.
struct SizeSearch<'a> {
    timer: &'a KernelTimer<'a>,
    given: &'a NdRange,
    expected: Vec<Vec<u8>>,
    tolerance: Tolerance,
}

/// What a brief try of one size showed.
enum Screening {
    Right { milliseconds: f64 },
    WrongOutput,
}

impl SizeSearch<'_> {
    /// Returns the other sizes that give the right output, quickest first. `tuning` gets the
    /// counts.
    fn screen(&self, tuning: &mut Tuning) -> Vec<GroupSize> {
        let start = Instant::now();
        let mut sizes = candidates(&self.given.global, self.timer.largest_group());
        sizes.retain(|local| *local != self.given.local);

        let mut timed = Vec::new();
        for local in sizes {
            if start.elapsed() > SCREENING_BUDGET {
                tuning.untried += 1;
                continue;
            }
            match self.try_size(&local) {
                Ok(Screening::Right { milliseconds }) => timed.push((local, milliseconds)),
                Ok(Screening::WrongOutput) => tuning.wrong.push(local),
                Err(_) => tuning.refused += 1,
            }
        }
        // The 1 is the given size.
        tuning.tried = timed.len() + tuning.wrong.len() + 1;

        timed.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        timed.into_iter().map(|(local, _)| local).collect()
    }

    /// Runs the kernel twice with this size. The first run's output is checked, and the quicker run
    /// counts.
    fn try_size(&self, local: &[usize]) -> Result<Screening> {
        let range = self.range_with(local);
        let first = self.timer.time_once(&range)?;
        let is_right = self.is_output_right()?;
        let second = self.timer.time_once(&range)?;
        if !is_right {
            return Ok(Screening::WrongOutput);
        }
        Ok(Screening::Right {
            milliseconds: first.min(second),
        })
    }

    fn is_output_right(&self) -> Result<bool> {
        let outputs = self.timer.outputs()?;
        let mut pairs = outputs.iter().zip(&self.expected);
        Ok(pairs.all(|(found, expected)| self.tolerance.difference(found, expected).is_none()))
    }

    /// Times the sizes in rounds of one run each, and returns them with the fastest first.
    fn time_in_turns(&self, sizes: Vec<GroupSize>) -> Result<Vec<Finalist>> {
        let mut finalists = Vec::new();
        for local in sizes {
            let times = Vec::new();
            finalists.push(Finalist { local, times });
        }

        let start = Instant::now();
        for round in 0..MAX_ROUNDS {
            if round >= MIN_ROUNDS && start.elapsed() >= FINAL_BUDGET {
                break;
            }
            for finalist in &mut finalists {
                let range = self.range_with(&finalist.local);
                finalist.times.push(self.timer.time_once(&range)?);
            }
        }
        finalists.sort_by(|a, b| a.median().total_cmp(&b.median()));
        Ok(finalists)
    }

    fn range_with(&self, local: &[usize]) -> NdRange {
        NdRange {
            local: local.to_vec(),
            ..self.given.clone()
        }
    }
}

/// The driver's own choice, and then each size worth trying that has at most `largest_group` items.
///
/// They are shuffled, so that a search that runs out of time has still seen all kinds.
fn candidates(global: &[usize], largest_group: usize) -> Vec<GroupSize> {
    let mut sizes = vec![GroupSize::new()];
    for &length in global {
        sizes = sizes
            .iter()
            .flat_map(|sides| with_one_more_side(sides, length, largest_group))
            .collect();
    }
    fastrand::Rng::with_seed(0).shuffle(&mut sizes);
    sizes.insert(0, GroupSize::new());
    sizes
}

/// Each way to extend `sides` into a dimension whose global size is `length`.
fn with_one_more_side(sides: &[usize], length: usize, largest_group: usize) -> Vec<GroupSize> {
    let items: usize = sides.iter().product();
    let longest_side = (largest_group / items).min(length);
    (1..=longest_side)
        .filter(|side| is_worth_trying(*side, length))
        .map(|side| [sides, &[side]].concat())
        .collect()
}

fn is_worth_trying(side: usize, length: usize) -> bool {
    let is_small_divisor = side < SMALL_SIDE && length.is_multiple_of(side);
    side.is_power_of_two() || side == length || is_small_divisor
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_are_powers_of_two_small_divisors_or_the_whole() {
        let mut sides = candidates(&[18], 64).concat();
        sides.sort_unstable();
        assert_eq!(sides, [1, 2, 3, 4, 6, 8, 9, 16, 18]);
    }

    #[test]
    fn the_drivers_choice_is_first_and_no_group_is_too_large() {
        let sizes = candidates(&[64, 64], 16);
        assert!(sizes[0].is_empty());
        assert!(
            sizes
                .iter()
                .all(|size| size.iter().product::<usize>() <= 16)
        );
    }
}
