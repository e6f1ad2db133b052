//! What stored runs say: their series, verdicts and rankings. Nothing here starts a process.

pub mod compare;
pub mod ranking;
pub mod series;
