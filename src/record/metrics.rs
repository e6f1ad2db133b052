//! From each repetition's measurements to a run's metrics.

use crate::support::stats;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Better {
    #[default]
    Lower,
    Higher,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Kernel {
    pub name: String,
    pub node: Option<String>,
    pub gws: Option<Vec<u64>>,
    pub lws: Option<Vec<u64>>,
    pub dispatch: Option<u64>,
}

/// One quantity in one repetition. `samples` is empty when the program gave only statistics.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Measurement {
    pub test: Option<String>,
    pub name: String,
    pub primary: bool,
    pub kernel: Option<Kernel>,
    pub unit: String,
    pub better: Option<Better>,
    pub note: Option<String>,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub samples: Vec<f64>,
}

impl Measurement {
    /// Takes its statistics from `samples`, less any that JSON cannot hold.
    pub(crate) fn with_samples(self, mut samples: Vec<f64>) -> Self {
        samples.retain(|sample| sample.is_finite());
        let (mean, median) = (stats::mean(&samples), stats::median(&samples));
        Self {
            mean,
            median,
            min: stats::min(&samples),
            max: stats::max(&samples),
            samples,
            ..self
        }
    }

    pub(crate) fn single(name: impl Into<String>, value: f64, unit: &str, better: Better) -> Self {
        Self {
            name: name.into(),
            unit: unit.into(),
            better: Some(better),
            ..Self::default()
        }
        .with_samples(vec![value])
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Metric {
    pub test: Option<String>,
    pub name: String,
    pub primary: bool,
    pub kernel: Option<Kernel>,
    pub unit: String,
    /// `None` for readings that are neither, such as timestamps.
    pub better: Option<Better>,
    pub note: Option<String>,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Of the counted repetitions' means.
    pub stddev: Option<f64>,
    /// The mean's 95% interval.
    #[serde(default)]
    pub ci_low: Option<f64>,
    #[serde(default)]
    pub ci_high: Option<f64>,
    /// The indexes of counted repetitions that lie far from the others.
    #[serde(default)]
    pub outliers: Vec<usize>,
    /// A steady change from the first repetition to the last, as a fraction of the mean.
    #[serde(default)]
    pub drift: Option<f64>,
    /// The indexes of the repetitions that the statistics come from.
    pub counted: Vec<usize>,
    pub means: Vec<Option<f64>>,
    pub samples: Vec<Vec<f64>>,
}

/// How far a repetition's numbers can be used, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    Clean,
    /// Measured properly before something went wrong: counted only when no repetition is clean.
    Salvaged,
    /// Throttled, or not the thing that was asked for: kept, never counted.
    Void,
}

/// The test, name and unit, and which occurrence of them it is: test names can repeat.
type Key = (Option<String>, String, String, usize);

#[derive(Debug, Default)]
pub(crate) struct MetricTable {
    rows: IndexMap<Key, Vec<(usize, Measurement)>>,
    trust: Vec<Trust>,
}

impl MetricTable {
    pub(crate) fn add_repetition(&mut self, measurements: Vec<Measurement>, trust: Trust) {
        let mut seen: HashMap<Key, usize> = HashMap::new();
        for measurement in measurements {
            let mut key = (
                measurement.test.clone(),
                measurement.name.clone(),
                measurement.unit.clone(),
                0,
            );
            key.3 = *seen
                .entry(key.clone())
                .and_modify(|count| *count += 1)
                .or_default();
            self.rows
                .entry(key)
                .or_default()
                .push((self.trust.len(), measurement));
        }
        self.trust.push(trust);
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        let best = self
            .trust
            .iter()
            .copied()
            .min()
            .unwrap_or(Trust::Clean)
            .min(Trust::Salvaged);
        self.rows
            .values()
            .map(|row| self.metric(row, best))
            .collect()
    }

    /// The widest interval among the primary metrics, as a fraction of its mean. `None` while one has no interval.
    pub(crate) fn precision(&self) -> Option<f64> {
        let precision = |row: &Vec<(usize, Measurement)>| {
            let clean = row
                .iter()
                .filter(|(index, _)| self.trust[*index] == Trust::Clean);
            stats::precision(&clean.filter_map(|(_, one)| one.mean).collect::<Vec<_>>())
        };
        stats::max(
            &self
                .rows
                .values()
                .filter(|row| row[0].1.primary)
                .map(precision)
                .collect::<Option<Vec<_>>>()?,
        )
    }

    fn metric(&self, row: &[(usize, Measurement)], best: Trust) -> Metric {
        let (mut means, mut samples) = (
            vec![None; self.trust.len()],
            vec![Vec::new(); self.trust.len()],
        );
        for (index, measurement) in row {
            means[*index] = measurement.mean;
            samples[*index].clone_from(&measurement.samples);
        }
        let (counted, used): (Vec<usize>, Vec<&Measurement>) = row
            .iter()
            .filter(|(index, one)| self.trust[*index] == best && one.mean.is_some())
            .map(|(index, one)| (*index, one))
            .unzip();
        let of_each = |value: fn(&Measurement) -> Option<f64>| {
            used.iter()
                .map(|one| value(one))
                .collect::<Option<Vec<f64>>>()
        };
        let counted_means = of_each(|one| one.mean).unwrap_or_default();
        let median = match used[..] {
            [only] => only.median,
            _ if used.iter().any(|one| one.samples.is_empty()) => None,
            _ => stats::median(
                &used
                    .iter()
                    .flat_map(|one| &one.samples)
                    .copied()
                    .collect::<Vec<_>>(),
            ),
        };
        let (first, mean) = (&row[0].1, stats::mean(&counted_means));
        let is_rare = first.kernel.is_some()
            && counted.len() < self.trust.iter().filter(|trust| **trust == best).count();
        let interval = mean.zip(stats::half_width(&counted_means));
        Metric {
            test: first.test.clone(),
            name: first.name.clone(),
            primary: first.primary,
            kernel: first.kernel.clone(),
            unit: first.unit.clone(),
            better: first.better,
            note: row
                .iter()
                .find_map(|(_, one)| one.note.clone())
                .or(is_rare.then(|| "only of the repetitions in which it ran".into())),
            mean,
            ci_low: interval.map(|(mean, half)| mean - half),
            ci_high: interval.map(|(mean, half)| mean + half),
            outliers: stats::outliers(&counted_means)
                .into_iter()
                .map(|place| counted[place])
                .collect(),
            drift: stats::drift(&counted_means),
            median,
            min: of_each(|one| one.min).and_then(|values| stats::min(&values)),
            max: of_each(|one| one.max).and_then(|values| stats::max(&values)),
            stddev: stats::deviation(&counted_means),
            counted,
            means,
            samples,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metric_of(repetitions: &[(&[f64], Trust)]) -> Metric {
        let mut table = MetricTable::default();
        for (samples, trust) in repetitions {
            table.add_repetition(
                vec![Measurement::default().with_samples(samples.to_vec())],
                *trust,
            );
        }
        table.metrics().remove(0)
    }

    #[test]
    fn the_mean_is_the_mean_of_clean_means() {
        let metric = metric_of(&[
            (&[1.0, 2.0, 3.0], Trust::Clean),
            (&[90.0], Trust::Void),
            (&[10.0], Trust::Clean),
            (&[70.0], Trust::Salvaged),
        ]);
        assert_eq!(
            (metric.mean, metric.median, metric.min, metric.max),
            (Some(6.0), Some(2.5), Some(1.0), Some(10.0))
        );
        assert_eq!(metric.counted, [0, 2]);
        assert_eq!(metric.samples[1], [90.0]);
    }

    #[test]
    fn void_repetitions_never_give_a_figure() {
        assert_eq!(metric_of(&[(&[5.0], Trust::Void)]).mean, None);
        assert_eq!(
            metric_of(&[(&[5.0], Trust::Void), (&[7.0], Trust::Salvaged)]).mean,
            Some(7.0)
        );
    }

    #[test]
    fn samples_stay_aligned_with_repetitions() {
        let mut table = MetricTable::default();
        table.add_repetition(vec![], Trust::Clean);
        table.add_repetition(
            vec![Measurement::single("a", 1.0, "s", Better::Lower); 2],
            Trust::Clean,
        );
        let metrics = table.metrics();
        assert_eq!(metrics.len(), 2);
        assert_eq!(metrics[1].samples, [vec![], vec![1.0]]);
    }
}
