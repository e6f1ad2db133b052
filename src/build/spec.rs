//! A build, as a plan spells it out.

use crate::project::manifest::Rooted;
use crate::support::values::{Pattern, Span, Variables};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Build {
    /// For messages: the instance's or program's name.
    pub name: String,
    pub is_library: bool,
    /// Whether this plan may run the build. If not, it uses what was built last.
    pub may_start: bool,
    pub clean: bool,
    /// The commands run in the first; a change in any makes the build stale.
    pub sources: Vec<Rooted>,
    pub ignore: Vec<String>,
    pub folder: Rooted,
    /// Files that must exist afterwards, relative to `folder`.
    pub targets: Vec<String>,
    pub commands: Vec<Vec<Rooted>>,
    pub dry_run: Vec<Rooted>,
    pub env: IndexMap<String, Rooted>,
    /// A hash of everything but the source that shapes the build's output.
    pub identity: String,
    pub options: Variables,
    pub version: Option<String>,
    pub jobs: usize,
    pub timeout: Option<Span>,
    pub needs: Variables,
    pub step: Option<Pattern>,
    pub compiler: Option<Pattern>,
    /// The command line that builds this.
    pub how: String,
}
