//! `clocks pin` and `clocks restore`, here or on a target.

use super::args::{ClocksAction, Frequencies, TargetArgs};
use super::site::Site;
use super::{Context, board_state, choose, output};
use crate::board::guardian::{Guardian, Journal, Request, Rights, journals};
use crate::board::{Board, Session};
use crate::cli::exit::Exit;
use crate::process::lock::Access;
use crate::process::signals;
use crate::remote::host::{Address, Target};
use crate::support::error::{Error, Result};
use crate::support::units::frequency;
use serde_json::json;

pub(crate) fn dispatch(
    context: &Context,
    action: Option<ClocksAction>,
    target: &TargetArgs,
) -> Result<Exit> {
    if let Some(target) = target.only_target(context)? {
        return on_target(context, action.unwrap_or(ClocksAction::Show), target);
    }
    let board = context.board()?;
    match action.unwrap_or(ClocksAction::Show) {
        ClocksAction::Show => board_state::show(context, &board),
        ClocksAction::Pin {
            no_wait,
            frequencies,
        } => pin(context, &board, frequencies, !no_wait),
        ClocksAction::Restore { no_wait } => restore(context, &board, !no_wait),
    }
}

fn on_target(context: &Context, action: ClocksAction, target: Target) -> Result<Exit> {
    if matches!(action, ClocksAction::Pin { .. }) && matches!(target.url, Address::Slurm { .. }) {
        return Err(Error::usage(
            "a pin would outlast its Slurm job, and stay on a node that others use",
        )
        .help("`benchmark` pins for its own job"));
    }
    let (verb, no_wait, flags) = match action {
        ClocksAction::Show => ("show", false, Vec::new()),
        ClocksAction::Restore { no_wait } => ("restore", no_wait, Vec::new()),
        ClocksAction::Pin {
            no_wait,
            frequencies,
        } => ("pin", no_wait, frequencies.request(false).flags().collect()),
    };
    let words = [
        Some("clocks"),
        Some(verb),
        no_wait.then_some("--no-wait"),
        context.json.then_some("--json"),
    ];
    let words = words
        .into_iter()
        .flatten()
        .map(Into::into)
        .chain(flags)
        .collect();
    let on_target = format!(
        "armbench clocks restore --target {}",
        crate::support::text::quote(&target.name)
    );
    let (exit, stdout) = super::relay::run(context, &Site::open(context, Some(target))?, words)?;
    output::text(&if context.json {
        stdout
    } else {
        stdout.replace("armbench clocks restore", &on_target)
    })
    .map(|()| exit)
}

/// All or nothing: if one clock cannot be pinned, none stays pinned.
fn pin(context: &Context, board: &Board, asked: Frequencies, waits: bool) -> Result<Exit> {
    let request = asked.request(true);
    let events = &mut context.progress.events();
    signals::catch()?;
    let _lock = board.lock(Access::Exclusive, waits, events)?;
    let mut session = Session::prepare(board, &request, false, choose::is_interactive())?;
    let warnings = [session.recover(events)?, session.pin()?].concat();
    warnings.iter().for_each(|warning| output::warning(warning));
    if let Some(reason) = session.shortfall(true) {
        return Err(
            Error::board(format!("the pin does not hold, so it is undone: {reason}"))
                .help("let the board cool, or pin a lower step"),
        );
    }
    if !session.is_pinning() {
        return Err(Error::usage(
            "every clock is to be kept, so there is nothing to pin",
        ));
    }
    signals::check()?;
    session.hold()?;
    let clocks = session.record(None);
    context.answer(&clocks, || {
        let pinned: Vec<String> = clocks
            .domains
            .iter()
            .filter_map(|domain| {
                Some(format!(
                    "{} at {}",
                    domain.name,
                    frequency::show(domain.hz?)
                ))
            })
            .collect();
        format!(
            "Pinned {}.\nThe pin holds until `armbench clocks restore` or a reboot.",
            pinned.join(", ")
        )
    })
}

fn restore(context: &Context, board: &Board, waits: bool) -> Result<Exit> {
    let _lock = board.lock(Access::Exclusive, waits, &mut context.progress.events())?;
    Journal::drop_if_void(&Rights::Own.journal_folder(board));
    let mut restored = indexmap::IndexSet::new();
    for (rights, _) in journals(board) {
        let mut guardian =
            Guardian::start(board, rights, choose::is_interactive()).map_err(|cause| {
                Error::board(format!("cannot restore the clocks: {cause}"))
                    .help("`armbench doctor` shows how to grant the right")
            })?;
        restored.extend(guardian.ask(&Request::Recover)?.restored);
        let reply = guardian
            .ask(&Request::Release)
            .map_err(|error| error.help("a reboot resets every clock and drops the journal"))?;
        reply
            .warnings
            .iter()
            .for_each(|warning| output::warning(warning));
        restored.extend(reply.restored);
    }
    let restored: Vec<String> = restored.into_iter().collect();
    context.answer(&json!({ "restored": restored }), || {
        match restored.is_empty() {
            true => "Nothing to restore: armbench holds no clock.".into(),
            false => format!("Restored {}.", restored.join(", ")),
        }
    })
}
