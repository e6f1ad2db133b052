//! Decides whether a build may go on in the folder of the last one.
//!
//! Build tools remember, and most take a file for up to date when it is not. So a folder is kept
//! only if the tool is known to notice each thing that has changed.

use super::attempt::{Attempt, BuildEnding, date_of};
use super::sources::{self, FileChange, FileStates};
use crate::project::manifest::Notices;
use crate::support::text::pattern;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

/// What becomes of a build folder's files before the next build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reuse {
    All,
    /// Only what is older than this. A tool that was killed has not noted what it wrote since, and
    /// would take those files for the ones that they replaced.
    OlderThan(SystemTime),
    Nothing,
}

/// How much of what the `last` attempt left is of use to the `next`.
pub(super) fn decide(notices: Notices, last: &Attempt, next: &Attempt) -> Reuse {
    let Some(last_written) = last.written else {
        return Reuse::Nothing;
    };
    if last.source_folders != next.source_folders {
        return Reuse::Nothing;
    }
    if notices == Notices::Everything {
        return match last.ending {
            BuildEnding::CutOff => Reuse::OlderThan(last_written),
            _ => Reuse::All,
        };
    }
    if !leaves_only_whole_files(notices, last.ending) || !next.has_settings_of(last) {
        return Reuse::Nothing;
    }

    let edits = Edits {
        notices,
        files: &next.source_files,
        last_build_ended: last_written,
    };
    if edits.are_noticed(&changes_between(last, next)) {
        Reuse::All
    } else {
        Reuse::Nothing
    }
}

/// Whether a file that a tool may read has changed between the two attempts.
pub(super) fn has_edits(last: &Attempt, next: &Attempt) -> bool {
    !changes_between(last, next).is_empty()
}

fn changes_between<'a>(last: &'a Attempt, next: &'a Attempt) -> Vec<(&'a str, FileChange)> {
    let mut changes = sources::changes(&last.source_files, &next.source_files);
    changes.retain(|(path, _)| !is_read_by_no_tool(path));
    changes
}

fn leaves_only_whole_files(notices: Notices, ending: BuildEnding) -> bool {
    match ending {
        BuildEnding::Whole => true,
        BuildEnding::Stopped => notices >= Notices::CompiledFiles,
        // Make keeps what a failing command wrote, unless its Makefile says otherwise.
        BuildEnding::Failed => notices >= Notices::Edits,
        BuildEnding::CutOff => false,
    }
}

/// Judges changes of the source for a tool that goes by the dates of files.
struct Edits<'a> {
    notices: Notices,
    files: &'a FileStates,
    last_build_ended: SystemTime,
}

impl Edits<'_> {
    fn are_noticed(&self, changes: &[(&str, FileChange)]) -> bool {
        let is_noticed = |(path, change): &(&str, FileChange)| self.is_noticed(path, *change);
        if !changes.iter().all(is_noticed) {
            return false;
        }

        let names: Vec<&str> = changes.iter().map(|(path, _)| file_name(path)).collect();
        self.notices != Notices::CompiledFiles || !self.any_is_included(&names)
    }

    fn is_noticed(&self, path: &str, change: FileChange) -> bool {
        match (self.notices, change) {
            (Notices::CompiledFiles, FileChange::Edited) => {
                is_compiled_alone(path) && self.looks_new(path)
            }
            (Notices::Edits, _) if describes_the_build(path) => false,
            (Notices::Edits, FileChange::Edited) => self.looks_new(path),
            (Notices::Edits, FileChange::Added) => self.looks_new(path) && !is_header(path),
            (Notices::Edits, FileChange::Removed) => true,
            _ => false,
        }
    }

    /// Whether the file's date is later than all that was built. `cp -p`, `tar` and `mv` bring files
    /// with older dates.
    fn looks_new(&self, path: &str) -> bool {
        date_of(Path::new(path)).is_some_and(|date| date > self.last_build_ended)
    }

    /// Whether a file with one of these names is pulled into another with `#include`.
    fn any_is_included(&self, names: &[&str]) -> bool {
        if names.is_empty() {
            return false;
        }
        let paths = self.files.keys();
        let mut code = paths.filter(|path| is_compiled_alone(path) || is_header(path));
        code.any(|path| includes_any(path, names))
    }
}

fn includes_any(path: &str, names: &[&str]) -> bool {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let include = pattern!(r#"(?m)^\s*#\s*include\s*["<]([^">\n]+)"#);
    let mut included = include.captures_iter(&text);
    included.any(|found| names.contains(&file_name(&found[1])))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Notes, editors' spare copies, and the manifest, whose say in the build is part of its identity.
fn is_read_by_no_tool(path: &str) -> bool {
    pattern!(r"(?:\.md|\.sw[op]|~|/program\.toml)$").is_match(path)
}

/// The defaults of options in these files are read once, and then kept in the tool's cache.
fn describes_the_build(path: &str) -> bool {
    let build_file = pattern!(concat!(
        r"^(?:CMakeLists\.txt|CMake\w*Presets\.json|meson[._]\w+(?:\.txt)?|(?:GNU)?[Mm]akefile.*)$",
        r"|\.(?:cmake|wrap|mk)$",
    ));
    build_file.is_match(file_name(path))
}

fn is_compiled_alone(path: &str) -> bool {
    pattern!(r"\.(?:c|cc|cpp|cxx|cu|[sS])$").is_match(path)
}

/// A new header may hide another of its name, which no tool notices.
fn is_header(path: &str) -> bool {
    pattern!(r"\.(?:h|hh|hpp|hxx|cuh|inc|inl)$").is_match(path)
}
