//! How often to sample without disturbing the benchmark.

use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(5);
/// There are two samplers, and together they must stay under 0.5% of a core.
const PAUSE_PER_WORK: u32 = 700;

/// Samples every 100 ms, and less often on a board where that would cost too much.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// The CPU time of the last three samples, each with its waking up.
    costs: [Duration; 3],
    used: Option<Duration>,
}

impl Pace {
    pub(crate) fn sample(&mut self, sample: impl FnOnce()) {
        let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let before = self.used.unwrap_or_else(used);
        sample();
        self.costs.rotate_left(1);
        self.costs[2] = self.used.insert(used()).saturating_sub(before);
    }

    /// From the median, so that one slow sample does not open a long blind gap.
    pub(crate) fn pause(&self) -> Duration {
        let mut costs = self.costs;
        costs.sort();
        (costs[1] * PAUSE_PER_WORK).clamp(SHORTEST, LONGEST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_cost_slows_the_sampling() {
        let pause = |micros: [u64; 3]| {
            Pace {
                costs: micros.map(Duration::from_micros),
                used: None,
            }
            .pause()
            .as_millis()
        };
        assert_eq!(
            (pause([50, 9_000, 50]), pause([1_000, 1_000, 50])),
            (100, 700)
        );
    }
}
