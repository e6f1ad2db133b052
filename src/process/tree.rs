//! Finds and ends every process that a program started.

use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

/// A process stuck in a driver cannot be killed; waiting longer will not help.
const PATIENCE: Duration = Duration::from_secs(5);

/// A tree is a process group, whatever carries the marker in its environment, and their descendants.
/// So a daemon is found even after it has left the group and lost its parent.
pub(crate) struct Tree<'a> {
    pub group: Option<i32>,
    pub marker: &'a str,
}

struct Process {
    pid: i32,
    parent: i32,
    group: i32,
    /// With the pid, this identifies a process even if pids are reused.
    born: u64,
}

impl Tree<'_> {
    /// Asks politely for `grace`, then kills. Returns whether there was any process.
    pub(crate) fn end(&self, grace: Duration) -> bool {
        let (start, mut known) = (Instant::now(), HashMap::new());
        let mut signal = Some(Signal::TERM);
        loop {
            let members = self.members(&mut known);
            if members.is_empty() || start.elapsed() > grace + PATIENCE {
                return !known.is_empty();
            }
            if let Some(signal) = if start.elapsed() >= grace {
                Some(Signal::KILL)
            } else {
                signal.take()
            } {
                members
                    .into_iter()
                    .filter_map(Pid::from_raw)
                    .for_each(|pid| _ = kill_process(pid, signal));
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn members(&self, known: &mut HashMap<i32, u64>) -> Vec<i32> {
        let mut others = living();
        let mut members: Vec<Process> = others
            .extract_if(.., |process| {
                Some(process.group) == self.group
                    || known.get(&process.pid) == Some(&process.born)
                    || self.marks(process.pid)
            })
            .collect();
        let mut next = 0;
        while let Some(parent) = members.get(next).map(|process| process.pid) {
            members.extend(others.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        known.extend(members.iter().map(|process| (process.pid, process.born)));
        members.iter().map(|process| process.pid).collect()
    }

    fn marks(&self, pid: i32) -> bool {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment
            .split(|byte| *byte == 0)
            .any(|entry| entry.strip_prefix(self.marker.as_bytes()) == Some(b"=1"))
    }
}

/// The processes that were started after this one, less the zombies. An older one cannot be ours.
fn living() -> Vec<Process> {
    let own = std::process::id() as i32;
    let since = describe(own).map_or(0, |process| process.born);
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|pid| *pid != own);
    pids.filter_map(describe)
        .filter(|process| process.born >= since)
        .collect()
}

fn describe(pid: i32) -> Option<Process> {
    // One read is enough, and every run ends with one for each process of the machine.
    let mut bytes = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat"))
        .and_then(|mut file| file.read(&mut bytes))
        .ok()?;
    let stat = String::from_utf8_lossy(&bytes[..length]);
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let (state, threads) = (*fields.first()?, *fields.get(17)?);
    let process = Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        group: fields.get(2)?.parse().ok()?,
        born: fields.get(19)?.parse().ok()?,
    };
    // A main thread that has exited shows as a zombie while the other threads run on.
    (!matches!(state, "Z" | "X") || !matches!(threads, "0" | "1")).then_some(process)
}
