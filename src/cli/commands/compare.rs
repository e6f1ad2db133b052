//! `compare`.

use crate::analysis::compare::{Comparison, MetricKind, Question, Verdict};
use crate::cli::args::Gate;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{layout, output};
use crate::present::view::{self, facts::Topic};
use crate::record::{RunFinder, StoredRun};
use crate::support::error::{Error, Result};
use crate::support::text;

/// How many rows of each table are shown.
pub(super) const ROWS_SHOWN: usize = 15;

pub(super) fn compare(
    context: &Context,
    earlier: &str,
    later: Option<&str>,
    gate: &Gate,
) -> Result<Exit> {
    let finder = RunFinder::new(&context.store);
    let in_doubt = if gate.can_fail() {
        InDoubt::Fail
    } else {
        InDoubt::Warn
    };
    let [earlier, later] = open_pair(&finder, earlier, later, in_doubt)?;
    let question = Question {
        metric: gate.metric.as_deref(),
        ..Question::at(gate.threshold)
    };
    let comparison = Comparison::of(&earlier, &later, question)?;
    context.answer(&comparison, || {
        let sides = view::sides::of_comparison(&comparison, [&earlier.run, &later.run]);
        let commits = view::sides::facts(&sides, &[Topic::Commit]);
        layout::paragraphs([describe(&comparison), layout::facts(commits)])
    })?;
    for warning in &comparison.warnings {
        output::warning(warning);
    }
    Ok(apply_gate([&comparison], gate))
}

/// The two runs that are named, or the two variants of an experiment that is named alone.
fn open_pair(
    finder: &RunFinder<'_>,
    earlier: &str,
    later: Option<&str>,
    in_doubt: InDoubt,
) -> Result<[StoredRun; 2]> {
    if later.is_none()
        && let Some(variants) = runs::open_experiment(finder, earlier, in_doubt)
    {
        return variants?.try_into().map_err(|all: Vec<StoredRun>| {
            let names = all.iter().filter_map(|stored| stored.run.name.as_ref());
            Error::usage(format!("`{earlier}` has {} variants", all.len()))
                .help(format!("name two of them: {}", text::command_line(names)))
        });
    }
    let open = |name| runs::find(finder, name, in_doubt)?.open();
    Ok([open(earlier)?, open(later.unwrap_or("latest"))?])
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

/// Whether the comparisons all pass the gate.
pub(super) fn apply_gate<'a>(
    comparisons: impl IntoIterator<Item = &'a Comparison>,
    gate: &Gate,
) -> Exit {
    let all = Vec::from_iter(comparisons);
    if gate.fail_on_regression && all.iter().any(|one| one.regression) {
        return Exit::Regression;
    }
    if gate.can_fail() && all.iter().any(|one| !one.outputs.unchecked.is_empty()) {
        return refuse_unchecked_output();
    }
    if gate.can_fail() && all.iter().any(|one| one.has_lost_figure) {
        output::problem(
            "the gate cannot pass a figure that is no finite number",
            None,
        );
        return Exit::NoVerdict;
    }
    if gate.require_verdict && all.iter().any(|one| one.lacks_verdict()) {
        return Exit::NoVerdict;
    }
    if gate.fail_on_regression && all.into_iter().any(may_hide_slowdown) {
        output::warning("--fail-on-regression passes, but a slowdown is not ruled out");
    }
    Exit::Passed
}

pub(super) fn refuse_unchecked_output() -> Exit {
    output::problem("the gate cannot pass an output that was not checked", None);
    Exit::NoVerdict
}

/// Whether the times are too uncertain to rule out a slowdown. That does not matter for two suites,
/// which are judged by their tests.
fn may_hide_slowdown(comparison: &Comparison) -> bool {
    comparison.verdict == Verdict::Inconclusive
        && !comparison.rules_out_slowdown()
        && !comparison.is_of_suites
}
