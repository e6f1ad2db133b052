//! Sweeps: from a file to its points, and from their runs to a ranking.

mod file;
mod ranking;

pub use file::{ENV, SweepFile};
pub use ranking::{Figure, Ranked, Ranking};
