//! The flags of `compile`, `run` and `benchmark`.

use super::Frequencies;
use crate::board::CpuChoice;
use crate::plan::{Benchmark, BuildSettings, Cooldown, Repetitions, Shard};
use crate::project::manifest::is_variable_name;
use crate::support::error::Error;
use crate::support::units::Percent;
use crate::support::values::Span;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use std::path::PathBuf;

#[derive(Debug, Args)]
pub(crate) struct Selection {
    /// A name, program:NAME or a folder [default: the folder you stand in, else test-armcl-opencl]
    pub program: Option<String>,
    /// Which of the program's commands
    #[arg(long, value_name = "KEY")]
    pub cmd_key: Option<String>,
    /// Which instance of the program's library; `benchmark` takes two, and compares them
    #[arg(long, value_name = "NAME")]
    pub instance: Vec<String>,
    /// Set a variable of the program, or an upper-case build option
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// Exit with 4 instead of waiting when the board is in use
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    pub target: super::TargetArgs,
}

impl Selection {
    pub(crate) fn only_instance(&self) -> crate::support::error::Result<Option<&str>> {
        match &self.instance[..] {
            [first, rest @ ..] if rest.iter().any(|other| other != first) => {
                Err(Error::usage("this command takes one --instance")
                    .help("`armbench benchmark` takes two, and compares them"))
            }
            all => Ok(all.first().map(String::as_str)),
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct BuildArgs {
    /// Parallel build jobs [default: from the cores and the free memory]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=4096))]
    pub jobs: Option<usize>,
    /// End a build that takes longer
    #[arg(long, value_name = "TIME", value_parser = Span::limit)]
    pub compile_timeout: Option<Span>,
}

impl BuildArgs {
    pub(crate) fn settings(&self) -> BuildSettings {
        BuildSettings {
            platform: None,
            jobs: self.jobs,
            clean: false,
            timeout: self.compile_timeout,
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct CompileArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub build: BuildArgs,
    /// Delete the build first
    #[arg(long)]
    pub clean: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Labels {
    /// A name to find the run by
    #[arg(long, value_parser = run_name)]
    pub name: Option<String>,
    /// A label to filter lists by
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct SuiteArgs {
    /// Continue a validation run that was cut short
    #[arg(long, value_name = "RUN", conflicts_with_all = ["rerun_failed", "shard"], help_heading = "Long suites")]
    pub resume: Option<String>,
    /// Run a validation run's failed tests again
    #[arg(long, value_name = "RUN", help_heading = "Long suites")]
    pub rerun_failed: Option<String>,
    /// Run one part of the validation tests, such as 2/4
    #[arg(long, value_name = "K/N", help_heading = "Long suites")]
    pub shard: Option<Shard>,
    /// Split the validation tests into so many shards for the targets [default: one for each board]
    #[arg(long, value_name = "N", requires = "target", conflicts_with_all = ["shard", "resume"], value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000), help_heading = "Long suites")]
    pub shards: Option<usize>,
    /// Tests whose failure is expected: a name a line, with * for any text
    #[arg(long, value_name = "FILE", help_heading = "Long suites")]
    pub known_failures: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Limits {
    /// End a repetition that takes longer, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = Span::limit)]
    pub timeout: Option<Span>,
    /// End a repetition that prints nothing for so long
    #[arg(long, value_name = "TIME", value_parser = Span::limit)]
    pub idle_timeout: Option<Span>,
    /// Keep the program on these CPUs: 4-7, big or little
    #[arg(long, value_name = "CPUS")]
    pub cpus: Option<CpuChoice>,
}

#[derive(Debug, Args)]
pub(crate) struct LaunchArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub limits: Limits,
    /// Time every OpenCL kernel of the program
    #[arg(long, help_heading = "OpenCL profile")]
    pub profile: bool,
    /// Use the last build as it is
    #[arg(long)]
    pub no_compile: bool,
    #[command(flatten)]
    pub labels: Labels,
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Further arguments for the executable
    #[arg(last = true, value_name = "ARGS")]
    pub extra_args: Vec<String>,
    #[command(flatten)]
    pub profiler: super::ProfilerArgs,
}

#[derive(Debug, Args)]
pub(crate) struct BenchmarkArgs {
    /// How often to start the program; auto goes on until the mean is precise
    #[arg(long, value_name = "N|auto", default_value = "5")]
    pub repetitions: Repetitions,
    /// For auto: how near the 95% interval must be to the mean [default: 1%]
    #[arg(long, value_name = "PERCENT")]
    pub precision: Option<Percent>,
    /// For auto: start no repetition after so long [default: 10m]
    #[arg(long, alias = "time-budget", value_name = "TIME", value_parser = Span::limit)]
    pub budget: Option<Span>,
    /// Show the program's output as it comes
    #[arg(long)]
    pub live: bool,
    #[command(flatten)]
    pub build: BuildArgs,
    #[command(flatten)]
    pub launch: LaunchArgs,
    #[command(flatten)]
    pub frequencies: Frequencies,
    /// Exit with 4 instead of running with clocks that cannot be pinned
    #[arg(long)]
    pub require_pinned: bool,
    /// How many throttled repetitions to make up for
    #[arg(long, value_name = "N", default_value_t = Benchmark::RETRIES)]
    pub retries: usize,
    /// Before each repetition, wait until the board is this cool, such as 50C
    #[arg(long, value_name = "TEMP", value_parser = Cooldown::celsius)]
    pub cooldown: Option<f64>,
    /// The longest wait for --cooldown
    #[arg(long, value_name = "TIME", default_value_t = Cooldown::LIMIT, value_parser = Span::limit)]
    pub cooldown_timeout: Span,
    /// Pause before each repetition
    #[arg(long, value_name = "TIME")]
    pub sleep: Option<Span>,
    #[command(flatten)]
    pub gate: super::Gate,
    /// Decides the order in which two instances take turns [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

pub(super) fn assignment(text: &str) -> Result<(String, String), String> {
    let pair = text
        .split_once('=')
        .filter(|(name, _)| is_variable_name(name));
    pair.map(|(name, value)| (name.into(), value.into()))
        .ok_or_else(|| "write it as NAME=VALUE, with letters, digits and _ in NAME".into())
}

fn run_name(text: &str) -> Result<String, String> {
    if text.is_empty() || text == "latest" {
        Err("a run could not be found by this name; choose another".into())
    } else {
        Ok(text.into())
    }
}
