//! Checks that the programs which a build needs are installed.

use super::Build;
use crate::project::manifest::Roots;
use crate::support::error::{Error, Result};

const DEFAULT_HELP: &str =
    "install it; on Debian, `sudo apt install build-essential` brings the compilers";

/// Fails for the first tool that is not on `PATH`, and says how to get it.
pub(super) fn check(build: &Build, roots: &Roots) -> Result<()> {
    for tool in needed_tools(build, roots) {
        if which::which(&tool).is_err() {
            let name = &build.name;
            let message = format!("the build of `{name}` needs `{tool}`, which is not on PATH");
            let help = build.needs.get(&tool).map_or(DEFAULT_HELP, String::as_str);
            return Err(Error::build(message).help(help));
        }
    }
    Ok(())
}

/// The tools that the recipe lists, then each program that a command names without a path.
fn needed_tools(build: &Build, roots: &Roots) -> Vec<String> {
    let started_by_name = build
        .commands
        .iter()
        .filter_map(|command| command.first())
        .map(|program| program.text(roots))
        .filter(|program| !program.contains('/'));
    build.needs.keys().cloned().chain(started_by_name).collect()
}
