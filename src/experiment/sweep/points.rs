//! A sweep's points, with all that the file leaves open filled in.

use super::axes::ClockSteps;
use super::file::SweepFile;
use super::programs::Programs;
use crate::board::BoardState;
use crate::experiment::lab::Lab;
use crate::experiment::site::Site;
use crate::experiment::{choose, relay};
use crate::project::manifest::Program;
use crate::record::{COMMAND_AXIS, ClockKind, INSTANCE_AXIS, PROGRAM_AXIS, Point};
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use indexmap::IndexSet;
use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// The file's points, each with its command and instance named, so that `--resume` needs no menu
/// and follows no later choice of instance. `site` is asked for its clocks only if an axis says
/// `all`.
pub(super) fn settle(
    lab: &Lab<'_>,
    file: &SweepFile,
    programs: &Programs,
    site: &Site,
) -> Result<Vec<Point>> {
    let board = LazyCell::new(|| board_state(lab, site));
    let steps_of = |kind| Ok(clock_steps(board.as_ref().map_err(Error::clone)?, kind));

    let mut commands = HashMap::new();
    let mut instances = HashMap::new();
    let mut points = Vec::new();
    for mut settings in share_out(lab, programs, file.points(&steps_of)?) {
        let program = programs.at(&settings);
        let command = choose_once(&mut commands, program, settings.get(COMMAND_AXIS), |key| {
            choose::command(lab, program, key).map_err(|error| file.locate(COMMAND_AXIS, error))
        })?;
        let instance = choose_once(
            &mut instances,
            program,
            settings.get(INSTANCE_AXIS),
            |name| {
                choose::instance(lab, program, name)
                    .map_err(|error| file.locate(INSTANCE_AXIS, error))
            },
        )?;

        let spelt_program = settings.shift_remove(PROGRAM_AXIS);
        settings.shift_insert(0, COMMAND_AXIS.into(), command.clone());
        if let Some(spelt) = spelt_program.filter(|_| programs.are_several()) {
            settings.shift_insert(0, PROGRAM_AXIS.into(), spelt);
        }
        if let Some(instance) = instance {
            settings.insert(INSTANCE_AXIS.into(), instance.name.clone());
        }
        points.push(Point {
            settings,
            ..Point::default()
        });
    }
    Ok(points)
}

/// Leaves each program the commands, variables and instances that are its own. One that has none of
/// an axis's values goes without that axis.
fn share_out(lab: &Lab<'_>, programs: &Programs, combinations: Vec<Variables>) -> Vec<Variables> {
    if !programs.are_several() {
        return combinations;
    }
    let mut shared: IndexSet<Vec<(&String, &String)>> = IndexSet::new();
    for of_program in combinations.chunk_by(|a, b| a.get(PROGRAM_AXIS) == b.get(PROGRAM_AXIS)) {
        let program = programs.at(&of_program[0]);
        let mut own: HashSet<(&String, &String)> = of_program.iter().flatten().collect();
        own.retain(|(axis, value)| !programs.is_for_others(lab, program, (axis, value)));
        let own_axes: HashSet<&String> = own.iter().map(|(axis, _)| *axis).collect();

        for settings in of_program {
            let kept: Vec<_> = settings
                .iter()
                .filter(|(axis, _)| own_axes.contains(axis))
                .collect();
            if kept.iter().all(|setting| own.contains(setting)) {
                shared.insert(kept);
            }
        }
    }
    let owned = |settings: Vec<(&String, &String)>| {
        settings
            .into_iter()
            .map(|(axis, value)| (axis.clone(), value.clone()))
            .collect()
    };
    shared.into_iter().map(owned).collect()
}

/// Remembers each answer in `answers`, so that the user meets a menu once and not at each point.
fn choose_once<'a, T>(
    answers: &'a mut HashMap<(PathBuf, Option<String>), T>,
    program: &Program,
    given: Option<&String>,
    choose: impl FnOnce(Option<&str>) -> Result<T>,
) -> Result<&'a T> {
    match answers.entry((program.folder.clone(), given.cloned())) {
        Entry::Occupied(known) => Ok(known.into_mut()),
        Entry::Vacant(slot) => Ok(slot.insert(choose(given.map(String::as_str))?)),
    }
}

fn board_state(lab: &Lab<'_>, site: &Site) -> Result<BoardState> {
    match site {
        Site::Local => Ok(BoardState::of(&lab.board()?)),
        Site::Remote(remote) => relay::ask(lab, remote, &["clocks", "show"]),
    }
}

/// The clocks of this kind that have a table of steps, and not a continuous range.
fn clock_steps(board: &BoardState, kind: ClockKind) -> Vec<ClockSteps> {
    board
        .domains
        .iter()
        .filter(|clock| clock.kind == kind && !clock.continuous)
        .map(|clock| ClockSteps {
            name: clock.name.clone(),
            steps_hz: clock.steps_hz.clone(),
        })
        .collect()
}
