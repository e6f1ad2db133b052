//! Outliers and drift in a run's primary metrics, in words.

use crate::plan::adapter::naming::short_metric_name;
use crate::record::Run;
use std::collections::BTreeSet;

const OUTLIERS_NAMED: usize = 10;

/// At most one sentence about outliers, and one about drift.
pub(crate) fn describe(run: &Run) -> Vec<String> {
    [outliers(run), largest_drift(run)]
        .into_iter()
        .flatten()
        .collect()
}

fn outliers(run: &Run) -> Option<String> {
    let repetitions: BTreeSet<usize> = run
        .primary_metrics()
        .flat_map(|metric| &metric.outliers)
        .map(|index| index.saturating_add(1))
        .collect();
    let numbers: Vec<String> = repetitions.iter().map(usize::to_string).collect();

    match numbers.as_slice() {
        [] => None,
        [only] => Some(format!("repetition {only} is an outlier, and is counted")),
        many if many.len() > OUTLIERS_NAMED => Some(format!(
            "{} repetitions are outliers, and are counted",
            many.len()
        )),
        several => Some(format!(
            "repetitions {} are outliers, and are counted",
            several.join(", ")
        )),
    }
}

fn largest_drift(run: &Run) -> Option<String> {
    let (metric, drift) = run
        .primary_metrics()
        .filter_map(|metric| Some((metric, metric.drift?)))
        .max_by(|(_, a), (_, b)| a.abs().total_cmp(&b.abs()))?;

    Some(format!(
        "{} drifted by {:+.1}% from the first repetition to the last",
        short_metric_name(&metric.name),
        100.0 * drift
    ))
}
