//! One point of a sweep, with the figures of its run.

use crate::analysis::compare::{
    Comparison, Evidence, Method, MetricChange, MetricKind, Question, Verdict,
};
use crate::analysis::outputs::{KeptOutputs, OutputChanges};
use crate::analysis::series::{ENERGY_PREFIX, Observations, Series};
use crate::plan::adapter::naming::{TestMatching, short_metric_name};
use crate::record::{
    Better, Code, Diagnosis, Metric, Point, RunFolder, Status, Store, StoredRun, Variant,
};
use crate::support::error::{Error, Result};
use crate::support::{text, units};
use serde::Serialize;

/// How many metrics are offered in place of one that a run does not have.
const MAX_CHOICES: usize = 20;

/// A point of a sweep, and how its run went.
#[derive(Debug, Serialize)]
pub(crate) struct RankedPoint {
    #[serde(flatten)]
    pub point: Point,
    /// The run's status; without a run, `error` or `missing`.
    pub status: Status,
    /// The figure that ranks the point.
    pub metric: Option<PointFigure>,
    /// The energy of a repetition, with a figure for each power rail.
    pub energy: Vec<PointFigure>,
    /// Its figure over that of its baseline: the first instance and revision at the same settings.
    pub ratio: Option<f64>,
    /// The gravest verdict on its deciding metrics.
    pub verdict: Option<Verdict>,
    /// All that `compare` says of it and its baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// Against the first point of its workload.
    #[serde(flatten)]
    pub outputs: OutputChanges,
    /// Why there is none, although both have a run.
    #[serde(skip)]
    pub comparison_error: Option<Error>,
    /// The test whose metric ranks it, as the work's name.
    #[serde(skip)]
    pub(super) test: Option<String>,
    /// The run, with only its primary metrics.
    #[serde(skip)]
    pub stored: Option<StoredRun>,
    /// The metrics that could have ranked it, if the one that was asked for cannot.
    #[serde(skip)]
    pub choices: Vec<String>,
}

/// What one metric came to at one point.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct PointFigure {
    pub name: String,
    pub unit: String,
    pub better: Better,
    pub mean: f64,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// Each counted repetition's mean.
    pub means: Vec<f64>,
    /// The indexes of those repetitions.
    #[serde(skip)]
    repetitions: Vec<usize>,
    #[serde(skip)]
    test: Option<String>,
}

impl RankedPoint {
    /// Reads the runs of points that took turns, and compares them with the first if that is a baseline.
    pub(super) fn load_group(
        group: &[Point],
        has_baseline: bool,
        question: Question<'_>,
        store: &Store,
    ) -> Vec<Self> {
        let load = |point| Self::load(point, question.metric, store);
        let mut points: Vec<Self> = group.iter().map(load).collect();
        if let [baseline, candidates @ ..] = &mut points[..]
            && has_baseline
        {
            for candidate in candidates {
                candidate.compare_with(baseline, question);
            }
        }
        // Thousands of points, each with its kernels' samples, would not fit a board's memory.
        for stored in points.iter_mut().filter_map(|point| point.stored.as_mut()) {
            stored.run.metrics.retain(|metric| metric.primary);
        }
        points
    }

    /// Reads the point's run. The point is ranked by the metric `wanted` or, if none is named, by
    /// its first primary metric.
    fn load(point: &Point, wanted: Option<&str>, store: &Store) -> Self {
        let mut point = point.clone();
        let stored = open_run(&point, store).unwrap_or_else(|error| {
            point.error = Some(error.message);
            None
        });
        let status = status_of(&point, stored.as_ref());

        let metrics = match &stored {
            Some(stored) if status == Status::Passed => stored.run.metrics.as_slice(),
            _ => &[],
        };
        let metric = ranking_figure(metrics, wanted);
        let energy = energy_figures(metrics);
        let choices = match metric {
            Some(_) => Vec::new(),
            None => metric_names(metrics),
        };

        let test = match stored
            .as_ref()
            .map(|stored| TestMatching::between(&stored.run, &stored.run))
        {
            Some(TestMatching::SoleTests { a, .. }) => Some(a.into()),
            _ => metric.as_ref().and_then(|figure| figure.test.clone()),
        };
        Self {
            point,
            status,
            metric,
            energy,
            ratio: None,
            verdict: None,
            comparison: None,
            outputs: OutputChanges::default(),
            comparison_error: None,
            test,
            stored,
            choices,
        }
    }

    /// Whether its run came to an end, passing or not, so that a resumed sweep need not repeat it.
    pub(crate) fn is_finished(&self) -> bool {
        let Some(StoredRun { run, .. }) = &self.stored else {
            return false;
        };
        // Such a run was ended by armbench's own trouble, as by a full disk.
        let was_cut_short = |diagnosis: &Diagnosis| diagnosis.code == Code::CannotRun;
        if run.repetitions.is_empty() || run.diagnoses.iter().any(was_cut_short) {
            return false;
        }

        match self.status {
            Status::Interrupted | Status::Throttled => false,
            // A run that was killed is incomplete, and so is one whose program stopped early.
            // Only the second has a diagnosis.
            Status::Incomplete => !run.diagnoses.is_empty(),
            _ => true,
        }
    }

    pub(super) fn kept_outputs(&self) -> Option<KeptOutputs> {
        let stored = self.stored.as_ref()?;
        Some(KeptOutputs::of(&stored.run, &stored.folder))
    }

    pub(crate) fn energy_of(&self, rail: &str) -> Option<&PointFigure> {
        self.energy.iter().find(|figure| figure.name == rail)
    }

    /// Points of one group took turns, and are judged in pairs.
    pub(super) fn method_with(&self, other: &Self) -> Method {
        match (&self.stored, &other.stored) {
            (Some(own), Some(others)) => Method::for_runs(&own.run, &others.run),
            _ => Method::Unpaired,
        }
    }

    fn compare_with(&mut self, baseline: &Self, question: Question<'_>) {
        let (Some(own), Some(baselines)) = (&self.stored, &baseline.stored) else {
            return;
        };
        match Comparison::of(baselines, own, question) {
            Ok(mut comparison) => {
                let axes = self.point.settings.keys().filter(|axis| {
                    self.point.settings.get(*axis) != baseline.point.settings.get(*axis)
                });
                let axes: Vec<&String> = axes.collect();
                [comparison.a.label, comparison.b.label] =
                    [&baseline.point, &self.point].map(|point| side_label(point, &axes));
                self.comparison = Some(comparison);
            }
            Err(error) => self.comparison_error = Some(error),
        }
        if self.metric.is_some() && baseline.metric.is_some() {
            self.ratio = self.own_change().and_then(|change| change.ratio);
            self.verdict = self
                .comparison
                .as_ref()
                .map(|comparison| comparison.verdict);
        }
    }

    /// The change of the metric that ranks it.
    pub(crate) fn own_change(&self) -> Option<&MetricChange> {
        let figure = self.metric.as_ref()?;
        let mut changes = self.comparison.as_ref()?.changes(MetricKind::Primary);
        changes.find(|change| change.name == figure.name && change.test == figure.test)
    }
}

/// A point's values on the `axes` that tell it from the other side.
fn side_label(point: &Point, axes: &[&String]) -> String {
    let values: Vec<&str> = axes
        .iter()
        .filter_map(|axis| point.settings.get(*axis))
        .map(String::as_str)
        .collect();
    let variant = Variant {
        label: values.join(Variant::LABEL_SEPARATOR),
        ..Variant::default()
    };
    variant.title()
}

/// `None` if the point has no run, or that has been removed.
fn open_run(point: &Point, store: &Store) -> Result<Option<StoredRun>> {
    // A sweep's file from elsewhere must not lead out of the results folder.
    let id = point.run.as_ref().filter(|id| text::is_plain_name(id));
    let folder = id.map(|id| RunFolder::new(store.folder.join(id)));
    let stored = folder.filter(RunFolder::may_have_result);
    stored.map(RunFolder::open).transpose()
}

fn status_of(point: &Point, stored: Option<&StoredRun>) -> Status {
    match stored {
        Some(stored) => stored.run.status.clone(),
        None if point.error.is_some() => Status::Other("error".into()),
        None => Status::Other("missing".into()),
    }
}

fn ranking_figure(metrics: &[Metric], wanted: Option<&str>) -> Option<PointFigure> {
    let is_wanted = |metric: &&Metric| match wanted {
        Some(name) => metric.name == name || short_metric_name(&metric.name) == name,
        None => metric.primary,
    };
    metrics.iter().filter(is_wanted).find_map(PointFigure::of)
}

fn energy_figures(metrics: &[Metric]) -> Vec<PointFigure> {
    metrics
        .iter()
        .filter(|metric| metric.name.starts_with(ENERGY_PREFIX))
        .filter_map(PointFigure::of)
        .collect()
}

fn metric_names(metrics: &[Metric]) -> Vec<String> {
    metrics
        .iter()
        .filter(|metric| metric.kernel.is_none())
        .map(|metric| short_metric_name(&metric.name).into())
        .take(MAX_CHOICES)
        .collect()
}

impl PointFigure {
    fn of(metric: &Metric) -> Option<Self> {
        let series = Series::of_metric(metric)?;
        Some(Self {
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            better: series.better,
            mean: metric.mean?,
            ci_low: metric.ci_low,
            ci_high: metric.ci_high,
            means: series.values,
            repetitions: series.repetitions,
            test: metric.test.clone(),
        })
    }

    /// What a verdict on `candidate` against this figure rests on.
    pub(super) fn against<'a>(&'a self, candidate: &'a Self, method: Method) -> Evidence<'a> {
        let [a, b] = [self, candidate].map(|figure| Observations {
            repetitions: &figure.repetitions,
            values: &figure.means,
        });
        Evidence::of(a, b, method)
    }

    /// Takes the unit of `model`, if that is the same metric.
    pub(super) fn convert_like(&mut self, model: &Self) {
        if self.name != model.name {
            return;
        }
        let Some(factor) = units::factor(&self.unit, &model.unit) else {
            return;
        };

        self.mean *= factor;
        self.ci_low = self.ci_low.map(|low| low * factor);
        self.ci_high = self.ci_high.map(|high| high * factor);
        for mean in &mut self.means {
            *mean *= factor;
        }
        self.unit.clone_from(&model.unit);
    }

    /// Whether the two can be compared as they are.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.name == other.name && self.unit == other.unit && self.better == other.better
    }

    /// The mean, with the sign that makes lower better.
    pub(super) fn cost(&self) -> f64 {
        match self.better {
            Better::Lower => self.mean,
            Better::Higher => -self.mean,
        }
    }
}
