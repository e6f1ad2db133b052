//! `clocks show`, `pin` and `restore`, here or on a target.

use super::clocks_show;
use crate::board::guardian::PasswordPrompt;
use crate::board::{Board, BoardState, hold};
use crate::cli::args::{self, ClocksAction, TargetArgs};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{self, output};
use crate::experiment::TargetChoice;
use crate::experiment::relay::{self, Relayed};

use crate::record::Clocks;
use crate::remote::host::{Address, Target};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::units::frequency;
use serde::{Deserialize, Serialize};

const RESTORE_COMMAND: &str = "armbench clocks restore";

/// The answer of `clocks restore`.
#[derive(Serialize, Deserialize)]
struct Restored {
    /// The clocks' names.
    restored: Vec<String>,
}

pub(super) fn clocks(
    context: &Context,
    action: Option<ClocksAction>,
    target: TargetArgs,
) -> Result<Exit> {
    let action = action.unwrap_or(ClocksAction::Show);
    let lab = context.lab();
    match TargetChoice::from(target).only(&lab)? {
        None => on_this_machine(context, action, &lab.board()?),
        Some(target) => on_target(context, &action, target),
    }
}

fn on_this_machine(context: &Context, action: ClocksAction, board: &Board) -> Result<Exit> {
    let events = &mut context.events();
    let prompt = PasswordPrompt::allowed_if(terminal::is_interactive());
    match action {
        ClocksAction::Show => {
            let state = BoardState::of(board);
            context.answer(&state, || clocks_show::describe(&state, RESTORE_COMMAND))
        }
        ClocksAction::Pin {
            no_wait,
            frequencies,
        } => {
            let when_busy = args::when_busy(no_wait);
            let clocks = hold::pin(board, frequencies.request(), when_busy, prompt, events)?;
            context.answer(&clocks, || describe_pin(&clocks, RESTORE_COMMAND))
        }
        ClocksAction::Restore { no_wait } => {
            let restored = hold::release(board, args::when_busy(no_wait), prompt, events)?;
            let answer = Restored { restored };
            context.answer(&answer, || describe_restored(&answer))
        }
    }
}

/// The target answers in JSON, and the text is made here, where the target's name is known.
fn on_target(context: &Context, action: &ClocksAction, target: Target) -> Result<Exit> {
    let is_pin = matches!(action, ClocksAction::Pin { .. });
    if is_pin && matches!(target.url, Address::Slurm { .. }) {
        let cause = "a pin would outlast its Slurm job, and stay on a node that others use";
        return Err(Error::usage(cause).help("`benchmark` pins for its own job"));
    }
    let restore_command = format!("{RESTORE_COMMAND} --target {}", text::quote(&target.name));

    let lab = context.lab();
    let remote = relay::connect(&lab, target)?;
    let Relayed { exit_code, stdout } = relay::run(&lab, &remote, &action.words())?;
    let exit = Exit::of_relayed(exit_code);
    if context.json {
        output::text(&stdout);
    } else if exit == Exit::Passed {
        let answer = describe_relayed(action, &stdout, &restore_command);
        let unreadable = |cause| Error::board(format!("cannot read the target's answer: {cause}"));
        output::text(&answer.map_err(unreadable)?);
    }
    Ok(exit)
}

fn describe_relayed(
    action: &ClocksAction,
    json: &str,
    restore_command: &str,
) -> serde_json::Result<String> {
    Ok(match action {
        ClocksAction::Show => clocks_show::describe(&serde_json::from_str(json)?, restore_command),
        ClocksAction::Pin { .. } => describe_pin(&serde_json::from_str(json)?, restore_command),
        ClocksAction::Restore { .. } => describe_restored(&serde_json::from_str(json)?),
    })
}

fn describe_pin(clocks: &Clocks, restore_command: &str) -> String {
    let mut pins = Vec::new();
    for domain in &clocks.domains {
        if let Some(hz) = domain.hz {
            pins.push(format!("{} at {}", domain.name, frequency::show(hz)));
        }
    }
    let pins = pins.join(", ");
    format!("Pinned {pins}.\nThe pin holds until `{restore_command}` or a reboot.")
}

fn describe_restored(answer: &Restored) -> String {
    if answer.restored.is_empty() {
        return "Nothing to restore: armbench holds no clock.".into();
    }
    format!("Restored {}.", answer.restored.join(", "))
}
