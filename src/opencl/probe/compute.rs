//! Peak multiply-adds, each counted as two operations. A float chain adds 1 at each step, so its end tells how many ran.

use super::{Answer, Figure, Probe, Test, Variant, words, wrong};
use crate::opencl::driver::{Argument, Device, Kernel, Range};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;

const SEEDS: usize = 32 * 16;
const MOST_OUTPUT: usize = 16 << 20;
/// Long enough to hide a dispatch's start and end.
const KERNEL_SECONDS: f64 = 0.008;

struct Chains {
    kernel: Kernel,
    range: Range,
    is_integer: bool,
    width: usize,
    chains: usize,
    /// Of each chain.
    steps: usize,
}

fn seed(index: usize) -> u32 {
    (index * 7 % 61) as u32
}

impl Variant for Chains {
    fn dispatch(&self) -> (&Kernel, &Range) {
        (&self.kernel, &self.range)
    }

    fn work(&self) -> f64 {
        2.0 * (self.width * self.chains * self.steps) as f64 * self.range.global[0] as f64
    }

    fn sums(&self) -> usize {
        self.width * self.range.global[0]
    }

    fn verify(&self, sums: &[u8]) -> Result<()> {
        let (width, places) = (self.width, self.range.local[0].min(16));
        let expected: Vec<u32> = (0..places * width)
            .map(|index| self.expected(index / width, index % width))
            .collect();
        let mismatch = words(sums)
            .zip(expected.iter().cycle())
            .position(|(found, expected)| found != *expected);
        mismatch.map_or(Ok(()), |index| {
            Err(wrong(format!(
                "work-item {} did not compute its {} steps",
                index / width,
                self.steps
            )))
        })
    }
}

impl Chains {
    /// For a work-item at `place` among 16.
    fn expected(&self, place: usize, lane: usize) -> u32 {
        let mut x: Vec<u32> = (0..self.chains)
            .map(|chain| seed((place + chain) * self.width + lane))
            .collect();
        if !self.is_integer {
            return ((x.iter().sum::<u32>() as usize + self.chains * self.steps) as f32).to_bits();
        }
        for chain in (0..self.steps).flat_map(|_| 0..self.chains) {
            x[chain] = x[chain]
                .wrapping_mul(x[(chain + self.chains / 2) % self.chains])
                .wrapping_add(1);
        }
        x.into_iter().fold(0, u32::wrapping_add)
    }
}

impl Probe<'_> {
    pub(super) fn compute(&self, test: Test, name: &str) -> Result<Answer> {
        let (session, is_integer) = (&self.session, test == Test::Int);
        // A half counts exactly only up to 2048.
        let (scalar, bytes, extension, most_steps) = match test {
            Test::Fp16 => ("half", 2, "cl_khr_fp16", 1_920),
            Test::Fp64 => ("double", 8, "cl_khr_fp64", 16_384),
            Test::Int => ("uint", 4, "", 16_384),
            _ => ("float", 4, "", 16_384),
        };
        if !session.device.text(Device::EXTENSIONS).contains(extension) {
            return Ok(Answer::Unsupported("the device lacks this type"));
        }
        // Each a vector's width and a number of chains: enough to fill the pipelines, and few enough for the registers.
        let shapes = if self.is_cpu {
            [(32 / bytes, 12), ((64 / bytes).min(16), 6)]
        } else {
            [((4 / bytes).max(1), 8), (16 / bytes, 2)]
        };
        let per_round = if self.is_cpu { 8 } else { 64 };
        let pragma = if extension.is_empty() {
            String::new()
        } else {
            format!("#pragma OPENCL EXTENSION {extension} : enable\n")
        };
        let kernels = shapes.iter().enumerate().map(|(index, (width, chains))| {
            format!(
                "CHAINED(chains{index}, {}, {chains})\n",
                if *width > 1 {
                    width.to_string()
                } else {
                    String::new()
                }
            )
        });
        let options = format!(
            "-DTYPE={scalar} -DSTEPS={per_round} -DSUM={}",
            if is_integer {
                "uint -DIS_INTEGER"
            } else {
                "float"
            }
        );
        let program = session.program(
            (pragma + include_str!("compute.cl") + &kernels.collect::<String>()).as_bytes(),
            false,
            &options,
        )?;

        let number = |value: u32| {
            if is_integer {
                value.to_ne_bytes()
            } else {
                (value as f32).to_ne_bytes()
            }
        };
        let seeds = Rc::new(
            session.buffer_of(
                &(0..SEEDS)
                    .flat_map(|index| number(seed(index)))
                    .collect::<Vec<u8>>(),
            )?,
        );
        let sums = Rc::new(session.buffer(MOST_OUTPUT as u64, 0)?);
        let variant = |(index, (width, chains)): (usize, (usize, usize))| {
            let kernel = session.kernel(&program, &format!("chains{index}"))?;
            let one = Argument::Bytes(number(1).into());
            session.bind_all(
                &kernel,
                [
                    Argument::from(&seeds),
                    Argument::from(&sums),
                    one.clone(),
                    one,
                ],
            )?;
            let range = self.range(&kernel, 0, if self.is_cpu { 16 } else { 256 });
            self.sized(
                Chains {
                    kernel,
                    range,
                    is_integer,
                    width,
                    chains,
                    steps: 0,
                },
                per_round,
                most_steps,
            )
        };
        let samples = self.sample_fastest(
            &shapes
                .into_iter()
                .enumerate()
                .map(variant)
                .collect::<Result<Vec<_>>>()?,
            &sums,
        )?;
        Ok(Answer::Figures(vec![Figure {
            name: name.into(),
            unit: if is_integer { "GIOPS" } else { "GFLOPS" },
            better: Better::Higher,
            samples,
        }]))
    }

    /// Starts small, so that a slow GPU meets no watchdog, and grows until a dispatch takes long enough.
    fn sized(&self, mut variant: Chains, per_round: usize, most_steps: usize) -> Result<Chains> {
        let wave = self.session.device.number(Device::COMPUTE_UNITS).max(1) as usize
            * variant.range.local[0]
            * 8;
        let most_items = MOST_OUTPUT / (4 * variant.width);
        let whole_groups =
            |items: usize| items.min(most_items) / variant.range.local[0] * variant.range.local[0];
        (variant.range.global[0], variant.steps) = (whole_groups(wave), 128);
        for attempt in 0.. {
            self.session.bind(
                &variant.kernel,
                4,
                Argument::Bytes(((variant.steps / per_round) as i32).to_ne_bytes().into()),
            )?;
            let growth = (KERNEL_SECONDS / self.seconds(&variant.kernel, &variant.range)?).min(64.0)
                as usize;
            let (steps, waves) = (
                (variant.steps * growth).min(most_steps),
                variant.range.global[0] / wave,
            );
            let items =
                (waves * (growth * variant.steps / steps.max(1))).min(most_items / wave) * wave;
            if attempt > 0 && (growth < 2 || attempt == 5) {
                break;
            }
            (variant.range.global[0], variant.steps) =
                (items.max(variant.range.global[0]), steps.max(variant.steps));
        }
        Ok(variant)
    }
}
