//! A build, as a plan spells it out.

use crate::project::manifest::{BuildHint, Notices, Rooted, Roots};
use crate::support::values::{Pattern, Span, Variables};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// All that it takes to run one native build, and to tell whether it is stale.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent facts, not states"
)]
pub(crate) struct Build {
    /// For messages: the instance's or program's name.
    pub name: String,
    /// Whether it is the library's build, rather than the program's own.
    pub is_library: bool,
    /// Whether it is armbench's own, and so no part of what is measured.
    #[serde(default)]
    pub is_shim: bool,
    /// Whether this plan may run the build. If not, it uses what was built last.
    pub may_start: bool,
    /// Whether to delete `folder` first.
    pub clean: bool,
    /// The folders that it is built from; there is at least one. A change in any makes it stale.
    pub sources: Vec<Rooted>,
    /// Globs for the paths in `sources` that do not affect the build.
    pub ignore: Vec<String>,
    /// Where the build puts its files.
    pub folder: Rooted,
    /// Files that must exist afterwards, relative to `folder`.
    pub targets: Vec<String>,
    /// Argument lists, run in order.
    pub commands: Vec<Vec<Rooted>>,
    /// A command that prints the steps without taking them. Empty if the recipe has none.
    pub dry_run: Vec<Rooted>,
    /// The commands that `CC` and `CXX` stand for, where that is known.
    #[serde(default)]
    pub compilers: Variables,
    /// Added to the commands' environment.
    pub env: IndexMap<String, Rooted>,
    /// A hash of everything but the source that shapes the build's output.
    pub identity: String,
    pub options: Variables,
    /// Whether the commands have a place for `options`.
    #[serde(default)]
    pub is_given_options: bool,
    /// Which changes the commands notice by themselves, if the recipe says.
    pub notices: Option<Notices>,
    /// The files of the library's build that it links to.
    #[serde(default)]
    pub links: Vec<Rooted>,
    /// The library's version.
    pub version: Option<String>,
    pub jobs: usize,
    /// For all the commands together.
    pub timeout: Option<Span>,
    /// Programs that must be on `PATH`, each with how to get it.
    pub needs: Variables,
    /// Matches the one line that each step prints.
    pub step: Option<Pattern>,
    /// Finds the compiler's command in the log.
    pub compiler: Option<Pattern>,
    #[serde(default)]
    pub hints: Vec<BuildHint>,
    /// The `armbench compile` command line that makes this build.
    // Jobs on targets outlive a release, so the key must stay.
    #[serde(rename = "how")]
    pub compile_command: String,
}

impl Build {
    /// Where the commands run: in the first source.
    pub(super) fn working_folder(&self, roots: &Roots) -> PathBuf {
        self.sources[0].path(roots)
    }
}
