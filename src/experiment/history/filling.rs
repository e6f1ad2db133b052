//! `history --revs`: benchmarks the commits of a range that have no run yet.

use crate::execute::RunOutcome;
use crate::experiment::lab::{ExperimentEvent, Lab};
use crate::experiment::range::RangeSpec;
use crate::experiment::site::Site;
use crate::experiment::spec::RunSpec;
use crate::experiment::variants::{Experiment, PlacedRevision};
use crate::plan::Plan;
use crate::process::signals;
use crate::record::bisection::Bisection;
use crate::record::{Run, RunFilter, Status, abbreviate, flag_name};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use std::collections::HashSet;

/// A stored run will do whatever it had for these. Its target is looked at by itself.
const FREE_FLAGS: [&str; 4] = ["--repetitions", "--precision", "--budget", "--target"];

/// What to benchmark, and at which commits.
pub(crate) struct FillingSpec {
    pub run: RunSpec,
    pub range: RangeSpec,
    /// Only every so many commits, counted back from the newest.
    pub every: usize,
}

/// What was benchmarked.
pub(crate) struct Filled {
    /// A name or a folder.
    pub program: Option<String>,
    pub command: Option<String>,
    /// With those that were there already.
    pub runs: usize,
    /// Whether the range's last commit was passed over.
    pub lacks_newest: bool,
}

/// A commit that does not build or run is passed over, unless all are.
pub(crate) fn fill_in(lab: &Lab<'_>, spec: FillingSpec) -> Result<Filled> {
    let experiment = Experiment::resolve(lab, spec.run)?;
    let versioned = experiment.versioned(lab);
    let repository = versioned.repository()?;
    let (_, commits) = spec
        .range
        .resolve(versioned, &repository, &lab.workspace.current_folder)?;
    lab.store.check_writable()?;
    let site = Site::open(lab, experiment.targets.only(lab)?)?;
    signals::catch()?;

    let mut wanted: Vec<&String> = commits.iter().rev().step_by(spec.every).collect();
    wanted.reverse();
    let measured = measured_commits(lab, &site, &experiment)?;
    let (done, missing): (Vec<&String>, Vec<&String>) = wanted
        .into_iter()
        .partition(|commit| measured.contains(*commit));
    if !done.is_empty() {
        lab.note(&format!(
            "already measured: {}",
            text::count(done.len(), "commit")
        ));
    }

    let mut faults = Vec::new();
    let mut lacks_newest = false;
    for (commit, number) in missing.iter().zip(1..) {
        signals::check()?;
        lab.emit(ExperimentEvent::CommitStarted {
            facts: &repository.facts_of(commit)?,
            number,
            count: missing.len(),
        });
        if let Err(error) = benchmark(lab, &site, &experiment, commit) {
            signals::check()?;
            if !is_own_fault(&error) {
                return Err(error);
            }
            lab.warn(&format!(
                "{} is passed over: {}",
                abbreviate(commit),
                text::gist(&error.message)
            ));
            faults.push(error);
            lacks_newest |= commits.last() == Some(*commit);
        }
    }

    let runs_made = missing.len() - faults.len();
    if runs_made == 0
        && done.is_empty()
        && let Some(last) = faults.pop()
    {
        return Err(last);
    }
    let command = experiment.command();
    Ok(Filled {
        program: command.map(|(program, _)| lab.workspace.program_argument(program)),
        command: command.map(|(_, key)| key.into()),
        runs: done.len() + runs_made,
        lacks_newest,
    })
}

fn benchmark(lab: &Lab<'_>, site: &Site, experiment: &Experiment, commit: &str) -> Result<()> {
    let mut checkouts = Vec::new();
    let revision = experiment
        .versioned(lab)
        .check_out(lab, &[commit], &mut checkouts)?
        .remove(0);
    let placed = PlacedRevision {
        revision,
        builds_in: None,
    };
    let plan = experiment.plan_at(lab, site, placed, &experiment.settings)?;
    let outcomes = site.execute(lab, &[plan])?;
    outcomes
        .iter()
        .find_map(RunOutcome::error)
        .map_or(Ok(()), Err)
}

/// The board's fault, the disk's or a signal would meet the next commit too.
fn is_own_fault(error: &Error) -> bool {
    matches!(
        error.kind,
        ErrorKind::Build | ErrorKind::Usage | ErrorKind::Failed
    ) && !error.is_disk_full
}

/// The commits that have a run such as `experiment` would make.
fn measured_commits(
    lab: &Lab<'_>,
    site: &Site,
    experiment: &Experiment,
) -> Result<HashSet<String>> {
    let model = experiment.plans(lab, site)?.remove(0);
    let filter = RunFilter {
        program: experiment
            .command()
            .map(|(program, _)| program.name.clone()),
        command: experiment.command().map(|(_, key)| key.into()),
        instance: experiment.instance_name().map(String::from),
        tags: experiment.settings.tags.clone(),
        targets: Vec::from_iter(site.remote().map(|remote| remote.target.name.clone())),
        ..RunFilter::default()
    };
    let machine = site.local_machine(lab)?;

    let passed = lab.store.select(&filter).flatten().filter(|(entry, _)| {
        let is_from_here = machine.as_ref().is_none_or(|here| {
            entry
                .machine
                .known
                .as_ref()
                .is_some_and(|there| there.is_same_as(here))
        });
        entry.status == Status::Passed
            && is_from_here
            && !entry.tags.iter().any(|tag| Bisection::is_tag(tag))
    });
    let alike = passed
        .filter_map(|(_, folder)| folder.load().ok())
        .filter(|run| was_asked_as(run, &model));
    let clean_commit = |run: Run| {
        run.commit()
            .filter(|commit| !commit.is_edited)
            .map(|commit| commit.hash.to_owned())
    };
    Ok(alike.filter_map(clean_commit).collect())
}

fn was_asked_as(run: &Run, model: &Plan) -> bool {
    let shaping_flags = |flags: &[String]| -> Vec<String> {
        let shaping = flags
            .iter()
            .filter(|flag| !FREE_FLAGS.contains(&flag_name(flag)));
        shaping.cloned().collect()
    };
    run.request.as_ref().is_some_and(|request| {
        request.env == model.request.env
            && request.args.is_empty()
            && shaping_flags(&request.flags) == shaping_flags(&model.flags())
            && run.variant.clone().unwrap_or_default().build_options()
                == model.variant.clone().unwrap_or_default().build_options()
    })
}
