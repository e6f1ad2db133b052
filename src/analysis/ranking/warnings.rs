//! What makes a sweep's points less comparable than they look.

use crate::analysis::likeness::{Aspect, Likeness};
use crate::analysis::mixed_builds;
use crate::record::{ClockState, Run};
use crate::support::text;
use std::collections::HashSet;

/// The boards of a farm are of one kind if they agree in these.
const SAME_KIND_OF_BOARD: [Aspect<'static>; 4] = [
    Aspect::BoardModel,
    Aspect::CpuModel,
    Aspect::CoreCount,
    Aspect::LinuxKernel,
];

/// The warnings about a sweep that made these runs.
pub(super) fn about(runs: &[&Run]) -> Vec<String> {
    let mut warnings = mixed_builds::across_points(runs);

    let kinds = kinds_of_board(runs);
    if kinds > 1 {
        warnings.push(format!(
            "the points ran on {kinds} kinds of board or Linux kernel"
        ));
    }

    let unpinned = runs.iter().filter(|run| is_unpinned_benchmark(run)).count();
    if unpinned > 0 {
        let points = text::count(unpinned, "point");
        warnings.push(format!("{points} ran with unpinned clocks"));
    }
    warnings
}

fn kinds_of_board(runs: &[&Run]) -> usize {
    let kinds: HashSet<Likeness<'_>> = runs
        .iter()
        .filter(|run| run.machine.known.is_some())
        .map(|run| Likeness::of_run(run, &SAME_KIND_OF_BOARD))
        .collect();
    kinds.len()
}

fn is_unpinned_benchmark(run: &Run) -> bool {
    run.mode == "benchmark" && run.clocks.state == ClockState::Unpinned
}
