//! The file in which a profiled repetition's OpenCL calls are kept, one a line.

use super::{Activity, RunFolder};
use crate::support::error::{At, Error, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

/// How the names of each kind of function begin.
const KINDS_BY_PREFIX: [(&str, CallKind); 12] = [
    ("clEnqueueMap", CallKind::Map),
    ("clEnqueueUnmap", CallKind::Map),
    ("clEnqueueSVMMap", CallKind::Map),
    ("clEnqueueSVMUnmap", CallKind::Map),
    ("clEnqueueRead", CallKind::Transfer),
    ("clEnqueueWrite", CallKind::Transfer),
    ("clEnqueueCopy", CallKind::Transfer),
    ("clEnqueueFill", CallKind::Transfer),
    ("clEnqueueSVMMem", CallKind::Transfer),
    ("clCreateBuffer", CallKind::Allocation),
    ("clCreateImage", CallKind::Allocation),
    ("clSVMAlloc", CallKind::Allocation),
];

/// One line of a repetition's file of calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "the names are the stored keys")]
pub(crate) struct Call {
    /// The name of the OpenCL function.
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
    /// The arguments and other details, which differ from function to function.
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

/// The groups in which calls are totalled.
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
        match self.call.as_str() {
            "clEnqueueNDRangeKernel" | "clEnqueueTask" => CallKind::Dispatch,
            "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => CallKind::Build,
            function => KINDS_BY_PREFIX
                .iter()
                .find(|(prefix, _)| function.starts_with(prefix))
                .map_or(CallKind::Other, |(_, kind)| *kind),
        }
    }

    /// The detail named `key`, if it is a whole number.
    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        self.more.get(key)?.as_u64()
    }
}

impl Activity {
    /// Reads the repetition's calls one at a time, since there may be millions.
    pub(crate) fn read_calls(
        &self,
        folder: &RunFolder,
    ) -> Result<impl Iterator<Item = Result<Call>> + use<>> {
        let path = folder.file(&self.calls)?;
        let file = File::open(&path).at("read", &path)?;
        let numbered_lines = (1..).zip(BufReader::new(file).lines());
        Ok(numbered_lines.map(move |(number, line)| {
            let line = line.at("read", &path)?;
            parse_call(&line, &path, number)
        }))
    }
}

fn parse_call(line: &str, path: &Path, line_number: u64) -> Result<Call> {
    serde_json::from_str(line).map_err(|cause| {
        let path = path.display();
        Error::usage(format!("{path}:{line_number} is damaged: {cause}"))
    })
}
