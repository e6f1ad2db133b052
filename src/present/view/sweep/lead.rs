//! The answer to a sweep, in sentences.

use super::{is_contest, label};
use crate::analysis::compare::{Comparison, Verdict};
use crate::analysis::ranking::{Placing, Ranking};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::{Lead, Tone, comparison, variants};
use crate::record::{OutputCheck, Point, Status};
use crate::support::text;
use crate::support::units::display::quantity;
use std::cmp::Reverse;

/// How many comparisons, or best points of workloads, get a sentence.
const SENTENCES: usize = 10;

/// What got slower, if points were compared, and else the best point. Then which could not take part.
pub(crate) fn lead(ranking: &Ranking) -> Lead {
    let workloads = ranking.by_workload(|point| point.metric.as_ref());
    let mut lead = match (against_baselines(ranking), &workloads[..]) {
        (Some(lead), _) => lead,
        (None, []) => Lead::new("No point has a figure".into(), Tone::Bad),
        (None, [only]) => Lead::new(format!("Best: {}", placed(ranking, &only[0])), Tone::Good),
        (None, several) => Lead::new(
            format!("{} workloads, each ranked by itself", several.len()),
            Tone::Plain,
        ),
    };
    lead.details.extend(about_best(ranking, &workloads));

    let wrong = ranking
        .points
        .iter()
        .filter(|point| point.outputs.is_wrong());
    lead.details.extend(about_wrong_outputs(ranking));
    if ranking.verdict == Some(Verdict::Wrong) {
        lead.tone = Tone::Bad;
    }

    let total = ranking.points.len();
    let passed = ranking
        .points
        .iter()
        .filter(|point| point.status == Status::Passed)
        .count();
    let ranked: usize = workloads.iter().map(Vec::len).sum();
    let explained = ranked + wrong.filter(|point| point.status == Status::Passed).count();
    if passed > explained {
        lead.details
            .push(not_ranked(ranking, &workloads, passed - explained));
    }
    if passed < total {
        lead.tone = if passed == 0 || ranking.regression {
            Tone::Bad
        } else {
            Tone::Unsure
        };
        let points = text::count(total, "point");
        lead.details
            .push(format!("{} of {points} did not pass.", total - passed));
    }
    lead
}

/// A sentence for each wrong point that no comparison or failure tells of.
fn about_wrong_outputs(ranking: &Ranking) -> Vec<String> {
    let untold = ranking
        .points
        .iter()
        .filter(|point| point.comparison.is_none() && point.status == Status::Passed);
    let wrong = untold.filter_map(|ranked| Some((&ranked.point, ranked.outputs.wrong().next()?)));
    let sentence = |(point, check): (&Point, &OutputCheck)| {
        format!(
            "{} is wrong, and not ranked: {}.",
            label(point, &ranking.axes),
            check.describe()
        )
    };
    let mut sentences: Vec<String> = wrong.take(SENTENCES).map(sentence).collect();
    if !sentences.is_empty() {
        sentences.push("The baseline is the first point. A variable that is meant to change the answer belongs in the sweep's `workload`.".into());
    }
    sentences
}

/// The comparisons that are not `same`, the gravest first.
pub(crate) fn news(ranking: &Ranking) -> Vec<(&Point, &Comparison)> {
    let mut news: Vec<_> = ranking.comparisons().collect();
    news.retain(|(_, comparison)| {
        comparison.regression || comparison.verdict != Verdict::Same && !comparison.is_of_suites
    });
    news.sort_by_key(|(_, comparison)| Reverse((comparison.regression, comparison.verdict)));
    news
}

/// What a comparison is of: the settings that both of its sides have.
pub(crate) fn benchmark_label(ranking: &Ranking, point: &Point) -> Option<String> {
    let is_shared =
        |axis: &&String| !Point::takes_turns_on(axis) && point.settings.contains_key(*axis);
    let axes: Vec<&String> = ranking.axes.iter().filter(is_shared).collect();
    (!axes.is_empty()).then(|| label(point, &axes))
}

fn against_baselines(ranking: &Ranking) -> Option<Lead> {
    let comparisons: Vec<&Comparison> = ranking
        .comparisons()
        .map(|(_, comparison)| comparison)
        .collect();
    if comparisons.is_empty() {
        return None;
    }
    let mut lead = variants::tally(&comparisons);
    let news = news(ranking);
    for (point, comparison) in news.iter().take(SENTENCES) {
        let subject = benchmark_label(ranking, point).map(|label| label + ": ");
        lead.details
            .push(subject.unwrap_or_default() + &comparison::in_brief(comparison));
    }
    if news.len() > SENTENCES {
        lead.details
            .push(format!("The table has {} more.", news.len() - SENTENCES));
    }
    Some(lead)
}

/// The sentences on the best points, as far as the title has not said it.
fn about_best(ranking: &Ranking, workloads: &[Vec<Placing<'_>>]) -> Vec<String> {
    let is_in_title = workloads.len() == 1 && ranking.comparisons().next().is_none();
    let mut sentences = Vec::new();
    for placings in workloads
        .iter()
        .filter(|placings| is_in_title || is_contest(placings))
        .take(SENTENCES)
    {
        if !is_in_title {
            let best = if workloads.len() == 1 {
                "Best"
            } else {
                "Best of its workload"
            };
            sentences.push(format!("{best}: {}.", placed(ranking, &placings[0])));
        }
        sentences.extend(runner_up(ranking, placings));
    }

    for rail in ranking.rails() {
        let by_energy = ranking.by_workload(|point| point.energy_of(rail));
        for placings in by_energy
            .iter()
            .filter(|placings| by_energy.len() == 1 || is_contest(placings))
            .take(SENTENCES)
        {
            let point = label(placings[0].point, &ranking.axes);
            sentences.push(format!(
                "Least {rail}: {point}, with {}.",
                mean(&placings[0])
            ));
        }
    }
    sentences
}

fn placed(ranking: &Ranking, placing: &Placing<'_>) -> String {
    let point = label(placing.point, &ranking.axes);
    let metric = short_metric_name(&placing.figure.name);
    format!("{point}, with {metric} {}", mean(placing))
}

fn runner_up(ranking: &Ranking, placings: &[Placing<'_>]) -> Option<String> {
    let [best, next, ..] = placings else {
        return None;
    };
    let distance = if ranking.is_clearly_behind(*best, *next, placings.len()) {
        "clearly behind"
    } else {
        "too near to tell apart"
    };
    let point = label(next.point, &ranking.axes);
    Some(format!("Next is {point}, with {}: {distance}.", mean(next)))
}

/// The sentence about the `count` points that passed, but lack the metric that ranks the others.
fn not_ranked(ranking: &Ranking, workloads: &[Vec<Placing<'_>>], count: usize) -> String {
    let of_best = workloads
        .iter()
        .flatten()
        .next()
        .map_or("", |best| &best.figure.name);
    let metric = ranking.sweep.metric.as_deref().unwrap_or(of_best);
    let points = text::count(count, "point");
    format!("Not ranked, for lack of the metric `{metric}`: {points}.")
}

fn mean(placing: &Placing<'_>) -> String {
    quantity(placing.figure.mean, &placing.figure.unit)
}
