//! Takes samples within the probe's budget, and picks the fastest of a kernel's shapes.

use super::Probe;
use crate::opencl::driver::{Kernel, Memory, NdRange};
use crate::support::error::{Error, Result};
use crate::support::stats;
use std::time::Instant;

const MIN_SAMPLES: usize = 5;
const MAX_SAMPLES: usize = 1_000;

/// How often each shape is timed to find the fastest, after one dispatch that warms up.
const TRIES: usize = 3;

/// One shape of a kernel, ready to run. It writes sums, by which its work can be checked.
pub(super) trait CheckedKernel {
    fn kernel(&self) -> &Kernel;

    fn range(&self) -> &NdRange;

    /// The bytes or the operations of one dispatch.
    fn work(&self) -> f64;

    /// How many sums it writes. Each has 32 bits.
    fn sum_count(&self) -> usize;

    fn verify(&self, sums: &[u8]) -> Result<()>;
}

impl Probe<'_> {
    /// Calls `take_sample` until the budget is spent.
    pub(super) fn sample<T>(&self, mut take_sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        let start = Instant::now();
        let mut samples = Vec::new();
        while samples.len() < MAX_SAMPLES {
            if samples.len() >= MIN_SAMPLES && start.elapsed() >= self.budget {
                break;
            }
            samples.push(take_sample()?);
        }
        Ok(samples)
    }

    /// Samples the rate of the fastest of `shapes`, which all write to `sums`.
    ///
    /// All of them must be right: a device that miscomputes one gets no figure.
    pub(super) fn sample_fastest(
        &self,
        shapes: &[impl CheckedKernel],
        sums: &Memory,
    ) -> Result<Vec<f64>> {
        let mut rated = Vec::new();
        for shape in shapes {
            let rate = self.verified(shape, sums, || self.best_rate(shape))?;
            rated.push((shape, rate));
        }
        let Some((fastest, _)) = rated.into_iter().max_by(|(_, a), (_, b)| a.total_cmp(b)) else {
            return Err(Error::usage("there is no variant"));
        };
        self.verified(fastest, sums, || self.sample(|| self.rate(fastest)))
    }

    /// Clears the sums, calls `measure`, and returns its result if the sums are then right.
    fn verified<T>(
        &self,
        shape: &impl CheckedKernel,
        sums: &Memory,
        measure: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut bytes = vec![0; size_of::<u32>() * shape.sum_count()];
        self.session.write(sums, &bytes)?;
        let measured = measure()?;
        self.session.read_into(sums, &mut bytes)?;
        shape.verify(&bytes)?;
        Ok(measured)
    }

    fn best_rate(&self, shape: &impl CheckedKernel) -> Result<f64> {
        let _warm_up = self.rate(shape)?;
        let rates: Vec<f64> = (0..TRIES)
            .map(|_| self.rate(shape))
            .collect::<Result<_>>()?;
        Ok(stats::max(&rates).unwrap_or_default())
    }

    /// Runs one dispatch, and returns its rate in billions of bytes or operations a second.
    fn rate(&self, shape: &impl CheckedKernel) -> Result<f64> {
        Ok(shape.work() / 1e9 / self.device_seconds(shape)?)
    }

    /// How long one dispatch takes.
    pub(super) fn device_seconds(&self, shape: &impl CheckedKernel) -> Result<f64> {
        let timing = self.session.time(shape.kernel(), shape.range())?;
        let seconds = timing.end - timing.start;
        if seconds > 0.0 {
            Ok(seconds)
        } else {
            Err(Error::failed("the driver timed a kernel at zero"))
        }
    }
}
