//! A plan is plain data: all that a run needs, resolved and checked before anything is built or pinned.

pub(crate) mod adapter;
mod bare;
mod benchmark;
mod builds;
mod launch;
mod overrides;
mod planner;
mod profiling;
mod selection;

pub(crate) use adapter::Checks;
pub(crate) use bare::bare;
pub(crate) use benchmark::{Benchmark, Cooldown, Repetitions};
pub(crate) use planner::{BuildSettings, Planner, RunSettings};
pub(crate) use profiling::{Capture, Intercept, Profiling};
pub(crate) use selection::{Earlier, KnownFailures, Selection, Shard};

use crate::board::CpuChoice;
use crate::build::Build;
use crate::parse::{Format, MetricRule, Symptom};
use crate::project::manifest::{Expect, Rooted, Roots};
use crate::record::{InstanceRecord, Provenance, Request, TargetRecord};
use crate::support::values::{Pattern, Span};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub program: String,
    /// `None` for a command line without a manifest.
    pub command: Option<String>,
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub roots: Roots,
    /// In the order they are built: the library's, then the program's own.
    pub builds: Vec<Build>,
    /// Builds that a host made and sent along: whether each is the library's, and what it was made from.
    pub built: Vec<(bool, Provenance)>,
    pub target: Option<TargetRecord>,
    pub instance: Option<InstanceRecord>,
    pub launch: Launch,
    pub request: Request,
    pub selection: Selection,
    pub known_failures: Option<KnownFailures>,
    pub cpus: Option<CpuChoice>,
    /// Whether to wait for a board that is in use.
    pub waits: bool,
    /// `None` for a single start with the clocks left alone.
    pub benchmark: Option<Benchmark>,
    pub profiling: Option<Profiling>,
    pub warnings: Vec<String>,
}

impl Plan {
    /// With no program, and nothing to build.
    fn new(launch: Launch, settings: RunSettings) -> Self {
        let RunSettings {
            name,
            tags,
            cpus,
            waits,
            request,
            selection,
            benchmark,
            profiling,
            ..
        } = settings;
        let once = |benchmark: Benchmark| Benchmark {
            repetitions: Repetitions::Exactly(1),
            retries: 0,
            ..benchmark
        };
        let benchmark = if profiling
            .as_ref()
            .is_some_and(|asked| asked.capture.is_some())
        {
            benchmark.map(once)
        } else {
            benchmark
        };
        let (program, command, roots, builds, built, target, instance, known_failures, warnings) =
            Default::default();
        Self {
            program,
            command,
            name,
            tags,
            roots,
            builds,
            built,
            target,
            instance,
            launch,
            request,
            selection,
            known_failures,
            cpus,
            waits,
            benchmark,
            profiling,
            warnings,
        }
    }
}

/// How to start the program and read what it leaves.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub executable: Rooted,
    pub args: Vec<Rooted>,
    pub env: IndexMap<String, Rooted>,
    pub library_path: Vec<Rooted>,
    pub opencl: Option<OpenCl>,
    pub word_size: Option<u8>,
    /// `None` for a clean working folder and no input.
    pub start: Option<Start>,
    pub inputs: Vec<Input>,
    /// Absolute paths in the command line that lead to the user's files, and must go along to a target.
    pub user_files: Vec<PathBuf>,
    /// Names in the working folder that stand for folders elsewhere.
    pub links: IndexMap<String, Rooted>,
    pub outputs: Vec<Output>,
    pub timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    pub terminal: bool,
    pub parser: Option<Format>,
    pub parse_file: Option<String>,
    pub only: Option<Pattern>,
    pub lists: bool,
    pub filter_variable: Option<String>,
    pub suite: Option<Suite>,
    pub expect: Expect,
    pub metrics: Vec<MetricRule>,
    /// A file that has the raw samples of the measurements on stdout.
    pub samples: Option<(String, Format)>,
    /// How to find the tests nearest to a filter that matched nothing.
    pub listing: Option<Listing>,
    pub symptoms: Vec<Symptom>,
    pub checks: Option<Checks>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OpenCl {
    /// The library names that the program tries, in order.
    pub names: Vec<String>,
    /// The file that stands in for the first of them.
    pub driver: Option<PathBuf>,
    /// On a target: whether that file was named for the host, and so may not be there.
    pub is_hosts_driver: bool,
    /// Whether the measured work runs there; a program may open a driver that it does not use.
    pub is_used: bool,
    /// Whether the program takes the first device, so that asking the driver tells which it used.
    pub takes_first_device: bool,
}

impl OpenCl {
    /// For a program of which nothing more is known.
    fn any(driver: Option<PathBuf>) -> Self {
        Self {
            names: vec!["libOpenCL.so.1".into()],
            driver,
            is_hosts_driver: false,
            is_used: true,
            takes_first_device: false,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Start {
    pub folder: PathBuf,
    pub reads_stdin: bool,
}

/// How to list a suite's tests, and run some by id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Suite {
    pub list: String,
    /// What stands before the ids.
    pub select: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub source: Rooted,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Output {
    pub name: String,
    /// A file of the user's that does not exist yet.
    pub copy_to: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub args: Vec<String>,
    pub filter: String,
}
