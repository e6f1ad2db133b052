//! What armbench asks of git.

use crate::process::{Watchdog, signals};
use crate::support::error::{Error, Result};
use std::path::Path;
use std::process::Output;
use std::time::Duration;

fn command(args: impl IntoIterator<Item: Into<std::ffi::OsString>>) -> duct::Expression {
    duct::cmd("git", args)
        .env_remove("GIT_DIR")
        .stdout_capture()
        .stderr_capture()
        .unchecked()
}

/// What it printed, or what it complained of.
fn answer(output: std::io::Result<Output>) -> std::result::Result<String, String> {
    let output = output.map_err(|error| format!("git did not start: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

fn git(folder: &Path, args: &[&str]) -> std::result::Result<String, String> {
    answer(
        command(["--no-optional-locks"].iter().chain(args))
            .dir(folder)
            .run(),
    )
}

/// The commit, and whether tracked files differ from it. A tree inside some other repository has neither.
pub(crate) fn revision(tree: &Path) -> (Option<String>, Option<bool>) {
    if !tree.join(".git").exists() {
        return (None, None);
    }
    let changes = git(tree, &["status", "--porcelain", "--untracked-files=no"]);
    (
        git(tree, &["rev-parse", "HEAD"]).ok(),
        changes.ok().map(|changes| !changes.is_empty()),
    )
}

/// Whether deleting the clone would lose an edit, a new file, a stash or a commit.
pub(crate) fn holds_own_work(tree: &Path) -> bool {
    let questions: [&[&str]; 3] = [
        &["status", "--porcelain"],
        &["stash", "list"],
        &[
            "rev-list",
            "-1",
            "HEAD",
            "--branches",
            "--not",
            "--remotes",
            "--tags",
        ],
    ];
    !tree.join(".git").exists()
        || questions
            .iter()
            .any(|question| git(tree, question).map_or(true, |answer| !answer.is_empty()))
}

/// Makes `folder`. `git_ref` is a tag, a branch or a commit.
pub(crate) fn clone(url: &str, git_ref: Option<&str>, folder: &Path) -> Result<()> {
    signals::catch()?;
    // Unlike a build, it stays in armbench's process group, where it can ask for a password.
    let watchdog = Watchdog::start()?;
    let args = ["clone", "--quiet", "--", url]
        .map(Path::new)
        .into_iter()
        .chain([folder]);
    let started = command(args).env(&watchdog.marker, "1").start();
    while started
        .as_ref()
        .is_ok_and(|git| matches!(git.wait_timeout(Duration::from_millis(50)), Ok(None)))
    {
        signals::check()?;
    }
    signals::check()?;
    watchdog.spare_daemons();
    answer(started.and_then(duct::Handle::into_output)).map_err(|cause| {
        Error::usage(format!("cannot clone {url}: {cause}"))
            .help("check the address and the free space, or clone it yourself and use --source DIR")
    })?;
    let Some(git_ref) = git_ref else {
        return Ok(());
    };
    let commit = [git_ref.to_owned(), format!("origin/{git_ref}")]
        .iter()
        .find_map(|name| {
            git(
                folder,
                &[
                    "rev-parse",
                    "--verify",
                    "--quiet",
                    "--end-of-options",
                    &format!("{name}^{{commit}}"),
                ],
            )
            .ok()
        });
    let Some(commit) = commit else {
        let tags = git(folder, &["tag", "--sort=-creatordate"]).unwrap_or_default();
        let hint = crate::support::text::suggest(git_ref, tags.lines().take(40));
        return Err(
            Error::usage(format!("{url} has no tag, branch or commit `{git_ref}`"))
                .help(format!("among its tags, {hint}")),
        );
    };
    git(folder, &["checkout", "--quiet", "--detach", &commit])
        .map_err(|cause| Error::usage(format!("cannot check out {git_ref}: {cause}")))?;
    Ok(())
}
