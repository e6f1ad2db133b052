//! Divides a workload's runs into timelines, in each of which one run follows another.
//!
//! Runs under equal conditions form a lane. Lanes that were run side by side, as on two boards, stay
//! apart. One that begins after another has ended continues it, as after a new driver.

use super::conditions::Conditions;
use super::workload::HistoryRun;
use indexmap::IndexMap;
use std::rc::Rc;

/// Some runs, each after its place among all of the workload's.
type Lane = Vec<(usize, HistoryRun)>;

/// `runs` are in order, and so are those of each timeline.
pub(super) fn timelines(runs: Vec<HistoryRun>) -> Vec<Vec<HistoryRun>> {
    let mut lanes: IndexMap<Rc<Conditions>, Lane> = IndexMap::new();
    for (place, run) in runs.into_iter().enumerate() {
        lanes
            .entry(Rc::clone(&run.conditions))
            .or_default()
            .push((place, run));
    }

    let mut joined: Vec<Lane> = Vec::new();
    for lane in lanes.into_values() {
        let continued = joined
            .iter_mut()
            .filter_map(|earlier| Some((distance(earlier, &lane)?, earlier)));
        match continued.min_by_key(|(distance, _)| *distance) {
            Some((_, earlier)) => earlier.extend(lane),
            None => joined.push(lane),
        }
    }
    let without_places = |lane: Lane| lane.into_iter().map(|(_, run)| run).collect();
    joined.into_iter().map(without_places).collect()
}

/// How poorly `later` continues `earlier`: whether its board is another, and how many conditions
/// differ. `None` if they overlap, or are the sides of one experiment.
fn distance(earlier: &Lane, later: &Lane) -> Option<(bool, usize)> {
    let ((end, last), (start, first)) = (earlier.last()?, later.first()?);
    if end > start || last.baseline.is_some() && last.baseline == first.baseline {
        return None;
    }
    let is_other_board = !last.conditions.has_same_board(&first.conditions);
    Some((
        is_other_board,
        last.conditions.changes(&first.conditions).len(),
    ))
}
