//! Profiles a repetition, and says what is wrong with a profile.

use super::capture;
use super::command::Command;
use super::recorder::Recorder;
use super::verdict::Judgement;
use crate::event::Events;
use crate::opencl::driver;
use crate::opencl::profiler::{self, Forwarders, Totals, Window};
use crate::plan::{Intercept, Profiling};
use crate::record::{Activity, Captured, Code, Diagnosis, Measurement, RunFolder, Status, Trust};
use crate::support::error::{At, Result};
use crate::support::text;
use crate::support::values::Variables;
use std::fs;
use tempfile::TempDir;

/// One repetition's.
pub(crate) struct Profiler<'a> {
    profiling: &'a Profiling,
    logs: TempDir,
    pub env: Variables,
}

impl<'a> Profiler<'a> {
    pub(crate) fn start(command: &Command<'a>, folder: &RunFolder) -> Result<Option<Self>> {
        let start = |(profiling, forwarders): (&'a Profiling, &Forwarders<'_>)| {
            let logs = tempfile::Builder::new()
                .prefix("profile-")
                .tempdir_in(&folder.0)
                .at("write in", &folder.0)?;
            crate::support::files::utf8(logs.path())?;
            let captures = logs.path().with_file_name(capture::FOLDER);
            let env = forwarders.environment(
                &command.env,
                command.plan.launch.opencl.as_ref(),
                logs.path(),
                &captures,
            );
            Ok(Self {
                profiling,
                logs,
                env,
            })
        };
        command
            .plan
            .profiling
            .as_ref()
            .zip(command.forwarders.as_ref())
            .map(start)
            .transpose()
    }

    pub(crate) fn finish(
        self,
        window: Window,
        folder: &RunFolder,
        number: usize,
    ) -> Result<Profiled<'a>> {
        let (own, name) = (
            folder.0.join(format!("repetition-{number}")),
            format!("repetition-{number}/opencl.jsonl"),
        );
        fs::create_dir_all(&own).at("create", &own)?;
        let totals = profiler::digest(self.logs.path(), window, &folder.0.join(&name))?;
        let (captured, shortfall) = self
            .profiling
            .capture
            .as_ref()
            .map_or(Ok((None, None)), |asked| {
                capture::finish(asked, &totals, folder)
            })?;
        Ok(Profiled {
            captured,
            shortfall,
            profiling: self.profiling,
            activity: totals.activity(name),
            totals,
        })
    }
}

pub(crate) struct Profiled<'a> {
    profiling: &'a Profiling,
    totals: Totals,
    captured: Option<Captured>,
    /// Why the capture is not all that was asked for.
    shortfall: Option<Diagnosis>,
    pub activity: Activity,
}

impl Profiled<'_> {
    pub(crate) fn measurements(&self) -> Vec<Measurement> {
        if self.totals.gap.is_some() {
            Vec::new()
        } else {
            self.totals.measurements()
        }
    }

    /// A program that failed by itself needs no second reason, unless the profiler may be the first.
    pub(crate) fn judge(&self, judgement: &mut Judgement) {
        let has_passed = judgement.status == Status::Passed;
        let Some((diagnosis, trust)) = self.fault(has_passed) else {
            return;
        };
        if has_passed {
            judgement.status = Status::Failed;
        }
        judgement.trust = judgement.trust.max(trust);
        judgement.diagnoses.insert(0, diagnosis);
    }

    fn fault(&self, has_passed: bool) -> Option<(Diagnosis, Trust)> {
        let (totals, activity) = (&self.totals, &self.activity);
        if let Some(gap) = &totals.gap {
            let cure = "free some disk space, or keep results on a local disk with --results-dir";
            return Some((
                Diagnosis::new(
                    Code::ProfileIncomplete,
                    format!("the profile is incomplete: {gap}"),
                    cure,
                ),
                Trust::Void,
            ));
        }
        if let Some(call) = &totals.refused {
            let cause = format!(
                "the driver refused the local size {} with {}, for the global size {} of {}",
                self.profiling
                    .local_sizes
                    .get(call.number("override")? as usize)?,
                driver::status_name(call.more["refused"].as_i64()? as i32),
                call.more.get("gws")?,
                call.name.as_ref()?
            );
            let cure = "each size must divide the global one, and their product must fit the kernel's work-group limit";
            return Some((
                Diagnosis::new(Code::LocalSizeRefused, cause, cure),
                Trust::Void,
            ));
        }
        if self.shortfall.is_some()
            || self.captured.is_some()
            || activity.dispatches > activity.untimed
        {
            return Some((self.shortfall.clone()?, Trust::Void));
        }
        let diagnosis = match (&totals.no_library, self.untimed()) {
            (Some(problem), _) => Diagnosis::new(
                Code::NoOpencl,
                format!("the profiler found no OpenCL library to forward to: {problem}"),
                "install a driver, or name one with --opencl-library PATH on `profile` or `instance add`",
            ),
            _ if !has_passed => return None,
            (_, Some(untimed)) => Diagnosis::new(
                Code::NoTimes,
                untimed,
                "the program must wait for its kernels, as with clFinish, and the driver must support profiling queues",
            ),
            _ if totals.processes > 0 => Diagnosis::new(
                Code::NoDispatches,
                "the profiler saw no dispatch: the program called OpenCL, but enqueued no kernel",
                "check that it found a device and did not fall back to the CPU",
            ),
            _ => Diagnosis::new(
                Code::NoDispatches,
                "the profiler saw no dispatch, and no OpenCL call at all",
                self.advice(),
            ),
        };
        Some((diagnosis, Trust::Salvaged))
    }

    fn advice(&self) -> String {
        let ways = [
            (Intercept::Layer, "it opens the ICD loader by its full path"),
            (
                Intercept::Preload,
                "it has DT_RPATH, or puts its driver first on LD_LIBRARY_PATH",
            ),
            (
                Intercept::Mali,
                "it loads libmali.so or libGLES_mali.so itself",
            ),
            (
                Intercept::Path,
                "its driver is no ICD loader, or one without layers",
            ),
        ];
        let is_layer = self.profiling.intercept == Intercept::Layer;
        let others = ways.iter().filter(|(way, _)| {
            *way != self.profiling.intercept && (*way != Intercept::Path || is_layer)
        });
        let lines: String = others
            .map(|(way, when)| format!("\n  --intercept {:8} if {when}", way.word()))
            .collect();
        format!(
            "if the program does use OpenCL, try{lines}\n  --forwarder PATH     if a script starts a program of another word size"
        )
    }

    fn untimed(&self) -> Option<String> {
        let reasons: Vec<String> = match self.totals.untimed.first() {
            Some((only, _)) if self.totals.untimed.len() == 1 => vec![only.clone()],
            _ => self
                .totals
                .untimed
                .iter()
                .map(|(why, count)| format!("{count} because {why}"))
                .collect(),
        };
        let Activity {
            untimed,
            dispatches,
            ..
        } = self.activity;
        (untimed > 0).then(|| {
            format!(
                "{untimed} of {} could not be timed ({})",
                text::count(dispatches, "dispatch"),
                reasons.join("; ")
            )
        })
    }

    /// Adds what holds for the whole run.
    pub(crate) fn record(&self, recorder: &mut Recorder, events: Events<'_>) {
        let (totals, run) = (&self.totals, &mut recorder.run);
        if let Some(machine) = &mut run.machine.known {
            machine.opencl = totals.devices.first().cloned().or(machine.opencl.take());
        }
        run.capture.clone_from(&self.captured);
        let Some(profile) = &mut run.profile else {
            return;
        };
        for (name, kernel) in &totals.kernels {
            let known = profile.build_options.entry(name.clone()).or_default();
            let new: Vec<String> = kernel
                .options
                .iter()
                .filter(|options| !known.contains(options))
                .cloned()
                .collect();
            known.extend(new);
        }
        let mut warnings = Vec::from_iter(self.untimed().filter(|_| {
            self.activity.dispatches > self.activity.untimed && self.profiling.capture.is_none()
        }));
        warnings.extend(self.captured.iter().flat_map(Captured::doubts));
        for (index, size) in profile.local_sizes.iter_mut().enumerate() {
            size.dispatches += totals.overridden.get(&index).copied().unwrap_or_default();
            if size.dispatches == 0 && totals.refused.is_none() && self.activity.dispatches > 0 {
                let hint = text::nearest(&size.kernel, totals.kernels.keys().map(String::as_str));
                let hint = hint
                    .filter(|near| *near != size.kernel)
                    .map(|near| format!("; did you mean `{near}`?"));
                warnings.push(format!(
                    "no dispatch took the local size {size}{}",
                    hint.unwrap_or_default()
                ));
            }
        }
        warnings.extend((totals.command_buffers > 0).then(|| {
            format!(
                "{} ran, and the kernels in them are not in the profile",
                text::count(totals.command_buffers, "command buffer")
            )
        }));
        warnings.extend((totals.devices.len() > 1).then(|| {
            format!(
                "kernels ran on {} devices, and their times are added up",
                totals.devices.len()
            )
        }));
        warnings
            .into_iter()
            .for_each(|warning| recorder.warn(warning, events));
    }
}
