//! Adds up each kernel's dispatches under its name.
//!
//! Dispatch numbers and sizes move between versions of a library, so only the name tells a kernel.

use super::{Series, counted_means};
use crate::record::{Better, KernelKind, Metric, PROFILER, Run};
use crate::support::units;
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A kernel, within the test that dispatched it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct KernelKey<'a> {
    test: Option<&'a str>,
    name: &'a str,
}

/// The sum of one kernel's metrics.
struct KernelSum<'a> {
    /// The unit of the kernel's first metric, to which the others are converted.
    unit: &'a str,
    time_by_repetition: BTreeMap<usize, f64>,
    /// In all repetitions together.
    dispatches: u64,
}

/// The instruments that timed kernels. Two may time the same work, so their times are never added.
pub(crate) fn instruments(run: &Run) -> IndexSet<&str> {
    kernel_metrics(run).map(instrument_of).collect()
}

/// What the run's first instrument timed.
pub(crate) fn kind_of_kernels(run: &Run) -> KernelKind {
    let first = kernel_metrics(run).next().map(instrument_of);
    first.map(KernelKind::of_instrument).unwrap_or_default()
}

/// A series for each kernel, as the run's first instrument timed it.
pub(crate) fn by_first_instrument(run: &Run) -> Vec<Series<'_>> {
    match instruments(run).first() {
        Some(instrument) => by_instrument(run, instrument),
        None => Vec::new(),
    }
}

/// A series for each kernel that `instrument` timed.
pub(crate) fn by_instrument<'a>(run: &'a Run, instrument: &str) -> Vec<Series<'a>> {
    let sums = add_up(run, instrument);
    let repetitions_by_test = repetitions_by_test(&sums);
    let untimed = untimed(run, instrument);

    let mut all_series = Vec::new();
    for (kernel, sum) in &sums {
        let Some(repetitions) = repetitions_by_test.get(&kernel.test) else {
            continue;
        };
        all_series.push(Series {
            test: kernel.test,
            name: kernel.name,
            unit: sum.unit,
            better: Better::Lower,
            values: sum.times_in(repetitions),
            repetitions: repetitions.iter().copied().collect(),
            dispatches: Some(sum.dispatches as f64 / repetitions.len() as f64),
            is_partial: untimed.contains(kernel.name),
        });
    }
    all_series
}

/// The kernels with dispatches that `instrument` did not time, or whose time was no number.
pub(crate) fn untimed<'a>(run: &'a Run, instrument: &str) -> IndexSet<&'a str> {
    let lost = run.lost_figures.iter();
    let lost = lost.filter(|figure| instrument_in(&figure.name) == instrument);
    let mut kernels: IndexSet<&str> = lost.filter_map(|figure| figure.kernel.as_deref()).collect();
    if instrument == PROFILER {
        kernels.extend(untimed_by_profiler(run));
    }
    kernels
}

fn untimed_by_profiler(run: &Run) -> impl Iterator<Item = &str> {
    run.repetitions
        .iter()
        .filter(|repetition| !repetition.throttled)
        .filter_map(|repetition| repetition.profile.as_ref())
        .filter(|profile| profile.untimed > 0)
        .flat_map(|profile| &profile.kernels)
        .filter(|kernel| kernel.untimed > 0)
        .map(|kernel| kernel.name.as_str())
}

fn add_up<'a>(run: &'a Run, instrument: &str) -> IndexMap<KernelKey<'a>, KernelSum<'a>> {
    let mut sums = IndexMap::new();
    for metric in metrics_of(run, instrument) {
        let kernel = KernelKey {
            test: metric.test.as_deref(),
            name: metric.kernel.as_ref().map_or("", |kernel| &kernel.name),
        };
        let sum = sums
            .entry(kernel)
            .or_insert_with(|| KernelSum::new(&metric.unit));
        let Some(factor) = units::factor(&metric.unit, sum.unit) else {
            continue;
        };

        for (repetition, mean) in counted_means(metric) {
            // The profiler has one metric for a whole kernel; the others have one for a dispatch.
            let dispatches = if instrument == PROFILER {
                profiled_dispatches(run, repetition, kernel.name).unwrap_or(1)
            } else {
                metric
                    .kernel
                    .as_ref()
                    .and_then(|kernel| kernel.calls)
                    .unwrap_or(1)
            };
            sum.add(repetition, mean * factor, dispatches);
        }
    }
    sums
}

fn profiled_dispatches(run: &Run, repetition: usize, name: &str) -> Option<u64> {
    let profile = run.repetitions.get(repetition)?.profile.as_ref()?;
    let kernel = profile.kernels.iter().find(|kernel| kernel.name == name)?;
    Some(kernel.dispatches)
}

/// For each test, the counted repetitions in which any of its kernels ran.
fn repetitions_by_test<'a>(
    sums: &IndexMap<KernelKey<'a>, KernelSum<'a>>,
) -> HashMap<Option<&'a str>, BTreeSet<usize>> {
    let mut by_test: HashMap<_, BTreeSet<usize>> = HashMap::new();
    for (kernel, sum) in sums {
        for &repetition in sum.time_by_repetition.keys() {
            by_test.entry(kernel.test).or_default().insert(repetition);
        }
    }
    by_test
}

/// The kernels' metrics that `instrument` gave.
pub(crate) fn metrics_of<'a>(run: &'a Run, instrument: &str) -> impl Iterator<Item = &'a Metric> {
    kernel_metrics(run).filter(move |metric| instrument_of(metric) == instrument)
}

fn kernel_metrics(run: &Run) -> impl Iterator<Item = &Metric> {
    run.metrics
        .iter()
        .filter(|metric| metric.kernel.is_some() && metric.mean.is_some())
}

fn instrument_of(metric: &Metric) -> &str {
    instrument_in(&metric.name)
}

/// A kernel's metric has its instrument at the start of its name, up to a slash.
fn instrument_in(metric_name: &str) -> &str {
    metric_name.split('/').next().unwrap_or_default()
}

impl<'a> KernelSum<'a> {
    fn new(unit: &'a str) -> Self {
        Self {
            unit,
            time_by_repetition: BTreeMap::new(),
            dispatches: 0,
        }
    }

    fn add(&mut self, repetition: usize, time: f64, dispatches: u64) {
        *self.time_by_repetition.entry(repetition).or_default() += time;
        self.dispatches = self.dispatches.saturating_add(dispatches);
    }

    /// The kernel's time in each of `repetitions`, which is zero where it did not run.
    fn times_in(&self, repetitions: &BTreeSet<usize>) -> Vec<f64> {
        repetitions
            .iter()
            .map(|index| self.time_by_repetition.get(index).copied().unwrap_or(0.0))
            .collect()
    }
}
