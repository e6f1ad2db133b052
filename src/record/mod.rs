//! The result of a run, as `result.json` stores it. Fields may be added, never changed or removed.

mod clocks;
mod diagnosis;
mod entry;
mod metrics;
mod origin;
mod profile;
mod request;
mod store;
mod sweep;
mod verdicts;

pub(crate) use clocks::{
    ClockKind, ClockState, Clocks, DomainRecord, Energy, SensorSample, Temperature,
};
pub(crate) use diagnosis::{Code, Diagnosis};
pub(crate) use entry::{Entry, Headline};
pub(crate) use metrics::{Better, Kernel, Measurement, Metric, MetricTable, Trust};
pub(crate) use origin::{InstanceRecord, Machine, OpenClDevice, Provenance, TargetRecord};
pub(crate) use profile::{
    Activity, Call, CallKind, Captured, DeviceTimes, KernelActivity, LocalSize, PROFILER, Profile,
    Work,
};
pub(crate) use request::{Interleaving, Request, StopReason, Stopping};
pub(crate) use store::{RunFolder, Store, Stored};
pub(crate) use sweep::{ENV, Point, Sweep};
pub(crate) use verdicts::{Counts, Failure, FailureGroup, TestStatus, TestVerdict};

use crate::support::error::ErrorKind;
use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::SystemTime;

pub(crate) const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Run {
    pub schema: u32,
    pub id: String,
    pub name: Option<String>,
    /// RFC 3339, in UTC.
    pub started: String,
    /// `run`, `benchmark`, `profile` or `parse`.
    pub mode: String,
    pub program: Option<String>,
    pub command: Option<String>,
    pub tags: Vec<String>,
    pub status: Status,
    pub format: Option<String>,
    #[serde(default)]
    pub headline: Option<Headline>,
    pub instance: OrEmpty<InstanceRecord>,
    // A list reads no further than this field; see `entry.rs`.
    pub argv: Vec<String>,
    pub env: Variables,
    #[serde(default)]
    pub request: Option<Request>,
    pub counts: Counts,
    pub diagnoses: Vec<Diagnosis>,
    pub failures: Vec<Failure>,
    pub failures_omitted: u64,
    /// All failures, those with equal errors together.
    #[serde(default)]
    pub failure_groups: Vec<FailureGroup>,
    /// Tests in the known-failures file that passed.
    #[serde(default)]
    pub unexpected_passes: Vec<String>,
    pub metrics: Vec<Metric>,
    pub repetitions: Vec<Repetition>,
    #[serde(default)]
    pub profile: Option<Profile>,
    #[serde(default)]
    pub capture: Option<Captured>,
    #[serde(default)]
    pub stopping: Option<Stopping>,
    #[serde(default)]
    pub interleaving: Option<Interleaving>,
    pub clocks: Clocks,
    /// The program's own build, when it has one.
    pub build: Option<Provenance>,
    pub machine: OrEmpty<Machine>,
    #[serde(default)]
    pub target: Option<TargetRecord>,
    /// What the program printed about itself and its settings.
    pub reported: Variables,
    pub inputs: Vec<HashedFile>,
    pub warnings: Vec<String>,
    pub armbench: String,
}

impl Run {
    pub(crate) fn new(mode: &str) -> Self {
        Self::at(mode, SystemTime::now())
    }

    pub(crate) fn primary_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.metrics
            .iter()
            .filter(|metric| metric.primary && metric.mean.is_some())
    }

    fn at(mode: &str, now: SystemTime) -> Self {
        let now = now.max(SystemTime::UNIX_EPOCH);
        let started = humantime::format_rfc3339_micros(now).to_string();
        let digits: String = started.chars().filter(char::is_ascii_digit).collect();
        let id = format!("{}-{}-{}", &digits[..8], &digits[8..14], &digits[14..]);
        Self {
            schema: SCHEMA,
            id,
            started,
            mode: mode.into(),
            armbench: env!("CARGO_PKG_VERSION").into(),
            ..Self::default()
        }
    }
}

/// An object, which is `{}` when there is nothing to say.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OrEmpty<T> {
    #[serde(flatten)]
    pub known: Option<T>,
}

impl<T> Default for OrEmpty<T> {
    fn default() -> Self {
        Self { known: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Passed,
    Failed,
    Crashed,
    TimedOut,
    NoTests,
    Throttled,
    Interrupted,
    /// Also the status of a run that is still going, or was killed.
    #[default]
    Incomplete,
    /// A word from a later release.
    #[serde(untagged)]
    Other(String),
}

impl Status {
    pub(crate) fn word(&self) -> &str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed-out",
            Self::NoTests => "no-tests",
            Self::Throttled => "throttled",
            Self::Interrupted => "interrupted",
            Self::Incomplete => "incomplete",
            Self::Other(word) => word,
        }
    }

    /// The kind of trouble that this status means, or `None` for a pass.
    pub(crate) fn failure(&self) -> Option<ErrorKind> {
        match self {
            Self::Passed => None,
            Self::Throttled => Some(ErrorKind::Board),
            _ => Some(ErrorKind::Failed),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Repetition {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    /// Seconds since the run started.
    #[serde(default)]
    pub start_s: Option<f64>,
    /// Unknown for a parsed log.
    pub wall_s: Option<f64>,
    pub status: Status,
    /// How often a suite was started again after it died.
    #[serde(default)]
    pub restarts: usize,
    pub throttled: bool,
    pub throttle_reasons: Vec<String>,
    pub temperature: Option<Temperature>,
    pub energy: Vec<Energy>,
    /// Relative to the run's folder.
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub outputs: Vec<String>,
    #[serde(default)]
    pub profile: Option<Activity>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct HashedFile {
    pub name: String,
    pub sha256: String,
}
