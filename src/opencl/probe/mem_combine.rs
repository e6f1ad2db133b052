//! AMD's OCLPerfMemCombine, with its constants and its metric: does the compiler merge adjacent
//! loads and stores?
//!
//! One work-group moves at most 512 KiB, so this measures dispatches and caches, and not the
//! memory.

use super::{Probe, ProbeFigure, ProbeOutcome, wrong_output};
use crate::opencl::driver::MapAccess;
use crate::opencl::driver::api;
use crate::opencl::driver::{Argument, Device, DeviceSession, Kernel, Memory, NdRange};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;
use std::time::Instant;

const BUFFER_BYTES: usize = 4 << 20;
const STEPS: usize = 8_192;
const DISPATCHES: usize = 1_000;
const WORK_ITEMS: usize = 64;

/// A kernel whose every step copies a few adjacent values of one type.
pub(super) struct CombineCase {
    pub type_name: &'static str,
    copies: usize,
    type_bytes: usize,
}

pub(super) const CASES: [CombineCase; 11] = [
    CombineCase::new("short", 8, 2),
    CombineCase::new("int", 4, 4),
    CombineCase::new("long", 4, 8),
    CombineCase::new("float", 4, 4),
    CombineCase::new("char4", 4, 4),
    CombineCase::new("uchar16", 4, 16),
    CombineCase::new("short2", 4, 4),
    CombineCase::new("int2", 4, 8),
    CombineCase::new("uint4", 4, 16),
    CombineCase::new("long2", 4, 16),
    CombineCase::new("float2", 4, 8),
];

impl CombineCase {
    const fn new(type_name: &'static str, copies: usize, type_bytes: usize) -> Self {
        Self {
            type_name,
            copies,
            type_bytes,
        }
    }

    fn source(&self) -> String {
        let name = self.type_name;
        let copies = self.copies;
        let mut assignments = String::new();
        for copy in 0..copies {
            assignments += &format!("to[at + {copy}] = from[at + {copy}]; ");
        }
        format!(
            "kernel void combine(global {name} *restrict from, global {name} *restrict to) {{
               for (int step = 0; step < {STEPS}; step += get_global_size(0)) {{ int at = (step + get_global_id(0)) * {copies}; {assignments} }} }}"
        )
    }
}

impl Probe<'_> {
    pub(super) fn mem_combine(&self, case: &CombineCase) -> Result<ProbeOutcome> {
        if case.type_name.starts_with("long") && !has_64_bit_integers(self.session.device) {
            return Ok(ProbeOutcome::Unsupported(
                "the device lacks 64-bit integers",
            ));
        }
        let copier = self.copy_kernel(case)?;

        // As in the original, there is no warm-up, and all bytes are equal.
        let seconds = copier.copy(&vec![1; BUFFER_BYTES], DISPATCHES)?;
        // Equal bytes would hide a wrong index.
        copier.copy(&varied_bytes(), 1)?;

        Ok(ProbeOutcome::Measured(vec![ProbeFigure {
            name: format!("{} {}", case.copies, case.type_name),
            unit: "s",
            better: Better::Lower,
            samples: vec![seconds],
        }]))
    }

    fn copy_kernel(&self, case: &CombineCase) -> Result<CopyKernel<'_>> {
        let session = &self.session;
        let kernel = session.create_kernel(&self.build(&case.source(), "")?, "combine")?;
        let from = Rc::new(session.create_buffer(BUFFER_BYTES as u64, 0)?);
        let to = Rc::new(session.create_buffer(BUFFER_BYTES as u64, 0)?);
        session.bind_all(&kernel, [&from, &to].map(Argument::from))?;
        Ok(CopyKernel {
            session,
            from,
            to,
            kernel,
            copied_bytes: STEPS * case.copies * case.type_bytes,
        })
    }
}

/// Every device of the full profile has them. One of the embedded profile needs an extension.
fn has_64_bit_integers(device: Device) -> bool {
    device.text(api::CL_DEVICE_PROFILE) == "FULL_PROFILE"
        || device
            .text(api::CL_DEVICE_EXTENSIONS)
            .contains("cles_khr_int64")
}

/// Random bytes to fill a buffer. None is 0, which is what untouched output holds, and no four of
/// them are a NaN when read as a float.
fn varied_bytes() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..BUFFER_BYTES).map(|_| random.u8(1..0x7f)).collect()
}

/// One case's kernel, bound to its two buffers.
struct CopyKernel<'a> {
    session: &'a DeviceSession,
    from: Rc<Memory>,
    to: Rc<Memory>,
    kernel: Kernel,
    /// How much of the start of the buffer it copies.
    copied_bytes: usize,
}

impl CopyKernel<'_> {
    /// Returns the seconds that all of the dispatches took, if they copied `input` rightly.
    fn copy(&self, input: &[u8], dispatches: usize) -> Result<f64> {
        let session = self.session;

        session.with_mapped(&self.from, MapAccess::Overwrite, |bytes| {
            bytes.copy_from_slice(input);
        })?;
        session.with_mapped(&self.to, MapAccess::Overwrite, |bytes| bytes.fill(0))?;
        let one_group = NdRange {
            global: vec![WORK_ITEMS],
            local: vec![WORK_ITEMS],
            offset: Vec::new(),
        };

        let start = Instant::now();
        for _ in 0..dispatches {
            session.run(&self.kernel, &one_group)?;
        }
        session.finish()?;
        let seconds = start.elapsed().as_secs_f64();

        self.verify(input, &session.read(&self.to)?)?;
        Ok(seconds)
    }

    /// Checks that the output starts with a copy of the input, and is still 0 after that.
    fn verify(&self, input: &[u8], output: &[u8]) -> Result<()> {
        for (index, (&given, &found)) in input.iter().zip(output).enumerate() {
            let expected = if index < self.copied_bytes { given } else { 0 };
            if found != expected {
                return Err(wrong_output(&format!("byte {index} is {found}")));
            }
        }
        Ok(())
    }
}
