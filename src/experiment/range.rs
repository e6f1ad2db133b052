//! The commits that a bisection or a history is asked about.

use super::variants::Versioned;
use crate::project::instance::{CommitRange, UsersRepository};
use crate::record::abbreviate;
use crate::support::error::{Error, Result};
use std::path::Path;

/// A range, as the user typed it.
#[derive(Debug)]
pub(crate) struct RangeSpec {
    pub older: String,
    pub newer: String,
    pub follows_first_parents: bool,
    pub paths: Vec<String>,
}

impl RangeSpec {
    /// The range, with its commits, oldest first. Fails if it has none.
    pub(super) fn resolve(
        &self,
        versioned: Versioned<'_>,
        repository: &UsersRepository,
        current_folder: &Path,
    ) -> Result<(CommitRange, Vec<String>)> {
        let from_top = |path: &String| from_top(path, repository, current_folder);
        let range = CommitRange {
            older: versioned.commit(repository, &self.older)?,
            newer: versioned.commit(repository, &self.newer)?,
            follows_first_parents: self.follows_first_parents,
            paths: self.paths.iter().map(from_top).collect(),
        };
        let Self { older, newer, .. } = self;
        if range.older == range.newer {
            let commit = abbreviate(&range.older);
            return Err(Error::usage(format!(
                "`{older}` and `{newer}` are both the commit {commit}"
            )));
        }
        if repository.leads_to(&range.newer, &range.older) {
            let error = Error::usage(format!("`{newer}` comes before `{older}`"));
            return Err(error.help("swap them: the older commit comes first, also for a speed-up"));
        }
        repository.check_is_whole(&range)?;

        let commits = repository.commits_in(&range)?;
        if commits.is_empty() {
            let paths = range.paths.join(", ");
            let error = Error::usage(format!(
                "no commit from `{older}` to `{newer}` touches {paths}"
            ));
            return Err(error.help(format!("paths start in {}", versioned.folder().display())));
        }
        Ok((range, commits))
    }
}

/// A path starts in the current folder if it is there and in the repository, and else in the source.
fn from_top(path: &str, repository: &UsersRepository, current_folder: &Path) -> String {
    let has_magic = path.starts_with(':');
    if has_magic {
        return path.into();
    }
    let start = match current_folder.strip_prefix(&repository.top) {
        Ok(below_top) if current_folder.join(path).exists() => below_top,
        _ => &repository.subfolder,
    };
    start.join(path).to_string_lossy().into()
}
