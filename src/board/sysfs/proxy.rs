//! The helper process that reads and writes the kernel's files for armbench or the guardian.
//!
//! A driver that has hung can keep its reader in the kernel, where not even `kill -9` ends it. A
//! process with such a thread cannot exit, and keeps its locks. The proxy holds no lock, and nobody
//! waits for it.

use super::access::{self, Writing};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{process, thread};

/// The first argument that makes armbench a proxy.
pub(super) const ENTRY: &str = "sysfs-proxy";

/// How many threads are free to take the next order.
static FREE_THREADS: AtomicUsize = AtomicUsize::new(1);

/// One line of the proxy's input.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub id: u64,
    pub task: Task,
}

/// What the proxy is to do.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Task {
    Read(Vec<PathBuf>),
    Write(Writing),
}

/// One line of the proxy's output. A task that blocks is overtaken by later ones.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: u64,
    /// For each file that was to be read.
    pub texts: Vec<Option<String>>,
    /// Why the write failed.
    pub error: Option<String>,
    /// What the proxy has used since it started.
    pub cpu_time: Duration,
}

impl Task {
    pub(super) fn perform(&self) -> Answer {
        match self {
            Self::Read(files) => Answer {
                texts: files.iter().map(|file| access::read(file)).collect(),
                ..Answer::default()
            },
            Self::Write(writing) => Answer {
                error: writing.perform().err().map(|cause| cause.to_string()),
                ..Answer::default()
            },
        }
    }
}

/// Answers orders until the input ends, and then exits whatever its other threads are doing.
pub(crate) fn serve() -> ! {
    loop {
        let Some(order) = next_order() else {
            process::exit(0);
        };
        // This thread may never come back from the task, so another must be free.
        let was_the_last = FREE_THREADS.fetch_sub(1, Ordering::SeqCst) == 1;
        if was_the_last && thread::Builder::new().spawn(|| serve()).is_ok() {
            FREE_THREADS.fetch_add(1, Ordering::SeqCst);
        }

        let mut answer = order.task.perform();
        answer.id = order.id;
        answer.cpu_time = clock_gettime(ClockId::ProcessCPUTime)
            .try_into()
            .unwrap_or_default();
        FREE_THREADS.fetch_add(1, Ordering::SeqCst);

        let line = serde_json::to_string(&answer).unwrap_or_default() + "\n";
        // If the asker has gone, that shows as the end of the input.
        let _ = io::stdout().write_all(line.as_bytes());
    }
}

fn next_order() -> Option<Order> {
    let mut line = String::new();
    io::stdin().read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}
