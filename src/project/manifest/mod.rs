//! Programs and libraries, as TOML declares them. Loading checks all that a file alone can show.

pub mod combinations;
mod command;
mod library;
mod names;
mod program;
mod recipe;
mod rooted;
pub mod template;

pub use command::{Command, Expect};
pub use library::{Adapter, Library};
pub use names::{Name, by_name, is_variable_name};
pub use program::{Program, ProgramFile};
pub use recipe::Recipe;
pub use rooted::{Rooted, Roots};

pub const PROGRAM_DIR: &str = "PROGRAM_DIR";
pub const BUILD_DIR: &str = "BUILD_DIR";
pub const SOURCE_DIR: &str = "SOURCE_DIR";
pub const LIBRARY_BUILD_DIR: &str = "LIBRARY_BUILD_DIR";

/// The variables that name folders. A plan keeps them unexpanded, so it can move to another machine.
pub const ROOTS: [&str; 4] = [PROGRAM_DIR, BUILD_DIR, SOURCE_DIR, LIBRARY_BUILD_DIR];
