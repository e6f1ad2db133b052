//! `sweep`.

use crate::analysis::ranking::Ranking;
use crate::cli::args::SweepArgs;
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
    let spec = args.into_spec();
    match sweep::sweep(&context.lab(), &spec)? {
        SweepResult::Listed(points) => print_points(context, &points),
        SweepResult::Ran {
            ranking,
            stopped_by,
        } => {
            print_ranking(context, &ranking)?;
            Ok(match stopped_by {
                Some(error) => offer_to_resume(&error, &spec.file),
                None => judge(&ranking),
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
        layout::paragraphs([
            layout::all_rows(&view::sweep::table(ranking)),
            layout::lead(view::sweep::lead(ranking)),
            format!(
                "For a report: armbench report {} -o report.html",
                ranking.id
            ),
        ])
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

fn offer_to_resume(stopped_by: &Error, file: &Path) -> Exit {
    let resume = text::command_line(["armbench", "sweep", &file.to_string_lossy(), "--resume"]);
    output::problem(&stopped_by.message, Some(&format!("go on with: {resume}")));
    stopped_by.kind.into()
}

/// A sweep that ran to its end passes if every point did, and they could be ranked.
fn judge(ranking: &Ranking) -> Exit {
    if let Some(error) = unknown_metric(ranking) {
        output::error(&error);
        return Exit::FAILED;
    }
    let all_passed = ranking
        .points
        .iter()
        .all(|point| point.status == Status::Passed);
    if all_passed {
        Exit::Passed
    } else {
        Exit::FAILED
    }
}

/// The error, if points have metrics but none has the one that is to rank them.
fn unknown_metric(ranking: &Ranking) -> Option<Error> {
    if ranking.best.is_some() {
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
