//! Whether run B is slower than run A, and where.

mod conditions;
mod judge;
mod metrics;
mod tests_run;
#[cfg(test)]
mod trials;

pub(crate) use judge::{Verdict, judge};
pub(crate) use metrics::{Kind, Presence, Row};
pub(crate) use tests_run::TestChanges;

use crate::record::{Better, Code, Run, Status, Stored};
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use serde::Serialize;

pub(crate) const THRESHOLD: Percent = Percent(0.02);

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    pub a: Side,
    pub b: Side,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    /// From the primary metrics alone.
    pub verdict: Verdict,
    /// Whether B is slower, has new failures, or broke off.
    pub regression: bool,
    /// Whether B did not pass, for a reason other than failing tests.
    #[serde(skip)]
    pub has_broken_off: bool,
    /// The primary metrics, the kernels by the size of their change, then the other metrics.
    pub comparisons: Vec<Row>,
    #[serde(flatten)]
    pub tests: TestChanges,
    pub warnings: Vec<String>,
    /// Whether both ran tests that measure nothing.
    #[serde(skip)]
    pub is_of_suites: bool,
    /// Whether a change of the machine's own speed could explain the verdict.
    #[serde(skip)]
    pub may_have_drifted: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Side {
    pub id: String,
    /// The shortest thing that tells it from the other.
    pub label: String,
    pub status: Status,
}

fn labels(a: &Run, b: &Run) -> [String; 2] {
    let instance = |run: &Run| {
        run.instance
            .known
            .as_ref()
            .map(|instance| instance.name.clone())
    };
    match ([a.name.clone(), b.name.clone()], [a, b].map(instance)) {
        ([Some(a), Some(b)], _) | (_, [Some(a), Some(b)]) if a != b => [a, b],
        ([of_a, of_b], _) if of_a != of_b => {
            [of_a.unwrap_or(a.id.clone()), of_b.unwrap_or(b.id.clone())]
        }
        _ => [a.id.clone(), b.id.clone()],
    }
}

/// A primary metric that only one run has leaves the question open.
fn overall(rows: &[Row]) -> Verdict {
    let primary = rows
        .iter()
        .filter(|row| row.kind == Kind::Primary && row.presence != Presence::Appeared);
    primary
        .map(|row| row.verdict)
        .max()
        .unwrap_or(Verdict::Inconclusive)
}

/// A known message may stand for failing tests in a diagnosis, so one that A has too is no news.
fn has_broken_off(a: &Run, b: &Run) -> bool {
    let is_no_news = |code: &Code| {
        *code == Code::TestsFailed
            || (b.counts.ran() >= a.counts.ran()
                && a.diagnoses.iter().any(|known| known.code == *code))
    };
    let only_tests_fail = b.status == Status::Failed
        && (b.counts.failed > 0 || b.counts.crashed > 0)
        && b.diagnoses.iter().all(|one| is_no_news(&one.code));
    b.status != Status::Passed && !only_tests_fail
}

impl Comparison {
    pub(crate) fn of(stored_a: &Stored, stored_b: &Stored, threshold: Percent) -> Result<Self> {
        let (a, b) = (&stored_a.run, &stored_b.run);
        let [label_a, label_b] = labels(a, b);
        let mut warnings = conditions::differences(a, b, [&label_a, &label_b]);
        let comparisons = metrics::rows(a, b, threshold.0, &mut warnings);
        let tests = TestChanges::between(stored_a, stored_b);
        let mut comparison = Self {
            a: Side {
                id: a.id.clone(),
                label: label_a,
                status: a.status.clone(),
            },
            b: Side {
                id: b.id.clone(),
                label: label_b,
                status: b.status.clone(),
            },
            threshold: threshold.0,
            verdict: overall(&comparisons),
            regression: false,
            has_broken_off: has_broken_off(a, b),
            comparisons,
            tests,
            warnings,
            may_have_drifted: conditions::may_have_drifted(a, b),
            is_of_suites: [a, b].iter().all(|run| {
                run.counts.ran() > 1 && run.metrics.iter().all(|metric| metric.test.is_none())
            }),
        };
        comparison.regression = comparison.verdict == Verdict::Slower
            || comparison.tests.new_failures.count > 0
            || comparison.has_broken_off;
        let shares_a_metric = comparison
            .comparisons
            .iter()
            .any(|row| row.presence == Presence::Both);
        if !shares_a_metric
            && !comparison.regression
            && (a.counts.ran() == 0 || b.counts.ran() == 0)
        {
            let names = |run: &Run| match run.primary_metrics().next() {
                Some(metric) => format!(
                    "has `{}`{} in {}",
                    metric.name,
                    metric
                        .test
                        .as_ref()
                        .map(|test| format!(" of {test}"))
                        .unwrap_or_default(),
                    if metric.unit.is_empty() {
                        "no unit"
                    } else {
                        &metric.unit
                    }
                ),
                None => format!("has no figure ({})", run.status.word()),
            };
            let error = Error::usage(format!(
                "there is nothing to compare: {} {}, and {} {}",
                comparison.a.label,
                names(a),
                comparison.b.label,
                names(b)
            ));
            return Err(
                error.help("compare two runs of one command; `armbench results list` shows them")
            );
        }
        Ok(comparison)
    }

    pub(crate) fn rules_out_slowdown(&self) -> bool {
        let is_clear = |row: &Row| match row.better {
            Better::Lower => row
                .ratio_high
                .is_some_and(|high| high <= 1.0 + self.threshold),
            Better::Higher => row
                .ratio_low
                .is_some_and(|low| low * (1.0 + self.threshold) >= 1.0),
        };
        let is_positive = |row: &Row| row.a.as_ref().is_some_and(|a| a.mean > 0.0);
        self.rows(Kind::Primary).next().is_some()
            && self
                .rows(Kind::Primary)
                .all(|row| is_positive(row) && is_clear(row))
    }

    pub(crate) fn rows(&self, kind: Kind) -> impl Iterator<Item = &Row> {
        self.comparisons.iter().filter(move |row| row.kind == kind)
    }
}
