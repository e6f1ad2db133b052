//! AMD's OCLPerfMemCombine, with its constants and its metric: does the compiler merge adjacent loads and stores?
//! One work-group moves at most 512 KiB, so this measures dispatches and caches, and not the memory.

use super::{Answer, Figure, Probe, wrong};
use crate::opencl::driver::{Argument, Device, Range};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;
use std::time::Instant;

const BUFFER: usize = 4 << 20;
const STEPS: usize = 8_192;
const DISPATCHES: usize = 1_000;

pub(crate) struct Case {
    pub name: &'static str,
    copies: usize,
    bytes: usize,
}

const fn case(name: &'static str, copies: usize, bytes: usize) -> Case {
    Case {
        name,
        copies,
        bytes,
    }
}

pub(crate) const CASES: [Case; 11] = [
    case("short", 8, 2),
    case("int", 4, 4),
    case("long", 4, 8),
    case("float", 4, 4),
    case("char4", 4, 4),
    case("uchar16", 4, 16),
    case("short2", 4, 4),
    case("int2", 4, 8),
    case("uint4", 4, 16),
    case("long2", 4, 16),
    case("float2", 4, 8),
];

impl Probe<'_> {
    pub(super) fn mem_combine(
        &self,
        &Case {
            name,
            copies,
            bytes,
        }: &Case,
    ) -> Result<Answer> {
        let (session, device) = (&self.session, self.session.device);
        if name.starts_with("long")
            && device.text(Device::PROFILE) != "FULL_PROFILE"
            && !device.text(Device::EXTENSIONS).contains("cles_khr_int64")
        {
            return Ok(Answer::Unsupported("the device lacks 64-bit integers"));
        }
        let assignments: String = (0..copies)
            .map(|copy| format!("to[at + {copy}] = from[at + {copy}]; "))
            .collect();
        let source = format!(
            "kernel void combine(global {name} *restrict from, global {name} *restrict to) {{
               for (int step = 0; step < {STEPS}; step += get_global_size(0)) {{ int at = (step + get_global_id(0)) * {copies}; {assignments} }} }}"
        );
        let kernel = session.kernel(&session.program(source.as_bytes(), false, "")?, "combine")?;
        let [from, to] = [
            session.buffer(BUFFER as u64, 0)?,
            session.buffer(BUFFER as u64, 0)?,
        ]
        .map(Rc::new);
        session.bind_all(&kernel, [&from, &to].map(Argument::from))?;
        let range = Range {
            global: vec![64],
            local: vec![64],
            offset: Vec::new(),
        };
        let copy = |input: &[u8], dispatches: usize| {
            session
                .mapped(&from, true, |bytes| bytes.copy_from_slice(input))
                .and_then(|()| session.mapped(&to, true, |bytes| bytes.fill(0)))?;
            let start = Instant::now();
            (0..dispatches)
                .try_for_each(|_| session.run(&kernel, &range))
                .and_then(|()| session.finish())?;
            let (seconds, output, copied) = (
                start.elapsed().as_secs_f64(),
                session.read(&to)?,
                STEPS * copies * bytes,
            );
            let mismatch =
                output
                    .iter()
                    .zip(input)
                    .enumerate()
                    .position(|(index, (found, given))| {
                        *found != if index < copied { *given } else { 0 }
                    });
            mismatch.map_or(Ok(seconds), |index| {
                Err(wrong(format!("byte {index} is {}", output[index])))
            })
        };
        // As in the original, there is no warm-up, and equal bytes would hide a wrong index. These are no NaN as floats.
        let seconds = copy(&vec![1; BUFFER], DISPATCHES)?;
        let mut random = fastrand::Rng::with_seed(0);
        copy(
            &(0..BUFFER).map(|_| random.u8(1..0x7f)).collect::<Vec<u8>>(),
            1,
        )?;
        Ok(Answer::Figures(vec![Figure {
            name: format!("{copies} {name}"),
            unit: "s",
            better: Better::Lower,
            samples: vec![seconds],
        }]))
    }
}
