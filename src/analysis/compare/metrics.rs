//! Pairs two runs' metrics and kernels, and judges each pair.

use super::judge::{Verdict, judge, repetitions_needed};
use crate::analysis::series::Series;
use crate::record::{Better, Metric, PROFILER, Run};
use crate::support::stats::{self, RISK};
use crate::support::{text, units};
use indexmap::IndexMap;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Primary,
    Kernel,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Presence {
    Both,
    Appeared,
    Vanished,
}

#[derive(Debug, Serialize)]
pub(crate) struct Row {
    pub test: Option<String>,
    pub name: String,
    pub kind: Kind,
    pub presence: Presence,
    /// A's, to which B's figures are converted.
    pub unit: String,
    pub better: Better,
    pub a: Option<Figure>,
    pub b: Option<Figure>,
    /// B over A.
    pub ratio: Option<f64>,
    pub ratio_low: Option<f64>,
    pub ratio_high: Option<f64>,
    pub confidence: f64,
    pub verdict: Verdict,
    /// For a kernel: its part of the change in all kernels' time, unless that change may be noise.
    pub explains: Option<f64>,
    /// For an inconclusive primary metric: about how many more of each would settle it.
    pub more_repetitions: Option<usize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Figure {
    pub mean: f64,
    pub repetitions: usize,
    pub dispatches: Option<f64>,
}

impl Row {
    /// B minus A, where what is missing took no time.
    pub(crate) fn change(&self) -> f64 {
        let mean = |side: &Option<Figure>| side.as_ref().map_or(0.0, |figure| figure.mean);
        mean(&self.b) - mean(&self.a)
    }
}

type Pair<'a> = [Option<Series<'a>>; 2];

pub(crate) fn rows(a: &Run, b: &Run, threshold: f64, warnings: &mut Vec<String>) -> Vec<Row> {
    // A graph's test is named after its executable, whose path differs between versions.
    let only_graph = |run: &Run| {
        let mut tests = run
            .metrics
            .iter()
            .filter_map(|metric| metric.test.as_deref());
        let only = tests.next().filter(|first| {
            tests.all(|test| test == *first)
                && run
                    .format
                    .as_deref()
                    .is_some_and(|format| format.starts_with("armcl"))
        });
        only.map(|test| test.rsplit('/').next().unwrap_or(test).to_owned())
    };
    let graphs = only_graph(a).zip(only_graph(b));
    let by_test = graphs.is_none();
    warnings.extend(
        graphs
            .filter(|(a, b)| a != b)
            .map(|(a, b)| format!("the tests differ: {a}, then {b}")),
    );
    let plain = |is_primary: bool| {
        let wanted = |metric: &&Metric| metric.kernel.is_none() && metric.primary == is_primary;
        pair(
            [a, b].map(|run| {
                run.metrics
                    .iter()
                    .filter(wanted)
                    .filter_map(Metric::series)
                    .collect()
            }),
            by_test,
        )
    };
    let (primary, mut others) = (plain(true), plain(false));
    others.retain(|pair| pair.iter().all(Option::is_some));
    let mut rows = judge_all(&primary, Kind::Primary, threshold);
    for (presence, side) in [
        (Presence::Vanished, "second"),
        (Presence::Appeared, "first"),
    ] {
        let missing = rows.iter().filter(|row| row.presence == presence).count();
        warnings.extend((missing > 0).then(|| {
            format!(
                "the {side} run has no figure for {}",
                text::count(missing, "primary metric")
            )
        }));
    }
    let instruments = [a, b].map(Run::kernel_instruments);
    match instruments[0]
        .iter()
        .find(|instrument| instruments[1].contains(*instrument))
    {
        Some(shared) => {
            let mut pairs = pair([a, b].map(|run| run.kernel_series(shared)), by_test);
            let untimed: indexmap::IndexSet<&str> = [a, b]
                .into_iter()
                .flat_map(Run::untimed_kernels)
                .filter(|_| *shared == PROFILER)
                .collect();
            pairs.retain(|pair| {
                pair.iter()
                    .flatten()
                    .all(|series| !untimed.contains(series.name))
            });
            rows.extend(kernels(&pairs, threshold, untimed.is_empty()));
            warnings.extend((!untimed.is_empty()).then(|| {
                format!(
                    "not compared, because some of their dispatches were not timed: {}",
                    Vec::from_iter(untimed).join(", ")
                )
            }));
        }
        None if instruments.iter().all(|of_run| of_run.is_empty()) => {}
        None => warnings.push(
            "kernels are not compared, because no one instrument timed them in both runs".into(),
        ),
    }
    rows.extend(judge_all(&others, Kind::Other, threshold));
    rows
}

/// B's values come out in A's unit. Metrics with one name pair up in order.
fn pair([of_a, of_b]: [Vec<Series<'_>>; 2], by_test: bool) -> Vec<Pair<'_>> {
    let mut pairs: Vec<Pair<'_>> = Vec::new();
    let mut open: HashMap<_, Vec<usize>> = HashMap::new();
    let test_of_b = of_b.iter().find_map(|b| b.test);
    for mut a in of_a {
        if !by_test {
            a.test = a.test.and(test_of_b.or(a.test));
        }
        open.entry((a.test.filter(|_| by_test), a.name))
            .or_default()
            .push(pairs.len());
        pairs.push([Some(a), None]);
    }
    for mut b in of_b {
        let candidates = open
            .entry((b.test.filter(|_| by_test), b.name))
            .or_default();
        let fitting = candidates.iter().enumerate().find_map(|(place, index)| {
            let a = pairs[*index][0].as_ref().filter(|a| a.better == b.better)?;
            Some((place, a.unit, units::factor(b.unit, a.unit)?))
        });
        match fitting {
            Some((place, unit, factor)) => {
                b.values.iter_mut().for_each(|value| *value *= factor);
                pairs[candidates.remove(place)][1] = Some(Series { unit, ..b });
            }
            None => pairs.push([None, Some(b)]),
        }
    }
    pairs
}

/// The rows of one kind share the risk of a false alarm, so their number costs the other kinds nothing.
fn judge_all(pairs: &[Pair<'_>], kind: Kind, threshold: f64) -> Vec<Row> {
    let risk = RISK
        / pairs
            .iter()
            .filter(|pair| pair.iter().all(Option::is_some))
            .count()
            .max(1) as f64;
    let row = |[a, b]: &Pair<'_>| {
        let (named, [of_a, of_b]) = (
            b.as_ref().or(a.as_ref())?,
            [a, b].map(|side| side.as_ref().map_or(&[][..], |side| &side.values)),
        );
        let judged = judge(of_a, of_b, named.better, threshold, risk);
        let is_open = kind == Kind::Primary && judged.verdict == Verdict::Inconclusive;
        let figure = |side: &Series<'_>| {
            Some(Figure {
                mean: side.mean()?,
                repetitions: side.values.len(),
                dispatches: side.dispatches,
            })
        };
        Some(Row {
            test: named.test.map(Into::into),
            name: named.name.into(),
            kind,
            presence: match (a, b) {
                (None, _) => Presence::Appeared,
                (_, None) => Presence::Vanished,
                _ => Presence::Both,
            },
            unit: named.unit.into(),
            better: named.better,
            a: a.as_ref().and_then(figure),
            b: b.as_ref().and_then(figure),
            ratio: judged.ratio,
            ratio_low: judged.interval.map(|(low, _)| low),
            ratio_high: judged.interval.map(|(_, high)| high),
            confidence: 1.0 - risk,
            verdict: judged.verdict,
            explains: None,
            more_repetitions: is_open
                .then(|| repetitions_needed(of_a, of_b, threshold, risk))
                .flatten()
                .map(|needed| needed - of_a.len().min(of_b.len())),
        })
    };
    pairs.iter().filter_map(row).collect()
}

/// A part of the whole change can be given only if `are_all`.
fn kernels(pairs: &[Pair<'_>], threshold: f64, are_all: bool) -> Vec<Row> {
    // A kernel that only B has is still in B's unit.
    let unit = pairs
        .iter()
        .flatten()
        .flatten()
        .next()
        .map_or("", |first| first.unit);
    let mut pairs = pairs.to_vec();
    for series in pairs.iter_mut().flatten().flatten() {
        if let Some(factor) = units::factor(series.unit, unit) {
            series.values.iter_mut().for_each(|value| *value *= factor);
            series.unit = unit;
        }
    }
    let mut rows = judge_all(&pairs, Kind::Kernel, threshold);
    let total = |side: usize| {
        let mut by_test: IndexMap<Option<&str>, Vec<f64>> = IndexMap::new();
        for series in pairs.iter().filter_map(|pair| pair[side].as_ref()) {
            let sums = by_test
                .entry(series.test)
                .or_insert_with(|| vec![0.0; series.values.len()]);
            sums.iter_mut()
                .zip(&series.values)
                .for_each(|(sum, value)| *sum += value);
        }
        by_test
            .into_values()
            .reduce(|sums, more| {
                sums.iter()
                    .zip(more)
                    .map(|(sum, value)| sum + value)
                    .collect()
            })
            .unwrap_or_default()
    };
    let (of_a, of_b) = (total(0), total(1));
    let is_real = match judge(&of_a, &of_b, Better::Lower, 0.0, RISK).interval {
        Some((low, high)) => low > 1.0 || high < 1.0,
        None => stats::mean(&of_a) != stats::mean(&of_b),
    };
    let net: f64 = rows.iter().map(Row::change).sum();
    for row in &mut rows {
        row.explains =
            Some(row.change() / net).filter(|part| are_all && is_real && part.is_finite());
    }
    rows.sort_by(|a, b| b.change().abs().total_cmp(&a.change().abs()));
    rows
}
