//! What shapes a build although its recipe does not spell it out: the user's environment, the
//! compilers as they are installed, and the libraries that it links to.

use super::Build;
use super::reason::BuildReason;
use super::tool::BuildTool;
use crate::project::manifest::Roots;
use crate::support::files;
use crate::support::text::pattern;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The variables that Make, CMake, Meson and `configure` take from the environment.
const CUSTOMARY_VARIABLES: [&str; 9] = [
    "CC",
    "CXX",
    "CPPFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
    "LDLIBS",
    "CMAKE_BUILD_TYPE",
    "CMAKE_TOOLCHAIN_FILE",
];

/// The variables that name a compiler, each with the one that is used without it.
const COMPILER_VARIABLES: [(&str, &str); 2] = [("CC", "cc"), ("CXX", "c++")];

/// A build's surroundings at one moment.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Surroundings {
    /// The customary variables that the build inherits from armbench's own environment.
    pub inherited: Variables,
    /// The signature of each file outside the source, by the name that the build knows it by.
    files: Variables,
}

impl Surroundings {
    pub(super) fn of(build: &Build, roots: &Roots) -> Self {
        let inherited = inherited_variables(build);
        let mut signatures = Variables::new();
        for name in outside_files(build, roots, &inherited) {
            if let Some(signature) = signature_of(&name) {
                signatures.insert(name, signature);
            }
        }
        Self {
            inherited,
            files: signatures,
        }
    }

    /// What is no longer as it was `before`. A file that has gone is no reason to rebuild.
    pub(super) fn change_since(&self, before: &Self) -> Option<BuildReason> {
        if self.inherited != before.inherited {
            return Some(BuildReason::SettingsChanged);
        }
        let (name, _) = self.files.iter().find(|(name, signature)| {
            let earlier = before.files.get(*name);
            earlier.is_some_and(|earlier| earlier != *signature)
        })?;
        Some(BuildReason::OutsideFileChanged(name.clone()))
    }

    /// Differs between two surroundings in which one source gives different builds.
    pub(super) fn digest(&self) -> String {
        let mut listing = String::new();
        for (name, value) in &self.inherited {
            listing += &format!("{name}={value}\0");
        }
        for path in self.files.keys().filter_map(|name| locate(name)) {
            listing += &files::quick_digest(&path).unwrap_or_default();
        }
        files::short_hash(listing)
    }
}

/// Changes when the program or file `name` is replaced. `None` if there is none.
pub(super) fn signature_of(name: &str) -> Option<String> {
    let metadata = locate(name)?.metadata().ok()?;
    Some(files::signature(&metadata))
}

/// The file at an absolute path, or the program of that name on `PATH`.
fn locate(name: &str) -> Option<PathBuf> {
    if Path::new(name).is_absolute() {
        return Some(name.into());
    }
    // A relative path leads into the source, which is watched anyway.
    if name.contains('/') {
        return None;
    }
    which::which(name).ok()
}

fn inherited_variables(build: &Build) -> Variables {
    let mut inherited = Variables::new();
    // SCons passes on only what its build files ask for, which a recipe lists.
    if build.tool() == Some(BuildTool::SCons) {
        return inherited;
    }
    for name in CUSTOMARY_VARIABLES {
        if let Ok(value) = std::env::var(name)
            && !value.is_empty()
            && !build.env.contains_key(name)
        {
            inherited.insert(name.into(), value);
        }
    }
    inherited
}

/// The names of the files outside the source that the build may read.
fn outside_files(build: &Build, roots: &Roots, inherited: &Variables) -> Vec<String> {
    let mut names: Vec<String> = build.links.iter().map(|file| file.text(roots)).collect();
    if build.tool() == Some(BuildTool::SCons) {
        return names;
    }

    for (variable, default) in COMPILER_VARIABLES {
        let declared = build.env.get(variable).map(|value| value.text(roots));
        let command = declared.or_else(|| inherited.get(variable).cloned());
        names.extend(programs_in(command.as_deref().unwrap_or(default)));
    }
    for command in &build.commands {
        let words: Vec<String> = command.iter().map(|word| word.text(roots)).collect();
        // A program that is no build tool may be a compiler.
        if BuildTool::started_by(command).is_none() {
            names.extend(words.first().cloned());
        }
        for named in words.iter().filter_map(|word| toolchain_named_by(word)) {
            names.extend(programs_in(named));
        }
    }

    let folder = build.folder.path(roots);
    names.retain(|name| !Path::new(name).starts_with(&folder));
    names
}

/// The programs of a command such as `ccache gcc -m32`.
pub(super) fn programs_in(command: &str) -> Vec<String> {
    if Path::new(command).is_absolute() && Path::new(command).is_file() {
        return vec![command.into()];
    }
    let words = command.split_whitespace();
    let programs = words.filter(|word| !word.starts_with('-'));
    programs.map(String::from).collect()
}

/// The compiler, or the file that describes a toolchain, if this argument sets one.
fn toolchain_named_by(argument: &str) -> Option<&str> {
    let (key, value) = argument.split_once('=')?;
    let names_toolchain = pattern!(concat!(
        r"^(?:CC|CXX|--toolchain|--cross-file|--native-file)$",
        r"|_(?:COMPILER|TOOLCHAIN_FILE)(?::\w+)?$",
    ));
    names_toolchain.is_match(key).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_is_found_in_each_tools_spelling() {
        for argument in ["CC=x", "-DCMAKE_C_COMPILER:PATH=x", "--cross-file=x"] {
            assert_eq!(toolchain_named_by(argument), Some("x"), "{argument}");
        }
        assert_eq!(toolchain_named_by("CFLAGS=x"), None);
        assert_eq!(programs_in("ccache gcc -m32"), ["ccache", "gcc"]);
    }
}
