//! `--metric`: the name of the metric that decides, as users type it.

use super::Plan;
use super::adapter::naming::short_metric_name;
use crate::board::counters::COUNTERS;
use crate::record::{CPU_TIME, PEAK_MEMORY, WALL_TIME};
use crate::support::error::{Error, Result};
use crate::support::text;

/// Whether `typed` can mean the metric `name`, whatever its letter case and the marks between its
/// words.
pub(crate) fn may_mean(typed: &str, name: &str) -> bool {
    let plain = |text: &str| text.trim().to_lowercase().replace(['-', '_'], " ");
    plain(typed) == plain(name) || plain(typed) == plain(short_metric_name(name))
}

/// The error for a `--metric` that is none of `names`.
pub(crate) fn unknown_metric<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Error {
    Error::usage(format!("there is no metric `{typed}`")).help(text::suggest(typed, names))
}

impl Plan {
    /// Whether `--metric` names `total`, which armbench takes itself, and none of the manifest's.
    pub(crate) fn is_decided_by_total(&self, total: &str) -> bool {
        let Some(typed) = &self.request.metric else {
            return false;
        };
        let mut declared = self.launch.metrics.iter();
        may_mean(typed, total) && !declared.any(|rule| rule.name == *typed)
    }

    /// Fails if it is certain beforehand that no repetition will give the metric that decides.
    pub(crate) fn check_chosen_metric(&self) -> Result<()> {
        let Some(typed) = &self.request.metric else {
            return Ok(());
        };
        // A power rail's metrics have a slash, and only the board knows its rails.
        let has_open_names =
            self.launch.parser.is_some() || self.profiling.is_some() || typed.contains('/');

        let declared = self.launch.metrics.iter().map(|rule| rule.name.as_str());
        let mut names: Vec<&str> = declared.collect();
        names.extend([WALL_TIME, CPU_TIME, PEAK_MEMORY]);
        names.extend(COUNTERS.iter().map(|counter| counter.name));
        if has_open_names || names.iter().any(|name| may_mean(typed, name)) {
            return Ok(());
        }
        Err(unknown_metric(typed, names))
    }
}
