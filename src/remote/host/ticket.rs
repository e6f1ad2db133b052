//! The host's note of a job that it has not fetched yet. It outlives a host that is killed.

use super::Target;
use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::PathBuf;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub job: String,
    pub name: String,
    pub target: Target,
    /// The job's folder on the target, and that target's boot when the job began.
    pub folder: String,
    pub boot: String,
    pub results: PathBuf,
    /// For each plan, the outputs that go to a file of the user's: their name, and that file.
    pub copies: Vec<Vec<(String, PathBuf)>>,
    /// Held while some process follows the job.
    #[serde(skip)]
    pub(super) held: Option<(File, PathBuf)>,
}

impl Ticket {
    fn file(home: &Home, job: &str) -> PathBuf {
        home.state.join("jobs").join(format!("{job}.json"))
    }

    pub(super) fn keep(mut self, home: &Home) -> Result<Self> {
        let path = Self::file(home, &self.job);
        let written = fs::create_dir_all(home.state.join("jobs"))
            .and_then(|()| files::write_json(&path, &self));
        let file = written
            .and_then(|()| File::open(&path))
            .and_then(|file| file.lock().map(|()| file))
            .at("write", &path)?;
        self.held = Some((file, path));
        Ok(self)
    }

    /// `None` if there is no such job, or another process follows it.
    pub(crate) fn take(home: &Home, job: &str) -> Option<Self> {
        let path = crate::support::text::is_plain_name(job).then(|| Self::file(home, job))?;
        let file = File::open(&path)
            .ok()
            .filter(|file| file.try_lock().is_ok())?;
        let mut ticket: Self = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        (ticket.held, ticket.target.name) = (Some((file, path)), ticket.name.clone());
        Some(ticket)
    }

    /// Oldest first: those that nobody follows.
    pub(crate) fn unattended(home: &Home) -> impl Iterator<Item = Self> {
        files::names_in(&home.state.join("jobs"), ".json")
            .into_iter()
            .filter_map(|job| Self::take(home, &job))
    }

    pub(crate) fn discard(self) {
        self.held.inspect(|(_, path)| _ = fs::remove_file(path));
    }
}
