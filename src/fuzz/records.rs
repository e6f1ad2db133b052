//! What a run leaves on disk.

use super::helpers::{assert_reads_back, decode_checked, scratch_path, write_scratch_file};
use crate::analysis::compare::{Comparison, Question, Verdict};
use crate::analysis::history::{History, Memory, Workloads};
use crate::opencl::profiler::wire::{HEADER, MAGIC, TAIL};
use crate::opencl::profiler::{self, Window};
use crate::present::export::{ExportFormat, RunExport};
use crate::present::report;
use crate::record::{Call, Run, RunFolder, Store, StoredRun};
use clap::ValueEnum;
use serde::de::IgnoredAny;
use std::fs;

/// Takes the input as the records that the profiler logs for one process, and checks that their
/// totals are sound and that what is stored reads back. Returns whether the input was accepted as a
/// valid log, as each seed must be: one with no gap and at least one dispatch.
pub(super) fn profiler_log(records: &[u8]) -> bool {
    write_scratch_file("logs/1", &log_holding(records));
    let calls_file = scratch_path("calls");
    let window = Window::open().close();
    let totals = profiler::digest(&scratch_path("logs"), window, &calls_file).unwrap();

    let activity = totals.activity(String::new());
    assert!(activity.idle_ms <= activity.span_ms);
    assert_reads_back(&activity);
    for measurement in totals.measurements() {
        let time_ms = measurement.mean.expect("a total has a figure");
        assert!(time_ms.is_finite() && time_ms >= 0.0);
    }
    for line in fs::read_to_string(calls_file).unwrap().lines() {
        serde_json::from_str::<Call>(line).expect(line);
    }

    let is_whole_log = totals.gap.is_none();
    is_whole_log && activity.dispatches > 0
}

/// Lays out `records` as the forwarder does: a header, the block being filled, and the full blocks.
fn log_holding(records: &[u8]) -> Vec<u8> {
    let (full_blocks, tail) = records.split_at(records.len() / TAIL * TAIL);

    let mut log = [MAGIC, records.len() as u64].map(u64::to_ne_bytes).concat();
    log.resize(HEADER, 0);
    log.extend(tail);
    log.resize(HEADER + TAIL, 0);
    log.extend(full_blocks);
    log
}

/// Checks that a `result.json` which loads can be listed, compared, exported, followed and reported.
/// Returns whether it was accepted: it loads, and a report can be made of it.
pub(super) fn result(bytes: &[u8]) -> bool {
    write_scratch_file("run/result.json", bytes);
    let folder = RunFolder::new(scratch_path("run"));
    let entry = folder.entry();
    let Ok(stored) = folder.open() else {
        return false;
    };

    assert_eq!(entry.unwrap().status, stored.run.status);
    // This asserts that the run reads back; the decoded run is not needed.
    decode_checked::<Run>(bytes);
    assert_is_as_fast_as_itself(&stored);
    assert_json_exports_are_json(&stored);

    assert_has_a_history(&stored);

    let empty_store = Store::new(scratch_path("none"));
    let twice = [stored.clone(), stored];
    // The report of a comparison may be refused, but must not panic.
    let _ = report::of_runs(&twice, None, &empty_store);
    report::of_runs(&twice[..1], None, &empty_store).is_ok()
}

fn assert_is_as_fast_as_itself(stored: &StoredRun) {
    if let Ok(comparison) = Comparison::of(stored, stored, Question::at(None)) {
        let differs = matches!(comparison.verdict, Verdict::Slower | Verdict::Faster);
        assert!(!differs);
    }
}

fn assert_has_a_history(stored: &StoredRun) {
    let mut workloads = Workloads::default();
    for _ in 0..3 {
        workloads.add(stored.clone(), Question::at(None));
    }
    let memory = Memory {
        alarms: &[],
        recent_runs: 1,
    };
    let history = History::of(workloads, &[], &memory);
    assert_eq!(history.findings().count(), 0);
    report::of_history(&history);
}

/// Writes every export, since none may panic.
fn assert_json_exports_are_json(stored: &StoredRun) {
    for format in ExportFormat::value_variants() {
        let export = RunExport {
            stored,
            baseline: None,
            better: None,
        };
        let mut written = Vec::new();
        let is_written = export.write(*format, &mut written).is_ok();
        if is_written && format.is_json() {
            serde_json::from_slice::<IgnoredAny>(&written).unwrap();
        }
    }
}
