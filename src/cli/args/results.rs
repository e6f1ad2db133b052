//! The flags of the commands that work with stored runs.

use super::common::Labels;
use crate::present::export::ExportFormat;
use crate::record::Better;
use crate::support::units::Percent;
use crate::support::values::Span;
use clap::{Args, Subcommand};
use std::path::PathBuf;
use std::time::SystemTime;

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

// Which runs `results list` shows.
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

/// Parses a date, a time or an age into the start of an RFC 3339 time, which compares as text.
fn moment(text: &str) -> Result<String, String> {
    start_of_time(text)
        .or_else(|| time_ago(text))
        .ok_or_else(|| "write it like 2026-12-01, 2026-12-01T08:00 or 7d".into())
}

/// A time that is spelt out as far as its month, day, hour, minute or second.
fn start_of_time(text: &str) -> Option<String> {
    const EARLIEST: &str = "0000-01-01T00:00:00";
    // The lengths of `2026-12`, `2026-12-01`, and so on up to the second.
    const ENDS_OF_FIELDS: [usize; 5] = [7, 10, 13, 16, 19];

    let start = text.trim_end_matches('Z').replace(' ', "T");
    if !ENDS_OF_FIELDS.contains(&start.len().min(EARLIEST.len())) {
        return None;
    }
    // The missing fields are filled in only to check that the time is a valid one.
    let rest = EARLIEST.get(start.len()..).unwrap_or_default();
    humantime::parse_rfc3339_weak(&format!("{start}{rest}")).ok()?;
    Some(start)
}

/// An age needs its unit: a bare `2026` is more likely a year than so many seconds.
fn time_ago(text: &str) -> Option<String> {
    if !text.ends_with(char::is_alphabetic) {
        return None;
    }
    let age: Span = text.parse().ok()?;
    let time = SystemTime::now()
        .checked_sub(age.0)?
        .max(SystemTime::UNIX_EPOCH);
    Some(humantime::format_rfc3339_micros(time).to_string())
}

// The flags of `results export`.
#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// latest, an id or its start, a name, or a run's folder
    #[arg(default_value = "latest")]
    pub run: String,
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
}

// What counts as a regression, and whether one fails the command.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Comparison")]
pub(crate) struct Gate {
    /// Exit with 5 if a later run or variant is slower, has new failures, or broke off
    #[arg(long)]
    pub fail_on_regression: bool,
    /// Exit with 6 if the verdict is inconclusive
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
    /// One run, two to compare, more for a history, an experiment's name, or a sweep's id, name or file
    #[arg(default_value = "latest", value_name = "RUN")]
    pub runs: Vec<String>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,
    /// The smallest change that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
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
    /// Store the result with the runs; --name and --tag do so too
    #[arg(long)]
    pub save: bool,
    #[command(flatten)]
    pub labels: Labels,
}
