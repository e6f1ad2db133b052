//! The process behind the program `opencl-probe`.

use super::args::ProbeArgs;
use super::output;
use super::workbench::record;
use crate::opencl::driver::Library;
use crate::opencl::probe::Probe;
use crate::parse::Finding;
use crate::present::view;
use crate::support::error::{Error, Result};
use crate::support::{stats, text};

pub(crate) fn probe(args: ProbeArgs) -> Result<()> {
    let (asked, mut findings) = (args.device, Vec::new());
    let library = Library::named_or_usual(asked.opencl_library.as_deref())?;
    let mut report = |finding: Finding| {
        let _ = output::text(&match &finding {
            Finding::Device(device) => format!("{} on {}", device.device, device.platform),
            Finding::Figure {
                name,
                unit,
                samples,
                ..
            } => {
                format!(
                    "{name}: {}",
                    view::quantity(stats::mean(samples).unwrap_or_default(), unit)
                )
            }
            Finding::Check {
                test,
                status,
                message,
            } if !message.is_empty() => {
                format!("{test} {}: {message}", status.word())
            }
            _ => String::new(),
        });
        findings.push(finding);
    };
    let mut probe = Probe::new(
        library.device(asked.platform, asked.device)?,
        args.budget.0,
        args.memory,
        &mut report,
    )?;
    let failed = args
        .tests
        .into_iter()
        .filter(|test| !probe.run(*test))
        .count();
    // Closing a GPU's context takes a tenth of a second, and the process is about to end.
    std::mem::forget(probe);
    record(asked.record.as_deref(), &findings)?;
    if failed == 0 {
        Ok(())
    } else {
        Err(Error::failed(format!(
            "{} failed",
            text::count(failed, "test")
        )))
    }
}
