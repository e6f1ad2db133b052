//! The flags of the workbench and the probe.

use crate::opencl::probe::ProbeTest;
use crate::opencl::workbench::syntax::DispatchVerb;
use crate::opencl::workbench::{Define, Tolerance, WorkbenchOptions};
use crate::support::values::Span;
use clap::Args;
use std::path::PathBuf;

// Which OpenCL device to use, and where to record what it shows.
#[derive(Debug, Args)]
pub(crate) struct DeviceArgs {
    /// The platform's number [default: the first that has a device]
    #[arg(long, value_name = "N")]
    pub platform: Option<usize>,
    /// The device's number on it
    #[arg(long, value_name = "N")]
    pub device: Option<usize>,
    /// The OpenCL driver, if it is not found by itself
    #[arg(long, value_name = "PATH")]
    pub opencl_library: Option<String>,
    /// Also write what was found to this file, for a manifest's parser = "workbench"
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

// The flags of `cl`.
#[derive(Debug, Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct WorkbenchArgs {
    /// A script, or a run whose capture to replay [default: a prompt, or the lines on stdin]
    pub script: Option<PathBuf>,
    /// For an `expect` that names no type, and in place of a capture's own tolerance: float:1e-4
    #[arg(long, value_name = "TYPE:LIMIT")]
    pub tolerance: Option<Tolerance>,
    /// A buffer of a capture that keeps its data and is not seeded, such as one of indexes
    #[arg(long, value_name = "NAME")]
    pub keep: Vec<String>,
    /// Make each `run` a `time`; an edited kernel takes turns with the original, and gets a verdict
    #[arg(long)]
    pub time: bool,
    /// Make each `run` a `tune`, which searches for the best local size
    #[arg(long, conflicts_with = "time")]
    pub tune: bool,
    /// With --tune, also try these values of a macro: M0=2,4,8. A value may be a formula: REST=M%M0
    #[arg(long, value_name = "NAME=VALUES", requires = "tune")]
    pub define: Vec<Define>,
    /// The global size for those values, from macros and the given sides GX, GY and GZ: GX,M/M0,GZ
    #[arg(
        long,
        value_name = "FORMULAS",
        value_delimiter = ',',
        requires = "define"
    )]
    pub global: Vec<String>,
    /// With --tune, put each best local size into this tuner file of ArmCL's, which may be new
    #[arg(long, value_name = "FILE", requires = "tune", conflicts_with_all = ["define", "watch"])]
    pub tuner_file: Option<PathBuf>,
    /// Check and time again whenever a file beside the script is saved
    #[arg(long, requires = "script", conflicts_with = "record")]
    pub watch: bool,
    /// Print the edit of a run's capture as a patch for the library's own files, and run nothing
    #[arg(long, requires = "script", conflicts_with_all = ["time", "tune", "watch", "record"])]
    pub diff: bool,
    #[command(flatten)]
    pub device: DeviceArgs,
}

// The flags of the helper `opencl-probe`, which only its manifest passes.
#[derive(Debug, Args)]
pub(crate) struct ProbeArgs {
    #[arg(required = true)]
    pub tests: Vec<ProbeTest>,
    #[arg(long, default_value = "100ms")]
    pub budget: Span,
    #[arg(long, value_parser = crate::support::units::parse_size)]
    pub memory: Option<u64>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl WorkbenchArgs {
    pub(crate) fn options(&self) -> WorkbenchOptions {
        let runs_as = if self.tune {
            Some(DispatchVerb::Tune)
        } else if self.time || self.watch {
            Some(DispatchVerb::Time)
        } else {
            None
        };
        WorkbenchOptions {
            library: self.device.opencl_library.clone(),
            platform: self.device.platform,
            device: self.device.device,
            tolerance: self.tolerance,
            runs_as,
            kept_memory: self.keep.clone(),
            defines: self.define.clone(),
            global: self.global.clone(),
            crashed: Vec::new(),
        }
    }
}
