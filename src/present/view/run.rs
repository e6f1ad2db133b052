//! One run.

use super::{Cell, Table, Tone, number, percent};
use crate::record::{ClockState, Counts, Failure, Metric, Run, Status, StopReason};
use crate::support::units::{Percent, frequency};
use crate::support::values::Span;
use crate::support::{stats, text};
use std::time::Duration;

/// What ran.
pub(crate) fn subject(run: &Run) -> String {
    match (&run.program, &run.command) {
        (Some(program), Some(command)) => format!("{program} {command}"),
        (Some(program), None) => program.clone(),
        _ => format!("{} log", run.format.as_deref().unwrap_or_default()),
    }
}

pub(crate) fn title(run: &Run) -> String {
    let instance = run
        .instance
        .known
        .as_ref()
        .map(|instance| match &instance.provenance.version {
            Some(version) => format!(" on {} ({version})", instance.name),
            None => format!(" on {}", instance.name),
        });
    format!(
        "{}{}: {}",
        subject(run),
        instance.unwrap_or_default(),
        run.status.word()
    )
}

pub(crate) fn counts(counts: &Counts) -> String {
    let Counts {
        passed,
        failed,
        crashed,
        skipped,
        expected_failures,
        disabled,
        listed,
    } = *counts;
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

/// The standard deviation between repetitions, as a fraction of the mean.
fn spread(metric: &Metric) -> Option<f64> {
    Some(metric.stddev? / metric.mean?.abs()).filter(|spread| spread.is_finite())
}

/// Half the 95% interval, as a fraction of the mean.
pub(crate) fn precision(metric: &Metric) -> Option<f64> {
    Some((metric.ci_high? - metric.ci_low?) / 2.0 / metric.mean?.abs())
        .filter(|fraction| fraction.is_finite())
}

/// A heading for a column of metrics, and for each only what tells it from the others.
pub(crate) fn labels<'a>(
    metrics: impl Iterator<Item = (Option<&'a str>, &'a str)>,
) -> (String, Vec<String>) {
    let metrics: Vec<_> = metrics
        .map(|(test, name)| (test, crate::analysis::series::short_name(name)))
        .collect();
    let one_test = metrics.iter().all(|(test, _)| *test == metrics[0].0);
    let one_name = !one_test && metrics.iter().all(|(_, name)| *name == metrics[0].1);
    let label = |(test, name): &(Option<&str>, &str)| match test.filter(|_| !one_test) {
        Some(test) if one_name => test.into(),
        Some(test) => format!("{test} {name}"),
        None => name.to_string(),
    };
    (
        if one_name { metrics[0].1 } else { "Metric" }.into(),
        metrics.iter().map(label).collect(),
    )
}

pub(crate) fn primary_metrics(run: &Run) -> Table {
    let (heading, labels) = labels(
        run.primary_metrics()
            .map(|metric| (metric.test.as_deref(), metric.name.as_str())),
    );
    let row = |(metric, label): (&Metric, String)| {
        let interval = Cell::of(precision(metric), |fraction| {
            format!("±{}", percent(fraction))
        });
        vec![
            label.into(),
            Cell::quantity(metric.mean, &metric.unit),
            interval,
            Cell::quantity(metric.min, ""),
            Cell::quantity(metric.max, ""),
        ]
    };
    Table::new(
        &[&heading, ">Mean", ">95% interval", ">Min", ">Max"],
        run.primary_metrics().zip(labels).map(row),
    )
}

pub(crate) fn failures(run: &Run) -> Table {
    let row = |failure: &Failure| {
        vec![
            failure.test.as_str().into(),
            Cell::from(failure.status.word()).toned(Tone::Bad),
            text::head(&failure.message, 500).into(),
        ]
    };
    Table::new(&["Test", "Status", "Message"], run.failures.iter().map(row)).trimmed()
}

/// What a reader of the primary metrics must know.
pub(crate) fn caveats(run: &Run) -> Vec<String> {
    let notes: indexmap::IndexSet<String> = run
        .primary_metrics()
        .filter_map(|metric| metric.note.clone())
        .collect();
    let has_failed = run.status != Status::Passed && run.primary_metrics().next().is_some();
    let failed = has_failed.then(|| "what was measured in a run that did not pass".into());
    notes
        .into_iter()
        .chain(run.anomalies())
        .chain(failed)
        .collect()
}

/// Each with its label.
pub(crate) fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let is_benchmark = run.mode == "benchmark"
        || run.repetitions.len() > 1
        || run.clocks.state != ClockState::Unpinned;
    let device = run
        .machine
        .known
        .as_ref()
        .and_then(|machine| machine.opencl.as_ref());
    let hottest = stats::max(
        &run.repetitions
            .iter()
            .filter_map(|one| Some(one.temperature.as_ref()?.max_c))
            .collect::<Vec<_>>(),
    );
    let of_rails = |prefix: &'static str| {
        run.metrics
            .iter()
            .filter_map(move |metric| Some((metric.name.strip_prefix(prefix)?, metric.mean?)))
    };
    let energy = of_rails("energy/").zip(of_rails("power/"));
    let energy = energy.map(|((rail, joules), (_, watts))| {
        format!("{rail} {} J at {} W", number(joules), number(watts))
    });
    let request = run.request.as_ref();
    let shard = request
        .and_then(|request| request.shard.as_ref())
        .map(|shard| format!("shard {shard}"));
    let facts = [
        (
            "Target",
            run.target
                .as_ref()
                .filter(|_| request.is_none_or(|request| request.shards.is_empty()))
                .map(|_| run.board_label().into()),
        ),
        ("Shards", request.map(|request| request.shards.join("\n"))),
        ("Tests", Some(counts(&run.counts))),
        (
            "Part",
            shard.or(request
                .and_then(|request| request.reruns.as_ref())
                .map(|id| format!("the failures of {id}"))),
        ),
        (
            "Continues",
            request.and_then(|request| request.resumes.clone()),
        ),
        ("Repetitions", is_benchmark.then(|| repetitions(run))),
        ("Stopped", stopping(run)),
        (
            "Order",
            run.interleaving
                .as_ref()
                .map(|turns| format!("interleaved, with --seed {}", turns.seed)),
        ),
        ("Clocks", is_benchmark.then(|| clocks(run))),
        (
            "Heat",
            hottest.map(|celsius| format!("up to {celsius:.1} C")),
        ),
        ("Energy", Some(energy.collect::<Vec<_>>().join("\n"))),
        (
            "OpenCL",
            device.map(|device| {
                format!(
                    "{} ({}), driver {}",
                    device.device,
                    device.kind.to_uppercase(),
                    device.driver
                )
            }),
        ),
    ];
    known(super::kernels::facts(run).into_iter().chain(facts))
}

/// Where and from what, for a reader who was not there.
pub(crate) fn origin(run: &Run) -> Vec<(&'static str, String)> {
    let (machine, instance) = (run.machine.known.as_ref(), run.instance.known.as_ref());
    let build = instance
        .map(|instance| &instance.provenance)
        .or(run.build.as_ref());
    let words = |words: &[Option<&str>]| {
        words
            .iter()
            .flatten()
            .copied()
            .collect::<Vec<_>>()
            .join(", ")
    };
    let pairs = |variables: &crate::support::values::Variables| {
        text::command_line(
            variables
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        )
    };
    let library = instance.map(|one| {
        let (build, edited) = (
            &one.provenance,
            (one.provenance.dirty == Some(true)).then_some("edited"),
        );
        words(&[
            Some(&one.name),
            build.version.as_deref(),
            build.revision.as_deref().map(|hash| text::head(hash, 12)),
            edited,
        ])
    });
    known([
        ("Run", Some(words(&[Some(&run.id), run.name.as_deref()]))),
        ("Started", Some(moment(&run.started))),
        (
            "Board",
            machine.map(|one| {
                words(&[
                    Some(&one.hostname),
                    one.board.as_deref(),
                    one.cpu.as_deref(),
                    Some(&text::count(one.cores, "core")),
                ])
            }),
        ),
        (
            "System",
            machine.map(|one| words(&[one.os.as_deref(), Some(&one.kernel), Some(&one.arch)])),
        ),
        ("Library", library),
        ("Compiler", build.and_then(|build| build.compiler.clone())),
        ("Build options", build.map(|build| pairs(&build.options))),
        (
            "Variables",
            run.request.as_ref().map(|request| pairs(&request.env)),
        ),
    ])
}

/// An RFC 3339 time, to the minute.
pub(crate) fn moment(time: &str) -> String {
    format!("{} UTC", text::head(time, 16).replace('T', " "))
}

fn known(
    facts: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Vec<(&'static str, String)> {
    facts
        .into_iter()
        .filter_map(|(label, fact)| Some((label, fact.filter(|fact| !fact.is_empty())?)))
        .collect()
}

fn stopping(run: &Run) -> Option<String> {
    let stopping = run.stopping.as_ref()?;
    let (wanted, budget) = (
        Percent(stopping.precision),
        Span(Duration::try_from_secs_f64(stopping.budget_s).unwrap_or_default()),
    );
    let reached = stopping.reached.map_or_else(
        || "no interval yet".into(),
        |reached| format!("an interval of ±{:.2}%", 100.0 * reached),
    );
    Some(match stopping.reason {
        StopReason::Precision => format!("at the precision of {wanted}, with {reached}"),
        StopReason::Budget => {
            format!(
                "at the time budget of {budget}, before the precision of {wanted} was certain, with {reached}"
            )
        }
        StopReason::Throttling => {
            format!("by throttling, before the precision of {wanted} was certain, with {reached}")
        }
    })
}

fn repetitions(run: &Run) -> String {
    let throttled = run.repetitions.iter().filter(|one| one.throttled).count();
    let clean = run
        .repetitions
        .iter()
        .filter(|one| !one.throttled && one.status == Status::Passed)
        .count();
    let spreads: Vec<f64> = run
        .metrics
        .iter()
        .filter(|metric| metric.primary)
        .filter_map(spread)
        .collect();
    let noise = stats::max(&spreads)
        .map(|worst| 100.0 * worst)
        .filter(|_| clean >= 3)
        .map(|worst| match worst {
            ..1.0 => "; quiet: they differ by under 1%".into(),
            ..5.0 => format!("; some noise: they differ by {worst:.1}%"),
            _ => format!("; noisy: they differ by {worst:.0}%, so small changes will not show"),
        });
    let throttled = (throttled > 0).then(|| format!(", {throttled} throttled and left out"));
    format!(
        "{clean} clean{}{}",
        throttled.unwrap_or_default(),
        noise.unwrap_or_default()
    )
}

pub(crate) fn clocks(run: &Run) -> String {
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
    text.extend(clocks.sysfs.as_ref().map(|folder| {
        format!(
            "\nthese are not the board's: ARMBENCH_SYSFS is {}",
            folder.display()
        )
    }));
    text
}
