//! The answer to a sweep, in sentences.

use super::label;
use crate::analysis::compare::Verdict;
use crate::analysis::ranking::{Placing, Ranking};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::{Lead, Tone};
use crate::record::Status;
use crate::support::text;
use crate::support::units::display::quantity;

/// The order in which the verdicts against the baseline are counted.
const VERDICTS: [Verdict; 4] = [
    Verdict::Slower,
    Verdict::Faster,
    Verdict::Same,
    Verdict::Inconclusive,
];

/// The best point, how clear its lead is, and which points could not take part.
pub(crate) fn lead(ranking: &Ranking) -> Lead {
    let placings = ranking.by_metric();
    let mut lead = match placings.first() {
        Some(best) => Lead::new(best_point(ranking, best), Tone::Good),
        None => Lead::new("No point has a figure".into(), Tone::Bad),
    };
    lead.details.extend(runner_up(ranking, &placings));
    for rail in ranking.rails() {
        lead.details.extend(least_energy(ranking, rail));
    }
    lead.details.extend(against_baseline(ranking));

    let total = ranking.points.len();
    let passed = ranking
        .points
        .iter()
        .filter(|point| point.status == Status::Passed)
        .count();
    if passed > placings.len() {
        lead.details
            .push(not_ranked(ranking, &placings, passed - placings.len()));
    }
    if passed < total {
        lead.tone = if passed == 0 { Tone::Bad } else { Tone::Unsure };
        let points = text::count(total, "point");
        lead.details
            .push(format!("{} of {points} did not pass.", total - passed));
    }
    lead
}

fn best_point(ranking: &Ranking, best: &Placing<'_>) -> String {
    let point = label(best.point, &ranking.axes);
    let metric = short_metric_name(&best.figure.name);
    format!("Best: {point}, with {metric} {}", mean(best))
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

fn least_energy(ranking: &Ranking, rail: &str) -> Option<String> {
    let placings = ranking.by_energy(rail);
    let least = placings.first()?;
    let point = label(least.point, &ranking.axes);
    Some(format!("Least {rail}: {point}, with {}.", mean(least)))
}

/// How many points got each verdict against the first instance.
fn against_baseline(ranking: &Ranking) -> Option<String> {
    let baseline = ranking.baseline()?;
    let mut tallies = Vec::new();
    for verdict in VERDICTS {
        let count = ranking
            .points
            .iter()
            .filter(|point| point.verdict == Some(verdict))
            .count();
        if count > 0 {
            tallies.push(format!("{count} {}", verdict.word()));
        }
    }

    if tallies.is_empty() {
        return None;
    }
    Some(format!("Compared with {baseline}: {}.", tallies.join(", ")))
}

/// The sentence about the `count` points that passed, but lack the metric that ranks the others.
fn not_ranked(ranking: &Ranking, placings: &[Placing<'_>], count: usize) -> String {
    let of_best = placings.first().map_or("", |best| &best.figure.name);
    let metric = ranking.sweep.metric.as_deref().unwrap_or(of_best);
    let points = text::count(count, "point");
    format!("Not ranked, for lack of the metric `{metric}`: {points}.")
}

fn mean(placing: &Placing<'_>) -> String {
    quantity(placing.figure.mean, &placing.figure.unit)
}
