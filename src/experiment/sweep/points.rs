//! A sweep's points, with all that the file leaves open filled in.

use super::axes::ClockSteps;
use super::file::SweepFile;
use crate::board::BoardState;
use crate::experiment::lab::Lab;
use crate::experiment::site::Site;
use crate::experiment::{choose, relay};
use crate::project::manifest::Program;
use crate::record::{COMMAND_AXIS, ClockKind, INSTANCE_AXIS, Point};
use crate::support::error::{Error, Result};
use std::cell::LazyCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// The file's points, each with its command and instance named, so that `--resume` needs no menu
/// and follows no later choice of instance. `site` is asked for its clocks only if an axis says
/// `all`.
pub(super) fn settle(
    lab: &Lab<'_>,
    file: &SweepFile,
    program: &Program,
    site: &Site,
) -> Result<Vec<Point>> {
    let board = LazyCell::new(|| board_state(lab, site));
    let steps_of = |kind| Ok(clock_steps(board.as_ref().map_err(Error::clone)?, kind));

    let mut commands = HashMap::new();
    let mut instances = HashMap::new();
    let mut points = Vec::new();
    for mut settings in file.points(&steps_of)? {
        let command = choose_once(&mut commands, settings.get(COMMAND_AXIS), |key| {
            choose::command(lab, program, key).map_err(|error| file.locate(COMMAND_AXIS, error))
        })?;
        let instance = choose_once(&mut instances, settings.get(INSTANCE_AXIS), |name| {
            choose::instance(lab, program, name).map_err(|error| file.locate(INSTANCE_AXIS, error))
        })?;

        settings.shift_insert(0, COMMAND_AXIS.into(), command.clone());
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

/// Remembers each answer in `answers`, so that the user meets a menu once and not at each point.
fn choose_once<'a, T>(
    answers: &'a mut HashMap<Option<String>, T>,
    given: Option<&String>,
    choose: impl FnOnce(Option<&str>) -> Result<T>,
) -> Result<&'a T> {
    match answers.entry(given.cloned()) {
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
