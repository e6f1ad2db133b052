//! Keeps work that goes on beside a program to a share of a core.

use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

/// How much of a core some work may take while a program runs.
#[derive(Clone, Copy)]
pub(crate) struct CoreShare {
    /// The CPU time that the work may take before its share counts.
    pub free_cost: Duration,
    /// The program runs at least this many times as long as the rest of the work takes.
    pub time_per_cost: u32,
}

impl CoreShare {
    /// How long the work must rest, when it has taken `cost` of the program's `elapsed` time.
    pub(crate) fn rest(self, cost: Duration, elapsed: Duration) -> Duration {
        let paid_off_after = cost.saturating_sub(self.free_cost) * self.time_per_cost;
        paid_off_after.saturating_sub(elapsed)
    }
}

pub(crate) fn thread_cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
