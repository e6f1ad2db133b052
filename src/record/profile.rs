//! What a result says about a profiled program's OpenCL work.

use crate::support::{files, text};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

const MAX_PLACES_SHOWN: usize = 8;

/// How the names of the profiler's metrics begin.
pub(crate) const PROFILER: &str = "Profiler";

// What the profiler found that holds for all repetitions.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Profile {
    /// How the profiler got between the program and its driver.
    pub intercept: String,
    pub local_sizes: Vec<LocalSize>,
    /// For each kernel, the options of the programs that it came from.
    pub build_options: IndexMap<String, Vec<String>>,
}

// The dispatches that were saved as a workbench script, to be replayed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Captured {
    /// Relative to the run's folder.
    pub script: String,
    pub kernels: Vec<String>,
    /// Where each starts in the captured source. An edit of these is checked on seeded data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<KernelSource>,
    /// Those that left their memory as it was, so that a kernel which does nothing would pass their replay.
    pub unchanged: Vec<String>,
    /// Those with an input that is all zeros, on which a wrong kernel may give the right output.
    #[serde(default)]
    pub zero_inputs: Vec<String>,
    /// Which dispatch of each kernel it is, from 1. Absent if all were captured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    pub dispatches: u64,
    pub bytes: u64,
}

/// How many dispatches took their local size from a tuner file, in one pass with its preparation.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TunerUse {
    pub name: String,
    pub tuned: usize,
    pub dispatches: usize,
}

impl TunerUse {
    pub(crate) fn describe(&self) -> String {
        let dispatches = text::count(self.dispatches, "dispatch");
        format!(
            "{} of {dispatches} took a local size from {}",
            self.tuned, self.name
        )
    }
}

// Where a captured kernel's code is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct KernelSource {
    pub kernel: String,
    /// Relative to the script's folder.
    pub file: String,
    /// From 1. Unknown if a macro or a header defines the kernel.
    pub line: Option<u64>,
}

impl Captured {
    /// Says where each kernel starts, unless they are many. The script is in `folder`.
    pub(crate) fn places(&self, folder: &Path) -> Vec<String> {
        let place = |source: &KernelSource| {
            let file = files::shown(&folder.join(&source.file));
            match source.line {
                Some(line) => format!("{} starts at {file}:{line}", source.kernel),
                None => format!("{} is in {file}", source.kernel),
            }
        };
        if self.sources.len() > MAX_PLACES_SHOWN {
            return Vec::new();
        }
        self.sources.iter().map(place).collect()
    }

    /// Why a replay that passes may prove little.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = String> {
        let doubts = [
            self.doubt_about(&self.unchanged, "which changed no memory"),
            self.doubt_about(&self.zero_inputs, "which has an input of zeros"),
        ];
        doubts.into_iter().flatten()
    }

    /// A kernel that has its source is checked on seeded data, whatever its own were.
    fn doubt_about(&self, kernels: &[String], reason: &str) -> Option<String> {
        let mut kernels = kernels.to_vec();
        kernels.retain(|kernel| self.sources.iter().all(|source| source.kernel != *kernel));
        if kernels.is_empty() {
            return None;
        }
        let kernels = kernels.join(", ");
        Some(format!(
            "a replay checks little of {kernels}, {reason}; give the program real inputs and weights"
        ))
    }
}

/// A local size that took the place of the program's own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LocalSize {
    /// A name, or `*`.
    pub kernel: String,
    /// `None` leaves it to the driver.
    pub lws: Option<Vec<u32>>,
    /// How many dispatches used it, in all repetitions.
    pub dispatches: u64,
}

impl LocalSize {
    /// `*:null`.
    pub(crate) fn left_to_driver() -> Self {
        Self {
            kernel: "*".into(),
            lws: None,
            dispatches: 0,
        }
    }
}

/// One repetition's OpenCL work.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Activity {
    /// The file of [`Call`]s, relative to the run's folder.
    pub calls: String,
    pub dispatches: u64,
    /// Those of the dispatches that have no device time.
    pub untimed: u64,
    pub kernels: Vec<KernelActivity>,
    /// Timed on the host.
    pub builds: Work,
    pub transfers: Work,
    pub maps: Work,
    /// Timed on the host.
    pub allocations: Work,
    /// From the first kernel's start to the last one's end.
    pub span_ms: f64,
    /// The part of that in which the device ran no command.
    pub idle_ms: f64,
}

// All the dispatches of one kernel in one repetition.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct KernelActivity {
    pub name: String,
    pub dispatches: u64,
    pub untimed: u64,
    /// Of the timed dispatches.
    pub total_ms: f64,
}

// The totals of one kind of call in one repetition.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Work {
    pub calls: u64,
    pub untimed: u64,
    pub bytes: u64,
    pub total_ms: f64,
}
