//! The flags of `sweep`.

use super::common::{BuildArgs, when_busy};
use super::results::Gate;
use super::target::TargetArgs;
use crate::experiment::sweep::SweepSpec;
use crate::support::units::Percent;
use clap::Args;
use std::path::PathBuf;

// What the sweep's file does not say.
#[derive(Debug, Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct SweepArgs {
    /// The sweep's TOML file
    pub file: PathBuf,
    /// List the points, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run only what this file's latest sweep lacks
    #[arg(long)]
    pub resume: bool,
    /// Exit with 5 if a point is slower than its baseline: the first of the file's revs or instances
    #[arg(long)]
    pub fail_on_regression: bool,
    /// Exit with 6 if a comparison is inconclusive
    #[arg(long)]
    pub require_verdict: bool,
    /// The smallest change that counts [default: the file's, else the manifests', else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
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
    pub(crate) fn gate(&self) -> Gate {
        Gate {
            fail_on_regression: self.fail_on_regression,
            require_verdict: self.require_verdict,
            threshold: self.threshold,
            metric: None,
        }
    }

    pub(crate) fn into_spec(self) -> SweepSpec {
        SweepSpec {
            is_gate: self.gate().can_fail(),
            threshold: self.threshold,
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
