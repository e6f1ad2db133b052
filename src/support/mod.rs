//! Small things that know nothing of benchmarks.

pub mod elf;
pub mod error;
pub mod files;
pub mod limits;
#[cfg(test)]
pub mod seeded;
pub mod stats;
pub mod text;
pub mod units;
pub mod values;
