//! An instance is one source tree, or prebuilt folder, with one set of build options.

mod add;
pub(crate) mod git;
mod store;
mod tree;

pub(crate) use add::{NewInstance, Origin};
pub(crate) use store::Instances;
pub(crate) use tree::Tree;

use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The format of `instances/NAME.toml`.
const SCHEMA: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Instance {
    schema: u32,
    #[serde(skip)]
    pub name: String,
    pub library: String,
    pub kind: Kind,
    pub path: PathBuf,
    pub url: Option<String>,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    pub opencl_library: Option<PathBuf>,
    /// Only what the user set; the library's defaults are added when a build is planned.
    #[serde(default)]
    pub options: Variables,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Source,
    Git,
    Prebuilt,
}

impl Kind {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Git => "git",
            Self::Prebuilt => "prebuilt",
        }
    }
}
