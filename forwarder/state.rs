//! All that the forwarder remembers, behind one lock.

use crate::api::{Object, Status, W};
use crate::backlog::Backlog;
use crate::log::Log;
use crate::settings::SETTINGS;
use crate::system;
use crate::wire::{Key, Record};
use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(crate) struct State {
    /// Unset until the first record.
    log: Option<Option<Log>>,
    record: Record,
    pub backlog: Backlog,
    pub queues: BTreeMap<W, Queue>,
    /// The kernels that the log has named, each with the index of its local size.
    pub kernels: BTreeMap<W, Option<usize>>,
    pub devices: Vec<W>,
    pub known: crate::capture::Known,
}

pub(crate) struct Queue {
    pub is_in_order: bool,
    /// Whether only the forwarder wants profiling. The program must not notice it then.
    pub is_forced: bool,
    /// The property list that the program gave.
    pub own_properties: Option<Vec<u8>>,
}

/// When a call began and returned, and with what.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    start: u64,
    end: u64,
    pub status: Status,
}

#[inline]
pub(crate) fn timed(call: impl FnOnce() -> Status) -> Span {
    let start = system::now();
    let status = call();
    Span {
        start,
        end: system::now(),
        status,
    }
}

/// For a call that takes the place for its status last.
pub(crate) unsafe fn timed_creation(
    status_ret: W,
    call: impl FnOnce(W) -> Object,
) -> (Object, Span) {
    let mut object = 0;
    let span = timed(|| {
        let mut status: Status = 0;
        object = call(&raw mut status as W);
        status
    });
    crate::query::give(status_ret, span.status);
    (object, span)
}

static STATE: AtomicPtr<Mutex<State>> = AtomicPtr::new(ptr::null_mut());

/// A child gets a log of its own, and must not wait for a lock that a thread of its parent held.
extern "C" fn forget_parent() {
    STATE.store(ptr::null_mut(), Ordering::Release);
}

pub(crate) fn lock() -> MutexGuard<'static, State> {
    // SAFETY: a state is never freed.
    unsafe {
        if STATE.load(Ordering::Acquire).is_null() {
            system::pthread_atfork(0, 0, forget_parent);
            let fresh = Box::into_raw(Box::default());
            let _ =
                STATE.compare_exchange(ptr::null_mut(), fresh, Ordering::AcqRel, Ordering::Acquire);
        }
        (*STATE.load(Ordering::Acquire))
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// `fields` runs under the lock, so it must not call the driver.
    #[inline]
    pub(crate) fn note(&mut self, what: &str, fields: impl FnOnce(&mut Record) -> &mut Record) {
        if let Some(log) = self
            .log
            .get_or_insert_with(|| Log::create(SETTINGS.folder.as_ref()?))
        {
            self.record.0.clear();
            log.append(fields(self.record.bytes(Key::Call, what)).end());
        }
    }

    #[inline]
    pub(crate) fn call(
        &mut self,
        name: &str,
        span: Span,
        fields: impl FnOnce(&mut Record) -> &mut Record,
    ) {
        self.note(name, |record| {
            record
                .status(Key::Errcode, span.status)
                .number(Key::Thread, system::thread().into());
            fields(
                record
                    .number(Key::Start, span.start)
                    .number(Key::End, span.end),
            )
        });
    }
}
