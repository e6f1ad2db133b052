//! A sweep's points, in words.

mod lead;
mod tables;

pub(crate) use lead::{benchmark_label, lead, news};
pub(crate) use tables::{points, table};

use crate::analysis::ranking::{Placing, RankedPoint, Ranking};
use crate::record::{ENV_AXIS_PREFIX, Point};
use crate::support::text;

/// Why a point of a sweep did not pass.
pub(crate) struct PointFailure {
    /// The point's label.
    pub point: String,
    pub cause: String,
}

/// A point's settings on `axes`, or all its settings if there are no axes.
pub(crate) fn label<S: AsRef<str>>(point: &Point, axes: &[S]) -> String {
    let is_shown = |axis: &str| axes.is_empty() || axes.iter().any(|shown| shown.as_ref() == axis);
    let assignments: Vec<String> = point
        .settings
        .iter()
        .filter(|(axis, _)| is_shown(axis))
        .map(|(axis, value)| format!("{}={}", axis_title(axis), text::quote(value)))
        .collect();

    if assignments.is_empty() {
        return "the only point".into();
    }
    assignments.join(" ")
}

/// Whether the points of a workload differ in more than the sides of a comparison, whose verdict says
/// all there is to say.
fn is_contest(placings: &[Placing<'_>]) -> bool {
    placings
        .windows(2)
        .any(|two| two[0].point.group() != two[1].point.group())
}

/// The name that a reader is shown for `axis`. That of a variable loses its prefix.
pub(crate) fn axis_title(axis: &str) -> &str {
    axis.strip_prefix(ENV_AXIS_PREFIX).unwrap_or(axis)
}

/// The number in a setting such as `512` or `policy4=600MHz`. A list of clocks has none.
pub(crate) fn magnitude(setting: &str) -> Option<f64> {
    if setting.contains(',') {
        return None;
    }
    let digits = setting.rsplit('=').next()?.trim_end_matches("MHz");
    digits
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

pub(crate) fn failed_points(ranking: &Ranking) -> Vec<PointFailure> {
    let failures = ranking.points.iter().filter_map(|ranked| {
        Some(PointFailure {
            cause: cause_of_failure(ranked)?.into(),
            point: label(&ranked.point, &ranking.axes),
        })
    });
    failures.collect()
}

/// The first diagnosis of its run, or else why it has no run.
fn cause_of_failure(ranked: &RankedPoint) -> Option<&str> {
    let stored = ranked.stored.as_ref();
    match stored.and_then(|stored| stored.run.diagnoses.first()) {
        Some(diagnosis) => Some(&diagnosis.cause),
        None => ranked.point.error.as_deref(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_number_is_a_magnitude() {
        assert_eq!(magnitude("512"), Some(512.0));
        assert_eq!(magnitude("policy4=600MHz"), Some(600.0));
        assert_eq!(magnitude("policy0=408MHz,policy4=600MHz"), None);
        assert_eq!(magnitude("max"), None);
        assert_eq!(magnitude("inf"), None);
    }
}
