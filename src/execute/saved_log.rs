//! From a saved log to a result.

use super::judge::{self, Expected};
use super::logs::Logs;
use super::recorder::{JudgedRepetition, Recorder};
use super::tally::{Tally, TallySummary};
use super::verdict_file::VerdictFile;
use crate::event::{Events, Stream};
use crate::parse::{Format, ParsedVerdict, Reader, ReaderOptions, Reading};
use crate::plan::KnownFailures;
use crate::project::manifest::Expect;
use crate::record::{Repetition, Run, RunFolder};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const BUFFER_BYTES: usize = 128 << 10;

/// Nothing is known of the command that printed a log, so only its tests are judged.
const EXPECTED_OF_A_LOG: Expected<'static> = Expected {
    expect: Expect::Tests,
    metrics: &[],
    checks: None,
    has_excused_failures: false,
};

/// Fills in `run` from the log `source`, which messages call `name`.
/// With a `folder`, the log and its verdicts are kept there.
pub(crate) fn parse_log(
    source: impl Read,
    name: &str,
    setup: ReaderOptions<'_>,
    known_failures: Option<&KnownFailures>,
    mut run: Run,
    folder: Option<&RunFolder>,
    events: Events<'_>,
) -> Result<Run> {
    let mut verdicts = folder.map(VerdictFile::new);
    let mut tally = Tally::for_saved_log(known_failures, verdicts.as_mut());
    let add_verdict = &mut |verdict: &ParsedVerdict<'_>| tally.add(verdict);
    let mut record = Repetition::default();

    let mut reading = if let Some(folder) = folder {
        let copy_name = Logs::file_name(1, Stream::Stdout);
        let copy = folder.path().join(&copy_name);
        record.stdout = Some(copy_name);
        write_copy(source, &copy).at(&format!("copy {name} to"), &copy)?;
        read_file(&copy, setup, add_verdict)?
    } else {
        read(source, setup, add_verdict).at("read", name)?
    };
    let tests = tally.finish(&mut reading.findings)?;

    let format = shown_format(&reading).ok_or_else(|| unknown_format(name, setup.format))?;
    run.format = Some(format.word());
    run.clocks.reason = Some("a log does not say".into());

    Ok(judge_and_record(run, record, reading, tests, events))
}

/// Finishes `run` with the log as its only repetition.
fn judge_and_record(
    run: Run,
    record: Repetition,
    reading: Reading,
    tests: TallySummary,
    events: Events<'_>,
) -> Run {
    let judgement = judge::judge(&reading, None, &EXPECTED_OF_A_LOG);
    let repetition = JudgedRepetition {
        record,
        findings: reading.findings,
        judgement,
        tests,
    };

    let mut recorder = Recorder::new(run);
    recorder.add(repetition, events);
    recorder.finish(None, None, events)
}

fn write_copy(mut source: impl Read, copy: &Path) -> io::Result<()> {
    io::copy(&mut source, &mut File::create(copy)?)?;
    Ok(())
}

/// The log's format, if it has a line of that format or a known error message.
fn shown_format(reading: &Reading) -> Option<Format> {
    if reading.recognised || !reading.seen_symptoms.is_empty() {
        reading.format
    } else {
        None
    }
}

fn unknown_format(name: &str, requested: Option<Format>) -> Error {
    let expected = match requested {
        Some(format) => format!("the format {}", format.word()),
        None => "any format that armbench knows".into(),
    };
    let formats: Vec<_> = Format::all().map(Format::word).collect();
    let formats = formats.join(", ");
    Error::usage(format!("{name} is not in {expected}")).help(format!(
        "--format takes {formats}; with `json`, every number counts as a metric"
    ))
}

/// Reads a file as if a program had printed it.
pub(super) fn read_file(
    path: &Path,
    setup: ReaderOptions<'_>,
    on_verdict: &mut dyn FnMut(&ParsedVerdict<'_>),
) -> Result<Reading> {
    File::open(path)
        .and_then(|file| read(file, setup, on_verdict))
        .at("read", path)
}

fn read(
    source: impl Read,
    setup: ReaderOptions<'_>,
    on_verdict: &mut dyn FnMut(&ParsedVerdict<'_>),
) -> io::Result<Reading> {
    let mut source = files::decoded(source);
    let mut reader = Reader::new(setup, on_verdict);
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match source.read(&mut buffer) {
            Ok(0) => return Ok(reader.finish()),
            Ok(length) => reader.feed(Stream::Stdout, &buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
