//! Seeded trials of the whole path from iterations to a verdict.
//!
//! `scripts/bench.sh trials` prints their rates.

use super::method::{Criteria, Method};
use super::{DEFAULT_THRESHOLD, MetricKind, Verdict, metrics, overall_verdict};
use crate::record::{Better, Kernel, Measurement, MetricTable, Run, Trust};
use crate::support::seeded::standard_normal;
use crate::support::stats::RISK;
use fastrand::Rng;

const TRIALS: u32 = 1_000;
const REPETITIONS: usize = 5;
const ITERATIONS: usize = 10;
const CRITERIA: Criteria<'_> = Criteria {
    method: Method::Unpaired,
    threshold: DEFAULT_THRESHOLD.0,
    is_threshold_forced: false,
    own_thresholds: None,
    metric: None,
    risk: RISK,
    shared_blocks: None,
};

/// A simulated program. Each of its metrics takes 1 ms, apart from noise and the slowdown.
#[derive(Clone, Copy)]
struct Simulation {
    /// Of the primary metric alone, as a fraction.
    slowdown: f64,
    /// The deviation both between repetitions and within one.
    noise: f64,
    kernels: usize,
}

/// How often each kind of alarm was raised, in percent of the trials.
struct AlarmRates {
    slower: f64,
    slower_or_faster: f64,
    in_some_kernel: f64,
}

#[test]
fn equal_systems_rarely_raise_an_alarm() {
    for (noise, kernels) in [(0.01, 0), (0.1, 0), (0.01, 100), (0.1, 100)] {
        let rates = alarm_rates(Simulation {
            slowdown: 0.0,
            noise,
            kernels,
        });
        assert!(rates.slower <= 5.0);
        assert!(rates.slower_or_faster <= 5.0);
        assert!(rates.in_some_kernel <= 5.0);
    }
}

#[test]
fn a_slowdown_of_five_percent_is_found_with_or_without_kernel_rows() {
    for kernels in [0, 100] {
        let rates = alarm_rates(Simulation {
            slowdown: 0.05,
            noise: 0.01,
            kernels,
        });
        assert!(rates.slower >= 90.0);
    }
}

/// Compares runs of `candidate` with runs of the same program without its slowdown.
fn alarm_rates(candidate: Simulation) -> AlarmRates {
    let baseline = Simulation {
        slowdown: 0.0,
        ..candidate
    };
    let mut random = Rng::with_seed(1);

    let mut slower = 0;
    let mut slower_or_faster = 0;
    let mut in_some_kernel = 0;
    for _ in 0..TRIALS {
        let a = baseline.run(&mut random);
        let b = candidate.run(&mut random);
        let changes = metrics::changes(&a, &b, CRITERIA, &mut Vec::new());
        let verdict = overall_verdict(&changes);
        let mut kernels = changes
            .iter()
            .filter(|change| change.kind == MetricKind::Kernel);

        slower += u32::from(verdict == Verdict::Slower);
        slower_or_faster += u32::from(verdict.is_change());
        in_some_kernel += u32::from(kernels.any(|kernel| kernel.verdict.is_change()));
    }

    let percent = |count: u32| f64::from(100 * count) / f64::from(TRIALS);
    let rates = AlarmRates {
        slower: percent(slower),
        slower_or_faster: percent(slower_or_faster),
        in_some_kernel: percent(in_some_kernel),
    };
    print_rates(candidate, &rates);
    rates
}

fn print_rates(simulation: Simulation, rates: &AlarmRates) {
    println!(
        "trials: {}% slowdown, {}% noise, {} kernels: \
         {}% slower, {}% slower or faster, {}% in some kernel",
        simulation.slowdown * 100.0,
        simulation.noise * 100.0,
        simulation.kernels,
        rates.slower,
        rates.slower_or_faster,
        rates.in_some_kernel
    );
}

impl Simulation {
    fn run(self, random: &mut Rng) -> Run {
        let mut table = MetricTable::default();
        for _ in 0..REPETITIONS {
            let mut measurements = vec![Measurement {
                primary: true,
                ..self.measure(random, 0, self.slowdown)
            }];
            for number in 1..=self.kernels {
                measurements.push(Measurement {
                    kernel: Some(kernel(number)),
                    ..self.measure(random, number, 0.0)
                });
            }
            table.add_repetition(measurements, Trust::Clean);
        }
        Run {
            metrics: table.metrics(),
            ..Run::default()
        }
    }

    /// One repetition of the timer with this number.
    fn measure(self, random: &mut Rng, number: usize, slowdown: f64) -> Measurement {
        let centre = 1.0 + self.noise * standard_normal(random) + slowdown;
        let samples = (0..ITERATIONS).map(|_| centre + self.noise * standard_normal(random));
        Measurement::single(format!("timer/{number}"), 0.0, "ms", Better::Lower)
            .with_samples(samples.collect())
    }
}

fn kernel(number: usize) -> Kernel {
    Kernel::named(number.to_string())
}
