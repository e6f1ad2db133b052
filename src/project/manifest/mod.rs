//! Programs and libraries, as TOML declares them. Loading checks all that a file alone can show.

pub(crate) mod combinations;
mod command;
mod command_checks;
mod command_line;
mod for_each;
mod library;
mod names;
mod output;
mod program;
mod recipe;
mod rooted;
mod scope;
pub(crate) mod template;

pub(crate) use command::{Command, Expect};
pub(crate) use library::{Adapter, Feature, Library, OptionRule};
pub(crate) use names::{VariableName, by_name, is_variable_name};
pub(crate) use output::{Output, output_rule};
pub(crate) use program::{Program, ProgramFile};
pub(crate) use recipe::{BuildHint, Notices, Recipe, recipe_variable};
pub(crate) use rooted::{Rooted, Roots};

/// The program's own files.
pub(crate) const PROGRAM_DIR: &str = "PROGRAM_DIR";

/// The program's own build if it has one, or else the library's.
pub(crate) const BUILD_DIR: &str = "BUILD_DIR";

/// The top folder of the library's instance.
pub(crate) const SOURCE_DIR: &str = "SOURCE_DIR";

/// The library's build.
pub(crate) const LIBRARY_BUILD_DIR: &str = "LIBRARY_BUILD_DIR";

/// The variables that name folders. A plan keeps them unexpanded, so that it can move to another
/// machine.
pub(crate) const ROOTS: [&str; 4] = [PROGRAM_DIR, BUILD_DIR, SOURCE_DIR, LIBRARY_BUILD_DIR];

/// The argument whose place a command's `backends` take.
pub(crate) const BACKEND_ARGUMENT: &str = "${BACKEND}";
