//! Carries the local sizes that a search found for a capture into the library's tuner file.

use crate::parse::WorkbenchFinding;
use crate::plan::adapter::tuner_file;
use crate::record::{StoredRun, repetition_folder};
use crate::support::error::{At, Error, Result};
use crate::support::{files, limits};
use std::path::Path;

/// The keys that a captured program's dispatches have in a tuner file.
pub(crate) struct TunerKeys {
    keys: String,
    /// Which dispatch of each kernel was captured. `None` if all were.
    captured_number: Option<usize>,
}

impl TunerKeys {
    pub(crate) fn of(stored: Option<&StoredRun>) -> Result<Self> {
        let name = format!("{}/{}", repetition_folder(1), tuner_file::KEYS_FILE);
        let found = stored.map(|stored| (stored, stored.folder.path().join(name)));
        let Some((stored, path)) = found.filter(|(_, path)| path.exists()) else {
            let error =
                Error::usage("--tuner-file needs the keys that the library gives its dispatches");
            return Err(error.help(
                "name a run that captured a graph, on an instance that is built from source",
            ));
        };
        let number = stored
            .run
            .capture
            .as_ref()
            .and_then(|capture| capture.number);
        Ok(Self {
            keys: limits::TUNER_FILE.read(&path)?,
            captured_number: number.and_then(|number| number.try_into().ok()),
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
            let Some(key) = tuner_file::key_of(&self.keys, kernel, number) else {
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
