//! A repetition's OpenCL calls, and the commands that they enqueued, as slices.

use super::events::{EventWriter, FlowEnd, Nanoseconds, Slice, Track, TrackKind, microseconds};
use super::queue::QueueLanes;
use crate::opencl::driver::status_name;
use crate::record::{Call, DeviceTimes};
use crate::support::error::Result;
use serde_json::{Value, json};
use std::collections::HashMap;

/// Caps the start of a repetition in a damaged result, so that adding times cannot overflow.
const LATEST_ORIGIN: i128 = 1 << 64;

/// Draws the calls of one repetition.
pub(super) struct CallTracer<'a> {
    /// What the repetition's processes are called.
    program: &'a str,
    /// When the repetition began, in nanoseconds since the run began.
    origin: i128,
    /// By the process, then by the queue's handle.
    queues: HashMap<u32, HashMap<String, QueueLanes>>,
}

impl<'a> CallTracer<'a> {
    pub(super) fn new(program: &'a str, origin: i128) -> Self {
        Self {
            program,
            origin: origin.clamp(0, LATEST_ORIGIN),
            queues: HashMap::new(),
        }
    }

    /// Draws `call` on its thread's track. If it enqueued a command that was timed, that is drawn
    /// too, with an arrow to it, and shows the call's arguments in place of the call.
    pub(super) fn draw(&mut self, mut call: Call, events: &mut EventWriter<'_>) -> Result<()> {
        let args = take_args(&mut call);
        let call_slice = Slice {
            name: &call.call,
            category: "host",
            track: self.host_track(&call, events)?,
            span: self.origin + i128::from(call.start)..self.origin + i128::from(call.end),
            args: &json!({}),
        };

        let Some(times) = call.profiling else {
            return events.slice(&Slice {
                args: &args,
                ..call_slice
            });
        };
        events.slice(&call_slice)?;

        let command = self.draw_command(&call, times, &call_slice.span, &args, events)?;
        let enqueued = FlowEnd {
            track: call_slice.track,
            time: call_slice.span.start,
        };
        events.enqueue_flow(enqueued, command)
    }

    /// The track of the thread that made `call`.
    fn host_track(&self, call: &Call, events: &mut EventWriter<'_>) -> Result<Track> {
        let name = format!("host thread {}", call.thread);
        if let Some(track) = events.find_track(call.pid, &name) {
            return Ok(track);
        }
        events.name_process(call.pid, self.program)?;
        events.track(call.pid, &name, TrackKind::Host)
    }

    /// Draws the command that `call` enqueued, and returns where it starts.
    fn draw_command(
        &mut self,
        call: &Call,
        times: DeviceTimes,
        call_span: &Nanoseconds,
        args: &Value,
        events: &mut EventWriter<'_>,
    ) -> Result<FlowEnd> {
        let placement = self.queue_of(call).place(times, call_span);
        let track = events.track(call.pid, &placement.track_name, TrackKind::DeviceQueue)?;
        let time = placement.span.start;

        let kernel = call.name.as_deref();
        events.slice(&Slice {
            name: kernel.unwrap_or(call.call.trim_start_matches("clEnqueue")),
            category: if kernel.is_some() {
                "kernel"
            } else {
                "transfer"
            },
            track,
            span: placement.span,
            args,
        })?;
        Ok(FlowEnd { track, time })
    }

    fn queue_of(&mut self, call: &Call) -> &mut QueueLanes {
        let queues = self.queues.entry(call.pid).or_default();
        let next_number = queues.len() + 1;
        let handle = call.queue.clone().unwrap_or_default();
        queues
            .entry(handle)
            .or_insert_with(|| QueueLanes::new(next_number))
    }
}

/// What a viewer shows about `call`. Its recorded arguments are moved out of it, not copied.
fn take_args(call: &mut Call) -> Value {
    let mut args = std::mem::take(&mut call.more);
    // A program's source is far too long to be read there.
    args.shift_remove("source");
    if call.errcode != 0 {
        args.insert("error".into(), status_name(call.errcode).into());
    }

    if let Some(times) = call.profiling {
        args.insert("waited_us".into(), waited_us(times).into());
        return Value::Object(args);
    }
    if let Some(kernel) = &call.name {
        args.insert("name".into(), kernel.as_str().into());
    }
    if let Some(reason) = &call.untimed {
        args.insert("untimed".into(), reason.as_str().into());
    }
    Value::Object(args)
}

/// How long a command was queued before it started. `None` if the driver does not say.
fn waited_us(times: DeviceTimes) -> Option<f64> {
    if times.queued == 0 {
        return None;
    }
    Some(microseconds(
        times.start.saturating_sub(times.queued).into(),
    ))
}
