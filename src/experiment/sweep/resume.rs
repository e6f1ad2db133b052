//! `sweep --resume`: what a sweep keeps of the file's latest one.

use super::plans::Group;
use super::programs::Programs;
use crate::analysis::likeness;
use crate::analysis::ranking::{RankedPoint, Ranking};
use crate::experiment::farm::Unfetched;
use crate::experiment::lab::Lab;
use crate::plan::RunSettings;
use crate::record::{Point, Sweep};
use crate::remote::host::Ticket;
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};

/// The settings that are no axis and still change the numbers, so that a resumed sweep must keep
/// them. They are stored with the sweep, and each key also names its setting in a message.
pub(super) fn common_settings(programs: &Programs, settings: &RunSettings) -> Variables {
    let pace = settings
        .benchmark
        .as_ref()
        .map(|benchmark| (benchmark.repetitions, benchmark.cooldown, benchmark.sleep));
    let values = [
        ("program", json!(programs.sole_name())),
        ("repetitions, cooldown or sleep", json!(pace)),
        ("args", json!(settings.request.args)),
        ("cpus", json!(settings.cpus)),
        ("profile", json!(settings.profiling.is_some())),
    ];
    values
        .into_iter()
        .map(|(key, value)| (key.into(), value.to_string()))
        .collect()
}

/// The latest stored sweep of the same file. It is an error if `sweep` cannot go on from it.
pub(super) fn latest(lab: &Lab<'_>, sweep: &Sweep) -> Result<Option<Sweep>> {
    for stored in lab.store.sweeps() {
        match stored {
            Ok(earlier) if earlier.file == sweep.file => {
                check_same_settings(sweep, &earlier)?;
                return Ok(Some(earlier));
            }
            Ok(_) => {}
            Err(error) => lab.warn(&error.message),
        }
    }
    lab.note("this sweep has not run here before, so it starts from the beginning");
    Ok(None)
}

pub(super) fn check_same_settings(sweep: &Sweep, earlier: &Sweep) -> Result<()> {
    let Some(setting) = likeness::changed_sweep_setting(sweep, earlier) else {
        return Ok(());
    };
    let cause = format!(
        "the file has another {setting} than when sweep {} began",
        earlier.id
    );
    Err(Error::usage(cause).help("undo that, or start anew without --resume"))
}

/// The tickets of the jobs that `earlier` started on targets and never fetched.
pub(super) fn take_tickets(lab: &Lab<'_>, earlier: Option<&Sweep>) -> Vec<Ticket> {
    let Some(earlier) = earlier else {
        return Vec::new();
    };
    earlier
        .points
        .iter()
        .filter_map(|point| point.job.as_deref())
        .filter_map(|job| Ticket::take(lab.home(), job))
        .collect()
}

/// Pairs each ticket with the group of exactly the points that its job ran, and takes that group
/// out of `groups`. A job that matches no group is not fetched.
pub(super) fn match_tickets(
    sweep: &Sweep,
    tickets: Vec<Ticket>,
    groups: &mut Vec<Group>,
) -> Vec<Unfetched<Group>> {
    let mut unfetched = Vec::new();
    for ticket in tickets {
        // `copies` has one entry for each plan of the job, and each point has one plan.
        let plan_count = ticket.copies.len();
        let is_in_job = |index: &usize| sweep.points[*index].job.as_ref() == Some(&ticket.job);
        let is_the_job = |group: &Group| group.len() == plan_count && group.iter().all(is_in_job);
        if let Some(place) = groups.iter().position(is_the_job) {
            let task = groups.remove(place);
            unfetched.push(Unfetched { task, ticket });
        }
    }
    unfetched
}

/// Makes `sweep` the continuation of `earlier`, with its finished points and its pending jobs.
pub(super) fn take_over(lab: &Lab<'_>, sweep: &mut Sweep, earlier: Sweep, needs_turns: bool) {
    let has_one_target = earlier.targets == sweep.targets && sweep.targets.len() <= 1;
    sweep.id.clone_from(&earlier.id);
    sweep.started.clone_from(&earlier.started);

    let ranking = Ranking::of(earlier, lab.store);
    let by_settings: HashMap<_, _> = ranking
        .points
        .iter()
        .map(|ranked| (sorted_settings(&ranked.point), ranked))
        .collect();
    for group in sweep.points.chunk_by_mut(|a, b| a.group() == b.group()) {
        let counterparts: Vec<Option<&RankedPoint>> = group
            .iter()
            .map(|point| by_settings.get(&sorted_settings(point)).copied())
            .collect();
        take_over_group(group, &counterparts, has_one_target, needs_turns);
    }
}

/// A point's settings in an order that does not depend on that of the file's keys.
fn sorted_settings(point: &Point) -> BTreeMap<String, String> {
    point.settings.clone().into_iter().collect()
}

/// Copies the earlier sweep's jobs and finished runs to the points of `group`. `counterparts` has
/// each of these points as that sweep left it. The variants of a comparison must come from one
/// board, so where the next board may be another, a group that is not wholly finished runs again as
/// a whole. So does one that `needs_turns` for its verdict.
fn take_over_group(
    group: &mut [Point],
    counterparts: &[Option<&RankedPoint>],
    has_one_target: bool,
    needs_turns: bool,
) {
    let finished: Vec<&RankedPoint> = counterparts
        .iter()
        .flatten()
        .copied()
        .filter(|ranked| ranked.is_finished())
        .collect();
    let is_same_board = has_one_target && !finished.iter().copied().any(ran_on_slurm);
    let keeps_runs = finished.len() == group.len() || is_same_board && !needs_turns;

    for (point, counterpart) in group.iter_mut().zip(counterparts) {
        let Some(earlier) = counterpart else { continue };
        point.job.clone_from(&earlier.point.job);
        if keeps_runs && earlier.is_finished() {
            point.run.clone_from(&earlier.point.run);
        }
    }
}

fn ran_on_slurm(ranked: &RankedPoint) -> bool {
    let run = ranked.stored.as_ref().map(|stored| &stored.run);
    let target = run.and_then(|run| run.target.as_ref());
    target.is_some_and(|target| target.node.is_some())
}
