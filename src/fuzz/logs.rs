//! Each log format, and the detection of one.

use super::helpers::assert_reads_back;
use crate::event::Stream;
use crate::execute::parse_log;
use crate::parse::{Format, MetricRule, ParsedVerdict, Reader, ReaderOptions, Reading, Symptom};
use crate::record::{Measurement, Run, Status, TestStatus};
use std::sync::LazyLock;

const ARMCL_FORMATS: [Format; 2] = [Format::Armcl, Format::ArmclJson];
/// As the size of a chunk: the whole log at once.
const WHOLE: usize = usize::MAX;
const LARGEST_SMALL_CHUNK: usize = 61;

static SYMPTOMS: LazyLock<Vec<Symptom>> = LazyLock::new(|| Symptom::common().unwrap());
static METRIC_RULES: LazyLock<Vec<MetricRule>> = LazyLock::new(|| {
    let rules = r#"[
        {"name": "word", "regex": "(?<value>\\S+) ms"},
        {"name": "digits", "regex": "(?<value>[0-9 ]*)[,)]"},
        {"name": "number", "regex": "(?<test>[a-z]*)=${NUMBER}"}
    ]"#;
    serde_json::from_str(rules).unwrap()
});

/// Reads the log in each of ArmCL's formats. Returns whether one of them recognised it.
pub(super) fn armcl_formats(log: &[u8]) -> bool {
    read_as_each(ARMCL_FORMATS, log)
}

/// Reads the log in each format that is not ArmCL's. Returns whether one of them recognised it.
pub(super) fn other_formats(log: &[u8]) -> bool {
    let others = Format::all().filter(|format| !ARMCL_FORMATS.contains(format));
    read_as_each(others, log)
}

/// Checks that the result of a log of unknown format reads back, and that it does not pass if the
/// log has a failure. Returns whether the log gave a result.
pub(super) fn detection(log: &[u8]) -> bool {
    assert_chunk_size_changes_nothing(log);

    let options = ReaderOptions {
        is_saved_log: true,
        symptoms: &SYMPTOMS,
        ..ReaderOptions::default()
    };
    let blank_run = Run::new("parse");
    let Ok(run) = parse_log(log, "log", options, None, blank_run, None, &mut |_| {}) else {
        return false;
    };

    if run.status == Status::Passed {
        assert_eq!(run.counts.failed, 0);
        assert_eq!(run.counts.crashed, 0);
        assert!(run.failures.is_empty());
    }
    assert_reads_back(&run);
    true
}

fn assert_chunk_size_changes_nothing(log: &[u8]) {
    let options = ReaderOptions {
        is_saved_log: true,
        metrics: &METRIC_RULES,
        ..ReaderOptions::default()
    };
    let at_once = read_checked(options, log, WHOLE);
    let in_chunks = read_checked(options, log, 1 + log.len() % LARGEST_SMALL_CHUNK);

    assert_eq!(at_once.format, in_chunks.format);
    assert_eq!(at_once.findings, in_chunks.findings);
}

/// Returns whether any of `formats` recognised the log.
fn read_as_each(formats: impl IntoIterator<Item = Format>, log: &[u8]) -> bool {
    let mut is_recognised = false;
    for format in formats {
        let options = ReaderOptions {
            format: Some(format),
            // The length lets the fuzzer choose between a saved log and a running program.
            is_saved_log: log.len().is_multiple_of(2),
            ..ReaderOptions::default()
        };
        is_recognised |= read_checked(options, log, WHOLE).recognised;
    }
    is_recognised
}

/// Reads `log`, and checks that no failure is lost and that every measurement is sound.
fn read_checked(options: ReaderOptions<'_>, log: &[u8], chunk_size: usize) -> Reading {
    let mut failed_verdicts = 0;
    let mut count_failure = |verdict: &ParsedVerdict<'_>| {
        if verdict.status >= TestStatus::Failed {
            failed_verdicts += 1;
        }
    };
    let mut reader = Reader::new(options, &mut count_failure);
    for chunk in log.chunks(chunk_size) {
        reader.feed(Stream::Stdout, chunk);
    }
    let reading = reader.finish();

    let counts = reading.findings.counts;
    let counted_failures = counts.failed + counts.crashed;
    assert!(counted_failures >= failed_verdicts, "a failure was lost");
    for measurement in &reading.findings.measurements {
        assert_is_sound(measurement);
    }
    reading
}

/// Every number is finite, and every sample lies between the minimum and the maximum.
fn assert_is_sound(measurement: &Measurement) {
    let Measurement {
        mean,
        median,
        min,
        max,
        ..
    } = *measurement;
    for statistic in [mean, median, min, max].into_iter().flatten() {
        assert!(statistic.is_finite(), "{measurement:?}");
    }

    for &sample in &measurement.samples {
        assert!(sample.is_finite(), "{measurement:?}");
        assert!(min.is_some_and(|min| min <= sample), "{measurement:?}");
        assert!(max.is_some_and(|max| max >= sample), "{measurement:?}");
    }
}
