//! A sweep's points.

use super::comparison::change;
use super::{Cell, Lead, Table, Tone, percent, quantity};
use crate::analysis::compare::{self, Verdict};
use crate::analysis::ranking::{Figure, Ranked, Ranking};
use crate::analysis::series::short_name;
use crate::record::{ENV, Point, Status};
use crate::support::stats::RISK;
use crate::support::text;

pub(crate) fn axis_title(axis: &str) -> &str {
    axis.strip_prefix(ENV).unwrap_or(axis)
}

/// Only its settings on `axes`, or all if there are none.
pub(crate) fn label<S: AsRef<str>>(point: &Point, axes: &[S]) -> String {
    let shown = point
        .settings
        .iter()
        .filter(|(axis, _)| axes.is_empty() || axes.iter().any(|wanted| wanted.as_ref() == *axis));
    let words: Vec<String> = shown
        .map(|(axis, value)| format!("{}={}", axis_title(axis), text::quote(value)))
        .collect();
    if words.is_empty() {
        "the only point".into()
    } else {
        words.join(" ")
    }
}

/// The number in a setting such as `512` or `policy4=600MHz`.
pub(crate) fn magnitude(value: &str) -> Option<f64> {
    let number = value.rsplit('=').next()?.trim_end_matches("MHz");
    number
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && !value.contains(','))
}

pub(crate) fn energy<'a>(point: &'a Ranked, rail: &str) -> Option<&'a Figure> {
    point.energy.iter().find(|figure| figure.name == rail)
}

pub(crate) fn lead(ranking: &Ranking) -> Lead {
    let name = |index: usize| label(&ranking.points[index].point, &ranking.axes);
    let (order, mut lead) = (
        ranking.order(|point| point.metric.as_ref()),
        Lead::default(),
    );
    match order.first() {
        Some((index, best)) => {
            (lead.title, lead.tone) = (
                format!(
                    "Best: {}, with {} {}",
                    name(*index),
                    short_name(&best.name),
                    quantity(best.mean, &best.unit)
                ),
                Tone::Good,
            );
        }
        None => (lead.title, lead.tone) = ("No point has a figure".into(), Tone::Bad),
    }
    if let [(_, best), (index, next), ..] = order[..] {
        // The best of many is partly luck, so its lead must hold against that many comparisons.
        let is_clear = compare::judge(
            &best.means,
            &next.means,
            best.better,
            0.0,
            RISK / (order.len() - 1) as f64,
        )
        .verdict
            == Verdict::Slower;
        let how = if is_clear {
            "clearly behind"
        } else {
            "too near to tell apart"
        };
        lead.details.push(format!(
            "Next is {}, with {}: {how}.",
            name(index),
            quantity(next.mean, &next.unit)
        ));
    }
    for rail in ranking.rails() {
        let least = ranking.order(|point| energy(point, rail));
        lead.details.extend(least.first().map(|(index, figure)| {
            format!(
                "Least {rail}: {}, with {}.",
                name(*index),
                quantity(figure.mean, &figure.unit)
            )
        }));
    }
    let count = |is_counted: &dyn Fn(&Ranked) -> bool| {
        ranking
            .points
            .iter()
            .filter(|point| is_counted(point))
            .count()
    };
    let verdicts = [
        Verdict::Slower,
        Verdict::Faster,
        Verdict::Same,
        Verdict::Inconclusive,
    ];
    let verdicts = verdicts.map(|verdict| {
        (
            count(&|point| point.verdict == Some(verdict)),
            verdict.word(),
        )
    });
    let verdicts: Vec<String> = verdicts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    let baseline = ranking
        .points
        .first()
        .and_then(|first| first.point.settings.get("instance"))
        .filter(|_| !verdicts.is_empty());
    lead.details.extend(
        baseline.map(|baseline| format!("Compared with {baseline}: {}.", verdicts.join(", "))),
    );
    let passed = count(&|point| point.status == Status::Passed);
    if passed > order.len() {
        let metric = ranking
            .sweep
            .metric
            .as_deref()
            .or(order.first().map(|(_, best)| best.name.as_str()))
            .unwrap_or_default();
        lead.details.push(format!(
            "Not ranked, for lack of the metric `{metric}`: {}.",
            text::count(passed - order.len(), "point")
        ));
    }
    if passed < ranking.points.len() {
        lead.tone = if passed == 0 { Tone::Bad } else { Tone::Unsure };
        lead.details.push(format!(
            "{} of {} did not pass.",
            ranking.points.len() - passed,
            text::count(ranking.points.len(), "point")
        ));
    }
    lead
}

fn settings(point: &Point, axes: &[&str]) -> Vec<Cell> {
    let cell = |value: &String| Cell {
        order: magnitude(value),
        ..value.as_str().into()
    };
    axes.iter()
        .map(|axis| point.settings.get(*axis).map(cell).unwrap_or_default())
        .collect()
}

/// For a dry run.
pub(crate) fn points(points: &[Point]) -> Table {
    let axes: Vec<&str> = points
        .iter()
        .take(1)
        .flat_map(|point| point.settings.keys())
        .map(String::as_str)
        .collect();
    let header: Vec<&str> = [">#"]
        .into_iter()
        .chain(axes.iter().map(|axis| axis_title(axis)))
        .chain(["Cannot run"])
        .collect();
    let row = |(index, point): (usize, &Point)| {
        let error = point
            .error
            .as_deref()
            .and_then(|error| error.lines().next())
            .unwrap_or_default();
        [
            vec![(index + 1).to_string().into()],
            settings(point, &axes),
            vec![error.into()],
        ]
        .concat()
    };
    Table::new(&header, points.iter().enumerate().map(row)).trimmed()
}

pub(crate) fn table(ranking: &Ranking) -> Table {
    let (axes, rails): (Vec<&str>, _) = (
        ranking.axes.iter().map(String::as_str).collect(),
        ranking.rails(),
    );
    let names: indexmap::IndexSet<&str> = ranking
        .points
        .iter()
        .filter_map(|point| Some(short_name(&point.metric.as_ref()?.name)))
        .collect();
    let mut header: Vec<String> = [">#"]
        .into_iter()
        .chain(axes.iter().map(|axis| axis_title(axis)))
        .map(Into::into)
        .collect();
    let mean = format!(">{}", if names.len() == 1 { names[0] } else { "Mean" });
    header.extend(["Board", "Status", "Metric", &mean, ">95% interval"].map(Into::into));
    header.extend(
        rails
            .iter()
            .map(|rail| format!(">{rail}"))
            .chain([">Change", "Verdict", "", ">Run"].map(Into::into)),
    );
    let row = |(index, point): (usize, &Ranked)| {
        let figure = point.metric.as_ref();
        let half = figure
            .and_then(|figure| Some((figure.ci_high? - figure.mean) / figure.mean.abs()))
            .filter(|half| half.is_finite());
        let mut cells = [
            vec![Cell::of(Some((index + 1) as f64), |number| {
                number.to_string()
            })],
            settings(&point.point, &axes),
        ]
        .concat();
        cells.extend([
            point
                .stored
                .as_ref()
                .filter(|stored| stored.run.target.is_some())
                .map_or("", |stored| stored.run.board_label())
                .into(),
            Cell::status(&point.status),
            figure
                .filter(|_| names.len() > 1)
                .map_or("", |figure| short_name(&figure.name))
                .into(),
            Cell::quantity(
                figure.map(|figure| figure.mean),
                figure.map_or("", |figure| &figure.unit),
            ),
            Cell::of(half, |half| format!("±{}", percent(half))),
        ]);
        cells.extend(
            rails
                .iter()
                .map(|rail| Cell::quantity(energy(point, rail).map(|figure| figure.mean), "J")),
        );
        cells.extend([
            Cell::of(point.ratio, change),
            point.verdict.map(Cell::verdict).unwrap_or_default(),
            Cell::from(if ranking.best == Some(index) {
                "best"
            } else {
                ""
            })
            .toned(Tone::Good),
            point.point.run.clone().unwrap_or_default().into(),
        ]);
        cells
    };
    Table {
        header,
        rows: ranking.points.iter().enumerate().map(row).collect(),
    }
    .trimmed()
}

/// Why each point that did not pass did not.
pub(crate) fn failures(ranking: &Ranking) -> Vec<(String, String)> {
    let why = |point: &Ranked| {
        let diagnosis = point
            .stored
            .as_ref()
            .and_then(|stored| stored.run.diagnoses.first());
        diagnosis
            .map(|diagnosis| diagnosis.cause.clone())
            .or(point.point.error.clone())
    };
    ranking
        .points
        .iter()
        .filter_map(|point| Some((label(&point.point, &ranking.axes), why(point)?)))
        .collect()
}
