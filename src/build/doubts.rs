//! Reasons to doubt that a build is what its settings say. They are kept with the build, and each
//! result that uses it has them as warnings.

use super::Build;
use super::by_products::{SourceWrites, is_compiler_output};
use super::sources::Sources;
use super::tool::BuildTool;
use crate::support::text::pattern;
use std::collections::BTreeSet;
use std::fs;

/// Larger files are not searched for an option's name.
const SEARCHED_FILE_BYTES: u64 = 1 << 20;

const BUILD_IN_THE_FOLDER: &str = "have the recipe build in ${BUILD_DIR}";

/// The options that nothing read. `reported` are the names that the tool itself called unused.
pub(super) fn unused_options(build: &Build, sources: &Sources, reported: &[String]) -> Vec<String> {
    // CMake takes a type after the name, as in `FAST:BOOL`.
    let without_type = |key: &str| key.split(':').next().unwrap_or(key).to_owned();
    let mut names: Vec<String> = build.options.keys().map(|key| without_type(key)).collect();

    if !build.is_given_options {
        return names;
    }
    if build.tool() == Some(BuildTool::Make) {
        names.retain(|name| !is_built_into_make(name));
        return never_mentioned(names, sources);
    }
    names.retain(|name| reported.contains(name));
    names
}

/// Make's own rules and settings use these variables, so no Makefile need name them.
fn is_built_into_make(name: &str) -> bool {
    pattern!(r"^(?:CC|CXX|CPP|FC|A[RS]|LD|LDLIBS|TARGET_ARCH|SHELL|VPATH|\w{1,4}FLAGS)$")
        .is_match(name)
}

/// Those of `names` that are in no source file. Make takes any variable without a word.
fn never_mentioned(mut names: Vec<String>, sources: &Sources) -> Vec<String> {
    for path in sources.files.keys() {
        if names.is_empty() {
            break;
        }
        let is_small = |found: fs::Metadata| found.is_file() && found.len() <= SEARCHED_FILE_BYTES;
        // The manifest is where the option is set, and not where it is used.
        if fs::metadata(path).is_ok_and(is_small) && !path.ends_with("/program.toml") {
            let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
            for word in text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)) {
                names.retain(|name| name != word);
            }
        }
    }
    names
}

pub(super) fn about_unused_option(build: &Build, option: &str) -> String {
    let cure = if build.is_given_options {
        "check its spelling"
    } else {
        "put ${OPTIONS} in the recipe's commands"
    };
    let name = &build.name;
    format!("the build of `{name}` did not use the option {option}; {cure}")
}

pub(super) fn about_edits(
    build: &Build,
    sources: &Sources,
    writes: &SourceWrites,
) -> Option<String> {
    let file = sources.relative(writes.edits.first()?);
    Some(format!(
        "{file} changed while `{}` was built, so the build may hold either version; \
         if the build itself writes that file, add it to the recipe's `ignore`",
        build.name
    ))
}

/// For a build whose settings changed: a warning if files of the `earlier` settings are still
/// around, where armbench does not delete them.
pub(super) fn about_leftovers(
    build: &Build,
    sources: &Sources,
    earlier: &BTreeSet<String>,
    writes: &SourceWrites,
) -> Option<String> {
    let name = &build.name;
    let keeps_cache = matches!(build.tool(), Some(BuildTool::CMake | BuildTool::Meson));
    if keeps_cache && !build.tells_tool_of_folder() {
        return Some(format!(
            "the build of `{name}` has a folder of its own, \
             whose cache may still hold earlier settings; {BUILD_IN_THE_FOLDER}"
        ));
    }

    let mut untouched = earlier.difference(&writes.by_products);
    let file = sources.relative(untouched.find(|path| is_compiler_output(path))?);
    Some(format!(
        "the build of `{name}` did not make {file} again, which an earlier one with other settings \
         left in the source; delete it, and {BUILD_IN_THE_FOLDER}"
    ))
}
