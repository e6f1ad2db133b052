//! What it costs the host to move data, and to get a kernel run.

use super::{Answer, Figure, Probe, words, wrong};
use crate::opencl::driver::Argument;
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;
use std::time::Instant;

const ALLOC_HOST_PTR: u64 = 1 << 4;

impl Probe<'_> {
    /// Each way moves other bytes than the last, and the other side must then hold them.
    pub(super) fn transfer(&self) -> Result<Answer> {
        let (session, size) = (&self.session, (self.memory / 2).min(128 << 20) as usize);
        let (plain, mappable) = (
            session.buffer(size as u64, 0)?,
            session.buffer(size as u64, ALLOC_HOST_PTR)?,
        );
        let (mut sent, mut received, mut figures) = (vec![0; size], vec![0; size], Vec::new());
        for (name, seed) in ["write", "read", "mapped write", "mapped read"]
            .into_iter()
            .zip(0..)
        {
            fastrand::Rng::with_seed(seed).fill(&mut sent);
            let buffer = if name.starts_with("mapped") {
                &mappable
            } else {
                &plain
            };
            if name.ends_with("read") {
                session.write(buffer, &sent)?;
            }
            let mut once = || {
                let start = Instant::now();
                match name {
                    "write" => session.write(buffer, &sent).and_then(|()| session.finish()),
                    "read" => session.read_into(buffer, &mut received),
                    "mapped write" => {
                        session.mapped(buffer, true, |bytes| bytes.copy_from_slice(&sent))
                    }
                    _ => session.mapped(buffer, false, |bytes| received.copy_from_slice(bytes)),
                }?;
                Ok(size as f64 / 1e9 / start.elapsed().as_secs_f64())
            };
            let samples = once().and_then(|_| self.samples(once))?;
            if name.ends_with("write") {
                session.read_into(buffer, &mut received)?;
            }
            if received != sent {
                return Err(wrong(format!("a {name} changed the data")));
            }
            figures.push(Figure {
                name: name.into(),
                unit: "GB/s",
                better: Better::Higher,
                samples,
            });
        }
        Ok(Answer::Figures(figures))
    }

    pub(super) fn latency(&self) -> Result<Answer> {
        let session = &self.session;
        let kernel = session.kernel(
            &session.program(
                b"kernel void count(global uint *runs) { *runs += 1; }",
                false,
                "",
            )?,
            "count",
        )?;
        let (runs, range) = (
            Rc::new(session.buffer_of(&[0; 4])?),
            self.range(&kernel, 1, 1),
        );
        session.bind(&kernel, 0, Argument::from(&runs))?;
        let once = || {
            let start = Instant::now();
            session
                .time(&kernel, &range)
                .map(|timing| [timing.start, timing.end, start.elapsed().as_secs_f64()])
        };
        let samples = once().and_then(|_| self.samples(once))?;
        let counted = words(&session.read(&runs)?).sum::<u32>() as usize;
        if counted != samples.len() + 1 {
            return Err(wrong(format!(
                "the kernel ran {counted} times, not {}",
                samples.len() + 1
            )));
        }
        let figure = |(index, name): (usize, &str)| Figure {
            name: name.into(),
            unit: "us",
            better: Better::Lower,
            samples: samples.iter().map(|sample| sample[index] * 1e6).collect(),
        };
        Ok(Answer::Figures(
            ["queued to start", "queued to end", "round trip"]
                .into_iter()
                .enumerate()
                .map(figure)
                .collect(),
        ))
    }
}
