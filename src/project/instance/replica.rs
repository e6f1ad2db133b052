//! A clone of someone's work tree, as a result describes that.

use super::clone::GitClone;
use super::git::{self, commit_of, git};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

/// Makes `folder` hold `commit` of the repository at `url`, with the edits of `diff`. A clone that is
/// there already is used again, so that its build is too.
pub(crate) fn replicate(url: &str, commit: &str, diff: Option<&[u8]>, folder: &Path) -> Result<()> {
    let is_there = git::head(folder).is_some() && commit_of(folder, commit).is_some();
    if !is_there {
        let _ = files::remove_tree(folder);
        GitClone { url, folder }.create(Some(commit))?;
    }

    let failed = |action: &str, cause: String| {
        Error::usage(format!("cannot {action} in {}: {cause}", folder.display()))
    };
    let check_out = ["checkout", "--quiet", "--force", "--detach", commit];
    git(folder, &check_out).map_err(|cause| failed("check out the commit", cause))?;
    if folder.join(".gitmodules").exists() {
        let mut args = vec![OsStr::new("-C"), folder.as_os_str()];
        args.extend(
            [
                "submodule",
                "--quiet",
                "update",
                "--init",
                "--recursive",
                "--force",
            ]
            .map(OsStr::new),
        );
        git::download(&args)?.map_err(|cause| failed("get the submodules", cause))?;
    }

    if let Some(diff) = diff {
        const PATCH: &str = ".git/armbench.diff";
        fs::write(folder.join(PATCH), diff).at("write in", folder)?;
        let apply = ["apply", "--index", "--whitespace=nowarn", PATCH];
        git(folder, &apply).map_err(|cause| failed("apply the run's edits", cause))?;
    }
    Ok(())
}
