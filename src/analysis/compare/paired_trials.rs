//! Seeded experiments that go on until they have a verdict, on simulated machines.
//!
//! `scripts/bench.sh trials` prints their rates.

use super::paired::{self, Blocks};
use super::{DEFAULT_THRESHOLD, Verdict};
use crate::record::Better;
use crate::support::seeded::standard_normal;
use crate::support::stats::{RISK, Sampling};
use fastrand::Rng;
use std::f64::consts::TAU;

const TRIALS: usize = 1_000;
const BUDGET_BLOCKS: usize = 150;
/// Every machine adds this deviation to each start.
const NOISE: f64 = 0.01;
const STARTS_PER_SWING: f64 = 200.0;

/// What a machine does to a program's time, beside the noise.
#[derive(Debug, Clone, Copy)]
enum Machine {
    Steady,
    /// Its slowest time is 30% above its fastest, and it swings between them.
    Drifting,
    /// One start in twenty takes up to three times as long.
    Spiking,
    /// It has more noise, of which each start keeps four fifths from the last.
    Autocorrelated,
}

/// How B differs from A.
#[derive(Debug, Clone, Copy)]
enum Candidate {
    Times(f64),
    /// Half as slow again in a fifth of its starts.
    SlowInAFifth,
}

#[test]
fn equal_sides_rarely_raise_an_alarm_and_end_as_the_same() {
    for machine in [
        Machine::Steady,
        Machine::Drifting,
        Machine::Spiking,
        Machine::Autocorrelated,
    ] {
        let outcomes = Outcomes::of(machine, Candidate::Times(1.0));
        assert!(outcomes.percent(Verdict::Slower) + outcomes.percent(Verdict::Faster) <= 2.0);
        assert!(outcomes.percent(Verdict::Same) >= 95.0);
        let most_blocks = if matches!(machine, Machine::Spiking) {
            50
        } else {
            30
        };
        assert!(outcomes.median_blocks() <= most_blocks);
    }
}

#[test]
fn five_percent_are_soon_found_on_a_drifting_machine() {
    let outcomes = Outcomes::of(Machine::Drifting, Candidate::Times(1.05));
    assert!(outcomes.percent(Verdict::Slower) >= 99.0);
    assert!(outcomes.median_blocks() <= 15);
}

#[test]
fn a_side_that_is_slow_in_a_fifth_of_its_starts_is_not_the_same() {
    let outcomes = Outcomes::of(Machine::Drifting, Candidate::SlowInAFifth);
    assert!(outcomes.percent(Verdict::Same) <= 7.0);
}

#[test]
fn a_change_at_the_threshold_rarely_gets_a_verdict() {
    let outcomes = Outcomes::of(Machine::Steady, Candidate::Times(1.0 + DEFAULT_THRESHOLD.0));
    assert!(outcomes.percent(Verdict::Slower) <= 5.0);
    assert!(outcomes.percent(Verdict::Same) <= 5.0);
}

#[test]
fn a_gate_over_a_hundred_unchanged_benchmarks_rarely_closes() {
    const GATES: usize = 100;
    const BENCHMARKS: usize = 100;
    let machines = [
        Machine::Steady,
        Machine::Drifting,
        Machine::Spiking,
        Machine::Autocorrelated,
    ];
    let risk = RISK / BENCHMARKS as f64;
    let mut random = Rng::with_seed(2);
    let closes = |machine: &&Machine| {
        let mut verdicts = (0..BENCHMARKS)
            .map(|_| experiment(**machine, Candidate::Times(1.0), risk, random.fork()).0);
        verdicts.any(|verdict| verdict == Verdict::Slower)
    };

    let false_alarms = machines.iter().cycle().take(GATES).filter(closes).count();

    println!(
        "trials: {false_alarms} of {GATES} gates over {BENCHMARKS} unchanged benchmarks closed"
    );
    assert!(false_alarms <= GATES / 20);
}

/// The verdict of each trial, and after how many blocks it ended.
struct Outcomes(Vec<(Verdict, usize)>);

impl Outcomes {
    fn of(machine: Machine, candidate: Candidate) -> Self {
        let mut random = Rng::with_seed(1);
        let trials = (0..TRIALS).map(|_| experiment(machine, candidate, RISK, random.fork()));
        let outcomes = Self(trials.collect());
        println!(
            "trials: {machine:?}, {candidate:?}: {}% same, {}% slower, {}% faster, {} blocks in the median",
            outcomes.percent(Verdict::Same),
            outcomes.percent(Verdict::Slower),
            outcomes.percent(Verdict::Faster),
            outcomes.median_blocks(),
        );
        outcomes
    }

    fn percent(&self, wanted: Verdict) -> f64 {
        let matching = self.0.iter().filter(|(verdict, _)| *verdict == wanted);
        (100 * matching.count()) as f64 / TRIALS as f64
    }

    fn median_blocks(&self) -> usize {
        let mut blocks: Vec<usize> = self.0.iter().map(|(_, blocks)| *blocks).collect();
        blocks.sort_unstable();
        blocks[TRIALS / 2]
    }
}

/// Looks after every block, until the verdict is final or the budget is spent.
fn experiment(
    machine: Machine,
    candidate: Candidate,
    risk: f64,
    mut random: Rng,
) -> (Verdict, usize) {
    let mut timer = Timer {
        machine,
        phase: TAU * random.f64(),
        memory: 0.0,
        random: random.fork(),
    };
    let mut so_far = Vec::new();
    for count in 1..=BUDGET_BLOCKS {
        let mut block = [timer.next_start(), timer.next_start()];
        if count % 2 == 0 {
            block.reverse();
        }
        block[1] *= match candidate {
            Candidate::Times(factor) => factor,
            Candidate::SlowInAFifth if random.u8(..5) == 0 => 1.5,
            Candidate::SlowInAFifth => 1.0,
        };
        so_far.push(block);

        if let Some(blocks) = Blocks::of_values(&so_far) {
            let judgement = blocks.judge(
                Better::Lower,
                DEFAULT_THRESHOLD.0,
                Sampling::Sequential,
                risk,
            );
            if paired::is_final(judgement.verdict, count) {
                return (judgement.verdict, count);
            }
        }
    }
    (Verdict::Inconclusive, BUDGET_BLOCKS)
}

/// Gives the times of a program's starts on a machine, one after the other.
struct Timer {
    machine: Machine,
    phase: f64,
    memory: f64,
    random: Rng,
}

impl Timer {
    fn next_start(&mut self) -> f64 {
        self.phase += TAU / STARTS_PER_SWING;
        self.memory = 0.8 * self.memory + NOISE * standard_normal(&mut self.random);
        let factor = match self.machine {
            Machine::Drifting => 1.15 + 0.15 * self.phase.sin(),
            Machine::Spiking if self.random.u8(..20) == 0 => 1.0 + 2.0 * self.random.f64(),
            Machine::Steady | Machine::Spiking => 1.0,
            Machine::Autocorrelated => 1.0 + self.memory,
        };
        factor * (1.0 + NOISE * standard_normal(&mut self.random))
    }
}
