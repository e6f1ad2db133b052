//! Says what is wrong with a repetition's profile.

use crate::execute::judge::Judgement;
use crate::opencl::driver;
use crate::opencl::profiler::Totals;
use crate::plan::{Intercept, Profiling};
use crate::record::{Activity, Call, Captured, Code, Diagnosis, LocalSize, Run, Status, Trust};
use crate::support::text;

/// What the profiler was asked for, and what it got from one repetition.
pub(super) struct RepetitionProfile<'a> {
    pub profiling: &'a Profiling,
    pub totals: Totals,
    pub activity: Activity,
    pub captured: Option<Captured>,
    /// Why the capture is not all that was asked for.
    pub capture_fault: Option<Diagnosis>,
}

impl RepetitionProfile<'_> {
    /// Fails the repetition if its profile is wrong or empty.
    pub(super) fn amend(&self, judgement: &mut Judgement) {
        if self.is_wrong() {
            if let Some(diagnosis) = self.why_wrong() {
                fail(judgement, diagnosis, Trust::Void);
            }
        } else if self.is_empty() {
            // A program that failed by itself needs no second reason. But if the profiler found no
            // library to forward to, that may be why the program failed.
            if judgement.has_passed() || self.totals.no_library.is_some() {
                fail(judgement, self.why_empty(), Trust::Salvaged);
            }
        } else if judgement.has_passed()
            && let Some(diagnosis) = self.unknown_kernel()
        {
            fail(judgement, diagnosis, Trust::Void);
        }
    }

    /// The figures would pass for those of a local size that nothing used. dvdt-prof's users keep
    /// one list of sizes for many programs, and get only a warning.
    fn unknown_kernel(&self) -> Option<Diagnosis> {
        if self.profiling.details {
            return None;
        }
        let kernels = &self.totals.kernels;
        let mut named = self.profiling.local_sizes.iter().map(|size| &size.kernel);
        let unknown = named.find(|name| *name != "*" && !kernels.contains_key(*name))?;
        Some(Diagnosis::new(
            Code::NoSuchKernel,
            format!("--lws names the kernel `{unknown}`, which the program never ran"),
            text::suggest(unknown, kernels.keys().map(String::as_str)),
        ))
    }

    /// Whether calls are missing, the driver refused a local size, or the capture fell short.
    fn is_wrong(&self) -> bool {
        self.totals.gap.is_some() || self.totals.refused.is_some() || self.capture_fault.is_some()
    }

    fn is_empty(&self) -> bool {
        self.captured.is_none() && !self.has_timed_dispatches()
    }

    fn has_timed_dispatches(&self) -> bool {
        self.activity.dispatches > self.activity.untimed
    }

    fn why_wrong(&self) -> Option<Diagnosis> {
        if let Some(gap) = &self.totals.gap {
            Some(Diagnosis::new(
                Code::ProfileIncomplete,
                format!("the profile is incomplete: {gap}"),
                "free some disk space, or keep results on a local disk with --results-dir",
            ))
        } else if let Some(dispatch) = &self.totals.refused {
            self.refused_local_size(dispatch)
        } else {
            self.capture_fault.clone()
        }
    }

    /// Says which local size the driver refused for `dispatch`. `None` if the dispatch's record
    /// lacks a detail.
    fn refused_local_size(&self, dispatch: &Call) -> Option<Diagnosis> {
        let index = usize::try_from(dispatch.number("override")?).ok()?;
        let local_size = self.profiling.local_sizes.get(index)?;
        #[expect(
            clippy::cast_possible_truncation,
            reason = "the forwarder logged a cl_int"
        )]
        let status = driver::status_name(dispatch.more.get("refused")?.as_i64()? as i32);
        let global_size = dispatch.more.get("gws")?;
        let kernel = dispatch.name.as_ref()?;
        Some(Diagnosis::new(
            Code::LocalSizeRefused,
            format!(
                "the driver refused the local size {local_size} with {status}, for the global size {global_size} of {kernel}"
            ),
            "each size must divide the global one, and their product must fit the kernel's work-group limit",
        ))
    }

    fn why_empty(&self) -> Diagnosis {
        if let Some(problem) = &self.totals.no_library {
            Diagnosis::new(
                Code::NoOpencl,
                format!("the profiler found no OpenCL library to forward to: {problem}"),
                "install a driver, or name one with --opencl-library PATH on `profile` or `instance add`",
            )
        } else if let Some(untimed) = self.describe_untimed() {
            Diagnosis::new(
                Code::NoTimes,
                untimed,
                "the program must wait for its kernels, as with clFinish, and the driver must support profiling queues",
            )
        } else if self.totals.processes > 0 {
            Diagnosis::new(
                Code::NoDispatches,
                "the profiler saw no dispatch: the program called OpenCL, but enqueued no kernel",
                "check that it found a device and did not fall back to the CPU",
            )
        } else {
            Diagnosis::new(
                Code::NoDispatches,
                "the profiler saw no dispatch, and no OpenCL call at all",
                other_intercepts(self.profiling.intercept),
            )
        }
    }

    /// How many dispatches have no device time, and why. `None` if all have one.
    fn describe_untimed(&self) -> Option<String> {
        let untimed = self.activity.untimed;
        if untimed == 0 {
            return None;
        }
        let by_reason = &self.totals.untimed;
        let reasons: Vec<String> = if by_reason.len() == 1 {
            by_reason.keys().cloned().collect()
        } else {
            by_reason
                .iter()
                .map(|(why, count)| format!("{count} because {why}"))
                .collect()
        };
        Some(format!(
            "{untimed} of {} could not be timed ({})",
            text::count(self.activity.dispatches, "dispatch"),
            reasons.join("; ")
        ))
    }

    /// What the user should know of the profile. `run` must count this repetition's dispatches
    /// already.
    pub(super) fn warnings(&self, run: &Run) -> Vec<String> {
        let totals = &self.totals;
        let mut warnings = Vec::new();
        if self.has_timed_dispatches() && self.profiling.capture.is_none() {
            warnings.extend(self.describe_untimed());
        }
        if let Some(captured) = &self.captured {
            warnings.extend(captured.doubts());
        }
        if totals.refused.is_none() && self.activity.dispatches > 0 {
            let local_sizes = run.profile.iter().flat_map(|profile| &profile.local_sizes);
            let unused = local_sizes.filter(|size| size.dispatches == 0);
            warnings.extend(unused.map(|size| self.unused_local_size(size)));
        }
        if totals.command_buffers > 0 {
            let buffers = text::count(totals.command_buffers, "command buffer");
            warnings.push(format!(
                "{buffers} ran, and the kernels in them are not in the profile"
            ));
        }
        if totals.devices.len() > 1 {
            let devices = totals.devices.len();
            warnings.push(format!(
                "kernels ran on {devices} devices, and their times are added up"
            ));
        }
        warnings
    }

    fn unused_local_size(&self, size: &LocalSize) -> String {
        let mut warning = format!("no dispatch took the local size {size}");
        let kernels = self.totals.kernels.keys().map(String::as_str);
        if let Some(nearest) = text::nearest(&size.kernel, kernels)
            && nearest != size.kernel
        {
            warning += &format!("; did you mean `{nearest}`?");
        }
        warning
    }
}

/// Fails the repetition, and trusts its numbers no further than `trust`. The profiler's diagnosis
/// comes first, since it may be the cause of the others.
fn fail(judgement: &mut Judgement, diagnosis: Diagnosis, trust: Trust) {
    if judgement.has_passed() {
        judgement.status = Status::Failed;
    }
    judgement.trust = judgement.trust.max(trust);
    judgement.diagnoses.insert(0, diagnosis);
}

/// Advice for a program whose OpenCL calls may have gone past the forwarder.
fn other_intercepts(tried: Intercept) -> String {
    let mut ways = vec![
        (Intercept::Layer, "it opens the ICD loader by its full path"),
        (
            Intercept::Preload,
            "it has DT_RPATH, or puts its driver first on LD_LIBRARY_PATH",
        ),
        (
            Intercept::Mali,
            "it loads libmali.so or libGLES_mali.so itself",
        ),
    ];
    // Every way but the layer already does what `path` does.
    if tried == Intercept::Layer {
        ways.push((
            Intercept::Path,
            "its driver is no ICD loader, or one without layers",
        ));
    }

    let mut advice = String::from("if the program does use OpenCL, try");
    for (way, condition) in ways {
        if way != tried {
            advice += &format!("\n  --intercept {:8} if {condition}", way.word());
        }
    }
    advice + "\n  --forwarder PATH     if a script starts a program of another word size"
}
