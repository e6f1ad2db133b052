//! What a result says about a profiled program's OpenCL work.

use super::RunFolder;
use crate::support::error::{At, Error, Result};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader};

/// How the names of the profiler's metrics begin.
pub(crate) const PROFILER: &str = "Profiler";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Profile {
    /// How the profiler got between the program and its driver.
    pub intercept: String,
    pub local_sizes: Vec<LocalSize>,
    /// For each kernel, the options of the programs that it came from.
    pub build_options: IndexMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Captured {
    /// Relative to the run's folder.
    pub script: String,
    pub kernels: Vec<String>,
    /// Those that left their memory as it was, so that a kernel which does nothing would pass their replay.
    pub unchanged: Vec<String>,
    /// Those with an input that is all zeros, on which a wrong kernel may give the right output.
    #[serde(default)]
    pub zero_inputs: Vec<String>,
    pub dispatches: u64,
    pub bytes: u64,
}

impl Captured {
    /// Why a replay that passes may prove little.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = String> {
        let groups = [
            (&self.unchanged, "which changed no memory"),
            (&self.zero_inputs, "which has an input of zeros"),
        ];
        groups
            .into_iter()
            .filter(|(kernels, _)| !kernels.is_empty())
            .map(|(kernels, why)| {
                format!(
                    "a replay checks little of {}, {why}; give the program real inputs and weights",
                    kernels.join(", ")
                )
            })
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct KernelActivity {
    pub name: String,
    pub dispatches: u64,
    pub untimed: u64,
    /// Of the timed dispatches.
    pub total_ms: f64,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Work {
    pub calls: u64,
    pub untimed: u64,
    pub bytes: u64,
    pub total_ms: f64,
}

/// One line of a repetition's file of calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub call: String,
    pub errcode: i32,
    pub pid: u32,
    pub thread: u32,
    /// Nanoseconds since the repetition began.
    pub start: u64,
    pub end: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiling: Option<DeviceTimes>,
    /// Why a command has no `profiling`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untimed: Option<String>,
    #[serde(flatten)]
    pub more: serde_json::Map<String, serde_json::Value>,
}

/// Nanoseconds on the device's own clock.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct DeviceTimes {
    pub queued: u64,
    pub submit: u64,
    pub start: u64,
    pub end: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallKind {
    Dispatch,
    Build,
    Map,
    Transfer,
    Allocation,
    Other,
}

impl Call {
    pub(crate) fn kind(&self) -> CallKind {
        let starts =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| self.call.starts_with(prefix));
        match self.call.as_str() {
            "clEnqueueNDRangeKernel" | "clEnqueueTask" => CallKind::Dispatch,
            "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => CallKind::Build,
            _ if starts(&[
                "clEnqueueMap",
                "clEnqueueUnmap",
                "clEnqueueSVMMap",
                "clEnqueueSVMUnmap",
            ]) =>
            {
                CallKind::Map
            }
            _ if starts(&[
                "clEnqueueRead",
                "clEnqueueWrite",
                "clEnqueueCopy",
                "clEnqueueFill",
                "clEnqueueSVMMem",
            ]) =>
            {
                CallKind::Transfer
            }
            _ if starts(&["clCreateBuffer", "clCreateImage", "clSVMAlloc"]) => CallKind::Allocation,
            _ => CallKind::Other,
        }
    }

    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        self.more.get(key)?.as_u64()
    }
}

impl Activity {
    pub(crate) fn read_calls(
        &self,
        folder: &RunFolder,
    ) -> Result<impl Iterator<Item = Result<Call>> + use<>> {
        let path = folder.file(&self.calls)?;
        let lines = BufReader::new(File::open(&path).at("read", &path)?).lines();
        Ok(lines.enumerate().map(move |(index, line)| {
            serde_json::from_str(&line.at("read", &path)?).map_err(|cause| {
                Error::usage(format!(
                    "{}:{} is damaged: {cause}",
                    path.display(),
                    index + 1
                ))
            })
        }))
    }
}
