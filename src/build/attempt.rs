//! What a folder's last build was given, and how it ended.
//!
//! A stamp speaks only of a whole build. This record is written before a build begins, so that the
//! next one knows what the folder has been through.

use super::sources::FileStates;
use super::surroundings::Surroundings;
use crate::support::error::{At, Result};
use crate::support::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// One run of a build's commands.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub identity: String,
    pub surroundings: Surroundings,
    pub source_folders: Vec<String>,
    /// Empty for a tool that notices every change by itself.
    pub source_files: FileStates,
    /// The files in the source that builds wrote there.
    pub by_products: BTreeSet<String>,
    /// The options that the tool said it did not use. It says so only in a new folder.
    pub unused_options: Vec<String>,
    pub ending: BuildEnding,
    /// When this was last written, by the clock of the folder's file system: at the build's end or,
    /// if it was cut off, at its start.
    #[serde(skip)]
    pub written: Option<SystemTime>,
}

/// How a build's commands ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum BuildEnding {
    Whole,
    /// A command exited with an error.
    Failed,
    /// It was asked to stop, and had the time to tidy up.
    Stopped,
    /// It was killed, or the power went. A build that still runs has this too.
    CutOff,
}

impl Attempt {
    /// The record beside `folder`. One that cannot be read counts as none.
    pub(super) fn read(folder: &Path) -> Option<Self> {
        let file = attempt_file(folder);
        let mut attempt: Self = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        attempt.written = date_of(&file);
        Some(attempt)
    }

    pub(super) fn write(&mut self, folder: &Path) -> Result<()> {
        let file = attempt_file(folder);
        files::write_json(&file, self).at("write", &file)?;
        self.written = date_of(&file);
        Ok(())
    }

    /// Whether the commands, the options, the environment and the compilers are those of `other`.
    pub(super) fn has_settings_of(&self, other: &Self) -> bool {
        let change = self.surroundings.change_since(&other.surroundings);
        self.identity == other.identity && change.is_none()
    }
}

/// When a file's content was last written.
pub(super) fn date_of(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn attempt_file(folder: &Path) -> PathBuf {
    folder.with_added_extension("attempt")
}
