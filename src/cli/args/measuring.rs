//! How `bisect` and `history --revs` build and measure each commit.

use super::clocks::Frequencies;
use super::common::{BuildArgs, Labels, LimitArgs, run_settings};
use super::launch::SelectionArgs;
use super::variants::{name_and_value, option_axes};
use crate::experiment::{ProfilerOptions, RunSpec};
use crate::plan::{Benchmark, Cooldown, Repetitions};
use crate::support::error::{Error, Result};
use crate::support::values::Span;
use clap::Args;
use std::path::PathBuf;

// Those of `benchmark` that make sense for many commits in a row.
#[derive(Debug, Args)]
#[command(next_help_heading = "Measuring")]
pub(crate) struct MeasuringArgs {
    /// How often to start each commit [default: auto for bisect, 5 for history]
    #[arg(long, alias = "runs", value_name = "N|auto")]
    pub repetitions: Option<Repetitions>,
    /// For auto: the longest that one experiment may measure [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = Span::parse_limit)]
    pub budget: Option<Span>,
    /// Start each commit so often before its first repetition
    #[arg(short, long, value_name = "N")]
    pub warmup: Option<u16>,
    /// Time every OpenCL kernel of the program
    #[arg(long)]
    pub profile: bool,
    /// Count instructions, cycles, branches and cache misses
    #[arg(long)]
    pub counters: bool,
    /// Tests whose failure is expected: a name a line, with * for any text
    #[arg(long, value_name = "FILE")]
    pub known_failures: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// Build with this option
    #[arg(long, value_name = "OPTION=VALUE", value_parser = name_and_value)]
    pub set: Vec<(String, String)>,
    #[command(flatten)]
    pub build: BuildArgs,
    #[command(flatten)]
    pub frequencies: Frequencies,
    /// Exit with 4 instead of running with clocks that cannot be pinned
    #[arg(long)]
    pub require_pinned: bool,
    /// Before each repetition, wait until the board is this cool, such as 50C
    #[arg(long, value_name = "TEMP", value_parser = Cooldown::parse_celsius)]
    pub cooldown: Option<f64>,
    /// Decides the order in which commits take turns [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl MeasuringArgs {
    pub(super) fn into_spec(
        self,
        selection: SelectionArgs,
        labels: Labels,
        default: Repetitions,
    ) -> Result<RunSpec> {
        selection.only_instance()?;
        let mut settings = run_settings(self.limits.clone(), labels, selection.no_wait);
        settings.benchmark = Some(self.benchmark(default)?);
        settings.counts_events = self.counters;
        settings.hooks.warmup = self.warmup.map(usize::from);
        Ok(RunSpec {
            program: selection.program,
            command: selection.cmd_key,
            instances: selection.instance.into_iter().take(1).collect(),
            command_lines: Vec::new(),
            axes: option_axes(&self.set),
            env: selection.env,
            args: Vec::new(),
            known_failures: self.known_failures,
            continuation: None,
            targets: selection.target.into(),
            profiler: ProfilerOptions {
                is_requested: self.profile,
                ..ProfilerOptions::default()
            },
            build: self.build.settings(),
            settings,
        })
    }

    fn benchmark(&self, default: Repetitions) -> Result<Benchmark> {
        let repetitions = self
            .repetitions
            .unwrap_or(default)
            .with_auto_settings(None, self.budget);
        let repetitions =
            repetitions.ok_or_else(|| Error::usage("--budget needs --repetitions auto"))?;
        let mut clocks = self.frequencies.request();
        clocks.required = self.require_pinned;

        let mut benchmark = Benchmark::new(repetitions, clocks);
        benchmark.min_blocks = Repetitions::DEFAULT_COUNT;
        benchmark.seed = self.seed.unwrap_or(benchmark.seed);
        benchmark.cooldown = self.cooldown.map(|celsius| Cooldown {
            celsius,
            limit: Cooldown::DEFAULT_LIMIT,
        });
        Ok(benchmark)
    }
}
