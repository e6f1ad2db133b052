//! Experiments.

pub(crate) mod sweep;
