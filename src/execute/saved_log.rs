//! From a saved log to a result.

use super::recorder::Recorder;
use super::tally::{Tally, VerdictFile};
use super::verdict::{self, Expected};
use crate::event::{Events, Stream};
use crate::parse::{Format, Reader, Reading, Setup, Verdict};
use crate::plan::KnownFailures;
use crate::project::manifest::Expect;
use crate::record::{Repetition, Run, RunFolder};
use crate::support::error::{At, Error, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const RAW_LOG: &str = "repetition-1.stdout";

fn read(
    source: impl Read,
    setup: Setup<'_>,
    on_verdict: &mut dyn FnMut(&Verdict<'_>),
) -> io::Result<Reading> {
    let mut source = crate::support::files::decoded(source);
    let (mut reader, mut buffer) = (Reader::new(setup, on_verdict), vec![0; 128 << 10]);
    loop {
        match source.read(&mut buffer) {
            Ok(0) => return Ok(reader.finish()),
            Ok(length) => reader.feed(Stream::Stdout, &buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

pub(crate) fn read_file(
    path: &Path,
    setup: Setup<'_>,
    on_verdict: &mut dyn FnMut(&Verdict<'_>),
) -> Result<Reading> {
    File::open(path)
        .and_then(|file| read(file, setup, on_verdict))
        .at("read", path)
}

/// Fills in `run` from the log `source`, which messages call `name`. With `folder`, the log and its verdicts are kept there.
pub(crate) fn parse_log(
    mut source: impl Read,
    name: &str,
    setup: Setup<'_>,
    known: Option<&KnownFailures>,
    run: Run,
    folder: Option<&RunFolder>,
    events: Events<'_>,
) -> Result<Run> {
    let (format, mut verdicts) = (setup.format, folder.map(VerdictFile::new));
    let mut tally = Tally::new(verdicts.as_mut(), 1, known, None);
    let mut reading = match folder.map(|folder| folder.0.join(RAW_LOG)) {
        None => read(source, setup, &mut |verdict| tally.add(verdict)).at("read", name)?,
        Some(copy) => {
            File::create(&copy)
                .and_then(|mut file| io::copy(&mut source, &mut file))
                .at(&format!("copy {name} to"), &copy)?;
            read_file(&copy, setup, &mut |verdict| tally.add(verdict))?
        }
    };
    let digest = tally.finish(&mut reading.findings)?;
    let Some(found) = reading
        .format
        .filter(|_| reading.recognised || !reading.symptoms.is_empty())
    else {
        let known = Format::ALL.map(Format::word);
        let what = format.map_or("any format that armbench knows".into(), |format| {
            format!("the format {}", format.word())
        });
        return Err(
            Error::usage(format!("{name} is not in {what}")).help(format!(
                "--format takes {}; with `json`, every number counts as a metric",
                known.join(", ")
            )),
        );
    };
    let mut recorder = Recorder::for_run(Run {
        format: Some(found.word()),
        ..run
    });
    recorder.run.clocks.reason = Some("a log does not say".into());
    let judgement = verdict::judge(
        &reading,
        None,
        &Expected {
            expect: Expect::Tests,
            metrics: &[],
            checks: None,
            excuses_exit: false,
        },
    );
    recorder.add(
        Repetition {
            stdout: folder.map(|_| RAW_LOG.into()),
            ..Repetition::default()
        },
        reading,
        judgement,
        digest,
        events,
    );
    Ok(recorder.finish(None, None, events))
}
