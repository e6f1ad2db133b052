//! The output of one command that reaches a target, line by line.

use super::transport::Prompts;
use crate::process::signals;
use crate::remote::complaint::Complaint;
use crate::support::error::{At, Error, Result};
use crate::support::{limits, text};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

/// Starts the line that gives a script's exit code, since an old adb loses the real one.
const EXIT_PREFIX: &str = "@armbench-exit ";

/// How long [`Channel::receive`] waits, so that its caller can look at signals in between.
const RECEIVE_WAIT: Duration = Duration::from_millis(100);

/// How long a script may take to end after its last line.
const CLOSING_WAIT: Duration = Duration::from_secs(2);

const QUEUED_LINES: usize = 64;

// How much of each source goes into a complaint.
const STDERR_TAIL_BYTES: usize = 4096;
const STDERR_LINES: usize = 2;
const STRAY_LINES: usize = 3;
const STRAY_LINE_BYTES: usize = 300;

/// `script`, changed to send its errors to stdout and to end with a line that gives its exit code.
pub(super) fn reporting_its_exit(script: &str) -> String {
    // The first `echo` ends whatever line a login script has left open.
    format!("echo; ({script}) 2>&1; code=$?; echo; echo {EXIT_PREFIX}$code")
}

/// A running ssh, adb or sh, which is killed when this is dropped.
pub(super) struct Channel {
    child: Child,
    lines: Receiver<String>,
    stderr: File,
    last_line_at: Instant,
    /// How long it may be silent before it counts as closed.
    pub timeout: Duration,
    /// The last lines that were no message, such as a shell's errors. The oldest is first.
    stray_lines: VecDeque<String>,
}

/// What came from a channel in one short wait.
pub(super) enum Received {
    Line(String),
    Nothing,
    /// The script has ended, with this exit code.
    Exit(i32),
    /// The link ended or fell silent.
    Closed(Complaint),
}

impl Channel {
    pub(super) fn open(
        mut command: Command,
        stdin: Stdio,
        prompts: Prompts,
        timeout: Duration,
    ) -> Result<Self> {
        let temp_dir = std::env::temp_dir();
        let stderr = tempfile::tempfile().at("write in", &temp_dir)?;
        command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().at("write in", &temp_dir)?);
        if prompts == Prompts::Forbidden {
            // Keep Ctrl-C from ending the link: we still need it to follow the job while that
            // stops.
            command.process_group(0);
        }
        let mut child = spawn(&mut command)?;

        let (sender, lines) = mpsc::sync_channel(QUEUED_LINES);
        if let Some(stdout) = child.stdout.take() {
            std::thread::spawn(move || forward_lines(stdout, &sender));
        }
        Ok(Self {
            child,
            lines,
            stderr,
            last_line_at: Instant::now(),
            timeout,
            stray_lines: VecDeque::new(),
        })
    }

    pub(super) fn receive(&mut self) -> Received {
        match self.lines.recv_timeout(RECEIVE_WAIT) {
            Ok(line) => {
                self.last_line_at = Instant::now();
                let Some(code) = exit_code_in(&line) else {
                    return Received::Line(line);
                };
                self.wait_for_close();
                Received::Exit(code)
            }
            Err(RecvTimeoutError::Timeout) if !self.has_timed_out() => Received::Nothing,
            Err(RecvTimeoutError::Timeout) => {
                let silence = format!("it was silent for {} s", self.timeout.as_secs());
                Received::Closed(Complaint::read(silence))
            }
            Err(RecvTimeoutError::Disconnected) => {
                Received::Closed(self.complaint_or("the connection ended"))
            }
        }
    }

    fn has_timed_out(&self) -> bool {
        self.last_line_at.elapsed() >= self.timeout
    }

    /// Gives a script that has printed its last line a moment to end by itself.
    ///
    /// Otherwise it could end just as the next one starts, and the ssh server Dropbear 2022.83 then
    /// closes the next one too.
    pub(super) fn wait_for_close(&self) {
        let deadline = Instant::now() + CLOSING_WAIT;
        loop {
            let time_left = deadline.saturating_duration_since(Instant::now());
            if self.lines.recv_timeout(time_left).is_err() {
                return;
            }
        }
    }

    /// Keeps a line that is no message, since it may explain a failure.
    pub(super) fn keep_stray_line(&mut self, line: &str) {
        if self.stray_lines.len() == STRAY_LINES {
            self.stray_lines.pop_front();
        }
        let start = text::head(line, STRAY_LINE_BYTES);
        self.stray_lines.push_back(start.into());
    }

    /// Why the command failed: the script's last stray lines, and then the last lines that ssh or
    /// adb wrote to stderr. If there are none, `fallback`.
    pub(super) fn complaint_or(&self, fallback: &str) -> Complaint {
        let stderr = self.stderr_tail();
        let stderr_lines: Vec<&str> = stderr
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();

        let mut lines: Vec<&str> = self.stray_lines.iter().map(String::as_str).collect();
        lines.extend(&stderr_lines[stderr_lines.len().saturating_sub(STDERR_LINES)..]);
        if lines.is_empty() {
            return Complaint::read(fallback);
        }
        Complaint::read(lines.join("; "))
    }

    fn stderr_tail(&self) -> String {
        let length = self.stderr.metadata().map_or(0, |file| file.len());
        let start = length.saturating_sub(STDERR_TAIL_BYTES as u64);
        let mut tail = [0; STDERR_TAIL_BYTES];
        let read = self.stderr.read_at(&mut tail, start).unwrap_or_default();
        String::from_utf8_lossy(&tail[..read]).into_owned()
    }

    /// Waits for a command that runs no script, such as `adb push`, and so has a real exit code.
    /// The inner result is the command's. The outer error means that armbench got a signal.
    pub(super) fn wait_for_command(&mut self) -> Result<std::result::Result<(), Complaint>> {
        let complaint = loop {
            signals::check()?;
            match self.receive() {
                Received::Line(line) => self.keep_stray_line(&line),
                Received::Nothing | Received::Exit(_) => {}
                Received::Closed(complaint) => break complaint,
            }
        };
        signals::check()?;

        if !self.has_timed_out() && self.child.wait().is_ok_and(|status| status.success()) {
            Ok(Ok(()))
        } else {
            Ok(Err(complaint))
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().map_err(|cause| {
        let tool = command.get_program().display();
        Error::board(format!("cannot start {tool}: {cause}")).help(format!("install {tool}"))
    })
}

/// Sends each line of `stdout` to `lines`, until either is closed. It leaves out empty lines, and
/// the carriage returns that an old adb adds.
fn forward_lines(stdout: ChildStdout, lines: &SyncSender<String>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut bytes = Vec::new();
        let mut limited = stdout.by_ref().take(limits::MESSAGE_BYTES);
        if matches!(limited.read_until(b'\n', &mut bytes), Ok(0) | Err(_)) {
            return;
        }
        let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        if !line.is_empty() && lines.send(line).is_err() {
            return;
        }
    }
}

fn exit_code_in(line: &str) -> Option<i32> {
    line.strip_prefix(EXIT_PREFIX)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_locally(script: &str) -> Channel {
        let mut sh = Command::new("sh");
        sh.args(["-c", script]);
        let timeout = Duration::from_mins(1);
        Channel::open(sh, Stdio::null(), Prompts::Forbidden, timeout).unwrap()
    }

    #[test]
    fn a_complaint_is_the_last_stray_lines_and_then_the_last_of_stderr() {
        let mut channel = run_locally(r"printf 'a\nb\r\n\nc\nd\n'; printf 'x\ny\n\nz\n' >&2");
        let complaint = loop {
            match channel.receive() {
                Received::Line(line) => channel.keep_stray_line(&line),
                Received::Closed(complaint) => break complaint,
                Received::Nothing | Received::Exit(_) => {}
            }
        };
        assert_eq!(complaint.text, "b; c; d; y; z");
    }
}
