//! What the runs of a trial say of its commit.

use crate::analysis::compare::{Comparison, MetricChange, MetricKind, Verdict};
use crate::analysis::outputs::KeptOutputs;
use crate::record::bisection::{Outcome, Sought, SoughtChange};
use crate::record::{MetricName, Status, StoredRun, TestStatus};
use crate::support::error::ErrorKind;
use crate::support::text;
use std::collections::HashSet;

/// A commit is worth naming if it makes this part of the change, even if that is under the threshold.
const SMALLEST_PART: f64 = 1.0 / 3.0;
/// Such a threshold is rounded down to one of so many steps, so that it can be typed.
const THRESHOLD_STEPS: f64 = 10_000.0;

pub(crate) const WRONG_OUTPUT: &str = "its output is wrong, so its figures do not count";

/// An outcome, and what it rests on.
pub(crate) struct Judgement {
    pub outcome: Outcome,
    pub ratio: Option<f64>,
    pub reason: Option<String>,
}

impl Judgement {
    pub(crate) fn plain(outcome: Outcome) -> Self {
        Self {
            outcome,
            ratio: None,
            reason: None,
        }
    }

    pub(crate) fn skipped(reason: String) -> Self {
        Self {
            reason: Some(reason),
            ..Self::plain(Outcome::Skipped)
        }
    }
}

/// Whether the ends differ, and in what. A wrong output or a failure comes before a slowdown, and
/// that before a speed-up.
pub(crate) fn judge_ends(ends: &Comparison) -> (Judgement, Option<Sought>) {
    if ends.verdict == Verdict::Wrong {
        let sought = Sought::WrongOutput(ends.a.id.clone());
        return (Judgement::plain(Outcome::Bad), Some(sought));
    }
    let new_failures = &ends.tests.new_failures.tests;
    if !new_failures.is_empty() || ends.has_broken_off {
        let tests = new_failures.iter().map(|change| change.test.clone());
        return (
            Judgement::plain(Outcome::Bad),
            Some(Sought::Failure(tests.collect())),
        );
    }

    let changed = ends.changes(MetricKind::Primary).filter_map(sought_in);
    let weight = |sought: &SoughtChange| sought.ratio.ln().abs();
    let gravest = changed.max_by(|a, b| {
        a.is_slowdown
            .cmp(&b.is_slowdown)
            .then(weight(a).total_cmp(&weight(b)))
    });
    let outcome = match &gravest {
        Some(_) => Outcome::Bad,
        None if ends.verdict == Verdict::Same => Outcome::Good,
        None if ends.a.status != Status::Passed || ends.is_of_suites => Outcome::Good,
        None => Outcome::Unclear,
    };
    let judgement = Judgement {
        ratio: gravest.as_ref().map(|sought| sought.ratio),
        ..Judgement::plain(outcome)
    };
    (judgement, gravest.map(Sought::Change))
}

/// `None` unless the change is certain, and is one of positive figures.
fn sought_in(change: &MetricChange) -> Option<SoughtChange> {
    let is_positive = change.means().iter().flatten().all(|mean| *mean > 0.0);
    let ratio = change
        .ratio
        .filter(|_| is_positive && change.verdict.is_change())?;
    let smallest_part = (ratio.ln().abs() * SMALLEST_PART).exp_m1();
    Some(SoughtChange {
        metric: change.metric_name(),
        ratio,
        is_slowdown: change.verdict == Verdict::Slower,
        threshold: change
            .threshold
            .min((smallest_part * THRESHOLD_STEPS).floor() / THRESHOLD_STEPS),
    })
}

/// The comparison's row for `metric`. A sole test may have been renamed.
pub(super) fn change_in<'a>(
    comparison: &'a Comparison,
    metric: &MetricName,
) -> Option<&'a MetricChange> {
    let namesakes = comparison
        .changes(MetricKind::Primary)
        .filter(|change| change.name == metric.name);
    namesakes.max_by_key(|change| change.test == metric.test)
}

/// `Bad` if the second run differs from the first as the bad end does from the good one.
pub(crate) fn judge_pair(comparison: &Comparison, sought: &SoughtChange) -> Judgement {
    let Some(change) = change_in(comparison, &sought.metric) else {
        return Judgement::plain(Outcome::Unclear);
    };
    let outcome = match change.verdict {
        Verdict::Wrong => return Judgement::skipped(WRONG_OUTPUT.into()),
        Verdict::Inconclusive => Outcome::Unclear,
        Verdict::Slower if sought.is_slowdown => Outcome::Bad,
        Verdict::Faster if !sought.is_slowdown => Outcome::Bad,
        _ => Outcome::Good,
    };
    Judgement {
        ratio: change.ratio,
        ..Judgement::plain(outcome)
    }
}

/// `Bad` if the run misses an `expected` file, or the outputs of the `good` end.
pub(crate) fn judge_outputs(stored: &StoredRun, good: &StoredRun) -> Judgement {
    let [own, wanted] = [stored, good].map(|one| KeptOutputs::of(&one.run, &one.folder));
    let outputs = own.against(&wanted);
    if outputs.is_wrong() {
        return Judgement::plain(Outcome::Bad);
    }
    if stored.run.status != Status::Passed {
        return Judgement::skipped(text::gist(&stored.run.error(ErrorKind::Failed).message));
    }
    match outputs.unchecked.into_iter().next() {
        Some(reason) => Judgement::skipped(reason),
        None => Judgement::plain(Outcome::Good),
    }
}

/// `Bad` if one of `tests` fails in the run or, with no tests, if the run does.
pub(crate) fn judge_failure(StoredRun { run, folder }: &StoredRun, tests: &[String]) -> Judgement {
    if tests.is_empty() {
        let has_passed = run.status == Status::Passed;
        return Judgement::plain(if has_passed {
            Outcome::Good
        } else {
            Outcome::Bad
        });
    }

    let wanted: HashSet<&str> = tests.iter().map(String::as_str).collect();
    let verdicts = folder
        .verdicts(run)
        .filter(|verdict| wanted.contains(verdict.test.as_str()));
    let worst = verdicts.map(|verdict| verdict.status).max();
    // A test that does not exist yet is not failing yet, but one that the run did not reach may be.
    let has_reached_its_end =
        run.status == Status::Passed || run.counts.failed > 0 && run.status == Status::Failed;
    match worst {
        Some(status) if status >= TestStatus::Failed => Judgement::plain(Outcome::Bad),
        _ if has_reached_its_end => Judgement::plain(Outcome::Good),
        _ => Judgement::skipped(format!(
            "it did not get through its tests: {}",
            run.status.word()
        )),
    }
}
