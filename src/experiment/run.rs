//! The experiments behind `run` and `benchmark`: one run, or variants that take turns.

use super::lab::Lab;
use super::shards::{self, ShardedRun};
use super::site::Site;
use super::spec::{Continuation, RunSpec};
use super::variants::Experiment;
use crate::analysis::compare::{Comparison, Question};
use crate::execute::RunOutcome;
use crate::support::error::Result;
use crate::support::units::Percent;
use std::path::PathBuf;

/// What came of `run`.
pub(crate) enum RunResult {
    Whole(CompletedRuns),
    Sharded(Box<ShardedRun>),
}

/// The runs that one site made of an experiment.
pub(crate) struct CompletedRuns {
    /// One for each variant, the baseline's first.
    pub outcomes: Vec<RunOutcome>,
    /// `None` for command lines and revisions, which leave nothing there.
    pub program_folder: Option<PathBuf>,
    /// Whether the runs hold all that CK's dvdt-prof recorded.
    pub has_dvdt_details: bool,
}

/// What came of `benchmark`.
pub(crate) struct BenchmarkResult {
    pub runs: CompletedRuns,
    /// Each variant but the first against the first, or why they cannot be compared.
    pub comparisons: Vec<Result<Comparison>>,
}

/// How `benchmark` shows and judges its runs.
#[derive(Clone, Copy)]
pub(crate) struct BenchmarkOptions {
    pub is_output_live: bool,
    pub threshold: Option<Percent>,
}

/// Starts the command once. A suite is split into shards if `shard_count` is given, or if there
/// are several targets to share it.
pub(crate) fn run(lab: &Lab<'_>, spec: RunSpec, shard_count: Option<usize>) -> Result<RunResult> {
    let is_part_of_suite = spec.settings.selection.shard.is_some()
        || matches!(spec.continuation, Some(Continuation::Resume(_)));
    let experiment = Experiment::resolve(lab, spec)?;
    let targets = experiment.targets.all(lab)?;

    let is_spread_over_targets = targets.len() > 1 && !is_part_of_suite;
    if shard_count.is_some() || is_spread_over_targets {
        let sites = Site::open_all(lab, targets)?;
        let sharded = shards::run(lab, &experiment, &sites, shard_count)?;
        return Ok(RunResult::Sharded(Box::new(sharded)));
    }
    lab.make_output_live();
    run_on_one_site(lab, &experiment).map(RunResult::Whole)
}

/// Repeats the command at pinned clocks. Variants take turns, and are then compared.
pub(crate) fn benchmark(
    lab: &Lab<'_>,
    spec: RunSpec,
    options: BenchmarkOptions,
) -> Result<BenchmarkResult> {
    if options.is_output_live {
        lab.make_output_live();
    }
    let experiment = Experiment::resolve(lab, spec)?;
    let runs = run_on_one_site(lab, &experiment)?;
    let baseline = &runs.outcomes[0].stored;
    let question = Question::at(options.threshold);
    let compare = |candidate: &RunOutcome| Comparison::of(baseline, &candidate.stored, question);
    let comparisons = runs.outcomes[1..].iter().map(compare).collect();
    Ok(BenchmarkResult { runs, comparisons })
}

fn run_on_one_site(lab: &Lab<'_>, experiment: &Experiment) -> Result<CompletedRuns> {
    let site = Site::open(lab, experiment.targets.only(lab)?)?;
    experiment.set_up(lab)?;
    let plans = experiment.plans(lab, &site)?;
    let outcomes = site.execute(lab, &plans)?;

    let profiling = experiment.settings.profiling.as_ref();
    Ok(CompletedRuns {
        outcomes,
        program_folder: experiment.program_folder(),
        has_dvdt_details: profiling.is_some_and(|profiling| profiling.details),
    })
}
