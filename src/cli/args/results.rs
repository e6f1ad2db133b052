//! The flags of the commands that work with stored runs.

use super::{BuildArgs, Labels};
use crate::present::export::Format;
use crate::record::Better;
use crate::support::units::Percent;
use crate::support::values::Span;
use clap::{Args, Subcommand};
use std::path::PathBuf;
use std::time::SystemTime;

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
    },
    /// Write a run in another tool's format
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

#[derive(Debug, Args, Default)]
pub(crate) struct Filters {
    /// Only the runs of this program
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    /// Only those of this command
    #[arg(long, visible_alias = "command", value_name = "KEY")]
    pub cmd_key: Option<String>,
    /// Only those on this instance
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
    /// Only those that have this tag
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only those from this day or time on, in UTC: 2026-12-01, 2026-12-01T08:00, or an age such as 7d
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<String>,
    /// Only those up to and including this day or time
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub until: Option<String>,
    /// Only those of this day
    #[arg(long, value_name = "DAY", value_parser = moment, conflicts_with_all = ["since", "until"])]
    pub date: Option<String>,
}

/// The start of an RFC 3339 time, which compares as text.
fn moment(text: &str) -> Result<String, String> {
    let start = text.trim_end_matches('Z').replace(' ', "T");
    let whole = start.clone() + "0000-01-01T00:00:00".get(start.len()..).unwrap_or_default();
    if [7, 10, 13, 16, 19].contains(&start.len().min(19))
        && humantime::parse_rfc3339_weak(&whole).is_ok()
    {
        return Ok(start);
    }
    let age = text
        .parse::<Span>()
        .ok()
        .filter(|_| text.ends_with(char::is_alphabetic));
    let time = age
        .and_then(|age| SystemTime::now().checked_sub(age.0))
        .map(|time| time.max(SystemTime::UNIX_EPOCH));
    time.map(|time| humantime::format_rfc3339_micros(time).to_string())
        .ok_or_else(|| "write it like 2026-12-01, 2026-12-01T08:00 or 7d".into())
}

#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// latest, an id or its start, a name, or a run's folder
    #[arg(default_value = "latest")]
    pub run: String,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    pub to: Format,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// For markdown and junit: compare with this earlier run
    #[arg(long, value_name = "RUN")]
    pub baseline: Option<String>,
    /// The smallest change that counts [default: 2%]
    #[arg(long, value_name = "PERCENT", requires = "baseline")]
    pub threshold: Option<Percent>,
    /// For github-benchmark: the direction of the metrics to export [default: the first one's]
    #[arg(long)]
    pub better: Option<Better>,
}

#[derive(Debug, Clone, Copy, Default, Args)]
#[command(next_help_heading = "Comparison")]
pub(crate) struct Gate {
    /// Exit with 5 if the second is slower, has new failures, or broke off
    #[arg(long)]
    pub fail_on_regression: bool,
    /// The smallest change that counts [default: 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
}

impl Gate {
    pub(crate) fn threshold(self) -> Percent {
        self.threshold
            .unwrap_or(crate::analysis::compare::THRESHOLD)
    }
}

#[derive(Debug, Args)]
pub(crate) struct ReportArgs {
    /// One run, two to compare, more for a history, or a sweep's id, name or file
    #[arg(default_value = "latest", value_name = "RUN")]
    pub runs: Vec<String>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,
    /// The smallest change that counts [default: 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
}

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
    pub target: super::TargetArgs,
}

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
    /// Store the result with the runs; --name and --tag do so too
    #[arg(long)]
    pub save: bool,
    #[command(flatten)]
    pub labels: Labels,
}
