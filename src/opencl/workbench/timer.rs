//! Times a kernel. It may work in place, so its memory is put back before each run.

use crate::opencl::driver::{DeviceSession, Kernel, Memory, NdRange};
use crate::support::error::Result;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long `time` goes on when it is given no number of runs.
const TIME_BUDGET: Duration = Duration::from_secs(1);
const MIN_RUNS: usize = 5;
const MAX_RUNS: usize = 200;

/// A kernel with its arguments bound, and a copy of what its memory held at the start.
pub(super) struct KernelTimer<'a> {
    session: &'a DeviceSession,
    kernel: &'a Kernel,
    inputs: Vec<SavedMemory>,
}

/// A buffer or an image, and its bytes before the first run.
struct SavedMemory {
    memory: Rc<Memory>,
    bytes: Vec<u8>,
}

impl<'a> KernelTimer<'a> {
    pub(super) fn new(session: &'a DeviceSession, kernel: &'a Kernel) -> Result<Self> {
        let mut inputs = Vec::new();
        for memory in kernel.memory() {
            let bytes = session.read(&memory)?;
            inputs.push(SavedMemory { memory, bytes });
        }
        Ok(Self {
            session,
            kernel,
            inputs,
        })
    }

    /// The milliseconds of each run, after one that warms up. Memory is left as after a single run.
    pub(super) fn time(&self, range: &NdRange, runs: Option<usize>) -> Result<Vec<f64>> {
        self.time_once(range)?;

        let start = Instant::now();
        let wants_more = |done: usize| match runs {
            Some(runs) => done < runs,
            None => done < MIN_RUNS || (done < MAX_RUNS && start.elapsed() < TIME_BUDGET),
        };
        let mut times = Vec::new();
        while wants_more(times.len()) {
            times.push(self.time_once(range)?);
        }
        Ok(times)
    }

    /// Puts the memory back, runs the kernel, and returns its milliseconds on the device, rounded
    /// to a whole nanosecond.
    pub(super) fn time_once(&self, range: &NdRange) -> Result<f64> {
        for input in &self.inputs {
            self.session.write(&input.memory, &input.bytes)?;
        }
        let timing = self.session.time(self.kernel, range)?;
        let nanoseconds = ((timing.end - timing.start) * 1e9).round();
        Ok(nanoseconds / 1e6)
    }

    /// What each of the kernel's buffers and images holds after the last run.
    pub(super) fn outputs(&self) -> Result<Vec<Vec<u8>>> {
        self.inputs
            .iter()
            .map(|input| self.session.read(&input.memory))
            .collect()
    }

    /// The most work-items that a group of this kernel can have.
    pub(super) fn largest_group(&self) -> usize {
        self.session.largest_group(self.kernel)
    }
}
