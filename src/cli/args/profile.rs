//! The profiler's flags.

use super::clocks::Frequencies;
use super::common::{Labels, LimitArgs, assignment, run_settings};
use super::target::TargetArgs;
use crate::experiment::ProfilerOptions;
use crate::experiment::profile::ProfileSpec;
use crate::plan::{Capture, Intercept, Repetitions};
use crate::record::LocalSize;
use clap::Args;
use std::path::PathBuf;

// The flags that set up the OpenCL profiler, on every command that starts a program.
#[derive(Debug, Args)]
#[command(next_help_heading = "OpenCL profile")]
pub(crate) struct ProfilerArgs {
    /// Profile, with this local size for a kernel: gemm_mm:4,16, or '*:null' to leave all to the driver
    #[arg(long, value_name = "KERNEL:SIZE")]
    pub lws: Vec<LocalSize>,
    /// Write a workbench script that replays a kernel: slowest; a name or a pattern, with #slowest or #N for a dispatch; or all
    #[arg(long, value_name = "KERNEL")]
    pub capture: Option<Capture>,
    /// The most that a capture may write [default: 1GiB]
    #[arg(long, value_name = "SIZE", requires = "capture", value_parser = crate::support::units::parse_size)]
    pub capture_limit: Option<u64>,
    /// Profile, with all that CK's dvdt-prof recorded
    #[arg(long)]
    pub dvdt_prof: bool,
    /// Profile, getting between the program and its driver in this way [default: path]
    #[arg(long, value_name = "HOW")]
    pub intercept: Option<Intercept>,
    /// Profile a program of another word size, with the forwarder of this build of armbench
    #[arg(long, value_name = "PATH")]
    pub forwarder: Option<PathBuf>,
}

impl ProfilerArgs {
    /// `is_requested` is whether the profiler is on even without any of these flags.
    pub(super) fn into_options(mut self, is_requested: bool) -> ProfilerOptions {
        if let Some(capture) = &mut self.capture
            && let Some(limit) = self.capture_limit
        {
            capture.limit = limit;
        }
        ProfilerOptions {
            is_requested,
            local_sizes: self.lws,
            capture: self.capture,
            acts_as_dvdt_prof: self.dvdt_prof,
            intercept: self.intercept,
            forwarder: self.forwarder,
        }
    }
}

// The flags of `profile`.
#[derive(Debug, Args)]
#[command(mut_arg("cpu_freq", |arg| arg.help("max, min, keep or a step such as 1.8GHz [default: keep]")))]
#[command(mut_arg("gpu_freq", |arg| arg.help("The same for the GPU [default: keep]")))]
pub(crate) struct ProfileArgs {
    /// The executable and its arguments. It starts in the current folder
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<String>,
    /// Set a variable for the command
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// How often to start the command
    #[arg(long, value_name = "N|auto", default_value = "1")]
    pub repetitions: Repetitions,
    /// The OpenCL driver, if it is not the one that the command would find
    #[arg(long, value_name = "PATH")]
    pub opencl_library: Option<PathBuf>,
    /// Exit with 4 instead of waiting when the board is in use
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    pub limits: LimitArgs,
    #[command(flatten)]
    pub target: TargetArgs,
    #[command(flatten)]
    pub labels: Labels,
    #[command(flatten)]
    pub profiler: ProfilerArgs,
    #[command(flatten)]
    pub frequencies: Frequencies,
}

impl ProfileArgs {
    pub(crate) fn into_spec(self) -> ProfileSpec {
        let is_profiler_requested = true;
        ProfileSpec {
            command_line: self.command,
            env: self.env.into_iter().collect(),
            repetitions: self.repetitions,
            clocks: self.frequencies.request(),
            opencl_library: self.opencl_library,
            targets: self.target.into(),
            profiler: self.profiler.into_options(is_profiler_requested),
            settings: run_settings(self.limits, self.labels, self.no_wait),
        }
    }
}
