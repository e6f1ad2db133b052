//! The host's record of a job that it has not fetched yet. It outlives a host that is killed.

use super::Target;
use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files::Flock;
use crate::support::{files, text};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The outputs of one plan that the user wants copies of: the name of each, and where it goes.
pub(crate) type OutputCopies = Vec<(String, PathBuf)>;

/// All that `target attach` needs in order to find a job and fetch it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ticket {
    /// The job's id.
    pub job: String,
    /// The target's name, which a [`Target`] does not store.
    pub name: String,
    pub target: Target,
    /// The job's folder on the target.
    pub(super) folder: String,
    /// The target's boot id when the job began.
    #[serde(rename = "boot")]
    pub(super) boot_id: String,
    /// The results folder on this machine.
    pub(super) results: PathBuf,
    /// One entry for each plan of the job.
    pub copies: Vec<OutputCopies>,
    #[serde(skip)]
    pub(super) lock: Option<TicketLock>,
}

/// The lock on a ticket's file, held by the process that follows the job.
#[derive(Debug)]
pub(super) struct TicketLock {
    _file: File,
    path: PathBuf,
}

impl Ticket {
    /// Writes the ticket to its file, and locks that.
    pub(super) fn save(&mut self, home: &Home) -> Result<()> {
        let path = ticket_file(home, &self.job);
        let file = self.write_and_lock(home, &path).at("write", &path)?;
        self.lock = Some(TicketLock { _file: file, path });
        Ok(())
    }

    fn write_and_lock(&self, home: &Home, path: &Path) -> io::Result<File> {
        fs::create_dir_all(tickets_folder(home))?;
        files::write_json(path, self)?;
        let file = File::open(path)?;
        file.flock()?;
        Ok(file)
    }

    /// Reads and locks a job's ticket. `None` if there is none, or another process follows the job.
    pub(crate) fn take(home: &Home, job: &str) -> Option<Self> {
        if !text::is_plain_name(job) {
            return None;
        }
        let path = ticket_file(home, job);
        let file = File::open(&path).ok()?;
        file.try_flock().ok()?;

        let mut ticket: Self = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        ticket.target.name.clone_from(&ticket.name);
        ticket.lock = Some(TicketLock { _file: file, path });
        Some(ticket)
    }

    /// Takes the tickets of the jobs that nobody follows, oldest first.
    pub(crate) fn unattended(home: &Home) -> impl Iterator<Item = Self> {
        files::names_in(&tickets_folder(home), ".json")
            .into_iter()
            .filter_map(|job| Self::take(home, &job))
    }

    /// Removes the ticket's file, and then lets go of its lock.
    pub(crate) fn discard(self) {
        if let Some(lock) = self.lock {
            let _ = fs::remove_file(&lock.path);
        }
    }
}

fn tickets_folder(home: &Home) -> PathBuf {
    home.state.join("jobs")
}

fn ticket_file(home: &Home, job: &str) -> PathBuf {
    tickets_folder(home).join(format!("{job}.json"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_ticket_of_the_last_release_is_read_and_written_unchanged() {
        let released = json!({
            "job": "1", "name": "rock",
            "target": {
                "schema": 1, "url": "ssh://rock", "dir": null, "agent": null, "toolchain": null,
                "opencl_library": null, "builds": false, "unattended": null
            },
            "folder": "/agent/jobs/1", "boot": "0b6f", "results": "/results",
            "copies": [[["tuner.csv", "/home/me/tuner.csv"]]]
        });
        let ticket: Ticket = serde_json::from_value(released.clone()).unwrap();
        assert_eq!(json!(ticket), released);
    }
}
