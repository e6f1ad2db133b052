//! Commands and flags, and what they ask of the rest of armbench.
//!
//! clap prints the `///` comments of this folder as `--help`, so its types are described with `//`.

mod benchmark;
mod bisect;
mod clocks;
mod common;
mod doctor;
mod filters;
mod history;
mod instance;
mod launch;
mod measuring;
mod opencl;
mod profile;
mod rerun;
mod results;
mod sweep;
mod target;
mod variants;

pub(crate) use benchmark::BenchmarkArgs;
pub(crate) use bisect::BisectArgs;
pub(crate) use clocks::ClocksAction;
pub(crate) use common::when_busy;
pub(crate) use doctor::DoctorArgs;
pub(crate) use filters::Filters;
pub(crate) use history::HistoryArgs;
pub(crate) use instance::{AddArgs, InstanceAction};
pub(crate) use launch::{CompileArgs, LaunchArgs};
pub(crate) use opencl::{ProbeArgs, WorkbenchArgs};
pub(crate) use profile::ProfileArgs;
pub(crate) use rerun::RerunArgs;
pub(crate) use results::{ExportArgs, Gate, ParseArgs, ReportArgs, ResultsAction};
pub(crate) use sweep::SweepArgs;
pub(crate) use target::{AddTargetArgs, TargetAction, TargetArgs};

use clap::{Parser, Subcommand};
use std::path::PathBuf;

/// The end of `armbench --help`.
const AFTER_HELP: &str = "Start here:
  armbench benchmark cpu-baseline
  armbench instance add armcl --source ~/ComputeLibrary
  armbench benchmark armcl-graph --env GRAPH=mobilenet

Exit codes: 0 passed, 1 the program failed, 2 bad usage, 3 the build failed, 4 the board, 5 a regression, 6 no verdict, 128+n signal n.
CK's spellings work too: program:NAME, --cmd_key=run_validation, --env.FILTER=...";

/// Build, run and benchmark compute libraries on Arm boards, at pinned clocks
#[derive(Debug, Parser)]
#[command(name = "armbench", version, after_help = AFTER_HELP, args_override_self = true, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
    /// Print one JSON document on stdout
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Where results are kept [default: results/ in the workspace]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Output")]
    pub results_dir: Option<PathBuf>,
    /// Show no progress and no notes; warnings and errors stay
    #[arg(long, short, global = true, help_heading = "Output")]
    pub quiet: bool,
}

// The commands, in the order of the help.
#[derive(Debug, Subcommand)]
pub(crate) enum CliCommand {
    /// Build what a command, or the whole program, needs
    #[command(after_help = "Example: armbench compile --cmd-key=run-validation -j 4")]
    Compile(CompileArgs),
    /// Start a command once, with live output and the clocks left alone
    #[command(
        after_help = r"Example: armbench run --cmd-key=run-validation --env FILTER='CL/SoftmaxLayer/Float/FP\d\d/RunSmall'"
    )]
    Run(LaunchArgs),
    /// Build if stale, pin the clocks, repeat a command or compare variants, restore the clocks
    #[command(
        after_help = "Example: armbench benchmark armcl-graph --cmd-key=kernels --env GRAPH=vgg16 --gpu-freq 600MHz\n\
                      Example: armbench benchmark --command './old 512' --command './new 512'\n\
                      Example: armbench benchmark gemm --rev main --rev . --fail-on-regression"
    )]
    Benchmark(Box<BenchmarkArgs>),
    /// Time the OpenCL kernels of any command, with no manifest
    #[command(after_help = "Example: armbench profile -- clpeak --global-bandwidth")]
    Profile(ProfileArgs),
    /// Try OpenCL kernels at a prompt or from a script, in CLTestbench's language
    #[command(after_help = "Example: armbench cl latest --time")]
    Cl(WorkbenchArgs),
    /// Say whether run B is slower than run A, and which kernel did it
    #[command(
        after_help = "Example: armbench compare before after --fail-on-regression --threshold 3%"
    )]
    Compare {
        /// The earlier run: latest, an id or its start, a name, or a run's folder; or alone, the name of two variants
        a: String,
        /// The later run [default: latest]
        b: Option<String>,
        #[command(flatten)]
        gate: Gate,
    },
    /// Find the commit that made it slower or faster, or broke a test
    #[command(after_help = "Example: armbench bisect gemm --good v1.2 --bad HEAD\n\
                      Example: armbench bisect armcl-graph --good v24.08 --kernel gemm_mm_native -- src/gpu")]
    Bisect(Box<BisectArgs>),
    /// Find the steps in the stored runs, from commit to commit
    #[command(
        after_help = "Example: armbench history gemm --tag nightly --fail-on-regression\n\
                      Example: armbench history gemm --revs v1.2..main --every 10"
    )]
    History(Box<HistoryArgs>),
    /// Repeat someone's run here from its folder, and say what differs
    #[command(
        after_help = "Example: armbench rerun ~/Downloads/20261201-080000-123456 --target rock"
    )]
    Rerun(Box<RerunArgs>),
    /// Benchmark every combination of commands, instances, variables and clocks in a file
    #[command(after_help = "Example: armbench sweep sweeps/gpu-frequencies.toml --dry-run")]
    Sweep(SweepArgs),
    /// Write one HTML file about runs, a sweep, a bisection, or all of a team's results
    #[command(after_help = "Example: armbench report before after -o report.html\n\
                      Example: armbench report --tag nightly -o public/")]
    Report(ReportArgs),
    /// List the programs, or one program's commands
    #[command(after_help = "Example: armbench list test-armcl-opencl")]
    List {
        /// A name, program:NAME or a folder
        program: Option<String>,
    },
    /// Print a program's folder
    #[command(after_help = "Example: cd \"$(armbench find test-armcl-opencl)\"")]
    Find {
        /// A name, program:NAME or a folder [default: the folder you stand in, else test-armcl-opencl]
        program: Option<String>,
    },
    /// Register and choose builds of a library
    #[command(
        after_help = "Example: armbench instance add armcl --source ~/ComputeLibrary --name debug --set debug=1"
    )]
    Instance {
        #[command(subcommand)]
        action: Option<InstanceAction>,
    },
    /// Show, pin or restore the board's clocks
    #[command(after_help = "Example: armbench clocks pin --cpu-freq big=1.8GHz,little=min")]
    Clocks {
        #[command(subcommand)]
        action: Option<ClocksAction>,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Name the boards and Slurm partitions to run on, and fetch their jobs
    #[command(
        after_help = "Example: armbench target add rock ssh://me@rock5b.lan && armbench benchmark cpu-baseline --target rock"
    )]
    Target {
        #[command(subcommand)]
        action: Option<TargetAction>,
    },
    /// Say what this machine or a target lacks, and how to fix it
    #[command(after_help = "Example: armbench doctor --target rock --self-test")]
    Doctor(DoctorArgs),
    /// Turn a saved log into a result
    #[command(after_help = "Example: armbench parse validation.log --json")]
    Parse(ParseArgs),
    /// Write a working example of a program of your own, or the manifests for your library
    #[command(
        after_help = "Example: armbench new my-kernel && armbench benchmark my-kernel\n\
                      Example: armbench new --library ~/src/fastmath"
    )]
    New {
        /// The program's name; it goes into programs/NAME [default with --library: the folder's]
        #[arg(required_unless_present = "library")]
        name: Option<String>,
        /// A CMake, Meson or Make project, to get a library, an instance and a program
        #[arg(long, value_name = "DIR")]
        library: Option<PathBuf>,
    },
    /// Turn a CK program's meta.json into a manifest
    #[command(
        after_help = "Example: armbench import ~/CK/ck-math/program/acl-sgemm-opencl-example"
    )]
    Import {
        /// The CK program's folder, or its meta.json
        path: PathBuf,
        /// The program's name here [default: the folder's]
        #[arg(long)]
        name: Option<String>,
    },
    /// List, show, export or remove stored runs
    #[command(after_help = "Example: armbench results show latest")]
    Results {
        #[command(subcommand)]
        action: Option<ResultsAction>,
    },
    /// Allow the programs and profiles of other users in a workspace
    #[command(after_help = "Example: armbench trust /srv/team-benchmarks")]
    Trust {
        /// The workspace; without it, the trusted ones are listed
        folder: Option<PathBuf>,
        /// Take the trust back
        #[arg(long, requires = "folder")]
        remove: bool,
    },
    #[command(flatten)]
    Reference(Reference),
}

// The commands that describe armbench itself, and need no workspace.
#[derive(Debug, Subcommand)]
pub(crate) enum Reference {
    /// Print the JSON Schema of a file format
    #[command(after_help = "Example: armbench schema program > program.schema.json")]
    Schema {
        /// program.toml, a library's file, or result.json
        format: SchemaOf,
    },
    /// Print a shell's completions for armbench
    #[command(
        after_help = "Example: armbench completions bash > ~/.local/share/bash-completion/completions/armbench"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example: armbench man > ~/.local/share/man/man1/armbench.1")]
    Man,
}

// The file formats that have a JSON Schema.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum SchemaOf {
    Program,
    Library,
    Result,
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    /// Each command and subcommand, with the words that lead to it.
    fn all_commands() -> Vec<(String, clap::Command)> {
        let mut found = Vec::new();
        let mut open = vec![("armbench".to_owned(), Cli::command())];
        while let Some((words, command)) = open.pop() {
            for inner in command.get_subcommands() {
                open.push((format!("{words} {}", inner.get_name()), inner.clone()));
            }
            found.push((words, command));
        }
        found
    }

    /// The armbench commands in a command's help, each without the shell's syntax after it.
    fn examples(command: &clap::Command) -> Vec<String> {
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        help.match_indices("armbench ")
            .filter_map(|(start, _)| help[start..].split(['\n', '>', '&', ')']).next())
            .map(String::from)
            .collect()
    }

    #[test]
    fn every_command_has_an_example_of_its_own() {
        for (words, command) in all_commands() {
            let has_own = examples(&command)
                .iter()
                .any(|example| example.starts_with(&words));
            assert!(has_own, "`{words}` has no example");
        }
    }

    #[test]
    fn every_example_parses() {
        for (_, command) in all_commands() {
            for example in examples(&command) {
                let parsed = Cli::try_parse_from(shlex::split(&example).unwrap());
                assert!(parsed.is_ok(), "{example}: {}", parsed.unwrap_err());
            }
        }
    }

    #[test]
    fn every_flag_is_explained() {
        for (words, command) in all_commands() {
            for flag in command.get_arguments() {
                let name = flag.get_id();
                assert!(
                    flag.get_help().is_some(),
                    "`{words}` does not explain {name}"
                );
            }
        }
    }
}
