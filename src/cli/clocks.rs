//! `clocks show`, `pin` and `restore`.

use super::args::{ClocksAction, Frequencies, TargetArgs};
use super::site::Site;
use super::{Context, choose, output};
use crate::board::frequency::{megahertz, show as show_hz};
use crate::board::guardian::{Guardian, Journal, Request, Rights};
use crate::board::{Board, ClockRequest, Domain, Sensors, Session, describe_cpus, thermal};
use crate::error::{Error, Exit, Result};
use crate::process::lock::Access;
use crate::process::signals;
use crate::remote::{Address, Target};
use serde_json::json;

pub fn dispatch(context: &Context, action: Option<ClocksAction>, target: &TargetArgs) -> Result<Exit> {
    if let Some(target) = target.only_target(context)? {
        return on_target(context, action.unwrap_or(ClocksAction::Show), target);
    }
    let board = context.board()?;
    match action.unwrap_or(ClocksAction::Show) {
        ClocksAction::Show => show(context, &board),
        ClocksAction::Pin { no_wait, frequencies } => pin(context, &board, frequencies, !no_wait),
        ClocksAction::Restore { no_wait } => restore(context, &board, !no_wait),
    }
}

fn on_target(context: &Context, action: ClocksAction, target: Target) -> Result<Exit> {
    if matches!(action, ClocksAction::Pin { .. }) && matches!(target.url, Address::Slurm { .. }) {
        return Err(Error::usage("a pin would outlast its Slurm job, and stay on a node that others use")
            .help("`benchmark` pins for its own job"));
    }
    let (verb, no_wait, flags) = match action {
        ClocksAction::Show => ("show", false, Vec::new()),
        ClocksAction::Restore { no_wait } => ("restore", no_wait, Vec::new()),
        ClocksAction::Pin { no_wait, frequencies: asked } => (
            "pin",
            no_wait,
            ClockRequest { cpu: asked.cpu_freq, gpu: asked.gpu_freq, memory: asked.mem_freq, required: false }
                .flags()
                .collect(),
        ),
    };
    let words = [Some("clocks"), Some(verb), no_wait.then_some("--no-wait"), context.json.then_some("--json")];
    let words = words.into_iter().flatten().map(Into::into).chain(flags).collect();
    let on_target = format!("armbench clocks restore --target {}", crate::text::quote(&target.name));
    let (exit, stdout) = super::target::relay(context, &Site::open(context, Some(target))?, words)?;
    output::text(&if context.json { stdout } else { stdout.replace("armbench clocks restore", &on_target) })
        .map(|()| exit)
}

/// The journals that may hold something: the one for this user's own rights, and root's.
pub fn journals(board: &Board) -> Vec<(Rights, Option<Journal>)> {
    let mut rights = vec![Rights::Own, Rights::Raised];
    rights.dedup_by_key(|rights| rights.journal_folder(board));
    let read = |rights: Rights| (rights, Journal::read(&rights.journal_folder(board)).ok());
    rights
        .into_iter()
        .map(read)
        .filter(|(_, journal)| journal.as_ref().is_none_or(|journal| !journal.is_empty()))
        .collect()
}

fn show(context: &Context, board: &Board) -> Result<Exit> {
    let journals: Vec<Journal> = journals(board).into_iter().filter_map(|(_, journal)| journal).collect();
    let held_at = |domain: &Domain| {
        journals
            .iter()
            .flat_map(|journal| &journal.held)
            .find(|entry| entry.folder == domain.folder)
            .map(|entry| entry.pinned_hz)
    };
    let is_active = |domain: &Domain| {
        journals.iter().flat_map(|journal| &journal.active).any(|entry| entry.folder == domain.folder)
    };
    let sensors = Sensors::of(board);
    let temperatures: Vec<(&String, f64)> =
        sensors.zones.iter().filter_map(|zone| Some((&zone.name, zone.celsius()?))).collect();
    let cooling: Vec<(String, u64)> =
        thermal::coolers(&board.sysfs).into_iter().map(|cooler| (cooler.name.clone(), cooler.state())).collect();
    let entry = |domain: &Domain| {
        json!({
            "name": domain.name, "kind": domain.kind, "folder": domain.folder.to_string_lossy(), "cpus": domain.cpus, "online": domain.online,
            "governor": domain.governor(), "current_hz": domain.current(), "min_hz": domain.limits().map(|limits| limits.0),
            "max_hz": domain.limits().map(|limits| limits.1), "steps_hz": domain.steps, "continuous": domain.is_continuous,
            "locked_boost_steps_hz": domain.locked_boost_steps, "held_hz": held_at(domain), "pinned_by_a_run": is_active(domain), "obstacle": domain.obstacle,
        })
    };
    let value = json!({
        "domains": board.domains.iter().map(entry).collect::<Vec<_>>(),
        "temperatures": temperatures.iter().map(|(name, celsius)| json!({ "name": name, "celsius": celsius })).collect::<Vec<_>>(),
        "cooling": cooling.iter().map(|(name, state)| json!({ "name": name, "state": state })).collect::<Vec<_>>(),
        "alarms": sensors.raised_alarms(), "power_rails": sensors.rail_names(), "sysfs": board.sysfs.stand_in().map(|folder| folder.to_string_lossy()),
    });
    let row = |domain: &Domain| {
        let kind = format!("{} {}", domain.kind.word(), describe_cpus(&domain.cpus));
        let limits = domain
            .limits()
            .filter(|_| domain.online)
            .map(|(min, max)| format!("{}-{}", megahertz(min), megahertz(max)));
        let now = if domain.online { domain.current().map(megahertz) } else { Some("offline".into()) };
        let known = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
        vec![domain.name.clone(), kind, known(domain.governor()), known(now), known(limits), steps(domain)]
    };
    let names = |wanted: &dyn Fn(&Domain) -> bool| {
        board
            .domains
            .iter()
            .filter(|domain| wanted(domain))
            .map(|domain| domain.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    context.answer(&value, || {
        let domains = match board.domains.is_empty() {
            true => "No clock was found: this machine shows neither cpufreq nor a known GPU.".into(),
            false => output::table(
                &["Domain", "Kind", "Governor", ">Now", ">Limits", "Steps (MHz)"],
                board.domains.iter().map(row),
            ),
        };
        let facts = [
            (
                "Temperatures",
                temperatures
                    .iter()
                    .map(|(name, celsius)| format!("{name} {celsius:.1} C"))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            (
                "Cooling",
                cooling
                    .iter()
                    .filter(|(_, state)| *state > 0)
                    .map(|(name, state)| format!("{name} at state {state}"))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            ("Firmware flags", sensors.raised_alarms().into_iter().collect::<Vec<_>>().join(", ")),
            ("Power rails", sensors.rail_names().join(", ")),
            (
                "Cannot be pinned",
                board
                    .domains
                    .iter()
                    .filter_map(|domain| Some(format!("{}: {}", domain.name, domain.obstacle.as_ref()?)))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            ("Held by `clocks pin`", names(&|domain| held_at(domain).is_some())),
            (
                "Pinned by a run",
                Some(names(&is_active))
                    .filter(|names| !names.is_empty())
                    .map(|names| names + " (if it was killed: `armbench clocks restore`)")
                    .unwrap_or_default(),
            ),
            ("ARMBENCH_SYSFS", board.sysfs.stand_in().map(|folder| folder.display().to_string()).unwrap_or_default()),
        ];
        format!(
            "{domains}\n\n{}",
            output::table(
                &[],
                facts.into_iter().filter(|(_, fact)| !fact.is_empty()).map(|(label, fact)| vec![label.into(), fact])
            )
        )
    })
}

fn steps(domain: &Domain) -> String {
    let in_megahertz = |steps: &[u64]| steps.iter().map(|step| megahertz(*step)).collect::<Vec<_>>();
    let separator = if domain.is_continuous { " to " } else { " " };
    let mut lines: Vec<String> = in_megahertz(&domain.steps).chunks(10).map(|line| line.join(separator)).collect();
    lines.extend(
        (!domain.locked_boost_steps.is_empty())
            .then(|| format!("and with boost on: {}", in_megahertz(&domain.locked_boost_steps).join(" "))),
    );
    lines.join("\n")
}

/// All or nothing: if one clock cannot be pinned, none stays pinned.
fn pin(context: &Context, board: &Board, asked: Frequencies, waits: bool) -> Result<Exit> {
    let request = ClockRequest { cpu: asked.cpu_freq, gpu: asked.gpu_freq, memory: asked.mem_freq, required: true };
    let events = &mut context.progress.events();
    signals::catch()?;
    let _lock = board.lock(Access::Exclusive, waits, events)?;
    let mut session = Session::prepare(board, &request, false, choose::is_interactive())?;
    let warnings = [session.recover(events)?, session.pin()?].concat();
    warnings.iter().for_each(|warning| output::warning(warning));
    if let Some(reason) = session.shortfall(true) {
        return Err(Error::board(format!("the pin does not hold, so it is undone: {reason}"))
            .help("let the board cool, or pin a lower step"));
    }
    if !session.is_pinning() {
        return Err(Error::usage("every clock is to be kept, so there is nothing to pin"));
    }
    signals::check()?;
    session.hold()?;
    let clocks = session.record(None);
    context.answer(&clocks, || {
        let pinned: Vec<String> = clocks
            .domains
            .iter()
            .filter_map(|domain| Some(format!("{} at {}", domain.name, show_hz(domain.hz?))))
            .collect();
        format!("Pinned {}.\nThe pin holds until `armbench clocks restore` or a reboot.", pinned.join(", "))
    })
}

fn restore(context: &Context, board: &Board, waits: bool) -> Result<Exit> {
    let _lock = board.lock(Access::Exclusive, waits, &mut context.progress.events())?;
    Journal::drop_if_void(&Rights::Own.journal_folder(board));
    let mut restored = indexmap::IndexSet::new();
    for (rights, _) in journals(board) {
        let mut guardian = Guardian::start(board, rights, choose::is_interactive()).map_err(|cause| {
            Error::board(format!("cannot restore the clocks: {cause}"))
                .help("`armbench doctor` shows how to grant the right")
        })?;
        restored.extend(guardian.ask(&Request::Recover)?.restored);
        let reply = guardian
            .ask(&Request::Release)
            .map_err(|error| error.help("a reboot resets every clock and drops the journal"))?;
        reply.warnings.iter().for_each(|warning| output::warning(warning));
        restored.extend(reply.restored);
    }
    let restored: Vec<String> = restored.into_iter().collect();
    context.answer(&json!({ "restored": restored }), || match restored.is_empty() {
        true => "Nothing to restore: armbench holds no clock.".into(),
        false => format!("Restored {}.", restored.join(", ")),
    })
}
