//! What makes a sweep's points less comparable than they look.

use crate::analysis::compare::Comparison;
use crate::analysis::likeness::{Aspect, Likeness};
use crate::analysis::mixed_builds;
use crate::record::setting_name::REVISION;
use crate::record::{ClockState, Run};
use crate::support::text;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

/// The boards of a farm are of one kind if they agree in these.
const SAME_KIND_OF_BOARD: [Aspect<'static>; 4] = [
    Aspect::BoardModel,
    Aspect::CpuModel,
    Aspect::CoreCount,
    Aspect::LinuxKernel,
];

/// The warnings about a sweep that made these runs.
pub(super) fn about<'a>(
    runs: &[&Run],
    comparisons: impl Iterator<Item = &'a Comparison>,
) -> Vec<String> {
    // Revisions are meant to differ in their files.
    let mut by_revision: IndexMap<Option<&str>, Vec<&Run>> = IndexMap::new();
    for run in runs {
        by_revision
            .entry(run.setting(REVISION))
            .or_default()
            .push(run);
    }
    let of_builds = by_revision
        .values()
        .flat_map(|runs| mixed_builds::across_points(runs));
    let of_sides = comparisons.filter_map(|comparison| comparison.same_commit_warning.clone());
    let distinct: IndexSet<String> = of_builds.chain(of_sides).collect();
    let mut warnings = Vec::from_iter(distinct);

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
