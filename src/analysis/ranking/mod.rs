//! A sweep's points with their figures, and the best of them.

mod point;
mod warnings;

pub(crate) use point::{PointFigure, RankedPoint};

use crate::analysis::compare::{Comparison, Question, Verdict};
use crate::analysis::likeness::Likeness;
use crate::record::{
    COMMAND_AXIS, ENV_AXIS_PREFIX, PROGRAM_AXIS, Point, REVISION_AXIS, Status, Store, Sweep,
};
use crate::support::stats::RISK;
use crate::support::values::Variables;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use std::collections::HashMap;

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
    /// The index of the best point, among those that have the first point's metric. `None` if they
    /// are of several workloads.
    pub best: Option<usize>,
    /// The gravest of its comparisons' verdicts.
    pub verdict: Option<Verdict>,
    /// Whether a point is wrong, is slower than its baseline, has new failures, or broke off.
    pub regression: bool,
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
        let question = Question {
            threshold: sweep.threshold,
            metric: sweep.metric.as_deref(),
            comparisons: sweep.comparisons(),
        };
        let mut points = Vec::new();
        for (group, has_baseline) in sweep.groups() {
            points.extend(RankedPoint::load_group(
                group,
                has_baseline,
                question,
                store,
            ));
        }
        convert_to_first_unit(&mut points);
        check_outputs(&mut points, &sweep);
        let is_wrong = points.iter().any(|point| point.outputs.is_wrong());

        let stored = points.iter().filter_map(|point| point.stored.as_ref());
        let runs: Vec<_> = stored.map(|stored| &stored.run).collect();
        let comparisons = || points.iter().filter_map(|point| point.comparison.as_ref());

        let mut warnings = warnings::about(&runs, comparisons());
        let of_outputs = points.iter().flat_map(|point| {
            point
                .outputs
                .warnings
                .iter()
                .chain(&point.outputs.unchecked)
        });
        warnings.extend(of_outputs.cloned().collect::<IndexSet<_>>());
        let verdicts = comparisons().map(|comparison| comparison.verdict);

        let mut ranking = Self {
            warnings,
            id: sweep.id.clone(),
            name: sweep.name.clone(),
            started: sweep.started.clone(),
            axes: sweep.axes().into_iter().map(String::from).collect(),
            verdict: verdicts.chain(is_wrong.then_some(Verdict::Wrong)).max(),
            regression: is_wrong || comparisons().any(|comparison| comparison.regression),
            points,
            best: None,
            sweep,
        };
        // Scripts from before there were revisions ask for the best of instances and variables alike.
        let has_revisions = ranking.axes.iter().any(|axis| axis == REVISION_AXIS);
        if let [only] = &ranking.rank(|point| point.metric.as_ref(), has_revisions)[..] {
            ranking.best = ranking.best_of(only);
        }
        ranking
    }

    /// These may be of several workloads, whose outputs nothing has compared yet.
    fn best_of(&self, placings: &[Placing<'_>]) -> Option<usize> {
        let mut indexes = placings.iter().map(|placing| placing.index);
        let wanted = self.points[indexes.clone().min()?].kept_outputs()?;
        indexes.find(|index| {
            let outputs = self.points[*index].kept_outputs();
            outputs.is_some_and(|outputs| !outputs.against(&wanted).is_wrong())
        })
    }

    /// Each point that was compared with a baseline.
    pub(crate) fn comparisons(&self) -> impl Iterator<Item = (&Point, &Comparison)> {
        self.points
            .iter()
            .filter_map(|ranked| Some((&ranked.point, ranked.comparison.as_ref()?)))
    }

    /// For each workload: its points that have a figure, best first.
    pub(crate) fn by_workload<'a>(
        &'a self,
        figure_of: impl Fn(&'a RankedPoint) -> Option<&'a PointFigure>,
    ) -> Vec<Vec<Placing<'a>>> {
        self.rank(figure_of, self.sweep.comparisons() > 0)
    }

    fn rank<'a>(
        &'a self,
        figure_of: impl Fn(&'a RankedPoint) -> Option<&'a PointFigure>,
        is_comparing: bool,
    ) -> Vec<Vec<Placing<'a>>> {
        let mut workloads: IndexMap<_, Vec<Placing<'a>>> = IndexMap::new();
        for placing in self.placings(figure_of) {
            let workload = self
                .sweep
                .workload_of(&self.points[placing.index], is_comparing);
            workloads.entry(workload).or_default().push(placing);
        }

        let in_order = |placings: Vec<Placing<'a>>| {
            let mut placings = like_the_first(placings);
            placings.sort_by(|a, b| a.figure.cost().total_cmp(&b.figure.cost()));
            placings
        };
        workloads.into_values().map(in_order).collect()
    }

    /// The points that one chart can show, in the sweep's order.
    pub(crate) fn to_plot<'a>(
        &'a self,
        figure_of: impl Fn(&'a RankedPoint) -> Option<&'a PointFigure>,
    ) -> Vec<Vec<Placing<'a>>> {
        let placings: Vec<Placing<'a>> = self.placings(figure_of).collect();
        let programs = placings.chunk_by(|a, b| a.point.program() == b.point.program());
        programs
            .map(|of_program| like_the_first(of_program.into()))
            .collect()
    }

    /// The names of the energy metrics, one for each power rail that any point measured.
    pub(crate) fn rails(&self) -> IndexSet<&str> {
        self.points
            .iter()
            .flat_map(|point| &point.energy)
            .map(|figure| figure.name.as_str())
            .collect()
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

    /// A point with a wrong output has none.
    fn placings<'a>(
        &'a self,
        figure_of: impl Fn(&'a RankedPoint) -> Option<&'a PointFigure>,
    ) -> impl Iterator<Item = Placing<'a>> {
        self.points
            .iter()
            .enumerate()
            .filter(|(_, ranked)| !ranked.outputs.is_wrong())
            .filter_map(move |(index, ranked)| {
                Some(Placing {
                    index,
                    point: &ranked.point,
                    figure: figure_of(ranked)?,
                })
            })
    }
}

/// Checks each point's outputs against those of the first point of its workload that passed.
fn check_outputs(points: &mut [RankedPoint], sweep: &Sweep) {
    let is_comparing = sweep.comparisons() > 0;
    let mut references = HashMap::new();
    for point in points {
        let Some(own) = point.kept_outputs() else {
            continue;
        };
        let workload = sweep.workload_of(point, is_comparing);
        if point.status == Status::Passed {
            references
                .entry(workload.clone())
                .or_insert_with(|| own.clone());
        }
        point.outputs = own.against(references.get(&workload).unwrap_or(&own));
        if point.outputs.is_wrong() {
            point.verdict = Some(Verdict::Wrong);
        }
    }
}

/// Leaves out the figures that cannot be compared with the first.
fn like_the_first(mut placings: Vec<Placing<'_>>) -> Vec<Placing<'_>> {
    if let Some(first) = placings.first().copied() {
        placings.retain(|placing| placing.figure.is_like(first.figure));
    }
    placings
}

/// Converts the points' figures to the unit of the first. A program may choose its unit by the size
/// of its figure, so points need not share one.
fn convert_to_first_unit(points: &mut [RankedPoint]) {
    for of_program in points.chunk_by_mut(|a, b| a.point.program() == b.point.program()) {
        let mut figures = of_program
            .iter_mut()
            .filter_map(|point| point.metric.as_mut());
        if let Some(first) = figures.next() {
            figures.for_each(|figure| figure.convert_like(first));
        }
    }
}

impl Sweep {
    /// How many points are compared with a baseline. They share the risk of a false alarm.
    pub(crate) fn comparisons(&self) -> usize {
        let compared = self.groups().filter(|(_, has_baseline)| *has_baseline);
        compared.map(|(group, _)| group.len() - 1).sum()
    }

    /// The points that take turns, and whether the first of them is a baseline: whether it has the
    /// instance and the revision of its program's first point. An exclusion may have taken that away.
    fn groups(&self) -> impl Iterator<Item = (&[Point], bool)> {
        let mut baselines = HashMap::new();
        self.points
            .chunk_by(|a, b| a.group() == b.group())
            .map(move |group| {
                let first = &group[0];
                let baseline = baselines
                    .entry(first.program())
                    .or_insert_with(|| first.side());
                (group, *baseline == first.side())
            })
    }

    /// What the points that do the same work have in common: some settings, and a test.
    fn workload_of(
        &self,
        ranked: &RankedPoint,
        is_comparing: bool,
    ) -> (Vec<(String, String)>, Option<String>) {
        let mut settings = ranked.point.settings.clone();
        settings.retain(|axis, _| self.chooses_work(axis, is_comparing));
        let test = ranked.test.clone().filter(|_| !is_comparing);
        (Vec::from_iter(settings), test)
    }

    /// Whether points that differ on `axis` do other work. Where sides are compared, a variable is
    /// taken to choose the benchmarks that they are compared on.
    fn chooses_work(&self, axis: &str, is_comparing: bool) -> bool {
        match axis.strip_prefix(ENV_AXIS_PREFIX) {
            Some(variable) => is_comparing || self.workload.iter().any(|name| name == variable),
            None => [PROGRAM_AXIS, COMMAND_AXIS].contains(&axis),
        }
    }
}

impl Point {
    /// Its settings other than the instance and the revision.
    pub(crate) fn group(&self) -> Likeness<'_> {
        Likeness::of_settings(
            self.settings
                .iter()
                .filter(|(axis, _)| !Point::takes_turns_on(axis)),
        )
    }

    fn side(&self) -> Likeness<'_> {
        Likeness::of_settings(
            self.settings
                .iter()
                .filter(|(axis, _)| Point::takes_turns_on(axis)),
        )
    }

    /// `None` in a sweep of one program.
    fn program(&self) -> Option<&String> {
        self.settings.get(PROGRAM_AXIS)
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
