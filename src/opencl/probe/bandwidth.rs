//! Reading global memory. Each pass reads a whole buffer that is many times larger than any cache.

use super::{Answer, Figure, Probe, Variant, words, wrong};
use crate::opencl::driver::{Argument, Device, Kernel, Range};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;

/// A vector's width, a work-item's loads, and a group's size.
type Shape = (usize, usize, usize);

const FOR_GPUS: [Shape; 3] = [(4, 32, 256), (4, 128, 256), (16, 16, 256)];
const FOR_CPUS: [Shape; 2] = [(16, 8, 1024), (16, 16, 256)];
/// Every shape's block divides this.
const BLOCK: u64 = 1 << 20;

fn pattern(index: usize) -> u32 {
    let index = index as u32;
    index
        .wrapping_mul(index)
        .wrapping_mul(2_654_435_761)
        .wrapping_add(index)
}

struct Reads {
    kernel: Kernel,
    range: Range,
    width: usize,
    loads: usize,
}

impl Variant for Reads {
    fn dispatch(&self) -> (&Kernel, &Range) {
        (&self.kernel, &self.range)
    }

    fn work(&self) -> f64 {
        (4 * self.width * self.loads) as f64 * self.sums() as f64
    }

    fn sums(&self) -> usize {
        self.range.global[0]
    }

    fn verify(&self, sums: &[u8]) -> Result<()> {
        let (width, loads, group) = (self.width, self.loads, self.range.local[0]);
        // The step is prime, so the items that are checked have every place in a group. The last is checked too.
        for (item, found) in words(sums)
            .enumerate()
            .filter(|(item, _)| item % 251 == 0 || item + 1 == self.sums())
        {
            let vectors =
                (0..loads).map(|load| item / group * group * loads + item % group + load * group);
            let expected = vectors
                .flat_map(|vector| vector * width..(vector + 1) * width)
                .map(pattern)
                .fold(0, u32::wrapping_add);
            if found != expected {
                return Err(wrong(format!(
                    "work-item {item} read a sum of {found}, not {expected}"
                )));
            }
        }
        Ok(())
    }
}

impl Probe<'_> {
    pub(super) fn bandwidth(&self) -> Result<Answer> {
        let (session, bytes) = (&self.session, self.memory / BLOCK * BLOCK);
        if bytes < (4 * session.device.number(Device::CACHE_SIZE)).max(16 * BLOCK) {
            return Ok(Answer::Unsupported(
                "there is too little memory to get past the caches",
            ));
        }
        let shapes = if self.is_cpu {
            &FOR_CPUS[..]
        } else {
            &FOR_GPUS
        };
        let kernels: String = shapes
            .iter()
            .map(|(width, loads, _)| format!("READ({width}, {loads})\n"))
            .collect();
        let program = session.program(
            (include_str!("bandwidth.cl").to_owned() + &kernels).as_bytes(),
            false,
            "",
        )?;
        let (data, sums) = (
            Rc::new(session.buffer(bytes, 0)?),
            Rc::new(session.buffer(bytes / 128, 0)?),
        );
        let fill = session.kernel(&program, "fill")?;
        session.bind(&fill, 0, Argument::from(&data))?;
        session.run(&fill, &self.range(&fill, data.size / 64, 256))?;

        let variant = |&(width, loads, group): &Shape| {
            let kernel = session.kernel(&program, &format!("read_{width}_{loads}"))?;
            session.bind_all(&kernel, [&data, &sums].map(Argument::from))?;
            Ok(Reads {
                range: self.range(&kernel, data.size / (4 * width * loads), group),
                kernel,
                width,
                loads,
            })
        };
        let samples = self.sample_fastest(
            &shapes.iter().map(variant).collect::<Result<Vec<_>>>()?,
            &sums,
        )?;
        Ok(Answer::Figures(vec![Figure {
            name: "bandwidth".into(),
            unit: "GB/s",
            better: Better::Higher,
            samples,
        }]))
    }
}
