//! armbench's own clone of a repository, and how it gets to the commit that a ref means there.
//!
//! A ref is never looked up among the clone's own names. Its `main` is where that branch once was,
//! and its `origin/main` is the repository's `main`, and not the repository's `origin/main`.

use super::git::{self, GitResult, commit_of, git};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::ffi::OsStr;
use std::path::Path;

/// How many of the newest refs are considered as suggestions for an unknown one.
const SUGGESTED_REFS: usize = 40;

/// Where a ref is fetched to.
const WANTED_REF: &str = "refs/armbench/wanted";

/// Under this, a ref for each commit that armbench has checked out and each tag that it has cloned,
/// so that none of them is taken for the user's own work.
const CHECKED_OUT_REFS: &str = "refs/remotes/armbench";

/// The repository at `url`, and the folder of its clone.
pub(super) struct GitClone<'a> {
    pub url: &'a str,
    pub folder: &'a Path,
}

impl GitClone<'_> {
    /// Makes the clone, at `git_ref` or else on the repository's default branch.
    pub(super) fn create(&self, git_ref: Option<&str>) -> Result<()> {
        let mut args = Vec::from(["clone", "--quiet", "--", self.url].map(OsStr::new));
        args.push(self.folder.as_os_str());
        git::download(&args)?.map_err(|cause| self.cannot("clone", &cause))?;

        self.remember_tags()?;
        self.remember_head()?;
        match git_ref {
            Some(git_ref) => self.check_out(&self.fetch_commit(git_ref)?),
            None => Ok(()),
        }
    }

    /// The commit that `git_ref` means in the repository now. It is downloaded if need be.
    pub(super) fn current_commit(&self, git_ref: Option<&str>) -> Result<String> {
        // A forced push may leave the clone's commit on no branch.
        if !git::has_own_commits(self.folder, "HEAD") {
            self.remember_head()?;
        }
        let branches = "+refs/heads/*:refs/remotes/origin/*";
        self.fetch(&["--prune", "--", self.url, branches])?
            .map_err(|cause| self.cannot("fetch from", &cause))?;
        self.fetch_commit(git_ref.unwrap_or("HEAD"))
    }

    /// Moves the clone to `commit`, unless that would lose or carry along the user's work in it.
    pub(super) fn move_to(&self, commit: &str) -> Result<()> {
        let revision = git::revision(self.folder);
        if revision.commit.as_deref() == Some(commit) {
            return Ok(());
        }
        if revision.is_dirty != Some(false) || git::has_own_commits(self.folder, "HEAD") {
            let folder = self.folder.display();
            let message = format!("the clone {folder} has edits or commits of yours");
            let help = "save them elsewhere and undo them there, or choose another --name";
            return Err(Error::usage(message).help(help));
        }
        self.check_out(commit)
    }

    /// Makes `git fetch` by hand in the clone go to `url` too.
    pub(super) fn set_origin(&self) {
        let _ = git(
            self.folder,
            &["remote", "set-url", "origin", "--", self.url],
        );
    }

    fn fetch_commit(&self, git_ref: &str) -> Result<String> {
        let found = match local_folder(self.url) {
            Some(repository) => self.fetch_from_folder(repository, git_ref)?,
            None => self.fetch_from_server(git_ref)?,
        };
        found.ok_or_else(|| self.unknown_ref(git_ref))
    }

    /// A repository on this machine is asked itself, so all that git understands there works.
    fn fetch_from_folder(&self, repository: &Path, git_ref: &str) -> Result<Option<String>> {
        let Some(commit) = commit_of(repository, git_ref) else {
            let is_bare = git(repository, &["rev-parse", "--is-bare-repository"]);
            let is_like_a_server = is_bare.is_ok_and(|answer| answer == "true");
            return Ok(self.as_in_any_clone(git_ref).filter(|_| is_like_a_server));
        };
        self.fetch_name(&commit)?;
        Ok(commit_of(self.folder, &commit))
    }

    /// A server resolves a name. What follows it, as in `main~2`, is resolved here.
    fn fetch_from_server(&self, git_ref: &str) -> Result<Option<String>> {
        let (name, steps) = git_ref.split_at(git_ref.find(['~', '^']).unwrap_or(git_ref.len()));
        if self.fetch_name(name)? {
            return Ok(commit_of(self.folder, &format!("{WANTED_REF}{steps}")));
        }
        let means_the_same_here = is_abbreviated_commit(name) && !self.is_own_ref(name);
        if means_the_same_here {
            return Ok(commit_of(self.folder, git_ref));
        }
        Ok(self.as_in_any_clone(git_ref))
    }

    /// A server has no `origin/main`, so that can only mean its `main`.
    fn as_in_any_clone(&self, git_ref: &str) -> Option<String> {
        let name = git_ref.trim_start_matches("refs/");
        let name = name.trim_start_matches("remotes/");
        let branch = name.strip_prefix("origin/")?;
        commit_of(self.folder, &format!("refs/remotes/origin/{branch}"))
    }

    fn is_own_ref(&self, name: &str) -> bool {
        let full_name = git(self.folder, &["rev-parse", "--symbolic-full-name", name]);
        full_name.is_ok_and(|full_name| !full_name.is_empty())
    }

    /// Fetches a ref or a whole hash to [`WANTED_REF`]. Returns whether the repository has it.
    fn fetch_name(&self, name: &str) -> Result<bool> {
        if name.is_empty() || name.contains([':', '*']) {
            return Ok(false);
        }
        let refspec = format!("+{name}:{WANTED_REF}");
        Ok(self.fetch(&["--", self.url, &refspec])?.is_ok())
    }

    fn fetch(&self, args: &[&str]) -> Result<GitResult> {
        let mut all_args = vec![OsStr::new("-C"), self.folder.as_os_str()];
        all_args.extend(["fetch", "--quiet", "--update-shallow"].map(OsStr::new));
        all_args.extend(args.iter().map(OsStr::new));
        git::download(&all_args)
    }

    pub(super) fn check_out(&self, commit: &str) -> Result<()> {
        let failed = |cause| Error::usage(format!("cannot check out {commit}: {cause}"));
        git(self.folder, &["checkout", "--quiet", "--detach", commit]).map_err(failed)?;
        self.remember_head()?;

        // The submodules that the user has fetched must not stay at the commits of another ref.
        if self.folder.join(".gitmodules").exists() {
            let mut args = vec![OsStr::new("-C"), self.folder.as_os_str()];
            args.extend(["submodule", "--quiet", "update", "--recursive"].map(OsStr::new));
            git::download(&args)?.map_err(failed)?;
        }
        Ok(())
    }

    /// A tag that came with the clone may be on no branch. Only a later one is the user's own.
    fn remember_tags(&self) -> Result<()> {
        let refspec = format!("+refs/tags/*:{CHECKED_OUT_REFS}/tags/*");
        self.fetch(&["--", ".", &refspec])?
            .map_err(|cause| self.cannot("keep a clone of", &cause))?;
        Ok(())
    }

    fn remember_head(&self) -> Result<()> {
        let Some(commit) = git::head(self.folder) else {
            return Ok(());
        };
        let name = format!("{CHECKED_OUT_REFS}/{commit}");
        match git(self.folder, &["update-ref", &name, &commit]) {
            Ok(_) => Ok(()),
            Err(cause) => Err(self.cannot("keep a clone of", &cause)),
        }
    }

    fn cannot(&self, action: &str, cause: &str) -> Error {
        let help =
            "check the address and the free space, or clone it yourself and use --source DIR";
        Error::usage(format!("cannot {action} {}: {cause}", self.url)).help(help)
    }

    fn unknown_ref(&self, git_ref: &str) -> Error {
        let args = [
            "for-each-ref",
            "--sort=-creatordate",
            "--format=%(refname:short)",
            "refs/tags",
            "refs/remotes/origin",
        ];
        let listing = git(self.folder, &args).unwrap_or_default();
        let names = listing
            .lines()
            .map(|name| name.trim_start_matches("origin/"))
            .filter(|name| !matches!(*name, "HEAD" | "origin"));

        let url = self.url;
        let hint = text::suggest(git_ref, names.take(SUGGESTED_REFS));
        Error::usage(format!("{url} has no tag, branch or commit `{git_ref}`")).help(hint)
    }
}

/// `url` in a form that means the same from any folder.
pub(super) fn absolute_url(url: &str) -> String {
    let path = Path::new(url);
    let absolute = path.canonicalize().ok().filter(|_| path.is_relative());
    let text = absolute.as_deref().and_then(Path::to_str);
    text.unwrap_or(url).into()
}

/// The folder of a repository that is on this machine.
fn local_folder(url: &str) -> Option<&Path> {
    let path = Path::new(url.strip_prefix("file://").unwrap_or(url));
    path.is_dir().then_some(path)
}

/// Whether `name` is the start of a hash, or what `git describe` prints.
fn is_abbreviated_commit(name: &str) -> bool {
    text::pattern!(r"(?:^|-g)[0-9a-fA-F]{4,}$").is_match(name)
}
