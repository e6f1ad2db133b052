//! The process behind the program `opencl-probe`.

use super::cl::write_findings;
use crate::cli::args::ProbeArgs;
use crate::cli::terminal::output;
use crate::opencl::driver::OpenClLibrary;
use crate::opencl::probe::Probe;
use crate::parse::WorkbenchFinding;
use crate::support::error::{Error, Result};
use crate::support::units::display::quantity;
use crate::support::{stats, text};

pub(crate) fn probe(args: ProbeArgs) -> Result<()> {
    let library = OpenClLibrary::named_or_usual(args.device.opencl_library.as_deref())?;
    let device = library.device(args.device.platform, args.device.device)?;

    let mut findings = Vec::new();
    let mut report = |finding: WorkbenchFinding| {
        output::text(&describe(&finding));
        findings.push(finding);
    };
    let mut probe = Probe::new(device, args.budget.0, args.memory, &mut report)?;
    let mut failed = 0_usize;
    for test in args.tests {
        let has_passed = probe.run(test);
        if !has_passed {
            failed += 1;
        }
    }
    // Closing a GPU's context takes a tenth of a second, and the process is about to end.
    std::mem::forget(probe);

    if let Some(file) = &args.device.record {
        write_findings(file, &findings)?;
    }
    if failed > 0 {
        let tests = text::count(failed, "test");
        return Err(Error::failed(format!("{tests} failed")));
    }
    Ok(())
}

/// The line to print for a finding. Empty for one that is no news, such as a check with no message.
fn describe(finding: &WorkbenchFinding) -> String {
    match finding {
        WorkbenchFinding::Device(device) => format!("{} on {}", device.device, device.platform),
        WorkbenchFinding::Warning { message } => format!("warning: {message}"),
        WorkbenchFinding::Figure {
            name,
            unit,
            samples,
            ..
        } => {
            let mean = stats::mean(samples).unwrap_or_default();
            format!("{name}: {}", quantity(mean, unit))
        }
        WorkbenchFinding::Check {
            test,
            status,
            message,
        } if !message.is_empty() => format!("{test} {}: {message}", status.word()),
        _ => String::new(),
    }
}
