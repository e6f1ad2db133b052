//! Programs and libraries, as TOML declares them. Loading checks all that a file alone can show.

pub mod combinations;
mod command;
mod library;
mod pattern;
mod program;
mod recipe;
pub mod template;
mod toml_file;
mod values;

pub use command::{Command, Expect, MetricRule, stays_inside};
pub use library::{Library, Symptom};
pub use pattern::Pattern;
pub use program::{Program, ProgramFile};
pub use recipe::Recipe;
pub use toml_file::TomlFile;
pub use values::{Name, Span, Word, by_name, is_variable_name};

/// Variables by name, in the order they were declared.
pub type Variables = indexmap::IndexMap<String, String>;

pub const PROGRAM_DIR: &str = "PROGRAM_DIR";
pub const BUILD_DIR: &str = "BUILD_DIR";
pub const SOURCE_DIR: &str = "SOURCE_DIR";
pub const LIBRARY_BUILD_DIR: &str = "LIBRARY_BUILD_DIR";

/// The variables that name folders. A plan keeps them unexpanded, so it can move to another machine.
pub const ROOTS: [&str; 4] = [PROGRAM_DIR, BUILD_DIR, SOURCE_DIR, LIBRARY_BUILD_DIR];
