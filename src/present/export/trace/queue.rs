//! Places a command queue's commands, which the device timed by its own clock, on the timeline.

use super::events::Nanoseconds;
use crate::record::DeviceTimes;

/// When this many lanes are busy, further commands are drawn one after another in the last lane.
const MAX_LANES: usize = 256;

/// The tracks of one command queue.
///
/// Slices on one track must not overlap, so commands that do get lanes of their own.
pub(super) struct QueueLanes {
    /// Counts from 1 within its process.
    number: usize,
    /// What is added to the device's time to give the timeline's. It starts at `i128::MIN`, so that
    /// the first command raises it to the least value that fits that command's call.
    offset: i128,
    lanes: Vec<LaneEnd>,
}

/// When the last command in a lane ended.
struct LaneEnd {
    on_device: u64,
    on_timeline: i128,
}

/// Where a command is drawn.
pub(super) struct TimelinePlacement {
    pub track_name: String,
    pub span: Nanoseconds,
}

impl QueueLanes {
    pub(super) fn new(number: usize) -> Self {
        Self {
            number,
            offset: i128::MIN,
            lanes: Vec::new(),
        }
    }

    /// Places the command that was enqueued by a call over the span `call`.
    pub(super) fn place(&mut self, times: DeviceTimes, call: &Nanoseconds) -> TimelinePlacement {
        self.align_clocks(times, call);
        let lane = self.free_lane(times.start);

        let start = (i128::from(times.start) + self.offset).max(self.lanes[lane].on_timeline);
        let end = start + i128::from(times.end.saturating_sub(times.start));
        self.lanes[lane] = LaneEnd {
            on_device: times.end,
            on_timeline: end,
        };
        TimelinePlacement {
            track_name: self.track_name(lane),
            span: start..end,
        }
    }

    /// A command is queued during its call, which ties the two clocks together. The offset moves
    /// only as far as it must to make that true.
    fn align_clocks(&mut self, times: DeviceTimes, call: &Nanoseconds) {
        let is_queued_credible = (1..=times.start).contains(&times.queued);
        let queued = i128::from(if is_queued_credible {
            times.queued
        } else {
            times.start
        });
        self.offset = self.offset.min(call.end - queued).max(call.start - queued);
    }

    /// The first lane that is idle at the device's time `start`, or else a new one.
    fn free_lane(&mut self, start: u64) -> usize {
        if let Some(idle) = self.lanes.iter().position(|lane| lane.on_device <= start) {
            return idle;
        }
        if self.lanes.len() < MAX_LANES {
            self.lanes.push(LaneEnd {
                on_device: 0,
                on_timeline: i128::MIN,
            });
        }
        self.lanes.len() - 1
    }

    fn track_name(&self, lane: usize) -> String {
        match lane {
            0 => format!("device queue {}", self.number),
            _ => format!("device queue {}, lane {}", self.number, lane + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(queued: u64, start: u64, end: u64) -> DeviceTimes {
        DeviceTimes {
            queued,
            submit: queued,
            start,
            end,
        }
    }

    #[test]
    fn a_command_is_queued_when_its_call_begins() {
        let placement = QueueLanes::new(1).place(times(9_000, 9_050, 9_150), &(100..120));
        assert_eq!(placement.span, 150..250);
    }

    #[test]
    fn only_commands_that_overlap_need_another_lane() {
        let mut queue = QueueLanes::new(1);
        let mut track_of = |start, end| queue.place(times(1, start, end), &(0..10)).track_name;

        assert_eq!(track_of(10, 30), "device queue 1");
        assert_eq!(track_of(20, 40), "device queue 1, lane 2");
        assert_eq!(track_of(30, 50), "device queue 1");
    }
}
