//! The commits that a run was made from.

use super::{Provenance, Variant};
use crate::support::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// How many digits of a commit's hash are shown.
const SHOWN_DIGITS: usize = 10;

// A git work tree, as it was when the run began.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Source {
    pub of: SourceKind,
    /// The repository's remote, without a password.
    pub url: Option<String>,
    /// The top of the user's work tree.
    pub repository: PathBuf,
    /// From that top. Empty if the source is the whole repository.
    pub subfolder: PathBuf,
    #[serde(flatten)]
    pub commit: CommitFacts,
    /// Whether tracked files differed from the commit.
    pub dirty: bool,
}

// Whose source it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SourceKind {
    Instance,
    Program,
}

// What git says of a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CommitFacts {
    pub revision: String,
    pub subject: String,
    /// When it was committed: RFC 3339, in UTC.
    pub date: String,
}

/// A state of a run's source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Commit<'a> {
    pub hash: &'a str,
    /// Whether tracked files differed from it.
    pub is_edited: bool,
}

impl<'a> Commit<'a> {
    /// The commit of `--rev`, else the instance's, else the program's. A build that was up to date
    /// names the commit that it was made at, so the work tree's comes first.
    pub(super) fn measured(
        variant: Option<&'a Variant>,
        sources: &'a [Source],
        [of_instance, of_program]: [Option<&'a Provenance>; 2],
    ) -> Option<Self> {
        let in_tree = |kind: SourceKind| {
            let source = sources.iter().find(|source| source.of == kind)?;
            Some(Self {
                hash: &source.commit.revision,
                is_edited: source.dirty,
            })
        };
        let built = |build: Option<&'a Provenance>| {
            Some(Self {
                hash: build?.revision.as_deref()?,
                is_edited: build?.dirty == Some(true),
            })
        };
        let named = variant.and_then(|variant| variant.revision.as_deref());
        let named = named.map(|hash| Self {
            hash,
            is_edited: false,
        });
        named
            .or_else(|| in_tree(SourceKind::Instance))
            .or_else(|| built(of_instance))
            .or_else(|| in_tree(SourceKind::Program))
            .or_else(|| built(of_program))
    }

    /// The start of its hash, and a `+` if it was edited.
    pub(crate) fn label(self) -> String {
        let mark = if self.is_edited { "+" } else { "" };
        format!("{}{mark}", abbreviate(self.hash))
    }
}

/// The start of a commit's hash, for a reader.
pub(crate) fn abbreviate(hash: &str) -> &str {
    text::head(hash, SHOWN_DIGITS)
}

impl SourceKind {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Instance => "instance",
            Self::Program => "program",
        }
    }

    /// Where a run's `origin/` has the edits of such a source.
    pub(crate) fn diff_file(self) -> String {
        format!("{}.diff", self.word())
    }
}
