//! What a result says about clocks, heat and power.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Clocks {
    pub state: ClockState,
    /// Why the state is not `pinned`.
    pub reason: Option<String>,
    pub domains: Vec<DomainRecord>,
    /// Whether the prior settings came back; unknown while nothing was changed or the run goes on.
    pub restored: Option<bool>,
    /// The folder that stood in for `/sys`.
    pub sysfs: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClockState {
    Pinned,
    Partial,
    #[default]
    Unpinned,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClockKind {
    Cpu,
    Gpu,
    Memory,
}

impl ClockKind {
    pub(crate) const ALL: [Self; 3] = [Self::Cpu, Self::Gpu, Self::Memory];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Memory => "memory",
        }
    }

    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Cpu => "--cpu-freq",
            Self::Gpu => "--gpu-freq",
            Self::Memory => "--mem-freq",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DomainRecord {
    pub name: String,
    pub kind: ClockKind,
    pub cpus: Vec<usize>,
    pub governor: Option<String>,
    pub pinned: bool,
    /// The step that it was pinned at.
    pub hz: Option<u64>,
    /// What it ran at just before the first repetition.
    pub read_hz: Option<u64>,
    /// Why it is not pinned.
    pub reason: Option<String>,
}

/// The hottest sensor during one repetition.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Temperature {
    pub start_c: f64,
    pub max_c: f64,
    pub end_c: f64,
}

/// Rails may include each other, so they are never summed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Energy {
    pub rail: String,
    pub joules: f64,
    pub watts: f64,
}

/// One line of a run's `sensors.jsonl`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SensorSample {
    pub repetition: usize,
    /// Since that repetition began.
    pub seconds: f64,
    pub hz: IndexMap<String, Option<u64>>,
    pub celsius: Option<f64>,
    pub cooling: IndexMap<String, u64>,
}
