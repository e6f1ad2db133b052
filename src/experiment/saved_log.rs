//! A run that was made elsewhere, and is read from its saved log.

use super::lab::Lab;
use crate::execute;
use crate::parse::{BackendRequest, Format, ReaderOptions, Symptom};
use crate::plan::KnownFailures;
use crate::record::{ALLOW_FALLBACK, BACKEND, Run, RunFolder, Store};
use crate::support::error::{At, Error, Result};
use crate::support::values::Variables;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What the user asked of `parse`.
pub(crate) struct LogSpec {
    /// `-` is stdin.
    pub file: PathBuf,
    /// `None` to detect it.
    pub format: Option<Format>,
    pub known_failures: Option<PathBuf>,
    /// What a runtime was asked for, which its log may not say.
    pub env: Variables,
    /// Whether to store the run. One with a name or a tag is stored anyway.
    pub saves: bool,
    pub name: Option<String>,
    pub tags: Vec<String>,
}

/// What a log says.
pub(crate) struct ParsedLog {
    pub run: Run,
    /// `None` if the run is not stored.
    pub folder: Option<RunFolder>,
}

pub(crate) fn parse(lab: &Lab<'_>, spec: LogSpec) -> Result<ParsedLog> {
    let (log_name, log) = open(&spec.file)?;
    let symptoms = symptoms_of_every_library(lab)?;
    let known_failures = match &spec.known_failures {
        Some(path) => Some(KnownFailures::read(path)?),
        None => None,
    };
    let backend = backend_request(&spec.env)?;
    let options = ReaderOptions {
        backend: Some(&backend),
        format: spec.format,
        is_saved_log: true,
        symptoms: &symptoms,
        ..ReaderOptions::default()
    };
    let read_log = |run: Run, folder: Option<&RunFolder>| {
        let known = known_failures.as_ref();
        execute::parse_log(
            log,
            &log_name,
            options,
            known,
            run,
            folder,
            &mut lab.events(),
        )
    };

    let saves = spec.saves || spec.name.is_some() || !spec.tags.is_empty();
    let blank = Run {
        name: spec.name,
        tags: spec.tags,
        env: spec.env,
        ..Run::new("parse")
    };
    if saves {
        return store(lab.store, blank, read_log);
    }
    Ok(ParsedLog {
        run: read_log(blank, None)?,
        folder: None,
    })
}

fn backend_request(env: &Variables) -> Result<BackendRequest> {
    let mut names = env.keys();
    if let Some(name) = names.find(|name| ![BACKEND, ALLOW_FALLBACK].contains(&name.as_str())) {
        let error = Error::usage(format!("{name} means nothing to a log"));
        return Err(error.help(format!("`parse` takes {BACKEND} and {ALLOW_FALLBACK}")));
    }
    BackendRequest::of(env)
}

/// The log's name for messages, and its bytes.
fn open(file: &Path) -> Result<(String, Box<dyn Read>)> {
    if file.as_os_str() == "-" {
        return Ok(("stdin".into(), Box::new(io::stdin().lock())));
    }
    let opened = File::open(file).at("read", file)?;
    Ok((file.display().to_string(), Box::new(opened)))
}

/// The messages that explain a failure. A log does not say which library printed it, so those of
/// all libraries count.
fn symptoms_of_every_library(lab: &Lab<'_>) -> Result<Vec<Symptom>> {
    let mut symptoms = Vec::new();
    for name in lab.workspace.library_names() {
        symptoms.extend(lab.workspace.library(&name)?.symptoms);
    }
    symptoms.extend(Symptom::common()?);
    Ok(symptoms)
}

/// Reads the log into a new run's folder, and saves the run. A log that cannot be read to its end
/// leaves no run behind.
fn store(
    store: &Store,
    mut blank: Run,
    read_log: impl FnOnce(Run, Option<&RunFolder>) -> Result<Run>,
) -> Result<ParsedLog> {
    // Given back just before the result is saved, in case the log's copy fills the disk.
    let reserved_space = store.reserve()?;
    let folder = store.create(&mut blank)?;
    let parsed = read_log(blank, Some(&folder));
    drop(reserved_space);

    let path = folder.path().to_owned();
    let saved = parsed.and_then(|mut run| {
        let folder = Some(folder.finish(&mut run)?);
        Ok(ParsedLog { run, folder })
    });
    if saved.is_err() {
        let _ = fs::remove_dir_all(path);
    }
    saved
}
