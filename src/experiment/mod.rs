//! Experiments.

pub mod sweep;
