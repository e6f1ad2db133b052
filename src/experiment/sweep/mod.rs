//! Sweeps.

mod file;

pub use file::SweepFile;
