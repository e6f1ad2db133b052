//! Seeded trials of the whole path from iterations to a verdict. `scripts/bench.sh alarms` prints their rates.

use super::{Kind, Verdict, metrics, overall};
use crate::record::{Better, Kernel, Measurement, MetricTable, Run, Trust};

const TRIALS: u32 = 1_000;
const REPETITIONS: usize = 5;
const ITERATIONS: usize = 10;

fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// `noise` is the deviation both between repetitions and within one.
fn run(random: &mut fastrand::Rng, slowdown: f64, noise: f64, kernels: usize) -> Run {
    let mut table = MetricTable::default();
    for _ in 0..REPETITIONS {
        let measure = |row: usize| {
            let centre = 1.0 + noise * normal(random) + if row == 0 { slowdown } else { 0.0 };
            let kernel = (row > 0).then(|| Kernel {
                name: row.to_string(),
                node: None,
                gws: None,
                lws: None,
                dispatch: None,
            });
            let one = Measurement {
                primary: row == 0,
                kernel,
                ..Measurement::single(format!("timer/{row}"), 0.0, "ms", Better::Lower)
            };
            one.with_samples(
                (0..ITERATIONS)
                    .map(|_| centre + noise * normal(random))
                    .collect(),
            )
        };
        table.add_repetition((0..=kernels).map(measure).collect(), Trust::Clean);
    }
    Run {
        metrics: table.metrics(),
        ..Run::default()
    }
}

/// In percent of the trials: verdicts of slower, verdicts of faster or slower, and either in any kernel's row.
fn rates(slowdown: f64, noise: f64, kernels: usize) -> [f64; 3] {
    let (mut random, mut counts) = (fastrand::Rng::with_seed(1), [0; 3]);
    for _ in 0..TRIALS {
        let (a, b) = (
            run(&mut random, 0.0, noise, kernels),
            run(&mut random, slowdown, noise, kernels),
        );
        let rows = metrics::rows(&a, &b, super::THRESHOLD.0, &mut Vec::new());
        let is_alarm = |verdict: Verdict| matches!(verdict, Verdict::Slower | Verdict::Faster);
        let in_kernels = rows
            .iter()
            .any(|row| row.kind == Kind::Kernel && is_alarm(row.verdict));
        let seen = [
            overall(&rows) == Verdict::Slower,
            is_alarm(overall(&rows)),
            in_kernels,
        ];
        counts
            .iter_mut()
            .zip(seen)
            .for_each(|(count, seen)| *count += u32::from(seen));
    }
    let rates @ [slower, either, in_kernels] =
        counts.map(|count| f64::from(100 * count) / f64::from(TRIALS));
    println!(
        "trials: {}% slowdown, {}% noise, {kernels} kernels: {slower}% slower, {either}% slower or faster, {in_kernels}% in some kernel",
        slowdown * 100.0,
        noise * 100.0
    );
    rates
}

#[test]
fn equal_systems_rarely_raise_an_alarm() {
    for (noise, kernels) in [(0.01, 0), (0.1, 0), (0.01, 100), (0.1, 100)] {
        assert!(rates(0.0, noise, kernels).iter().all(|rate| *rate <= 5.0));
    }
}

#[test]
fn a_slowdown_of_five_percent_is_found_with_or_without_kernel_rows() {
    for kernels in [0, 100] {
        assert!(rates(0.05, 0.01, kernels)[0] >= 90.0);
    }
}
