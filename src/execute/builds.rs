//! Brings builds up to date under the board's lock, so that no compiler spoils a benchmark's
//! numbers.

use super::command::LocalCommand;
use crate::board::Board;
use crate::build::{self, Build, BuildReport};
use crate::event::{Event, Events};
use crate::process::Watchdog;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::project::manifest::Roots;
use crate::support::error::Result;

/// Builds without running. The board is looked at only if there is something to build.
pub(crate) fn compile(
    builds: &[Build],
    roots: &Roots,
    board: &dyn Fn() -> Result<Board>,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<Vec<BuildReport>> {
    let lock_board = |events: Events<'_>| board()?.acquire(Access::Shared, when_busy, events);
    ensure_all(builds, roots, &lock_board, when_busy, events)
}

/// Builds what a command needs. Before any real work, it warns of an OpenCL driver that will not
/// do.
pub(super) fn build_for(
    command: &LocalCommand<'_>,
    board: &Board,
    watchdog: &Watchdog,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<()> {
    let lock_board = |events: Events<'_>| {
        if let Some(warning) = command.driver_warning(watchdog) {
            events(Event::Warning(&warning));
        }
        board.acquire(Access::Shared, when_busy, events)
    };
    let plan = command.plan;
    ensure_all(&plan.builds, &plan.roots, &lock_board, when_busy, events)?;
    Ok(())
}

/// Brings up to date each build that may start. `lock_board` is called only for a build that is out
/// of date.
fn ensure_all(
    builds: &[Build],
    roots: &Roots,
    lock_board: &dyn Fn(Events<'_>) -> Result<Lock>,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<Vec<BuildReport>> {
    builds
        .iter()
        .filter(|build| build.may_start)
        .map(|build| build::ensure(build, roots, lock_board, when_busy, events))
        .collect()
}
