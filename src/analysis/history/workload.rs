//! Sorts runs by what they measured, and keeps of each only what a history needs.

use super::conditions::Conditions;
use crate::analysis::compare::{DEFAULT_THRESHOLD, Question, own_threshold};
use crate::analysis::outputs::KeptOutputs;
use crate::analysis::series::{Series, deciding};
use crate::plan::adapter::naming::TestMatching;
use crate::record::setting_name::{COMMAND, OPTION_PREFIX};
use crate::record::{Better, Commit, MetricName, Run, RunFolder, Status, StoredRun};
use crate::support::{stats, text, units};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// The runs that measured one thing, wherever and whenever.
#[derive(Default)]
pub(crate) struct Workload {
    pub(super) runs: Vec<HistoryRun>,
    pub(super) metrics: Vec<FollowedMetric>,
    /// The indexes of the metrics with each test and name. Several differ in unit or direction.
    namesakes: HashMap<MetricName, Vec<usize>>,
    /// The runs share these, since there may be many thousands.
    conditions: IndexSet<Rc<Conditions>>,
}

/// What tells one workload from another.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct WorkloadName {
    pub program: Option<String>,
    pub command: Option<String>,
    /// The program and its command or a command line, then all that the user added.
    pub title: String,
}

/// What a history keeps of a run.
#[derive(Debug)]
pub(crate) struct HistoryRun {
    pub id: String,
    pub started: String,
    pub status: Status,
    pub build_failed: bool,
    pub misses_expected_output: bool,
    /// Those that are checked against an earlier run's.
    pub(super) outputs: Option<Box<KeptOutputs>>,
    pub conditions: Rc<Conditions>,
    pub folder: RunFolder,
    pub revision: Option<String>,
    pub is_edited: bool,
    pub subject: Option<String>,
    /// The id of the first of the runs that it took turns with.
    pub(super) baseline: Option<String>,
    pub(super) committed: Option<String>,
    /// Each after the index of its metric.
    pub(super) figures: Vec<(usize, Figure)>,
}

/// What one run gave for one metric.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Figure {
    pub mean: f64,
    /// `None` for a single repetition.
    pub standard_error: Option<f64>,
}

/// A metric or kernel that is followed through the runs. The newest run names it.
#[derive(Debug, Clone)]
pub(crate) struct FollowedMetric {
    pub name: MetricName,
    pub unit: String,
    pub better: Better,
    /// The smallest step that counts, as a fraction.
    pub threshold: f64,
}

/// The workloads of some runs.
#[derive(Default)]
pub(crate) struct Workloads(pub(super) IndexMap<WorkloadName, Workload>);

impl Workloads {
    /// Runs must come oldest first.
    pub(crate) fn add(&mut self, stored: StoredRun, question: Question<'_>) {
        let workload = self.0.entry(WorkloadName::of(&stored.run)).or_default();
        workload.add(stored, question);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has_program(&self, program: &str) -> bool {
        self.0
            .keys()
            .any(|name| name.program.as_deref() == Some(program))
    }

    pub(crate) fn commits(&self) -> IndexSet<&str> {
        let runs = self.0.values().flat_map(|workload| &workload.runs);
        runs.filter_map(|run| run.revision.as_deref()).collect()
    }
}

impl WorkloadName {
    pub(crate) fn of(run: &Run) -> Self {
        let mut words = Vec::new();
        match (run.setting(COMMAND), &run.program) {
            (Some(line), _) => words.push(line.to_owned()),
            (None, Some(program)) => words.push(program.clone()),
            (None, None) => words.push(format!("{} log", run.format.as_deref().unwrap_or("a"))),
        }
        words.extend(run.command.clone());

        let settings = run.variant.iter().flat_map(|variant| &variant.settings);
        let options = settings.filter(|(name, _)| name.starts_with(OPTION_PREFIX));
        let variables = run.request.iter().flat_map(|request| &request.env);
        let given: BTreeMap<_, _> = variables.chain(options).collect();
        words.extend(
            given
                .iter()
                .map(|(name, value)| format!("{name}={}", text::quote(value))),
        );

        if let Some(request) = &run.request {
            words.extend(request.shard.iter().map(|shard| format!("shard {shard}")));
            words.extend(request.args.iter().map(|word| text::quote(word)));
        }
        Self {
            program: run.program.clone(),
            command: run.command.clone(),
            title: words.join(" "),
        }
    }
}

impl Workload {
    fn add(&mut self, StoredRun { run, folder }: StoredRun, question: Question<'_>) {
        let figures = match run.status {
            Status::Passed => self.figures_of(&run, question),
            _ => Vec::new(),
        };
        let (index, _) = self.conditions.insert_full(Rc::new(Conditions::of(&run)));
        let facts = run.source().map(|source| &source.commit);
        self.runs.push(HistoryRun {
            misses_expected_output: run.misses_expected_output(),
            outputs: KeptOutputs::of(&run, &folder).only_ruled().map(Box::new),
            revision: run.commit().map(|commit| commit.hash.into()),
            is_edited: run.commit().is_some_and(|commit| commit.is_edited),
            subject: facts.map(|facts| facts.subject.clone()),
            committed: facts.map(|facts| facts.date.clone()),
            conditions: Rc::clone(&self.conditions[index]),
            baseline: run
                .interleaving
                .and_then(|turns| turns.runs.into_iter().next()),
            id: run.id,
            started: run.started,
            status: run.status,
            build_failed: run.build_failed,
            folder,
            figures,
        });
    }

    fn figures_of(&mut self, run: &Run, question: Question<'_>) -> Vec<(usize, Figure)> {
        let with_thresholds = run.thresholds.keys().map(String::as_str);
        let also_followed = with_thresholds
            .chain(run.chosen_metric())
            .filter(|_| question.metric.is_none());
        let has_sole_test = TestMatching::between(run, run) != TestMatching::ByName;

        let mut figures = IndexMap::new();
        for series in deciding::series_with(run, question.metric, also_followed) {
            let identity = MetricName {
                test: series.test.filter(|_| !has_sole_test).map(String::from),
                name: series.name.into(),
            };
            let (index, factor) =
                self.place_of(identity, &series, |index| !figures.contains_key(&index));
            let own = own_threshold(&run.thresholds, series.name);
            let asked = question.threshold.map(|percent| percent.0);
            let metric = &mut self.metrics[index];
            metric.threshold = asked.or(own).unwrap_or(DEFAULT_THRESHOLD.0);
            metric.name.test = series.test.map(String::from);
            figures.extend(Figure::of(&series, factor).map(|figure| (index, figure)));
        }
        figures.into_iter().collect()
    }

    /// The index of the metric that `series` continues, and the factor that converts it to its unit.
    fn place_of(
        &mut self,
        identity: MetricName,
        series: &Series<'_>,
        is_free: impl Fn(usize) -> bool,
    ) -> (usize, f64) {
        let namesakes = self.namesakes.entry(identity.clone()).or_default();
        let continued = namesakes.iter().find_map(|&index| {
            let metric = &self.metrics[index];
            let factor = units::factor(series.unit, &metric.unit)?;
            (metric.better == series.better && is_free(index)).then_some((index, factor))
        });
        continued.unwrap_or_else(|| {
            namesakes.push(self.metrics.len());
            self.metrics.push(FollowedMetric {
                name: identity,
                unit: series.unit.into(),
                better: series.better,
                threshold: DEFAULT_THRESHOLD.0,
            });
            (self.metrics.len() - 1, 1.0)
        })
    }
}

impl Figure {
    fn of(series: &Series<'_>, factor: f64) -> Option<Self> {
        let count = series.values.len() as f64;
        let deviation = stats::deviation(&series.values);
        Some(Self {
            mean: Some(factor * series.mean()?).filter(|mean| mean.is_finite())?,
            standard_error: deviation.map(|deviation| factor * deviation / count.sqrt()),
        })
    }
}

impl HistoryRun {
    pub(crate) fn commit(&self) -> Option<Commit<'_>> {
        Some(Commit {
            hash: self.revision.as_deref()?,
            is_edited: self.is_edited,
        })
    }
}
