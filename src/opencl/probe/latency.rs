//! How long it takes to get a kernel run that does next to nothing.

use super::{Probe, ProbeFigure, ProbeOutcome, uints, wrong_output};
use crate::opencl::driver::{Argument, Kernel, NdRange};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;
use std::time::Instant;

const SOURCE: &str = "kernel void count(global uint *runs) { *runs += 1; }";

/// The delays of one dispatch, in seconds.
struct Latency {
    queued_to_start: f64,
    queued_to_end: f64,
    /// By the host's clock.
    round_trip: f64,
}

impl Probe<'_> {
    pub(super) fn latency(&self) -> Result<ProbeOutcome> {
        let session = &self.session;
        let kernel = session.create_kernel(&self.build(SOURCE, "")?, "count")?;
        let counter = Rc::new(session.create_buffer_with(&0u32.to_ne_bytes())?);
        let range = self.range(&kernel, 1, 1);
        session.bind(&kernel, 0, Argument::from(&counter))?;

        let _warm_up = self.latency_once(&kernel, &range)?;
        let samples = self.sample(|| self.latency_once(&kernel, &range))?;

        let warm_ups = 1;
        let dispatches = warm_ups + samples.len();
        let runs = uints(&session.read(&counter)?).sum::<u32>() as usize;
        if runs != dispatches {
            return Err(wrong_output(&format!(
                "the kernel ran {runs} times, not {dispatches}"
            )));
        }
        let mut figures = Vec::new();
        if session.has_device_clock {
            figures.push(figure("queued to start", &samples, |delay| {
                delay.queued_to_start
            }));
            figures.push(figure("queued to end", &samples, |delay| {
                delay.queued_to_end
            }));
        }
        figures.push(figure("round trip", &samples, |delay| delay.round_trip));
        Ok(ProbeOutcome::Measured(figures))
    }

    fn latency_once(&self, kernel: &Kernel, range: &NdRange) -> Result<Latency> {
        let start = Instant::now();
        let timing = self.session.time(kernel, range)?;
        Ok(Latency {
            queued_to_start: timing.start,
            queued_to_end: timing.end,
            round_trip: start.elapsed().as_secs_f64(),
        })
    }
}

fn figure(name: &str, samples: &[Latency], seconds: fn(&Latency) -> f64) -> ProbeFigure {
    ProbeFigure {
        name: name.into(),
        unit: "us",
        better: Better::Lower,
        samples: samples.iter().map(|sample| seconds(sample) * 1e6).collect(),
    }
}
