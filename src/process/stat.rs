//! What `/proc` says of a process.

use crate::support::files;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// What `/proc/PID/stat` says of a living process.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ProcessStat {
    pub pid: i32,
    pub name: String,
    pub parent: i32,
    pub group: i32,
    /// With the pid, this identifies a process even if pids are reused.
    pub start_time: u64,
    /// By a signal. One that a debugger holds does not count.
    pub is_stopped: bool,
    /// Whether it is still a copy of its parent, and has started no program of its own.
    pub is_copy: bool,
    pub is_kernel_thread: bool,
    pub cpu_ticks: u64,
    /// The CPU time of the children that it has waited for.
    pub children_ticks: u64,
    pub mapped_bytes: u64,
}

impl ProcessStat {
    /// Reads the process's `stat` file. `None` for a process that has ended.
    pub(super) fn read(pid: i32) -> Option<Self> {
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
        const FLAGS: usize = 6;
        const USER_TICKS: usize = 11;
        const SYSTEM_TICKS: usize = 12;
        const CHILDREN_USER_TICKS: usize = 13;
        const CHILDREN_SYSTEM_TICKS: usize = 14;
        const THREADS: usize = 17;
        const START_TIME: usize = 19;
        const MAPPED_BYTES: usize = 20;
        /// The kernel's `PF_FORKNOEXEC`.
        const FORKED_WITHOUT_EXEC: u64 = 0x40;
        /// Its `PF_KTHREAD`.
        const KERNEL_THREAD: u64 = 0x20_0000;

        let (up_to_name, after_name) = stat.rsplit_once(") ")?;
        let (_, name) = up_to_name.split_once('(')?;
        let fields: Vec<&str> = after_name.split(' ').collect();
        let number = |position: usize| fields.get(position)?.parse::<u64>().ok();
        let state = *fields.get(STATE)?;

        // A main thread that has exited shows as a zombie while the other threads run on.
        let is_zombie = matches!(state, "Z" | "X");
        if is_zombie && number(THREADS)? <= 1 {
            return None;
        }
        Some(Self {
            pid,
            name: name.into(),
            parent: fields.get(PARENT)?.parse().ok()?,
            group: fields.get(GROUP)?.parse().ok()?,
            start_time: number(START_TIME)?,
            is_stopped: state == "T",
            is_copy: number(FLAGS)? & FORKED_WITHOUT_EXEC != 0,
            is_kernel_thread: number(FLAGS)? & KERNEL_THREAD != 0,
            cpu_ticks: number(USER_TICKS)? + number(SYSTEM_TICKS)?,
            children_ticks: number(CHILDREN_USER_TICKS)? + number(CHILDREN_SYSTEM_TICKS)?,
            mapped_bytes: number(MAPPED_BYTES)?,
        })
    }
}

pub(super) fn own_pid() -> i32 {
    std::process::id().cast_signed()
}

/// The pid of every process of the machine.
pub(super) fn all_pids() -> impl Iterator<Item = i32> {
    files::entries_in(Path::new("/proc"))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The living processes that were started after this one. An older one cannot be ours.
pub(super) fn younger_processes() -> Vec<ProcessStat> {
    let own_pid = own_pid();
    let own_start = ProcessStat::read(own_pid).map_or(0, |own| own.start_time);
    all_pids()
        .filter(|pid| *pid != own_pid)
        .filter_map(ProcessStat::read)
        .filter(|process| process.start_time >= own_start)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(state: char, threads: u32) -> Option<ProcessStat> {
        let stat = format!(
            "9 (a) (b) {state} 7 8 8 0 -1 4194368 0 0 0 0 3 4 1 1 20 0 {threads} 0 555 64 0"
        );
        ProcessStat::parse(9, &stat)
    }

    #[test]
    fn a_name_may_hold_brackets() {
        let expected = ProcessStat {
            pid: 9,
            name: "a) (b".into(),
            parent: 7,
            group: 8,
            start_time: 555,
            is_stopped: false,
            is_copy: true,
            is_kernel_thread: false,
            cpu_ticks: 7,
            children_ticks: 2,
            mapped_bytes: 64,
        };
        assert_eq!(parse('S', 1), Some(expected));
    }

    #[test]
    fn a_zombie_lives_while_it_has_other_threads() {
        assert!(parse('Z', 1).is_none());
        assert!(parse('Z', 2).is_some());
    }

    #[test]
    fn a_process_that_a_debugger_holds_is_not_stopped() {
        assert!(parse('T', 1).unwrap().is_stopped);
        assert!(!parse('t', 1).unwrap().is_stopped);
    }
}
