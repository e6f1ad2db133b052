//! Measures what a device can do: bandwidth, arithmetic, transfers and latency.
//!
//! A figure is given only if the kernel's output was right.

mod bandwidth;
mod compute;
mod latency;
mod mem_combine;
mod sampling;
mod transfer;

use crate::opencl::driver::ProgramCode;
use crate::opencl::driver::api;
use crate::opencl::driver::{Device, DeviceSession, Kernel, NdRange, Program};
use crate::parse::WorkbenchFinding;
use crate::record::{Better, TestStatus};
use crate::support::error::{Error, Result};
use clap::ValueEnum;
use std::time::Duration;

const MIB: u64 = 1 << 20;

/// The size of the largest buffer on a device with memory of its own.
const DEDICATED_BUFFER_BYTES: u64 = 4096 * MIB;

/// The bounds on that size where the memory is the system's, if enough of it is free.
const SMALLEST_SHARED_BUFFER_BYTES: u64 = 256 * MIB;
const LARGEST_SHARED_BUFFER_BYTES: u64 = 512 * MIB;

// One thing that the probe can measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ProbeTest {
    Bandwidth,
    Fp32,
    Fp16,
    Fp64,
    Int,
    Transfer,
    Latency,
    MemCombine,
}

impl ProbeTest {
    /// As it is spelled on the command line.
    fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}

/// An open device that tests can be run on.
pub(crate) struct Probe<'a> {
    session: DeviceSession,
    is_cpu: bool,
    /// How long to sample each figure.
    budget: Duration,
    largest_buffer_bytes: u64,
    report: &'a mut dyn FnMut(WorkbenchFinding),
}

/// One quantity that a test measured.
struct ProbeFigure {
    name: String,
    unit: &'static str,
    better: Better,
    samples: Vec<f64>,
}

/// What comes of a test that did not fail.
enum ProbeOutcome {
    Measured(Vec<ProbeFigure>),
    /// The device cannot run it, for this reason.
    Unsupported(&'static str),
}

impl<'a> Probe<'a> {
    /// `memory_limit` is the user's choice for the size of the largest buffer.
    pub(crate) fn new(
        device: Device,
        budget: Duration,
        memory_limit: Option<u64>,
        report: &'a mut dyn FnMut(WorkbenchFinding),
    ) -> Result<Self> {
        let description = device.describe();
        let is_cpu = description.kind == "cpu";
        let shares_memory = is_cpu || device.number(api::CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
        let wanted_bytes = match memory_limit {
            Some(bytes) => bytes,
            None if shares_memory => shared_buffer_bytes(device),
            None => DEDICATED_BUFFER_BYTES,
        };
        let largest_buffer_bytes = wanted_bytes
            .min(device.number(api::CL_DEVICE_GLOBAL_MEM_SIZE) / 4)
            .min(device.number(api::CL_DEVICE_MAX_MEM_ALLOC_SIZE));

        report(WorkbenchFinding::Device(description));
        let session = DeviceSession::open(device)?;
        if let Some(warning) = session.clock_warning() {
            let message = warning.into();
            report(WorkbenchFinding::Warning { message });
        }
        Ok(Self {
            session,
            is_cpu,
            budget,
            largest_buffer_bytes,
            report,
        })
    }

    /// Runs `test` and reports what it finds. Returns whether nothing failed.
    pub(crate) fn run(&mut self, test: ProbeTest) -> bool {
        let name = test.name();
        let outcome = match test {
            ProbeTest::Bandwidth => self.bandwidth(),
            ProbeTest::Fp32 => self.compute(&compute::FLOAT, &name),
            ProbeTest::Fp16 => self.compute(&compute::HALF, &name),
            ProbeTest::Fp64 => self.compute(&compute::DOUBLE, &name),
            ProbeTest::Int => self.compute(&compute::UINT, &name),
            ProbeTest::Transfer => self.transfer(),
            ProbeTest::Latency => self.latency(),
            ProbeTest::MemCombine => return self.run_mem_combine(),
        };
        self.report_outcome(name, outcome) != TestStatus::Failed
    }

    /// Returns whether no case failed. Each is a test of its own, and one that fails does not stop
    /// the others.
    fn run_mem_combine(&mut self) -> bool {
        let mut is_all_well = true;
        for case in &mem_combine::CASES {
            let outcome = self.mem_combine(case);
            let status = self.report_outcome(format!("mem-combine {}", case.type_name), outcome);
            is_all_well &= status != TestStatus::Failed;
        }
        is_all_well
    }

    fn report_outcome(&mut self, test: String, outcome: Result<ProbeOutcome>) -> TestStatus {
        let (status, message) = match outcome {
            Ok(ProbeOutcome::Measured(figures)) => {
                for figure in figures {
                    (self.report)(figure.into());
                }
                (TestStatus::Passed, String::new())
            }
            Ok(ProbeOutcome::Unsupported(why)) => (TestStatus::Skipped, why.into()),
            Err(error) => (TestStatus::Failed, error.message),
        };
        (self.report)(WorkbenchFinding::Check {
            test,
            status,
            message,
        });
        status
    }

    fn build(&self, source: &str, options: &str) -> Result<Program> {
        let code = ProgramCode::Source(source.as_bytes());
        self.session.build_program(code, options)
    }

    /// A one-dimensional range of `items` work-items. Its groups have `group` items, which must be
    /// a power of two, or else the largest power of two that the kernel allows.
    fn range(&self, kernel: &Kernel, items: usize, group: usize) -> NdRange {
        let largest_power_of_two = 1 << self.session.largest_group(kernel).ilog2();
        NdRange {
            global: vec![items],
            local: vec![group.min(largest_power_of_two)],
            offset: Vec::new(),
        }
    }
}

impl From<ProbeFigure> for WorkbenchFinding {
    fn from(figure: ProbeFigure) -> Self {
        Self::Figure {
            test: None,
            name: figure.name,
            unit: figure.unit.into(),
            better: figure.better,
            samples: figure.samples,
        }
    }
}

/// The size of the largest buffer on a device that uses the system's memory. It is well past the
/// cache, but at most a quarter of what is free, or a board would swap or kill the process.
fn shared_buffer_bytes(device: Device) -> u64 {
    let past_the_cache = 8 * device.number(api::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    past_the_cache
        .clamp(SMALLEST_SHARED_BUFFER_BYTES, LARGEST_SHARED_BUFFER_BYTES)
        .min(crate::build::free_memory() / 4)
}

fn wrong_output(what: &str) -> Error {
    Error::failed(format!("the output is wrong: {what}"))
}

/// The bytes of a buffer as values of `uint`.
fn uints(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let (whole, _) = bytes.as_chunks();
    whole.iter().copied().map(u32::from_ne_bytes)
}
