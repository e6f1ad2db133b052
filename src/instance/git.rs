//! What armbench asks of git.

use crate::error::{Error, Result};
use std::ffi::OsString;
use std::path::Path;

fn git(folder: &Path, args: &[&str]) -> std::result::Result<String, String> {
    let args = ["--no-optional-locks", "-C"]
        .map(OsString::from)
        .into_iter()
        .chain([folder.into()])
        .chain(args.iter().map(OsString::from));
    let output = duct::cmd("git", args).env_remove("GIT_DIR").stdout_capture().stderr_capture().unchecked().run();
    let output = output.map_err(|error| format!("git did not start: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// The commit, and whether tracked files differ from it. A tree inside some other repository has neither.
pub fn revision(tree: &Path) -> (Option<String>, Option<bool>) {
    if !tree.join(".git").exists() {
        return (None, None);
    }
    let changes = git(tree, &["status", "--porcelain", "--untracked-files=no"]);
    (git(tree, &["rev-parse", "HEAD"]).ok(), changes.ok().map(|changes| !changes.is_empty()))
}

/// Whether deleting the clone would lose an edit, a new file, a stash or a commit.
pub fn holds_own_work(tree: &Path) -> bool {
    let questions: [&[&str]; 3] = [
        &["status", "--porcelain"],
        &["stash", "list"],
        &["rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags"],
    ];
    questions.iter().any(|question| git(tree, question).map_or(true, |answer| !answer.is_empty()))
}

/// Clones into the empty `folder`. `git_ref` is a tag, a branch or a commit.
pub fn clone(url: &str, git_ref: Option<&str>, folder: &Path) -> Result<()> {
    let destination = folder.to_string_lossy();
    git(Path::new("."), &["clone", "--quiet", "--", url, &destination]).map_err(|cause| {
        Error::usage(format!("cannot clone {url}: {cause}"))
            .help("check the address, or clone it yourself and use --source DIR")
    })?;
    let Some(git_ref) = git_ref else { return Ok(()) };
    let commit = [git_ref.to_owned(), format!("origin/{git_ref}")].iter().find_map(|name| {
        git(folder, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    });
    let Some(commit) = commit else {
        let tags = git(folder, &["tag", "--sort=-creatordate"]).unwrap_or_default();
        let hint = crate::text::suggest(git_ref, tags.lines().take(40));
        return Err(Error::usage(format!("{url} has no tag, branch or commit `{git_ref}`"))
            .help(format!("among its tags, {hint}")));
    };
    git(folder, &["checkout", "--quiet", "--detach", &commit])
        .map_err(|cause| Error::usage(format!("cannot check out {git_ref}: {cause}")))?;
    Ok(())
}
