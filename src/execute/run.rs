//! The steps of a run, and the order in which it takes and releases the board.

use super::builds;
use super::command::LocalCommand;
use super::conditions::Conditions;
use super::failed_build::record_failed_build;
use super::recorder::Recorder;
use super::schedule;
use super::subject;
use super::variant::{EndedVariant, VariantCommands, VariantRun};
use crate::board::guardian::PasswordPrompt;
use crate::board::{self, Board, Sensors};
use crate::build;
use crate::event::Events;
use crate::plan::{FinishedBuild, Plan};
use crate::process::lock::{Access, Lock};
use crate::process::{Watchdog, signals};
use crate::record::{Clocks, Interleaving, Machine, Status, Store, StoredRun};
use crate::support::error::{Error, ErrorKind, Result};

/// A plan's stored result, and how the run went.
pub(crate) struct RunOutcome {
    pub stored: StoredRun,
    /// `None` if the run passed and the board is as it was.
    pub failure: Option<ErrorKind>,
}

impl RunOutcome {
    /// Its failure, with the cause.
    pub(crate) fn error(&self) -> Option<Error> {
        Some(self.stored.run.error(self.failure?))
    }
}

/// Runs the plans, taking turns. The first plan's conditions hold for all, but each has its clocks.
///
/// An error means that no program was started, or that a result could not be saved.
pub(crate) fn run(
    plans: &[Plan],
    board: &Board,
    store: &Store,
    prompt: PasswordPrompt,
    events: Events<'_>,
) -> Result<Vec<RunOutcome>> {
    let Some(first) = plans.first() else {
        return Ok(Vec::new());
    };
    let reserved_space = store.reserve()?;
    let timing_plans: Vec<Option<Plan>> = plans.iter().map(Plan::for_kernel_timing).collect();
    let commands = resolve(plans, &timing_plans, board)?;

    // Declared before the conditions, so that on any way out the clocks are restored before the
    // board is free.
    let _board_lock;
    let sensors = Sensors::of(board);
    let benchmark = first.benchmark.as_ref();
    let mut conditions = Conditions::prepare(benchmark, plans, board, &sensors, prompt)?;
    let watchdog = Watchdog::start()?;
    for command in &commands {
        let built = builds::build_for(&command.main, board, &watchdog, first.when_busy, events);
        built.inspect_err(|error| {
            let machine = board::machine::describe(&board.sysfs);
            record_failed_build(command.main.plan, error, Some(machine), store, events);
        })?;
    }

    _board_lock = board.acquire(board_access(first), first.when_busy, events)?;
    let mut build_locks = Vec::new();
    let recorders = commands
        .iter()
        .map(|command| begin_record(&command.main, board, &watchdog, &mut build_locks, events))
        .collect::<Result<Vec<_>>>()?;
    let mut pin_warnings = conditions.pin(events)?;
    signals::check()?;

    let mut variants = Vec::new();
    for ((plan, command), mut recorder) in plans.iter().zip(&commands).zip(recorders) {
        if !conditions.suit(plan) {
            pin_warnings = conditions.switch_to(plan)?;
        }
        recorder.set_clocks(conditions.clocks_of(plan), &pin_warnings, events);
        let variant = VariantRun::new(command, &watchdog, &conditions, recorder, store);
        // By now there may have been a build, and the clocks are pinned.
        variants.push(variant.map_err(|error| error.with_kind(ErrorKind::Failed))?);
    }
    let ended = take_turns(variants, plans, &mut conditions, events);

    watchdog.dismiss();
    // Giving up the reserve makes room to save the results, even on a disk that has filled up.
    drop(reserved_space);
    let restored = conditions.restore();
    let mut outcomes = Vec::new();
    // Every result is tried, before the first that could not be saved is reported.
    for (plan, variant) in plans.iter().zip(ended) {
        outcomes.push(save(variant, conditions.clocks_of(plan), &restored, events));
    }
    outcomes.into_iter().collect()
}

/// Makes a command of each plan. Executables that need no build are checked at once, before any
/// time is spent.
fn resolve<'a>(
    plans: &'a [Plan],
    timing_plans: &'a [Option<Plan>],
    board: &'a Board,
) -> Result<Vec<VariantCommands<'a>>> {
    let mut commands = Vec::new();
    for (plan, timing_plan) in plans.iter().zip(timing_plans) {
        let resolve = |plan| LocalCommand::resolve(plan, board);
        let main = resolve(plan)?;
        if plan.builds.is_empty() {
            main.check_executable()?;
        }
        commands.push(VariantCommands {
            main,
            kernel_timing: timing_plan.as_ref().map(resolve).transpose()?,
        });
    }
    Ok(commands)
}

/// A benchmark needs the board to itself.
fn board_access(plan: &Plan) -> Access {
    if plan.benchmark.is_some() {
        Access::Exclusive
    } else {
        Access::Shared
    }
}

/// Records what is about to run where. The plan's builds stay as they are while `build_locks`
/// lives.
fn begin_record(
    command: &LocalCommand<'_>,
    board: &Board,
    watchdog: &Watchdog,
    build_locks: &mut Vec<Lock>,
    events: Events<'_>,
) -> Result<Recorder> {
    let plan = command.plan;
    let opencl = command.opencl_device(watchdog).cloned();
    let mut recorder = Recorder::for_command(command, events);

    for build in &plan.builds {
        let (lock, provenance) = build::hold(build, &plan.roots, plan.when_busy, events)?;
        build_locks.push(lock);
        if let Some(finished) = FinishedBuild::new(build, provenance) {
            recorder.add_build(finished);
        }
    }
    command.check_executable()?;
    subject::record(command, &mut recorder.run)?;
    subject::check_resumable(plan, &recorder.run)?;
    let origin = plan.read_origin();
    recorder.run.sources = origin.sources;
    recorder.kept_files = origin.files;

    let builds = recorder.run.builds();
    let doubts: Vec<String> = builds.flat_map(|build| build.warnings.clone()).collect();
    recorder.warn_all(&doubts, events);
    if let Some(warning) = command.named_driver_warning(watchdog) {
        recorder.warn(warning, events);
    }
    recorder.run.machine.known = Some(Machine {
        opencl,
        affinity: command.cpus.clone(),
        ..board::machine::describe(&board.sysfs)
    });
    Ok(recorder)
}

/// Makes all the repetitions. An error is kept in the variants that it cut short.
fn take_turns<'plan>(
    mut variants: Vec<VariantRun<'_>>,
    plans: &'plan [Plan],
    conditions: &mut Conditions<'plan>,
    events: Events<'_>,
) -> Vec<EndedVariant> {
    if let Some(benchmark) = &plans[0].benchmark
        && variants.len() > 1
    {
        record_interleaving(&mut variants, benchmark.seed);
    }

    let interruption = schedule::repeat(&mut variants, plans, conditions, events).err();
    variants
        .into_iter()
        .map(|variant| variant.end(interruption.as_ref(), events))
        .collect()
}

fn record_interleaving(variants: &mut [VariantRun<'_>], seed: u64) {
    let runs = variants
        .iter()
        .map(|variant| variant.recorder.run.id.clone())
        .collect();
    let interleaving = Interleaving { seed, runs };
    for variant in variants {
        variant.recorder.run.interleaving = Some(interleaving.clone());
    }
}

/// `restored` has the warnings from restoring the clocks, or why that failed.
fn save(
    variant: EndedVariant,
    clocks: &Clocks,
    restored: &Result<Vec<String>>,
    events: Events<'_>,
) -> Result<RunOutcome> {
    let EndedVariant {
        mut recorder,
        folder,
        error,
    } = variant;
    let warnings = restored.as_deref().unwrap_or_default();
    recorder.set_clocks(clocks, warnings, events);

    let mut run = recorder.finish(error.as_ref(), restored.as_ref().err(), events);
    let folder = folder
        .finish(&mut run)
        .map_err(|error| error.with_kind(ErrorKind::Failed))?;

    // Clocks that stay changed matter more than anything else that went wrong.
    let failure = if restored.is_err() {
        Some(ErrorKind::Board)
    } else {
        let error_kind = error.map(|error| error.kind);
        gravest_failure(signals::pending(), error_kind, &run.status)
    };
    Ok(RunOutcome {
        stored: StoredRun { run, folder },
        failure,
    })
}

/// A signal comes first, then the loss of the board, then whatever the run's status says.
fn gravest_failure(
    signal: Option<i32>,
    error_kind: Option<ErrorKind>,
    status: &Status,
) -> Option<ErrorKind> {
    match (signal, error_kind) {
        (Some(signal), _) => Some(ErrorKind::Signal(signal)),
        (None, Some(ErrorKind::Board)) => Some(ErrorKind::Board),
        (None, _) => status.failure(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_outranks_a_lost_board_which_outranks_the_status() {
        let lost = Some(ErrorKind::Board);
        let failed = &Status::Failed;
        assert_eq!(
            gravest_failure(Some(2), lost, failed),
            Some(ErrorKind::Signal(2))
        );
        assert_eq!(gravest_failure(None, lost, failed), lost);
        assert_eq!(
            gravest_failure(None, Some(ErrorKind::Usage), failed),
            Some(ErrorKind::Failed)
        );
        assert_eq!(gravest_failure(None, None, &Status::Passed), None);
    }
}
