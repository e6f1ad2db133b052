//! What the user asked of `run` or `benchmark`.

use super::profiler_options::ProfilerOptions;
use super::setting::{Axis, Effect, Setting};
use super::targets::TargetChoice;
use crate::plan::{BuildSettings, RunSettings};
use crate::support::text;
use std::path::PathBuf;

/// A command of a program and how to run it, as typed: no name is looked up yet.
#[derive(Debug)]
pub(crate) struct RunSpec {
    pub program: Option<String>,
    pub command: Option<String>,
    pub instances: Vec<String>,
    /// In place of a program. Empty if there is one.
    pub command_lines: Axis,
    /// The other settings that make variants, or that only a variant can have.
    pub axes: Vec<Axis>,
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

impl RunSpec {
    /// Makes a `--command` of the words after `--`.
    pub(super) fn take_args_as_command(&mut self) {
        let hooks = &self.settings.hooks;
        let effect = Effect::Command {
            prepare: hooks.prepare.clone(),
            cleanup: hooks.cleanup.clone(),
        };
        let line = text::command_line(std::mem::take(&mut self.args));
        self.command_lines = vec![Setting::new(effect, &line)];
    }
}

/// How a run builds on the stored run with this name or id.
#[derive(Debug, Clone)]
pub(crate) enum Continuation {
    /// Runs the tests that have no verdict yet.
    Resume(String),
    /// Runs the failed tests again.
    RerunFailed(String),
}
