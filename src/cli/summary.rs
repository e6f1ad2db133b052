//! A run, as a person reads it.

use super::output::{self, number, table};
use super::{Context, kernels};
use crate::board::frequency;
use crate::error::Result;
use crate::record::{ClockState, Counts, Metric, Run, RunFolder, Status};
use crate::{stats, text};

const METRICS_SHOWN: usize = 20;
const ERRORS_SHOWN: usize = 10;

/// Ends a command that made a run. With `beside_output`, stdout belongs to the program's own output.
pub fn report(context: &Context, run: &Run, folder: Option<&RunFolder>, beside_output: bool) -> Result<()> {
    let printed = match (context.json, beside_output) {
        (true, _) => output::json(run),
        (false, false) => output::text(&describe(run, folder, METRICS_SHOWN)),
        (false, true) => {
            output::message(&format!("\n{}", describe(run, folder, METRICS_SHOWN)));
            Ok(())
        }
    };
    run.diagnoses.iter().for_each(|diagnosis| output::problem(&diagnosis.cause, Some(&diagnosis.cure)));
    printed
}

pub fn describe(run: &Run, folder: Option<&RunFolder>, most_metrics: usize) -> String {
    let subject = match (&run.program, &run.command) {
        (Some(program), Some(command)) => format!("{program} {command}"),
        (Some(program), None) => program.clone(),
        _ => format!("{} log", run.format.as_deref().unwrap_or_default()),
    };
    let instance = run.instance.known.as_ref().map(|instance| match &instance.provenance.version {
        Some(version) => format!(" on {} ({version})", instance.name),
        None => format!(" on {}", instance.name),
    });
    let title = format!("{subject}{}: {}", instance.unwrap_or_default(), run.status.word());
    let parts = [
        title,
        headline(run, most_metrics),
        kernels::describe(run, most_metrics / 2),
        failures(run),
        table(&[], facts(run, folder).into_iter().map(|(label, fact)| vec![label.into(), fact])),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn counts(counts: &Counts) -> String {
    let Counts { passed, failed, crashed, skipped, expected_failures, disabled, listed } = *counts;
    let all = [
        (passed, "passed"),
        (failed, "failed"),
        (crashed, "crashed"),
        (skipped, "skipped"),
        (expected_failures, "failed as expected"),
        (disabled, "disabled"),
        (listed, "listed"),
    ];
    all.iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn quantity(value: Option<f64>, unit: &str) -> String {
    value.map_or_else(|| "-".into(), |value| format!("{} {unit}", number(value)).trim_end().into())
}

/// The standard deviation between repetitions, in percent of the mean.
fn spread(metric: &Metric) -> Option<f64> {
    Some(100.0 * metric.stddev? / metric.mean?.abs()).filter(|spread| spread.is_finite())
}

fn headline(run: &Run, most: usize) -> String {
    let primary: Vec<&Metric> = run.metrics.iter().filter(|metric| metric.primary && metric.mean.is_some()).collect();
    let Some(first) = primary.first() else { return String::new() };
    let (one_test, one_name) = (
        primary.iter().all(|metric| metric.test == first.test),
        primary.iter().all(|metric| metric.name == first.name),
    );
    let row = |metric: &&Metric| {
        let name = metric.name.strip_prefix("Wall clock/").unwrap_or(&metric.name);
        let label = match metric.test.as_deref().filter(|_| !one_test) {
            Some(test) if one_name => test.into(),
            Some(test) => format!("{test} {name}"),
            None => name.into(),
        };
        let spread = spread(metric).map_or_else(|| "-".into(), |spread| format!("±{spread:.1}%"));
        vec![label, quantity(metric.mean, &metric.unit), spread, quantity(metric.min, ""), quantity(metric.max, "")]
    };
    let mut lines = vec![table(
        &[if one_name && !one_test { &first.name } else { "Metric" }, ">Mean", ">Spread", ">Min", ">Max"],
        primary.iter().take(most).map(row),
    )];
    lines.extend(
        (primary.len() > most)
            .then(|| format!("... and {} more; `armbench results show` has them all", primary.len() - most)),
    );
    let notes: indexmap::IndexSet<&str> = primary.iter().filter_map(|metric| metric.note.as_deref()).collect();
    lines.extend(notes.into_iter().map(|note| format!("({note})")));
    lines.extend((run.status != Status::Passed).then(|| "(what was measured in a run that did not pass)".into()));
    lines.join("\n")
}

/// Equal errors are shown once.
fn failures(run: &Run) -> String {
    let mut lines = Vec::new();
    let shown = &run.failure_groups[..run.failure_groups.len().min(ERRORS_SHOWN)];
    for group in shown {
        lines.push(format!(
            "{}: {}",
            text::count(group.count, "test"),
            if group.message.is_empty() { "failed" } else { &group.message }
        ));
        lines.extend(group.tests.iter().map(|test| format!("    {}", text::head(test, 300))));
        lines.extend((group.count > 3).then(|| format!("    and {} more", group.count - 3)));
        lines.extend(group.command.iter().map(|command| format!("  $ {command}")));
    }
    let unshown = shown.iter().fold(run.failures_omitted.saturating_add(run.failures.len() as u64), |left, group| {
        left.saturating_sub(group.count)
    });
    lines.extend(
        (unshown > 0).then(|| format!("... and {}; tests.jsonl has them all", text::count(unshown, "more failure"))),
    );
    if !run.unexpected_passes.is_empty() {
        lines.push(format!(
            "Unexpected passes: {} that the known-failures file lists",
            text::count(run.unexpected_passes.len(), "test")
        ));
        lines.extend(
            run.unexpected_passes.iter().take(ERRORS_SHOWN).map(|test| format!("    {}", text::head(test, 300))),
        );
    }
    lines.join("\n")
}

fn facts(run: &Run, folder: Option<&RunFolder>) -> Vec<(&'static str, String)> {
    let is_benchmark = run.mode == "benchmark" || run.repetitions.len() > 1 || run.clocks.state != ClockState::Unpinned;
    let device = run.machine.known.as_ref().and_then(|machine| machine.opencl.as_ref());
    let hottest =
        stats::max(&run.repetitions.iter().filter_map(|one| Some(one.temperature.as_ref()?.max_c)).collect::<Vec<_>>());
    let of_rails = |prefix: &'static str| {
        run.metrics.iter().filter_map(move |metric| Some((metric.name.strip_prefix(prefix)?, metric.mean?)))
    };
    let energy = of_rails("energy/")
        .zip(of_rails("power/"))
        .map(|((rail, joules), (_, watts))| format!("{rail} {} J at {} W", number(joules), number(watts)));
    let kept =
        run.repetitions.last().into_iter().flat_map(|last| &last.outputs).filter(|name| !name.ends_with("/armcl.json"));
    let kept = kept.filter_map(|name| Some(output::path(&folder?.0.join(name))));
    let facts = [
        ("Tests", Some(counts(&run.counts))),
        (
            "Part",
            run.request.as_ref().and_then(|request| {
                request
                    .shard
                    .as_ref()
                    .map(|shard| format!("shard {shard}"))
                    .or(request.reruns.as_ref().map(|id| format!("the failures of {id}")))
            }),
        ),
        ("Continues", run.request.as_ref().and_then(|request| request.resumes.clone())),
        ("Repetitions", is_benchmark.then(|| repetitions(run))),
        ("Clocks", is_benchmark.then(|| clocks(run))),
        ("Heat", hottest.map(|celsius| format!("up to {celsius:.1} C"))),
        ("Energy", Some(energy.collect::<Vec<_>>().join("\n"))),
        (
            "OpenCL",
            device
                .map(|device| format!("{} ({}), driver {}", device.device, device.kind.to_uppercase(), device.driver)),
        ),
        ("Kept", Some(kept.collect::<Vec<_>>().join("\n"))),
        ("Result", folder.map(|folder| output::path(&folder.result_file()))),
    ];
    kernels::facts(run)
        .into_iter()
        .chain(facts)
        .filter_map(|(label, fact)| Some((label, fact.filter(|fact| !fact.is_empty())?)))
        .collect()
}

fn repetitions(run: &Run) -> String {
    let throttled = run.repetitions.iter().filter(|one| one.throttled).count();
    let clean = run.repetitions.iter().filter(|one| !one.throttled && one.status == Status::Passed).count();
    let spreads: Vec<f64> = run.metrics.iter().filter(|metric| metric.primary).filter_map(spread).collect();
    let noise = stats::max(&spreads).filter(|_| clean >= 3).map(|worst| match worst {
        ..1.0 => "; quiet: they differ by under 1%".into(),
        ..5.0 => format!("; some noise: they differ by {worst:.1}%"),
        _ => format!("; noisy: they differ by {worst:.0}%, so small changes will not show"),
    });
    let throttled = (throttled > 0).then(|| format!(", {throttled} throttled and left out"));
    format!("{clean} clean{}{}", throttled.unwrap_or_default(), noise.unwrap_or_default())
}

fn clocks(run: &Run) -> String {
    let clocks = &run.clocks;
    let pinned: Vec<String> = clocks
        .domains
        .iter()
        .filter_map(|domain| Some(format!("{} {}", domain.name, frequency::show(domain.hz?))))
        .collect();
    let reason = clocks.reason.as_deref().unwrap_or_default();
    let mut text = match clocks.state {
        ClockState::Pinned => format!("pinned: {}", pinned.join(", ")),
        ClockState::Partial => format!("partial: {}\nnot pinned: {reason}", pinned.join(", ")),
        ClockState::Unpinned => format!("unpinned: {reason}"),
    };
    text.extend((clocks.restored == Some(false)).then_some("\nNOT restored"));
    text.extend(
        clocks
            .sysfs
            .as_ref()
            .map(|folder| format!("\nthese are not the board's: ARMBENCH_SYSFS is {}", folder.display())),
    );
    text
}
