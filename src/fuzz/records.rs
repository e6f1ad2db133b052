//! What a run leaves on disk.

use super::messages::reads_back;
use super::{as_file, scratch};
use crate::analysis::compare::{Comparison, THRESHOLD, Verdict};
use crate::opencl::profiler::wire::{HEADER, MAGIC, TAIL};
use crate::opencl::profiler::{self, Window};
use crate::present::export::{Export, Format};
use crate::record::{Activity, Call, Run, RunFolder, Store};
use clap::ValueEnum;
use std::fs;

/// The input is the records of one process.
pub(crate) fn profiler_log(records: &[u8]) -> bool {
    let mut log = [MAGIC, records.len() as u64].map(u64::to_ne_bytes).concat();
    let (flushed, tail) = records.split_at(records.len() / TAIL * TAIL);
    log.resize(HEADER, 0);
    log.extend(tail);
    log.extend(vec![0; TAIL - tail.len()]);
    log.extend(flushed);
    as_file("logs/1", &log);
    let totals =
        profiler::digest(&scratch("logs"), Window::open().close(), &scratch("calls")).unwrap();
    let activity = totals.activity(String::new());
    assert!(activity.idle_ms <= activity.span_ms);
    assert!(
        totals
            .measurements()
            .iter()
            .all(|one| one.mean.is_some_and(|ms| ms.is_finite() && ms >= 0.0))
    );
    reads_back::<Activity>(&serde_json::to_vec(&activity).unwrap()).expect("the totals read back");
    let calls = fs::read_to_string(scratch("calls")).unwrap();
    calls
        .lines()
        .for_each(|line| drop(serde_json::from_str::<Call>(line).expect(line)));
    totals.gap.is_none() && activity.dispatches > 0
}

/// A result that loads can be listed, reported and exported, and is no slower than itself.
pub(crate) fn result(bytes: &[u8]) -> bool {
    as_file("run/result.json", bytes);
    let (folder, store) = (RunFolder(scratch("run")), Store::at(scratch("none")));
    let (entry, Ok(stored)) = (folder.entry(), folder.open()) else {
        return false;
    };
    assert_eq!(entry.unwrap().status, stored.run.status);
    reads_back::<Run>(bytes);
    if let Ok(comparison) = Comparison::of(&stored, &stored, THRESHOLD) {
        assert!(!matches!(
            comparison.verdict,
            Verdict::Slower | Verdict::Faster
        ));
    }
    for format in Format::value_variants() {
        let mut out = Vec::new();
        if (Export {
            stored: &stored,
            baseline: None,
            better: None,
        })
        .write(*format, &mut out)
        .is_ok()
            && format.is_json()
        {
            serde_json::from_slice::<serde::de::IgnoredAny>(&out).unwrap();
        }
    }
    let runs = [stored.clone(), stored];
    let _ = crate::present::report::of_runs(&runs, THRESHOLD, &store);
    crate::present::report::of_runs(&runs[..1], THRESHOLD, &store).is_ok()
}
