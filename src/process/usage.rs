//! What a process cost, as the kernel tells its parent when it ends.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{io, mem};

/// About what a process's last steps before its exec add to its memory.
const EXEC_BYTES: u64 = 512 << 10;

/// The resources of a process, and of the descendants that it waited for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub user: Duration,
    pub system: Duration,
    /// The most resident memory that any one of the processes had.
    pub peak_bytes: u64,
    /// What the first of them had before its exec, which the kernel counts too.
    pub inherited_bytes: u64,
}

impl Usage {
    pub(super) fn include(&mut self, other: Self) {
        self.user += other.user;
        self.system += other.system;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.inherited_bytes = self.inherited_bytes.max(other.inherited_bytes);
    }

    /// Whether the program itself may have had less than `peak_bytes`.
    pub(crate) fn is_peak_inherited(self) -> bool {
        self.peak_bytes <= self.inherited_bytes + EXEC_BYTES
    }

    fn of(usage: &libc::rusage) -> Self {
        let kibibytes = u64::try_from(usage.ru_maxrss).unwrap_or_default();
        Self {
            user: duration(usage.ru_utime),
            system: duration(usage.ru_stime),
            peak_bytes: kibibytes << 10,
            inherited_bytes: 0,
        }
    }
}

fn duration(time: libc::timeval) -> Duration {
    let seconds = Duration::from_secs(time.tv_sec.try_into().unwrap_or_default());
    seconds + Duration::from_micros(time.tv_usec.try_into().unwrap_or_default())
}

/// Waits for the child `pid` to end, and removes it.
pub(super) fn wait(pid: i32) -> Option<(ExitStatus, Usage)> {
    loop {
        match wait4(pid, 0) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            ended => return ended.ok()?,
        }
    }
}

/// Removes the child `pid` if it has ended. `None` while it runs.
pub(super) fn reap(pid: i32) -> Option<Usage> {
    match wait4(pid, libc::WNOHANG) {
        Ok(ended) => ended.map(|(_, usage)| usage),
        // It is no child any more.
        Err(_) => Some(Usage::default()),
    }
}

#[expect(unsafe_code, reason = "neither std nor rustix has wait4")]
fn wait4(pid: i32, options: i32) -> io::Result<Option<(ExitStatus, Usage)>> {
    let mut status = 0;
    // SAFETY: the structure holds only integers.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers lead to variables of the types that the call fills.
    match unsafe { libc::wait4(pid, &raw mut status, options, &raw mut usage) } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        _ => Ok(Some((ExitStatus::from_raw(status), Usage::of(&usage)))),
    }
}
