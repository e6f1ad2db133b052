//! What git knows of the commits between two others.

use super::git::git_reading;
use super::repository::UsersRepository;
use crate::record::abbreviate;
use crate::support::error::{Error, Result};

/// The commits that lead to one commit, and not to another.
#[derive(Debug, Clone)]
pub(crate) struct CommitRange {
    pub older: String,
    pub newer: String,
    pub follows_first_parents: bool,
    /// If there are any, only the commits that touch them count. They start from the repository's top.
    pub paths: Vec<String>,
}

impl UsersRepository {
    /// Fails unless the repository has all of the range.
    pub(crate) fn check_is_whole(&self, range: &CommitRange) -> Result<()> {
        let [older, newer] = [&range.older, &range.newer].map(|commit| abbreviate(commit));
        let first_commits = self.list(&["--max-parents=0", &range.newer, "--not", &range.older])?;
        if self.is_shallow() && !first_commits.is_empty() {
            let top = self.top.display();
            let message =
                format!("{top} is a shallow clone, and lacks commits between {older} and {newer}");
            return Err(Error::usage(message).help("get them with `git fetch --unshallow`"));
        }
        Ok(())
    }

    /// The range's commits, each after its parents.
    pub(crate) fn commits_in(&self, range: &CommitRange) -> Result<Vec<String>> {
        self.list_range(range, &["--topo-order", "--reverse"], &range.newer, &[])
    }

    /// Those of the range's commits that lead to `bad`, and to none of `goods`. The one that comes
    /// nearest to halving them is first.
    pub(crate) fn suspects(
        &self,
        range: &CommitRange,
        bad: &str,
        goods: &[&str],
    ) -> Result<Vec<String>> {
        self.list_range(range, &["--bisect-all"], bad, goods)
    }

    /// The newest commits that lead to both ends.
    pub(crate) fn merge_bases(&self, range: &CommitRange) -> Vec<String> {
        let listed = self.ask(&["merge-base", "--all", &range.older, &range.newer]);
        listed
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    pub(crate) fn parents(&self, commit: &str) -> Vec<String> {
        let listed = self.ask(&["rev-parse", &format!("{commit}^@")]);
        listed
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// Whether `ancestor` is `commit`, or leads to it.
    pub(crate) fn leads_to(&self, ancestor: &str, commit: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", ancestor, commit])
            .is_ok()
    }

    /// All that leads to those of `commits` that the repository has, each after its parents.
    pub(crate) fn ancestors_of<'a>(
        &self,
        commits: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>> {
        // git would take anything else for an option.
        let hashes = commits.filter(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let input: String = hashes.flat_map(|hash| [hash, "\n"]).collect();
        let args = [
            "rev-list",
            "--date-order",
            "--reverse",
            "--ignore-missing",
            "--stdin",
        ];
        let listed = git_reading(&self.top, &args, input).map_err(|cause| self.failure(&cause))?;
        Ok(listed.lines().map(String::from).collect())
    }

    fn list_range(
        &self,
        range: &CommitRange,
        flags: &[&str],
        tip: &str,
        goods: &[&str],
    ) -> Result<Vec<String>> {
        let mut args = flags.to_vec();
        args.extend(range.follows_first_parents.then_some("--first-parent"));
        args.extend([tip, "--not", &range.older]);
        args.extend(goods);
        args.push("--");
        args.extend(range.paths.iter().map(String::as_str));
        self.list(&args)
    }

    fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        let listed = self.ask(&[&["rev-list"], args].concat())?;
        let hashes = listed.lines().filter_map(|line| line.split(' ').next());
        Ok(hashes.map(String::from).collect())
    }
}
