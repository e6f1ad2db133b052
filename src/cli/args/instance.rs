//! The flags of `instance`.

use super::common::assignment;
use crate::project::instance::{InstanceOrigin, NewInstance};
use clap::{ArgGroup, Args, Subcommand};
use std::path::PathBuf;

// The subcommands of `instance`.
#[derive(Debug, Subcommand)]
pub(crate) enum InstanceAction {
    /// Register a source tree, a git repository, a prebuilt folder or an installed runtime
    #[command(
        after_help = "Example: armbench instance add armcl --source ~/ComputeLibrary --name debug --set debug=1"
    )]
    Add(AddArgs),
    /// List the instances
    #[command(after_help = "Example: armbench instance list --json")]
    List,
    /// Show an instance's source, options and build
    #[command(after_help = "Example: armbench instance show debug")]
    Show {
        /// The instance [default: the one that commands use]
        name: Option<String>,
    },
    /// Choose the instance that commands use when there are several
    #[command(after_help = "Example: armbench instance use debug")]
    Use {
        /// The instance
        name: String,
    },
    /// Forget an instance and delete its builds; your own folders stay
    #[command(after_help = "Example: armbench instance remove debug")]
    Remove {
        /// The instance
        name: String,
    },
}

// The flags of `instance add`.
#[derive(Debug, Args)]
#[command(group(ArgGroup::new("origin").required(true).args(["source", "git", "prebuilt", "installed"])))]
pub(crate) struct AddArgs {
    /// The library, such as armcl
    pub library: String,
    /// A source tree; it is built elsewhere and stays as it is
    #[arg(long, value_name = "DIR")]
    pub source: Option<PathBuf>,
    /// A repository to clone
    #[arg(long, value_name = "URL")]
    pub git: Option<String>,
    /// The branch, tag, commit or other ref to check out, such as refs/pull/7/head
    #[arg(long = "ref", value_name = "TAG", conflicts_with_all = ["source", "prebuilt", "installed"])]
    pub git_ref: Option<String>,
    /// A folder that holds build/, or a runtime's installation or Python environment; it is never rebuilt
    #[arg(long, value_name = "DIR")]
    pub prebuilt: Option<PathBuf>,
    /// Use the runtime that is on PATH, here or on a target
    #[arg(long)]
    pub installed: bool,
    /// The instance's name [default: the library and its version]
    #[arg(long)]
    pub name: Option<String>,
    /// A build option, such as debug=1
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, conflicts_with_all = ["prebuilt", "installed"])]
    pub set: Vec<(String, String)>,
    /// An OpenCL driver that is not found by itself
    #[arg(long, value_name = "PATH")]
    pub opencl_library: Option<PathBuf>,
    /// Replace the instance of that name; a clone moves to where --ref now is
    #[arg(long, requires = "name")]
    pub replace: bool,
}

impl AddArgs {
    pub(crate) fn into_new_instance(self) -> NewInstance {
        // clap has seen to it that exactly one of the four is given.
        let origin = if let Some(path) = self.source {
            InstanceOrigin::Source(path)
        } else if let Some(path) = self.prebuilt {
            InstanceOrigin::Prebuilt(path)
        } else if self.installed {
            InstanceOrigin::Installed
        } else {
            InstanceOrigin::Git {
                url: self.git.unwrap_or_default(),
                git_ref: self.git_ref,
            }
        };
        NewInstance {
            origin,
            name: self.name,
            options: self.set.into_iter().collect(),
            opencl_library: self.opencl_library,
            replace: self.replace,
        }
    }
}
