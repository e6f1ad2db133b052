//! What the profiler saw besides kernels, per repetition.

use super::{Fact, Topic, known};
use crate::present::view::kernels::counted_profiles;
use crate::record::{Activity, LocalSize, Run, Status, Work};
use crate::support::text;
use crate::support::units::display::quantity;
use indicatif::BinaryBytes;

/// The facts from the run's profile. There are none if it was not profiled.
pub(super) fn facts(run: &Run) -> Vec<Fact> {
    let Some(profile) = &run.profile else {
        return Vec::new();
    };
    let profiles = counted_profiles(run);
    let builds = mean_work(&profiles, |activity| activity.builds);
    let transfers = mean_work(&profiles, |activity| activity.transfers);
    let maps = mean_work(&profiles, |activity| activity.maps);
    let allocations = mean_work(&profiles, |activity| activity.allocations);
    let has_passed = run.status == Status::Passed;

    known([
        (Topic::Building, describe_work(builds, "build")),
        (Topic::DeviceIdle, device_idle(&profiles)),
        (Topic::Transfers, describe_work(transfers, "call")),
        (Topic::Maps, describe_work(maps, "call")),
        (Topic::Allocations, describe_work(allocations, "call")),
        (
            Topic::LocalSizes,
            has_passed.then(|| overrides(&profile.local_sizes)),
        ),
    ])
}

/// One kind of work in a mean repetition. Counts are rounded up, so that rare work still shows.
fn mean_work(profiles: &[&Activity], work_in: fn(&Activity) -> Work) -> Work {
    Work {
        calls: mean_count(profiles, |activity| work_in(activity).calls),
        untimed: mean_count(profiles, |activity| work_in(activity).untimed),
        bytes: mean_count(profiles, |activity| work_in(activity).bytes),
        total_ms: mean(profiles, |activity| work_in(activity).total_ms),
    }
}

/// The calls, bytes and time of `work`, such as `3 calls, 1.00 MiB, 2.500 ms`. `noun` is the word
/// for one call. `None` if there were no calls.
fn describe_work(work: Work, noun: &str) -> Option<String> {
    if work.calls == 0 {
        return None;
    }

    let mut parts = vec![text::count(work.calls, noun)];
    if work.bytes > 0 {
        parts.push(BinaryBytes(work.bytes).to_string());
    }
    let time = quantity(work.total_ms, "ms");
    parts.push(match work.untimed {
        0 => time,
        all if all == work.calls => "untimed".into(),
        some => format!("{time} with {some} untimed"),
    });
    Some(parts.join(", "))
}

fn device_idle(profiles: &[&Activity]) -> Option<String> {
    let span_ms = mean(profiles, |activity| activity.span_ms);
    if span_ms <= 0.0 {
        return None;
    }
    if profiles.iter().any(|activity| activity.untimed > 0) {
        return Some("unknown, because some dispatches were not timed".into());
    }

    let idle_ms = mean(profiles, |activity| activity.idle_ms);
    Some(format!(
        "{} between kernels, {:.0}% of the {} from first to last",
        quantity(idle_ms, "ms"),
        100.0 * idle_ms / span_ms,
        quantity(span_ms, "ms")
    ))
}

/// A line for each local size that took the place of the program's own.
fn overrides(sizes: &[LocalSize]) -> String {
    let lines: Vec<String> = sizes
        .iter()
        .map(|size| {
            format!(
                "{size} overridden in {}",
                text::count(size.dispatches, "dispatch")
            )
        })
        .collect();
    lines.join("\n")
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the mean of counts, rounded, is a count"
)]
fn mean_count(profiles: &[&Activity], count_in: impl Fn(&Activity) -> u64) -> u64 {
    mean(profiles, |activity| count_in(activity) as f64).ceil() as u64
}

/// The mean of one value over `profiles`, or zero if there are none.
fn mean(profiles: &[&Activity], value_in: impl Fn(&Activity) -> f64) -> f64 {
    let sum: f64 = profiles.iter().map(|activity| value_in(activity)).sum();
    sum / profiles.len().max(1) as f64
}
