//! The flags that name and set up targets.

use crate::experiment::{TargetChoice, TargetOverrides};
use crate::remote::host::{Address, AgentKind};
use crate::support::values::Span;
use clap::{Args, Subcommand};
use std::path::PathBuf;

// Where a command runs.
#[derive(Debug, Args)]
pub(crate) struct TargetArgs {
    /// A target's name, or ssh://[user@]host[:port], adb://SERIAL or slurm://PARTITION [default: this machine]
    #[arg(long, global = true, value_name = "TARGET", help_heading = "Target")]
    pub target: Vec<String>,
    /// If the target needs an agent that is not here, build it without asking
    #[arg(long, global = true, help_heading = "Target")]
    pub yes: bool,
    #[command(flatten)]
    pub settings: TargetSettings,
}

// The settings that a stored target has, and a command line may override.
#[derive(Debug, Args)]
pub(crate) struct TargetSettings {
    /// The build of armbench to send there
    #[arg(long, global = true, value_name = "PATH", help_heading = "Target")]
    pub agent: Option<PathBuf>,
    /// Send the source and build it there, instead of cross-compiling
    #[arg(long, global = true, help_heading = "Target")]
    pub build_on_target: bool,
    /// End a job when this machine has not followed it for so long [default: 30m]
    #[arg(long, global = true, value_name = "TIME", value_parser = unattended, help_heading = "Target")]
    pub unattended: Option<Span>,
}

impl From<TargetArgs> for TargetChoice {
    fn from(args: TargetArgs) -> Self {
        Self {
            names: args.target,
            overrides: args.settings.into(),
            may_build_agent: args.yes,
        }
    }
}

impl From<TargetSettings> for TargetOverrides {
    fn from(settings: TargetSettings) -> Self {
        Self {
            agent: settings.agent,
            builds_on_target: settings.build_on_target,
            unattended: settings.unattended,
        }
    }
}

fn unattended(text: &str) -> Result<Span, String> {
    let span: Span = text.parse()?;
    if span.0.as_secs() < 2 {
        return Err("give at least 2s".into());
    }
    Ok(span)
}

// The subcommands of `target`.
#[derive(Debug, Subcommand)]
pub(crate) enum TargetAction {
    /// Give a board or a Slurm partition a name
    #[command(after_help = "Example: armbench target add rock ssh://me@rock5b.lan")]
    Add(Box<AddTargetArgs>),
    /// List the targets, and the jobs that were never fetched
    #[command(after_help = "Example: armbench target list")]
    List,
    /// Forget a target
    #[command(after_help = "Example: armbench target remove rock")]
    Remove {
        /// The target
        name: String,
    },
    /// Build the agent for a kind of board now, in place of when one is first needed
    #[command(after_help = "Example: armbench target build-agent aarch64-unknown-linux-gnu")]
    BuildAgent {
        /// Rust's name for the board's architecture and system
        #[arg(required = true, value_name = "TRIPLE")]
        kinds: Vec<AgentKind>,
    },
    /// Follow and fetch the jobs that a lost link or a killed armbench left
    #[command(after_help = "Example: armbench target attach rock")]
    Attach {
        /// A target or a job [default: all]
        target: Option<String>,
        /// End them first
        #[arg(long)]
        stop: bool,
        /// Give them up, for a board that will not come back
        #[arg(long, conflicts_with = "stop")]
        forget: bool,
    },
}

// The flags of `target add`.
#[derive(Debug, Args)]
pub(crate) struct AddTargetArgs {
    /// What to type after --target
    pub name: String,
    /// ssh://[user@]host[:port], adb://SERIAL or slurm://PARTITION
    pub url: Address,
    /// armbench's folder there; for Slurm, one that all nodes share
    #[arg(long, value_name = "DIR")]
    pub dir: Option<String>,
    /// What stands before gcc, or an NDK's clang, in the cross compiler's name; or `zig`
    #[arg(long, value_name = "PREFIX")]
    pub toolchain: Option<String>,
    /// The OpenCL driver there, if it is not found by itself
    #[arg(long, value_name = "PATH")]
    pub opencl_library: Option<PathBuf>,
    /// Replace the target of that name
    #[arg(long)]
    pub replace: bool,
    #[command(flatten)]
    pub settings: TargetSettings,
}
