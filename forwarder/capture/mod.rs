//! Writes dispatches as workbench scripts, with their sources, inputs and expected outputs.
//!
//! Unlike profiling, this waits for the device and lets one thread dispatch at a time.
//! Every error here is a sentence for the user.

mod blobs;
mod kernel_name;
mod memory;
mod recording;
mod script;
mod source;
mod syntax;

pub(crate) use syntax::NdRange;

use crate::api::{CL_KERNEL_FUNCTION_NAME, cl_command_queue, cl_kernel};
use crate::info::Object;
use crate::settings::{CaptureRequest, SETTINGS, Selection};
use crate::wire::{Key, note};
use crate::{real, state};
use blobs::Blobs;
use recording::{MemoryUse, Recording};
use script::{Saved, Script};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::UNIX_EPOCH;

thread_local! {
    /// A dispatch that this thread makes during a capture must not wait for that capture's lock.
    static IS_CAPTURING: Cell<bool> = const { Cell::new(false) };
}

/// A dispatch of a selected kernel, from just before it is enqueued until just after.
pub(crate) struct Capture {
    progress: MutexGuard<'static, Progress>,
    kernel_name: String,
    /// `None` for a dispatch that is only counted.
    recording: Option<Result<Recording, String>>,
}

/// What this process has captured so far.
struct Progress {
    request: &'static CaptureRequest,
    /// By a kernel's name: how many of its dispatches the driver has taken.
    dispatches: BTreeMap<String, u64>,
    blobs: Blobs,
    /// When all dispatches are captured: their one script, between two of them.
    ongoing_script: Option<Script>,
    has_failed: bool,
    /// In microseconds. It tells this program from one that it replaced, or that had its pid before.
    start: u128,
}

/// What armbench is told of a dispatch that was captured.
struct Report {
    script_file: String,
    saved: Saved,
    memory: MemoryUse,
}

impl Capture {
    /// Call this before a dispatch. If it is to be captured, this saves its inputs.
    /// The box spares every other dispatch from moving a large value about.
    #[inline]
    pub(crate) fn begin(
        queue: Object<cl_command_queue>,
        kernel: Object<cl_kernel>,
    ) -> Option<Box<Self>> {
        let request = SETTINGS.capture.as_ref()?;
        Self::begin_if_selected(request, queue, kernel).map(Box::new)
    }

    #[cold]
    fn begin_if_selected(
        request: &'static CaptureRequest,
        queue: Object<cl_command_queue>,
        kernel: Object<cl_kernel>,
    ) -> Option<Self> {
        if IS_CAPTURING.get() {
            return None;
        }
        let kernel_name =
            String::from_utf8_lossy(&kernel.text(CL_KERNEL_FUNCTION_NAME)).into_owned();
        if !kernel_name::is_selected(&kernel_name, &request.selection) {
            return None;
        }

        let mut progress = Progress::lock(request);
        IS_CAPTURING.set(true);
        let recording = progress
            .wants_next_dispatch_of(&kernel_name)
            .then(|| progress.record_inputs(queue, kernel, &kernel_name));
        Some(Self {
            progress,
            kernel_name,
            recording,
        })
    }

    /// Call this if the driver took the dispatch. It saves the outputs and the script.
    #[cold]
    pub(crate) fn finish(mut self, range: &NdRange) {
        let progress = &mut *self.progress;
        let dispatches = progress.dispatches.entry(self.kernel_name.clone());
        *dispatches.or_default() += 1;
        let Some(recording) = self.recording.take() else {
            return;
        };

        let report = recording
            .and_then(|recording| progress.record_outputs(recording, range, &self.kernel_name));
        progress.has_failed |= report.is_err();
        log(&self.kernel_name, &report);
    }

    /// Call this if the driver refused the dispatch, which then does not count.
    #[cold]
    pub(crate) fn abandon(mut self) {
        // Only the script of a recording that has not failed is carried on.
        self.progress.ongoing_script = None;
        if let Some(Ok(recording)) = self.recording.take() {
            self.progress.keep_if_ongoing(recording.script);
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        IS_CAPTURING.set(false);
    }
}

impl Progress {
    fn lock(request: &'static CaptureRequest) -> MutexGuard<'static, Self> {
        static PROGRESS: OnceLock<Mutex<Progress>> = OnceLock::new();
        let progress = PROGRESS.get_or_init(|| {
            Mutex::new(Self {
                request,
                dispatches: BTreeMap::new(),
                blobs: Blobs::new(request),
                ongoing_script: None,
                has_failed: false,
                start: UNIX_EPOCH.elapsed().unwrap_or_default().as_micros(),
            })
        });
        progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wants_next_dispatch_of(&self, kernel_name: &str) -> bool {
        match self.request.selection {
            // A script with a dispatch missing from its middle would not replay.
            Selection::All => !self.has_failed,
            Selection::Kernels { number, .. } => {
                let earlier = self.dispatches.get(kernel_name).unwrap_or(&0);
                earlier + 1 == number
            }
        }
    }

    fn record_inputs(
        &mut self,
        queue: Object<cl_command_queue>,
        kernel: Object<cl_kernel>,
        kernel_name: &str,
    ) -> Result<Recording, String> {
        finish_all_queues()?;
        let script = self.ongoing_script.take();
        let script = script.unwrap_or_else(|| Script::for_device_of(queue));
        Recording::start(script, queue, kernel, kernel_name, &mut self.blobs)
    }

    fn record_outputs(
        &mut self,
        mut recording: Recording,
        range: &NdRange,
        kernel_name: &str,
    ) -> Result<Report, String> {
        let selection = &self.request.selection;
        let memory = recording.finish(range, selection, &mut self.blobs)?;

        let mut script = recording.script;
        let script_file = match selection {
            Selection::All => format!("process-{}-{}.cltb", std::process::id(), self.start),
            Selection::Kernels { .. } => kernel_name::script_file(kernel_name),
        };
        let saved = script.save(&self.request.folder.join(&script_file), selection)?;
        self.keep_if_ongoing(script);
        Ok(Report {
            script_file,
            saved,
            memory,
        })
    }

    fn keep_if_ongoing(&mut self, script: Script) {
        if self.request.selection == Selection::All {
            self.ongoing_script = Some(script);
        }
    }
}

/// Waits for every queue, since a kernel's inputs may still be on their way in any of them.
fn finish_all_queues() -> Result<(), String> {
    let state = state::lock();
    if !state.inventory.open_user_events.is_empty() {
        return Err(
            "a user event was pending, so waiting for its inputs could have hung the program"
                .into(),
        );
    }
    let queues = state.inventory.queues.clone();
    drop(state);

    for queue in queues {
        // SAFETY: the inventory's queues are retained, and never released.
        unsafe { real::clFinish(queue) };
    }
    Ok(())
}

fn log(kernel_name: &str, report: &Result<Report, String>) {
    state::lock().log_record(note::CAPTURE, |record| {
        record.bytes(Key::Name, kernel_name);
        match report {
            Ok(report) => {
                record.bytes(Key::Script, &report.script_file);
                record.number(Key::Written, report.saved.is_written);
                for name in &report.saved.defined_names {
                    record.bytes(Key::Defines, name);
                }
                for file in &report.memory.input_files {
                    record.bytes(Key::Input, file);
                }
                record.size(Key::Outputs, report.memory.outputs);
            }
            Err(problem) => record.bytes(Key::Problem, problem),
        }
    });
}
