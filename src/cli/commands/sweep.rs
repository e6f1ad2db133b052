//! `sweep`.

use super::compare::apply_gate;
use crate::analysis::compare::Verdict;
use crate::analysis::ranking::Ranking;
use crate::cli::args::{Gate, SweepArgs};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{layout, output};
use crate::experiment::sweep::{self, SweepResult};
use crate::present::view;
use crate::record::{Point, Status};
use crate::support::error::{Error, Result};
use crate::support::text;
use serde_json::json;
use std::path::Path;

pub(super) fn sweep(context: &Context, args: SweepArgs) -> Result<Exit> {
    let gate = args.gate();
    let spec = args.into_spec();
    match sweep::sweep(&context.lab(), &spec)? {
        SweepResult::Listed(points) => print_points(context, &points),
        SweepResult::Ran {
            ranking,
            stopped_by,
        } => {
            print_ranking(context, &ranking)?;
            Ok(match stopped_by {
                Some(error) => offer_to_resume(&error, &spec.file, &gate),
                None => judge(&ranking, &gate),
            })
        }
    }
}

/// The answer of a dry run, which fails if a point could not be planned.
fn print_points(context: &Context, points: &[Point]) -> Result<Exit> {
    let runnable = points.iter().filter(|point| point.error.is_none()).count();
    context.answer(&json!({ "points": points }), || {
        layout::paragraphs([
            layout::all_rows(&view::sweep::points(points)),
            format!("{} to run", text::count(runnable, "point")),
        ])
    })?;
    if runnable < points.len() {
        return Ok(Exit::USAGE);
    }
    Ok(Exit::Passed)
}

fn print_ranking(context: &Context, ranking: &Ranking) -> Result<()> {
    context.answer(ranking, || {
        let mut parts = vec![
            layout::all_rows(&view::sweep::table(ranking)),
            layout::lead(view::sweep::lead(ranking)),
        ];
        if ranking.comparisons().next().is_some() {
            parts.reverse();
        }
        parts.push(format!(
            "For a report: armbench report {} -o report.html",
            ranking.id
        ));
        layout::paragraphs(parts)
    })?;
    for warning in &ranking.warnings {
        output::warning(warning);
    }
    for failed in view::sweep::failed_points(ranking) {
        let cause = text::gist(&failed.cause);
        output::problem(&format!("{}: {cause}", failed.point), None);
    }
    Ok(())
}

fn offer_to_resume(stopped_by: &Error, file: &Path, gate: &Gate) -> Exit {
    let mut words =
        Vec::from(["armbench", "sweep", &file.to_string_lossy(), "--resume"].map(String::from));
    words.extend(
        gate.fail_on_regression
            .then(|| "--fail-on-regression".into()),
    );
    words.extend(gate.require_verdict.then(|| "--require-verdict".into()));
    words.extend(
        gate.threshold
            .map(|threshold| format!("--threshold={threshold}")),
    );
    let resume = text::command_line(words);
    output::problem(&stopped_by.message, Some(&format!("go on with: {resume}")));
    stopped_by.kind.into()
}

/// A sweep that ran to its end passes if every point did, and they could be ranked. Then its
/// comparisons must pass the gate.
fn judge(ranking: &Ranking, gate: &Gate) -> Exit {
    if let Some(error) = unknown_metric(ranking) {
        output::error(&error);
        return Exit::FAILED;
    }
    let all_passed = ranking
        .points
        .iter()
        .all(|point| point.status == Status::Passed);
    if !all_passed {
        return Exit::FAILED;
    }
    if !gate.can_fail() {
        return Exit::Passed;
    }

    if gate.fail_on_regression && ranking.verdict == Some(Verdict::Wrong) {
        return Exit::Regression;
    }
    let outputs = || ranking.points.iter().map(|point| &point.outputs);
    let has_judged = ranking.sweep.comparisons() > 0 || outputs().any(|one| !one.checks.is_empty());
    if !has_judged || outputs().any(|one| !one.unchecked.is_empty()) {
        output::problem(
            "the gate has nothing to compare, or an output was not checked",
            None,
        );
        return Exit::NoVerdict;
    }
    for ranked in &ranking.points {
        if let Some(error) = &ranked.comparison_error {
            let point = view::sweep::label(&ranked.point, &ranking.axes);
            output::problem(
                &format!("{point}: {}", error.message),
                error.help.as_deref(),
            );
            return Exit::FAILED;
        }
    }
    apply_gate(
        ranking.comparisons().map(|(_, comparison)| comparison),
        gate,
    )
}

/// The error, if points have metrics but none has the one that is to rank them.
fn unknown_metric(ranking: &Ranking) -> Option<Error> {
    if ranking
        .points
        .iter()
        .any(|point| point.metric.is_some() || point.comparison.is_some())
    {
        return None;
    }
    let metric = ranking.sweep.metric.as_ref()?;
    let measured = ranking
        .points
        .iter()
        .find(|point| !point.choices.is_empty())?;
    let hint = text::suggest(metric, measured.choices.iter().map(String::as_str));
    let cure = format!("{hint}; --resume then ranks them without running them again");
    Some(Error::failed(format!("no point has the metric `{metric}`")).help(cure))
}
