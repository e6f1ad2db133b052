//! A program to start, and the two ways to start it.

use super::affinity;
use super::sibling::{self, StartNews, StartOrder};
use super::tree::in_own_group;
use super::watchdog::Watchdog;
use crate::support::values::Variables;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Instant;

/// All that decides how a process starts, but for its stdout and stderr.
pub(super) struct Invocation<'a> {
    /// Not empty.
    pub argv: &'a [String],
    /// Added to armbench's own environment.
    pub env: Variables,
    pub folder: &'a Path,
    pub cpus: Option<&'a [usize]>,
    pub reads_stdin: bool,
    /// Whether its resources are wanted, which takes a start through the watchdog.
    pub is_measured: bool,
}

/// A new child of armbench's, which leads a process group of its own.
pub(super) struct Birth {
    pub pid: i32,
    pub time: Instant,
    pub origin: Origin,
}

/// Which process made a child.
pub(super) enum Origin {
    Armbench(Box<duct::Handle>),
    /// Its exec may still fail.
    Watchdog {
        news: StartNews,
        inherited_bytes: u64,
    },
}

impl Invocation<'_> {
    /// `outputs` are the program's stdout and stderr.
    pub(super) fn start(&self, watchdog: &Watchdog, outputs: [OwnedFd; 2]) -> io::Result<Birth> {
        if self.is_measured
            && let Some(birth) = self.start_through(watchdog, outputs.each_ref())?
        {
            return Ok(birth);
        }
        let birth = self.start_directly(outputs)?;
        watchdog.watch_group(birth.pid);
        Ok(birth)
    }

    fn start_through(
        &self,
        watchdog: &Watchdog,
        outputs: [&OwnedFd; 2],
    ) -> io::Result<Option<Birth>> {
        let order = StartOrder {
            executable: self.executable()?,
            argv: self.argv.to_vec(),
            env: self.env.clone(),
            cpus: self.cpus.map(Vec::from),
        };
        let mut news =
            sibling::lend_start_files(self.folder, self.reads_stdin, outputs, |files| {
                watchdog.start_program(order, files);
            })?;

        Ok(news.birth().map(|process| Birth {
            pid: process.pid,
            time: process.time,
            origin: Origin::Watchdog {
                news,
                inherited_bytes: process.resident_bytes,
            },
        }))
    }

    fn executable(&self) -> io::Result<OsString> {
        let name = &self.argv[0];
        if name.contains('/') {
            return Ok(name.into());
        }
        let own_path = self.env.get("PATH").map(OsString::from);
        let search_path = own_path.or_else(|| std::env::var_os("PATH"));
        match which::which_in(name, search_path, self.folder) {
            Ok(path) => Ok(path.into()),
            Err(_) => Err(rustix::io::Errno::NOENT.into()),
        }
    }

    fn start_directly(&self, [stdout, stderr]: [OwnedFd; 2]) -> io::Result<Birth> {
        let mut command = duct::cmd(&self.argv[0], &self.argv[1..]).dir(self.folder);
        for (name, value) in &self.env {
            command = command.env(name, value);
        }
        if !self.reads_stdin {
            command = command.stdin_null();
        }
        // The command owns the writing ends, and closes our copies when this function returns.
        let command = in_own_group(&command)
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked();

        let start = || Ok((Instant::now(), command.start()?));
        let (time, handle) = match self.cpus {
            Some(cpus) => affinity::on_cpus(cpus, start)?,
            None => start()?,
        };
        Ok(Birth {
            pid: handle.pids().first().map_or(0, |pid| pid.cast_signed()),
            time,
            origin: Origin::Armbench(Box::new(handle)),
        })
    }
}
