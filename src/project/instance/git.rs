//! What armbench asks of git.

pub(crate) use crate::record::abbreviate;

use crate::process::{Watchdog, signals};
use crate::support::error::Result;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::process::Output;
use std::time::Duration;

/// How often a running download checks whether armbench was told to stop.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// In a git hook, these name the repository that the hook belongs to.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// What git printed, or else what it complained of.
pub(super) type GitResult = std::result::Result<String, String>;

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
        commit: head(tree),
        is_dirty: changes.ok().map(|changes| !changes.is_empty()),
    }
}

/// The commit that `tree` is at, if it is the top of a repository.
pub(crate) fn head(tree: &Path) -> Option<String> {
    is_repository(tree).then(|| commit_of(tree, "HEAD"))?
}

/// The commit that git means by `name` in `repository`.
pub(super) fn commit_of(repository: &Path, name: &str) -> Option<String> {
    let resolve = |name: &str| {
        let args = ["rev-parse", "--verify", "--quiet", "--end-of-options", name];
        git(repository, &args).ok()
    };
    // In two steps, because a name such as `:/fix` takes in all that follows it.
    let object = resolve(name)?;
    resolve(&format!("{object}^{{commit}}"))
}

/// Whether deleting the clone would lose an edit, a new file, a stash or a commit. In doubt, yes.
pub(super) fn holds_own_work(clone: &Path) -> bool {
    let is_pristine = is_repository(clone)
        && finds_nothing(clone, &["status", "--porcelain"])
        && finds_nothing(clone, &["stash", "list"])
        && !has_own_commits(clone, "HEAD")
        && !has_own_commits(clone, "--branches")
        && finds_nothing(clone, &["rev-list", "-1", "--tags", "--not", "--remotes"]);
    !is_pristine
}

/// Whether `tips` lead to a commit that was not downloaded. In doubt, yes.
pub(super) fn has_own_commits(clone: &Path, tips: &str) -> bool {
    !finds_nothing(
        clone,
        &["rev-list", "-1", tips, "--not", "--remotes", "--tags"],
    )
}

fn finds_nothing(repository: &Path, args: &[&str]) -> bool {
    git(repository, args).is_ok_and(|found| found.is_empty())
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Runs git in `folder`, without letting a mere question write to the user's repository.
pub(super) fn git(folder: &Path, args: &[&str]) -> GitResult {
    let mut all_args = vec![OsStr::new("--no-optional-locks")];
    all_args.extend(args.iter().map(OsStr::new));
    read_output(git_command(&all_args).dir(folder).run())
}

/// As [`git`], for a list that may be too long for a command line. It has an item on each line.
pub(super) fn git_reading(folder: &Path, args: &[&str], input: String) -> GitResult {
    let args: Vec<&OsStr> = args.iter().map(OsStr::new).collect();
    read_output(git_command(&args).dir(folder).stdin_bytes(input).run())
}

/// The first `limit` bytes that git prints, as they are. `None` if it fails before that.
pub(super) fn git_bytes(folder: &Path, args: &[&str], limit: usize) -> Option<Vec<u8>> {
    let all_args = [&["--no-optional-locks"], args].concat();
    let command = outside_hooks(duct::cmd("git", all_args));
    let reader = command.dir(folder).stderr_null().reader().ok()?;
    let mut bytes = Vec::new();
    let read = (&reader).take(limit as u64).read_to_end(&mut bytes);
    let _ = reader.kill();
    read.ok().map(|_| bytes)
}

/// Runs a command that may take long, and that a signal to armbench ends. The error is that signal.
pub(super) fn download(args: &[&OsStr]) -> Result<GitResult> {
    signals::catch()?;
    let watchdog = Watchdog::start()?;

    // Unlike a build, git stays in armbench's process group, where it can ask for a password.
    let started = git_command(args).env(watchdog.mark_start(), "1").start();
    if let Ok(git) = &started {
        while let Ok(None) = git.wait_timeout(SIGNAL_CHECK_INTERVAL) {
            signals::check()?;
        }
    }
    signals::check()?;
    watchdog.spare_daemons();

    Ok(read_output(started.and_then(duct::Handle::into_output)))
}

fn git_command(args: &[&OsStr]) -> duct::Expression {
    let command = outside_hooks(duct::cmd("git", args));
    command.stdout_capture().stderr_capture().unchecked()
}

fn outside_hooks(mut command: duct::Expression) -> duct::Expression {
    for name in HOOK_VARIABLES {
        command = command.env_remove(name);
    }
    command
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
