//! What a device can do: bandwidth, arithmetic, transfers and latency. A figure is given only if the output was right.

mod bandwidth;
mod compute;
mod host_side;
mod mem_combine;

use crate::opencl::driver::{Device, Kernel, Memory, Range, Session};
use crate::parse::Finding;
use crate::record::{Better, TestStatus};
use crate::support::error::{Error, Result};
use crate::support::stats;
use std::time::{Duration, Instant};

const FEWEST_SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Test {
    Bandwidth,
    Fp32,
    Fp16,
    Fp64,
    Int,
    Transfer,
    Latency,
    MemCombine,
}

pub(crate) struct Probe<'a> {
    session: Session,
    is_cpu: bool,
    /// How long to sample each figure.
    budget: Duration,
    /// The largest buffer to make.
    memory: u64,
    report: &'a mut dyn FnMut(Finding),
}

struct Figure {
    name: String,
    unit: &'static str,
    better: Better,
    samples: Vec<f64>,
}

enum Answer {
    Figures(Vec<Figure>),
    Unsupported(&'static str),
}

/// One shape of a kernel that leaves sums by which it can be checked.
trait Variant {
    fn dispatch(&self) -> (&Kernel, &Range);
    /// The bytes or the operations of one dispatch.
    fn work(&self) -> f64;
    /// How many words it writes.
    fn sums(&self) -> usize;
    fn verify(&self, sums: &[u8]) -> Result<()>;
}

fn wrong(what: String) -> Error {
    Error::failed(format!("the output is wrong: {what}"))
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_ne_bytes(*word))
}

impl<'a> Probe<'a> {
    pub(crate) fn new(
        device: Device,
        budget: Duration,
        most_bytes: Option<u64>,
        report: &'a mut dyn FnMut(Finding),
    ) -> Result<Self> {
        let is_cpu = device.describe().kind == "cpu";
        // On a board the device's memory is the system's, and more than it has free would be swapped or killed.
        let is_shared = is_cpu || device.number(Device::SHARES_HOST_MEMORY) != 0;
        let fitting = if is_shared {
            (crate::build::free_memory() / 4).min(
                (256 << 20)
                    .max(8 * device.number(Device::CACHE_SIZE))
                    .min(512 << 20),
            )
        } else {
            4 << 30
        };
        let memory = most_bytes
            .unwrap_or(fitting)
            .min(device.number(Device::MEMORY_SIZE) / 4)
            .min(device.number(Device::LARGEST_ALLOCATION));
        report(Finding::Device(device.describe()));
        Ok(Self {
            session: Session::open(device)?,
            is_cpu,
            budget,
            memory,
            report,
        })
    }

    /// Returns whether nothing failed.
    pub(crate) fn run(&mut self, test: Test) -> bool {
        let name = clap::ValueEnum::to_possible_value(&test)
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default();
        let answer = match test {
            Test::Bandwidth => self.bandwidth(),
            Test::Fp32 | Test::Fp16 | Test::Fp64 | Test::Int => self.compute(test, &name),
            Test::Transfer => self.transfer(),
            Test::Latency => self.latency(),
            Test::MemCombine => {
                let failed = mem_combine::CASES.iter().filter(|case| {
                    !self.conclude(format!("mem-combine {}", case.name), self.mem_combine(case))
                });
                return failed.count() == 0;
            }
        };
        self.conclude(name, answer)
    }

    fn conclude(&mut self, test: String, answer: Result<Answer>) -> bool {
        let (status, message) = match answer {
            Ok(Answer::Figures(figures)) => {
                for Figure {
                    name,
                    unit,
                    better,
                    samples,
                } in figures
                {
                    (self.report)(Finding::Figure {
                        test: None,
                        name,
                        unit: unit.into(),
                        better,
                        samples,
                    });
                }
                (TestStatus::Passed, String::new())
            }
            Ok(Answer::Unsupported(why)) => (TestStatus::Skipped, why.into()),
            Err(error) => (TestStatus::Failed, error.message),
        };
        (self.report)(Finding::Check {
            test,
            status,
            message,
        });
        status != TestStatus::Failed
    }

    fn samples<T>(&self, mut sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        let start = Instant::now();
        (0..MOST_SAMPLES)
            .take_while(|done| *done < FEWEST_SAMPLES || start.elapsed() < self.budget)
            .map(|_| sample())
            .collect()
    }

    fn seconds(&self, kernel: &Kernel, range: &Range) -> Result<f64> {
        let timing = self.session.time(kernel, range)?;
        Some(timing.end - timing.start)
            .filter(|seconds| *seconds > 0.0)
            .ok_or_else(|| Error::failed("the driver timed a kernel at zero"))
    }

    /// Samples of the variant with the highest rate. Each is tried three times, after a run that warms up.
    /// All must be right: a device that miscomputes one has no figure.
    fn sample_fastest<V: Variant>(&self, variants: &[V], sums: &Memory) -> Result<Vec<f64>> {
        let rate = |variant: &V| {
            let (kernel, range) = variant.dispatch();
            Ok(variant.work() / 1e9 / self.seconds(kernel, range)?)
        };
        let checked = |variant: &V, measure: &dyn Fn() -> Result<Vec<f64>>| {
            let mut found = vec![0; 4 * variant.sums()];
            self.session.write(sums, &found)?;
            let rates = measure()?;
            self.session.read_into(sums, &mut found)?;
            variant.verify(&found).map(|()| rates)
        };
        let best_of = |variant| {
            let rates = checked(variant, &|| (0..4).map(|_| rate(variant)).collect())?;
            Ok((stats::max(&rates[1..]).unwrap_or_default(), variant))
        };
        let rated = variants.iter().map(best_of).collect::<Result<Vec<_>>>()?;
        let (_, best) = rated
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .ok_or_else(|| Error::usage("there is no variant"))?;
        checked(best, &|| self.samples(|| rate(best)))
    }

    /// One dimension, in groups of at most `group`, which is a power of two.
    fn range(&self, kernel: &Kernel, items: usize, group: usize) -> Range {
        Range {
            global: vec![items],
            local: vec![group.min(1 << self.session.largest_group(kernel).ilog2())],
            offset: Vec::new(),
        }
    }
}
