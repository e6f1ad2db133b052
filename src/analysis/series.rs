//! A run's quantities as one value per repetition, with each kernel's dispatches added up under its name.

use crate::record::{Better, Metric, PROFILER, Run};
use crate::support::{stats, units};
use indexmap::IndexMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Clone)]
pub(crate) struct Series<'a> {
    pub test: Option<&'a str>,
    pub name: &'a str,
    pub unit: &'a str,
    pub better: Better,
    pub values: Vec<f64>,
    /// For a kernel: how many dispatches a value covers, on average.
    pub dispatches: Option<f64>,
    /// Whether some of them were not timed, so that the values are too low.
    pub is_partial: bool,
}

impl Series<'_> {
    pub(crate) fn mean(&self) -> Option<f64> {
        stats::mean(&self.values)
    }
}

impl Metric {
    /// The means of the counted repetitions, each with its index.
    pub(crate) fn counted_means(&self) -> impl Iterator<Item = (usize, f64)> {
        self.counted
            .iter()
            .filter_map(|index| Some((*index, (*self.means.get(*index)?)?)))
    }

    /// `None` for a metric with no figure, or with no better direction.
    pub(crate) fn series(&self) -> Option<Series<'_>> {
        let values: Vec<f64> = self.counted_means().map(|(_, mean)| mean).collect();
        let better = self.better.filter(|_| !values.is_empty())?;
        Some(Series {
            test: self.test.as_deref(),
            name: &self.name,
            unit: &self.unit,
            better,
            values,
            dispatches: None,
            is_partial: false,
        })
    }

    /// What measured it, where the name says so.
    pub(crate) fn instrument(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Without the instrument of ArmCL's wall clock.
    pub(crate) fn short_name(&self) -> &str {
        short_name(&self.name)
    }
}

pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix("Wall clock/").unwrap_or(name)
}

impl Run {
    /// Outliers and drift in the primary metrics, in words.
    pub(crate) fn anomalies(&self) -> Vec<String> {
        let outliers: BTreeSet<usize> = self
            .primary_metrics()
            .flat_map(|metric| &metric.outliers)
            .map(|index| index.saturating_add(1))
            .collect();
        let numbers = outliers
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        let outliers = match outliers.len() {
            0 => None,
            1 => Some(format!(
                "repetition {numbers} is an outlier, and is counted"
            )),
            _ => Some(format!(
                "repetitions {numbers} are outliers, and are counted"
            )),
        };
        let drifts = self
            .primary_metrics()
            .filter_map(|metric| Some((metric.short_name(), metric.drift?)));
        let drift = drifts.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let drift = drift.map(|(name, drift)| {
            format!(
                "{name} drifted by {:+.1}% from the first repetition to the last",
                100.0 * drift
            )
        });
        outliers.into_iter().chain(drift).collect()
    }

    /// Two instruments may time the same work, and their times must not be added.
    pub(crate) fn kernel_instruments(&self) -> indexmap::IndexSet<&str> {
        self.kernel_metrics().map(Metric::instrument).collect()
    }

    pub(crate) fn untimed_kernels(&self) -> impl Iterator<Item = &str> {
        let profiles = self
            .repetitions
            .iter()
            .filter(|one| !one.throttled)
            .filter_map(|one| one.profile.as_ref());
        profiles
            .filter(|profile| profile.untimed > 0)
            .flat_map(|profile| &profile.kernels)
            .filter(|kernel| kernel.untimed > 0)
            .map(|kernel| kernel.name.as_str())
    }

    /// What a tracker follows: the primary metrics, and the total of each kernel that was wholly timed.
    pub(crate) fn tracked_series(&self) -> impl Iterator<Item = Series<'_>> {
        let kernels = self
            .kernel_instruments()
            .first()
            .map(|instrument| self.kernel_series(instrument))
            .unwrap_or_default();
        self.primary_metrics()
            .filter_map(Metric::series)
            .chain(kernels.into_iter().filter(|series| !series.is_partial))
    }

    fn kernel_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.metrics
            .iter()
            .filter(|metric| metric.kernel.is_some() && metric.mean.is_some())
    }

    /// Dispatch numbers and sizes move between versions, so only the name tells a kernel.
    pub(crate) fn kernel_series(&self, instrument: &str) -> Vec<Series<'_>> {
        let mut repetitions: IndexMap<Option<&str>, BTreeSet<usize>> = IndexMap::new();
        let mut kernels: IndexMap<_, (&str, BTreeMap<usize, f64>, u64)> = IndexMap::new();
        for metric in self
            .kernel_metrics()
            .filter(|metric| metric.instrument() == instrument)
        {
            let (test, name) = (
                metric.test.as_deref(),
                metric.kernel.as_ref().map_or("", |kernel| &kernel.name),
            );
            let (unit, totals, dispatches) =
                kernels
                    .entry((test, name))
                    .or_insert((&metric.unit, BTreeMap::new(), 0));
            let Some(factor) = units::factor(&metric.unit, unit) else {
                continue;
            };
            for (index, mean) in metric.counted_means() {
                repetitions.entry(test).or_default().insert(index);
                *totals.entry(index).or_default() += mean * factor;
                let profile = self
                    .repetitions
                    .get(index)
                    .and_then(|one| one.profile.as_ref());
                let kernels = profile
                    .filter(|_| instrument == PROFILER)
                    .into_iter()
                    .flat_map(|profile| &profile.kernels);
                let profiled = kernels.into_iter().find(|kernel| kernel.name == name);
                *dispatches =
                    dispatches.saturating_add(profiled.map_or(1, |kernel| kernel.dispatches));
            }
        }
        let series =
            kernels
                .into_iter()
                .filter_map(|((test, name), (unit, totals, dispatches))| {
                    let values: Vec<f64> = repetitions
                        .get(&test)?
                        .iter()
                        .map(|index| totals.get(index).copied().unwrap_or(0.0))
                        .collect();
                    let dispatches = Some(dispatches as f64 / values.len() as f64);
                    let is_partial = instrument == PROFILER
                        && self.untimed_kernels().any(|untimed| untimed == name);
                    Some(Series {
                        test,
                        name,
                        unit,
                        better: Better::Lower,
                        values,
                        dispatches,
                        is_partial,
                    })
                });
        series.collect()
    }
}
