//! An unprivileged helper that ends a program's processes when armbench is gone, even after
//! `kill -9`.
//!
//! armbench sends it lines: the number of the process group that runs, an empty line when none
//! does, or [`SPARE`]. When its input ends, it acts on the last line.

use super::identity::own_binary;
use super::tree::{ProcessTree, in_own_group};
use crate::support::error::{Error, Result};
use crate::support::files;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io::{self, BufRead, PipeWriter, Write};
use std::time::{Duration, SystemTime};

/// The line that tells the watchdog to end nothing.
const SPARE: &str = "spare";

/// armbench's end of a watchdog. Dropping it ends the watched processes, and waits for that.
pub(crate) struct Watchdog {
    /// The name of a variable that every watched process inherits.
    pub marker: String,
    /// `None` only while this is dropped.
    input: Option<PipeWriter>,
    process: duct::Handle,
}

impl Watchdog {
    pub(crate) fn start() -> Result<Self> {
        let unique = format!("{} {:?}", std::process::id(), SystemTime::now());
        let marker = format!("ARMBENCH_TREE_{}", files::short_hash(unique));
        Self::spawn(marker).map_err(|cause| Error {
            is_disk_full: cause.kind() == io::ErrorKind::StorageFull,
            ..Error::failed(format!("cannot start armbench's watchdog process: {cause}"))
        })
    }

    fn spawn(marker: String) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let command = duct::cmd!(own_binary(), "watchdog", &marker)
            .stdin_file(reader)
            .stdout_null()
            .stderr_null()
            .unchecked();
        let process = in_own_group(&command).start()?;
        Ok(Self {
            marker,
            input: Some(writer),
            process,
        })
    }

    pub(super) fn watch_group(&self, group: i32) {
        self.send(&group.to_string());
    }

    /// Tells the watchdog that the group has ended, since its number may now go to someone else's.
    pub(super) fn forget_group(&self) {
        self.send("");
    }

    /// Ends the watch and leaves daemons alive, such as a compiler cache's server.
    pub(crate) fn spare_daemons(self) {
        self.send(SPARE);
    }

    fn send(&self, line: &str) {
        if let Some(mut input) = self.input.as_ref() {
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Closing the pipe makes the watchdog act on its last line and exit.
        self.input = None;
        let _ = self.process.wait();
    }
}

/// The watchdog's own process.
pub(crate) fn serve(marker: &str) {
    // It must outlive armbench, so it takes a name that `pkill -9 armbench` does not match.
    let _ = rustix::thread::set_name(c"tree-watchdog");
    let _ignored_signals = Signals::new([SIGHUP, SIGINT, SIGTERM]);

    let lines = io::stdin().lock().lines().map_while(io::Result::ok);
    let last_line = lines.last().unwrap_or_default();
    if last_line == SPARE {
        return;
    }

    // Groups 0 and 1 are the kernel's and init's.
    let group = last_line.parse().ok().filter(|group| *group > 1);
    let tree = ProcessTree {
        group,
        marker,
        adopted: &Vec::new,
    };
    tree.end(Duration::ZERO);
}
