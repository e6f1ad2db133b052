//! Which test cases a run becomes in JUnit's terms.

use crate::analysis::compare::{Comparison, MetricChange, MetricKind, Verdict};
use crate::present::view::quantity_or_dash;
use crate::record::{Code, Metric, OutputCheck, Run, Status, StoredRun, TestStatus, TestVerdict};

/// One `<testcase>`.
pub(super) struct JunitCase {
    pub name: String,
    pub result: JunitResult,
    /// Why it did not pass, or what it measured. May be empty for a pass.
    pub text: String,
}

/// The ways in which a case can end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum JunitResult {
    Pass,
    Failure,
    Error,
    Skipped,
}

/// A case for each test, primary metric and checked output, and one for a failure that no test shows.
pub(super) fn cases<'a>(
    StoredRun { run, folder }: &'a StoredRun,
    comparison: Option<&Comparison>,
) -> impl Iterator<Item = JunitCase> + use<'a> {
    let tests = folder.verdicts(run).map(of_test);
    tests
        .chain(of_metrics(run, comparison))
        .chain(of_outputs(run, comparison))
        .chain(of_whole_run(run))
}

fn of_outputs(run: &Run, comparison: Option<&Comparison>) -> Vec<JunitCase> {
    let checks = comparison.map_or(&run.output_checks, |comparison| &comparison.outputs.checks);
    let of_check = |check: &OutputCheck| JunitCase {
        name: format!("output {}", check.file),
        result: if check.matches {
            JunitResult::Pass
        } else {
            JunitResult::Failure
        },
        text: check.describe(),
    };
    checks.iter().map(of_check).collect()
}

fn of_test(verdict: TestVerdict) -> JunitCase {
    let result = match verdict.status {
        TestStatus::Passed => JunitResult::Pass,
        TestStatus::Failed => JunitResult::Failure,
        TestStatus::Crashed => JunitResult::Error,
        TestStatus::Skipped | TestStatus::Listed | TestStatus::ExpectedFailure => {
            JunitResult::Skipped
        }
    };

    let mut text = verdict.message;
    if text.is_empty() && result != JunitResult::Pass {
        text = verdict.status.word().into();
    }
    JunitCase {
        name: verdict.test,
        result,
        text,
    }
}

/// A case for each primary metric. With a comparison, the verdict decides how a case ends. Without
/// one, every case would be a pass, so a run that did not pass gets no cases.
fn of_metrics(run: &Run, comparison: Option<&Comparison>) -> Vec<JunitCase> {
    match comparison {
        Some(comparison) => comparison
            .changes(MetricKind::Primary)
            .map(of_change)
            .collect(),
        None if run.status == Status::Passed => run.primary_metrics().map(of_figure).collect(),
        None => Vec::new(),
    }
}

fn of_figure(metric: &Metric) -> JunitCase {
    JunitCase {
        name: metric_case_name(metric.test.as_deref(), &metric.name),
        result: JunitResult::Pass,
        text: quantity_or_dash(metric.mean, &metric.unit),
    }
}

fn of_change(change: &MetricChange) -> JunitCase {
    let result = match change.verdict {
        Verdict::Same | Verdict::Faster => JunitResult::Pass,
        Verdict::Slower | Verdict::Wrong => JunitResult::Failure,
        Verdict::Inconclusive => JunitResult::Skipped,
    };
    let [from, to] = change
        .means()
        .map(|mean| quantity_or_dash(mean, &change.unit));
    JunitCase {
        name: metric_case_name(change.test.as_deref(), &change.name),
        result,
        text: format!("{}: from {from} to {to}", change.verdict.word()),
    }
}

fn metric_case_name(test: Option<&str>, metric: &str) -> String {
    match test {
        Some(test) => format!("{test}: {metric}"),
        None => metric.into(),
    }
}

/// An error case for a run that did not pass, unless its failed tests already show why. Without it,
/// a run that crashed between tests would look green.
fn of_whole_run(run: &Run) -> Option<JunitCase> {
    if run.status == Status::Passed || failed_tests_tell_all(run) {
        return None;
    }

    let mut parts = vec![run.status.word()];
    parts.extend(
        run.diagnoses
            .iter()
            .map(|diagnosis| diagnosis.cause.as_str()),
    );
    Some(of_missing_run(&parts.join(": ")))
}

/// An error case for a run that was never made, or never got to its end.
pub(super) fn of_missing_run(cause: &str) -> JunitCase {
    JunitCase {
        name: "the run as a whole".into(),
        result: JunitResult::Error,
        text: cause.into(),
    }
}

fn failed_tests_tell_all(run: &Run) -> bool {
    run.status == Status::Failed
        && !run.failures.is_empty()
        && run
            .diagnoses
            .iter()
            .all(|diagnosis| diagnosis.code == Code::TestsFailed)
}
