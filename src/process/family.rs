//! Finds a process's children and descendants.
//!
//! A kernel with `CONFIG_PROC_CHILDREN` lists them. On any other, every process is looked at.

use super::stat::{self, ProcessStat};
use crate::support::files;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Less than the page of a list that the kernel gives in one call.
const LIST_BYTES: usize = 2048;

/// The children of armbench's main thread, which is also the one that adopts orphans.
pub(super) struct OwnChildren {
    /// The kernel's list. It stays open, because every repetition reads it.
    list: Option<File>,
}

impl OwnChildren {
    pub(super) fn open() -> Self {
        Self {
            list: File::open(own_list()).ok(),
        }
    }

    /// Those that have ended and were not yet waited for are among them.
    pub(super) fn pids(&self) -> Vec<i32> {
        self.read_list().unwrap_or_else(search_for_own_children)
    }

    /// It takes a single call. `None` also for a list that may be longer than one call gives.
    fn read_list(&self) -> Option<Vec<i32>> {
        let mut bytes = [0; LIST_BYTES];
        let length = self.list.as_ref()?.read_at(&mut bytes, 0).ok()?;
        let text = str::from_utf8(&bytes[..length]).ok()?;
        (length < LIST_BYTES).then(|| pids_in(text).collect())
    }
}

fn own_list() -> PathBuf {
    let pid = stat::own_pid();
    format!("/proc/{pid}/task/{pid}/children").into()
}

fn search_for_own_children() -> Vec<i32> {
    stat::all_pids().filter(|pid| is_own_child(*pid)).collect()
}

/// Only a child can be waited for, and trying that is far cheaper than reading a file.
fn is_own_child(pid: i32) -> bool {
    let only_ask = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Pid::from_raw(pid).is_some_and(|pid| waitid(WaitId::Pid(pid), only_ask).is_ok())
}

/// The living among `roots` and their descendants.
pub(super) fn with_descendants(roots: Vec<i32>) -> Vec<ProcessStat> {
    if own_list().exists() {
        follow_lists(roots)
    } else {
        search_for_families(|process| roots.contains(&process.pid))
    }
}

fn follow_lists(mut waiting: Vec<i32>) -> Vec<ProcessStat> {
    let mut found = Vec::new();
    while let Some(pid) = waiting.pop() {
        found.extend(ProcessStat::read(pid));
        // Each thread has a list of the processes that it started.
        for thread in files::entries_in(Path::new(&format!("/proc/{pid}/task"))) {
            let list = fs::read_to_string(thread.path().join("children"));
            waiting.extend(pids_in(&list.unwrap_or_default()));
        }
    }
    found
}

/// The living processes that `is_root` picks, and their descendants.
pub(super) fn search_for_families(is_root: impl Fn(&ProcessStat) -> bool) -> Vec<ProcessStat> {
    let (mut members, mut others): (Vec<_>, Vec<_>) =
        stat::younger_processes().into_iter().partition(is_root);

    // The list grows while it is walked, and so takes in every generation.
    let mut next = 0;
    while let Some(member) = members.get(next) {
        let parent = member.pid;
        members.extend(others.extract_if(.., |process| process.parent == parent));
        next += 1;
    }
    members
}

fn pids_in(list: &str) -> impl Iterator<Item = i32> {
    list.split_whitespace().flat_map(str::parse)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    #[test]
    fn a_family_is_found_with_and_without_the_kernels_lists() {
        // The inner shell prints its pid, and both stay until their input ends.
        let mut outer = Command::new("sh")
            .args(["-c", "sh -c 'echo $$; read -r line'; true"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(outer.stdout.take().unwrap()).lines();
        let grandchild: i32 = lines.next().unwrap().unwrap().parse().unwrap();
        let child = outer.id().cast_signed();

        let searched = search_for_families(|process| process.pid == child);
        for family in [with_descendants(vec![child]), searched] {
            let pids: Vec<i32> = family.iter().map(|process| process.pid).collect();
            assert_eq!(pids, [child, grandchild]);
        }
        let own = OwnChildren { list: None }.pids();
        assert!(own.contains(&child));
        assert!(!own.contains(&grandchild));

        outer.wait().unwrap();
    }
}
