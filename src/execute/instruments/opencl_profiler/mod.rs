//! The program's OpenCL calls and kernel times, logged by the forwarder.

mod bypass;
mod review;

use super::instrument::{Instrument, Overhead, RepetitionStart, Report, StartProgram, Watched};
use crate::execute::capture;
use crate::execute::command::LocalCommand;
use crate::opencl::profiler::{self, Totals, Window};
use crate::plan::{OpenCl, Profiling};
use crate::process::Lookout;
use crate::record::{Profile, Run, RunFolder};
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::values::Variables;
use bypass::BypassWatch;
use review::RepetitionProfile;
use std::fs;
use std::rc::Rc;
use tempfile::TempDir;

/// Puts the forwarder between the program and its driver, and reads the forwarder's logs.
pub(super) struct OpenClProfiler<'a> {
    command: &'a LocalCommand<'a>,
    profiling: &'a Profiling,
    opencl: Option<&'a OpenCl>,
    run_folder: RunFolder,
    /// Where the current repetition's processes log their calls.
    logs: Option<TempDir>,
    /// When the current repetition began, on the forwarder's clock.
    window: Option<Window>,
    /// The watch on the current repetition's processes.
    bypasses: Option<Rc<BypassWatch>>,
}

impl<'a> OpenClProfiler<'a> {
    pub(super) fn if_asked_for(command: &'a LocalCommand<'a>, folder: &RunFolder) -> Option<Self> {
        Some(Self {
            command,
            profiling: command.plan.profiling.as_ref()?,
            opencl: command.plan.launch.opencl.as_ref(),
            run_folder: folder.clone(),
            logs: None,
            window: None,
            bypasses: None,
        })
    }

    /// Turns the logs into the repetition's file of calls and any capture, and removes them.
    fn read_logs(
        &self,
        logs: TempDir,
        window: Window,
        number: usize,
    ) -> Result<RepetitionProfile<'a>> {
        let repetition_folder = self.run_folder.path().join(format!("repetition-{number}"));
        fs::create_dir_all(&repetition_folder).at("create", &repetition_folder)?;
        let calls_name = format!("repetition-{number}/opencl.jsonl");
        let totals = profiler::digest(
            logs.path(),
            window,
            &self.run_folder.path().join(&calls_name),
        )?;

        let (captured, capture_fault) = match self.command.capture() {
            Some(request) => capture::finish(request, &totals, &self.run_folder)?,
            None => (None, None),
        };
        drop(logs);
        Ok(RepetitionProfile {
            profiling: self.profiling,
            activity: totals.activity(calls_name),
            totals,
            captured,
            capture_fault,
        })
    }

    /// What profiling did to the program's times.
    fn overhead(&self, run: &Run) -> Overhead {
        let mut local_sizes = run.profile.iter().flat_map(|profile| &profile.local_sizes);
        if self.profiling.capture.is_some() {
            Overhead::Ruinous
        } else if local_sizes.any(|size| size.dispatches > 0) {
            Overhead::Noted("taken with the profiler on and local sizes overridden")
        } else {
            Overhead::Noted("taken with the profiler on")
        }
    }
}

impl Instrument for OpenClProfiler<'_> {
    fn prepare(&mut self, env: &mut Variables) -> Result<()> {
        let logs = tempfile::Builder::new()
            .prefix("profile-")
            .tempdir_in(self.run_folder.path())
            .at("write in", self.run_folder.path())?;
        // The path goes into an environment variable as text, so fail now if it is not UTF-8.
        files::utf8(logs.path())?;

        let captures = logs.path().with_file_name(capture::FOLDER);
        *env = self.command.forwarders(self.profiling)?.environment(
            env,
            self.command.capture(),
            logs.path(),
            &captures,
        );
        let driver = self.opencl.and_then(|opencl| opencl.driver.as_deref());
        self.bypasses = Some(Rc::new(BypassWatch::new(logs.path(), driver)));
        self.logs = Some(logs);
        Ok(())
    }

    fn lookout(&self) -> Option<Rc<dyn Lookout>> {
        Some(self.bypasses.clone()?)
    }

    fn watch(&mut self, _start: RepetitionStart, program: StartProgram<'_>) -> Watched {
        self.window = Some(Window::open());
        program()
    }

    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        let Some((logs, window)) = self.logs.take().zip(self.window.take()) else {
            return Ok(());
        };
        let window = window.close();
        if let Some(bypasses) = self.bypasses.take() {
            for warning in bypasses.warnings(&profiler::logged_pids(logs.path())) {
                report.warn(warning);
            }
        }
        let profile = self.read_logs(logs, window, report.number)?;

        profile.amend(&mut report.repetition.judgement);
        add_to_run(&profile, report.run);
        for warning in profile.warnings(report.run) {
            report.warn(warning);
        }

        // Totals with calls missing would be too small.
        if profile.totals.gap.is_none() {
            report.measurements().extend(profile.totals.measurements());
        }
        report.repetition.record.profile = Some(profile.activity);
        report.declare_overhead(self.overhead(report.run));
        Ok(())
    }
}

/// Adds what holds for the whole run.
fn add_to_run(profile: &RepetitionProfile<'_>, run: &mut Run) {
    if let Some(machine) = &mut run.machine.known
        && let Some(device) = profile.totals.devices.first()
    {
        machine.opencl = Some(device.clone());
    }
    run.capture.clone_from(&profile.captured);
    if let Some(summary) = &mut run.profile {
        add_build_options(&profile.totals, summary);
        count_overridden_dispatches(&profile.totals, summary);
    }
}

fn add_build_options(totals: &Totals, summary: &mut Profile) {
    for (name, kernel) in &totals.kernels {
        let known = summary.build_options.entry(name.clone()).or_default();
        for options in &kernel.options {
            if !known.contains(options) {
                known.push(options.clone());
            }
        }
    }
}

fn count_overridden_dispatches(totals: &Totals, summary: &mut Profile) {
    for (index, size) in summary.local_sizes.iter_mut().enumerate() {
        size.dispatches += totals.overridden.get(&index).copied().unwrap_or_default();
    }
}
