//! The helper process that reads and writes the kernel's files for armbench or the guardian.
//!
//! A driver that has hung can keep its reader in the kernel, where not even `kill -9` ends it. A
//! process with such a thread cannot exit, and keeps its locks. The proxy holds no lock, and nobody
//! waits for it.

use super::access::{self, Writing};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{process, thread};

/// The first argument that makes armbench a proxy.
pub(super) const ENTRY: &str = "sysfs-proxy";

/// Tells the proxy that an order is overdue, so that another thread must take the next.
pub(super) const OVERDUE: Signal = Signal::USR1;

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

/// Has orders answered until the input ends, and then exits whatever its other threads are doing.
pub(crate) fn serve() -> ! {
    process::exit(i32::from(oversee().is_err()))
}

/// Starts a thread for the orders, and one more for each that is overdue.
fn oversee() -> io::Result<()> {
    let (mut overdue_news, writer) = io::pipe()?;
    signal_hook::low_level::pipe::register(OVERDUE.as_raw(), writer)?;
    thread::Builder::new().spawn(answer_orders)?;

    let orders = io::stdin();
    loop {
        // With no flags, only the end of the orders wakes this thread.
        let mut watched = [
            PollFd::new(&orders, PollFlags::empty()),
            PollFd::new(&overdue_news, PollFlags::IN),
        ];
        let _ = poll(&mut watched, None);
        let [has_ended, is_overdue] = watched.map(|file| !file.revents().is_empty());
        if has_ended {
            return Ok(());
        }
        if is_overdue {
            overdue_news.read_exact(&mut [0])?;
            thread::Builder::new().spawn(answer_orders)?;
        }
    }
}

fn answer_orders() {
    while let Some(order) = next_order() {
        let mut answer = order.task.perform();
        answer.id = order.id;
        answer.cpu_time = clock_gettime(ClockId::ProcessCPUTime)
            .try_into()
            .unwrap_or_default();

        let line = serde_json::to_string(&answer).unwrap_or_default() + "\n";
        // If the asker has gone, that shows as the end of the input.
        let _ = io::stdout().write_all(line.as_bytes());
    }
    signal_hook::low_level::exit(0);
}

fn next_order() -> Option<Order> {
    let mut line = String::new();
    io::stdin().read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}
