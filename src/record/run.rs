//! A run and its repetitions: the top of `result.json`.

use super::dating::Dating;
use super::{
    Activity, Captured, Clocks, Commit, Counts, Diagnosis, Energy, Failure, FailureGroup, Fallback,
    InstanceRecord, Interleaving, LostFigure, Machine, Metric, OutputCheck, OutputRule, Profile,
    Provenance, RareMeasurement, Request, Source, Status, Stopping, TargetRecord, Temperature,
    Thresholds, TunerUse, Variant, origin,
};
use crate::support::error::{Error, ErrorKind};
use crate::support::files;
use crate::support::values::Variables;
use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize};
use std::time::SystemTime;

/// The version of the layout of `result.json`.
pub(crate) const SCHEMA: u32 = 1;

// All that is known about one run: the whole of `result.json`.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// The git work trees of the instance and of the program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// The program's own build, when it has one.
    pub build: Option<Provenance>,
    /// Whether a build failed, so that nothing was started.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub build_failed: bool,
    pub machine: OrEmpty<Machine>,
    #[serde(default)]
    pub target: Option<TargetRecord>,
    // A list reads only the fields above `argv`, so their order matters: see `entry.rs`.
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
    /// The size of `tests.jsonl` when the run ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict_bytes: Option<u64>,
    pub metrics: Vec<Metric>,
    /// Measurements under names that few repetitions share, when they are too many for `metrics`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rare_measurements: Vec<RareMeasurement>,
    /// The metrics for which a repetition gave only values that are no finite numbers.
    #[serde(default, skip_serializing_if = "IndexSet::is_empty")]
    pub lost_figures: IndexSet<LostFigure>,
    pub repetitions: Vec<Repetition>,
    #[serde(default)]
    pub profile: Option<Profile>,
    #[serde(default)]
    pub capture: Option<Captured>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuner_file: Option<TunerUse>,
    #[serde(default)]
    pub stopping: Option<Stopping>,
    #[serde(default)]
    pub interleaving: Option<Interleaving>,
    pub clocks: Clocks,
    /// The command lines of its builds, the library's first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub build_commands: Vec<String>,
    /// The manifest's, as fractions, by the name of a metric or kernel.
    #[serde(default, skip_serializing_if = "Thresholds::is_empty")]
    pub thresholds: Thresholds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
    /// The outputs that are checked against a baseline's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output_rules: Vec<OutputRule>,
    /// Of the outputs that have an `expected` file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output_checks: Vec<OutputCheck>,
    /// What the program printed about itself and its settings.
    pub reported: Variables,
    pub inputs: Vec<HashedFile>,
    /// The executable and the scripts, unless a build made them, and a chosen OpenCL driver.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileDigest>,
    /// Equal for two runs only if their builds, inputs and files are.
    #[serde(default)]
    pub fingerprint: Option<String>,
    pub warnings: Vec<String>,
    pub armbench: String,
}

impl Run {
    /// A run that starts now.
    pub(crate) fn new(mode: &str) -> Self {
        let Dating { id, started } = Dating::of(SystemTime::now());
        Self {
            schema: SCHEMA,
            id,
            started,
            mode: mode.into(),
            armbench: env!("CARGO_PKG_VERSION").into(),
            ..Self::default()
        }
    }

    /// The primary metrics that have a figure.
    pub(crate) fn primary_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.metrics
            .iter()
            .filter(|metric| metric.primary && metric.mean.is_some())
    }

    /// The metric that `--metric` chose to decide, in place of the primary ones.
    pub(crate) fn chosen_metric(&self) -> Option<&str> {
        self.request.as_ref()?.metric.as_deref()
    }

    /// The value of one of its variant's settings.
    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        Some(self.variant.as_ref()?.settings.get(name)?)
    }

    /// How many failed or crashed tests the output named.
    pub(crate) fn named_failures(&self) -> u64 {
        (self.failures.len() as u64).saturating_add(self.failures_omitted)
    }

    pub(crate) fn find_headline(&self) -> Option<Headline> {
        let metric = self.primary_metrics().next()?;
        Some(Headline {
            name: metric.name.clone(),
            mean: metric.mean?,
            unit: metric.unit.clone(),
        })
    }

    pub(crate) fn find_fingerprint(&self) -> String {
        let mut parts = Vec::new();
        for build in self.builds() {
            parts.push(build.fingerprint.as_deref().unwrap_or_default());
        }
        for input in &self.inputs {
            parts.extend([input.name.as_str(), &input.sha256]);
        }
        parts.extend(self.files.iter().map(|file| file.digest.as_str()));
        files::short_hash(parts.join("\0"))
    }

    /// The builds that the run used: the instance's first, then the program's own.
    pub(crate) fn builds(&self) -> impl Iterator<Item = &Provenance> {
        let of_instance = self.instance.known.iter().map(|known| &known.provenance);
        of_instance.chain(&self.build)
    }

    pub(crate) fn commit(&self) -> Option<Commit<'_>> {
        let of_instance = self.instance.known.as_ref().map(|known| &known.provenance);
        let builds = [of_instance, self.build.as_ref()];
        Commit::measured(self.variant.as_ref(), &self.sources, builds)
    }

    /// The work tree that [`Self::commit`] is of.
    pub(crate) fn source(&self) -> Option<&Source> {
        let hash = self.commit()?.hash;
        self.sources
            .iter()
            .find(|source| source.commit.revision == hash)
    }

    /// Why it did not pass.
    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        let mut error = match self.diagnoses.last() {
            Some(diagnosis) => Error::new(kind, &diagnosis.cause).help(&diagnosis.cure),
            None => Error::new(kind, format!("its run is {}", self.status.word())),
        };
        error.is_disk_full = self
            .diagnoses
            .iter()
            .any(|diagnosis| diagnosis.is_disk_full);
        error
    }

    pub(crate) fn board_label(&self) -> &str {
        origin::board_label(self.target.as_ref(), self.machine.known.as_ref())
    }

    pub(crate) fn board_title(&self) -> String {
        origin::board_title(self.target.as_ref(), self.machine.known.as_ref())
    }
}

/// The first primary metric's figure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Headline {
    pub name: String,
    pub mean: f64,
    pub unit: String,
}

// One start of the program, or for a suite all the starts that it took to get through it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Repetition {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    /// Seconds since the run started.
    #[serde(default)]
    pub start_s: Option<f64>,
    /// Unknown for a parsed log.
    pub wall_s: Option<f64>,
    /// The CPU time of all the program's processes, in its own code and in the kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_s: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system_s: Option<f64>,
    /// The most resident memory that one of its processes had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_memory_bytes: Option<u64>,
    pub status: Status,
    /// How often a suite was started again after it died.
    #[serde(default)]
    pub restarts: usize,
    pub throttled: bool,
    pub throttle_reasons: Vec<String>,
    pub temperature: Option<Temperature>,
    pub energy: Vec<Energy>,
    /// How often the hardware slowed itself for a moment, by cause, where it counts that.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub hardware_events: IndexMap<String, u64>,
    /// Relative to the run's folder.
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub outputs: Vec<String>,
    /// The SHA-256 of each file of the manifest's `outputs`, by its path in the working folder.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub output_hashes: IndexMap<String, String>,
    #[serde(default)]
    pub profile: Option<Activity>,
}

// A file that the run read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct HashedFile {
    pub name: String,
    pub sha256: String,
    /// Where it was copied from, as the manifest spells it, unless a build made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

// A file that took part in the run.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FileDigest {
    pub name: String,
    /// Its SHA-256 or, above 16 MiB, its size and date.
    pub digest: String,
}

/// An object, which is `{}` when there is nothing to say.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub(crate) struct OrEmpty<T> {
    #[serde(flatten)]
    pub known: Option<T>,
}

// Deriving this would take an object with a damaged field for an empty one.
impl<'de, T: DeserializeOwned> Deserialize<'de> for OrEmpty<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = serde_json::Map::deserialize(deserializer)?;
        if fields.is_empty() {
            return Ok(Self::default());
        }
        let known = T::deserialize(fields).map_err(de::Error::custom)?;
        Ok(Self { known: Some(known) })
    }
}

// Deriving this would ask for a default of `T`.
impl<T> Default for OrEmpty<T> {
    fn default() -> Self {
        Self { known: None }
    }
}
