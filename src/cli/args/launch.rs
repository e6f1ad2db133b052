//! The flags of `compile` and `run`. `benchmark` has those of `run` too.

use super::common::{BuildArgs, Labels, LimitArgs, assignment, run_settings, when_busy};
use super::profile::ProfilerArgs;
use super::target::TargetArgs;
use crate::experiment::compile::CompileSpec;
use crate::experiment::{Continuation, RunSpec};
use crate::plan::{BuildSettings, Shard};
use crate::support::error::{Error, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use std::path::PathBuf;

// Which command of which program, on which instance, and where.
#[derive(Debug, Args)]
pub(crate) struct SelectionArgs {
    /// A name, program:NAME or a folder [default: the folder you stand in, else test-armcl-opencl]
    pub program: Option<String>,
    /// Which of the program's commands
    #[arg(long, value_name = "KEY")]
    pub cmd_key: Option<String>,
    /// Which instance of the program's library; `benchmark` takes several, and compares them
    #[arg(long, value_name = "NAME")]
    pub instance: Vec<String>,
    /// Set a variable of the program, or an upper-case build option
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// Exit with 4 instead of waiting when the board is in use
    #[arg(long)]
    pub no_wait: bool,
    #[command(flatten)]
    pub target: TargetArgs,
}

impl SelectionArgs {
    /// For a command that compares nothing. Naming one instance twice is harmless.
    pub(crate) fn only_instance(&self) -> Result<Option<&String>> {
        let first = self.instance.first();
        if self.instance.iter().any(|name| Some(name) != first) {
            return Err(Error::usage("this command takes one --instance")
                .help("`armbench benchmark` takes several, and compares them"));
        }
        Ok(first)
    }
}

// The flags of `compile`.
#[derive(Debug, Args)]
pub(crate) struct CompileArgs {
    #[command(flatten)]
    pub selection: SelectionArgs,
    #[command(flatten)]
    pub build: BuildArgs,
    /// Delete the build first
    #[arg(long)]
    pub clean: bool,
}

impl CompileArgs {
    pub(crate) fn into_spec(self) -> Result<CompileSpec> {
        let selection = self.selection;
        Ok(CompileSpec {
            instance: selection.only_instance()?.cloned(),
            program: selection.program,
            command: selection.cmd_key,
            env: selection.env,
            targets: selection.target.into(),
            build: BuildSettings {
                clean: self.clean,
                ..self.build.settings()
            },
            when_busy: when_busy(selection.no_wait),
        })
    }
}

// Which of a validation suite's tests to run.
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

// The flags of `run`.
#[derive(Debug, Args)]
pub(crate) struct LaunchArgs {
    #[command(flatten)]
    pub selection: SelectionArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// Time every OpenCL kernel of the program
    #[arg(long, help_heading = "OpenCL profile")]
    pub profile: bool,
    /// Count instructions, cycles, branches and cache misses
    #[arg(long)]
    pub counters: bool,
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
    pub profiler: ProfilerArgs,
}

impl LaunchArgs {
    pub(crate) fn into_spec(self) -> RunSpec {
        let Self {
            selection, suite, ..
        } = self;
        let mut settings = run_settings(self.limits, self.labels, selection.no_wait);
        settings.no_compile = self.no_compile;
        settings.counts_events = self.counters;
        settings.selection.shard = suite.shard;

        let resume = suite.resume.map(Continuation::Resume);
        let rerun = suite.rerun_failed.map(Continuation::RerunFailed);
        RunSpec {
            program: selection.program,
            command: selection.cmd_key,
            instances: selection.instance,
            command_lines: Vec::new(),
            axes: Vec::new(),
            env: selection.env,
            args: self.extra_args,
            known_failures: suite.known_failures,
            continuation: resume.or(rerun),
            targets: selection.target.into(),
            profiler: self.profiler.into_options(self.profile),
            build: BuildSettings::default(),
            settings,
        }
    }
}
