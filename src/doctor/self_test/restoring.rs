//! Whether the board comes back after `kill -9`.

use super::finding::Finding;
use super::victim::Victim;
use crate::board::Board;
use crate::board::guardian::{Entry, PasswordPrompt};
use crate::board::trial::{self, BoardSettings, Setting};
use crate::event::Events;
use crate::process::lock::{Access, WhenBusy};
use crate::process::signals;
use crate::record::Clocks;
use crate::support::error::Result;
use crate::support::text;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const NAME: &str = "restoring";
/// How long the killed benchmark's guardian may take.
const GUARDIAN_PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The board as it was before the self-test's first pin.
pub(super) struct Original {
    pub settings: BoardSettings,
    /// As the first trial's guardian found them.
    pub requests: Vec<Entry>,
}

/// Kills a benchmark that has pinned the `pinnable` clocks. The board's lock must not be held.
pub(super) fn test(
    board: &Board,
    original: &Original,
    pinnable: &Clocks,
    events: Events<'_>,
) -> Result<Finding> {
    if !pinnable.domains.iter().any(|domain| domain.pinned) {
        return Ok(Finding::untested(
            NAME,
            "nothing can be pinned, so nothing is changed",
            None,
        ));
    }
    let victim = match Victim::start(board, pinnable) {
        Ok(victim) => victim,
        Err(error) if error.is_signal() => return Err(error),
        Err(error) => return Ok(Finding::untested(NAME, error.message, Some("test again"))),
    };
    let changed_count = original.settings.changes(&BoardSettings::of(board)).len();
    drop(victim);

    let _board_lock = board.acquire(Access::Exclusive, WhenBusy::Wait, events)?;
    let has_guardian_finished = wait_for_the_guardian(board)?;
    let mut changes = original.settings.changes(&BoardSettings::of(board));
    if !has_guardian_finished || !changes.is_empty() {
        // This replays the journal, if need be. It also finds the user's requests again, which tell
        // a limit that was lost from one that heat or another clock has moved.
        let requests = trial::run(board, None, PasswordPrompt::Forbidden, events, |_| ())?.requests;
        if requests == original.requests {
            changes.retain(|(_, before, _)| !before.shows_others);
        }
    }

    Ok(if !has_guardian_finished {
        let detail =
            "after `kill -9` the guardian did not restore the clocks; the next command did";
        Finding::untrusted(NAME, detail, "run `armbench clocks restore` after any kill")
    } else if !changes.is_empty() {
        let lines: Vec<String> = changes.iter().map(describe_change).collect();
        let fix =
            "write those back, or reboot. Please report it, with `armbench doctor --snapshot FILE`";
        Finding::untrusted(NAME, lines.join("\n"), fix)
    } else if changed_count == 0 {
        let detail = "the board was at its lowest steps already, so the pin changed no file";
        Finding::untested(
            NAME,
            detail,
            Some("if a pin is held, run `armbench clocks restore` and test again"),
        )
    } else {
        let some_files = text::count(changed_count, "file");
        let all = original.settings.file_count();
        let detail =
            format!("a benchmark changed {some_files} and got `kill -9`; all {all} came back");
        Finding::trusted(NAME, detail)
    })
}

/// Returns whether the journal has emptied in time.
fn wait_for_the_guardian(board: &Board) -> Result<bool> {
    let start = Instant::now();
    while !trial::pins_of_runs(board).is_empty() {
        if start.elapsed() > GUARDIAN_PATIENCE {
            return Ok(false);
        }
        signals::sleep(POLL_INTERVAL)?;
    }
    Ok(true)
}

fn describe_change((file, before, after): &(PathBuf, Setting, Setting)) -> String {
    let [before, after] =
        [before, after].map(|setting| setting.value.as_deref().unwrap_or("unreadable"));
    format!("{} was {before}, and is {after}", file.display())
}
