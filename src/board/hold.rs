//! Pins that outlast the command that made them: `clocks pin` and `clocks restore`.

use super::guardian::{self, Guardian, GuardianRequest, Journal, PasswordPrompt, Rights};
use super::{Board, ClockRequest, ClockSession, FrequencyChoice, SessionOptions};
use crate::event::{Event, Events};
use crate::process::lock::{Access, WhenBusy};
use crate::process::signals;
use crate::record::Clocks;
use crate::support::error::{Error, Result};
use indexmap::IndexSet;

/// Pins the clocks until [`release`] or a reboot. All or nothing: if one clock cannot be pinned,
/// none stays pinned.
pub(crate) fn pin(
    board: &Board,
    mut request: ClockRequest,
    when_busy: WhenBusy,
    prompt: PasswordPrompt,
    events: Events<'_>,
) -> Result<Clocks> {
    request.required = true;
    signals::catch()?;
    let _board_lock = board.acquire(Access::Exclusive, when_busy, events)?;

    // Until `hold` below, any way out drops the session, which restores the clocks.
    let options = SessionOptions {
        uses_gpu: false,
        prompt,
        tolerates_refusals: false,
    };
    let mut session = ClockSession::open(board, &request, options)?;
    let mut warnings = session.recover(events)?;
    warnings.extend(session.pin()?);
    for warning in &warnings {
        events(Event::Warning(warning));
    }

    if let Some(reason) = session.why_pins_do_not_hold() {
        let error = Error::board(format!("the pin does not hold, so it is undone: {reason}"));
        return Err(error.help("let the board cool, or pin a lower step"));
    }
    if !session.is_pinning() {
        return Err(Error::usage(
            "every clock is to be kept, so there is nothing to pin",
        ));
    }
    signals::check()?;
    session.hold()?;
    Ok(session.record(None))
}

/// Undoes what a killed run left, and no more. The board's lock must be held.
pub(crate) fn recover(board: &Board, prompt: PasswordPrompt, events: Events<'_>) -> Result<()> {
    let request = ClockRequest {
        cpu: Some(FrequencyChoice::keep()),
        gpu: Some(FrequencyChoice::keep()),
        ..ClockRequest::default()
    };
    let options = SessionOptions {
        uses_gpu: false,
        prompt,
        tolerates_refusals: true,
    };
    for warning in ClockSession::open(board, &request, options)?.recover(events)? {
        events(Event::Warning(&warning));
    }
    Ok(())
}

/// Undoes [`pin`], and whatever a killed run left. Returns the names of the restored clocks.
pub(crate) fn release(
    board: &Board,
    when_busy: WhenBusy,
    prompt: PasswordPrompt,
    events: Events<'_>,
) -> Result<Vec<String>> {
    let _board_lock = board.acquire(Access::Exclusive, when_busy, events)?;
    // A journal from before a reboot has nothing to restore, so the loop below would leave its file
    // for ever. Only the user's own outlives a reboot: root's is in /run.
    Journal::remove_if_empty(&Rights::Own.journal_folder(board));

    let mut restored = IndexSet::new();
    for pending in guardian::pending_journals(board) {
        let mut guardian = Guardian::launch(board, pending.rights, prompt).map_err(|cause| {
            Error::board(format!("cannot restore the clocks: {cause}"))
                .help("`armbench doctor` shows how to grant the right")
        })?;
        restored.extend(guardian.ask(&GuardianRequest::Recover)?.restored);

        let reply = guardian
            .ask(&GuardianRequest::Release)
            .map_err(|error| error.help("a reboot resets every clock and drops the journal"))?;
        for warning in &reply.warnings {
            events(Event::Warning(warning));
        }
        restored.extend(reply.restored);
    }
    Ok(restored.into_iter().collect())
}
