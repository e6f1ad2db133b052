//! The peak rate of multiply-adds, each counted as two operations.
//!
//! A work-item runs several independent chains of them. A floating-point chain adds 1 at each step,
//! so its end tells how many steps really ran.

mod layout;

pub(super) use layout::{DOUBLE, FLOAT, HALF, UINT};

use super::sampling::CheckedKernel;
use super::{Probe, ProbeFigure, ProbeOutcome, uints, wrong_output};
use crate::opencl::driver::api;
use crate::opencl::driver::{Argument, Kernel, Memory, NdRange, Program};
use crate::record::Better;
use crate::support::error::Result;
use layout::{ChainLayout, ChainShape, NumberType, WIDEST_VECTOR};
use std::rc::Rc;

/// Work-items whose local ids differ by this much start from the same seeds.
const SEED_PERIOD: usize = 16;

/// Enough for 32 vectors of the greatest width.
const SEED_COUNT: usize = 32 * WIDEST_VECTOR;

const SUMS_BYTES: usize = 16 << 20;

/// The index of the kernels' argument `rounds`.
const ROUNDS_ARGUMENT: u32 = 4;

/// How long a dispatch should take, so that its start and its end do not count.
const WANTED_SECONDS: f64 = 0.008;

// A dispatch starts with these steps and groups, and grows at most so often and by so much.
const FIRST_STEPS: usize = 128;
const FIRST_GROUPS_PER_UNIT: usize = 8;
const MAX_GROWTHS: usize = 5;
const LARGEST_GROWTH: f64 = 64.0;

impl Probe<'_> {
    /// Measures the rate for the type `number`, as a figure called `name`.
    pub(super) fn compute(&self, number: &'static NumberType, name: &str) -> Result<ProbeOutcome> {
        let extensions = self.session.device.text(api::CL_DEVICE_EXTENSIONS);
        if number
            .extension
            .is_some_and(|needed| !extensions.contains(needed))
        {
            return Ok(ProbeOutcome::Unsupported("the device lacks this type"));
        }

        let layout = if self.is_cpu {
            ChainLayout::for_cpu(number)
        } else {
            ChainLayout::for_gpu(number)
        };
        let program = self.build(&layout.source(number), &layout.build_options(number))?;
        let seeds = Rc::new(self.session.create_buffer_with(&seed_bytes(number))?);
        let sums = Rc::new(self.session.create_buffer(SUMS_BYTES as u64, 0)?);

        let mut kernels = Vec::new();
        for (index, &shape) in layout.shapes.iter().enumerate() {
            let kernel = self.bound_kernel(&program, index, number, [&seeds, &sums])?;
            let mut chains = ChainKernel {
                // The number of work-items is set below, as the kernel grows.
                range: self.range(&kernel, 0, layout.group),
                kernel,
                number,
                shape,
                steps: FIRST_STEPS,
            };
            self.grow_until_long_enough(&mut chains, layout.steps_per_round)?;
            kernels.push(chains);
        }

        Ok(ProbeOutcome::Measured(vec![ProbeFigure {
            name: name.into(),
            unit: if number.is_integer { "GIOPS" } else { "GFLOPS" },
            better: Better::Higher,
            samples: self.sample_fastest(&kernels, &sums)?,
        }]))
    }

    /// Makes the kernel for the shape at `index`, and binds all its arguments but the number of
    /// rounds. The two ones are what each step multiplies by and adds.
    fn bound_kernel(
        &self,
        program: &Program,
        index: usize,
        number: &NumberType,
        [seeds, sums]: [&Rc<Memory>; 2],
    ) -> Result<Kernel> {
        let kernel = self
            .session
            .create_kernel(program, &format!("chains{index}"))?;
        let one = || Argument::Bytes(number.passed_bits(1).to_ne_bytes().into());
        let arguments = [Argument::from(seeds), Argument::from(sums), one(), one()];
        self.session.bind_all(&kernel, arguments)?;
        Ok(kernel)
    }

    /// Gives `chains` more work until a dispatch takes about [`WANTED_SECONDS`]. It starts small,
    /// so that a slow GPU does not run into its watchdog.
    fn grow_until_long_enough(
        &self,
        chains: &mut ChainKernel,
        steps_per_round: usize,
    ) -> Result<()> {
        let units = self
            .session
            .device
            .number(api::CL_DEVICE_MAX_COMPUTE_UNITS)
            .max(1);
        let group = chains.range.local[0];
        // A wave is enough work-items to give every compute unit its first groups.
        let wave = usize::try_from(units).unwrap_or(1) * FIRST_GROUPS_PER_UNIT * group;
        chains.range.global[0] = wave.min(chains.most_items()) / group * group;

        for growths in 0..=MAX_GROWTHS {
            let rounds = i32::try_from(chains.steps / steps_per_round).unwrap_or(i32::MAX);
            let rounds = Argument::Bytes(rounds.to_ne_bytes().into());
            self.session.bind(&chains.kernel, ROUNDS_ARGUMENT, rounds)?;
            let factor = growth_factor(self.device_seconds(chains)?);

            // The first dispatch also warms up, so its time alone does not end the search.
            let is_long_enough = growths > 0 && factor < 2;
            if is_long_enough || growths == MAX_GROWTHS {
                break;
            }
            chains.grow(factor, wave);
        }
        Ok(())
    }
}

/// How many times as much work a dispatch that took `seconds` should do.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it is small and positive, and is meant to be rounded down"
)]
fn growth_factor(seconds: f64) -> usize {
    (WANTED_SECONDS / seconds).min(LARGEST_GROWTH) as usize
}

fn seed_bytes(number: &NumberType) -> Vec<u8> {
    (0..SEED_COUNT)
        .flat_map(|index| number.passed_bits(seed(index)).to_ne_bytes())
        .collect()
}

/// The value at `index` among those that chains start from. It is small, and differs from its
/// neighbours.
fn seed(index: usize) -> usize {
    index * 7 % 61
}

/// A kernel in which each lane of each work-item writes the sum of its chains' ends.
struct ChainKernel {
    kernel: Kernel,
    range: NdRange,
    number: &'static NumberType,
    shape: ChainShape,
    /// The length of each chain.
    steps: usize,
}

impl CheckedKernel for ChainKernel {
    fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    fn range(&self) -> &NdRange {
        &self.range
    }

    fn work(&self) -> f64 {
        let multiply_adds_per_item = self.shape.width * self.shape.chains * self.steps;
        2.0 * multiply_adds_per_item as f64 * self.range.global[0] as f64
    }

    fn sum_count(&self) -> usize {
        self.shape.width * self.range.global[0]
    }

    fn verify(&self, sums: &[u8]) -> Result<()> {
        let width = self.shape.width;
        let distinct_items = self.range.local[0].min(SEED_PERIOD);
        let expected: Vec<u32> = (0..distinct_items * width)
            .map(|index| self.expected_sum(index / width, index % width))
            .collect();

        let mismatch = uints(sums)
            .zip(expected.iter().cycle())
            .position(|(found, expected)| found != *expected);
        if let Some(index) = mismatch {
            return Err(wrong_output(&format!(
                "work-item {} did not compute its {} steps",
                index / width,
                self.steps
            )));
        }
        Ok(())
    }
}

impl ChainKernel {
    /// The most work-items whose sums fit in their buffer.
    fn most_items(&self) -> usize {
        SUMS_BYTES / (size_of::<u32>() * self.shape.width)
    }

    /// Multiplies the work by about `factor`: with longer chains as far as they can go, and then
    /// with more waves of `wave` work-items. It never shrinks.
    fn grow(&mut self, factor: usize, wave: usize) {
        let wanted_steps = self.steps * factor;
        let steps = wanted_steps.min(self.number.most_steps);
        let remaining_factor = wanted_steps / steps.max(1);

        let items = self.range.global[0];
        let waves = (items / wave * remaining_factor).min(self.most_items() / wave);
        self.range.global[0] = items.max(waves * wave);
        self.steps = self.steps.max(steps);
    }

    /// The bits that one lane of a work-item must write. `item` is below [`SEED_PERIOD`].
    fn expected_sum(&self, item: usize, lane: usize) -> u32 {
        let ChainShape { width, chains } = self.shape;
        let seeds = (0..chains).map(|chain| seed((item + chain) * width + lane));
        if self.number.is_integer {
            let starts = seeds.map(|seed| self.number.passed_bits(seed)).collect();
            sum_of_integer_chains(starts, self.steps)
        } else {
            let sum = seeds.sum::<usize>() + chains * self.steps;
            self.number.passed_bits(sum)
        }
    }
}

/// As in the kernel, each step multiplies a chain by another one and adds 1.
fn sum_of_integer_chains(mut chains: Vec<u32>, steps: usize) -> u32 {
    let count = chains.len();
    for _ in 0..steps {
        for chain in 0..count {
            let factor = chains[(chain + count / 2) % count];
            chains[chain] = chains[chain].wrapping_mul(factor).wrapping_add(1);
        }
    }
    chains.into_iter().fold(0, u32::wrapping_add)
}
