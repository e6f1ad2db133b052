//! Whether a clock's speed followed its pins.

use super::finding::{Finding, Timings};
use super::work::Times;
use crate::board::trial::Trial;
use crate::record::{ClockKind, DomainRecord};
use crate::support::units::frequency;

/// Work that is not this many times as fast at the highest step has not followed at all.
const LEAST_SPEED_UP: f64 = 1.05;
/// How far the speed-up of a CPU may lie from the ratio of its steps.
const CPU_TOLERANCE: f64 = 0.1;
/// The same for a GPU, whose timing is coarser.
const GPU_TOLERANCE: f64 = 0.2;

const CANNOT_PIN_FIX: &str = "`armbench doctor` shows how to get the rights. Without a pin, compare within one `benchmark`, as with --instance given twice";
const NO_EFFECT_FIX: &str = "the pin does not set the speed here. Compare within one `benchmark`, as with --instance given twice";
const OUT_OF_STEP_FIX: &str = "test again on an idle, cool board. If it stays so, firmware caps a step or the table is wrong: pin a lower one";
const NO_OPENCL_FIX: &str =
    "install the GPU's OpenCL driver; for a target, `target add --opencl-library` names it";

/// The finding on one clock of the trial at the highest steps. `lowest` is the trial that slowed
/// its kind, if there was one.
pub(super) fn judge(
    clock: &DomainRecord,
    highest: &Times,
    lowest: Option<&Trial<Times>>,
) -> Finding {
    let name = &clock.name;
    let slowed = lowest.and_then(|trial| {
        trial
            .clocks
            .domains
            .iter()
            .find(|other| other.name == *name)
    });
    let (Some(highest_hz), Some(lowest_hz)) = (clock.hz, slowed.and_then(|slowed| slowed.hz))
    else {
        let reason = clock
            .reason
            .as_ref()
            .or(slowed.and_then(|slowed| slowed.reason.as_ref()));
        let reason = reason.map_or("it was not tried", String::as_str);
        return Finding::untrusted(name, format!("it is not pinned: {reason}"), CANNOT_PIN_FIX);
    };
    if highest_hz == lowest_hz {
        return Finding::untested(name, "it has only one step", None);
    }

    let seconds = |times: &Times| match times.get(name) {
        Some(seconds) => seconds.clone(),
        None => Err("a cap was in force when the work began".into()),
    };
    let lowest_s = lowest.map_or(Err(String::new()), |trial| seconds(&trial.outcome));
    match (seconds(highest), lowest_s) {
        (Ok(highest_s), Ok(lowest_s)) => {
            let timings = Timings {
                lowest_hz,
                lowest_s,
                highest_hz,
                highest_s,
            };
            Finding {
                timings: Some(timings),
                ..judge_timings(name, clock.kind, timings)
            }
        }
        (Err(why), _) | (_, Err(why)) => {
            let fix = (clock.kind == ClockKind::Gpu).then_some(NO_OPENCL_FIX);
            Finding::untested(
                name,
                format!("it takes both pins, but was not timed: {why}"),
                fix,
            )
        }
    }
}

fn judge_timings(name: &str, kind: ClockKind, timings: Timings) -> Finding {
    let speed_up = timings.lowest_s / timings.highest_s;
    let step_ratio = timings.highest_hz as f64 / timings.lowest_hz as f64;
    let detail = format!(
        "{speed_up:.2} times as fast at {} as at {}; the steps say {step_ratio:.2}",
        frequency::show(timings.highest_hz),
        frequency::show(timings.lowest_hz),
    );

    let is_within = |tolerance: f64| (speed_up / step_ratio - 1.0).abs() <= tolerance;
    let is_in_step = match kind {
        ClockKind::Cpu => is_within(CPU_TOLERANCE),
        ClockKind::Gpu => is_within(GPU_TOLERANCE),
        // One core cannot use all of the memory's speed.
        ClockKind::Memory => true,
    };
    if speed_up < LEAST_SPEED_UP {
        Finding::untrusted(name, detail, NO_EFFECT_FIX)
    } else if is_in_step {
        Finding::trusted(name, detail)
    } else {
        Finding::untrusted(name, detail, OUT_OF_STEP_FIX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The advice for a clock whose highest step is four times its lowest.
    fn fix(kind: ClockKind, speed_up: f64) -> Option<String> {
        let timings = Timings {
            lowest_hz: 500,
            lowest_s: speed_up,
            highest_hz: 2_000,
            highest_s: 1.0,
        };
        judge_timings("clock", kind, timings).fix
    }

    #[test]
    fn a_cpu_must_follow_its_steps_closely() {
        assert_eq!(fix(ClockKind::Cpu, 3.8), None);
        assert_eq!(fix(ClockKind::Cpu, 3.3).unwrap(), OUT_OF_STEP_FIX);
        assert_eq!(fix(ClockKind::Cpu, 4.6).unwrap(), OUT_OF_STEP_FIX);
        assert_eq!(fix(ClockKind::Cpu, 1.0).unwrap(), NO_EFFECT_FIX);
    }

    #[test]
    fn a_gpu_gets_more_room_and_memory_need_only_be_faster() {
        assert_eq!(fix(ClockKind::Gpu, 3.3), None);
        assert_eq!(fix(ClockKind::Memory, 1.4), None);
        assert_eq!(fix(ClockKind::Memory, 1.01).unwrap(), NO_EFFECT_FIX);
    }
}
