//! What was asked for, so that a run can be resumed or repeated.

use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

// The parts of the command line that decide what a run measures.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// A name, or a folder.
    pub program: String,
    pub env: Variables,
    pub args: Vec<String>,
    /// The other flags that shape the numbers, such as the clocks and the repetitions.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The metric that decides in place of the primary ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metric: Option<String>,
    pub shard: Option<String>,
    /// The ids of the shards that this run gathers.
    #[serde(default)]
    pub shards: Vec<String>,
    pub known_failures: Option<PathBuf>,
    /// The id of the run that this one continues.
    pub resumes: Option<String>,
    /// The id of the run whose failures this one repeats.
    pub reruns: Option<String>,
    /// The id of the run that `armbench rerun` made this one from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<String>,
}

/// How a run took turns with others under one pin.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Interleaving {
    pub seed: u64,
    /// The ids of them all, the baseline's first.
    pub runs: Vec<String>,
}

/// Why `--repetitions auto` stopped.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stopping {
    pub reason: StopReason,
    /// Half the width of the interval that was wanted, as a fraction of the mean.
    pub precision: f64,
    /// The widest among the primary metrics.
    pub reached: Option<f64>,
    pub budget_s: f64,
    /// Whether a verdict was wanted in place of that precision.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sought_verdict: bool,
    /// The `--threshold` that was given for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
}

// The interval was narrow enough, the time ran out, the board kept throttling, the comparison was
// settled, or the runs to compare it with had dropped out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum StopReason {
    Precision,
    Budget,
    Throttling,
    Verdict,
    Unmatched,
}
