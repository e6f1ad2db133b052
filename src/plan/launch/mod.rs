//! The part of a plan that says how to start the program and read what it leaves.

mod backends;
mod command_line;
mod executable;
mod from_command;
mod hooks;
mod inputs;
mod shim;
mod users_files;

pub(super) use command_line::CommandLine;
pub(crate) use hooks::{HookSettings, Hooks};
pub(crate) use shim::Shim;

use super::adapter::{Checks, Listing, Suite};
use crate::parse::{BackendRequest, Format, MetricRule, Symptom};
use crate::project::manifest::{Expect, Rooted};
use crate::record::{OutputRule, Thresholds};
use crate::support::values::{Pattern, Span};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// How to start the program and read what it leaves.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub executable: Rooted,
    pub args: Vec<Rooted>,
    pub env: IndexMap<String, Rooted>,
    /// Folders that go first on the loader's search path.
    pub library_path: Vec<Rooted>,
    pub opencl: Option<OpenCl>,
    /// 32 or 64, if the executable must have that many bits.
    pub word_size: Option<u8>,
    /// `None` for a clean working folder and no input.
    pub start: Option<ShellStart>,
    pub inputs: Vec<InputFile>,
    /// Absolute paths in the command line that lead to the user's files, and must go along to a
    /// target.
    pub user_files: Vec<PathBuf>,
    /// Names in the working folder that stand for folders elsewhere.
    pub links: IndexMap<String, Rooted>,
    pub outputs: Vec<OutputFile>,
    /// For a whole repetition.
    pub timeout: Option<Span>,
    /// How long the program may print nothing.
    pub idle_timeout: Option<Span>,
    /// Whether its stdout is a terminal, so that no line is held back.
    pub terminal: bool,
    pub parser: Option<Format>,
    /// A glob for the files in the working folder that the parser reads in place of stdout.
    pub parse_file: Option<String>,
    /// Tests that do not match are left out of the result.
    pub only: Option<Pattern>,
    /// Whether the command only names its tests.
    pub lists: bool,
    /// The variable that selects tests, for a command line that runs one of them again.
    pub filter_variable: Option<String>,
    /// Given if tests can be chosen by id, which shards, resuming and going on after a crash need.
    pub suite: Option<Suite>,
    pub expect: Expect,
    pub metrics: Vec<MetricRule>,
    #[serde(default)]
    pub thresholds: Thresholds,
    pub samples: Option<SamplesFile>,
    /// How to find the tests nearest to a filter that matched nothing.
    pub listing: Option<Listing>,
    pub symptoms: Vec<Symptom>,
    pub checks: Option<Checks>,
    #[serde(default)]
    pub backend: BackendRequest,
    #[serde(default)]
    pub hooks: Hooks,
    /// Given if each repetition has a second start, which times its kernels.
    #[serde(default)]
    pub kernel_timing: Option<KernelTiming>,
    #[serde(default)]
    pub shims: Vec<Shim>,
    /// The name of the input from which the program takes local sizes, and to which it adds none.
    #[serde(default)]
    pub tuner_file: Option<String>,
}

/// How the start that times the kernels differs from the one that gives the headline.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct KernelTiming {
    /// The launch's argument that `timing_args` take the place of. Without one, they come last.
    pub plain_arg: Option<Rooted>,
    pub timing_args: Vec<Rooted>,
    /// Each in place of the launch's own.
    pub checks: Option<Checks>,
    pub parse_file: Option<String>,
}

impl Launch {
    /// The launch of the start that times the kernels, if there is one.
    pub(super) fn for_kernel_timing(&self) -> Option<Self> {
        let mut launch = self.clone();
        let timing = launch.kernel_timing.take()?;
        if let Some(plain_arg) = &timing.plain_arg {
            let timed = |arg: Rooted| {
                if arg == *plain_arg {
                    timing.timing_args.clone()
                } else {
                    vec![arg]
                }
            };
            launch.args = launch.args.into_iter().flat_map(timed).collect();
        } else {
            launch.args.extend(timing.timing_args);
        }
        launch.checks = timing.checks.or(launch.checks);
        launch.parse_file = timing.parse_file.or(launch.parse_file);
        launch.outputs.clear();
        Some(launch)
    }

    /// The files that its shims write.
    pub(crate) fn notes_files(&self) -> impl Iterator<Item = &str> {
        self.shims
            .iter()
            .filter_map(|shim| shim.notes_file.as_deref())
    }

    pub(super) fn add_shim(&mut self, shim: Shim) {
        self.library_path.push(Rooted::root(&shim.root()));
        self.shims.push(shim);
    }

    /// Where it starts: in `clean_folder`, unless it is a command line from the user's shell.
    pub(crate) fn working_folder<'a>(&'a self, clean_folder: &'a Path) -> &'a Path {
        let shell_start = self.start.as_ref();
        shell_start.map_or(clean_folder, |start| &start.folder)
    }

    /// Whether the measured work runs on OpenCL.
    pub(crate) fn uses_opencl(&self) -> bool {
        self.opencl.as_ref().is_some_and(|opencl| opencl.is_used)
    }
}

/// How a program finds and uses OpenCL.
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
    pub(super) fn generic(driver: Option<PathBuf>) -> Self {
        Self {
            names: vec!["libOpenCL.so.1".into()],
            driver,
            is_hosts_driver: false,
            is_used: true,
            takes_first_device: false,
        }
    }
}

/// For a command line that starts as it would from the user's shell.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ShellStart {
    pub folder: PathBuf,
    pub reads_stdin: bool,
}

/// A file that is put into the working folder before each repetition.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct InputFile {
    pub source: Rooted,
    /// Its path in the working folder.
    pub name: String,
    /// Given if a host has hashed it already.
    #[serde(default)]
    pub sha256: Option<String>,
}

impl InputFile {
    pub(crate) fn new(source: Rooted, name: String) -> Self {
        Self {
            source,
            name,
            sha256: None,
        }
    }
}

/// A file or folder that the program writes, and the result keeps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OutputFile {
    /// Its path in the working folder.
    pub name: String,
    /// A file of the user's that does not exist yet.
    pub copy_to: Option<PathBuf>,
    /// `None` if it is only kept.
    #[serde(default)]
    pub rule: Option<OutputRule>,
    /// The right output. Without it, a rule is for comparisons.
    #[serde(default)]
    pub expected: Option<Rooted>,
}

impl OutputFile {
    pub(crate) fn kept(name: String) -> Self {
        Self {
            name,
            copy_to: None,
            rule: None,
            expected: None,
        }
    }
}

/// A file in which the program writes the raw samples of the measurements that it prints.
#[derive(Debug, Clone, Serialize, Deserialize)]
// A job on a target has it as a pair, which serde reads back by the fields' order.
#[serde(into = "(String, Format)")]
pub(crate) struct SamplesFile {
    /// Its path in the working folder.
    pub name: String,
    pub format: Format,
}

impl From<SamplesFile> for (String, Format) {
    fn from(file: SamplesFile) -> Self {
        (file.name, file.format)
    }
}
