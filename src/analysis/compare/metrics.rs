//! Compares all the metrics of two runs: primary ones, kernels and the others.
//!
//! Throughout, `a` is the baseline, and `b` the candidate that is compared with it.

use super::change::{Doubt, MetricChange, MetricKind, Presence, judge_all};
use super::kernels;
use super::method::Criteria;
use super::pairing::{SeriesPair, pair_up};
use crate::analysis::series::{Series, deciding};
use crate::plan::adapter::naming::TestMatching;
use crate::record::{LostFigure, Run, Status, metric_title};
use crate::support::text;
use std::collections::HashSet;

/// The changes of the primary metrics, the kernels and the other metrics, in that order.
///
/// What could not be compared is added to `warnings`.
pub(super) fn changes(
    a: &Run,
    b: &Run,
    criteria: Criteria<'_>,
    warnings: &mut Vec<String>,
) -> Vec<MetricChange> {
    let matching = TestMatching::between(a, b);
    if let TestMatching::SoleTests { a: of_a, b: of_b } = matching
        && of_a != of_b
    {
        warnings.push(format!("the tests differ: {of_a}, then {of_b}"));
    }

    let mut changes = primary_changes(a, b, criteria);
    // A run that did not pass has a warning of its own.
    if a.status == Status::Passed && b.status == Status::Passed {
        warnings.extend(missing_primary_warnings(&changes));
    }
    warnings.extend(
        [Doubt::ImpossibleGain, Doubt::LostFigure]
            .iter()
            .filter_map(|doubt| doubt_warning(*doubt, &changes)),
    );

    changes.extend(kernels::changes(a, b, matching, criteria, warnings));

    let [of_a, of_b] = [a, b].map(|run| other_series(run, criteria));
    let mut others = pair_up(of_a, of_b, matching, criteria);
    others.retain(SeriesPair::is_complete);
    changes.extend(judge_all(&others, MetricKind::Other, criteria));
    warnings.extend(never_a_number_warning(b, &changes));
    changes
}

/// The changes of the metrics that decide.
pub(super) fn primary_changes(a: &Run, b: &Run, criteria: Criteria<'_>) -> Vec<MetricChange> {
    let [of_a, of_b] = [a, b].map(|run| deciding_series(run, criteria));
    let pairs = pair_up(of_a, of_b, TestMatching::between(a, b), criteria);
    let mut changes = judge_all(&pairs, MetricKind::Primary, criteria);

    let lost = [a, b].map(LostFigures::of);
    for change in &mut changes {
        if lost.iter().any(|of_run| of_run.include(change)) {
            change.put_in_doubt(Doubt::LostFigure);
        }
    }
    changes
}

/// A run's lost figures, by their test and by the name that a comparison gives them.
pub(super) struct LostFigures<'a>(HashSet<(Option<&'a str>, &'a str)>);

impl<'a> LostFigures<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        let key = |figure: &'a LostFigure| {
            let name = figure.kernel.as_ref().unwrap_or(&figure.name);
            (figure.test.as_deref(), name.as_str())
        };
        Self(run.lost_figures.iter().map(key).collect())
    }

    pub(super) fn include(&self, change: &MetricChange) -> bool {
        self.0
            .contains(&(change.test.as_deref(), change.name.as_str()))
    }
}

fn deciding_series<'a>(run: &'a Run, criteria: Criteria<'_>) -> Vec<Series<'a>> {
    deciding::series_with(run, criteria.metric, criteria.also_deciding())
}

/// The metrics that neither decide nor are a kernel's.
fn other_series<'a>(run: &'a Run, criteria: Criteria<'_>) -> Vec<Series<'a>> {
    if criteria.metric.is_none() && criteria.own_thresholds.is_none() {
        return deciding::plain_series(run, |metric| !metric.primary);
    }
    let deciding = deciding_series(run, criteria);
    let names: HashSet<&str> = deciding.iter().map(|series| series.name).collect();
    deciding::plain_series(run, |metric| !names.contains(metric.name.as_str()))
}

fn doubt_warning(doubt: Doubt, primary: &[MetricChange]) -> Option<String> {
    let change = primary.iter().find(|change| change.doubt == Some(doubt))?;
    let title = metric_title(&change.name, change.test.as_deref());
    Some(match doubt {
        Doubt::ImpossibleGain => format!(
            "{title} was zero or less in a repetition, which is no measurement, so it is not called faster"
        ),
        Doubt::LostFigure => {
            format!("{title} was no finite number in a repetition, so it gets no verdict")
        }
    })
}

/// A metric that has no number in either run has no row, and so nothing else tells of it.
fn never_a_number_warning(b: &Run, changes: &[MetricChange]) -> Option<String> {
    if b.lost_figures.is_empty() {
        return None;
    }
    let rows: HashSet<_> = changes.iter().map(|row| (&row.test, &row.name)).collect();
    let mut lost = b.lost_figures.iter().filter(|lost| lost.kernel.is_none());
    let LostFigure { test, name, .. } =
        lost.find(|lost| !rows.contains(&(&lost.test, &lost.name)))?;
    Some(format!(
        "{} is no finite number, so it is not compared",
        metric_title(name, test.as_deref())
    ))
}

fn missing_primary_warnings(primary: &[MetricChange]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (presence, lacking_run) in [
        (Presence::Vanished, "second"),
        (Presence::Appeared, "first"),
    ] {
        let missing = primary
            .iter()
            .filter(|change| change.presence == presence)
            .count();
        if missing > 0 {
            let metrics = text::count(missing, "primary metric");
            warnings.push(format!("the {lacking_run} run has no figure for {metrics}"));
        }
    }
    warnings
}
