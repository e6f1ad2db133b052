//! A run as a timeline in the Trace Event format, which Perfetto and Chrome read.

mod calls;
mod events;
mod queue;

use crate::analysis::circumstances::sample_repetition_start_s;
use crate::record::{Repetition, Run, RunFolder, SensorSample};
use crate::support::error::Result;
use calls::CallTracer;
use events::{CounterValue, EventWriter, Nanoseconds, Slice, TrackKind, microseconds};
use serde_json::json;
use std::io::Write;

/// The process that holds the repetitions and the board's counters. Real ones have higher ids.
const BOARD_PID: u32 = 0;

/// Each repetition with its OpenCL calls, then the readings of the sensors.
pub(super) fn write(run: &Run, folder: &RunFolder, out: &mut dyn Write) -> Result<()> {
    let mut events = EventWriter::open(out)?;
    events.name_process(BOARD_PID, &format!("armbench {}", run.id))?;
    let program = run.program.as_deref().unwrap_or_default();

    for (index, repetition) in run.repetitions.iter().enumerate() {
        let Some(span) = span_of(repetition) else {
            continue;
        };
        draw_repetition(index + 1, repetition, span.clone(), &mut events)?;

        if let Some(activity) = &repetition.profile {
            let mut tracer = CallTracer::new(program, span.start);
            for call in activity.read_calls(folder)? {
                tracer.draw(call?, &mut events)?;
            }
        }
    }

    for sample in folder.sensor_samples() {
        if let Some(start_s) = sample_repetition_start_s(run, &sample) {
            let time_us = microseconds(nanoseconds(start_s)) + sample.seconds * 1e6;
            draw_sample(&sample, time_us, &mut events)?;
        }
    }
    events.close()
}

/// When the repetition ran. `None` for a parsed log, which does not say.
fn span_of(repetition: &Repetition) -> Option<Nanoseconds> {
    let start = nanoseconds(repetition.start_s?);
    let duration = nanoseconds(repetition.wall_s?);
    Some(start..start.saturating_add(duration))
}

fn draw_repetition(
    number: usize,
    repetition: &Repetition,
    span: Nanoseconds,
    events: &mut EventWriter<'_>,
) -> Result<()> {
    let mut name = format!("repetition {number}");
    if repetition.throttled {
        name += " (throttled)";
    }

    let track = events.track(BOARD_PID, "repetitions", TrackKind::Host)?;
    events.slice(&Slice {
        name: &name,
        category: "repetition",
        track,
        span,
        args: &json!({ "status": repetition.status, "throttled": repetition.throttle_reasons }),
    })
}

fn draw_sample(sample: &SensorSample, time_us: f64, events: &mut EventWriter<'_>) -> Result<()> {
    let mut draw = |name: &str, unit: &str, value: f64| {
        events.counter(BOARD_PID, time_us, &CounterValue { name, unit, value })
    };

    for (clock, hz) in &sample.hz {
        if let Some(hz) = hz {
            draw(&format!("{clock} clock"), "MHz", *hz as f64 / 1e6)?;
        }
    }
    if let Some(celsius) = sample.celsius {
        draw("temperature", "C", celsius)?;
    }
    for (device, state) in &sample.cooling {
        draw(&format!("{device} cooling"), "state", *state as f64)?;
    }
    Ok(())
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "parts of a nanosecond do not matter"
)]
fn nanoseconds(seconds: f64) -> i128 {
    (seconds * 1e9) as i128
}
