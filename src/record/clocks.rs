//! What a result says about clocks, heat and power.

use crate::support::units::frequency;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

// What was done to the board's clocks for a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Clocks {
    pub state: ClockState,
    /// Why the state is not `pinned`.
    pub reason: Option<String>,
    pub domains: Vec<DomainRecord>,
    /// Whether the prior settings came back; unknown while nothing was changed or the run goes on.
    pub restored: Option<bool>,
    /// Only for a board that has power modes, as a Jetson does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power_mode: Option<PowerMode>,
    /// Whether Android's fixed performance mode held the clocks, at steps that the vendor chose.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixed_performance_mode: bool,
    /// The folder that stood in for `/sys`.
    pub sysfs: Option<PathBuf>,
}

// The vendor's setting that caps a board's clocks.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PowerMode {
    /// Its name, or else its number, if the board shows either.
    pub name: Option<String>,
    /// The highest step that it allows, for each clock that it caps.
    pub limits_hz: IndexMap<String, u64>,
    /// Whether a clock was pinned above its limit.
    pub exceeded: bool,
}

impl PowerMode {
    /// Such as `15W (policy0 up to 1497.6 MHz)`.
    pub(crate) fn describe(&self) -> String {
        let limits: Vec<String> = self
            .limits_hz
            .iter()
            .map(|(clock, hz)| format!("{clock} up to {}", frequency::show(*hz)))
            .collect();
        let limits = if limits.is_empty() {
            "no limits".into()
        } else {
            limits.join(", ")
        };
        format!("{} ({limits})", self.name.as_deref().unwrap_or("unnamed"))
    }
}

// Whether all, some or none of the clocks were held at a fixed step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClockState {
    Pinned,
    Partial,
    #[default]
    Unpinned,
}

// What a clock drives.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClockKind {
    Cpu,
    Gpu,
    Memory,
}

impl ClockKind {
    pub(crate) const ALL: [Self; 3] = [Self::Cpu, Self::Gpu, Self::Memory];

    /// As a message says it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Memory => "memory",
        }
    }

    /// Its flag without the dashes, as `--vary` and a variant's settings have it.
    pub(crate) fn setting_name(self) -> &'static str {
        self.flag().trim_start_matches('-')
    }

    /// The flag that chooses its frequency.
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Cpu => "--cpu-freq",
            Self::Gpu => "--gpu-freq",
            Self::Memory => "--mem-freq",
        }
    }
}

// One clock domain, such as a cluster of CPUs or a GPU.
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
#[expect(clippy::struct_field_names, reason = "the names are the stored keys")]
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
    /// By clock domain.
    pub hz: IndexMap<String, Option<u64>>,
    pub celsius: Option<f64>,
    /// The states of cooling devices, by name.
    pub cooling: IndexMap<String, u64>,
}
