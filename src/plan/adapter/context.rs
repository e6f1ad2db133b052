//! What an adapter is told about a launch.

use crate::project::instance::InstanceTree;
use crate::project::manifest::Roots;
use crate::support::values::Variables;
use std::path::Path;

/// The circumstances of a launch.
pub(in crate::plan) struct LaunchContext<'a> {
    pub tree: &'a InstanceTree<'a>,
    /// The executable, if it is a file of the library's build.
    pub target: Option<String>,
    /// The options of the build that will run, as far as they are known.
    pub options: &'a Variables,
    /// The variables that the user set.
    pub user_variables: &'a Variables,
    pub is_profiled: bool,
    pub roots: &'a Roots,
    /// What the user's relative paths start from.
    pub user_folder: &'a Path,
}
