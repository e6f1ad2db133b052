//! What the user's flags say about building.

use crate::project::manifest::Roots;
use crate::project::platform::Platform;
use crate::support::values::{Span, Variables};
use std::path::PathBuf;

/// How to build, for whom, and in which folders.
#[derive(Debug, Clone, Default)]
pub(crate) struct BuildSettings {
    /// `None` for this machine.
    pub platform: Option<Platform>,
    pub jobs: Option<usize>,
    /// Whether to delete the build folders first.
    pub clean: bool,
    pub timeout: Option<Span>,
    /// Of the instance's build, or else of the program's own.
    pub options: Variables,
    pub marks: FolderMarks,
    /// Holds the build folders, in place of the home.
    pub parent_folder: Option<PathBuf>,
    /// Given if the source is armbench's checkout of a commit.
    pub revision: Option<RevisionSource>,
}

/// The hashes that give a variant's builds folders of their own. `None` is the usual folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct FolderMarks {
    pub library: Option<String>,
    pub program: Option<String>,
}

/// What a plan must know of a checkout that stands in for the user's folder.
#[derive(Debug, Clone)]
pub(crate) struct RevisionSource {
    /// The root that the checkout has taken over, and the user's folder that it otherwise names.
    pub working_tree: Roots,
    /// The commit, if the repository has more than that folder. A build may read the rest too, so
    /// no other commit's build will do.
    pub surrounding_commit: Option<String>,
}

impl BuildSettings {
    pub(in crate::plan) fn working_tree_roots(&self) -> Roots {
        let revision = self.revision.as_ref();
        let roots = revision.map(|revision| revision.working_tree.clone());
        roots.unwrap_or_default()
    }

    /// Whether the builds are a variant's own, which `armbench compile` does not make.
    pub(in crate::plan) fn is_for_variant(&self) -> bool {
        self.revision.is_some() || self.marks != FolderMarks::default()
    }
}
