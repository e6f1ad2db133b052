//! What the board was like before armbench changed it. Written before the first change.
//!
//! Guardians of other releases read the same file, so the names of the fields must stay. The names
//! of the types show in the message about a damaged journal.

use crate::board::machine::boot_id;
use crate::support::{files, limits};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const SCHEMA: u32 = 1;

/// Every change to the board that is still to be undone.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    schema: u32,
    boot_id: String,
    /// Changed by `clocks pin`; only `clocks restore` undoes these.
    pub held: Vec<Entry>,
    /// Changed by a run that is going on, or was killed. The oldest is first.
    pub active: Vec<Entry>,
}

/// The part of a journal that every schema has.
#[derive(Deserialize)]
struct Header {
    schema: u32,
    boot_id: String,
}

/// One pinned domain, and how to put it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: String,
    pub folder: PathBuf,
    pub pinned_hz: u64,
    pub(super) prior: Prior,
    /// The earlier value of each setting that the pin changes, by its file.
    pub(super) settings: BTreeMap<PathBuf, String>,
    /// A CPU that was offline, and is brought online so that its cluster can be restored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) woken_cpu: Option<usize>,
    /// The number of the board's power mode when `prior` was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) power_mode: Option<i64>,
}

impl Entry {
    pub(crate) fn is_from_another_mode(&self, present_mode: i64) -> bool {
        self.power_mode.is_some_and(|mode| mode != present_mode)
    }

    /// The upper limit that the domain goes back to, in its files' unit.
    pub(crate) fn prior_max(&self) -> Option<i64> {
        match self.prior {
            Prior::Limits { max, .. } => Some(max),
            Prior::Fixed(_) => None,
        }
    }
}

/// The values to write back to a domain's control files, in the files' own units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Prior {
    Limits { min: i64, max: i64 },
    Fixed(i64),
}

/// Why a journal cannot be read.
#[derive(Debug)]
pub(crate) enum JournalError {
    /// A later release wrote it.
    Newer,
    Damaged(String),
}

impl<E: Error> From<E> for JournalError {
    fn from(cause: E) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl Journal {
    pub(super) fn file(folder: &Path) -> PathBuf {
        folder.join("journal.json")
    }

    /// Reads the journal in `folder`. A missing one reads as empty. So does one from an earlier
    /// boot, because a reboot resets every clock.
    pub(crate) fn read(folder: &Path) -> Result<Self, JournalError> {
        let bytes = match read_within_limit(&Self::file(folder)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read?,
        };

        let header: Header = serde_json::from_slice(&bytes)?;
        if header.boot_id != boot_id() {
            return Ok(Self::default());
        }
        if header.schema > SCHEMA {
            return Err(JournalError::Newer);
        }
        Ok(serde_json::from_slice(&bytes)?)
    }

    /// Deletes a journal that reads as empty, such as one from an earlier boot.
    /// The board's lock must be held.
    pub(crate) fn remove_if_empty(folder: &Path) {
        if Self::read(folder).is_ok_and(|journal| journal.is_empty()) {
            let _ = fs::remove_file(Self::file(folder));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty() && self.active.is_empty()
    }

    pub(super) fn held_entry(&self, domain_folder: &Path) -> Option<&Entry> {
        self.held.iter().find(|entry| entry.folder == domain_folder)
    }

    pub(super) fn active_entry(&self, domain_folder: &Path) -> Option<&Entry> {
        self.active
            .iter()
            .find(|entry| entry.folder == domain_folder)
    }

    pub(super) fn active_entry_mut(&mut self, domain_folder: &Path) -> Option<&mut Entry> {
        self.active
            .iter_mut()
            .find(|entry| entry.folder == domain_folder)
    }

    /// Moves the active entries of `domain_folders` to the held ones.
    /// A domain that is held already keeps the prior state of its first hold.
    pub(super) fn hold(&mut self, domain_folders: &[PathBuf]) {
        let is_chosen = |entry: &mut Entry| domain_folders.contains(&entry.folder);
        for entry in self.active.extract_if(.., is_chosen) {
            let earlier = self
                .held
                .iter_mut()
                .find(|held| held.folder == entry.folder);
            match earlier {
                Some(earlier) => earlier.pinned_hz = entry.pinned_hz,
                None => self.held.push(entry),
            }
        }
    }

    /// Makes the held entries active, so that any guardian will undo them.
    /// Each replaces an active entry of the same domain, whose prior state is only the held pin.
    pub(super) fn release(&mut self) {
        for held in &self.held {
            self.active.retain(|entry| entry.folder != held.folder);
        }
        self.active.append(&mut self.held);
    }

    /// Replaces the file in one step. An empty journal has no file. Whoever uses the board next
    /// must be able to read it.
    pub(super) fn write(&self, folder: &Path) -> Result<(), String> {
        let file = Self::file(folder);
        let written = if self.is_empty() {
            remove_if_present(&file)
        } else {
            let stamped = Self {
                schema: SCHEMA,
                boot_id: boot_id(),
                ..self.clone()
            };
            files::write_public_json(&file, &stamped)
        };
        written
            .map_err(|cause| format!("cannot write the clock journal {}: {cause}", file.display()))
    }
}

/// Reads up to the limit for a JSON file. A longer journal is cut short, and so reads as damaged.
fn read_within_limit(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?
        .take(limits::JSON_FILE.bytes as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn remove_if_present(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn entry(name: &str, pinned_hz: u64, prior: Prior) -> Entry {
        Entry {
            name: name.into(),
            folder: name.into(),
            pinned_hz,
            prior,
            settings: BTreeMap::new(),
            woken_cpu: None,
            power_mode: None,
        }
    }

    /// The GPU was at 1, is held at 2, and a run has pinned it at 3, and the CPU too.
    fn pinned_over_a_hold() -> Journal {
        Journal {
            held: vec![entry("gpu", 2, Prior::Fixed(1))],
            active: vec![
                entry("gpu", 3, Prior::Fixed(2)),
                entry("cpu", 9, Prior::Limits { min: 7, max: 8 }),
            ],
            ..Journal::default()
        }
    }

    #[test]
    fn a_second_hold_keeps_the_first_ones_prior_state() {
        let mut journal = pinned_over_a_hold();
        let cpu = journal.active[1].clone();
        journal.hold(&["gpu".into()]);

        assert_eq!(journal.held, [entry("gpu", 3, Prior::Fixed(1))]);
        assert_eq!(journal.active, [cpu]);
    }

    #[test]
    fn a_release_goes_back_to_before_the_hold() {
        let mut journal = pinned_over_a_hold();
        let cpu = journal.active[1].clone();
        journal.release();

        assert!(journal.held.is_empty());
        assert_eq!(journal.active, [cpu, entry("gpu", 2, Prior::Fixed(1))]);
    }

    #[test]
    fn the_file_is_the_one_that_installed_guardians_read() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = pinned_over_a_hold();
        journal.active.remove(0);
        journal.write(folder.path()).unwrap();

        let expected = json!({
            "schema": 1,
            "boot_id": boot_id(),
            "held": [{
                "name": "gpu", "folder": "gpu", "pinned_hz": 2,
                "prior": { "fixed": 1 }, "settings": {}
            }],
            "active": [{
                "name": "cpu", "folder": "cpu", "pinned_hz": 9,
                "prior": { "limits": { "min": 7, "max": 8 } }, "settings": {}
            }]
        });
        let written = fs::read_to_string(folder.path().join("journal.json")).unwrap();
        assert_eq!(written, format!("{expected:#}\n"));
    }
}
