//! When a repetition ran, on the clock that the forwarder reads too.

use rustix::time::{ClockId, clock_gettime};

/// From a repetition's start to its end, in nanoseconds on the monotonic clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    start: u64,
    end: u64,
}

impl Window {
    pub(crate) fn open() -> Self {
        let start = now();
        Self { start, end: start }
    }

    pub(crate) fn close(self) -> Self {
        Self { end: now(), ..self }
    }

    pub(super) fn since_start(self, time: u64) -> u64 {
        time.saturating_sub(self.start)
    }

    pub(super) fn length(self) -> u64 {
        self.since_start(self.end)
    }
}

fn now() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    let since_boot = std::time::Duration::try_from(time).unwrap_or_default();
    since_boot.as_nanos().try_into().unwrap_or(u64::MAX)
}
