//! A sweep's points with their figures, and the best of them.

mod point;
mod warnings;

pub(crate) use point::{PointFigure, RankedPoint};

use crate::analysis::compare::{DEFAULT_THRESHOLD, Verdict};
use crate::analysis::likeness::Likeness;
use crate::record::{ENV_AXIS_PREFIX, INSTANCE_AXIS, Point, Store, Sweep};
use crate::support::stats::RISK;
use crate::support::values::Variables;
use indexmap::IndexSet;
use serde::Serialize;

/// The outcome of a sweep, as `sweep --json` prints it.
#[derive(Debug, Serialize)]
pub(crate) struct Ranking {
    pub id: String,
    pub name: String,
    pub started: String,
    /// The settings on which points differ.
    pub axes: Vec<String>,
    /// In the sweep's order.
    pub points: Vec<RankedPoint>,
    /// The index of the best point, among those that have the first point's metric.
    pub best: Option<usize>,
    /// What makes points less comparable than they look.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub sweep: Sweep,
}

/// A point in an order of merit, with the figure that put it there.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placing<'a> {
    /// The point's index in the sweep.
    pub index: usize,
    pub point: &'a Point,
    pub figure: &'a PointFigure,
}

impl Ranking {
    /// Reads the runs of `sweep` from `store`.
    pub(crate) fn of(sweep: Sweep, store: &Store) -> Self {
        let mut points: Vec<RankedPoint> = sweep
            .points
            .iter()
            .map(|point| RankedPoint::load(point, sweep.metric.as_deref(), store))
            .collect();
        convert_to_first_unit(&mut points);
        compare_instances(&mut points, baseline_instance(&sweep));

        let stored = points.iter().filter_map(|point| point.stored.as_ref());
        let runs: Vec<_> = stored.map(|stored| &stored.run).collect();

        let mut ranking = Self {
            warnings: warnings::about(&runs),
            id: sweep.id.clone(),
            name: sweep.name.clone(),
            started: sweep.started.clone(),
            axes: sweep.axes().into_iter().map(String::from).collect(),
            points,
            best: None,
            sweep,
        };
        ranking.best = ranking.by_metric().first().map(|best| best.index);
        ranking
    }

    /// The points by the metric that ranks the sweep, best first.
    pub(crate) fn by_metric(&self) -> Vec<Placing<'_>> {
        self.ordered_by(|point| point.metric.as_ref())
    }

    /// The points by the energy that they took from `rail`, least first.
    pub(crate) fn by_energy(&self, rail: &str) -> Vec<Placing<'_>> {
        self.ordered_by(|point| point.energy_of(rail))
    }

    /// The names of the energy metrics, one for each power rail that any point measured.
    pub(crate) fn rails(&self) -> IndexSet<&str> {
        self.points
            .iter()
            .flat_map(|point| &point.energy)
            .map(|figure| figure.name.as_str())
            .collect()
    }

    /// The instance that the others are compared with.
    pub(crate) fn baseline(&self) -> Option<&str> {
        baseline_instance(&self.sweep)
    }

    /// Whether `next` is certainly worse than `best`, which is the best of `contenders` points.
    pub(crate) fn is_clearly_behind(
        &self,
        best: Placing<'_>,
        next: Placing<'_>,
        contenders: usize,
    ) -> bool {
        // The best of many is partly luck, so its lead must hold against that many comparisons.
        let risk = RISK / contenders.saturating_sub(1) as f64;
        let no_threshold = 0.0;
        let method = self.points[best.index].method_with(&self.points[next.index]);
        let evidence = best.figure.against(next.figure, method);
        let judgement = evidence.judge(best.figure.better, no_threshold, risk);
        judgement.verdict == Verdict::Slower
    }

    /// The points that have a figure, best first. A point is left out if its figure cannot be
    /// compared with that of the first point in the sweep that has one.
    fn ordered_by<'a>(
        &'a self,
        figure_of: impl Fn(&'a RankedPoint) -> Option<&'a PointFigure>,
    ) -> Vec<Placing<'a>> {
        let mut placings: Vec<Placing<'a>> = Vec::new();
        for (index, ranked) in self.points.iter().enumerate() {
            let Some(figure) = figure_of(ranked) else {
                continue;
            };
            if placings
                .first()
                .is_none_or(|first| figure.is_like(first.figure))
            {
                placings.push(Placing {
                    index,
                    point: &ranked.point,
                    figure,
                });
            }
        }
        placings.sort_by(|a, b| a.figure.cost().total_cmp(&b.figure.cost()));
        placings
    }
}

fn baseline_instance(sweep: &Sweep) -> Option<&str> {
    instance_of(sweep.points.first()?)
}

fn instance_of(point: &Point) -> Option<&str> {
    point.settings.get(INSTANCE_AXIS).map(String::as_str)
}

/// Converts the points' figures to the unit of the first. A program may choose its unit by the size
/// of its figure, so points need not share one.
fn convert_to_first_unit(points: &mut [RankedPoint]) {
    let mut figures = points.iter_mut().filter_map(|point| point.metric.as_mut());
    let Some(first) = figures.next() else {
        return;
    };
    for figure in figures {
        figure.convert_like(first);
    }
}

/// Judges each point against the `baseline` instance at the same settings.
fn compare_instances(points: &mut [RankedPoint], baseline: Option<&str>) {
    let share_a_group = |a: &RankedPoint, b: &RankedPoint| a.point.group() == b.point.group();
    let comparisons: usize = points
        .chunk_by(share_a_group)
        .map(|group| group.len() - 1)
        .sum();
    // All the comparisons share the risk of a false alarm.
    let risk = RISK / comparisons as f64;

    for group in points.chunk_by_mut(share_a_group) {
        if let [first, others @ ..] = group
            && instance_of(&first.point) == baseline
        {
            for point in others {
                point.judge_against(first, DEFAULT_THRESHOLD.0, risk);
            }
        }
    }
}

impl Point {
    /// Its settings other than the instance. Points with equal groups differ only in that.
    pub(crate) fn group(&self) -> Likeness<'_> {
        let settings = self.settings.iter();
        Likeness::of_settings(settings.filter(|(axis, _)| *axis != INSTANCE_AXIS))
    }

    /// Those of its settings that are variables, by the variables' own names.
    pub(crate) fn variables(&self) -> Variables {
        self.settings
            .iter()
            .filter_map(|(axis, value)| {
                Some((axis.strip_prefix(ENV_AXIS_PREFIX)?.into(), value.clone()))
            })
            .collect()
    }
}
