//! Commands whose device times are not known yet.
//!
//! They are collected when the program itself has waited, and as they pile up. Nothing is collected at exit,
//! when the driver may be gone: armbench counts what is left as untimed.

use crate::api::{Status, U, W};
use crate::state::{self, Span};
use crate::wire::{Key, Record, TIMES};
use crate::{query, real, settings::SETTINGS};
use std::collections::VecDeque;

pub(crate) const EXECUTION_STATUS: U = 0x11d3;
/// Queued, submit, start and end.
const STAMPS: [U; 4] = [0x1280, 0x1281, 0x1282, 0x1283];
/// A program that does not wait has its older commands collected after each so many.
/// Asking about a recent command makes NVIDIA's driver several microseconds slower for each.
const BATCH: usize = 2048;
/// How many unfinished commands of an out-of-order queue one collection looks past.
const LOOK_PAST: usize = 64;

#[derive(Default)]
pub(crate) struct Backlog {
    lanes: Vec<Lane>,
    commands: u64,
    collections: u64,
}

struct Lane {
    queue: W,
    is_in_order: bool,
    /// Each command's number, and our reference to its event.
    pending: VecDeque<(u64, W)>,
}

/// The arguments that every enqueue has.
#[derive(Clone, Copy)]
pub(crate) struct Enqueue {
    pub queue: W,
    pub waits: U,
    pub wait_list: W,
    pub event_ret: W,
}

impl Enqueue {
    /// Makes `call` give an event, whether or not the program wants one. After a failure there is none.
    #[inline]
    pub(crate) unsafe fn run(&self, call: impl FnOnce(W) -> Status) -> (Span, W) {
        let mut own: W = 0;
        let place = if self.event_ret == 0 {
            &raw mut own as W
        } else {
            self.event_ret
        };
        let span = state::timed(|| call(place));
        let event = if span.status == 0 {
            *(place as *const W)
        } else {
            0
        };
        if event != 0 && self.event_ret != 0 {
            real::clRetainEvent(event);
        }
        (span, event)
    }

    /// Logs a command that the driver took.
    #[inline]
    pub(crate) unsafe fn log(
        &self,
        name: &str,
        (span, event): (Span, W),
        has_waited: bool,
        fields: impl FnOnce(&mut Record) -> &mut Record,
    ) {
        if span.status != 0 {
            return;
        }
        let mut state = state::lock();
        state.backlog.commands += 1;
        let number = state.backlog.commands;
        state.call(name, span, |record| {
            if SETTINGS.details {
                record.words(
                    Key::EventWaitList,
                    query::list(self.wait_list, self.waits as usize),
                );
                record.word(Key::Event, self.event_ret);
            }
            fields(
                record
                    .number(Key::Command, number)
                    .word(Key::Queue, self.queue),
            )
        });
        if event != 0 {
            if let Some(lane) = state
                .backlog
                .lanes
                .iter_mut()
                .find(|lane| lane.queue == self.queue)
            {
                lane.pending.push_back((number, event));
            } else {
                let is_in_order = state
                    .queues
                    .get(&self.queue)
                    .is_some_and(|queue| queue.is_in_order);
                state.backlog.lanes.push(Lane {
                    queue: self.queue,
                    is_in_order,
                    pending: [(number, event)].into(),
                });
            }
        }
        drop(state);
        if has_waited {
            collect();
        } else if number.is_multiple_of(BATCH as u64) {
            collect_until(number - BATCH as u64);
        }
    }
}

/// Logs the times of the commands that have ended.
pub(crate) unsafe fn collect() {
    collect_until(u64::MAX);
}

unsafe fn collect_until(mut last: u64) {
    // While this thread holds the lanes, another that has just waited finds nothing. Then this one looks again.
    let (mut lanes, mut seen) = {
        let backlog = &mut state::lock().backlog;
        backlog.collections += 1;
        (std::mem::take(&mut backlog.lanes), backlog.collections)
    };
    for round in 1.. {
        lanes.retain_mut(|lane| !lane.drain(last));
        if lanes.is_empty() {
            return;
        }
        let backlog = &mut state::lock().backlog;
        if std::mem::replace(&mut seen, backlog.collections) == seen || round == 16 {
            for mut newer in std::mem::take(&mut backlog.lanes) {
                match lanes.iter_mut().find(|lane| lane.queue == newer.queue) {
                    Some(lane) => lane.pending.append(&mut newer.pending),
                    None => lanes.push(newer),
                }
            }
            backlog.lanes = lanes;
            return;
        }
        last = u64::MAX;
    }
}

impl Lane {
    /// Returns whether nothing is left.
    unsafe fn drain(&mut self, last: u64) -> bool {
        let mut unfinished = 0;
        for _ in 0..self.pending.len() {
            let (number, event) = self.pending[0];
            if number > last {
                break;
            }
            let times = match query::value::<Status>(real::clGetEventInfo, event, EXECUTION_STATUS)
            {
                Some(1..) if self.is_in_order || unfinished == LOOK_PAST => break,
                Some(1..) => {
                    self.pending.rotate_left(1);
                    unfinished += 1;
                    continue;
                }
                Some(0) => stamps(event).ok_or("the driver gave no timestamps"),
                _ => Err("it failed on the device"),
            };
            real::clReleaseEvent(event);
            self.pending.pop_front();
            state::lock().note(TIMES, |record| match times {
                Ok(times) => record
                    .number(Key::Command, number)
                    .numbers(Key::Profiling, times.into_iter()),
                Err(why) => record.number(Key::Command, number).bytes(Key::Problem, why),
            });
        }
        self.pending.is_empty()
    }
}

#[inline]
unsafe fn stamps(event: W) -> Option<[u64; 4]> {
    let [queued, submit, start, end] =
        STAMPS.map(|key| query::value(real::clGetEventProfilingInfo, event, key));
    Some([queued.unwrap_or(0), submit.unwrap_or(0), start?, end?])
}
