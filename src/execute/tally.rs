//! Follows every verdict of a repetition: writes it down, applies known failures, and groups equal errors.

use crate::parse::{Findings, Verdict};
use crate::plan::KnownFailures;
use crate::record::{Counts, Failure, FailureGroup, RunFolder, TestStatus};
use crate::support::error::{At, Result};
use crate::support::limits;
use crate::support::text::{self, pattern};
use crate::support::values::Pattern;
use indexmap::IndexMap;
use serde::Serialize;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const MOST_LISTED: usize = 1_000;
const MOST_GROUPS: usize = 200;

/// `tests.jsonl`, made when the first verdict comes.
pub(crate) struct VerdictFile {
    path: PathBuf,
    file: io::Result<Option<BufWriter<File>>>,
    flushed: Instant,
}

impl VerdictFile {
    pub(crate) fn new(folder: &RunFolder) -> Self {
        Self {
            path: folder.verdicts_file(),
            file: Ok(None),
            flushed: Instant::now(),
        }
    }

    fn write(&mut self, repetition: usize, verdict: &Verdict<'_>) {
        #[derive(Serialize)]
        struct Row<'a> {
            repetition: usize,
            #[serde(flatten)]
            verdict: &'a Verdict<'a>,
        }
        let Ok(slot) = &mut self.file else { return };
        let opened = slot
            .take()
            .map_or_else(|| File::create(&self.path).map(BufWriter::new), Ok);
        self.file = opened.and_then(|mut file| {
            serde_json::to_writer(
                &mut file,
                &Row {
                    repetition,
                    verdict,
                },
            )?;
            file.write_all(b"\n")?;
            // So that a killed run can be resumed near where it was.
            if self.flushed.elapsed() > Duration::from_millis(100) {
                self.flushed = Instant::now();
                file.flush()?;
            }
            Ok(Some(file))
        });
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        match &mut self.file {
            Ok(file) => file
                .as_mut()
                .map_or(Ok(()), Write::flush)
                .at("write", &self.path),
            Err(error) => {
                Err(std::io::Error::new(error.kind(), error.to_string())).at("write", &self.path)
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Tally<'a> {
    pub file: Option<&'a mut VerdictFile>,
    pub repetition: usize,
    pub known: Option<&'a KnownFailures>,
    /// Tests that do not match are left out.
    pub only: Option<&'a Pattern>,
    /// When set, tests are only named here, one a line, and get no verdict.
    pub listing: Option<String>,
    /// The counts so far, for progress. A harness's own summary has the last word.
    pub counts: Counts,
    /// Tests run in the order of their ids.
    pub last_id: Option<u64>,
    /// What the parser counted and this tally counts otherwise, or not at all.
    taken: Counts,
    excused: u64,
    failures: Vec<Failure>,
    groups: IndexMap<String, FailureGroup>,
    passed_though_known: Vec<(usize, String)>,
    entries_that_failed: HashSet<usize>,
}

/// What a tally adds to a parser's findings.
#[derive(Debug, Default)]
pub(crate) struct Digest {
    pub groups: Vec<FailureGroup>,
    pub unexpected_passes: Vec<String>,
    /// Whether the harness saw failures that do not count, which explains its exit code.
    pub has_excused_failures: bool,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(
        file: Option<&'a mut VerdictFile>,
        repetition: usize,
        known: Option<&'a KnownFailures>,
        only: Option<&'a Pattern>,
    ) -> Self {
        Self {
            file,
            repetition,
            known,
            only,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, verdict: &Verdict<'_>) {
        self.last_id = verdict.id.or(self.last_id);
        if self.only.is_some_and(|only| !only.is_match(verdict.test)) {
            *self.taken.of(verdict.status) += 1;
            return;
        }
        if let Some(names) = &mut self.listing {
            names.extend([verdict.test, "\n"]);
            (*self.taken.of(verdict.status), self.counts.listed) =
                (*self.taken.of(verdict.status) + 1, self.counts.listed + 1);
            return;
        }
        let (entry, mut status) = (
            self.known.and_then(|known| {
                known
                    .entry_for(verdict.test)
                    .or_else(|| known.entry_for_all(&verdict.failed_parts()))
            }),
            verdict.status,
        );
        match entry {
            Some(entry) if status >= TestStatus::Failed => {
                *self.taken.of(status) += 1;
                (status, self.excused) = (TestStatus::ExpectedFailure, self.excused + 1);
                self.entries_that_failed.insert(entry);
            }
            Some(entry)
                if status == TestStatus::Passed && self.passed_though_known.len() < MOST_LISTED =>
            {
                self.passed_though_known
                    .push((entry, text::head(verdict.test, 1_000).into()));
            }
            None if status >= TestStatus::Failed => self.fail(verdict),
            _ => {}
        }
        *self.counts.of(status) += 1;
        if let Some(file) = &mut self.file {
            file.write(self.repetition, &Verdict { status, ..*verdict });
        }
    }

    fn fail(&mut self, verdict: &Verdict<'_>) {
        let failure = verdict.failure();
        // Errors are equal when they differ only in their values. A line number is no value.
        let first_line = text::head(failure.message.lines().next().unwrap_or_default(), 300);
        let key = pattern!(r"(^|[^:\w.])\d[\d.]*")
            .replace_all(first_line, "$1#")
            .into_owned();
        if self.groups.len() < MOST_GROUPS || self.groups.contains_key(&key) {
            let group = self.groups.entry(key).or_insert_with(|| FailureGroup {
                message: first_line.into(),
                ..FailureGroup::default()
            });
            group.count += 1;
            group
                .tests
                .extend((group.tests.len() < 3).then(|| failure.test.clone()));
        }
        if self.failures.len() < limits::FAILURES {
            self.failures.push(failure);
        }
    }

    pub(crate) fn finish(self, findings: &mut Findings) -> Result<Digest> {
        self.file.map_or(Ok(()), VerdictFile::flush)?;
        let (counts, mut taken) = (&mut findings.counts, self.taken);
        for status in TestStatus::ALL {
            *counts.of(status) = counts.of(status).saturating_sub(*taken.of(status));
        }
        counts.expected_failures += self.excused;
        counts.listed += self.listing.map_or(0, |_| self.counts.listed);
        findings.failures_omitted =
            (self.counts.failed + self.counts.crashed) - self.failures.len() as u64;
        // A parser may have added to a message after its verdict.
        let parsed = std::mem::replace(&mut findings.failures, self.failures);
        let mut groups: Vec<FailureGroup> = self.groups.into_values().collect();
        if let ([late], [failure], [group]) =
            (&parsed[..], &mut findings.failures[..], &mut groups[..])
            && failure.message.is_empty()
        {
            (failure.message, group.message) = (
                late.message.clone(),
                late.message.lines().next().unwrap_or_default().into(),
            );
        }
        if let Some(only) = self.only {
            findings
                .measurements
                .retain(|one| one.test.as_ref().is_none_or(|test| only.is_match(test)));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        // A pattern still has its use while any of its tests fails.
        let unexpected = self
            .passed_though_known
            .into_iter()
            .filter(|(entry, _)| !self.entries_that_failed.contains(entry));
        Ok(Digest {
            groups,
            unexpected_passes: unexpected.map(|(_, test)| test).collect(),
            has_excused_failures: taken.failed + taken.crashed > 0,
        })
    }
}
