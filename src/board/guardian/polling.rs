//! Waiting for the kernel's files to show something.

use std::thread;
use std::time::{Duration, Instant};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Asks `is_done` at least once, and again until it holds or `patience` is spent. Returns its last
/// answer. It sleeps in between, because a reader that spins starves the kernel's worker.
pub(super) fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep(POLL_INTERVAL);
    }
    true
}
