//! Seeded bisections of 64 commits on a simulated machine that drifts.
//!
//! `scripts/bench.sh trials` prints their rates.

use super::{Placing, Prober, search};
use crate::analysis::compare::{Blocks, DEFAULT_THRESHOLD, Verdict, is_final};
use crate::record::bisection::{Ending, Finding, Outcome, Probe, Purpose, SoughtChange};
use crate::record::{Better, MetricName};
use crate::support::error::Result;
use crate::support::seeded::standard_normal;
use crate::support::stats::{RISK, Sampling};
use fastrand::Rng;
use std::f64::consts::TAU;

const COMMITS: usize = 64;
const CHANGE: f64 = 1.05;
const NOISE: f64 = 0.025;
const FIRST_LOOK: usize = 5;
const BUDGET_BLOCKS: usize = 200;
/// The machine's slowest time is 30% above its fastest.
const DRIFT: f64 = 0.13;
const STARTS_PER_SWING: f64 = 200.0;

/// A line of commits that are named by their numbers. Commit 0 is the good end.
struct Simulation {
    times: Vec<f64>,
    noise: f64,
    broken: Vec<usize>,
    /// The step with this number gets the wrong answer.
    misled_step: Option<usize>,
    random: Rng,
    starts: usize,
    steps: usize,
}

fn number(commit: &str) -> usize {
    commit.parse().unwrap()
}

impl Simulation {
    /// Each of `culprits` slows the program by [`CHANGE`].
    fn new(culprits: &[usize], mut random: Rng) -> Self {
        let time = |commit| {
            culprits
                .iter()
                .filter(|at| **at <= commit)
                .map(|_| CHANGE)
                .product()
        };
        Self {
            times: (0..=COMMITS).map(time).collect(),
            noise: NOISE,
            broken: Vec::new(),
            misled_step: None,
            starts: random.usize(..1_000),
            random,
            steps: 0,
        }
    }

    fn quiet(culprits: &[usize]) -> Self {
        Self {
            noise: 0.001,
            ..Self::new(culprits, Rng::with_seed(1))
        }
    }

    fn bisect(&mut self) -> Finding {
        search(["0", &COMMITS.to_string()], &[], self).unwrap()
    }

    fn block<const SIDES: usize>(&mut self, commits: [&str; SIDES]) -> [f64; SIDES] {
        let mut order: [usize; SIDES] = std::array::from_fn(|side| side);
        self.random.shuffle(&mut order);
        let mut block = [0.0; SIDES];
        for side in order {
            self.starts += 1;
            let drift = DRIFT * (TAU * self.starts as f64 / STARTS_PER_SWING).sin();
            let noise = self.noise * standard_normal(&mut self.random);
            block[side] = self.times[number(commits[side])] * (drift + noise).exp();
        }
        block
    }

    fn sought(&self) -> SoughtChange {
        let ratio = self.times[COMMITS];
        SoughtChange {
            metric: MetricName {
                test: None,
                name: String::new(),
            },
            ratio,
            is_slowdown: true,
            threshold: DEFAULT_THRESHOLD.0.min(ratio.cbrt() - 1.0),
        }
    }

    fn place(&mut self, commits: [&str; 3]) -> Outcome {
        let mut blocks: Vec<_> = (1..FIRST_LOOK).map(|_| self.block(commits)).collect();
        loop {
            blocks.push(self.block(commits));
            let placing = Placing::of_blocks(&blocks, &self.sought()).unwrap();
            if placing.is_settled || blocks.len() == BUDGET_BLOCKS {
                return placing.outcome;
            }
        }
    }

    fn compare(&mut self, commits: [&str; 2], threshold: f64) -> Outcome {
        let mut blocks: Vec<_> = (1..FIRST_LOOK).map(|_| self.block(commits)).collect();
        while blocks.len() < BUDGET_BLOCKS {
            blocks.push(self.block(commits));
            let paired = Blocks::of_values(&blocks).unwrap();
            match paired
                .judge(Better::Lower, threshold, Sampling::Sequential, RISK)
                .verdict
            {
                Verdict::Slower => return Outcome::Bad,
                verdict if is_final(verdict, blocks.len()) => return Outcome::Good,
                _ => {}
            }
        }
        Outcome::Unclear
    }
}

impl Prober for Simulation {
    fn suspects(&self, bad: &str, goods: &[&str]) -> Result<Vec<String>> {
        let good = goods.iter().copied().map(number).max().unwrap_or(0);
        let mut suspects: Vec<usize> = (good + 1..=number(bad)).collect();
        suspects.sort_by_key(|commit| (2 * commit).abs_diff(good + number(bad)));
        Ok(suspects.iter().map(ToString::to_string).collect())
    }

    fn parents(&self, commit: &str) -> Vec<String> {
        vec![(number(commit) - 1).to_string()]
    }

    fn leads_to(&self, ancestor: &str, commit: &str) -> bool {
        number(ancestor) <= number(commit)
    }

    fn probe(&mut self, probe: Probe) -> Result<Outcome> {
        let Probe {
            older, revision, ..
        } = &probe;
        let Some(newer) = &probe.newer else {
            let threshold = match probe.purpose {
                Purpose::Ends => DEFAULT_THRESHOLD.0,
                _ => self.sought().threshold,
            };
            return Ok(self.compare([older, revision], threshold));
        };
        self.steps += 1;
        if self.broken.contains(&number(revision)) {
            return Ok(Outcome::Skipped);
        }
        Ok(match self.place([older, revision, newer]) {
            outcome if self.misled_step != Some(self.steps) => outcome,
            Outcome::Good => Outcome::Bad,
            _ => Outcome::Good,
        })
    }
}

#[test]
fn a_change_of_twice_the_noise_is_laid_to_the_right_commit() {
    let mut random = Rng::with_seed(1);
    let (mut right, mut wrong, mut steps) = (0, 0, 0);
    for _ in 0..1_000 {
        let culprit = random.usize(1..=COMMITS);
        let mut simulation = Simulation::new(&[culprit], random.fork());
        match simulation.bisect().first_bad().map(number) {
            Some(named) if named == culprit => right += 1,
            Some(_) => wrong += 1,
            None => {}
        }
        steps += simulation.steps;
    }
    println!(
        "trials: of 1000 bisections, {right} name the right commit and {wrong} a wrong one, in {steps} steps"
    );
    assert!(right >= 990 && wrong <= 5);
}

#[test]
fn any_one_wrong_step_is_taken_back() {
    for culprit in 1..=COMMITS {
        for step in 1..=6 {
            let mut simulation = Simulation::quiet(&[culprit]);
            simulation.misled_step = Some(step);
            assert_eq!(
                simulation.bisect().first_bad().map(number),
                Some(culprit),
                "step {step}"
            );
        }
    }
}

#[test]
fn of_two_equal_changes_one_is_named() {
    for seed in 0..50 {
        let finding = Simulation::new(&[10, 50], Rng::with_seed(seed)).bisect();
        assert!(
            matches!(finding.first_bad(), Some("10" | "50")),
            "{finding:?}"
        );
    }
}

#[test]
fn a_creeping_change_is_laid_to_no_commit() {
    let mut simulation = Simulation::quiet(&[]);
    simulation.times = (0..=COMMITS)
        .map(|commit| 1.0 + 0.003 * commit as f64)
        .collect();
    assert_eq!(simulation.bisect().ending, Ending::Spread);
}

#[test]
fn broken_commits_hide_only_a_change_beside_them() {
    let bisect = |culprit| {
        let mut simulation = Simulation::quiet(&[culprit]);
        simulation.broken = (28..=36).collect();
        simulation.bisect()
    };
    assert_eq!(bisect(38).first_bad(), Some("38"));

    let hidden = bisect(30);
    let mut candidates: Vec<usize> = hidden
        .candidates
        .iter()
        .map(|commit| number(commit))
        .collect();
    candidates.sort_unstable();
    assert_eq!(hidden.ending, Ending::Hidden);
    assert_eq!(candidates, (28..=37).collect::<Vec<_>>());
}
