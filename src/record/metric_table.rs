//! From each repetition's measurements to a run's metrics.

use super::metrics::Samples;
use super::{Measurement, Metric, MetricName};
use crate::support::stats;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::mem;

/// How far a repetition's numbers can be used, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    Clean,
    /// Measured properly before something went wrong: counted only when no repetition is clean.
    Salvaged,
    /// Throttled, or not the thing that was asked for: kept, never counted.
    Void,
}

/// The measurements of a run so far: a row for each metric, and a column for each repetition.
#[derive(Debug, Default)]
pub(crate) struct MetricTable {
    /// No row is empty. A repetition that did not measure a metric has no cell in its row.
    rows: IndexMap<RowKey, Vec<TableCell>>,
    /// By repetition.
    trust: Vec<Trust>,
    /// The most measurements that one repetition had.
    widest_repetition: usize,
    /// For the metrics whose unit varies: the one that they had first.
    first_units: HashMap<MetricName, String>,
}

/// A metric is rare if fewer than one in this many repetitions measured it.
const RARITY: usize = 10;

// What one repetition measured under a name that few others have.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RareMeasurement {
    /// The index of the repetition.
    pub repetition: usize,
    pub test: Option<String>,
    pub name: String,
    pub unit: String,
    pub mean: Option<f64>,
    pub samples: Samples,
}

/// What makes measurements of different repetitions the same metric.
#[derive(Debug, PartialEq, Eq, Hash)]
struct RowKey {
    label: MetricLabel,
    /// How many measurements with the same label came before this one in its repetition. Tests may
    /// share a name, and this keeps their rows apart.
    occurrence: usize,
}

/// What a measurement is called.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct MetricLabel {
    test: Option<String>,
    name: String,
    unit: String,
}

/// One repetition's measurement of one metric.
#[derive(Debug)]
struct TableCell {
    /// From 0.
    repetition: usize,
    /// Without its samples.
    measurement: Measurement,
    samples: Samples,
}

impl MetricTable {
    pub(crate) fn add_repetition(&mut self, measurements: Vec<Measurement>, trust: Trust) {
        let repetition = self.trust.len();
        self.trust.push(trust);
        self.widest_repetition = self.widest_repetition.max(measurements.len());

        let mut times_seen: HashMap<MetricLabel, usize> = HashMap::new();
        for mut measurement in measurements {
            if measurement.has_varying_unit {
                self.convert_to_first_unit(&mut measurement);
            }
            let label = MetricLabel {
                test: measurement.test.clone(),
                name: measurement.name.clone(),
                unit: measurement.unit.clone(),
            };
            let seen = times_seen.entry(label.clone()).or_default();
            let occurrence = *seen;
            *seen += 1;

            let row = self.rows.entry(RowKey { label, occurrence }).or_default();
            row.push(TableCell {
                repetition,
                samples: mem::take(&mut measurement.samples).into(),
                measurement,
            });
        }
    }

    fn convert_to_first_unit(&mut self, measurement: &mut Measurement) {
        let name = MetricName {
            test: measurement.test.clone(),
            name: measurement.name.clone(),
        };
        let first_unit = self.first_units.entry(name);
        let first_unit = first_unit.or_insert_with(|| measurement.unit.clone());
        measurement.convert_to(first_unit);
    }

    /// The precision of the least precise primary metric: half the width of its interval, as a
    /// fraction of its mean. `None` while one of them has no interval.
    pub(crate) fn precision(&self) -> Option<f64> {
        let mut precisions = Vec::new();
        for row in self.rows.values() {
            if row[0].measurement.primary {
                let clean = self.cells_with_figure(row, Trust::Clean);
                precisions.push(stats::precision(&means_of(&clean))?);
            }
        }
        stats::max(&precisions)
    }

    /// The rows that become metrics, and those that do not.
    ///
    /// A metric has a place for every repetition. If a program puts a number or a time in its names,
    /// each repetition adds rows, and those places would grow with the square of the repetitions.
    fn split_rows(&self) -> (Vec<&[TableCell]>, Vec<&[TableCell]>) {
        let mut rare_rows_left = self.widest_repetition.max(RARITY);
        let rows = self.rows.values().map(Vec::as_slice);
        rows.partition(|row| {
            let is_rare = row.len() * RARITY < self.trust.len();
            let has_room = !is_rare || rare_rows_left > 0;
            rare_rows_left = rare_rows_left.saturating_sub(is_rare.into());
            has_room
        })
    }

    /// The measurements that [`MetricTable::metrics`] has no room for.
    pub(crate) fn rare_measurements(&self) -> Vec<RareMeasurement> {
        let (_, rare_rows) = self.split_rows();
        let describe = |cell: &TableCell| RareMeasurement {
            repetition: cell.repetition,
            test: cell.measurement.test.clone(),
            name: cell.measurement.name.clone(),
            unit: cell.measurement.unit.clone(),
            mean: cell.measurement.mean,
            samples: cell.samples.clone(),
        };
        rare_rows.into_iter().flatten().map(describe).collect()
    }

    /// The metrics, in the order in which they were first measured.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        let counted_trust = if self.trust.contains(&Trust::Clean) {
            Trust::Clean
        } else {
            Trust::Salvaged
        };
        let (rows, _) = self.split_rows();
        rows.into_iter()
            .map(|row| self.metric(row, counted_trust))
            .collect()
    }

    fn metric(&self, row: &[TableCell], counted_trust: Trust) -> Metric {
        let counted = self.cells_with_figure(row, counted_trust);
        let mut metric = summarise(&row[0].measurement, &counted);

        metric.means = vec![None; self.trust.len()];
        metric.samples = vec![Samples::default(); self.trust.len()];
        for cell in row {
            metric.means[cell.repetition] = cell.measurement.mean;
            metric.samples[cell.repetition].clone_from(&cell.samples);
        }

        metric.note = row.iter().find_map(|cell| cell.measurement.note.clone());
        let countable = self.trust.iter().filter(|trust| **trust == counted_trust);
        let is_rare_kernel = metric.kernel.is_some() && counted.len() < countable.count();
        if is_rare_kernel && metric.note.is_none() {
            metric.note = Some("only of the repetitions in which it ran".into());
        }
        metric
    }

    /// The cells of `row` that have a mean, from the repetitions with this `trust`.
    fn cells_with_figure<'a>(&self, row: &'a [TableCell], trust: Trust) -> Vec<&'a TableCell> {
        row.iter()
            .filter(|cell| self.trust[cell.repetition] == trust && cell.measurement.mean.is_some())
            .collect()
    }
}

/// A metric with the labels of `first` and the statistics of the `counted` cells. Its `note`,
/// `means` and `samples` are left empty, for the caller to fill.
fn summarise(first: &Measurement, counted: &[&TableCell]) -> Metric {
    let means = means_of(counted);
    let mean = stats::mean(&means);
    let interval = mean.zip(stats::half_width(&means));
    let minima = from_every_cell(counted, |measurement| measurement.min);
    let maxima = from_every_cell(counted, |measurement| measurement.max);
    let outliers = stats::outliers(&means).into_iter();

    Metric {
        test: first.test.clone(),
        name: first.name.clone(),
        primary: first.primary,
        kernel: first.kernel.clone(),
        unit: first.unit.clone(),
        better: first.better,
        note: None,
        mean,
        median: pooled_median(counted),
        min: minima.and_then(|minima| stats::min(&minima)),
        max: maxima.and_then(|maxima| stats::max(&maxima)),
        stddev: stats::deviation(&means),
        ci_low: interval.map(|(mean, half_width)| mean - half_width),
        ci_high: interval.map(|(mean, half_width)| mean + half_width),
        outliers: outliers.map(|index| counted[index].repetition).collect(),
        drift: stats::drift(&means),
        counted: counted.iter().map(|cell| cell.repetition).collect(),
        means: Vec::new(),
        samples: Vec::new(),
    }
}

fn means_of(cells: &[&TableCell]) -> Vec<f64> {
    let means = cells.iter().filter_map(|cell| cell.measurement.mean);
    means.collect()
}

/// Each cell's `statistic`, or `None` if any cell lacks it.
fn from_every_cell(
    cells: &[&TableCell],
    statistic: fn(&Measurement) -> Option<f64>,
) -> Option<Vec<f64>> {
    let values = cells.iter().map(|cell| statistic(&cell.measurement));
    values.collect()
}

/// The median of the samples of all `cells` together, since their own medians cannot be combined.
/// `None` if there are several cells and one has no samples.
fn pooled_median(cells: &[&TableCell]) -> Option<f64> {
    if let [only] = cells {
        return only.measurement.median;
    }

    let samples: Vec<&[f64]> = cells.iter().map(|cell| &*cell.samples).collect();
    if samples.iter().any(|samples| samples.is_empty()) {
        return None;
    }
    stats::median_in_place(&mut samples.concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Better;

    fn metric_of(repetitions: &[(&[f64], Trust)]) -> Metric {
        let mut table = MetricTable::default();
        for (samples, trust) in repetitions {
            let measurement = Measurement::default().with_samples(samples.to_vec());
            table.add_repetition(vec![measurement], *trust);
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

        assert_eq!(metric.mean, Some(6.0));
        assert_eq!(metric.median, Some(2.5));
        assert_eq!(metric.min, Some(1.0));
        assert_eq!(metric.max, Some(10.0));
        assert_eq!(metric.counted, [0, 2]);
        assert_eq!(*metric.samples[1], [90.0]);
    }

    #[test]
    fn void_repetitions_never_give_a_figure() {
        assert_eq!(metric_of(&[(&[5.0], Trust::Void)]).mean, None);
    }

    #[test]
    fn salvaged_repetitions_count_when_none_is_clean() {
        let metric = metric_of(&[(&[5.0], Trust::Void), (&[7.0], Trust::Salvaged)]);
        assert_eq!(metric.mean, Some(7.0));
    }

    #[test]
    fn samples_stay_aligned_with_repetitions() {
        let namesakes = vec![Measurement::single("a", 1.0, "s", Better::Lower); 2];
        let mut table = MetricTable::default();
        table.add_repetition(vec![], Trust::Clean);
        table.add_repetition(namesakes, Trust::Clean);

        let metrics = table.metrics();
        assert_eq!(metrics.len(), 2);
        assert!(metrics[1].samples[0].is_empty());
        assert_eq!(*metrics[1].samples[1], [1.0]);
    }
}
