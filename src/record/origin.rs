//! What it takes to repeat a run: the build and the machine.

use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Bits of `CL_DEVICE_TYPE`.
const CL_DEVICE_TYPE_CPU: u64 = 1 << 1;
const CL_DEVICE_TYPE_GPU: u64 = 1 << 2;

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
    /// The compilers and flags that the build took from its environment.
    #[serde(default, skip_serializing_if = "Variables::is_empty")]
    pub environment: Variables,
    /// Equal for two builds of the same source files, whatever their settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_digest: Option<String>,
    /// Equal for two builds that made the same executables and shared libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executables_digest: Option<String>,
    /// Reasons to doubt that the build is what its settings say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

// The instance of a library that the run used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct InstanceRecord {
    pub name: String,
    pub library: String,
    pub kind: String,
    pub path: PathBuf,
    pub opencl_library: Option<PathBuf>,
    /// Those of its options that `instance add --set` gave.
    #[serde(default, skip_serializing_if = "Variables::is_empty")]
    pub set: Variables,
    #[serde(flatten)]
    pub provenance: Provenance,
}

// The machine that the program ran on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Machine {
    pub hostname: String,
    /// A hash of the board's serial number, or else of the system's machine id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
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

// An OpenCL device, and the library through which it was found.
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
    pub(crate) fn is_gpu(&self) -> bool {
        self.kind == Self::kind_of(CL_DEVICE_TYPE_GPU)
    }

    /// The word for a value of `CL_DEVICE_TYPE`.
    pub(crate) fn kind_of(device_type: u64) -> String {
        let word = if device_type & CL_DEVICE_TYPE_GPU != 0 {
            "gpu"
        } else if device_type & CL_DEVICE_TYPE_CPU != 0 {
            "cpu"
        } else {
            "other"
        };
        word.into()
    }

    /// Whether a device with this version and these extensions has non-uniform work-groups.
    /// OpenCL 3 devices have a query for it instead.
    pub(crate) fn implies_non_uniform(version: &str, extensions: &str) -> bool {
        version.starts_with("OpenCL 2") || extensions.contains("cl_arm_non_uniform_work_group_size")
    }
}

/// Where a host sent the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TargetRecord {
    pub name: String,
    pub url: String,
    /// Slurm's name for the board.
    pub node: Option<String>,
}

/// What the user calls the machine that a run was made on: Slurm's node, the target's name, or else
/// the hostname. Empty if none of them is known.
pub(super) fn board_label<'a>(
    target: Option<&'a TargetRecord>,
    machine: Option<&'a Machine>,
) -> &'a str {
    match (target, machine) {
        (Some(target), _) => target.node.as_ref().unwrap_or(&target.name),
        (None, Some(machine)) => &machine.hostname,
        (None, None) => "",
    }
}

/// That label, with the machine's model and id where the label is one that any board may have.
pub(super) fn board_title(target: Option<&TargetRecord>, machine: Option<&Machine>) -> String {
    let label = board_label(target, machine);
    match machine {
        Some(machine) if label.starts_with("localhost") => machine.told_apart(label),
        _ => label.into(),
    }
}

impl Machine {
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.told_apart(&self.hostname) == other.told_apart(&other.hostname)
    }

    /// Such as `localhost (Pixel 8, 3fa9c2d1)`.
    pub(crate) fn told_apart(&self, label: &str) -> String {
        let model = self
            .board
            .as_ref()
            .or(self.cpu.as_ref())
            .unwrap_or(&self.arch);
        match &self.id {
            Some(id) => format!("{label} ({model}, {id})"),
            None => format!("{label} ({model})"),
        }
    }
}
