//! The flags that select among the stored runs.

use crate::record::RunFilter;
use crate::support::values::Span;
use clap::Args;
use std::time::SystemTime;

// Which runs `results list`, `results export` and `report` are about.
#[derive(Debug, Args, Default)]
#[command(next_help_heading = "Selection")]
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
    /// Only those on this target or host
    #[arg(long = "target", value_name = "NAME")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub period: Period,
}

// When a run must have started.
#[derive(Debug, Args, Default)]
pub(crate) struct Period {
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

impl Filters {
    pub(crate) fn filter(&self) -> RunFilter {
        RunFilter {
            program: self.program.clone(),
            command: self.cmd_key.clone(),
            instance: self.instance.clone(),
            tags: self.tags.clone(),
            targets: self.targets.clone(),
            ..self.period.filter()
        }
    }
}

impl Period {
    pub(super) fn filter(&self) -> RunFilter {
        RunFilter {
            since: self.since.clone().or(self.date.clone()),
            until: self.until.clone().or(self.date.clone()),
            ..RunFilter::default()
        }
    }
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
