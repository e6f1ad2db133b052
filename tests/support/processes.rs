//! Watches, signals and waits for running processes. A test waits for an event, never for a time.

use super::{Sandbox, finish};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::fs;
use std::io::Read;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

/// The time limit for a test in which armbench's own limit must pass. Whatever has to happen before
/// that may only be a few shell commands, which take a hundredth of it on an idle machine.
pub(crate) const SHORT_LIMIT: &str = "3s";

/// Turns a hang into a failure. No passing test comes near it.
const HANG: Duration = Duration::from_mins(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[track_caller]
pub(crate) fn wait_for(event: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < HANG, "gave up waiting for {event}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Reads a child's stream up to the end of `text`, and returns what was read. The rest stays in it.
#[track_caller]
pub(crate) fn read_until(stream: Option<&mut impl Read>, text: &str) -> String {
    let stream = stream.expect("the stream is not piped");
    let mut bytes = Vec::new();
    while !bytes.ends_with(text.as_bytes()) {
        let mut byte = [0];
        let has_more = stream.read_exact(&mut byte).is_ok();
        assert!(
            has_more,
            "the output ended without {text:?}:\n{}",
            String::from_utf8_lossy(&bytes)
        );
        bytes.extend(byte);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(to_pid(pid), signal).unwrap();
}

/// Signals the whole process group, as a terminal does.
pub(crate) fn signal_group(leader: u32, signal: Signal) {
    kill_process_group(to_pid(leader), signal).unwrap();
}

fn to_pid(pid: u32) -> Pid {
    Pid::from_raw(pid.cast_signed()).unwrap()
}

/// A zombie does not count as alive.
pub(crate) fn is_alive(pid: u32) -> bool {
    status_field(pid, "State:").is_some_and(|state| !state.starts_with('Z'))
}

pub(crate) fn is_stopped(pid: u32) -> bool {
    status_field(pid, "State:").is_some_and(|state| state.starts_with('T'))
}

/// A process, with its arguments joined by NUL bytes.
pub(crate) struct Process {
    pub pid: u32,
    pub command_line: String,
}

pub(crate) fn children(parent: u32) -> Vec<Process> {
    let parent = Some(parent.to_string());
    all_pids()
        .filter(|pid| status_field(*pid, "PPid:") == parent)
        .map(|pid| Process {
            pid,
            command_line: read_proc(pid, "cmdline"),
        })
        .collect()
}

/// The pid of the process that pins the clocks for `armbench`.
pub(crate) fn guardian_of(armbench: &Child) -> u32 {
    let guardian = children(armbench.id())
        .into_iter()
        .find(|child| child.command_line.contains("guardian"));
    guardian.expect("armbench has no guardian").pid
}

/// Kills armbench and its guardian in such a way that neither can restore the clocks.
pub(crate) fn kill_with_guardian(armbench: Child) {
    let guardian = guardian_of(&armbench);

    signal(armbench.id(), Signal::STOP);
    wait_for("armbench to stop", || is_stopped(armbench.id()));
    signal(guardian, Signal::KILL);
    signal(armbench.id(), Signal::KILL);

    finish(armbench);
    wait_for("the guardian to end", || !is_alive(guardian));
}

impl Sandbox {
    /// Waits until a program has written a whole line to the file, and returns it.
    #[track_caller]
    pub(crate) fn wait_for_file(&self, name: &str) -> String {
        wait_for(&format!("the file {name}"), || {
            fs::read_to_string(self.path(name)).is_ok_and(|text| text.ends_with('\n'))
        });
        self.read(name)
    }

    /// Waits until a program has written a pid to the file.
    #[track_caller]
    pub(crate) fn wait_for_pid(&self, name: &str) -> u32 {
        self.wait_for_file(name).parse().unwrap()
    }

    /// Waits until every process that was started from this sandbox has ended.
    #[track_caller]
    pub(crate) fn wait_until_idle(&self) {
        let is_idle = || !all_pids().any(|pid| self.has_started(pid));
        // One pass can miss a process that starts another and ends while `/proc` is being read.
        wait_for("the last process to end", || (0..2).all(|_| is_idle()));
    }

    fn has_started(&self, pid: u32) -> bool {
        let variable = format!("ARMBENCH_SYSFS={}\0", self.path("sys").display());
        if read_proc(pid, "environ").contains(&variable) {
            return true;
        }
        // In the middle of an exec, a process has no environment.
        let working_folder = fs::read_link(format!("/proc/{pid}/cwd"));
        working_folder.is_ok_and(|folder| folder.starts_with(&self.root))
    }
}

fn all_pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A value in `/proc/PID/status`, or `None` if the process has gone.
pub(crate) fn status_field(pid: u32, label: &str) -> Option<String> {
    let status = read_proc(pid, "status");
    let value = status.lines().find_map(|line| line.strip_prefix(label))?;
    Some(value.trim().to_owned())
}

fn read_proc(pid: u32, file: &str) -> String {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}
