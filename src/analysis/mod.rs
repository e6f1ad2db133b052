//! What stored runs say: their series, verdicts and rankings. Nothing here starts a process.

pub(crate) mod compare;
pub(crate) mod ranking;
pub(crate) mod series;
