//! A stored run in other tools' formats.

mod dvdt;
mod trace;

pub use dvdt::write as write_dvdt;

use crate::error::Result;
use crate::record::{Run, RunFolder};
use std::io::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A timeline for ui.perfetto.dev: calls, kernels, clocks and temperature
    Trace,
    /// The last repetition's OpenCL calls, as dvdt-prof wrote them
    DvdtProf,
}

pub fn write(format: Format, run: &Run, folder: &RunFolder, out: &mut dyn Write) -> Result<()> {
    match format {
        Format::Trace => trace::write(run, folder, out),
        Format::DvdtProf => dvdt::write(run, run.repetitions.last(), folder, out),
    }
}

/// The items of a JSON array, one on each line, without holding them all.
struct JsonLines<'a> {
    out: &'a mut dyn Write,
    is_first: bool,
}

impl<'a> JsonLines<'a> {
    fn open(out: &'a mut dyn Write, opening: &str) -> Result<Self> {
        written(out.write_all(opening.as_bytes()))?;
        Ok(Self { out, is_first: true })
    }

    fn push(&mut self, item: &serde_json::Value) -> Result<()> {
        written(write!(self.out, "{}\n{item}", if std::mem::take(&mut self.is_first) { "" } else { "," }))
    }

    fn close(self, closing: &str) -> Result<()> {
        written(writeln!(self.out, "\n{closing}"))
    }
}

fn written(outcome: std::io::Result<()>) -> Result<()> {
    outcome.map_err(|cause| crate::error::Error::usage(format!("cannot write the export: {cause}")))
}
