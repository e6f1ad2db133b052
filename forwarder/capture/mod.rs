//! Writes dispatches as workbench scripts, with their sources, inputs and expected outputs.
//!
//! Unlike profiling, this waits for the device and lets one thread dispatch at a time.

mod memory;
mod script;
mod source;

use crate::api::{U, W};
use crate::settings::SETTINGS;
use crate::wire::{CAPTURE, Key};
use crate::{query, real, state};
use script::{Blobs, Script};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Request {
    pub folder: PathBuf,
    /// `None` for every dispatch. Else a pattern for names, and which of each kernel's dispatches, from 1.
    pub kernels: Option<(String, u64)>,
    pub limit: u64,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Argument {
    Bytes(Vec<u8>),
    /// A size with no value: local memory, or a null pointer.
    Empty(usize),
    Shared(W),
}

/// What the hooks note for a capture that may come.
#[derive(Default, Clone)]
pub(crate) struct Kernel {
    pub arguments: BTreeMap<U, Argument>,
    pub hints: BTreeMap<U, Vec<u8>>,
    birth: u64,
}

#[derive(Default)]
pub(crate) struct Known {
    pub kernels: BTreeMap<W, Kernel>,
    /// Handles are reused, so each object has the number of its birth.
    pub memory: BTreeMap<W, u64>,
    pub samplers: BTreeSet<W>,
    /// Shared virtual memory, by its address: its size and birth.
    pub shared: BTreeMap<W, (W, u64)>,
    /// Each is retained, so that it can be finished.
    pub queues: Vec<W>,
    pub open_user_events: BTreeSet<W>,
    births: u64,
}

impl Known {
    pub(crate) fn birth(&mut self) -> u64 {
        self.births += 1;
        self.births
    }

    pub(crate) fn add_kernel(&mut self, kernel: W, like: Option<W>) {
        let model = like
            .and_then(|original| self.kernels.get(&original))
            .cloned()
            .unwrap_or_default();
        let birth = self.birth();
        self.kernels.insert(kernel, Kernel { birth, ..model });
    }
}

/// `change` runs under the lock, and only if something is to be captured.
#[inline]
pub(crate) fn note(change: impl FnOnce(&mut Known)) {
    if SETTINGS.capture.is_some() {
        change(&mut state::lock().known);
    }
}

#[derive(Default)]
struct Progress {
    dispatches: BTreeMap<String, u64>,
    blobs: Blobs,
    /// The one script of a capture of everything.
    whole: Option<Script>,
    has_failed: bool,
}

thread_local!(static IS_CAPTURING: Cell<bool> = const { Cell::new(false) });

/// A dispatch between its inputs and its outputs.
pub(crate) struct Shot {
    progress: MutexGuard<'static, Option<Progress>>,
    queue: W,
    name: String,
    /// `None` for a dispatch that is only counted.
    script: Option<Result<Script, String>>,
}

/// `*` stands for any text. Without one, a name need only contain the pattern.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, more)) = pattern.split_once('*') else {
        return name.contains(pattern);
    };
    let (middle, last) = more.rsplit_once('*').unwrap_or(("", more));
    let between = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    between
        .and_then(|rest| {
            middle.split('*').try_fold(rest, |rest, part| {
                Some(&rest[rest.find(part)? + part.len()..])
            })
        })
        .is_some()
}

/// A kernel from a binary may have any name, and `replay` is the script that armbench makes of the others.
fn script_name(kernel: &str) -> String {
    let is_plain = kernel.len() <= 200
        && kernel
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && kernel != "replay" {
        format!("{kernel}.cltb")
    } else {
        script::hashed_name(kernel.as_bytes(), "kernel", "cltb")
    }
}

#[inline]
pub(crate) unsafe fn before(queue: W, kernel: W) -> Option<Shot> {
    static PROGRESS: Mutex<Option<Progress>> = Mutex::new(None);
    let request = SETTINGS.capture.as_ref().filter(|_| !IS_CAPTURING.get())?;
    let name =
        String::from_utf8_lossy(&query::text(real::clGetKernelInfo, kernel, 0x1190)).into_owned();
    if name.is_empty()
        || request
            .kernels
            .as_ref()
            .is_some_and(|(pattern, _)| !matches(pattern, &name))
    {
        return None;
    }
    let mut guard = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
    IS_CAPTURING.set(true);
    let progress = guard.get_or_insert_default();
    let number = progress.dispatches.get(&name).map_or(1, |count| count + 1);
    let is_wanted = request
        .kernels
        .as_ref()
        .map_or(!progress.has_failed, |(_, wanted)| number == *wanted);
    let script = is_wanted.then(|| {
        let (queues, is_gated) = {
            let known = &state::lock().known;
            (known.queues.clone(), !known.open_user_events.is_empty())
        };
        if is_gated {
            return Err(
                "a user event was pending, so waiting for its inputs could have hung the program"
                    .into(),
            );
        }
        queues.iter().for_each(|queue| _ = real::clFinish(*queue));
        let mut script = progress.whole.take().unwrap_or_else(|| Script::new(queue));
        script
            .add_inputs(queue, kernel, &name, &mut progress.blobs)
            .map(|()| script)
    });
    Some(Shot {
        progress: guard,
        queue,
        name,
        script,
    })
}

impl Shot {
    /// `sizes` are the global, the local and the offset; `None` if the driver refused the dispatch.
    pub(crate) unsafe fn after(mut self, sizes: Option<[&[usize]; 3]>) {
        let (Some(request), Some(progress)) = (&SETTINGS.capture, self.progress.as_mut()) else {
            return;
        };
        let Some(sizes) = sizes else {
            progress.whole = self
                .script
                .take()
                .and_then(Result::ok)
                .filter(|_| request.kernels.is_none());
            return;
        };
        *progress.dispatches.entry(self.name.clone()).or_default() += 1;
        let file = match request.kernels {
            Some(_) => script_name(&self.name),
            None => format!("process-{}.cltb", std::process::id()),
        };
        let written = self.script.take().map(|script| {
            let mut script = script?;
            script.add_dispatch(self.queue, sizes, &mut progress.blobs)?;
            script.save(&request.folder.join(&file), request.kernels.is_none())?;
            progress.whole = Some(script).filter(|_| request.kernels.is_none());
            Ok::<_, String>(())
        });
        progress.has_failed |= matches!(written, Some(Err(_)));
        match written {
            Some(Ok(())) => state::lock().note(CAPTURE, |record| {
                record
                    .bytes(Key::Name, &self.name)
                    .bytes(Key::Source, &file)
            }),
            Some(Err(problem)) => state::lock().note(CAPTURE, |record| {
                record
                    .bytes(Key::Name, &self.name)
                    .bytes(Key::Problem, problem)
            }),
            None => {}
        }
    }
}

impl Drop for Shot {
    fn drop(&mut self) {
        IS_CAPTURING.set(false);
    }
}
