//! How often to sample without disturbing the benchmark.

use super::sysfs::proxy_cpu_time;
use crate::process::thread_cpu_time;
use std::time::Duration;

/// The sample after one repetition also stands before the next, if that starts within this time.
pub(super) const FRESH_FOR: Duration = Duration::from_millis(2);

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A pause is this many times a sample's cost. The sensors and the guardian both sample, and
/// together they must stay under 0.5% of a core.
const PAUSE_PER_COST: u32 = 700;

/// Samples every 100 ms, and less often on a board where that would cost too much.
#[derive(Debug, Default)]
pub(super) struct Pace {
    /// The CPU time of the last three samples, each with its waking up.
    costs: [Duration; 3],
    /// The CPU time at the end of the last sample.
    last_cpu_time: Option<Duration>,
}

impl Pace {
    /// Calls `take_sample`, and notes what it cost.
    pub(super) fn sample(&mut self, take_sample: impl FnOnce()) {
        let before = self.last_cpu_time.unwrap_or_else(cpu_time);
        take_sample();
        let after = cpu_time();

        let [_oldest, older, newer] = self.costs;
        self.costs = [older, newer, after.saturating_sub(before)];
        self.last_cpu_time = Some(after);
    }

    /// How long to wait before the next sample. It follows the median cost, so that one slow sample
    /// does not open a long blind gap.
    pub(super) fn pause(&self) -> Duration {
        let mut sorted = self.costs;
        sorted.sort();
        let [_, median, _] = sorted;
        (median * PAUSE_PER_COST).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }
}

/// What this thread has used, with the proxy that reads for it.
fn cpu_time() -> Duration {
    thread_cpu_time() + proxy_cpu_time()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pause_after(costs_in_micros: [u64; 3]) -> Duration {
        let pace = Pace {
            costs: costs_in_micros.map(Duration::from_micros),
            last_cpu_time: None,
        };
        pace.pause()
    }

    #[test]
    fn only_a_lasting_cost_slows_the_sampling() {
        assert_eq!(pause_after([50, 9_000, 50]), Duration::from_millis(100));
        assert_eq!(pause_after([1_000, 1_000, 50]), Duration::from_millis(700));
    }
}
