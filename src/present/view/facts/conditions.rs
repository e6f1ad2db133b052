//! How a run went: its tests, repetitions, clocks, heat and energy.

use super::origin::commit;
use super::{Fact, Topic, known, profile, resources};
use crate::analysis::circumstances::{pinned_clocks, variant_title};
use crate::analysis::series::{ENERGY_PREFIX, POWER_PREFIX};
use crate::present::view;
use crate::record::{
    ClockState, FIRST_INFERENCE, Metric, OutputCheck, RAN_ON, Request, Run, Status, StopReason,
    Stopping, TunerUse,
};
use crate::support::stats;
use crate::support::units::Percent;
use crate::support::units::display::{number, quantity};
use crate::support::values::Span;
use std::time::Duration;

/// Fewer repetitions say too little about the noise to name it.
const MIN_REPETITIONS_FOR_NOISE: usize = 3;
/// The deviations between repetitions, in percent, below which a run is quiet, or not yet noisy.
const QUIET_PERCENT: f64 = 1.0;
const NOISY_PERCENT: f64 = 5.0;

/// All that a run's summary says besides its figures.
pub(crate) fn conditions(run: &Run) -> Vec<Fact> {
    let request = run.request.as_ref();
    let is_benchmark = is_benchmark(run);

    let mut facts = profile::facts(run);
    facts.extend(known([
        (Topic::Backend, run.reported.get(RAN_ON).cloned()),
        (Topic::ColdPass, cold_pass(run)),
        (Topic::Variant, variant_title(run)),
        (Topic::Commit, commit(run)),
        (Topic::Target, target(run)),
        (
            Topic::Shards,
            request.map(|request| request.shards.join("\n")),
        ),
        (Topic::Tests, Some(view::run::counts(&run.counts))),
        (Topic::Outputs, Some(output_checks(run))),
        (
            Topic::TunerFile,
            run.tuner_file.as_ref().map(TunerUse::describe),
        ),
        (Topic::Part, request.and_then(part)),
        (
            Topic::Continues,
            request.and_then(|request| request.resumes.clone()),
        ),
        (Topic::Repetitions, is_benchmark.then(|| repetitions(run))),
        (
            Topic::Resources,
            resources::time_and_memory(run).filter(|_| is_benchmark),
        ),
        (Topic::Counters, Some(resources::counters(run))),
        (Topic::Stopped, run.stopping.as_ref().map(why_stopped)),
        (Topic::Order, order(run)),
        (Topic::Clocks, is_benchmark.then(|| clocks(run))),
        (Topic::Heat, heat(run)),
        (Topic::Energy, Some(energy(run))),
        (Topic::OpenCl, opencl_device(run)),
    ]));
    facts
}

/// A check that failed is told as the run's error.
fn output_checks(run: &Run) -> String {
    let passed = run.output_checks.iter().filter(|check| check.matches);
    passed
        .map(OutputCheck::describe)
        .collect::<Vec<_>>()
        .join("\n")
}

fn cold_pass(run: &Run) -> Option<String> {
    let metric = run
        .metrics
        .iter()
        .find(|metric| metric.name == FIRST_INFERENCE)?;
    Some(quantity(metric.mean?, &metric.unit))
}

/// Whether the run's repetitions and clocks are worth stating: it was made as a benchmark, or in
/// another mode but repeated or pinned.
fn is_benchmark(run: &Run) -> bool {
    run.mode == "benchmark" || run.repetitions.len() > 1 || run.clocks.state != ClockState::Unpinned
}

/// The board that the run was sent to. `None` for a local run, and for one that gathers shards,
/// which has no single target.
fn target(run: &Run) -> Option<String> {
    let gathers_shards = run
        .request
        .as_ref()
        .is_some_and(|request| !request.shards.is_empty());
    if run.target.is_none() || gathers_shards {
        return None;
    }
    Some(run.board_label().into())
}

/// Which of a suite's tests ran, if not all.
fn part(request: &Request) -> Option<String> {
    if let Some(shard) = &request.shard {
        return Some(format!("shard {shard}"));
    }
    let id = request.reruns.as_ref()?;
    Some(format!("the failures of {id}"))
}

fn repetitions(run: &Run) -> String {
    let all = || run.repetitions.iter();
    let throttled = all().filter(|repetition| repetition.throttled).count();
    let clean = all()
        .filter(|repetition| !repetition.throttled && repetition.status == Status::Passed)
        .count();

    let mut text = format!("{clean} clean");
    if throttled > 0 {
        text += &format!(", {throttled} throttled and left out");
    }
    if clean >= MIN_REPETITIONS_FOR_NOISE
        && let Some(noise) = noise(run)
    {
        text += &format!("; {noise}");
    }
    text
}

/// What a reader must know of the conditions before believing a comparison of these runs.
pub(crate) fn doubts<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<String> {
    let runs: Vec<&Run> = runs.into_iter().collect();
    let mut doubts = Vec::new();
    let mut unpinned = runs
        .iter()
        .filter(|run| run.clocks.state != ClockState::Pinned);
    if let Some(reason) = unpinned.find_map(|run| run.clocks.reason.as_ref()) {
        doubts.push(format!("not all clocks were pinned: {reason}"));
    }
    let repeated = runs
        .iter()
        .filter(|run| run.repetitions.len() >= MIN_REPETITIONS_FOR_NOISE);
    let worst = repeated
        .filter_map(|run| noise_percent(run))
        .reduce(f64::max);
    if let Some(percent) = worst.filter(|percent| *percent >= NOISY_PERCENT) {
        doubts.push(format!(
            "the runs were noisy: repetitions differ by up to {percent:.0}%"
        ));
    }
    doubts
}

/// How much the repetitions differ in the noisiest primary metric.
fn noise_percent(run: &Run) -> Option<f64> {
    let deviations: Vec<f64> = run
        .primary_metrics()
        .filter_map(relative_deviation)
        .collect();
    Some(100.0 * stats::max(&deviations)?)
}

fn noise(run: &Run) -> Option<String> {
    let worst = noise_percent(run)?;
    Some(match worst {
        ..QUIET_PERCENT => format!("quiet: they differ by under {QUIET_PERCENT}%"),
        ..NOISY_PERCENT => format!("some noise: they differ by {worst:.1}%"),
        _ => format!("noisy: they differ by {worst:.0}%, so small changes will not show"),
    })
}

fn relative_deviation(metric: &Metric) -> Option<f64> {
    let fraction = metric.stddev? / metric.mean?.abs();
    fraction.is_finite().then_some(fraction)
}

fn why_stopped(stopping: &Stopping) -> String {
    let wanted = Percent(stopping.precision);
    let too_early = if stopping.sought_verdict {
        "before there was a verdict".into()
    } else {
        format!("before the precision of {wanted} was certain")
    };
    let cause = match stopping.reason {
        StopReason::Precision => format!("at the precision of {wanted}"),
        StopReason::Verdict => "as soon as the comparison was settled".into(),
        StopReason::Unmatched => "because nothing was left to compare it with".into(),
        StopReason::Budget => {
            let budget = Duration::try_from_secs_f64(stopping.budget_s).unwrap_or_default();
            format!("at the time budget of {}, {too_early}", Span(budget))
        }
        StopReason::Throttling => format!("by throttling, {too_early}"),
    };

    match stopping.reached {
        _ if stopping.sought_verdict => cause,
        Some(reached) => format!("{cause}, with an interval of ±{:.2}%", 100.0 * reached),
        None => format!("{cause}, with no interval yet"),
    }
}

fn order(run: &Run) -> Option<String> {
    let seed = run.interleaving.as_ref()?.seed;
    Some(format!("interleaved, with --seed {seed}"))
}

/// Which clocks were pinned, why the others were not, and whether they were restored afterwards.
pub(crate) fn clocks(run: &Run) -> String {
    let clocks = &run.clocks;
    let pinned = pinned_clocks(run).collect::<Vec<_>>().join(", ");
    let reason = clocks.reason.as_deref().unwrap_or_default();

    let mut text = match clocks.state {
        ClockState::Pinned => format!("pinned: {pinned}"),
        ClockState::Partial => format!("partial: {pinned}\nnot pinned: {reason}"),
        ClockState::Unpinned => format!("unpinned: {reason}"),
    };
    if let Some(mode) = &clocks.power_mode {
        let relation = if mode.exceeded { "above" } else { "within" };
        text += &format!("\n{relation} the power mode {}", mode.describe());
    }
    if clocks.fixed_performance_mode {
        text += "\nby Android's fixed performance mode";
    }
    if clocks.restored == Some(false) {
        text += "\nNOT restored";
    }
    if let Some(stand_in) = &clocks.sysfs {
        let stand_in = stand_in.display();
        text += &format!("\nthese are not the board's: ARMBENCH_SYSFS is {stand_in}");
    }
    text
}

fn heat(run: &Run) -> Option<String> {
    let hottest = run
        .repetitions
        .iter()
        .filter_map(|repetition| repetition.temperature.as_ref())
        .map(|temperature| temperature.max_c)
        .reduce(f64::max)?;
    Some(format!("up to {hottest:.1} C"))
}

/// A line for each power rail.
fn energy(run: &Run) -> String {
    let energies = rail_means(run, ENERGY_PREFIX);
    let powers = rail_means(run, POWER_PREFIX);
    let lines: Vec<String> = energies
        .zip(powers)
        .map(|((rail, joules), (_, watts))| {
            format!("{rail} {} J at {} W", number(joules), number(watts))
        })
        .collect();
    lines.join("\n")
}

/// The rail and the mean of each metric whose name is `prefix` followed by a rail's name.
fn rail_means<'a>(run: &'a Run, prefix: &str) -> impl Iterator<Item = (&'a str, f64)> {
    run.metrics
        .iter()
        .filter_map(move |metric| Some((metric.name.strip_prefix(prefix)?, metric.mean?)))
}

fn opencl_device(run: &Run) -> Option<String> {
    let device = run.machine.known.as_ref()?.opencl.as_ref()?;
    let kind = device.kind.to_uppercase();
    Some(format!(
        "{} ({kind}), driver {}",
        device.device, device.driver
    ))
}
