//! Logs the device times of the commands in the backlog, once they have ended.
//!
//! They are collected when the program itself has waited, and as they pile up. Nothing is collected
//! at exit, when the driver may be gone: armbench counts what is left as untimed.

use crate::api::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END,
    CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_SUBMIT, cl_event,
    cl_int, cl_ulong,
};
use crate::backlog::{Lane, PendingCommand};
use crate::info::Object;
use crate::wire::{Key, note};
use crate::{real, state};

/// A program that does not wait has its older commands collected once in this many commands. The
/// latest batch is left alone: asking about a recent command makes NVIDIA's driver several
/// microseconds slower for each.
const BATCH: u64 = 2048;
/// How many unfinished commands of an out-of-order queue one collection looks past.
const MAX_SKIPPED: usize = 64;
/// How often one thread goes through the backlog on behalf of others before it returns.
const MAX_ROUNDS: u32 = 16;

/// When a command was queued, submitted, started and ended, or why that is not known.
type DeviceTimes = Result<[cl_ulong; 4], &'static str>;

/// Collects every command that has ended. For when the program has waited.
pub(crate) fn all_ended() {
    ended_up_to(u64::MAX);
}

/// Collects all but the latest batch of commands, if the command of this `number` completes one.
#[inline]
pub(crate) fn older_batch(number: u64) {
    if number.is_multiple_of(BATCH) {
        ended_up_to(number - BATCH);
    }
}

/// Collects the commands that have ended, among those numbered up to `last_number`.
fn ended_up_to(mut last_number: u64) {
    let mut state = state::lock();
    let mut lanes = state.backlog.take_lanes();
    let mut collections = state.backlog.collections();
    drop(state);

    for round in 1..=MAX_ROUNDS {
        for lane in &mut lanes {
            drain(lane, last_number);
        }
        lanes.retain(|lane| !lane.pending.is_empty());
        if lanes.is_empty() {
            return;
        }

        // While this thread holds the lanes, another that has just waited finds nothing to collect.
        // This one then looks again, at everything.
        let mut state = state::lock();
        let has_another_tried = state.backlog.collections() != collections;
        if !has_another_tried || round == MAX_ROUNDS {
            state.backlog.restore_lanes(lanes);
            return;
        }
        collections = state.backlog.collections();
        last_number = u64::MAX;
    }
}

/// Takes the commands that have ended out of `lane`, and logs their times.
fn drain(lane: &mut Lane, last_number: u64) {
    // A command that is skipped goes to the back of the lane, so this ends when only such are left.
    let mut skipped = 0;
    while skipped < lane.pending.len() {
        let PendingCommand { number, event } = lane.pending[0];
        if number > last_number {
            break;
        }
        // SAFETY: the backlog's reference keeps the event alive.
        let Some(times) = times_if_ended(unsafe { Object::new(event) }) else {
            if lane.is_in_order || skipped == MAX_SKIPPED {
                break;
            }
            lane.pending.rotate_left(1);
            skipped += 1;
            continue;
        };

        lane.pending.pop_front();
        // SAFETY: this gives up the backlog's reference, and the event has left the backlog.
        unsafe { real::clReleaseEvent(event) };
        log_times(number, times);
    }
}

/// The command's times, or `None` while it has not ended.
#[inline]
fn times_if_ended(event: Object<cl_event>) -> Option<DeviceTimes> {
    // A status counts down to `CL_COMPLETE`, and an error is below that.
    match event.info::<cl_int>(CL_EVENT_COMMAND_EXECUTION_STATUS) {
        Some(status) if status > CL_COMPLETE => None,
        Some(CL_COMPLETE) => Some(timestamps(event).ok_or("the driver gave no timestamps")),
        _ => Some(Err("it failed on the device")),
    }
}

/// When the command was queued, submitted, started and ended. If the driver does not give one of
/// the first two, that is 0. Without the start or the end, the result is `None`.
#[inline]
fn timestamps(event: Object<cl_event>) -> Option<[cl_ulong; 4]> {
    let queued = event.timestamp(CL_PROFILING_COMMAND_QUEUED);
    let submit = event.timestamp(CL_PROFILING_COMMAND_SUBMIT);
    let start = event.timestamp(CL_PROFILING_COMMAND_START);
    let end = event.timestamp(CL_PROFILING_COMMAND_END);
    Some([queued.unwrap_or(0), submit.unwrap_or(0), start?, end?])
}

#[inline]
fn log_times(number: u64, times: DeviceTimes) {
    state::lock().log_record(note::TIMES, |record| {
        record.number(Key::Command, number);
        match times {
            Ok(timestamps) => record.numbers(Key::Profiling, &timestamps),
            Err(problem) => record.bytes(Key::Problem, problem),
        }
    });
}
