//! The flags of `benchmark`.

use super::clocks::Frequencies;
use super::common::BuildArgs;
use super::launch::LaunchArgs;
use super::results::Gate;
use crate::board::ClockRequest;
use crate::experiment::RunSpec;
use crate::plan::{Benchmark, Cooldown, Repetitions};
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use crate::support::values::Span;
use clap::Args;

// Those of `run`, and how to repeat, pin and compare.
#[derive(Debug, Args)]
pub(crate) struct BenchmarkArgs {
    /// How often to start the program; auto goes on until the mean is precise, or two instances have a verdict
    #[arg(long, value_name = "N|auto", default_value = "5")]
    pub repetitions: Repetitions,
    /// For auto: how near the 95% interval must be to the mean [default: 1%]
    #[arg(long, value_name = "PERCENT")]
    pub precision: Option<Percent>,
    /// For auto: start no repetition after so long [default: 10m]
    #[arg(long, alias = "time-budget", value_name = "TIME", value_parser = Span::parse_limit)]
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
    #[arg(long, value_name = "N", default_value_t = Benchmark::DEFAULT_RETRIES)]
    pub retries: usize,
    /// Before each repetition, wait until the board is this cool, such as 50C
    #[arg(long, value_name = "TEMP", value_parser = Cooldown::parse_celsius)]
    pub cooldown: Option<f64>,
    /// The longest wait for --cooldown
    #[arg(long, value_name = "TIME", default_value_t = Cooldown::DEFAULT_LIMIT, value_parser = Span::parse_limit)]
    pub cooldown_timeout: Span,
    /// Pause before each repetition
    #[arg(long, value_name = "TIME")]
    pub sleep: Option<Span>,
    #[command(flatten)]
    pub gate: Gate,
    /// Decides the order in which two instances take turns [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl BenchmarkArgs {
    /// Refuses flags that contradict each other.
    pub(crate) fn into_spec(self) -> Result<RunSpec> {
        let clocks = self.clocks()?;
        self.check_variants()?;
        let benchmark = self.benchmark(clocks)?;
        if self.launch.suite.shards.is_some() {
            return Err(Error::usage("a suite in shards has no time of its own")
                .help("use `armbench run --shards`"));
        }

        let mut spec = self.launch.into_spec();
        spec.build = self.build.settings();
        spec.settings.benchmark = Some(benchmark);
        Ok(spec)
    }

    fn clocks(&self) -> Result<ClockRequest> {
        let mut clocks = self.frequencies.request();
        clocks.required = self.require_pinned;
        let keeps_every_clock = ClockKind::ALL.into_iter().all(|kind| clocks.keeps(kind));
        if self.require_pinned && keeps_every_clock {
            return Err(Error::usage(
                "--require-pinned contradicts keeping every clock",
            ));
        }
        Ok(clocks)
    }

    /// Each `--instance` is a variant, and some flags suit only one number of them.
    fn check_variants(&self) -> Result<()> {
        let captures = self.launch.profiler.capture.is_some();
        let has_comparison_flag =
            self.gate.can_fail() || self.gate.threshold.is_some() || self.seed.is_some();
        let (cause, cure) = match self.launch.selection.instance.len() {
            0 | 1 if has_comparison_flag => (
                "--fail-on-regression, --require-verdict, --threshold and --seed need something to compare",
                "give --instance twice, or use `armbench compare`",
            ),
            2 if captures => (
                "a capture has no times, so there is nothing to compare",
                "give one --instance",
            ),
            3.. => (
                "`benchmark` compares two instances",
                "`armbench sweep` takes any number",
            ),
            _ => return Ok(()),
        };
        Err(Error::usage(cause).help(cure))
    }

    fn benchmark(&self, clocks: ClockRequest) -> Result<Benchmark> {
        let Some(repetitions) = self
            .repetitions
            .with_auto_settings(self.precision, self.budget)
        else {
            return Err(Error::usage(
                "--precision and --budget need --repetitions auto",
            ));
        };
        let mut benchmark = Benchmark::new(repetitions, clocks);
        benchmark.retries = self.retries;
        benchmark.sleep = self.sleep.filter(|pause| !pause.0.is_zero());
        benchmark.cooldown = self.cooldown.map(|celsius| Cooldown {
            celsius,
            limit: self.cooldown_timeout,
        });
        if self.launch.selection.instance.len() > 1 && self.precision.is_none() {
            benchmark.verdict_threshold = Some(self.gate.threshold());
        }
        if let Some(seed) = self.seed {
            benchmark.seed = seed;
        }
        Ok(benchmark)
    }
}
