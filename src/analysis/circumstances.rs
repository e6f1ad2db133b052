//! Small questions about the circumstances of a run.

use crate::record::{Interleaving, Run, SensorSample};
use crate::support::units::frequency;

/// The name of the instance that the run used, if it used one.
pub(crate) fn instance_name(run: &Run) -> Option<&str> {
    let instance = run.instance.known.as_ref()?;
    Some(&instance.name)
}

/// What told the run from those that it took turns with.
pub(crate) fn variant_title(run: &Run) -> Option<String> {
    let title = run.variant.as_ref()?.title();
    (!title.is_empty()).then_some(title)
}

/// The mean time from the start of one of its repetitions to that of the next, which takes in the
/// other variants' turns.
pub(crate) fn seconds_per_block(run: &Run) -> Option<f64> {
    match &run.repetitions[..] {
        [first, .., last] => {
            let between = last.start_s? - first.start_s?;
            Some(between / (run.repetitions.len() - 1) as f64)
        }
        [only] => Some(only.wall_s? * run.interleaving.as_ref()?.runs.len() as f64),
        [] => None,
    }
}

/// The name and frequency of each clock that was pinned.
pub(crate) fn pinned_clocks(run: &Run) -> impl Iterator<Item = String> {
    run.clocks.domains.iter().filter_map(|domain| {
        let frequency = frequency::show(domain.hz?);
        Some(format!("{} {frequency}", domain.name))
    })
}

/// How `a` took turns with `b`, if it did.
pub(crate) fn shared_interleaving<'a>(a: &'a Run, b: &Run) -> Option<&'a Interleaving> {
    a.interleaving
        .as_ref()
        .filter(|interleaving| interleaving.runs.contains(&b.id))
}

/// When the repetition that `sample` was taken in began, in seconds since the run began.
pub(crate) fn sample_repetition_start_s(run: &Run, sample: &SensorSample) -> Option<f64> {
    // Samples count their repetitions from 1.
    let index = sample.repetition.checked_sub(1)?;
    run.repetitions.get(index)?.start_s
}
