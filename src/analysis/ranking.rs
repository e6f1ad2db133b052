//! A sweep's points with their figures, and the best of them.

use crate::analysis::compare::{self, Verdict};
use crate::record::{Better, Metric, Point, RunFolder, Status, Store, Stored, Sweep};
use crate::support::stats::RISK;
use crate::support::units;
use crate::support::values::Variables;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub(crate) struct Ranking {
    pub id: String,
    pub name: String,
    pub started: String,
    /// The settings on which points differ.
    pub axes: Vec<String>,
    pub points: Vec<Ranked>,
    /// The index of the best point, among those that have the first point's metric.
    pub best: Option<usize>,
    #[serde(skip)]
    pub sweep: Sweep,
}

#[derive(Debug, Serialize)]
pub(crate) struct Ranked {
    #[serde(flatten)]
    pub point: Point,
    /// The run's, or `error` or `missing`.
    pub status: Status,
    pub metric: Option<Figure>,
    /// For each power rail, per repetition.
    pub energy: Vec<Figure>,
    /// Against the first instance at the same settings.
    pub ratio: Option<f64>,
    pub verdict: Option<Verdict>,
    #[serde(skip)]
    pub stored: Option<Stored>,
    /// The names that could have ranked it, if the one that was asked for cannot.
    #[serde(skip)]
    pub choices: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Figure {
    pub name: String,
    pub unit: String,
    pub better: Better,
    pub mean: f64,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// Each counted repetition's mean.
    pub means: Vec<f64>,
}

impl Figure {
    fn of(metric: &Metric) -> Option<Self> {
        let (
            series,
            Metric {
                name,
                unit,
                mean,
                ci_low,
                ci_high,
                ..
            },
        ) = (metric.series()?, metric);
        Some(Self {
            name: name.clone(),
            unit: unit.clone(),
            better: series.better,
            mean: (*mean)?,
            ci_low: *ci_low,
            ci_high: *ci_high,
            means: series.values,
        })
    }

    fn convert_like(&mut self, model: &Self) {
        if let Some(factor) =
            units::factor(&self.unit, &model.unit).filter(|_| self.name == model.name)
        {
            let numbers = [&mut self.mean]
                .into_iter()
                .chain(&mut self.ci_low)
                .chain(&mut self.ci_high)
                .chain(&mut self.means);
            numbers.for_each(|number| *number *= factor);
            self.unit.clone_from(&model.unit);
        }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.name, &self.unit, self.better) == (&other.name, &other.unit, other.better)
    }

    /// Lower is better.
    pub(crate) fn cost(&self) -> f64 {
        if self.better == Better::Lower {
            self.mean
        } else {
            -self.mean
        }
    }
}

impl Ranked {
    fn new(point: &Point, wanted: Option<&str>, store: &Store) -> Self {
        let folder = point
            .run
            .as_ref()
            .filter(|id| crate::support::text::is_plain_name(id))
            .map(|id| RunFolder(store.folder.join(id)));
        let mut stored = folder.and_then(|folder| folder.open().ok());
        let status = stored.as_ref().map_or_else(
            || {
                Status::Other(
                    if point.error.is_some() {
                        "error"
                    } else {
                        "missing"
                    }
                    .into(),
                )
            },
            |stored| stored.run.status.clone(),
        );
        let metrics = || {
            stored
                .iter()
                .filter(|_| status == Status::Passed)
                .flat_map(|stored| &stored.run.metrics)
        };
        let is_wanted = |metric: &&Metric| {
            wanted.map_or(metric.primary, |name| {
                metric.name == name || metric.short_name() == name
            })
        };
        let metric = metrics().filter(is_wanted).find_map(Figure::of);
        let energy = metrics()
            .filter(|metric| metric.name.starts_with("energy/"))
            .filter_map(Figure::of)
            .collect();
        let choices = metrics()
            .filter(|one| metric.is_none() && one.kernel.is_none())
            .map(|one| one.short_name().into())
            .take(20)
            .collect();
        // Thousands of points, each with its kernels' samples, would not fit a board's memory.
        stored
            .iter_mut()
            .for_each(|stored| stored.run.metrics.retain(|metric| metric.primary));
        Self {
            point: point.clone(),
            status,
            metric,
            energy,
            ratio: None,
            verdict: None,
            stored,
            choices,
        }
    }

    /// Whether there is nothing to resume.
    pub(crate) fn is_finished(&self) -> bool {
        self.stored
            .as_ref()
            .is_some_and(|stored| !stored.run.repetitions.is_empty())
            && !matches!(self.status, Status::Interrupted | Status::Throttled)
            && self.has_ended()
    }

    /// A killed run is `incomplete`, and so is one whose program stopped early; only the second has a diagnosis.
    fn has_ended(&self) -> bool {
        self.status != Status::Incomplete
            || self
                .stored
                .as_ref()
                .is_some_and(|stored| !stored.run.diagnoses.is_empty())
    }
}

impl Point {
    /// Points that differ only in their instance share this.
    pub(crate) fn group(&self) -> Vec<(&String, &String)> {
        self.settings
            .iter()
            .filter(|(axis, _)| *axis != "instance")
            .collect()
    }

    pub(crate) fn variables(&self) -> Variables {
        self.settings
            .iter()
            .filter_map(|(axis, value)| {
                Some((axis.strip_prefix(crate::record::ENV)?.into(), value.clone()))
            })
            .collect()
    }
}

impl Ranking {
    pub(crate) fn of(sweep: Sweep, store: &Store) -> Self {
        let mut points: Vec<Ranked> = sweep
            .points
            .iter()
            .map(|point| Ranked::new(point, sweep.metric.as_deref(), store))
            .collect();
        let model = points.iter().find_map(|point| point.metric.clone());
        points
            .iter_mut()
            .filter_map(|point| point.metric.as_mut())
            .zip(model.iter().cycle())
            .for_each(|(figure, model)| figure.convert_like(model));
        let pairs = points
            .chunk_by(|a, b| a.point.group() == b.point.group())
            .map(|group| group.len() - 1)
            .sum::<usize>();
        let baseline = sweep
            .points
            .first()
            .and_then(|point| point.settings.get("instance"));
        for group in points.chunk_by_mut(|a, b| a.point.group() == b.point.group()) {
            let Some(first) = group[0]
                .metric
                .clone()
                .filter(|_| group[0].point.settings.get("instance") == baseline)
            else {
                continue;
            };
            for point in &mut group[1..] {
                let Some(figure) = point
                    .metric
                    .as_ref()
                    .filter(|figure| figure.is_like(&first))
                else {
                    continue;
                };
                let judged = compare::judge(
                    &first.means,
                    &figure.means,
                    first.better,
                    compare::THRESHOLD.0,
                    RISK / pairs as f64,
                );
                (point.ratio, point.verdict) = (judged.ratio, Some(judged.verdict));
            }
        }
        let axes = sweep.axes().into_iter().map(Into::into).collect();
        let mut ranking = Self {
            id: sweep.id.clone(),
            name: sweep.name.clone(),
            started: sweep.started.clone(),
            axes,
            points,
            best: None,
            sweep,
        };
        ranking.best = ranking
            .order(|point| point.metric.as_ref())
            .first()
            .map(|(index, _)| *index);
        ranking
    }

    /// The points whose figure is like the first one's, best first.
    pub(crate) fn order<'a>(
        &'a self,
        figure: impl Fn(&'a Ranked) -> Option<&'a Figure>,
    ) -> Vec<(usize, &'a Figure)> {
        let mut figures: Vec<_> = self
            .points
            .iter()
            .enumerate()
            .filter_map(|(index, point)| Some((index, figure(point)?)))
            .collect();
        if let Some(&(_, model)) = figures.first() {
            figures.retain(|(_, figure)| figure.is_like(model));
        }
        figures.sort_by(|a, b| a.1.cost().total_cmp(&b.1.cost()));
        figures
    }

    /// What makes points less comparable than they look.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let runs = || {
            self.points
                .iter()
                .filter_map(|point| Some(&point.stored.as_ref()?.run))
        };
        let (mut builds, mut warnings) =
            (std::collections::HashMap::new(), indexmap::IndexSet::new());
        for (run, instance) in runs().filter_map(|run| Some((run, run.instance.known.as_ref()?))) {
            let (build, name) = (&instance.provenance, &instance.name);
            // A prebuilt instance's fingerprint covers the one executable.
            let executable = run
                .argv
                .first()
                .filter(|_| instance.kind == "prebuilt")
                .and_then(|path| path.rsplit('/').next());
            if *builds
                .entry((name, Vec::from_iter(&build.options), executable))
                .or_insert(&build.fingerprint)
                != &build.fingerprint
            {
                warnings.insert(format!("the instance {name} changed between its points"));
            }
        }
        let kinds: indexmap::IndexSet<_> = runs()
            .filter_map(|run| run.machine.known.as_ref())
            .map(|one| (&one.board, &one.cpu, one.cores, &one.kernel))
            .collect();
        warnings.extend((kinds.len() > 1).then(|| {
            format!(
                "the points ran on {} kinds of board or Linux kernel",
                kinds.len()
            )
        }));
        let unpinned = runs()
            .filter(|run| {
                run.mode == "benchmark" && run.clocks.state == crate::record::ClockState::Unpinned
            })
            .count();
        warnings.extend((unpinned > 0).then(|| {
            format!(
                "{} ran with unpinned clocks",
                crate::support::text::count(unpinned, "point")
            )
        }));
        warnings.into_iter().collect()
    }

    pub(crate) fn rails(&self) -> indexmap::IndexSet<&str> {
        self.points
            .iter()
            .flat_map(|point| &point.energy)
            .map(|figure| figure.name.as_str())
            .collect()
    }
}
