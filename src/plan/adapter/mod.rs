//! What armbench knows about one library beyond its data in `meta/`: how to spell its arguments,
//! and how to tell from its output that it did what was asked.

mod armcl;
pub(crate) mod naming;

use crate::event::Events;
use crate::parse::Reading;
use crate::plan::Launch;
use crate::project::instance::Tree;
use crate::project::manifest::{Adapter, Roots};
use crate::record::Diagnosis;
use crate::support::error::Result;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The circumstances of a launch.
pub(crate) struct Setting<'a> {
    pub tree: &'a Tree<'a>,
    /// The executable, if it is a file of the library's build.
    pub target: Option<String>,
    /// The options of the build that will run, as far as they are known.
    pub options: &'a Variables,
    /// The variables that the user set.
    pub given: &'a Variables,
    pub roots: &'a Roots,
    /// What the user's relative paths start from.
    pub user_folder: &'a Path,
}

/// What a launch's output must show.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Checks {
    Armcl(armcl::Checks),
}

impl Adapter {
    /// The real name of a file that a command wants built, if this tree can build it.
    pub(crate) fn target(self, tree: &Tree<'_>, target: &str) -> Result<String> {
        match self {
            Self::Armcl => armcl::target(tree, target),
        }
    }

    pub(crate) fn adapt(
        self,
        launch: &mut Launch,
        setting: &Setting<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        match self {
            Self::Armcl => armcl::adapt(launch, setting, events),
        }
    }

    /// The OpenCL libraries that it tries, in order.
    pub(crate) fn opencl_names(self) -> Vec<String> {
        match self {
            Self::Armcl => armcl::OPENCL_NAMES.map(Into::into).into(),
        }
    }
}

impl Checks {
    /// Reasons why the numbers are not those of the run that was asked for.
    pub(crate) fn faults(&self, reading: &Reading) -> Vec<Diagnosis> {
        match self {
            Self::Armcl(checks) => checks.faults(reading),
        }
    }
}
