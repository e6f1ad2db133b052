//! The flags of `bisect`.

use super::common::Labels;
use super::launch::SelectionArgs;
use super::measuring::MeasuringArgs;
use crate::experiment::RangeSpec;
use crate::experiment::bisect::{BisectSpec, SearchSpec};
use crate::plan::Repetitions;
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use clap::Args;

// The two ends, what to search on, and how to measure.
#[derive(Debug, Args)]
pub(crate) struct BisectArgs {
    /// A commit before the change
    #[arg(long, alias = "old", value_name = "REV", required_unless_present_any = ["resume", "abandon"])]
    pub good: Option<String>,
    /// A commit after it, whether that is slower, faster or failing [default: HEAD]
    #[arg(long, alias = "new", value_name = "REV", requires = "good")]
    pub bad: Option<String>,
    /// Search on this metric, such as instructions [default: the primary one that changed most]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<String>,
    /// Search on this kernel's time
    #[arg(long, value_name = "NAME", conflicts_with = "metric")]
    pub kernel: Option<String>,
    /// The smallest change that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
    /// Follow only the first parent of each merge
    #[arg(long)]
    pub first_parent: bool,
    /// Go on with a search that was stopped; alone, with the last one
    #[arg(long)]
    pub resume: bool,
    /// Delete the builds of the searches that were stopped
    #[arg(long, conflicts_with_all = ["resume", "good"])]
    pub abandon: bool,
    #[command(flatten)]
    pub labels: Labels,
    #[command(flatten)]
    pub selection: SelectionArgs,
    /// Only the commits that touch these files or folders
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<String>,
    #[command(flatten)]
    pub measuring: MeasuringArgs,
}

impl BisectArgs {
    /// `words` are those of the command line.
    pub(crate) fn into_spec(self, words: Vec<String>) -> Result<BisectSpec> {
        if self.measuring.repetitions == Some(Repetitions::Exactly(1)) {
            let error = Error::usage("a single repetition cannot tell two commits apart");
            return Err(error.help("leave out --repetitions; a suite runs once anyway"));
        }
        let search = SearchSpec {
            range: RangeSpec {
                older: self.good.unwrap_or_default(),
                newer: self.bad.unwrap_or_else(|| "HEAD".into()),
                follows_first_parents: self.first_parent,
                paths: self.paths,
            },
            is_of_kernel: self.kernel.is_some(),
            threshold: self.threshold,
            resumes: self.resume,
            words,
        };
        let mut run =
            self.measuring
                .into_spec(self.selection, self.labels, Repetitions::DEFAULT_AUTO)?;
        run.settings.request.metric = self.metric.or(self.kernel);
        Ok(BisectSpec { run, search })
    }
}
