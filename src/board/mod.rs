//! The machine we stand on: its clocks, heat and power.
//!
//! A `profile` says where a vendor keeps its files, and `discover` follows it to find each
//! [`Domain`]. A [`ClockSession`] turns the user's [`ClockRequest`] into pins, which only the
//! `guardian` writes. [`Sensors`] read heat and power meanwhile.

mod alarms;
mod clock_plan;
pub(crate) mod counters;
mod cpu_choice;
mod cpus;
mod discover;
mod domain;
mod event_counter;
pub(crate) mod guardian;
pub(crate) mod hidden;
pub(crate) mod hold;
pub(crate) mod machine;
mod pace;
mod perf_event;
mod phone;
mod planned_domain;
mod power;
pub(crate) mod power_mode;
pub(crate) mod profile;
mod request;
mod sensors;
mod session;
pub(crate) mod snapshot;
mod state;
mod steps;
mod sysfs;
mod thermal;
pub(crate) mod trial;
pub(crate) mod zone;

pub(crate) use cpu_choice::CpuChoice;
pub(crate) use domain::Domain;
pub(crate) use event_counter::CountedEvents;
pub(crate) use request::{ClockRequest, FrequencyChoice};
pub(crate) use sensors::{ExitBell, Observation, SensorWatch, Sensors};
pub(crate) use session::{ClockSession, PinReport, SessionOptions, WatchEnd};
pub(crate) use state::{BoardState, DomainState};
pub(crate) use sysfs::{Sysfs, serve_as_proxy, stuck_files, stuck_warnings};

use crate::event::Events;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::project::home::{Home, path_variable};
use crate::project::workspace::TrustedFolders;
use crate::support::error::{ErrorKind, Result};
use profile::BoardProfile;
use std::fs::File;
use std::path::{Path, PathBuf};

/// Folders that every user can open, and that none can remove or replace.
const SHARED_LOCK_FOLDERS: [&str; 2] = ["/sys/devices/system/cpu", "/"];

/// This machine, with the clock domains that it had when it was opened.
#[derive(Debug)]
pub(crate) struct Board {
    pub sysfs: Sysfs,
    pub domains: Vec<Domain>,
    pub home: Home,
    profiles: Vec<BoardProfile>,
    /// The profiles that are not built in.
    profile_files: Vec<PathBuf>,
}

impl Board {
    pub(crate) fn open(home: &Home, workspace: &Path) -> Result<Self> {
        let stand_in = match path_variable("ARMBENCH_SYSFS") {
            Some(file) if file.is_file() => Some(snapshot::unpack(&file, home)?),
            folder => folder,
        };
        let sysfs = Sysfs::at(stand_in)?;
        let mut profile_files = own_profiles(home, workspace);
        profile_files.extend(profile::files_in(Path::new(profile::SYSTEM_FOLDER)));
        let profiles = profile::load(&profile_files)?;

        Ok(Self {
            domains: discover::domains(&sysfs, &profiles),
            sysfs,
            home: home.clone(),
            profiles,
            profile_files,
        })
    }

    pub(crate) fn is_phone(&self) -> bool {
        phone::Phone::behind(&self.sysfs).is_some()
    }

    /// Calls `read` with each domain. Their governors and clocks are fetched together, for speed.
    pub(crate) fn read_each_domain<T>(&self, read: impl Fn(&Domain) -> T) -> Vec<T> {
        let files_of = |domain: &Domain| [domain.governor_file(), domain.current_file()];
        let files = self.domains.iter().flat_map(files_of).flatten().collect();
        sysfs::read_together(files, || self.domains.iter().map(read).collect())
    }

    /// Takes the board's lock. A benchmark has the board alone; builds and plain runs share it.
    pub(crate) fn acquire(
        &self,
        access: Access,
        when_busy: WhenBusy,
        events: Events<'_>,
    ) -> Result<Lock> {
        Lock::acquire(&self.lock_path(), access, "the board", when_busy, events)
            .map_err(|error| error.with_kind(ErrorKind::Board))
    }

    /// What the board's lock is taken on: for a real board, a folder that all its users share; for
    /// a stand-in, or if no such folder opens, a file of this user's.
    fn lock_path(&self) -> PathBuf {
        if self.sysfs.stand_in().is_none() {
            for folder in SHARED_LOCK_FOLDERS {
                if File::open(folder).is_ok() {
                    return folder.into();
                }
            }
        }
        self.home.state.join("board.lock")
    }

    /// Reads the board again: after a wait, clusters may have come or gone.
    fn current_domains(&self) -> Vec<Domain> {
        discover::domains(&self.sysfs, &self.profiles)
    }
}

/// The files of the workspace's board profiles, and then of the user's.
pub(crate) fn own_profiles(home: &Home, workspace: &Path) -> Vec<PathBuf> {
    let mut files = profile::files_in(&workspace.join("meta/boards"));
    // Opening the workspace refuses another user's, but one may have appeared since.
    files.retain(|file| TrustedFolders::of(home).check(workspace, file).is_ok());
    files.extend(profile::files_in(&home.config.join("boards")));
    files
}
