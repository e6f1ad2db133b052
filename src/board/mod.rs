//! The machine we stand on: its clocks, heat and power.

mod alarms;
mod cpus;
mod discover;
mod domain;
pub(crate) mod guardian;
pub(crate) mod machine;
mod pace;
mod power;
pub(crate) mod profile;
mod request;
mod sensors;
mod session;
mod sysfs;
pub(crate) mod thermal;

pub(crate) use cpus::CpuChoice;
pub(crate) use domain::Domain;
pub(crate) use request::{Choice, ClockRequest};
pub(crate) use sensors::Sensors;
pub(crate) use session::Session;
pub(crate) use sysfs::Sysfs;

use crate::event::Events;
use crate::process::lock::{self, Access, Lock};
use crate::project::home::Home;
use crate::support::error::{ErrorKind, Result};
use profile::Profile;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) struct Board {
    pub sysfs: Sysfs,
    pub domains: Vec<Domain>,
    pub home: Home,
    profiles: Vec<Profile>,
    /// The profiles that are not built in.
    profile_files: Vec<PathBuf>,
}

pub(crate) fn own_profiles(home: &Home, workspace: &Path) -> Vec<PathBuf> {
    [workspace.join("meta/boards"), home.config.join("boards")]
        .iter()
        .flat_map(|folder| profile::files_in(folder))
        .collect()
}

impl Board {
    pub(crate) fn open(home: &Home, workspace: &Path) -> Result<Self> {
        let sysfs = Sysfs::from_environment()?;
        let profile_files = [
            own_profiles(home, workspace),
            profile::files_in(Path::new(profile::SYSTEM_FOLDER)),
        ]
        .concat();
        let profiles = profile::load(&profile_files)?;
        Ok(Self {
            domains: discover::domains(&sysfs, &profiles),
            sysfs,
            home: home.clone(),
            profiles,
            profile_files,
        })
    }

    /// A benchmark has the board alone; builds and plain runs share it.
    pub(crate) fn lock(&self, access: Access, waits: bool, events: Events<'_>) -> Result<Lock> {
        // Every user can open this folder, and none can remove or replace it.
        let shared = ["/sys/devices/system/cpu", "/"]
            .map(PathBuf::from)
            .into_iter()
            .find(|folder| std::fs::File::open(folder).is_ok());
        let path = shared
            .filter(|_| self.sysfs.stand_in().is_none())
            .unwrap_or_else(|| self.home.state.join("board.lock"));
        lock::acquire(&path, access, "the board", waits, events)
            .map_err(|error| error.with_kind(ErrorKind::Board))
    }

    /// Reads the board again: after a wait, clusters may have come or gone.
    pub(crate) fn current_domains(&self) -> Vec<Domain> {
        discover::domains(&self.sysfs, &self.profiles)
    }
}
