//! Keeps the workbench in a process of its own, since a kernel that strays can crash a driver.
//!
//! After a crash, a new process runs the earlier lines again. If what crashed was an attempt that
//! can be left out, such as one candidate of a search, the last line is then tried without it.

mod protocol;
mod worker;

pub(crate) use worker::serve;

use super::{Flow, Notice, WorkbenchOptions};
use crate::parse::WorkbenchFinding;
use crate::process;
use crate::support::error::{At, Error, Result};
use protocol::{Answer, Message, Request};
use std::collections::VecDeque;
use std::io::BufReader;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};

/// The helper's name on the command line.
const HELPER: &str = "opencl-workbench";
/// How many attempts may crash the driver before the command gives up.
const MAX_CRASHED_ATTEMPTS: usize = 50;

/// A workbench that outlives its driver's crashes.
pub(crate) struct IsolatedWorkbench<'a> {
    options: WorkbenchOptions,
    output: &'a dyn Fn(&str),
    worker: Option<Worker>,
    /// The lines that have succeeded, from which a new worker makes the objects again.
    history: Vec<String>,
    pub findings: Vec<WorkbenchFinding>,
}

/// The process that has the driver.
struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
}

/// What a worker has said so far about one request.
#[derive(Default)]
struct Progress {
    said: Vec<String>,
    /// The last kernel that was started, and its line.
    dispatch: Option<(String, String)>,
    attempt: Option<String>,
}

impl<'a> IsolatedWorkbench<'a> {
    /// `output` is given each text that the workbench prints.
    pub(crate) fn new(options: WorkbenchOptions, output: &'a dyn Fn(&str)) -> Self {
        Self {
            options,
            output,
            worker: None,
            history: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// Runs one line. An error shows it as line `number` of `source`.
    pub(crate) fn run_line(&mut self, text: &str, source: &str, number: usize) -> Result<Flow> {
        let request = Request::Line {
            text: text.into(),
            source: source.into(),
            number,
        };
        let flow = self.ask(&request)?.outcome?;
        self.history.push(text.into());
        Ok(flow)
    }

    /// It stops at the first error.
    pub(crate) fn run_script(&mut self, path: &Path) -> Result<()> {
        self.ask(&Request::Script(path.into()))?.outcome?;
        Ok(())
    }

    /// The commands, the constructors and the names of the objects.
    pub(crate) fn completions(&mut self) -> Vec<String> {
        let answer = self.ask(&Request::Completions);
        answer.map(|answer| answer.completions).unwrap_or_default()
    }

    fn ask(&mut self, request: &Request) -> Result<Answer> {
        let mut said_before = VecDeque::new();
        loop {
            let mut worker = self.take_worker()?;
            let mut progress = Progress::default();
            let answer = worker.ask(request, |notice| {
                if let Some(text) = progress.note(notice)
                    && said_before.pop_front().as_deref() != Some(text)
                {
                    (self.output)(text);
                }
            });

            let error = match answer {
                Some(mut answer) if !answer.is_device_lost => {
                    self.findings.append(&mut answer.findings);
                    self.worker = Some(worker);
                    return Ok(answer);
                }
                Some(Answer {
                    outcome: Err(failure),
                    ..
                }) => failure.into(),
                _ => worker.explain_death(&progress, !self.history.is_empty()),
            };
            match progress.attempt {
                Some(attempt) if self.options.crashed.len() < MAX_CRASHED_ATTEMPTS => {
                    self.options.crashed.push(attempt);
                }
                _ => return Err(error),
            }
            said_before = progress.said.into();
        }
    }

    /// The one that is running, or else a new one that has caught up.
    fn take_worker(&mut self) -> Result<Worker> {
        if let Some(worker) = self.worker.take() {
            return Ok(worker);
        }
        let mut worker = Worker::start(&self.options)?;
        let mut replays = self
            .history
            .iter()
            .map(|line| Request::Replay(line.clone()));
        if replays.any(|replay| {
            worker
                .ask(&replay, |_| {})
                .is_none_or(|answer| answer.outcome.is_err())
        }) {
            (self.output)("note: the earlier lines do not run again, so their objects are gone");
            self.history.clear();
            return Worker::start(&self.options);
        }
        Ok(worker)
    }
}

impl Progress {
    /// Returns the notice's text, if it has one.
    fn note(&mut self, notice: Notice) -> Option<&str> {
        match notice {
            Notice::Text(text) => {
                self.said.push(text);
                return self.said.last().map(String::as_str);
            }
            Notice::Dispatching { kernel, place } => self.dispatch = Some((kernel, place)),
            Notice::Attempt(attempt) => self.attempt = attempt,
        }
        None
    }
}

impl Worker {
    fn start(options: &WorkbenchOptions) -> Result<Self> {
        let start = || {
            let (ours, theirs) = UnixStream::pair()?;
            let child = Command::new(process::own_binary())
                .arg(HELPER)
                .stdin(OwnedFd::from(theirs))
                .spawn()?;
            protocol::send(&ours, &Request::Open(options.clone()))?;
            let socket = BufReader::new(ours);
            Ok::<_, std::io::Error>(Self { child, socket })
        };
        start().at("start", "the workbench's process")
    }

    /// `None` if the process died first.
    fn ask(&mut self, request: &Request, mut on_notice: impl FnMut(Notice)) -> Option<Answer> {
        protocol::send(self.socket.get_ref(), request).ok()?;
        loop {
            match protocol::receive(&mut self.socket)? {
                Message::Notice(notice) => on_notice(notice),
                Message::Done(answer) => return Some(answer),
            }
        }
    }

    fn explain_death(&mut self, progress: &Progress, has_objects: bool) -> Error {
        let _ = self.child.kill();
        let ending = self
            .child
            .wait()
            .map(|status| status.to_string())
            .unwrap_or_default();
        let mut help = String::from("a kernel that reads or writes outside its memory does that");
        if has_objects {
            help += ". The earlier lines run again, so their objects are still there";
        }
        let message = match &progress.dispatch {
            Some((kernel, place)) => {
                format!("{place}: the OpenCL driver crashed after {kernel} was started ({ending})")
            }
            None => format!("the OpenCL driver crashed ({ending})"),
        };
        Error::failed(message).help(help)
    }
}

impl Drop for Worker {
    /// It is let end by itself, since a profiler in it writes its log then.
    fn drop(&mut self) {
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.child.wait();
    }
}
