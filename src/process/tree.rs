//! Finds and ends every process that a program started.

use crate::support::files;
use rustix::process::{Pid, Signal, kill_process, test_kill_process_group};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How long SIGKILL is tried. A process stuck in a driver cannot be killed, and waiting longer
/// will not help.
const KILL_PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A process group, whatever carries the marker in its environment, and their descendants.
/// So a daemon is found even after it has left the group and lost its parent.
pub(super) struct ProcessTree<'a> {
    pub group: Option<i32>,
    /// The name of a variable that is set to 1.
    pub marker: &'a str,
}

/// The start times of the processes that were found to be members, by pid.
type KnownMembers = HashMap<i32, u64>;

impl ProcessTree<'_> {
    /// Sends SIGTERM, and SIGKILL once `grace` has passed. Returns whether there was any process.
    pub(super) fn end(&self, grace: Duration) -> bool {
        let start = Instant::now();
        let mut known = KnownMembers::new();
        let mut has_sent_term = false;
        loop {
            let members = self.members(&known);
            for member in &members {
                known.insert(member.pid, member.start_time);
            }
            if members.is_empty() || start.elapsed() > grace + KILL_PATIENCE {
                return !known.is_empty();
            }

            if start.elapsed() >= grace {
                signal_all(&members, Signal::KILL);
            } else if !has_sent_term {
                signal_all(&members, Signal::TERM);
                has_sent_term = true;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// The living members. One that is `known` stays a member after its parent has died.
    fn members(&self, known: &KnownMembers) -> Vec<ProcessStat> {
        let is_member = |process: &ProcessStat| {
            self.group == Some(process.group)
                || known.get(&process.pid) == Some(&process.start_time)
                || self.has_marker(process.pid)
        };
        let (mut members, mut others): (Vec<_>, Vec<_>) =
            younger_processes().into_iter().partition(is_member);

        // The list grows while it is walked, and so takes in every generation.
        let mut next = 0;
        while let Some(member) = members.get(next) {
            let parent = member.pid;
            members.extend(others.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        members
    }

    fn has_marker(&self, pid: i32) -> bool {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment
            .split(|byte| *byte == b'\0')
            .any(|entry| entry.strip_prefix(self.marker.as_bytes()) == Some(b"=1"))
    }
}

/// `command`, made to start a process group, so that a signal to armbench's group misses it.
pub(crate) fn in_own_group(command: &duct::Expression) -> duct::Expression {
    command.before_spawn(|command| {
        command.process_group(0);
        Ok(())
    })
}

pub(super) fn group_exists(group: i32) -> bool {
    Pid::from_raw(group).is_some_and(|group| test_kill_process_group(group).is_ok())
}

fn signal_all(processes: &[ProcessStat], signal: Signal) {
    for process in processes {
        if let Some(pid) = Pid::from_raw(process.pid) {
            let _ = kill_process(pid, signal);
        }
    }
}

/// The living processes that were started after this one. An older one cannot be ours.
fn younger_processes() -> Vec<ProcessStat> {
    let own_pid = std::process::id().cast_signed();
    let own_start = ProcessStat::read(own_pid).map_or(0, |own| own.start_time);
    files::entries_in(Path::new("/proc"))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|pid| *pid != own_pid)
        .filter_map(ProcessStat::read)
        .filter(|process| process.start_time >= own_start)
        .collect()
}

/// What `/proc/PID/stat` says of a living process.
#[derive(Debug, PartialEq, Eq)]
struct ProcessStat {
    pid: i32,
    parent: i32,
    group: i32,
    /// With the pid, this identifies a process even if pids are reused.
    start_time: u64,
}

impl ProcessStat {
    /// Reads the process's `stat` file. `None` for a process that has ended.
    fn read(pid: i32) -> Option<Self> {
        // It takes a single read call, because every run ends by reading this file for each process
        // of the machine.
        let mut bytes = [0; 1024];
        let mut file = File::open(format!("/proc/{pid}/stat")).ok()?;
        let length = file.read(&mut bytes).ok()?;
        Self::parse(pid, &String::from_utf8_lossy(&bytes[..length]))
    }

    /// Reads text such as `9 (name) S 7 8 ...`. `None` for a zombie with no thread left running.
    fn parse(pid: i32, stat: &str) -> Option<Self> {
        // The positions of the fields after the command's name, which may itself hold anything.
        const STATE: usize = 0;
        const PARENT: usize = 1;
        const GROUP: usize = 2;
        const THREADS: usize = 17;
        const START_TIME: usize = 19;

        let (_, after_name) = stat.rsplit_once(") ")?;
        let fields: Vec<&str> = after_name.split(' ').collect();

        // A main thread that has exited shows as a zombie while the other threads run on.
        let is_zombie = matches!(*fields.get(STATE)?, "Z" | "X");
        let has_other_threads = !matches!(*fields.get(THREADS)?, "0" | "1");
        if is_zombie && !has_other_threads {
            return None;
        }
        Some(Self {
            pid,
            parent: fields.get(PARENT)?.parse().ok()?,
            group: fields.get(GROUP)?.parse().ok()?,
            start_time: fields.get(START_TIME)?.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(state: char, threads: u32) -> Option<ProcessStat> {
        let stat = format!("9 (a) b) {state} 7 8 8 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 555 0");
        ProcessStat::parse(9, &stat)
    }

    #[test]
    fn a_name_may_hold_a_bracket() {
        let expected = ProcessStat {
            pid: 9,
            parent: 7,
            group: 8,
            start_time: 555,
        };
        assert_eq!(parse('S', 1), Some(expected));
    }

    #[test]
    fn a_zombie_lives_while_it_has_other_threads() {
        assert!(parse('Z', 1).is_none());
        assert!(parse('Z', 2).is_some());
    }
}
