//! A plan is plain data: all that a run needs, resolved and checked before anything is built or
//! pinned.

pub(crate) mod adapter;
mod bare;
mod benchmark;
mod builds;
mod finished_builds;
mod flags;
mod launch;
pub(crate) mod metric_choice;
mod origin;
mod overrides;
mod planner;
mod prebuilt;
mod profiling;
mod selection;

pub(crate) use adapter::{Checks, Listing, Suite};
pub(crate) use bare::{bare, files_named_by};
pub(crate) use benchmark::{Aim, Benchmark, Cooldown, Repetitions, VerdictAim};
pub(crate) use finished_builds::{FinishedBuild, FinishedBuilds};
pub(crate) use launch::{
    HookSettings, Hooks, InputFile, KernelTiming, Launch, OpenCl, OutputFile, SamplesFile, Shim,
};
pub(crate) use origin::Origin;
pub(crate) use planner::{BuildSettings, FolderMarks, Planner, RevisionSource, RunSettings};
pub(crate) use profiling::{Capture, Intercept, KernelChoice, Profiling};
pub(crate) use selection::{EarlierRun, KnownFailures, Shard, TestSelection};

use crate::board::CpuChoice;
use crate::build::Build;
use crate::process::lock::WhenBusy;
use crate::project::manifest::Roots;
use crate::record::{InstanceRecord, Request, TargetRecord, Variant};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One program to run, and how. Its paths start from named roots, so it can move to another
/// machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub program: String,
    /// The manifest's command. `None` for a command line without a manifest.
    pub command: Option<String>,
    /// The user's name for the result.
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub roots: Roots,
    /// In the order they are built: the library's, then the program's own.
    pub builds: Vec<Build>,
    /// Builds that a host made and sent along, in place of `builds`.
    pub built: FinishedBuilds,
    /// `None` on the user's own machine.
    pub target: Option<TargetRecord>,
    pub instance: Option<InstanceRecord>,
    /// The library's `own_files`.
    #[serde(skip)]
    pub own_files: Vec<String>,
    pub launch: Launch,
    /// What the user asked for, which the result records so that the run can be made again.
    pub request: Request,
    pub selection: TestSelection,
    pub known_failures: Option<KnownFailures>,
    pub cpus: Option<CpuChoice>,
    /// What to do if the board is in use.
    #[serde(rename = "waits")]
    pub when_busy: WhenBusy,
    /// `None` for a single start with the clocks left alone.
    pub benchmark: Option<Benchmark>,
    pub profiling: Option<Profiling>,
    /// Whether to read all the counters.
    #[serde(default)]
    pub counts_events: bool,
    #[serde(default)]
    pub variant: Option<Variant>,
    #[serde(default)]
    pub origin: Origin,
    /// Given if the plan runs a copy of files that were built in another place.
    #[serde(skip)]
    pub stand_in: Option<StandIn>,
    /// What came up while planning, to be shown when the run begins.
    pub warnings: Vec<String>,
}

/// A build may have its own folder's path compiled in. So for the plan's turn, that path becomes a
/// link to the copy.
#[derive(Debug, Clone)]
pub(crate) struct StandIn {
    pub built_in: PathBuf,
    pub copy: PathBuf,
}

impl Plan {
    /// A plan with no program's name, and nothing to build.
    fn new(mut launch: Launch, mut settings: RunSettings) -> Self {
        let request = &mut settings.request;
        launch.hooks.override_with(&settings.hooks, &request.env);
        request.flags = settings.hooks.flags();

        let mut benchmark = settings.benchmark;
        // A capture keeps no times, so one start is all that it needs.
        let profiling = settings.profiling;
        if profiling
            .as_ref()
            .is_some_and(|profiling| profiling.capture.is_some())
            && let Some(benchmark) = &mut benchmark
        {
            benchmark.repetitions = Repetitions::Exactly(1);
            benchmark.retries = 0;
            launch.hooks.warmup = 0;
        }

        Self {
            program: String::new(),
            command: None,
            name: settings.name,
            tags: settings.tags,
            roots: Roots::new(),
            builds: Vec::new(),
            built: FinishedBuilds::default(),
            target: None,
            instance: None,
            own_files: Vec::new(),
            launch,
            request: settings.request,
            selection: settings.selection,
            known_failures: None,
            cpus: settings.cpus,
            when_busy: settings.when_busy,
            benchmark,
            profiling,
            counts_events: settings.counts_events,
            variant: settings.variant,
            origin: Origin::default(),
            stand_in: None,
            warnings: Vec::new(),
        }
    }

    /// Whether it runs a manifest's command, and not a bare command line.
    pub(crate) fn has_manifest(&self) -> bool {
        self.command.is_some()
    }

    /// Whether `armbench profile` made it. A `--command` has no manifest either, but is a variant.
    pub(crate) fn is_of_profile(&self) -> bool {
        !self.has_manifest() && self.variant.is_none()
    }

    /// Moves timers that slow the program down to a second start of each repetition, so that the
    /// headline is free of them.
    pub(crate) fn time_kernels_apart(&mut self) {
        if self.launch.kernel_timing.is_none()
            && let Some(checks) = &self.launch.checks
        {
            checks.adapter().time_kernels_apart(&mut self.launch);
        }
    }

    /// A plan that only finds something out: it is profiled, and keeps and captures nothing.
    pub(crate) fn for_scouting(&self) -> Self {
        let mut plan = self.clone();
        plan.profiling.get_or_insert_default().capture = None;
        plan.launch.outputs.clear();
        plan.counts_events = false;
        plan
    }

    /// The plan of that second start, if there is one.
    pub(crate) fn for_kernel_timing(&self) -> Option<Self> {
        Some(Self {
            launch: self.launch.for_kernel_timing()?,
            ..self.clone()
        })
    }
}
