//! This process's line to its proxy, and the time limit on every read and write.
//!
//! A file that does not answer in time is **stuck**. Until its answer comes, every further use of it
//! fails at once. If the proxy cannot be started, or is killed, the files are used directly: a
//! restore must not depend on it.

use super::proxy::{self, Answer, Order, Task};
use crate::process::{in_own_group, own_binary};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, kill_process};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The slowest sensors take about a second.
const READ_PATIENCE: Duration = Duration::from_secs(2);
/// One hung driver blocks many files, so once something is overdue the others get less time.
const SHORT_READ_PATIENCE: Duration = Duration::from_millis(500);
/// Bringing a CPU online is the slowest write.
const WRITE_PATIENCE: Duration = Duration::from_secs(5);
const START_PATIENCE: Duration = Duration::from_secs(20);
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

static SHARED: Mutex<Shared> = Mutex::new(Shared {
    leases: 0,
    state: LinkState::NotStarted,
});

struct Shared {
    leases: usize,
    state: LinkState,
}

enum LinkState {
    /// The proxy is started for the first file that exists. Many machines have none.
    NotStarted,
    Running(Box<Link>),
    Lost,
}

/// While one of these lives, reads and writes go through the proxy.
#[derive(Debug)]
pub(super) struct Lease(());

impl Lease {
    pub(super) fn take() -> Self {
        shared().leases += 1;
        Self(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut shared = shared();
        shared.leases -= 1;
        if shared.leases == 0
            && let LinkState::Running(link) =
                std::mem::replace(&mut shared.state, LinkState::NotStarted)
        {
            link.close();
        }
    }
}

impl Shared {
    fn start_if(&mut self, is_needed: impl FnOnce() -> bool) {
        if matches!(self.state, LinkState::NotStarted) && self.leases > 0 && is_needed() {
            self.state = match Link::start() {
                Ok(link) => LinkState::Running(Box::new(link)),
                Err(_) => LinkState::Lost,
            };
        }
    }
}

/// Lets the proxy load while this process does other things, if `file` shows that it will be needed.
pub(super) fn start_early_for(file: &Path) {
    shared().start_if(|| file.exists());
}

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `task`. `None` if it takes too long, or if one of its files is stuck.
pub(super) fn perform(task: Task) -> Option<Answer> {
    let mut shared = shared();
    let is_needed = || files_of(&task).iter().any(|file| file.exists());
    shared.start_if(is_needed);
    let LinkState::Running(link) = &mut shared.state else {
        return Some(task.perform());
    };

    let order = link.number(task);
    let answer = link.await_start().and_then(|()| link.ask(&order));
    answer.unwrap_or_else(|_| {
        shared.state = LinkState::Lost;
        Some(order.task.perform())
    })
}

/// The files that are stuck at this moment.
pub(crate) fn stuck_files() -> Vec<PathBuf> {
    let LinkState::Running(link) = &mut shared().state else {
        return Vec::new();
    };
    // A proxy that has gone is noticed by the next task.
    let _ = link.take_late_answers();
    link.overdue.values().flatten().cloned().collect()
}

/// A warning for each file that is stuck.
pub(crate) fn stuck_warnings() -> Vec<String> {
    let warning = |file: &PathBuf| {
        format!(
            "{} does not answer; its driver may have hung",
            file.display()
        )
    };
    stuck_files().iter().map(warning).collect()
}

/// The CPU time that the proxy has used so far.
pub(in crate::board) fn proxy_cpu_time() -> Duration {
    match &shared().state {
        LinkState::Running(link) => link.cpu_time,
        _ => Duration::ZERO,
    }
}

fn files_of(task: &Task) -> &[PathBuf] {
    match task {
        Task::Read(files) => files,
        Task::Write(writing) => std::slice::from_ref(&writing.file),
    }
}

/// A running proxy. An I/O error of any method means that it is of no more use.
struct Link {
    orders: PipeWriter,
    answers: BufReader<PipeReader>,
    process: duct::Handle,
    last_id: u64,
    /// The orders that were given up on, by id, each with the file to blame. An order for several
    /// files blames none.
    overdue: BTreeMap<u64, Option<PathBuf>>,
    cpu_time: Duration,
    has_answered: bool,
}

impl Link {
    fn start() -> io::Result<Self> {
        let (its_input, orders) = io::pipe()?;
        let (answers, its_output) = io::pipe()?;
        let command = duct::cmd!(own_binary(), proxy::ENTRY)
            .dir("/")
            .stdin_file(its_input)
            .stdout_file(its_output)
            .stderr_null()
            .unchecked();
        // It must outlive a Ctrl-C, after which there is still a result to record.
        let process = in_own_group(&command).start()?;
        drop(command);

        Ok(Self {
            orders,
            answers: BufReader::new(answers),
            process,
            last_id: 0,
            overdue: BTreeMap::new(),
            cpu_time: Duration::ZERO,
            has_answered: false,
        })
    }

    /// A slow start must not count against the first file.
    fn await_start(&mut self) -> io::Result<()> {
        if !self.has_answered {
            let greeting = self.number(Task::Read(Vec::new()));
            self.exchange(&greeting, START_PATIENCE)?
                .ok_or(io::ErrorKind::TimedOut)?;
            self.has_answered = true;
        }
        Ok(())
    }

    fn number(&mut self, task: Task) -> Order {
        self.last_id += 1;
        Order {
            id: self.last_id,
            task,
        }
    }

    fn ask(&mut self, order: &Order) -> io::Result<Option<Answer>> {
        self.take_late_answers()?;
        let files = files_of(&order.task);
        if files.iter().any(|file| self.is_stuck(file)) {
            return Ok(None);
        }

        let patience = match order.task {
            Task::Write(_) => WRITE_PATIENCE,
            Task::Read(_) if self.overdue.is_empty() => READ_PATIENCE,
            Task::Read(_) => SHORT_READ_PATIENCE,
        };
        let answer = self.exchange(order, patience)?;
        if answer.is_none() {
            let blamed = match files {
                [only] => Some(only.clone()),
                _ => None,
            };
            self.overdue.insert(order.id, blamed);
            self.tell_of_overdue()?;
        }
        Ok(answer)
    }

    fn tell_of_overdue(&self) -> io::Result<()> {
        let pids = self.process.pids();
        let pid = pids
            .first()
            .and_then(|pid| Pid::from_raw(pid.cast_signed()));
        Ok(kill_process(pid.ok_or(Errno::SRCH)?, proxy::OVERDUE)?)
    }

    fn is_stuck(&self, file: &Path) -> bool {
        self.overdue.values().flatten().any(|stuck| stuck == file)
    }

    fn exchange(&mut self, order: &Order, patience: Duration) -> io::Result<Option<Answer>> {
        let line = serde_json::to_string(order)? + "\n";
        self.orders.write_all(line.as_bytes())?;
        while let Some(answer) = self.receive(patience)? {
            if answer.id == order.id {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    fn take_late_answers(&mut self) -> io::Result<()> {
        while !self.overdue.is_empty() && self.receive(Duration::ZERO)?.is_some() {}
        Ok(())
    }

    /// The next answer to any order, if one comes within `patience`.
    fn receive(&mut self, patience: Duration) -> io::Result<Option<Answer>> {
        if self.answers.buffer().is_empty() && !is_readable(self.answers.get_ref(), patience)? {
            return Ok(None);
        }
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let answer: Answer = serde_json::from_str(&line)?;

        self.overdue.remove(&answer.id);
        self.cpu_time = answer.cpu_time;
        Ok(Some(answer))
    }

    /// Ends the proxy. It is not waited for if one of its threads may be stuck.
    fn close(self) {
        drop(self.orders);
        if self.overdue.is_empty() {
            // The end of its output is the quickest sign that it is leaving.
            if is_readable(self.answers.get_ref(), EXIT_PATIENCE).unwrap_or_default() {
                let _ = self.process.wait();
            }
        }
    }
}

fn is_readable(pipe: &PipeReader, patience: Duration) -> io::Result<bool> {
    let timeout = patience.try_into().map_err(io::Error::other)?;
    loop {
        match poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&timeout)) {
            Err(Errno::INTR) => {}
            ready => return Ok(ready? > 0),
        }
    }
}
