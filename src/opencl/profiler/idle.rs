//! How long a device ran nothing between its first kernel and its last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Commands come in the order of their enqueueing; they are sorted by their start within so many.
const SORTED: usize = 65_536;

#[derive(Debug, Default)]
pub(crate) struct Idleness {
    waiting: BinaryHeap<Reverse<(u64, u64, bool)>>,
    busy_until: u64,
    kernels: Option<(u64, u64)>,
    /// Gaps count only once a kernel follows them.
    gaps: u64,
    idle: u64,
}

impl Idleness {
    pub(crate) fn add(&mut self, start: u64, end: u64, is_kernel: bool) {
        self.waiting.push(Reverse((start, end, is_kernel)));
        if self.waiting.len() > SORTED {
            self.advance();
        }
    }

    fn advance(&mut self) -> Option<()> {
        let Reverse((start, end, is_kernel)) = self.waiting.pop()?;
        if self.kernels.is_some() {
            self.gaps += start.saturating_sub(self.busy_until);
        }
        self.busy_until = self.busy_until.max(end);
        if is_kernel {
            self.idle += std::mem::take(&mut self.gaps);
            self.kernels = Some(
                self.kernels
                    .map_or((start, end), |(first, last)| (first, last.max(end))),
            );
        }
        Some(())
    }

    /// The span of the kernels, and its idle part.
    pub(crate) fn finish(mut self) -> (u64, u64) {
        while self.advance().is_some() {}
        (
            self.kernels.map_or(0, |(first, last)| last - first),
            self.idle,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_and_transfers_are_not_idle_and_the_ends_do_not_count() {
        let mut idleness = Idleness::default();
        let commands = [
            (1, 2, false),
            (30, 40, true),
            (10, 20, true),
            (15, 22, true),
            (24, 27, false),
            (50, 60, false),
        ];
        commands
            .into_iter()
            .for_each(|(start, end, is_kernel)| idleness.add(start, end, is_kernel));
        assert_eq!(idleness.finish(), (30, 2 + 3));
    }
}
