//! Preloads a launch's shims into the program, and into nothing else that armbench starts.

use super::instrument::{Instrument, Report};
use crate::opencl::driver;
use crate::plan::Shim;
use crate::support::error::Result;
use crate::support::values::Variables;

const PRELOAD: &str = "LD_PRELOAD";

pub(super) struct ShimLoader<'a>(pub &'a [Shim]);

impl Instrument for ShimLoader<'_> {
    fn prepare(&mut self, env: &mut Variables) -> Result<()> {
        for shim in self.0 {
            // A bare name, because this list also splits at spaces.
            let list = driver::prepend(&[shim.file_name().into()], PRELOAD, env.get(PRELOAD));
            env.insert(PRELOAD.into(), list);
            env.extend(shim.env.clone());
        }
        Ok(())
    }

    fn report(&mut self, _report: &mut Report<'_>) -> Result<()> {
        Ok(())
    }
}
