//! The events of the Trace Event format. Times come in nanoseconds and go out in microseconds.

use crate::present::export::output::JsonArrayWriter;
use crate::support::error::Result;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;

/// A stretch of the timeline, in nanoseconds since the run began.
pub(super) type Nanoseconds = Range<i128>;

/// One row of the timeline. The format calls it a thread.
#[derive(Clone, Copy)]
pub(super) struct Track {
    pid: u32,
    id: usize,
}

/// What a track shows, which decides where it stands in its process.
#[derive(Clone, Copy)]
pub(super) enum TrackKind {
    Host,
    DeviceQueue,
}

/// A bar on a track.
pub(super) struct Slice<'a> {
    pub name: &'a str,
    pub category: &'a str,
    pub track: Track,
    pub span: Nanoseconds,
    /// What a viewer shows when the slice is selected.
    pub args: &'a Value,
}

/// One end of an arrow between two slices.
#[derive(Clone, Copy)]
pub(super) struct FlowEnd {
    pub track: Track,
    pub time: i128,
}

/// One value of a quantity that a viewer draws as a graph.
pub(super) struct CounterValue<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub value: f64,
}

/// Writes a trace's events, and gives out the ids that they refer to each other by.
pub(super) struct EventWriter<'a> {
    events: JsonArrayWriter<'a>,
    /// By the process and the track's name.
    tracks: HashMap<(u32, String), Track>,
    /// How many arrows were written. It is also the id of the latest.
    flows: u64,
}

impl TrackKind {
    /// Where the ids of this kind of track begin. They lie above any real thread's number, and put
    /// a process's queues after its threads.
    fn first_id(self) -> usize {
        match self {
            Self::Host => 50_000_000,
            Self::DeviceQueue => 100_000_000,
        }
    }
}

impl<'a> EventWriter<'a> {
    pub(super) fn open(out: &'a mut dyn Write) -> Result<Self> {
        Ok(Self {
            events: JsonArrayWriter::open(out, r#"{"displayTimeUnit":"ms","traceEvents":["#)?,
            tracks: HashMap::new(),
            flows: 0,
        })
    }

    pub(super) fn close(self) -> Result<()> {
        self.events.close("]}")
    }

    pub(super) fn name_process(&mut self, pid: u32, name: &str) -> Result<()> {
        self.metadata("process_name", Track { pid, id: 0 }, name)
    }

    pub(super) fn find_track(&self, pid: u32, name: &str) -> Option<Track> {
        self.tracks.get(&(pid, name.into())).copied()
    }

    /// The process's track of this name, which is made if it is new.
    pub(super) fn track(&mut self, pid: u32, name: &str, kind: TrackKind) -> Result<Track> {
        if let Some(track) = self.find_track(pid, name) {
            return Ok(track);
        }

        // Perfetto needs the ids to be unique across processes.
        let id = kind.first_id() + self.tracks.len();
        let track = Track { pid, id };
        self.metadata("thread_name", track, name)?;
        self.tracks.insert((pid, name.into()), track);
        Ok(track)
    }

    pub(super) fn slice(&mut self, slice: &Slice<'_>) -> Result<()> {
        let duration = slice.span.end.saturating_sub(slice.span.start);
        self.events.push(&json!({
            "name": slice.name,
            "cat": slice.category,
            "ph": "X",
            "pid": slice.track.pid,
            "tid": slice.track.id,
            "ts": microseconds(slice.span.start),
            "dur": microseconds(duration),
            "args": slice.args,
        }))
    }

    /// An arrow from the call that enqueued a command to the command.
    pub(super) fn enqueue_flow(&mut self, call: FlowEnd, command: FlowEnd) -> Result<()> {
        self.flows += 1;
        self.flow_event("s", call)?;
        self.flow_event("f", command)
    }

    /// Writes one end of the latest arrow. `phase` is `s` for its start and `f` for its finish.
    fn flow_event(&mut self, phase: &str, end: FlowEnd) -> Result<()> {
        self.events.push(&json!({
            "name": "enqueue",
            "cat": "flow",
            "ph": phase,
            // Binds the arrow to the slice that encloses its time.
            "bp": "e",
            "id": self.flows,
            "pid": end.track.pid,
            "tid": end.track.id,
            "ts": microseconds(end.time),
        }))
    }

    pub(super) fn counter(
        &mut self,
        pid: u32,
        time_us: f64,
        counter: &CounterValue<'_>,
    ) -> Result<()> {
        self.events.push(&json!({
            "name": counter.name,
            "ph": "C",
            "pid": pid,
            "ts": time_us,
            "args": { counter.unit: counter.value },
        }))
    }

    fn metadata(&mut self, property: &str, track: Track, name: &str) -> Result<()> {
        self.events.push(&json!({
            "name": property,
            "ph": "M",
            "pid": track.pid,
            "tid": track.id,
            "args": { "name": name },
        }))
    }
}

pub(super) fn microseconds(nanoseconds: i128) -> f64 {
    nanoseconds as f64 / 1e3
}
