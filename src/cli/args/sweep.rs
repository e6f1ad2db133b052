//! The flags of `sweep`.

use super::common::{BuildArgs, when_busy};
use super::target::TargetArgs;
use crate::experiment::sweep::SweepSpec;
use clap::Args;
use std::path::PathBuf;

// What the sweep's file does not say.
#[derive(Debug, Args)]
pub(crate) struct SweepArgs {
    /// The sweep's TOML file
    pub file: PathBuf,
    /// List the points, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run only what this file's latest sweep lacks
    #[arg(long)]
    pub resume: bool,
    /// A label for each of its runs
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Fail a point instead of waiting when the board is in use
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    pub build: BuildArgs,
    #[command(flatten)]
    pub target: TargetArgs,
}

impl SweepArgs {
    pub(crate) fn into_spec(self) -> SweepSpec {
        SweepSpec {
            file: self.file,
            is_dry_run: self.dry_run,
            resumes: self.resume,
            tags: self.tags,
            when_busy: when_busy(self.no_wait),
            build: self.build.settings(),
            targets: self.target.into(),
        }
    }
}
