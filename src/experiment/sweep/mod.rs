//! Sweeps.

mod file;

pub(crate) use file::SweepFile;
