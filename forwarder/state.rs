//! All that the forwarder remembers, behind one lock.

use crate::api::{cl_command_queue, cl_device_id, cl_kernel};
use crate::backlog::{Backlog, PendingCommand};
use crate::inventory::Inventory;
use crate::log::Log;
use crate::settings::SETTINGS;
use crate::span::Span;
use crate::system;
use crate::wire::{Key, RecordWriter};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Null before its first use, and again in the child of a fork.
static STATE: AtomicPtr<Mutex<State>> = AtomicPtr::new(ptr::null_mut());

/// This process's log, and what is known of its OpenCL objects.
#[derive(Default)]
pub(crate) struct State {
    /// `None` before the first record, and if there can be no log.
    log: Option<Log>,
    has_tried_log: bool,
    record: RecordWriter,
    pub backlog: Backlog,
    pub queues: BTreeMap<cl_command_queue, Queue>,
    /// The kernels that the log has named, each with the index of the local size that overrides its
    /// own.
    pub named_kernels: BTreeMap<cl_kernel, Option<usize>>,
    /// The devices that the log has described.
    pub described_devices: Vec<cl_device_id>,
    pub inventory: Inventory,
}

/// How a command queue was made.
#[derive(Clone)]
pub(crate) struct Queue {
    pub is_in_order: bool,
    /// Whether only the forwarder wants profiling. The program must not notice it then.
    pub hides_profiling: bool,
    /// The bytes of the property list that the program gave, if its function takes one.
    pub own_properties: Option<Vec<u8>>,
}

/// Locks this process's state, which is made on first use.
/// Never call the driver while holding it: it may call the program, which may call us.
#[inline]
pub(crate) fn lock() -> MutexGuard<'static, State> {
    if STATE.load(Ordering::Acquire).is_null() {
        create_state();
    }
    // SAFETY: the pointer is set, only a fork's child clears it, and a state is never freed.
    let state = unsafe { &*STATE.load(Ordering::Acquire) };
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cold]
fn create_state() {
    // SAFETY: the handler only stores to an atomic, and this library is never unloaded.
    unsafe { system::pthread_atfork(None, None, Some(forget_parent)) };
    let fresh = Box::into_raw(Box::default());
    // If another thread was first, its state is the one that is used.
    let _ = STATE.compare_exchange(ptr::null_mut(), fresh, Ordering::AcqRel, Ordering::Acquire);
}

/// Runs in the child of a fork, and makes it start a new state. The child needs a log of its own,
/// and must not wait for a lock that a thread of its parent held.
extern "C" fn forget_parent() {
    STATE.store(ptr::null_mut(), Ordering::Release);
}

/// Runs `update` under the lock, but only if something is to be captured.
#[inline]
pub(crate) fn update_inventory(update: impl FnOnce(&mut Inventory)) {
    if SETTINGS.capture.is_some() {
        update(&mut lock().inventory);
    }
}

/// Logs a call that is of interest only when armbench asks for details.
pub(crate) fn log_detail(function: &str, span: Span, fields: impl FnOnce(&mut RecordWriter)) {
    if SETTINGS.details {
        lock().log_call(function, span, fields);
    }
}

impl State {
    /// Logs a call to `function`. `fields` runs under the lock, so it must not call the driver.
    #[inline]
    pub(crate) fn log_call(
        &mut self,
        function: &str,
        span: Span,
        fields: impl FnOnce(&mut RecordWriter),
    ) {
        self.log_record(function, |record| {
            record.status(Key::Errcode, span.status);
            record.number(Key::Thread, thread_number());
            record.number(Key::Start, span.start);
            record.number(Key::End, span.end);
            fields(record);
        });
    }

    /// Logs any record. `fields` runs under the lock, so it must not call the driver.
    #[inline]
    pub(crate) fn log_record(&mut self, name: &str, fields: impl FnOnce(&mut RecordWriter)) {
        if !self.has_tried_log {
            self.create_log();
        }
        let Some(log) = &mut self.log else {
            return;
        };
        self.record.clear();
        self.record.bytes(Key::Call, name);
        fields(&mut self.record);
        log.append(self.record.end());
    }

    #[cold]
    fn create_log(&mut self) {
        self.has_tried_log = true;
        self.log = SETTINGS.log_folder.as_deref().and_then(Log::create);
    }

    #[inline]
    pub(crate) fn add_pending(&mut self, queue: cl_command_queue, command: PendingCommand) {
        let is_in_order = || self.queues.get(&queue).is_some_and(|made| made.is_in_order);
        self.backlog.push(queue, command, is_in_order);
    }

    /// The queue, if it profiles without the program having asked for that.
    pub(crate) fn queue_hiding_profiling(&self, queue: cl_command_queue) -> Option<&Queue> {
        self.queues.get(&queue).filter(|made| made.hides_profiling)
    }
}

/// Threads are numbered from 1, in the order of their first logged call.
fn thread_number() -> u32 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local!(static NUMBER: Cell<u32> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(THREADS.fetch_add(1, Ordering::Relaxed) + 1);
    }
    NUMBER.get()
}
