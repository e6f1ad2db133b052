//! What a mean repetition cost: CPU time, memory and counted events.

use crate::board::counters::COUNTERS;
use crate::record::{CPU_TIME, Metric, PEAK_MEMORY, Repetition, Run};
use crate::support::stats;
use crate::support::units::display::{mebibytes, number};

/// Such as `CPU 0.04800 s user and 0.002000 s system, peak memory 3.250 MiB`.
pub(super) fn time_and_memory(run: &Run) -> Option<String> {
    let cpu_time = total(run, CPU_TIME).filter(|metric| metric.unit == "s")?;
    let memory = total(run, PEAK_MEMORY).filter(|metric| metric.unit == "bytes")?;
    let mean_of = |seconds_in: fn(&Repetition) -> Option<f64>| {
        let counted = cpu_time.counted.iter();
        let repetitions = counted.filter_map(|index| run.repetitions.get(*index));
        stats::mean(&repetitions.filter_map(seconds_in).collect::<Vec<_>>())
    };
    let bound = if memory.note.is_some() { "up to " } else { "" };
    Some(format!(
        "CPU {} s user and {} s system, peak memory {bound}{}",
        number(mean_of(|repetition| repetition.user_s)?),
        number(mean_of(|repetition| repetition.system_s)?),
        mebibytes(memory.mean?)
    ))
}

/// A line for each counter.
pub(super) fn counters(run: &Run) -> String {
    let line = |metric: &Metric| {
        let mut line = format!("{:.0} {}", metric.mean?, metric.name);
        line.extend(metric.note.as_ref().map(|note| format!(" ({note})")));
        Some(line)
    };
    let metrics = COUNTERS
        .iter()
        .filter_map(|counter| total(run, counter.name));
    metrics.filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A metric of the whole process. A primary one of that name is the program's, and has its table.
fn total<'a>(run: &'a Run, name: &str) -> Option<&'a Metric> {
    let mut metrics = run.metrics.iter();
    metrics.find(|metric| metric.name == name && metric.test.is_none() && !metric.primary)
}
