//! The result of a run, as `result.json` stores it. Fields may be added, never changed or removed.

mod clocks;
mod metrics;
mod store;

pub use clocks::{ClockKind, ClockState, Clocks, DomainRecord, Energy, Temperature};
pub use metrics::{Better, Kernel, Measurement, Metric, MetricTable, Trust};
pub use store::{RunFolder, Store};

use crate::error::Exit;
use crate::manifest::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub schema: u32,
    pub id: String,
    pub name: Option<String>,
    /// RFC 3339, in UTC.
    pub started: String,
    /// `run`, `benchmark` or `parse`.
    pub mode: String,
    pub program: Option<String>,
    pub command: Option<String>,
    pub argv: Vec<String>,
    pub env: Variables,
    pub tags: Vec<String>,
    /// What was asked for, so that the run can be resumed or repeated.
    #[serde(default)]
    pub request: Option<Request>,
    pub status: Status,
    pub format: Option<String>,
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
    pub clocks: Clocks,
    pub instance: OrEmpty<InstanceRecord>,
    /// The program's own build, when it has one.
    pub build: Option<Provenance>,
    pub machine: OrEmpty<Machine>,
    /// What the program printed about itself and its settings.
    pub reported: Variables,
    pub inputs: Vec<HashedFile>,
    pub warnings: Vec<String>,
    pub armbench: String,
}

impl Run {
    pub fn new(mode: &str) -> Self {
        let now = std::time::SystemTime::now().max(std::time::UNIX_EPOCH);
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    /// A name, or a folder.
    pub program: String,
    pub env: Variables,
    pub args: Vec<String>,
    pub shard: Option<String>,
    pub known_failures: Option<PathBuf>,
    /// The id of the run that this one continues.
    pub resumes: Option<String>,
    /// The id of the run whose failures this one repeats.
    pub reruns: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct FailureGroup {
    pub message: String,
    pub count: u64,
    /// The first three.
    pub tests: Vec<String>,
    /// Runs the first of them again.
    pub command: Option<String>,
}

/// An object, which is `{}` when there is nothing to say.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct OrEmpty<T> {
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
pub enum Status {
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
    pub fn word(&self) -> &str {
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

    pub fn exit(&self) -> Exit {
        match self {
            Self::Passed => Exit::Passed,
            Self::Throttled => Exit::Board,
            _ => Exit::Failed,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub crashed: u64,
    pub skipped: u64,
    pub expected_failures: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub disabled: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub listed: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Counts {
    /// Tests that really ran.
    pub fn ran(&self) -> u64 {
        [self.passed, self.failed, self.crashed, self.expected_failures].into_iter().fold(0, u64::saturating_add)
    }

    pub fn total(&self) -> u64 {
        self.ran().saturating_add(self.skipped)
    }

    pub fn add(&mut self, mut more: Self) {
        TestStatus::ALL.into_iter().for_each(|status| *self.of(status) += *more.of(status));
        self.disabled += more.disabled;
    }

    pub fn of(&mut self, status: TestStatus) -> &mut u64 {
        match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Crashed => &mut self.crashed,
            TestStatus::Skipped => &mut self.skipped,
            TestStatus::ExpectedFailure => &mut self.expected_failures,
            TestStatus::Listed => &mut self.listed,
        }
    }
}

/// In rising order of gravity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    Listed,
    #[default]
    Passed,
    Skipped,
    ExpectedFailure,
    Failed,
    Crashed,
}

impl TestStatus {
    pub const ALL: [Self; 6] =
        [Self::Listed, Self::Passed, Self::Skipped, Self::ExpectedFailure, Self::Failed, Self::Crashed];
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub test: String,
    pub status: TestStatus,
    pub message: String,
}

/// Why a run did not pass, and what to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub code: String,
    pub cause: String,
    pub cure: String,
}

impl Diagnosis {
    pub fn new(code: &str, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { code: code.into(), cause: cause.into(), cure: cure.into() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Repetition {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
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
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HashedFile {
    pub name: String,
    pub sha256: String,
}

/// What a build was made from, as it was at the time of the build.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub version: Option<String>,
    pub revision: Option<String>,
    pub dirty: Option<bool>,
    pub options: Variables,
    pub compiler: Option<String>,
    /// Equal for two builds only if they came from the same files and settings.
    #[serde(default)]
    pub fingerprint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InstanceRecord {
    pub name: String,
    pub library: String,
    pub kind: String,
    pub path: PathBuf,
    pub opencl_library: Option<PathBuf>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    pub hostname: String,
    pub board: Option<String>,
    pub arch: String,
    pub word_size: u32,
    pub cpu: Option<String>,
    pub cores: usize,
    pub memory_bytes: u64,
    pub os: Option<String>,
    pub kernel: String,
    pub opencl: Option<OpenClDevice>,
    /// The CPUs that `--cpus` kept the program on.
    pub affinity: Option<Vec<usize>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct OpenClDevice {
    pub library: String,
    pub platform: String,
    pub device: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub version: String,
    pub driver: String,
    pub non_uniform_work_groups: bool,
}
