//! Preloads a launch's shims into the program, and into nothing else that armbench starts.

use super::instrument::{Instrument, Report};
use crate::execute::command::LocalCommand;
use crate::opencl::driver;
use crate::plan::Shim;
use crate::support::elf::Abi;
use crate::support::error::Result;
use crate::support::values::Variables;
use std::path::Path;

const PRELOAD: &str = "LD_PRELOAD";

pub(super) struct ShimLoader<'a> {
    shims: Vec<&'a Shim>,
}

impl<'a> ShimLoader<'a> {
    pub(super) fn new(command: &LocalCommand<'a>) -> Self {
        let plan = command.plan;
        let fits = |shim: &Shim| {
            let abi = Abi::of_file(&shim.library().path(&plan.roots));
            abi.is_some() && abi == Abi::of_file(Path::new(command.executable()))
        };
        // Where a second start times the kernels, the one that gives the headline is left alone.
        let takes_notes = plan.launch.kernel_timing.is_none();
        let is_wanted = |shim: &&Shim| shim.notes_file.is_none() || takes_notes && fits(shim);
        Self {
            shims: plan.launch.shims.iter().filter(is_wanted).collect(),
        }
    }
}

impl Instrument for ShimLoader<'_> {
    fn prepare(&mut self, env: &mut Variables) -> Result<()> {
        for shim in &self.shims {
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
