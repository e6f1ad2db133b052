//! What the board was like before armbench changed it. Written before the first change.

use crate::board::machine::boot_id;
use crate::support::{files, limits};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    schema: u32,
    boot_id: String,
    /// Changed by `clocks pin`; only `clocks restore` undoes these.
    pub held: Vec<Entry>,
    /// Changed by a run that is going on, or was killed.
    pub active: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: String,
    pub folder: PathBuf,
    pub pinned_hz: u64,
    pub(super) prior: Prior,
    pub(super) settings: BTreeMap<PathBuf, String>,
}

/// The values to write back, in the files' own units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Prior {
    Limits { min: i64, max: i64 },
    Fixed(i64),
}

#[derive(Debug)]
pub(crate) enum Unreadable {
    Newer,
    Damaged(String),
}

impl Journal {
    pub(crate) fn file(folder: &Path) -> PathBuf {
        folder.join("journal.json")
    }

    /// A reboot resets every clock, so a journal from an earlier boot reads as empty.
    pub(crate) fn read(folder: &Path) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
            boot_id: String,
        }
        let damaged = |cause: &dyn std::fmt::Display| Unreadable::Damaged(cause.to_string());
        let mut bytes = Vec::new();
        // A longer one is cut short here, and so reads as damaged.
        let read = |file: fs::File| {
            file.take(limits::JSON_FILE.bytes as u64)
                .read_to_end(&mut bytes)
        };
        match fs::File::open(Self::file(folder)).and_then(read) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| damaged(&error))?,
        };
        match serde_json::from_slice(&bytes).map_err(|error| damaged(&error))? {
            Header {
                boot_id: theirs, ..
            } if theirs != boot_id() => Ok(Self::default()),
            Header { schema, .. } if schema > SCHEMA => Err(Unreadable::Newer),
            Header { .. } => serde_json::from_slice(&bytes).map_err(|error| damaged(&error)),
        }
    }

    /// Deletes one from an earlier boot. The board's lock must be held.
    pub(crate) fn drop_if_void(folder: &Path) {
        if let Some(void) = Self::read(folder).ok().filter(Self::is_empty) {
            let _ = void.write(folder);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty() && self.active.is_empty()
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), String> {
        let file = Self::file(folder);
        let written = match self.is_empty() {
            true => fs::remove_file(&file).or_else(|error| {
                if error.kind() == ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            }),
            false => files::write_json(
                &file,
                &Self {
                    schema: SCHEMA,
                    boot_id: boot_id(),
                    ..self.clone()
                },
            ),
        };
        written
            .map_err(|cause| format!("cannot write the clock journal {}: {cause}", file.display()))
    }
}
