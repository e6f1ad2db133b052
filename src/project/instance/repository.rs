//! The user's git repository around a folder. It is only ever read.

use super::git::{commit_of, git, git_bytes};
use crate::record::CommitFacts;
use crate::support::error::{At, Error, Result};
use crate::support::{files, text};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How many of the newest refs are considered as suggestions for an unknown one.
const SUGGESTED_REFS: usize = 40;

const SUBJECT_BYTES: usize = 200;

/// A repository, and the folder in it that is measured.
#[derive(Debug)]
pub(crate) struct UsersRepository {
    pub top: PathBuf,
    /// From `top`. Empty if the folder is the top.
    pub subfolder: PathBuf,
}

impl UsersRepository {
    /// Fails unless git tracks some file in `folder`. Messages call the folder `subject`.
    pub(crate) fn around(folder: &Path, subject: &str) -> Result<Self> {
        let refusal = |cause: &str| {
            let folder = files::shown(folder);
            let message = format!("revisions need {subject} in git, and {folder} is not: {cause}");
            Error::usage(message).help("commit its files")
        };
        if !folder.is_dir() {
            let error = Error::usage(format!(
                "{subject} comes with armbench, so it has no revisions"
            ));
            return Err(error.help("`armbench new` writes a program of your own"));
        }
        let top =
            git(folder, &["rev-parse", "--show-toplevel"]).map_err(|cause| refusal(&cause))?;
        if git_bytes(folder, &["ls-files"], 1).is_some_and(|listed| listed.is_empty()) {
            return Err(refusal(&format!("{top} tracks no file of it")));
        }

        let real_folder = fs::canonicalize(folder).at("find", folder)?;
        let subfolder = real_folder.strip_prefix(&top).at("place", folder)?;
        Ok(Self {
            subfolder: subfolder.into(),
            top: top.into(),
        })
    }

    /// The commit that `revision` names now.
    pub(crate) fn commit(&self, revision: &str) -> Result<String> {
        commit_of(&self.top, revision).ok_or_else(|| self.unknown(revision))
    }

    /// As [`Self::commit`], in a clone of armbench's, whose own branches stay where they once were.
    pub(crate) fn commit_at_origin(&self, revision: &str) -> Result<String> {
        let is_head = revision.starts_with("HEAD") || revision.starts_with('@');
        let at_origin = commit_of(&self.top, &format!("refs/remotes/origin/{revision}"));
        match at_origin.filter(|_| !is_head) {
            Some(commit) => Ok(commit),
            None => self.commit(revision),
        }
    }

    pub(crate) fn facts_of(&self, commit: &str) -> Result<CommitFacts> {
        let args = ["rev-list", "-1", "--format=%ct %s", commit, "--"];
        let printed = self.ask(&args)?;
        let fields = text::pattern!(r"^commit (\w+)\n(\d{1,11})\s?(.*)").captures(&printed);
        let (_, [revision, seconds, subject]) =
            fields.ok_or_else(|| self.unknown(commit))?.extract();
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.parse().unwrap_or(0));
        Ok(CommitFacts {
            revision: revision.into(),
            subject: text::head(subject, SUBJECT_BYTES).into(),
            date: humantime::format_rfc3339_seconds(date).to_string(),
        })
    }

    pub(super) fn is_shallow(&self) -> bool {
        let answer = self.ask(&["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|answer| answer == "true")
    }

    pub(super) fn ask(&self, args: &[&str]) -> Result<String> {
        git(&self.top, args).map_err(|cause| self.failure(&cause))
    }

    pub(super) fn failure(&self, cause: &str) -> Error {
        Error::usage(format!("git failed in {}: {cause}", self.top.display()))
    }

    fn unknown(&self, revision: &str) -> Error {
        let args = [
            "for-each-ref",
            "--sort=-creatordate",
            "--format=%(refname:short)",
        ];
        let listing = git(&self.top, &args).unwrap_or_default();
        let names = listing.lines().take(SUGGESTED_REFS).chain(["HEAD"]);
        let mut hint = text::suggest(revision, names);
        if self.is_shallow() {
            hint += "; this clone is shallow, and `git fetch --unshallow` gets the rest";
        }
        let top = self.top.display();
        Error::usage(format!("{top} has no tag, branch or commit `{revision}`")).help(hint)
    }
}
