//! What the user asked of `run` or `benchmark`.

use super::profiler_options::ProfilerOptions;
use super::targets::TargetChoice;
use crate::plan::{BuildSettings, RunSettings};
use std::path::PathBuf;

/// A command of a program and how to run it, as typed: no name is looked up yet.
#[derive(Debug)]
pub(crate) struct RunSpec {
    pub program: Option<String>,
    pub command: Option<String>,
    pub instances: Vec<String>,
    /// In the order given, since the later of two wins.
    pub env: Vec<(String, String)>,
    /// Further arguments for the executable.
    pub args: Vec<String>,
    pub known_failures: Option<PathBuf>,
    pub continuation: Option<Continuation>,
    pub targets: TargetChoice,
    pub profiler: ProfilerOptions,
    pub build: BuildSettings,
    /// The settings that need no looking up: limits, labels, the shard, and how to benchmark.
    pub settings: RunSettings,
}

/// How a run builds on the stored run with this name or id.
#[derive(Debug, Clone)]
pub(crate) enum Continuation {
    /// Runs the tests that have no verdict yet.
    Resume(String),
    /// Runs the failed tests again.
    RerunFailed(String),
}
