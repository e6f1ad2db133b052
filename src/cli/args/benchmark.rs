//! The flags of `benchmark`.

use super::clocks::Frequencies;
use super::common::BuildArgs;
use super::launch::LaunchArgs;
use super::results::Gate;
use super::variants::{HookArgs, VariantArgs};
use crate::board::ClockRequest;
use crate::experiment::RunSpec;
use crate::plan::{Aim, Benchmark, Cooldown, Repetitions, VerdictAim};
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use crate::support::values::Span;
use clap::Args;

// Those of `run`, and how to repeat, pin and compare.
#[derive(Debug, Args)]
pub(crate) struct BenchmarkArgs {
    /// How often to start the program; auto goes on until the mean is precise, or each variant has a verdict [default: 5; with variants, auto]
    #[arg(long, alias = "runs", value_name = "N|auto")]
    pub repetitions: Option<Repetitions>,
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
    pub variants: VariantArgs,
    #[command(flatten)]
    pub hooks: HookArgs,
    #[command(flatten)]
    pub gate: Gate,
    /// Decides the order in which variants take turns [default: random]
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
        spec.settings.request.metric = self.gate.metric;
        self.variants.add_to(&mut spec, &self.hooks)?;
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

    fn has_variants(&self) -> bool {
        let variants = &self.variants;
        !variants.vary.is_empty()
            || variants.command_lines.len() > 1
            || variants.revisions.len() > 1
            || self.launch.selection.instance.len() > 1
    }

    /// Some flags need variants, and one cannot have them.
    fn check_variants(&self) -> Result<()> {
        let has_comparison_flag =
            self.gate.can_fail() || self.gate.threshold.is_some() || self.seed.is_some();
        if has_comparison_flag && !self.has_variants() {
            let cause = "--fail-on-regression, --require-verdict, --threshold and --seed need something to compare";
            let cure =
                "give --vary, or --instance, --rev or --command twice, or use `armbench compare`";
            return Err(Error::usage(cause).help(cure));
        }
        if self.launch.profiler.capture.is_some() && self.has_variants() {
            let cause = "a capture has no times, so there is nothing to compare";
            return Err(Error::usage(cause).help("capture one variant at a time"));
        }
        Ok(())
    }

    fn benchmark(&self, clocks: ClockRequest) -> Result<Benchmark> {
        let usual = if self.has_variants() {
            Repetitions::DEFAULT_AUTO
        } else {
            Repetitions::default()
        };
        let repetitions = self.repetitions.unwrap_or(usual);
        let Some(repetitions) = repetitions.with_auto_settings(self.precision, self.budget) else {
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
        // A budget that nobody chose must not leave a slow program with too few blocks to judge.
        if self.has_variants() && self.budget.is_none() {
            benchmark.min_blocks = Repetitions::DEFAULT_COUNT;
        }
        if self.has_variants() && self.precision.is_none() {
            benchmark.aim = Aim::Verdict(VerdictAim {
                threshold: self.gate.threshold,
                ..VerdictAim::default()
            });
        }
        if let Some(seed) = self.seed {
            benchmark.seed = seed;
        }
        Ok(benchmark)
    }
}
