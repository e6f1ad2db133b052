//! An unprivileged helper that ends the program's processes when armbench is gone, even after `kill -9`.

use super::tree::Tree;
use crate::support::error::{Error, Result};
use std::io::{BufRead, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::time::{Duration, SystemTime};

const SPARE: &str = "spare";

pub(crate) struct Watchdog {
    /// The name of a variable that every watched process inherits.
    pub marker: String,
    pipe: Option<PipeWriter>,
    process: duct::Handle,
}

impl Watchdog {
    pub(crate) fn start() -> Result<Self> {
        let unique = format!("{} {:?}", std::process::id(), SystemTime::now());
        let marker = format!(
            "ARMBENCH_TREE_{}",
            crate::support::files::short_hash(unique)
        );
        let started = std::io::pipe().and_then(|(reader, writer)| {
            let helper = duct::cmd!(super::own_binary(), "watchdog", &marker)
                .stdin_file(reader)
                .stdout_null()
                .stderr_null()
                .unchecked();
            // Its own group, so that a signal to armbench's group misses it.
            let process = helper
                .before_spawn(|command| Ok(_ = command.process_group(0)))
                .start()?;
            Ok(Self {
                marker,
                pipe: Some(writer),
                process,
            })
        });
        started.map_err(|cause| {
            Error::failed(format!("cannot start armbench's watchdog process: {cause}"))
        })
    }

    pub(super) fn watch(&self, group: Option<i32>) {
        self.tell(&group.map(|group| group.to_string()).unwrap_or_default());
    }

    /// Leaves daemons alive, such as a compiler cache's server.
    pub(crate) fn spare_daemons(self) {
        self.tell(SPARE);
    }

    fn tell(&self, message: &str) {
        if let Some(mut pipe) = self.pipe.as_ref() {
            let _ = pipe.write_all(format!("{message}\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.pipe = None;
        let _ = self.process.wait();
    }
}

/// The helper's side: follows which group is running until its input ends.
pub(crate) fn serve(marker: &str) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    // `pkill armbench` must not end it before armbench has gone, even with -9.
    let _ = rustix::thread::set_name(c"tree-watchdog");
    let _ignored = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]);
    let last = std::io::stdin()
        .lock()
        .lines()
        .map_while(std::io::Result::ok)
        .last()
        .unwrap_or_default();
    if last != SPARE {
        Tree {
            group: last.parse().ok().filter(|group| *group > 1),
            marker,
        }
        .end(Duration::ZERO);
    }
}
