//! How long a device ran nothing between its first kernel and its last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Commands come in the order of their enqueueing, but are counted in the order of their start.
/// This many are held back for sorting.
const MAX_UNSORTED: usize = 65_536;

/// When one command ran on the device, in nanoseconds. They order by their start.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BusyPeriod {
    pub start: u64,
    pub end: u64,
    pub is_kernel: bool,
}

/// Finds the gaps between one device's commands.
#[derive(Debug, Default)]
pub(super) struct IdleMeter {
    unsorted: BinaryHeap<Reverse<BusyPeriod>>,
    busy_until: u64,
    /// From the start of the first kernel to the latest end of one.
    kernel_span: Option<Range<u64>>,
    /// The gaps since the last kernel. They count only if another kernel follows.
    recent_gaps: u64,
    idle: u64,
}

/// In nanoseconds: from a device's first kernel to its last, and the part of that with no command.
#[derive(Debug, PartialEq)]
pub(super) struct Idleness {
    pub span: u64,
    pub idle: u64,
}

impl IdleMeter {
    pub(super) fn add(&mut self, period: BusyPeriod) {
        self.unsorted.push(Reverse(period));
        if self.unsorted.len() > MAX_UNSORTED {
            self.count_earliest();
        }
    }

    pub(super) fn finish(mut self) -> Idleness {
        while !self.unsorted.is_empty() {
            self.count_earliest();
        }
        Idleness {
            span: self.kernel_span.map_or(0, |span| span.end - span.start),
            idle: self.idle,
        }
    }

    /// Takes the held command that started first, and counts the gap before it.
    fn count_earliest(&mut self) {
        let Some(Reverse(period)) = self.unsorted.pop() else {
            return;
        };
        if self.kernel_span.is_some() {
            self.recent_gaps += period.start.saturating_sub(self.busy_until);
        }
        self.busy_until = self.busy_until.max(period.end);

        if period.is_kernel {
            self.idle += std::mem::take(&mut self.recent_gaps);
            let span = self.kernel_span.get_or_insert(period.start..period.end);
            span.end = span.end.max(period.end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_and_transfers_are_not_idle_and_the_ends_do_not_count() {
        let kernels = [30..40, 10..20, 15..22];
        let transfers = [1..2, 24..27, 50..60];
        let mut meter = IdleMeter::default();
        for (periods, is_kernel) in [(kernels, true), (transfers, false)] {
            for Range { start, end } in periods {
                meter.add(BusyPeriod {
                    start,
                    end,
                    is_kernel,
                });
            }
        }

        let idle = (24 - 22) + (30 - 27);
        assert_eq!(meter.finish(), Idleness { span: 30, idle });
    }
}
