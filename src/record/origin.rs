//! What it takes to repeat a run: the build and the machine.

use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// What a build was made from, as it was at the time of the build.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Provenance {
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
pub(crate) struct InstanceRecord {
    pub name: String,
    pub library: String,
    pub kind: String,
    pub path: PathBuf,
    pub opencl_library: Option<PathBuf>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Machine {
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OpenClDevice {
    pub library: String,
    pub platform: String,
    pub device: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub version: String,
    pub driver: String,
    pub non_uniform_work_groups: bool,
}

impl OpenClDevice {
    /// From the bits of `CL_DEVICE_TYPE`.
    pub(crate) fn kind_of(bits: u64) -> String {
        [(4, "gpu"), (2, "cpu")]
            .into_iter()
            .find(|(bit, _)| bits & bit != 0)
            .map_or("other", |(_, word)| word)
            .into()
    }

    /// OpenCL 3 devices say so themselves.
    pub(crate) fn implies_non_uniform(version: &str, extensions: &str) -> bool {
        version.starts_with("OpenCL 2") || extensions.contains("cl_arm_non_uniform_work_group_size")
    }
}

/// Where a host sent the run.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TargetRecord {
    pub name: String,
    pub url: String,
    /// Slurm's name for the board.
    pub node: Option<String>,
}

impl super::Run {
    /// What its user calls the machine that it ran on.
    pub(crate) fn board_label(&self) -> &str {
        let target = self
            .target
            .as_ref()
            .map(|target| target.node.as_ref().unwrap_or(&target.name));
        target
            .or(self.machine.known.as_ref().map(|machine| &machine.hostname))
            .map_or("", String::as_str)
    }
}
