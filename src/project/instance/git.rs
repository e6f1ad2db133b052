//! What armbench asks of git.

use crate::process::{Watchdog, signals};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Output;
use std::time::Duration;

/// How often a running clone checks whether armbench was told to stop.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// How many of the newest tags are considered as suggestions for an unknown ref.
const SUGGESTED_TAGS: usize = 40;

/// What git printed, or else what it complained of.
type GitResult = std::result::Result<String, String>;

/// The state of a work tree, as far as git could tell.
#[derive(Debug, Default)]
pub(crate) struct Revision {
    pub commit: Option<String>,
    /// Whether tracked files differ from the commit.
    pub is_dirty: Option<bool>,
}

/// The commit that `tree` is at, and whether it has been edited. Both are unknown unless `tree` is
/// the top of a repository: one that merely surrounds it is some other project's.
pub(crate) fn revision(tree: &Path) -> Revision {
    if !is_repository(tree) {
        return Revision::default();
    }
    let changes = git(tree, &["status", "--porcelain", "--untracked-files=no"]);
    Revision {
        commit: git(tree, &["rev-parse", "HEAD"]).ok(),
        is_dirty: changes.ok().map(|changes| !changes.is_empty()),
    }
}

/// Whether deleting the clone would lose an edit, a new file, a stash or a commit. In doubt, yes.
pub(super) fn holds_own_work(clone: &Path) -> bool {
    let finds_nothing = |args: &[&str]| git(clone, args).is_ok_and(|found| found.is_empty());
    let local_commits = [
        "rev-list",
        "-1",
        "HEAD",
        "--branches",
        "--not",
        "--remotes",
        "--tags",
    ];

    let is_pristine = is_repository(clone)
        && finds_nothing(&["status", "--porcelain"])
        && finds_nothing(&["stash", "list"])
        && finds_nothing(&local_commits);
    !is_pristine
}

/// Clones into the new `folder`. `git_ref` is a tag, a branch or a commit.
pub(super) fn clone(url: &str, git_ref: Option<&str>, folder: &Path) -> Result<()> {
    download(url, folder)?;
    let Some(git_ref) = git_ref else {
        return Ok(());
    };

    let Some(commit) = resolve_ref(folder, git_ref) else {
        return Err(unknown_ref_error(url, git_ref, folder));
    };
    git(folder, &["checkout", "--quiet", "--detach", &commit])
        .map_err(|cause| Error::usage(format!("cannot check out {git_ref}: {cause}")))?;
    Ok(())
}

/// Runs `git clone`, which a signal to armbench ends.
fn download(url: &str, folder: &Path) -> Result<()> {
    signals::catch()?;
    let watchdog = Watchdog::start()?;

    // Unlike a build, git stays in armbench's process group, where it can ask for a password.
    let mut args = Vec::from(["clone", "--quiet", "--", url].map(OsStr::new));
    args.push(folder.as_os_str());
    let started = git_command(&args).env(&watchdog.marker, "1").start();

    if let Ok(git) = &started {
        while let Ok(None) = git.wait_timeout(SIGNAL_CHECK_INTERVAL) {
            signals::check()?;
        }
    }
    signals::check()?;
    watchdog.spare_daemons();

    let output = started.and_then(duct::Handle::into_output);
    if let Err(cause) = read_output(output) {
        let help =
            "check the address and the free space, or clone it yourself and use --source DIR";
        return Err(Error::usage(format!("cannot clone {url}: {cause}")).help(help));
    }
    Ok(())
}

/// The commit of `git_ref`. A fresh clone has most branches only as `origin/NAME`.
fn resolve_ref(clone: &Path, git_ref: &str) -> Option<String> {
    commit_of(clone, git_ref).or_else(|| commit_of(clone, &format!("origin/{git_ref}")))
}

fn commit_of(clone: &Path, name: &str) -> Option<String> {
    let as_commit = format!("{name}^{{commit}}");
    let args = [
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        &as_commit,
    ];
    git(clone, &args).ok()
}

fn unknown_ref_error(url: &str, git_ref: &str, clone: &Path) -> Error {
    let newest_tags = git(clone, &["tag", "--sort=-creatordate"]).unwrap_or_default();
    let hint = text::suggest(git_ref, newest_tags.lines().take(SUGGESTED_TAGS));
    Error::usage(format!("{url} has no tag, branch or commit `{git_ref}`"))
        .help(format!("among its tags, {hint}"))
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Runs git in `folder`, without letting a mere question write to the user's repository.
fn git(folder: &Path, args: &[&str]) -> GitResult {
    let mut all_args = vec![OsStr::new("--no-optional-locks")];
    all_args.extend(args.iter().map(OsStr::new));
    read_output(git_command(&all_args).dir(folder).run())
}

fn git_command(args: &[&OsStr]) -> duct::Expression {
    // An inherited `GIT_DIR`, as in a git hook, would name some other repository.
    duct::cmd("git", args)
        .env_remove("GIT_DIR")
        .stdout_capture()
        .stderr_capture()
        .unchecked()
}

fn read_output(output: io::Result<Output>) -> GitResult {
    let output = output.map_err(|error| format!("git did not start: {error}"))?;
    let trimmed = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(trimmed(&output.stdout))
    } else {
        Err(trimmed(&output.stderr))
    }
}
