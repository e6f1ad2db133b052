//! The experiment behind `profile`: any command line under the OpenCL profiler, with no manifest.

use super::lab::Lab;
use super::profiler_options::ProfilerOptions;
use super::site::Site;
use super::targets::TargetChoice;
use crate::board::{ClockRequest, FrequencyChoice};
use crate::execute::RunOutcome;
use crate::plan::{self, Benchmark, Repetitions, RunSettings};
use crate::record::ClockKind;
use crate::support::error::Result;
use crate::support::values::Variables;
use std::io::IsTerminal;
use std::path::PathBuf;

/// What the user asked of `profile`.
pub(crate) struct ProfileSpec {
    /// The executable and its arguments.
    pub command_line: Vec<String>,
    pub env: Variables,
    pub repetitions: Repetitions,
    pub clocks: ClockRequest,
    pub opencl_library: Option<PathBuf>,
    pub targets: TargetChoice,
    pub profiler: ProfilerOptions,
    /// The limits and labels.
    pub settings: RunSettings,
}

impl ProfileSpec {
    /// Whether the command starts only once. It then behaves as it would in the user's shell: its
    /// output is shown as it comes, and it may read a piped stdin.
    pub(crate) fn is_single(&self) -> bool {
        self.repetitions == Repetitions::Exactly(1)
    }
}

pub(crate) fn profile(lab: &Lab<'_>, mut spec: ProfileSpec) -> Result<RunOutcome> {
    let current_folder = &lab.workspace.current_folder;
    let is_single = spec.is_single();

    let mut settings = spec.settings;
    settings.profiling = spec.profiler.resolve(&mut spec.env, current_folder)?;
    settings.request.env = spec.env;
    settings.request.args = spec.command_line;
    settings.benchmark = benchmark_for(spec.repetitions, spec.clocks);

    // A program in the background cannot read the terminal, and only one repetition could read
    // a pipe.
    let reads_stdin = is_single && !std::io::stdin().is_terminal();
    let plan = plan::bare(settings, spec.opencl_library, current_folder, reads_stdin)?;

    if is_single {
        lab.make_output_live();
    }
    let site = Site::open(lab, spec.targets.only(lab)?)?;
    let mut outcomes = site.execute(lab, &[plan])?;
    Ok(outcomes.swap_remove(0))
}

/// How to repeat the command and pin the clocks, or `None` for one start with nothing to pin.
/// Unlike `benchmark`, `profile` leaves each clock alone unless a flag names it.
fn benchmark_for(repetitions: Repetitions, mut clocks: ClockRequest) -> Option<Benchmark> {
    clocks.cpu.get_or_insert_with(FrequencyChoice::keep);
    clocks.gpu.get_or_insert_with(FrequencyChoice::keep);
    let pins_a_clock = ClockKind::ALL
        .into_iter()
        .any(|kind| clocks.is_asked_by_flag(kind));

    if !pins_a_clock && repetitions == Repetitions::Exactly(1) {
        return None;
    }
    Some(Benchmark::new(repetitions, clocks))
}
