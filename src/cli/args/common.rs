//! The groups of flags that several commands have.

use crate::board::CpuChoice;
use crate::plan::{BuildSettings, RunSettings};
use crate::process::lock::WhenBusy;
use crate::project::manifest::is_variable_name;
use crate::support::values::Span;
use clap::Args;
use clap::builder::RangedU64ValueParser;

// How to build.
#[derive(Debug, Args)]
pub(crate) struct BuildArgs {
    /// Parallel build jobs [default: from the cores and the free memory]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=4096))]
    pub jobs: Option<usize>,
    /// End a build that takes longer
    #[arg(long, value_name = "TIME", value_parser = Span::parse_limit)]
    pub compile_timeout: Option<Span>,
}

impl BuildArgs {
    pub(super) fn settings(&self) -> BuildSettings {
        BuildSettings {
            jobs: self.jobs,
            timeout: self.compile_timeout,
            ..BuildSettings::default()
        }
    }
}

// How a stored run is found again.
#[derive(Debug, Args)]
pub(crate) struct Labels {
    /// A name to find the run by
    #[arg(long, value_parser = run_name)]
    pub name: Option<String>,
    /// A label to filter lists by
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
}

// The time and the CPUs that a repetition may have.
#[derive(Debug, Clone, Args)]
pub(crate) struct LimitArgs {
    /// End a repetition that takes longer, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = Span::parse_limit)]
    pub timeout: Option<Span>,
    /// End a repetition that prints nothing for so long
    #[arg(long, value_name = "TIME", value_parser = Span::parse_limit)]
    pub idle_timeout: Option<Span>,
    /// Keep the program on these CPUs: 4-7, big or little
    #[arg(long, value_name = "CPUS")]
    pub cpus: Option<CpuChoice>,
}

/// The settings that every command that starts a program has.
pub(super) fn run_settings(limits: LimitArgs, labels: Labels, no_wait: bool) -> RunSettings {
    RunSettings {
        timeout: limits.timeout,
        idle_timeout: limits.idle_timeout,
        cpus: limits.cpus,
        name: labels.name,
        tags: labels.tags,
        when_busy: when_busy(no_wait),
        ..RunSettings::default()
    }
}

/// What `--no-wait`, or its absence, asks for.
pub(crate) fn when_busy(no_wait: bool) -> WhenBusy {
    if no_wait {
        WhenBusy::Fail
    } else {
        WhenBusy::Wait
    }
}

/// Parses `NAME=VALUE`.
pub(super) fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if is_variable_name(name) => Ok((name.into(), value.into())),
        _ => Err("write it as NAME=VALUE, with letters, digits and _ in NAME".into()),
    }
}

fn run_name(text: &str) -> Result<String, String> {
    if text.is_empty() || text == "latest" {
        return Err("a run could not be found by this name; choose another".into());
    }
    Ok(text.into())
}
