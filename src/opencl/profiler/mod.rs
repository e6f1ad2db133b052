//! armbench's side of the OpenCL profiler: putting the forwarder in place, and making sense of its logs.

mod calls;
mod forwarder;
mod idle;
mod log;
mod totals;
#[path = "../../../forwarder/wire.rs"]
pub(crate) mod wire;

pub(crate) use calls::Window;
pub(crate) use forwarder::{EMBEDDED, Forwarders};
pub(crate) use totals::Totals;

use crate::support::error::{At, Result};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

/// Reads the log of each process in `logs`, and writes their calls to `calls_file`.
pub(crate) fn digest(logs: &Path, window: Window, calls_file: &Path) -> Result<Totals> {
    let mut paths: Vec<_> = fs::read_dir(logs)
        .at("read", logs)?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    let numbers = |path: &Path| -> Vec<u32> {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .split('-')
            .flat_map(str::parse)
            .collect()
    };
    paths.sort_by_cached_key(|path| numbers(path));
    let mut out =
        BufWriter::with_capacity(1 << 16, File::create(calls_file).at("write", calls_file)?);
    let mut totals = Totals::default();
    for path in paths {
        let mut log = match log::Log::open(&path) {
            Ok(log) => log,
            Err(problem) => {
                totals.gap = Some(problem);
                continue;
            }
        };
        let mut process =
            calls::Process::new(numbers(&path).first().copied().unwrap_or_default(), window);
        let mut take = |totals: &mut Totals, process: &mut calls::Process, is_end: bool| {
            while let Some(call) = process.next_call(is_end) {
                totals.add(&call);
                serde_json::to_writer(&mut out, &call).at("write", calls_file)?;
                out.write_all(b"\n").at("write", calls_file)?;
            }
            Ok(())
        };
        for record in &mut log {
            process.add(record, &mut totals);
            take(&mut totals, &mut process, false)?;
        }
        take(&mut totals, &mut process, true)?;
        totals.end_process();
        totals.gap = totals.gap.take().or(log.gap);
    }
    out.flush().at("write", calls_file)?;
    Ok(totals)
}
