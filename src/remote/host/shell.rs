//! Runs scripts on a target, and copies files to it.

use super::Target;
use super::channel::{self, Channel, Received};
use super::transport::{self, PERSIST_SECONDS, Prompts, Transport};
use crate::process::signals;
use crate::remote::complaint::Complaint;
use crate::support::error::{At, Error, Result};
use crate::support::limits;
use crate::support::text::{self, quote};
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A transfer that is slower than this counts as stuck.
const SLOWEST_BYTES_PER_SECOND: u64 = 20_000;

/// A script that may prompt is given this many times as long, so that the user can answer.
const PROMPT_TIMEOUT_FACTOR: u32 = 10;

/// The longest wait for a command that only closes or reopens the connection.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(10);

/// How many lines of a script's output are kept.
const MAX_LINES: usize = 10_000;

const FULL_DISK_ADVICE: &str =
    "free some space there, or name a folder on a larger disk with `target add --dir`";

/// The shell of one target. Its connection is closed when this is dropped.
pub(super) struct Shell {
    transport: Box<dyn Transport>,
    target_name: String,
    pub link_timeout: Duration,
    last_use: Mutex<Instant>,
}

impl Shell {
    pub(super) fn new(target: &Target) -> Result<Self> {
        Ok(Self {
            transport: transport::for_address(&target.url)?,
            target_name: target.name.clone(),
            link_timeout: target.link_timeout(),
            last_use: Mutex::new(Instant::now()),
        })
    }

    /// Runs `script` to its end. Returns its lines if it succeeds.
    pub(super) fn run(&self, script: &str, prompts: Prompts) -> Result<Vec<String>> {
        self.finish(self.start_with(script, Stdio::null(), prompts)?)
    }

    pub(super) fn start(&self, script: &str) -> Result<Channel> {
        self.start_with(script, Stdio::null(), Prompts::Forbidden)
    }

    fn start_with(&self, script: &str, stdin: Stdio, prompts: Prompts) -> Result<Channel> {
        *self.last_use() = Instant::now();
        let timeout = match prompts {
            Prompts::Allowed => self.link_timeout * PROMPT_TIMEOUT_FACTOR,
            Prompts::Forbidden => self.link_timeout,
        };
        let script = channel::reporting_its_exit(script);
        let command = self.transport.shell(&script, prompts);
        Channel::open(command, stdin, prompts, timeout)
    }

    /// Waits for the end of a script that has been started. Returns its lines if it succeeds.
    pub(super) fn finish(&self, mut script: Channel) -> Result<Vec<String>> {
        let mut lines: Vec<String> = Vec::new();
        loop {
            match script.receive() {
                Received::Line(line) if lines.len() < MAX_LINES => {
                    lines.push(text::head(&line, limits::TEXT_BYTES).into());
                }
                Received::Line(_) | Received::Nothing => signals::check()?,
                Received::Exit(0) => return Ok(lines),
                Received::Exit(code) => {
                    let error = match lines.pop() {
                        Some(last_line) => Complaint::read(last_line).into_error(),
                        None => Error::board(format!("a command exited with {code}")),
                    };
                    return Err(self.blame(error));
                }
                Received::Closed(complaint) => {
                    signals::check()?;
                    return Err(self.unreachable(&complaint));
                }
            }
        }
    }

    /// Copies a file to `to`, whose folder is made, and then starts `script`.
    pub(super) fn upload_and_start(&self, from: &Path, to: &str, script: &str) -> Result<Channel> {
        let file = File::open(from).at("read", from)?;
        let bytes = file.metadata().map_or(0, |file| file.len());
        let timeout = self.link_timeout + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND);

        if let Some(push) = self.transport.push(from, to) {
            self.push(push, to, timeout)?;
            return self.start(script);
        }

        let script = format!("{}; {script}", script_to_save_stdin(to));
        let mut channel = self.start_with(&script, file.into(), Prompts::Forbidden)?;
        channel.timeout = timeout;
        Ok(channel)
    }

    /// Runs the transport's own command for copying. A copy that failed is removed.
    fn push(&self, command: Command, to: &str, timeout: Duration) -> Result<()> {
        let mut channel = Channel::open(command, Stdio::null(), Prompts::Forbidden, timeout)?;
        if let Err(complaint) = channel.wait_for_command()? {
            let _ = self.run(&format!("rm -f {}", quote(to)), Prompts::Forbidden);
            return Err(self.blame(complaint.into_error()));
        }
        Ok(())
    }

    /// Opens the shared connection again if it may have closed, as during a long build.
    /// That may need a password, which the scripts of a job are not allowed to ask for.
    pub(super) fn reopen_if_idle(&self) -> Result<()> {
        let idle = self.last_use().elapsed();
        if idle.as_secs() > PERSIST_SECONDS * 3 / 4 {
            self.run("true", Prompts::Allowed)?;
        }
        Ok(())
    }

    fn last_use(&self) -> MutexGuard<'_, Instant> {
        self.last_use.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the next script use a new connection. Returns `false` if the transport has no
    /// connection to renew, as for a device on USB.
    pub(super) fn reconnect(&self) -> bool {
        let Some(command) = self.transport.reconnect() else {
            return false;
        };
        self.run_housekeeping(command);
        true
    }

    /// Runs a command that closes or reopens the connection, and ignores its output and failure.
    fn run_housekeeping(&self, command: Command) {
        let timeout = self.link_timeout.min(HOUSEKEEPING_TIMEOUT);
        if let Ok(mut channel) = Channel::open(command, Stdio::null(), Prompts::Forbidden, timeout)
        {
            while !matches!(channel.receive(), Received::Closed(_)) {}
        }
    }

    fn unreachable(&self, complaint: &Complaint) -> Error {
        let message = format!("cannot reach {}: {complaint}", self.target_name);
        Error::board(message).help(self.transport.advice())
    }

    /// Makes `error` say that it happened on the target.
    pub(super) fn blame(&self, mut error: Error) -> Error {
        if error.is_disk_full {
            return Error::board(self.full_disk(&error.message)).help(FULL_DISK_ADVICE);
        }
        error.message = format!("on {}: {}", self.target_name, error.message);
        error
    }

    /// For a run that was fetched, but had failed because the target's disk was full.
    pub(super) fn full_disk_warning(&self, cause: &str) -> String {
        format!("{}; {FULL_DISK_ADVICE}", self.full_disk(cause))
    }

    /// Says that the target's disk is full. `cause`, from the system, does not say whose it is.
    fn full_disk(&self, cause: &str) -> String {
        format!("the disk of {} is full: {cause}", self.target_name)
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        if let Some(command) = self.transport.close() {
            self.run_housekeeping(command);
        }
    }
}

/// A script that writes its stdin to `path`. If that fails, it removes the file and exits, so that
/// nothing which is appended to the script runs.
fn script_to_save_stdin(path: &str) -> String {
    let folder = quote(path.rsplit_once('/').map_or(".", |(folder, _)| folder));
    let file = quote(path);
    format!("mkdir -p {folder} && cat > {file} || {{ rm -f {file}; exit 1; }}")
}
