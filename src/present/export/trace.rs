//! A timeline in the Trace Event format, which Perfetto and Chrome read.

use super::JsonLines;
use crate::record::{Call, DeviceTimes, Run, RunFolder};
use crate::support::error::Result;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::Write;

/// The process that holds the repetitions and the board's counters. Real processes have higher ids.
const BOARD: u32 = 0;
/// Above any real thread's number, so that a process's queues come after its threads.
const FIRST_QUEUE_TRACK: u32 = 100_000_000;
const MOST_LANES: usize = 256;

struct Trace<'a> {
    events: JsonLines<'a>,
    /// By process and the track's name.
    tracks: HashMap<(u32, String), u32>,
    queues: HashMap<(u32, String), Queue>,
    flows: u64,
}

/// Slices on one track must not overlap, so commands that do get lanes of their own.
struct Queue {
    number: usize,
    /// What turns the device's time into the host's.
    offset: i128,
    /// Where each lane's last command ended, on the device's clock and on the timeline.
    lanes: Vec<(u64, i128)>,
}

fn microseconds(nanoseconds: i128) -> f64 {
    nanoseconds as f64 / 1e3
}

pub(crate) fn write(run: &Run, folder: &RunFolder, out: &mut dyn Write) -> Result<()> {
    let events = JsonLines::open(out, r#"{"displayTimeUnit":"ms","traceEvents":["#)?;
    let mut trace = Trace {
        events,
        tracks: HashMap::new(),
        queues: HashMap::new(),
        flows: 0,
    };
    let start_of = |index: usize| Some((run.repetitions.get(index)?.start_s? * 1e9) as i128);
    trace.name("process_name", BOARD, 0, &format!("armbench {}", run.id))?;
    for (index, repetition) in run.repetitions.iter().enumerate() {
        let Some((start, wall)) = start_of(index).zip(repetition.wall_s) else {
            continue;
        };
        let args = json!({ "status": repetition.status, "throttled": repetition.throttle_reasons });
        let name = format!(
            "repetition {}{}",
            index + 1,
            if repetition.throttled {
                " (throttled)"
            } else {
                ""
            }
        );
        let track = trace.track(BOARD, "repetitions".into(), false)?;
        trace.slice(
            &name,
            "repetition",
            (BOARD, track),
            (start, start.saturating_add((wall * 1e9) as i128)),
            args,
        )?;
        trace.queues.clear();
        for call in repetition
            .profile
            .iter()
            .map(|activity| activity.read_calls(folder))
            .next()
            .transpose()?
            .into_iter()
            .flatten()
        {
            trace.call(
                call?,
                start.clamp(0, 1 << 64),
                run.program.as_deref().unwrap_or_default(),
            )?;
        }
    }
    for sample in folder.sensor_samples() {
        let Some(start) = start_of(sample.repetition.wrapping_sub(1)) else {
            continue;
        };
        let clocks = sample
            .hz
            .iter()
            .filter_map(|(name, hz)| Some((format!("{name} clock"), "MHz", (*hz)? as f64 / 1e6)));
        let cooling = sample
            .cooling
            .iter()
            .map(|(name, state)| (format!("{name} cooling"), "state", *state as f64));
        for (name, unit, value) in clocks
            .chain(
                sample
                    .celsius
                    .map(|celsius| ("temperature".into(), "C", celsius)),
            )
            .chain(cooling)
        {
            let time = microseconds(start) + sample.seconds * 1e6;
            trace
                .events
                .push(&json!({ "name": name, "ph": "C", "pid": BOARD, "ts": time, "args": { unit: value } }))?;
        }
    }
    trace.events.close("]}")
}

impl Trace<'_> {
    fn name(&mut self, what: &str, pid: u32, track: u32, name: &str) -> Result<()> {
        self.events.push(
            &json!({ "name": what, "ph": "M", "pid": pid, "tid": track, "args": { "name": name } }),
        )
    }

    /// Track ids are unique across processes, as Perfetto needs.
    fn track(&mut self, pid: u32, name: String, is_queue: bool) -> Result<u32> {
        let key = (pid, name);
        if let Some(track) = self.tracks.get(&key) {
            return Ok(*track);
        }
        let track = FIRST_QUEUE_TRACK / if is_queue { 1 } else { 2 } + self.tracks.len() as u32;
        self.name("thread_name", pid, track, &key.1)?;
        self.tracks.insert(key, track);
        Ok(track)
    }

    fn slice(
        &mut self,
        name: &str,
        kind: &str,
        (pid, track): (u32, u32),
        (start, end): (i128, i128),
        args: Value,
    ) -> Result<()> {
        self.events.push(&json!({
            "name": name, "cat": kind, "ph": "X", "pid": pid, "tid": track,
            "ts": microseconds(start), "dur": microseconds(end.saturating_sub(start)), "args": args,
        }))
    }

    fn call(&mut self, mut call: Call, origin: i128, program: &str) -> Result<()> {
        let (pid, thread) = (call.pid, format!("host thread {}", call.thread));
        if !self.tracks.contains_key(&(pid, thread.clone())) {
            self.name("process_name", pid, 0, program)?;
        }
        let host = (pid, self.track(pid, thread, false)?);
        let (start, end) = (
            origin + i128::from(call.start),
            origin + i128::from(call.end),
        );
        call.more.shift_remove("source");
        let mut args = Value::Object(std::mem::take(&mut call.more));
        if call.errcode != 0 {
            args["error"] = crate::opencl::driver::status_name(call.errcode).into();
        }
        let Some(times) = call.profiling else {
            [("name", call.name), ("untimed", call.untimed)]
                .into_iter()
                .for_each(|(key, text)| {
                    text.inspect(|text| args[key] = text.as_str().into());
                });
            return self.slice(&call.call, "host", host, (start, end), args);
        };
        self.slice(&call.call, "host", host, (start, end), json!({}))?;
        let number = self
            .queues
            .keys()
            .filter(|(other, _)| *other == pid)
            .count()
            + 1;
        let queue = self.queues.entry((pid, call.queue.unwrap_or_default()));
        let queue = queue.or_insert(Queue {
            number,
            offset: i128::MIN,
            lanes: Vec::new(),
        });
        let (lane, span) = queue.place(times, (start, end));
        let name = format!(
            "device queue {}{}",
            queue.number,
            if lane > 0 {
                format!(", lane {}", lane + 1)
            } else {
                String::new()
            }
        );
        let device = (pid, self.track(pid, name, true)?);
        args["waited_us"] = (times.queued > 0)
            .then(|| times.start.saturating_sub(times.queued) as f64 / 1e3)
            .into();
        let kind = if call.name.is_some() {
            "kernel"
        } else {
            "transfer"
        };
        self.slice(
            call.name
                .as_deref()
                .unwrap_or(call.call.trim_start_matches("clEnqueue")),
            kind,
            device,
            span,
            args,
        )?;
        self.flows += 1;
        for (phase, (pid, track), time) in [("s", host, start), ("f", device, span.0)] {
            self.events.push(&json!({
                "name": "enqueue", "cat": "flow", "ph": phase, "bp": "e", "id": self.flows,
                "pid": pid, "tid": track, "ts": microseconds(time),
            }))?;
        }
        Ok(())
    }
}

impl Queue {
    /// A command is queued during its call, which ties the two clocks together. The offset moves only when it must.
    fn place(
        &mut self,
        times: DeviceTimes,
        (called, returned): (i128, i128),
    ) -> (usize, (i128, i128)) {
        let queued = i128::from(if (1..=times.start).contains(&times.queued) {
            times.queued
        } else {
            times.start
        });
        self.offset = self.offset.min(returned - queued).max(called - queued);
        let lane = self
            .lanes
            .iter()
            .position(|(end, _)| *end <= times.start)
            .unwrap_or(self.lanes.len().min(MOST_LANES - 1));
        if lane == self.lanes.len() {
            self.lanes.push((0, i128::MIN));
        }
        let start = (i128::from(times.start) + self.offset).max(self.lanes[lane].1);
        let end = start + i128::from(times.end.saturating_sub(times.start));
        self.lanes[lane] = (times.end, end);
        (lane, (start, end))
    }
}
