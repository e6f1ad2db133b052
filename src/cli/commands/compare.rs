//! `compare`.

use crate::analysis::compare::{Comparison, MetricKind, Question, Verdict};
use crate::cli::args::Gate;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{layout, output};
use crate::present::view;
use crate::record::RunFinder;
use crate::support::error::Result;

/// How many rows of each table are shown.
pub(super) const ROWS_SHOWN: usize = 15;

pub(super) fn compare(context: &Context, earlier: &str, later: &str, gate: &Gate) -> Result<Exit> {
    let finder = RunFinder::new(&context.store);
    let in_doubt = if gate.can_fail() {
        InDoubt::Fail
    } else {
        InDoubt::Warn
    };
    let earlier = runs::find(&finder, earlier, in_doubt)?.open()?;
    let later = runs::find(&finder, later, in_doubt)?.open()?;
    let question = Question {
        threshold: gate.threshold(),
        metric: gate.metric.as_deref(),
    };
    let comparison = Comparison::of(&earlier, &later, question)?;
    context.answer(&comparison, || describe(&comparison))?;
    for warning in &comparison.warnings {
        output::warning(warning);
    }
    Ok(apply_gate(&comparison, gate))
}

/// The verdict in words, then the tests, the primary metrics, the kernels and the other metrics.
pub(super) fn describe(comparison: &Comparison) -> String {
    let tables = [
        view::comparison::tests(comparison),
        view::comparison::table(comparison, MetricKind::Primary),
        view::comparison::table(comparison, MetricKind::Kernel),
        view::comparison::table(comparison, MetricKind::Other),
    ];
    let mut parts = vec![layout::lead(view::comparison::lead(comparison))];
    for table in &tables {
        let advice = "--json and `armbench report` have them";
        parts.push(layout::first_rows(table, ROWS_SHOWN, advice));
    }
    layout::paragraphs(parts)
}

/// Whether the comparison passes the gate.
pub(super) fn apply_gate(comparison: &Comparison, gate: &Gate) -> Exit {
    if gate.fail_on_regression && comparison.regression {
        return Exit::Regression;
    }
    // Two suites are judged by their tests, so their times need no verdict.
    if gate.require_verdict
        && comparison.verdict == Verdict::Inconclusive
        && !comparison.is_of_suites
    {
        return Exit::NoVerdict;
    }
    if gate.fail_on_regression && may_hide_slowdown(comparison) {
        output::warning("--fail-on-regression passes, but a slowdown is not ruled out");
    }
    Exit::Passed
}

/// Whether the times are too uncertain to rule out a slowdown. That does not matter for two suites,
/// which are judged by their tests.
fn may_hide_slowdown(comparison: &Comparison) -> bool {
    comparison.verdict == Verdict::Inconclusive
        && !comparison.rules_out_slowdown()
        && !comparison.is_of_suites
}
