//! Which CPUs a thread, and the programs that it starts, may run on.

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use std::{io, thread};

/// The CPUs that this thread may run on.
pub(crate) fn allowed_cpus() -> Vec<usize> {
    let allowed = sched_getaffinity(None).unwrap_or_default();
    (0..CpuSet::MAX_CPU)
        .filter(|cpu| allowed.is_set(*cpu))
        .collect()
}

/// Those of `cpus` that a program would really get. The kernel drops a CPU that cannot be used
/// without a word, so a spare thread tries them.
pub(crate) fn granted_cpus(cpus: &[usize]) -> Vec<usize> {
    run_on(cpus, allowed_cpus).unwrap_or_default()
}

/// Calls `work` on a new thread that may use only `cpus`. `None` if it may use none of them.
pub(crate) fn run_on<T: Send>(cpus: &[usize], work: impl FnOnce() -> T + Send) -> Option<T> {
    let confined = || {
        confine(cpus).ok()?;
        Some(work())
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, confined).ok()?;
        worker.join().ok()?
    })
}

/// Keeps this thread, and all that it starts, on `cpus`.
fn confine(cpus: &[usize]) -> io::Result<()> {
    Ok(sched_setaffinity(None, &cpu_set(cpus))?)
}

/// Calls `start` with this thread confined to `cpus`, because a child inherits the affinity of the
/// thread that starts it.
pub(super) fn on_cpus<T>(cpus: &[usize], start: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let before = sched_getaffinity(None)?;
    confine(cpus)?;
    let started = start();
    let _ = sched_setaffinity(None, &before);
    started
}

fn cpu_set(cpus: &[usize]) -> CpuSet {
    let mut set = CpuSet::new();
    for &cpu in cpus {
        if cpu < CpuSet::MAX_CPU {
            set.set(cpu);
        }
    }
    set
}
