//! `history`: reads the stored runs in the order of their commits, and makes those that are missing.

mod filling;

pub(crate) use filling::{FillingSpec, fill_in};

use super::lab::Lab;
use crate::analysis::compare::Question;
use crate::analysis::history::{CommitPlaces, History, Memory, Workloads};
use crate::analysis::series::deciding;
use crate::project::instance::{Instances, UsersRepository};
use crate::record::bisection::Bisection;
use crate::record::{Run, RunFilter, Status, StoredRun};
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use crate::support::values::Variables;
use indexmap::IndexMap;
use std::path::PathBuf;

/// A step is news only if it does not show without so many of the newest runs.
const RECENT_RUNS: usize = 10;

/// Which runs a history is of, and what counts in them.
pub(crate) struct HistorySpec<'a> {
    pub filter: RunFilter,
    /// Variables that the runs must have been given.
    pub env: Variables,
    pub question: Question<'a>,
    /// How many commits of the range that it was asked for have a run. They are all news.
    pub runs_in_range: usize,
    /// For a gate, which must not pass because it could not read a run.
    pub needs_every_run: bool,
}

impl HistorySpec<'_> {
    /// The primary metrics of all the runs that `filter` admits.
    pub(crate) fn of_all(filter: RunFilter, threshold: Option<Percent>) -> Self {
        Self {
            filter,
            env: Variables::new(),
            question: Question::at(threshold),
            runs_in_range: 0,
            needs_every_run: false,
        }
    }
}

pub(crate) fn read(lab: &Lab<'_>, spec: &HistorySpec<'_>) -> Result<History> {
    lab.store.check_readable()?;
    let workloads = gather(lab, spec)?;
    let memory = Memory {
        alarms: &lab.store.alarms(),
        recent_runs: RECENT_RUNS.max(spec.runs_in_range),
    };
    let repositories = commit_places(lab, &workloads, spec.filter.program.as_deref());
    Ok(History::of(workloads, &repositories, &memory))
}

fn gather(lab: &Lab<'_>, spec: &HistorySpec<'_>) -> Result<Workloads> {
    let mut workloads = Workloads::default();
    let mut has_metric = false;
    let mut unknown_metric = None;
    // Only an unreadable run that is newer than all the others can hide the news.
    let mut newest_damage: Option<Error> = None;
    let filter = with_name_of_program(lab, spec.filter.clone());
    for found in lab.store.select(&filter) {
        let stored = match found.and_then(|(_, folder)| folder.open()) {
            Ok(stored) if belongs(&stored, spec) => stored,
            Ok(_) => continue,
            Err(damage) => {
                lab.warn(&format!("the history may lack a run: {damage}"));
                newest_damage = Some(damage);
                continue;
            }
        };
        newest_damage = None;
        if !has_metric && stored.run.status == Status::Passed {
            unknown_metric = deciding::check(&stored.run, spec.question.metric).err();
            has_metric = unknown_metric.is_none() && stored.run.headline.is_some();
        }
        workloads.add(stored, spec.question);
    }

    if let Some(damage) = newest_damage.filter(|_| spec.needs_every_run) {
        return Err(damage.help("the gate needs the newest run: make it readable, or remove it"));
    }
    if workloads.is_empty() {
        return Err(lab.store.no_such_runs());
    }
    unknown_metric.map_or(Ok(workloads), Err)
}

/// The user may have named a program by its folder, and runs have only its name.
fn with_name_of_program(lab: &Lab<'_>, mut filter: RunFilter) -> RunFilter {
    if let Some(wanted) = &filter.program
        && let Ok(program) = lab.workspace.program(Some(wanted))
    {
        filter.program = Some(program.name);
    }
    filter
}

/// A bisection's runs take turns and crowd around one commit, so they count only if a tag asks for
/// them. A run that is still being made has not failed.
fn belongs(StoredRun { run, folder }: &StoredRun, spec: &HistorySpec<'_>) -> bool {
    let is_unwanted = |tag: &String| Bisection::is_tag(tag) && !spec.filter.tags.contains(tag);
    let is_in_progress = run.status != Status::Passed && folder.check_has_ended().is_err();
    !run.tags.iter().any(is_unwanted) && !is_in_progress && has_variables(run, &spec.env)
}

fn has_variables(run: &Run, wanted: &Variables) -> bool {
    let given = |name: &String| run.request.as_ref()?.env.get(name).or(run.env.get(name));
    wanted
        .iter()
        .all(|(name, value)| given(name) == Some(value))
}

/// The order of the runs' commits in each repository of this workspace. Those that the results name
/// are not asked: a result may be someone else's, and git obeys a repository's settings.
fn commit_places(
    lab: &Lab<'_>,
    workloads: &Workloads,
    named_program: Option<&str>,
) -> Vec<CommitPlaces> {
    let commits = workloads.commits();
    if commits.len() < 2 {
        return Vec::new();
    }
    let mut programs = lab.workspace.program_names();
    programs.retain(|name| workloads.has_program(name));
    programs.extend(named_program.map(String::from));
    let programs = programs
        .iter()
        .filter_map(|name| lab.workspace.program(Some(name)).ok());
    let instances = Instances::of(lab.home()).readable();

    let mut folders = vec![lab.workspace.current_folder.clone()];
    folders.extend(programs.map(|program| program.folder));
    folders.extend(instances.into_iter().map(|instance| instance.path));

    let repositories = folders
        .iter()
        .filter_map(|folder| UsersRepository::around(folder, "").ok());
    let by_top: IndexMap<PathBuf, UsersRepository> = repositories
        .map(|found| (found.top.clone(), found))
        .collect();
    let histories = by_top
        .values()
        .filter_map(|repository| repository.ancestors_of(commits.iter().copied()).ok());
    let places = |history: Vec<String>| {
        let measured = history
            .into_iter()
            .filter(|hash| commits.contains(hash.as_str()));
        measured.zip(0..).collect()
    };
    histories.map(places).collect()
}
