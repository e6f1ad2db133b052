//! A run's quantities, each as one value for each counted repetition.

pub(crate) mod deciding;
pub(crate) mod kernels;

use crate::record::{Better, Metric, Run};
use crate::support::{stats, units};

/// How the name of a power rail's energy metric begins. The rail's name follows.
pub(crate) const ENERGY_PREFIX: &str = "energy/";
/// How the name of a power rail's power metric begins.
pub(crate) const POWER_PREFIX: &str = "power/";

/// One quantity of a run: a metric, or the total time of a kernel.
#[derive(Debug, Clone)]
pub(crate) struct Series<'a> {
    pub test: Option<&'a str>,
    pub name: &'a str,
    pub unit: &'a str,
    pub better: Better,
    /// One for each counted repetition.
    pub values: Vec<f64>,
    /// The index of each value's repetition, rising. Among runs that took turns, that is its block.
    pub repetitions: Vec<usize>,
    /// For a kernel: how many dispatches a value covers, on average.
    pub dispatches: Option<f64>,
    /// Whether some dispatches were not timed, so that the values are too low.
    pub is_partial: bool,
}

/// Some values, and the rising indexes of the repetitions that gave them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Observations<'a> {
    pub repetitions: &'a [usize],
    pub values: &'a [f64],
}

impl<'a> Series<'a> {
    /// The metric's mean in each counted repetition. `None` if it has no such mean, or does not say
    /// whether lower or higher is better.
    pub(crate) fn of_metric(metric: &'a Metric) -> Option<Self> {
        let (repetitions, values): (Vec<usize>, Vec<f64>) = counted_means(metric).unzip();
        if values.is_empty() {
            return None;
        }

        Some(Self {
            test: metric.test.as_deref(),
            name: &metric.name,
            unit: &metric.unit,
            better: metric.better?,
            values,
            repetitions,
            dispatches: None,
            is_partial: false,
        })
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        stats::mean(&self.values)
    }

    pub(crate) fn is_kernel(&self) -> bool {
        self.dispatches.is_some()
    }

    /// Leaves out what came after the first `count` repetitions.
    pub(super) fn keep_first(&mut self, count: usize) {
        let kept = self.repetitions.partition_point(|index| *index < count);
        self.repetitions.truncate(kept);
        self.values.truncate(kept);
    }

    pub(super) fn observations(&self) -> Observations<'_> {
        Observations {
            repetitions: &self.repetitions,
            values: &self.values,
        }
    }

    /// Converts the values to `unit`, unless that measures another quantity.
    pub(super) fn convert_to(&mut self, unit: &'a str) {
        let Some(factor) = units::factor(self.unit, unit) else {
            return;
        };
        for value in &mut self.values {
            *value *= factor;
        }
        self.unit = unit;
    }
}

/// What is exported to services that track figures over time: the primary metrics, and each kernel
/// whose dispatches were all timed.
pub(crate) fn tracked(run: &Run) -> impl Iterator<Item = Series<'_>> {
    let primary = run.primary_metrics().filter_map(Series::of_metric);
    let kernels = kernels::by_first_instrument(run)
        .into_iter()
        .filter(|kernel| !kernel.is_partial);
    primary.chain(kernels)
}

/// The index and the mean of each counted repetition.
fn counted_means(metric: &Metric) -> impl Iterator<Item = (usize, f64)> {
    metric.counted.iter().filter_map(|&index| {
        let mean = metric.means.get(index).copied().flatten()?;
        Some((index, mean))
    })
}
