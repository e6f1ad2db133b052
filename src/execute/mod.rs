//! Runs a plan on this machine: check, build, pin, repeat, restore, record.

mod command;
mod conditions;
mod nearest;
mod profiler;
mod recorder;
mod repetition;
mod saved_log;
mod starter;
mod suite;
mod tally;
mod test_list;
mod verdict;
mod work_folder;

pub use saved_log::parse_log;

use crate::board::{self, Board};
use crate::build::{self, Built};
use crate::error::{Exit, Result};
use crate::event::{Event, Events};
use crate::plan::{Build, Plan, Roots};
use crate::process::lock::{Access, Lock};
use crate::process::{Watchdog, signals};
use crate::record::{Run, RunFolder, Store};
use command::Command;
use conditions::Conditions;
use recorder::Recorder;

pub struct Outcome {
    pub run: Run,
    pub folder: RunFolder,
    pub exit: Exit,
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
pub fn compile(
    builds: &[Build],
    roots: &Roots,
    board: &dyn Fn() -> Result<Board>,
    waits: bool,
    events: Events<'_>,
) -> Result<Vec<Built>> {
    build_all(builds, roots, &|events| board()?.lock(Access::Shared, waits, events), waits, events)
}

/// An error means that the program was never started. `may_ask` allows sudo's password prompt.
pub fn run(plan: &Plan, board: &Board, store: &Store, may_ask: bool, events: Events<'_>) -> Result<Outcome> {
    store.check_writable()?;
    let command = Command::resolve(plan, board)?;
    if plan.builds.is_empty() {
        command.check()?;
    }
    // Declared before the conditions, so that on any way out the clocks are restored before the board is free.
    let _board_lock;
    let mut conditions = Conditions::prepare(plan, board, may_ask)?;
    let watchdog = Watchdog::start()?;
    let device = std::cell::LazyCell::new(|| command.opencl_device(&watchdog));
    let enter = |events: Events<'_>| {
        command.driver_warning(device.as_ref()).inspect(|warning| events(Event::Warning(warning)));
        board.lock(Access::Shared, plan.waits, events)
    };
    build_all(&plan.builds, &plan.roots, &enter, plan.waits, events)?;

    _board_lock =
        board.lock(if plan.benchmark.is_some() { Access::Exclusive } else { Access::Shared }, plan.waits, events)?;
    let mut recorder = Recorder::new(plan, &command, events);
    let mut build_locks = Vec::new();
    for one in &plan.builds {
        let (lock, provenance) = build::hold(one, &plan.roots, plan.waits, events)?;
        build_locks.push(lock);
        recorder.built(one, provenance);
    }
    command.check()?;
    recorder.check_resumable(plan)?;
    recorder.run.inputs = work_folder::hash_inputs(plan)?;
    if let Some((driver, Err(problem))) =
        plan.launch.opencl.as_ref().and_then(|opencl| opencl.driver.as_ref()).zip(device.as_ref())
    {
        recorder.warn(format!("the instance's OpenCL library {} does not work: {problem}", driver.display()), events);
    }
    let opencl = device.clone().and_then(std::result::Result::ok);
    recorder.run.machine.known = Some(crate::record::Machine {
        opencl,
        affinity: command.cpus.clone(),
        ..board::machine::describe(&board.sysfs)
    });
    conditions.pin(&mut recorder, events)?;
    signals::check()?;

    let folder = store.create(&mut recorder.run)?;
    let repeated = repetition::repeat(&command, &watchdog, &mut conditions, &mut recorder, &folder, events);
    drop(watchdog);
    let restored = conditions.restore(&mut recorder, events);
    let is_board_lost = repeated.as_ref().is_err_and(|error| error.exit == Exit::Board);
    let run = recorder.finish(repeated.err(), restored.as_ref().err());
    folder.save(&run).map_err(|error| error.exiting(Exit::Failed))?;
    let exit = match signals::pending() {
        _ if restored.is_err() => Exit::Board,
        Some(signal) => Exit::Signal(signal),
        None if is_board_lost => Exit::Board,
        None => run.status.exit(),
    };
    Ok(Outcome { run, folder, exit })
}
