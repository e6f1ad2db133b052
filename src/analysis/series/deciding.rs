//! The quantities of a run that decide a comparison.

use super::{Series, kernels};
use crate::plan::adapter::naming::short_metric_name;
use crate::plan::metric_choice::{may_mean, unknown_metric};
use crate::record::{Metric, MetricName, Run};
use crate::support::error::Result;
use indexmap::IndexSet;
use std::collections::HashSet;

/// The primary metrics, or else those that `chosen` names: by their exact name if any has it, then
/// by a looser one, and last as a kernel.
pub(crate) fn series<'a>(run: &'a Run, chosen: Option<&str>) -> Vec<Series<'a>> {
    let Some(chosen) = chosen else {
        return plain_series(run, |metric| metric.primary);
    };
    let mut found = plain_series(run, |metric| metric.name == chosen);
    if found.is_empty() {
        found = plain_series(run, |metric| may_mean(chosen, &metric.name));
    }
    if found.is_empty() {
        found = kernels::by_first_instrument(run);
        found.retain(|kernel| kernel.name == chosen && !kernel.is_partial);
    }
    found
}

/// The series that `metric` stands for in this run. A sole test may have been renamed.
pub(crate) fn named<'a>(run: &'a Run, metric: &MetricName) -> Option<Series<'a>> {
    let mut namesakes = series(run, Some(&metric.name));
    if namesakes.len() > 1 {
        namesakes.retain(|one| one.test == metric.test.as_deref());
    }
    namesakes.into_iter().next()
}

/// As [`series`], and then those that `more` names.
pub(crate) fn series_with<'a, 'name>(
    run: &'a Run,
    chosen: Option<&str>,
    more: impl Iterator<Item = &'name str>,
) -> Vec<Series<'a>> {
    let mut all = series(run, chosen);
    let mut known: HashSet<_> = all.iter().map(|one| (one.test, one.name)).collect();
    let named = more.flat_map(|name| series(run, Some(name)));
    all.extend(named.filter(|one| known.insert((one.test, one.name))));
    all
}

/// A warning for each of the manifest's thresholds that names none of the run's figures.
pub(crate) fn idle_thresholds(run: &Run) -> Vec<String> {
    let warning = |name: &String| {
        let hint = check(run, Some(name)).err()?.help.unwrap_or_default();
        Some(format!(
            "the threshold for `{name}` fits no metric or kernel of this run; {hint}"
        ))
    };
    run.thresholds.keys().filter_map(warning).collect()
}

/// Fails if the run has figures, and none is the `chosen` one.
pub(crate) fn check(run: &Run, chosen: Option<&str>) -> Result<()> {
    let mut all = plain_series(run, |_| true);
    let Some(name) = chosen.filter(|_| !all.is_empty() && series(run, chosen).is_empty()) else {
        return Ok(());
    };
    all.extend(kernels::by_first_instrument(run));
    let names: IndexSet<&str> = all.iter().map(|one| short_metric_name(one.name)).collect();
    Err(unknown_metric(name, names))
}

/// The wanted metrics, of those that are no kernel's.
pub(crate) fn plain_series(run: &Run, is_wanted: impl Fn(&Metric) -> bool) -> Vec<Series<'_>> {
    run.metrics
        .iter()
        .filter(|metric| metric.kernel.is_none() && is_wanted(metric))
        .filter_map(Series::of_metric)
        .collect()
}
