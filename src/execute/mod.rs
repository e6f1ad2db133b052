//! Runs a plan on this machine: check, build, pin, repeat, restore, record.

mod capture;
mod command;
mod conditions;
mod gather;
mod nearest;
mod profiler;
mod recorder;
mod repetition;
mod saved_log;
mod schedule;
mod starter;
mod suite;
mod tally;
mod test_list;
mod verdict;
mod work_folder;

pub(crate) use gather::gather;
pub(crate) use saved_log::parse_log;
pub(crate) use suite::DEATHS;

use crate::board::{self, Board};
use crate::build::{self, Build, Built};
use crate::event::{Event, Events};
use crate::plan::Plan;
use crate::process::lock::{Access, Lock};
use crate::process::{Watchdog, signals};
use crate::project::manifest::Roots;
use crate::record::{Interleaving, Machine, RunFolder, Store, Stored};
use crate::support::error::{ErrorKind, Result};
use command::Command;
use conditions::Conditions;
use recorder::Recorder;
use repetition::Repeater;
use std::cell::LazyCell;

pub(crate) struct Outcome {
    pub stored: Stored,
    /// `None` if the run passed and the board is as it was.
    pub failure: Option<ErrorKind>,
}

/// `enter` takes the board's lock: a compiler at work would spoil a benchmark's numbers.
fn build_all(
    builds: &[Build],
    roots: &Roots,
    enter: &dyn Fn(Events<'_>) -> Result<Lock>,
    waits: bool,
    events: Events<'_>,
) -> Result<Vec<Built>> {
    builds
        .iter()
        .filter(|build| build.may_start)
        .map(|build| build::ensure(build, roots, enter, waits, events))
        .collect()
}

/// The board is looked at only if there is something to build.
pub(crate) fn compile(
    builds: &[Build],
    roots: &Roots,
    board: &dyn Fn() -> Result<Board>,
    waits: bool,
    events: Events<'_>,
) -> Result<Vec<Built>> {
    build_all(
        builds,
        roots,
        &|events| board()?.lock(Access::Shared, waits, events),
        waits,
        events,
    )
}

/// Runs the plans under one pin, taking turns; there is an outcome for each.
/// An error means that no program was started. `may_ask` allows sudo's password prompt.
pub(crate) fn run(
    plans: &[Plan],
    board: &Board,
    store: &Store,
    may_ask: bool,
    events: Events<'_>,
) -> Result<Vec<Outcome>> {
    let Some(first) = plans.first() else {
        return Ok(Vec::new());
    };
    let room = store.reserve()?;
    let commands = plans
        .iter()
        .map(|plan| Command::resolve(plan, board))
        .collect::<Result<Vec<_>>>()?;
    commands
        .iter()
        .filter(|command| command.plan.builds.is_empty())
        .try_for_each(Command::check)?;
    // Declared before the conditions, so that on any way out the clocks are restored before the board is free.
    let _board_lock;
    let mut conditions = Conditions::prepare(plans, board, may_ask)?;
    let watchdog = Watchdog::start()?;
    let devices: Vec<_> = commands
        .iter()
        .map(|command| LazyCell::new(|| command.opencl_device(&watchdog)))
        .collect();
    for (command, device) in commands.iter().zip(&devices) {
        let enter = |events: Events<'_>| {
            command
                .driver_warning(device.as_ref())
                .inspect(|warning| events(Event::Warning(warning)));
            board.lock(Access::Shared, first.waits, events)
        };
        build_all(
            &command.plan.builds,
            &command.plan.roots,
            &enter,
            first.waits,
            events,
        )?;
    }

    _board_lock = board.lock(
        if first.benchmark.is_some() {
            Access::Exclusive
        } else {
            Access::Shared
        },
        first.waits,
        events,
    )?;
    let (mut recorders, mut build_locks) = (Vec::new(), Vec::new());
    for (command, device) in commands.iter().zip(&devices) {
        recorders.push(open_record(
            command,
            device.as_ref(),
            board,
            &mut build_locks,
            events,
        )?);
    }
    let warnings = conditions.pin(events)?;
    signals::check()?;

    let mut sides = Vec::new();
    for (command, mut recorder) in commands.iter().zip(recorders) {
        recorder.under(&conditions.clocks, &warnings, events);
        sides.push(Repeater::new(
            command,
            &watchdog,
            recorder,
            store,
            !conditions.sensors.is_empty(),
        )?);
    }
    let runs: Vec<String> = sides
        .iter()
        .map(|side| side.recorder.run.id.clone())
        .collect();
    let interleaving = first
        .benchmark
        .as_ref()
        .filter(|_| runs.len() > 1)
        .map(|benchmark| Interleaving {
            seed: benchmark.seed,
            runs,
        });
    sides
        .iter_mut()
        .for_each(|side| side.recorder.run.interleaving.clone_from(&interleaving));
    let stopped = schedule::repeat(
        &mut sides,
        first.benchmark.as_ref(),
        &mut conditions,
        events,
    )
    .err();
    let sides: Vec<_> = sides
        .into_iter()
        .map(|side| {
            (
                side.recorder,
                side.folder,
                side.stopped.or(stopped.clone().filter(|_| !side.is_done)),
            )
        })
        .collect();
    drop(devices);
    drop(watchdog);
    drop(room);
    let restored = conditions.restore();

    let close = |(mut recorder, folder, stopped): (
        Recorder,
        RunFolder,
        Option<crate::support::error::Error>,
    )| {
        recorder.under(
            &conditions.clocks,
            restored.as_deref().unwrap_or_default(),
            events,
        );
        let is_board_lost = stopped
            .as_ref()
            .is_some_and(|error| error.kind == ErrorKind::Board);
        let run = recorder.finish(stopped, restored.as_ref().err(), events);
        folder
            .save(&run)
            .map_err(|error| error.with_kind(ErrorKind::Failed))?;
        let failure = match signals::pending() {
            _ if restored.is_err() => Some(ErrorKind::Board),
            Some(signal) => Some(ErrorKind::Signal(signal)),
            None if is_board_lost => Some(ErrorKind::Board),
            None => run.status.failure(),
        };
        Ok(Outcome {
            stored: Stored { run, folder },
            failure,
        })
    };
    sides
        .into_iter()
        .map(close)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

/// Holds the plan's builds as they are, and records what is about to run where.
fn open_record(
    command: &Command<'_>,
    device: Option<&command::Device>,
    board: &Board,
    build_locks: &mut Vec<Lock>,
    events: Events<'_>,
) -> Result<Recorder> {
    let plan = command.plan;
    let mut recorder = Recorder::new(plan, command, events);
    for one in &plan.builds {
        let (lock, provenance) = build::hold(one, &plan.roots, plan.waits, events)?;
        build_locks.push(lock);
        recorder.built(one.is_library, provenance);
    }
    command.check()?;
    recorder.check_resumable(plan)?;
    recorder.run.inputs = work_folder::hash_inputs(plan)?;
    if let Some((driver, Err(problem))) = plan
        .launch
        .opencl
        .as_ref()
        .and_then(|opencl| opencl.driver.as_ref())
        .zip(device)
    {
        recorder.warn(
            format!(
                "the instance's OpenCL library {} does not work: {problem}",
                driver.display()
            ),
            events,
        );
    }
    let opencl = device.and_then(|device| device.clone().ok());
    recorder.run.machine.known = Some(Machine {
        opencl,
        affinity: command.cpus.clone(),
        ..board::machine::describe(&board.sysfs)
    });
    Ok(recorder)
}
