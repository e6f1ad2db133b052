//! The quantities of a run that decide a comparison.

use super::{Series, kernels};
use crate::plan::adapter::naming::short_metric_name;
use crate::plan::metric_choice::{may_mean, unknown_metric};
use crate::record::{Metric, Run};
use crate::support::error::Result;
use indexmap::IndexSet;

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
