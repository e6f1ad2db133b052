//! What stored runs say: their series, verdicts and rankings. Nothing here starts a process.

pub(crate) mod anomalies;
pub(crate) mod bisection;
pub(crate) mod circumstances;
pub(crate) mod compare;
pub(crate) mod differences;
pub(crate) mod dispatches;
pub(crate) mod history;
pub(crate) mod likeness;
mod mixed_builds;
pub(crate) mod outputs;
pub(crate) mod ranking;
pub(crate) mod series;
