//! The flags of `doctor`.

use super::TargetArgs;
use clap::Args;
use std::path::PathBuf;

// What `doctor` is to do.
#[derive(Debug, Args)]
pub(crate) struct DoctorArgs {
    /// Show that each clock follows a pin and comes back after a kill; takes under a minute
    #[arg(long)]
    pub self_test: bool,
    /// Save the sysfs files that armbench reads as a .tar.gz, for a bug report or ARMBENCH_SYSFS
    #[arg(long, value_name = "FILE", conflicts_with = "self_test")]
    pub snapshot: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetArgs,
    /// Only what a host needs of this machine, with this OpenCL driver if it is not empty
    #[arg(long, hide = true)]
    pub as_target: Option<String>,
    /// Print the snapshot, for a host to save
    #[arg(long, hide = true)]
    pub send_snapshot: bool,
}
