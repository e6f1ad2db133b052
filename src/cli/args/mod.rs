//! Commands and flags.

mod launch;
mod opencl;
mod profile;
mod results;
mod target;

pub use launch::{BenchmarkArgs, BuildArgs, CompileArgs, Frequencies, Labels, LaunchArgs, Limits};
pub use opencl::{ProbeArgs, WorkbenchArgs};
pub use profile::{ProfileArgs, ProfilerArgs};
pub use results::{ExportArgs, Filters, Gate, ReportArgs, ResultsAction, SweepArgs};
pub use target::{TargetAction, TargetArgs, TargetSettings};

use crate::parse::Format;
use clap::{ArgGroup, Args, Parser, Subcommand};
use launch::assignment;
use std::path::PathBuf;

const START: &str = "Start here:
  armbench benchmark cpu-baseline
  armbench instance add armcl --source ~/ComputeLibrary
  armbench benchmark armcl-graph --env GRAPH=mobilenet

Exit codes: 0 passed, 1 the program failed, 2 bad usage, 3 the build failed, 4 the board, 5 a regression, 128+n signal n.
CK's spellings work too: program:NAME, --cmd_key=run_validation, --env.FILTER=...";

/// Build, run and benchmark compute libraries on Arm boards, at pinned clocks
#[derive(Debug, Parser)]
#[command(name = "armbench", version, after_help = START, args_override_self = true, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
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

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Build what a command, or the whole program, needs
    #[command(after_help = "Example: armbench compile --cmd-key=run-validation -j 4")]
    Compile(CompileArgs),
    /// Start a command once, with live output and the clocks left alone
    #[command(
        after_help = r"Example: armbench run --cmd-key=run-validation --env FILTER='CL/SoftmaxLayer/Float/FP\d\d/RunSmall'"
    )]
    Run(LaunchArgs),
    /// Build if stale, pin the clocks, repeat a command, restore the clocks
    #[command(
        after_help = "Example: armbench benchmark armcl-graph --cmd-key=kernels --env GRAPH=vgg16 --gpu-freq 600MHz"
    )]
    Benchmark(Box<BenchmarkArgs>),
    /// Time the OpenCL kernels of any command, with no manifest
    #[command(after_help = "Example: armbench profile -- clpeak --global-bandwidth")]
    Profile(ProfileArgs),
    /// Try OpenCL kernels at a prompt or from a script, in CLTestbench's language
    #[command(after_help = "Example: armbench cl results/RUN/capture/replay.cltb --time")]
    Cl(WorkbenchArgs),
    /// Say whether run B is slower than run A, and which kernel did it
    #[command(after_help = "Example: armbench compare before after --fail-on-regression --threshold 3%")]
    Compare {
        /// latest, an id or its start, a name, or a run's folder
        a: String,
        #[arg(default_value = "latest")]
        b: String,
        #[command(flatten)]
        gate: Gate,
    },
    /// Benchmark every combination of commands, instances, variables and clocks in a file
    #[command(after_help = "Example: armbench sweep sweeps/gpu-frequencies.toml --dry-run")]
    Sweep(SweepArgs),
    /// Write one HTML file about runs, or about a sweep
    #[command(after_help = "Example: armbench report before after -o report.html")]
    Report(ReportArgs),
    /// List the programs, or one program's commands
    #[command(after_help = "Example: armbench list test-armcl-opencl")]
    List { program: Option<String> },
    /// Print a program's folder
    #[command(after_help = "Example: cd \"$(armbench find test-armcl-opencl)\"")]
    Find { program: Option<String> },
    /// Register and choose builds of a library
    #[command(after_help = "Example: armbench instance add armcl --source ~/ComputeLibrary --name debug --set debug=1")]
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
    #[command(after_help = "Example: armbench doctor --target rock")]
    Doctor {
        #[command(flatten)]
        target: TargetArgs,
        /// Only what a host needs of this machine, with this OpenCL driver if it is not empty
        #[arg(long, hide = true)]
        as_target: Option<String>,
    },
    /// Turn a saved log into a result
    #[command(after_help = "Example: armbench parse validation.log --json")]
    Parse(ParseArgs),
    /// Write a working example of a program of your own
    #[command(after_help = "Example: armbench new my-kernel && armbench benchmark my-kernel")]
    New { name: String },
    /// Turn a CK program's meta.json into a manifest
    #[command(after_help = "Example: armbench import ~/CK/ck-math/program/acl-sgemm-opencl-example")]
    Import {
        /// The CK program's folder, or its meta.json
        path: PathBuf,
        /// [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Print the JSON Schema of a file format
    #[command(after_help = "Example: armbench schema program > program.schema.json")]
    Schema { format: SchemaOf },
    /// List, show, export or remove stored runs
    #[command(after_help = "Example: armbench results show latest")]
    Results {
        #[command(subcommand)]
        action: Option<ResultsAction>,
    },
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum SchemaOf {
    Program,
    Library,
    Result,
}

#[derive(Debug, Subcommand)]
pub enum InstanceAction {
    /// Register a source tree, a git repository or a prebuilt folder
    Add(AddArgs),
    /// List the instances
    List,
    /// Show an instance's source, options and build
    Show { name: Option<String> },
    /// Choose the instance that commands use when there are several
    Use { name: String },
    /// Forget an instance and delete its builds; your own folders stay
    Remove { name: String },
}

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("origin").required(true).args(["source", "git", "prebuilt"])))]
pub struct AddArgs {
    /// The library, such as armcl
    pub library: String,
    /// A source tree; it is built elsewhere and stays as it is
    #[arg(long, value_name = "DIR")]
    pub source: Option<PathBuf>,
    /// A repository to clone
    #[arg(long, value_name = "URL")]
    pub git: Option<String>,
    /// The tag, branch or commit to check out
    #[arg(long = "ref", value_name = "TAG", conflicts_with_all = ["source", "prebuilt"])]
    pub git_ref: Option<String>,
    /// A folder that holds build/; it is used as it is and never rebuilt
    #[arg(long, value_name = "DIR")]
    pub prebuilt: Option<PathBuf>,
    /// [default: the library and its version]
    #[arg(long)]
    pub name: Option<String>,
    /// A build option, such as debug=1
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, conflicts_with = "prebuilt")]
    pub set: Vec<(String, String)>,
    /// An OpenCL driver that is not found by itself
    #[arg(long, value_name = "PATH")]
    pub opencl_library: Option<PathBuf>,
    /// Replace the instance of that name
    #[arg(long, requires = "name")]
    pub replace: bool,
}

#[derive(Debug, Subcommand)]
pub enum ClocksAction {
    /// Show each clock with its steps, limits and governor, and the temperatures
    Show,
    /// Pin the clocks until `clocks restore`; benchmarks return to this pin
    Pin {
        /// Exit with 4 instead of waiting when the board is in use
        #[arg(long)]
        no_wait: bool,
        #[command(flatten)]
        frequencies: Frequencies,
    },
    /// Undo `clocks pin`, and whatever a killed run left
    Restore {
        /// Exit with 4 instead of waiting when the board is in use
        #[arg(long)]
        no_wait: bool,
    },
}

#[derive(Debug, Args)]
pub struct ParseArgs {
    /// The log, or - for stdin
    pub file: PathBuf,
    /// [default: detected]
    #[arg(long)]
    pub format: Option<Format>,
    /// Tests whose failure is expected: a name a line, with * for any text
    #[arg(long, value_name = "FILE")]
    pub known_failures: Option<PathBuf>,
    /// Store the result with the runs; --name and --tag do so too
    #[arg(long)]
    pub save: bool,
    #[command(flatten)]
    pub labels: Labels,
}
