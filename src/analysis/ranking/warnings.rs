//! What makes a sweep's points less comparable than they look.

use crate::analysis::circumstances::instance_name;
use crate::analysis::likeness::{Aspect, Likeness};
use crate::record::{ClockState, Run};
use crate::support::text;
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// Runs that agree in these should have one fingerprint. The executable is among them because the
/// fingerprint of a prebuilt instance covers only the executable that ran.
const SAME_BUILD: [Aspect<'static>; 3] = [
    Aspect::Instance,
    Aspect::InstanceOptions,
    Aspect::PrebuiltExecutable,
];

/// The boards of a farm are of one kind if they agree in these.
const SAME_KIND_OF_BOARD: [Aspect<'static>; 4] = [
    Aspect::BoardModel,
    Aspect::CpuModel,
    Aspect::CoreCount,
    Aspect::LinuxKernel,
];

/// The warnings about a sweep that made these runs.
pub(super) fn about(runs: &[&Run]) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in changed_instances(runs) {
        warnings.push(format!("the instance {name} changed between its points"));
    }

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

/// The names of the instances whose fingerprint differs between runs that should share a build.
fn changed_instances<'a>(runs: &[&'a Run]) -> IndexSet<&'a str> {
    let mut first_fingerprints = HashMap::new();
    let mut changed = IndexSet::new();
    for run in runs {
        let Some(name) = instance_name(run) else {
            continue;
        };
        let fingerprint = Likeness::of_run(run, &[Aspect::InstanceFingerprint]);
        let first = first_fingerprints
            .entry(Likeness::of_run(run, &SAME_BUILD))
            .or_insert_with(|| fingerprint.clone());
        if *first != fingerprint {
            changed.insert(name);
        }
    }
    changed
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
