//! The flags of the commands that work with stored runs.

use super::common::{Labels, assignment};
use super::filters::Filters;
use crate::present::export::ExportFormat;
use crate::record::Better;
use crate::support::units::Percent;
use clap::{Args, Subcommand};
use std::path::PathBuf;

// The subcommands of `results`.
#[derive(Debug, Subcommand)]
pub(crate) enum ResultsAction {
    /// List the runs, oldest first
    #[command(after_help = "Example: armbench results list --program armcl-graph --since 7d")]
    List(Filters),
    /// Show a run
    #[command(after_help = "Example: armbench results show latest --json")]
    Show {
        /// latest, an id or its start, a name, or a run's folder
        #[arg(default_value = "latest")]
        run: String,
        /// Show its dispatches one by one, the slowest first, with their layers and sizes
        #[arg(long)]
        dispatches: bool,
    },
    /// Write runs in another tool's format
    #[command(
        after_help = "Example: armbench results export after --baseline before --to markdown"
    )]
    Export(ExportArgs),
    /// Delete runs
    #[command(after_help = "Example: armbench results remove before after")]
    Remove {
        /// latest, ids or their starts, or names
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
    },
}

// The flags of `results export`.
#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// latest, an id or its start, a name, a run's folder, or a sweep [default: latest, or all that are selected]
    pub run: Option<String>,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    pub to: ExportFormat,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// For markdown and junit: compare with this earlier run
    #[arg(long, value_name = "RUN")]
    pub baseline: Option<String>,
    /// The smallest change that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT", requires = "baseline")]
    pub threshold: Option<Percent>,
    /// For github-benchmark: the direction of the metrics to export [default: the first one's]
    #[arg(long)]
    pub better: Option<Better>,
    #[command(flatten)]
    pub filters: Filters,
}

// What counts as a regression, and whether one fails the command.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Comparison")]
pub(crate) struct Gate {
    /// Exit with 5 if a later run or variant is slower, has new failures, or broke off
    #[arg(long)]
    pub fail_on_regression: bool,
    /// Exit with 6 if the verdict is inconclusive, or a suite ran fewer tests
    #[arg(long)]
    pub require_verdict: bool,
    /// The smallest change that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
    /// The metric or kernel that decides, such as instructions or 'peak memory' [default: the primary ones]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<String>,
}

impl Gate {
    /// Whether the comparison decides the exit code.
    pub(crate) fn can_fail(&self) -> bool {
        self.fail_on_regression || self.require_verdict
    }
}

// The flags of `report`.
#[derive(Debug, Args)]
pub(crate) struct ReportArgs {
    /// One run, two to compare, more for a history, an experiment, a sweep or a bisection [default: latest]
    #[arg(value_name = "RUN")]
    pub runs: Vec<String>,
    /// The team's page: the steps and series of all runs. A selection, or a folder for -o, means it too
    #[arg(long, conflicts_with = "runs")]
    pub all: bool,
    /// The HTML file to write, or a folder for its index.html
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,
    /// The smallest change that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
    #[command(flatten)]
    pub filters: Filters,
}

// The flags of `parse`.
#[derive(Debug, Args)]
pub(crate) struct ParseArgs {
    /// The log, or - for stdin
    pub file: PathBuf,
    /// The log's format [default: detected]
    #[arg(long)]
    pub format: Option<crate::parse::Format>,
    /// Tests whose failure is expected: a name a line, with * for any text
    #[arg(long, value_name = "FILE")]
    pub known_failures: Option<PathBuf>,
    /// For a runtime's log: BACKEND=NAME, which it was asked to use, or ALLOW_FALLBACK=1
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// Store the result with the runs; --name and --tag do so too
    #[arg(long)]
    pub save: bool,
    #[command(flatten)]
    pub labels: Labels,
}
