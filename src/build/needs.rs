//! Checks that the programs which a build needs are installed.

use super::Build;
use crate::project::manifest::Roots;
use crate::support::error::{Error, Result};

/// Tools that recipes often start, each with the Debian package that has it.
const PACKAGES: [(&str, &str); 11] = [
    ("cc", "build-essential"),
    ("c++", "build-essential"),
    ("gcc", "build-essential"),
    ("g++", "build-essential"),
    ("make", "build-essential"),
    ("clang", "clang"),
    ("clang++", "clang"),
    ("cmake", "cmake"),
    ("meson", "meson"),
    ("ninja", "ninja-build"),
    ("scons", "scons"),
];

/// Fails for the first tool that is not on `PATH`, and says how to get it.
pub(super) fn check(build: &Build, roots: &Roots) -> Result<()> {
    for tool in needed_tools(build, roots) {
        if which::which(&tool).is_err() {
            let name = &build.name;
            let message = format!("the build of `{name}` needs `{tool}`, which is not on PATH");
            let help = build
                .needs
                .get(&tool)
                .cloned()
                .unwrap_or_else(|| usual_help(&tool));
            return Err(Error::build(message).help(help));
        }
    }
    Ok(())
}

fn usual_help(tool: &str) -> String {
    match PACKAGES.iter().find(|(name, _)| *name == tool) {
        Some((_, package)) => format!("install it; on Debian, with `sudo apt install {package}`"),
        None => "install it, or check its spelling in the recipe".into(),
    }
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
