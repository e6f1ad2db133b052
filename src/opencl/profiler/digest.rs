//! Reads a repetition's logs into a file of calls and their totals.

use super::log::ProcessLog;
use super::process::ProcessCalls;
use super::totals::Totals;
use super::window::Window;
use crate::record::Call;
use crate::support::error::{At, Result};
use crate::support::files;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

const WRITE_BUFFER_BYTES: usize = 1 << 16;

/// Where the calls go.
struct Digest<'a> {
    calls_file: &'a Path,
    calls: BufWriter<File>,
    totals: Totals,
}

/// Reads the log of each process in the folder `logs`, and writes their calls to `calls_file`, as a
/// line of JSON each.
pub(crate) fn digest(logs: &Path, window: Window, calls_file: &Path) -> Result<Totals> {
    let entries = fs::read_dir(logs).at("read", logs)?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort_by_cached_key(|path| numbers_in_name(path));

    let file = File::create(calls_file).at("write", calls_file)?;
    let mut digest = Digest {
        calls_file,
        calls: BufWriter::with_capacity(WRITE_BUFFER_BYTES, file),
        totals: Totals::default(),
    };
    for path in paths {
        let pid = numbers_in_name(&path).first().copied().unwrap_or_default();
        match ProcessLog::open(&path) {
            Ok(log) => digest.add_process(log, ProcessCalls::new(pid, window))?,
            Err(problem) => digest.totals.gap = Some(problem),
        }
    }
    digest.calls.flush().at("write", calls_file)?;
    Ok(digest.totals)
}

/// The processes that have a log in the folder `logs`.
pub(crate) fn logged_pids(logs: &Path) -> HashSet<u32> {
    files::entries_in(logs)
        .filter_map(|entry| numbers_in_name(&entry.path()).first().copied())
        .collect()
}

/// The two numbers in a log's name, `PID-N`. A process starts a new log, with the next `N`, after
/// each `exec`.
fn numbers_in_name(log: &Path) -> Vec<u32> {
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    name.split('-').flat_map(str::parse).collect()
}

impl Digest<'_> {
    fn add_process(&mut self, mut log: ProcessLog, mut process: ProcessCalls) -> Result<()> {
        for record in &mut log {
            process.add(record, &mut self.totals);
            while let Some(call) = process.join.next_complete() {
                self.add_call(&call)?;
            }
        }
        while let Some(call) = process.join.next_at_end() {
            self.add_call(&call)?;
        }

        self.totals.end_process();
        if self.totals.gap.is_none() {
            self.totals.gap = log.gap;
        }
        Ok(())
    }

    fn add_call(&mut self, call: &Call) -> Result<()> {
        self.totals.add(call);
        serde_json::to_writer(&mut self.calls, call).at("write", self.calls_file)?;
        self.calls.write_all(b"\n").at("write", self.calls_file)
    }
}
