//! Carries the local sizes that a search found for a capture into the library's tuner file.

use crate::parse::WorkbenchFinding;
use crate::plan::adapter::{DispatchNotes, tuner_file};
use crate::record::StoredRun;
use crate::support::error::{At, Error, Result};
use crate::support::{files, limits};
use std::path::Path;

/// The keys that a captured program's dispatches have in a tuner file.
pub(crate) struct TunerKeys {
    notes: DispatchNotes,
    /// Which dispatch of each kernel was captured. `None` if all were.
    captured_number: Option<u64>,
}

impl TunerKeys {
    pub(crate) fn of(stored: Option<&StoredRun>) -> Result<Self> {
        let keys = stored.map(|StoredRun { run, folder }| Self {
            notes: DispatchNotes::of_repetition(folder, 1),
            captured_number: run.capture.as_ref().and_then(|capture| capture.number),
        });
        keys.filter(|keys| !keys.notes.is_empty()).ok_or_else(|| {
            Error::usage("--tuner-file needs the keys that the library gives its dispatches")
                .help("name a run that captured a graph, on an instance that has its source")
        })
    }

    /// Fails unless `file` is a tuner file or can become one, so that no search is made in vain.
    pub(crate) fn check_file(file: &Path) -> Result<()> {
        tuner_file::with_size(&read_if_there(file)?, "", &[]).ok_or_else(|| no_tuner_file(file))?;
        let folder = file
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        folder.map(Path::metadata).transpose().at("write", file)?;
        Ok(())
    }

    /// Puts the winners among `findings` into `file`. Returns a sentence on each.
    pub(crate) fn write(&self, findings: &[WorkbenchFinding], file: &Path) -> Result<Vec<String>> {
        let before = read_if_there(file)?;
        let mut text = before.clone();
        let notes = self.notes.by_dispatch();
        let mut sentences = Vec::new();
        for finding in findings {
            let WorkbenchFinding::Tuned {
                kernel,
                search,
                local,
                ..
            } = finding
            else {
                continue;
            };
            let number = self.captured_number.unwrap_or(*search);
            let key = notes
                .get(&(kernel.as_str(), number))
                .map(|note| &note.tuner_key);
            let Some(key) = key.filter(|key| !key.is_empty()) else {
                sentences.push(format!(
                    "{kernel}#{number} takes no size from a tuner file; try --lws"
                ));
                continue;
            };
            text = tuner_file::with_size(&text, key, local).ok_or_else(|| no_tuner_file(file))?;
            sentences.push(format!(
                "{} now has the size for {kernel}#{number}, as {key}",
                files::shown(file)
            ));
        }

        if text == before {
            sentences.push(format!("{} is left as it is", files::shown(file)));
        } else {
            files::write_atomically(file, text.as_bytes()).at("write", file)?;
        }
        Ok(sentences)
    }
}

fn read_if_there(file: &Path) -> Result<String> {
    if file.exists() {
        limits::TUNER_FILE.read(file)
    } else {
        Ok(String::new())
    }
}

fn no_tuner_file(file: &Path) -> Error {
    Error::usage(format!("{} is no tuner file", file.display()))
        .help("its lines must be KEY;X;Y;Z. Name another, or a new one")
}
