//! Scripts on a target. An old adb loses exit codes and adds carriage returns, so each script ends with a line of its own.

use super::Target;
use super::transport::{self, PERSIST_SECONDS, Transport, Words};
use crate::process::signals;
use crate::support::error::{At, Error, Result};
use crate::support::text::{self, quote};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const END: &str = "@armbench-exit ";
/// Below this many bytes a second, a transfer counts as stuck.
const SLOWEST: u64 = 20_000;

pub(crate) struct Shell {
    transport: Box<dyn Transport>,
    name: String,
    pub patience: Duration,
    last_use: Mutex<Instant>,
}

/// A script that is running.
pub(crate) struct Talk {
    child: Child,
    lines: Receiver<String>,
    stderr: File,
    heard: Instant,
    pub patience: Duration,
    /// The last lines that were nothing we know, such as a shell's complaints.
    noise: VecDeque<String>,
}

pub(crate) enum Heard {
    Line(String),
    Nothing,
    Exit(i32),
    /// The link ended or fell silent, for this reason.
    Cut(String),
}

impl Shell {
    pub(crate) fn new(target: &Target) -> Result<Self> {
        Ok(Self {
            transport: transport::to(&target.url)?,
            name: target.name.clone(),
            patience: target.patience(),
            last_use: Mutex::new(Instant::now()),
        })
    }

    /// One that may not ask is kept from Ctrl-C, since it has to see a job through its stopping.
    fn spawn(&self, words: &Words, stdin: Stdio, may_ask: bool) -> Result<Talk> {
        let stderr = tempfile::tempfile().at("write in", std::env::temp_dir())?;
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().at("write in", std::env::temp_dir())?);
        if !may_ask {
            command.process_group(0);
        }
        let tool = words[0].display();
        let mut child = command.spawn().map_err(|cause| {
            Error::board(format!("cannot start {tool}: {cause}")).help(format!("install {tool}"))
        })?;
        let (mut stdout, (sender, lines)) = (
            child.stdout.take().map(BufReader::new),
            mpsc::sync_channel(64),
        );
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while stdout.as_mut().is_some_and(|stdout| {
                stdout
                    .take(crate::support::limits::MESSAGE_BYTES)
                    .read_until(b'\n', &mut line)
                    .is_ok_and(|read| read > 0)
            }) {
                let text = String::from_utf8_lossy(&std::mem::take(&mut line))
                    .trim_end()
                    .to_owned();
                if !text.is_empty() && sender.send(text).is_err() {
                    break;
                }
            }
        });
        Ok(Talk {
            child,
            lines,
            stderr,
            heard: Instant::now(),
            patience: self.patience,
            noise: VecDeque::new(),
        })
    }

    fn start_with(&self, script: &str, stdin: Stdio, may_ask: bool) -> Result<Talk> {
        *self.last_use.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        let script = format!("({script}) 2>&1; code=$?; echo; echo {END}$code");
        let mut talk = self.spawn(&self.transport.shell(&script, may_ask), stdin, may_ask)?;
        talk.patience *= if may_ask { 10 } else { 1 };
        Ok(talk)
    }

    pub(crate) fn start(&self, script: &str) -> Result<Talk> {
        self.start_with(script, Stdio::null(), false)
    }

    /// Its lines, if it succeeds.
    pub(crate) fn run(&self, script: &str, may_ask: bool) -> Result<Vec<String>> {
        self.finish(self.start_with(script, Stdio::null(), may_ask)?)
    }

    pub(crate) fn finish(&self, mut talk: Talk) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        loop {
            match talk.listen() {
                Heard::Line(line) if lines.len() < 10_000 => {
                    lines.push(text::head(&line, crate::support::limits::TEXT_BYTES).into());
                }
                Heard::Line(_) | Heard::Nothing => signals::check()?,
                Heard::Exit(0) => return Ok(lines),
                Heard::Exit(code) => {
                    return Err(self.failure(
                        lines
                            .last()
                            .cloned()
                            .unwrap_or_else(|| format!("a command exited with {code}")),
                    ));
                }
                Heard::Cut(why) => {
                    return Err(signals::check()
                        .err()
                        .unwrap_or_else(|| self.unreachable(&why)));
                }
            }
        }
    }

    /// Copies a file to `to`, whose folder is made, and then starts `script`.
    pub(crate) fn send(&self, from: &Path, to: &str, script: &str) -> Result<Talk> {
        let file = File::open(from).at("read", from)?;
        let patience = self.patience
            + Duration::from_secs(file.metadata().map_or(0, |found| found.len()) / SLOWEST);
        let Some(push) = self.transport.push(from, to) else {
            let folder = to.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let script = format!(
                "mkdir -p {} && cat > {1} || {{ rm -f {1}; exit 1; }}; {script}",
                quote(folder),
                quote(to)
            );
            return self
                .start_with(&script, file.into(), false)
                .map(|mut talk| {
                    talk.patience = patience;
                    talk
                });
        };
        let mut pushing = self.spawn(&push, Stdio::null(), false)?;
        pushing.patience = patience;
        let why = pushing.drain();
        signals::check()?;
        if !pushing.has_succeeded() {
            let _ = self.run(&format!("rm -f {}", quote(to)), false);
            return Err(self.failure(why));
        }
        self.start(script)
    }

    /// After a long build, the shared connection has closed, and opening another may need a password.
    pub(crate) fn wake(&self, may_ask: bool) -> Result<()> {
        let idle = self
            .last_use
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .elapsed();
        if may_ask && idle.as_secs() > PERSIST_SECONDS * 3 / 4 {
            self.run("true", true).map(drop)
        } else {
            Ok(())
        }
    }

    /// Returns whether there was anything to do.
    pub(crate) fn reconnect(&self) -> bool {
        self.transport
            .reconnect()
            .inspect(|words| self.quietly(words))
            .is_some()
    }

    fn quietly(&self, words: &Words) {
        if let Ok(mut talk) = self.spawn(words, Stdio::null(), false) {
            talk.patience = talk.patience.min(Duration::from_secs(10));
            while !matches!(talk.listen(), Heard::Cut(_)) {}
        }
    }

    fn unreachable(&self, why: &str) -> Error {
        Error::board(format!("cannot reach {}: {why}", self.name)).help(self.transport.advice())
    }

    pub(crate) fn failure(&self, why: String) -> Error {
        self.blame(Error::board(why))
    }

    /// Says where an error happened.
    pub(crate) fn blame(&self, error: Error) -> Error {
        self.full_disk(&error.message).unwrap_or_else(|| Error {
            message: format!("on {}: {}", self.name, error.message),
            ..error
        })
    }

    /// The system's own words do not say whose disk it is.
    pub(crate) fn full_disk(&self, message: &str) -> Option<Error> {
        message.contains("No space left").then(|| {
            Error::board(format!("the disk of {} is full: {message}", self.name)).help(
                "free some space there, or name a folder on a larger disk with `target add --dir`",
            )
        })
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.transport.close().inspect(|words| self.quietly(words));
    }
}

impl Talk {
    /// Waits only a moment, so that the caller can look at signals.
    pub(crate) fn listen(&mut self) -> Heard {
        match self.lines.recv_timeout(Duration::from_millis(100)) {
            Ok(line) => {
                self.heard = Instant::now();
                let code = line.strip_prefix(END).and_then(|code| code.parse().ok());
                code.inspect(|_| self.let_end())
                    .map_or(Heard::Line(line), Heard::Exit)
            }
            Err(RecvTimeoutError::Timeout) if self.heard.elapsed() < self.patience => {
                Heard::Nothing
            }
            Err(RecvTimeoutError::Timeout) => {
                Heard::Cut(format!("it was silent for {} s", self.patience.as_secs()))
            }
            Err(RecvTimeoutError::Disconnected) => Heard::Cut(
                self.complaint()
                    .unwrap_or_else(|| "the connection ended".into()),
            ),
        }
    }

    /// For a script that has said all. If it ends just as the next one starts, Dropbear 2022.83 closes that one too.
    pub(crate) fn let_end(&self) {
        let deadline = Instant::now() + Duration::from_secs(2);
        while self
            .lines
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .is_ok()
        {}
    }

    pub(crate) fn remember(&mut self, line: &str) {
        self.noise.truncate(2);
        self.noise.push_front(text::head(line, 300).into());
    }

    /// What the script, or the program that carries it, last said.
    pub(crate) fn complaint(&self) -> Option<String> {
        let mut bytes = vec![0; 4096];
        let start = self
            .stderr
            .metadata()
            .map_or(0, |found| found.len())
            .saturating_sub(bytes.len() as u64);
        let length = self.stderr.read_at(&mut bytes, start).unwrap_or_default();
        let said = String::from_utf8_lossy(&bytes[..length]);
        let lines = said
            .lines()
            .rev()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .take(2)
            .chain(self.noise.iter().map(String::as_str));
        Some(
            Vec::from_iter(lines)
                .into_iter()
                .rev()
                .collect::<Vec<_>>()
                .join("; "),
        )
        .filter(|text| !text.is_empty())
    }

    /// For a command of this machine. Returns what it last said.
    fn drain(&mut self) -> String {
        while signals::pending().is_none() {
            match self.listen() {
                Heard::Line(line) => self.remember(&line),
                Heard::Cut(why) => return why,
                Heard::Nothing | Heard::Exit(_) => {}
            }
        }
        String::new()
    }

    fn has_succeeded(&mut self) -> bool {
        self.heard.elapsed() < self.patience
            && self.child.wait().is_ok_and(|status| status.success())
    }
}

impl Drop for Talk {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
