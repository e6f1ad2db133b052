//! Small things that know nothing of benchmarks.

pub(crate) mod android;
pub(crate) mod closeness;
pub(crate) mod elf;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod json_layout;
pub(crate) mod lazy_thread;
pub(crate) mod limits;
#[cfg(test)]
pub(crate) mod seeded;
pub(crate) mod stats;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod values;
