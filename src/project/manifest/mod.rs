//! Programs and libraries, as TOML declares them. Loading checks all that a file alone can show.

pub(crate) mod combinations;
mod command;
mod library;
mod names;
mod program;
mod recipe;
mod rooted;
pub(crate) mod template;

pub(crate) use command::{Command, Expect};
pub(crate) use library::{Adapter, Library};
pub(crate) use names::{Name, by_name, is_variable_name};
pub(crate) use program::{Program, ProgramFile};
pub(crate) use recipe::Recipe;
pub(crate) use rooted::{Rooted, Roots};

pub(crate) const PROGRAM_DIR: &str = "PROGRAM_DIR";
pub(crate) const BUILD_DIR: &str = "BUILD_DIR";
pub(crate) const SOURCE_DIR: &str = "SOURCE_DIR";
pub(crate) const LIBRARY_BUILD_DIR: &str = "LIBRARY_BUILD_DIR";

/// The variables that name folders. A plan keeps them unexpanded, so it can move to another machine.
pub(crate) const ROOTS: [&str; 4] = [PROGRAM_DIR, BUILD_DIR, SOURCE_DIR, LIBRARY_BUILD_DIR];
