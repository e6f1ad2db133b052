//! Finds and ends every process that a program started.

use super::family;
use super::stat::ProcessStat;
use rustix::process::{Pid, Signal, kill_process, test_kill_process_group};
use std::collections::HashMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::thread;
use std::time::{Duration, Instant};

/// How long SIGKILL is tried. A process stuck in a driver cannot be killed, and waiting longer
/// will not help.
const KILL_PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A process group, whatever carries the marker in its environment, the adopted orphans, and their
/// descendants. So a daemon is found even after it has left the group and lost its parent.
pub(super) struct ProcessTree<'a> {
    pub group: Option<i32>,
    /// The name of a variable that is set to 1.
    pub marker: &'a str,
    /// Gives the orphans that are alive at the moment.
    pub adopted: &'a dyn Fn() -> Vec<i32>,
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
            // A search misses a process that starts another and ends meanwhile. Adoption does not.
            let has_ended = members.is_empty() && (self.adopted)().is_empty();
            if has_ended || start.elapsed() > grace + KILL_PATIENCE {
                return !known.is_empty();
            }

            if start.elapsed() >= grace {
                signal_all(&members, Signal::KILL);
            } else if !has_sent_term && !members.is_empty() {
                signal_all(&members, Signal::TERM);
                // A process that is stopped acts on no other signal but SIGKILL.
                signal_all(&members, Signal::CONT);
                has_sent_term = true;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// The living members. One that is `known` stays a member after its parent has died.
    fn members(&self, known: &KnownMembers) -> Vec<ProcessStat> {
        let adopted = (self.adopted)();
        family::search_for_families(|process| {
            self.group == Some(process.group)
                || known.get(&process.pid) == Some(&process.start_time)
                || adopted.contains(&process.pid)
                || self.has_marker(process.pid)
        })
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
