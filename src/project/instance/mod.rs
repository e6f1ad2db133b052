//! An instance is one source tree, or prebuilt folder, with one set of build options.

mod add;
mod ancestry;
mod builds;
mod checkout;
mod clone;
pub(crate) mod git;
mod prebuilt;
mod replica;
mod repository;
mod store;
mod tree;
mod work_tree;

pub(crate) use add::{InstanceOrigin, NewInstance};
pub(crate) use ancestry::CommitRange;
pub(crate) use checkout::{Checkout, Leftovers};
pub(crate) use prebuilt::libraries as prebuilt_libraries;
pub(crate) use replica::replicate;
pub(crate) use repository::UsersRepository;
pub(crate) use store::{InstanceListing, Instances};
pub(crate) use tree::InstanceTree;
pub(crate) use work_tree::WorkTree;

use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The version of the format of `instances/NAME.toml`.
const SCHEMA: u32 = 1;

/// An instance as `instances/NAME.toml` stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Instance {
    schema: u32,
    /// The file's name.
    #[serde(skip)]
    pub name: String,
    pub library: String,
    pub kind: InstanceKind,
    /// The top folder of the source or of the prebuilt files.
    pub path: PathBuf,
    /// What a git instance was cloned from.
    pub url: Option<String>,
    /// The tag, branch or commit that was checked out.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// The OpenCL driver to use in place of the system's.
    pub opencl_library: Option<PathBuf>,
    /// Only what the user set; the library's defaults are added when a build is planned.
    #[serde(default)]
    pub options: Variables,
}

impl Instance {
    /// Whether someone else built it.
    pub(crate) fn is_prebuilt(&self) -> bool {
        matches!(self.kind, InstanceKind::Prebuilt | InstanceKind::Installed)
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.kind == InstanceKind::Installed
    }
}

/// Whose files an instance has, and who builds them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum InstanceKind {
    /// The user's source tree, which armbench builds.
    Source,
    /// A tree that armbench cloned, and builds.
    Git,
    /// A folder that someone else built. armbench never rebuilds it.
    Prebuilt,
    /// Whatever the machine that runs has on `PATH`. None of its files go to a target.
    Installed,
}

impl InstanceKind {
    /// As files and messages spell it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Git => "git",
            Self::Prebuilt => "prebuilt",
            Self::Installed => "installed",
        }
    }
}
