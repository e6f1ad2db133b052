//! Keeps track of a suite's deaths for which no test is to blame.

use crate::plan::EarlierRun;
use crate::record::{Code, Diagnosis, RunFolder};
use crate::support::text;
use std::fs;
use std::path::PathBuf;

/// In a run's folder: one such death a line.
pub(crate) const UNCONFIRMED_CRASHES_FILE: &str = "unconfirmed-crashes.txt";

/// How many deaths the diagnosis names.
const MAX_NAMED: usize = 5;

/// The deaths that did not happen again when the test ran alone.
pub(super) struct UnconfirmedCrashes {
    deaths: Vec<String>,
    file: PathBuf,
}

impl UnconfirmedCrashes {
    /// If `earlier` is being resumed, its deaths are this run's too.
    pub(super) fn new(folder: &RunFolder, earlier: Option<&EarlierRun>) -> Self {
        let mut crashes = Self {
            deaths: Vec::new(),
            file: folder.path().join(UNCONFIRMED_CRASHES_FILE),
        };
        if let Some(earlier) = earlier
            && earlier.resumes_build.is_some()
        {
            let earlier_file = earlier.verdicts.with_file_name(UNCONFIRMED_CRASHES_FILE);
            for death in fs::read_to_string(earlier_file).unwrap_or_default().lines() {
                crashes.add(death.into());
            }
        }
        crashes
    }

    /// Writes the death down at once, so that a run that resumes this one knows of it.
    pub(super) fn add(&mut self, death: String) {
        self.deaths.push(death);
        // A full disk is reported when the program's output is written.
        let _ = fs::write(&self.file, self.deaths.join("\n") + "\n");
    }

    pub(super) fn diagnosis(&self) -> Option<Diagnosis> {
        if self.deaths.is_empty() {
            return None;
        }
        let times = text::count(self.deaths.len(), "time");
        let named = self.deaths[..self.deaths.len().min(MAX_NAMED)].join("; ");
        Some(Diagnosis::new(
            Code::UnconfirmedCrash,
            format!("the suite died {times}, and no test did so alone: {named}"),
            "a death that depends on earlier tests means a leak, corrupted memory, or something outside ending it",
        ))
    }
}
