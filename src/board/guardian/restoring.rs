//! Writes journal entries back to the board. The journal itself is the keeper's business.

use super::control::{self, KERNEL_LAG};
use super::journal::{Entry, Prior};
use super::polling::{POLL_INTERVAL, wait_until};
use super::priors::SETTLING_TIME;
use crate::board::domain::is_same_frequency;
use crate::board::profile::{BoardProfile, PowerModeRule};
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, cpus, discover};
use std::collections::HashMap;
use std::path::PathBuf;
use std::thread;

const ONLINE: u8 = 1;
const OFFLINE: u8 = 0;

/// A board's domains, by their folders. A journal names only a folder; the files come from the
/// profiles.
pub(super) type Domains = HashMap<PathBuf, Domain>;

/// What it takes to find an entry's domain and put it back.
pub(super) struct Restorer<'a> {
    pub sysfs: &'a Sysfs,
    pub profiles: &'a [BoardProfile],
    pub coolers: &'a [Cooler],
}

/// What came of writing one entry back.
pub(super) enum Restoration {
    /// The entry may leave the journal. The warning says that the limits do not read as written.
    Written {
        warning: Option<String>,
    },
    Failed {
        cause: String,
    },
}

/// How limits that were written back read.
#[derive(PartialEq, Eq)]
enum Look {
    /// As written, or they cannot be seen: heat hides them, an offline cluster shows none, and a
    /// fixed clock moves on by itself.
    Back,
    /// As written, but for a higher lower limit: a floor from another clock, or the kernel's lag.
    AboveAFloor,
    Elsewhere,
    Unreadable,
}

impl Restorer<'_> {
    pub(super) fn discover(&self) -> Domains {
        let domains = discover::domains(self.sysfs, self.profiles).into_iter();
        domains
            .map(|domain| (domain.folder.clone(), domain))
            .collect()
    }

    /// Writes everything back before waiting for any of it. Returns what came of each entry.
    ///
    /// An offline cluster keeps its pin and refuses writes, so an entry's `woken_cpu` is brought up
    /// meanwhile. It goes down again whether or not the entry could be written.
    pub(super) fn write_back(&self, entries: &[Entry], mut domains: Domains) -> Vec<Restoration> {
        let mut outcomes: Vec<Result<(), String>> = entries
            .iter()
            .map(|entry| self.switch_woken_cpu(entry, ONLINE))
            .collect();
        if entries.iter().any(|entry| entry.woken_cpu.is_some()) {
            // The steps of an offline cluster could not be read.
            thread::sleep(POLL_INTERVAL);
            domains = self.discover();
        }

        // The newest entry is first, but a driver that has hung must not hold up the others.
        let mut order: Vec<usize> = (0..entries.len()).rev().collect();
        order.sort_by_key(|&at| {
            domains
                .get(&entries[at].folder)
                .is_some_and(Domain::has_stuck_file)
        });
        for at in order {
            if outcomes[at].is_ok() {
                outcomes[at] = self.write_entry(&entries[at], &domains);
            }
        }

        let written = entries.iter().zip(&outcomes);
        let written: Vec<(&Domain, &Entry)> = written
            .filter(|(_, outcome)| outcome.is_ok())
            .map(|(entry, _)| (&domains[&entry.folder], entry))
            .collect();
        self.wait_until_back(&written);

        let conclude = |(entry, outcome): (&Entry, Result<(), String>)| {
            let warning = outcome.map(|()| self.warning(&domains[&entry.folder], entry));
            match (warning, self.switch_woken_cpu(entry, OFFLINE)) {
                (Ok(warning), Ok(())) => Restoration::Written { warning },
                (Err(cause), _) | (_, Err(cause)) => Restoration::Failed { cause },
            }
        };
        entries.iter().zip(outcomes).map(conclude).collect()
    }

    fn switch_woken_cpu(&self, entry: &Entry, state: u8) -> Result<(), String> {
        match entry.woken_cpu {
            Some(cpu) => self
                .sysfs
                .write(&cpus::cpu_file(self.sysfs, cpu, "online"), state),
            None => Ok(()),
        }
    }

    fn write_entry(&self, entry: &Entry, domains: &Domains) -> Result<(), String> {
        let Some(domain) = domains.get(&entry.folder) else {
            let folder = entry.folder.display();
            return Err(if entry.folder.exists() {
                format!("no profile describes {folder}")
            } else {
                format!("{folder} is gone; was its driver unloaded?")
            });
        };
        // A cluster shows no steps if it was offline at any moment of the discovery. If they are
        // only stuck, its limits may still take the journal's values.
        let was_offline = domain.steps.is_empty() && !domain.has_stuck_file();
        if !domain.cpus.is_empty() && (!domain.online || was_offline) {
            return Err("it did not come online".into());
        }
        control::restore(self.sysfs, domain, entry)
    }

    /// Waits for the written limits to show. A floor may stay, and so gets less time to go.
    fn wait_until_back(&self, written: &[(&Domain, &Entry)]) {
        let any_looks = |wanted: Look| {
            let mut looks = written
                .iter()
                .map(|(domain, entry)| self.look(domain, entry));
            looks.any(|look| look == wanted)
        };
        wait_until(KERNEL_LAG, || !any_looks(Look::Elsewhere));
        wait_until(2 * SETTLING_TIME, || !any_looks(Look::AboveAFloor));
    }

    fn warning(&self, domain: &Domain, entry: &Entry) -> Option<String> {
        if let Some(mode) = PowerModeRule::present_number(self.sysfs, self.profiles)
            && entry.is_from_another_mode(mode)
        {
            return Some(format!(
                "the power mode changed while {} was pinned, and it has the earlier mode's limits \
                 again; set mode {mode} once more",
                domain.name
            ));
        }
        let trouble = match self.look(domain, entry) {
            Look::Back | Look::AboveAFloor => return None,
            Look::Elsewhere => "something else now holds them elsewhere",
            Look::Unreadable => "they cannot be read",
        };
        Some(format!(
            "the limits of {} were written back, but {trouble}",
            domain.name
        ))
    }

    fn look(&self, domain: &Domain, entry: &Entry) -> Look {
        let Prior::Limits { min, max } = entry.prior else {
            return Look::Back;
        };
        let Some(shown) = domain.allowed_range() else {
            let is_offline = !cpus::is_domain_online(self.sysfs, domain);
            return if is_offline {
                Look::Back
            } else {
                Look::Unreadable
            };
        };

        let written = domain.to_range(min, max);
        let shows_others = domain
            .rule
            .limits
            .as_ref()
            .is_some_and(|files| files.shows_caps);
        if shown.is_same_as(written) || thermal::cooling_state(domain, self.coolers) > 0 {
            Look::Back
        } else if shows_others
            && is_same_frequency(shown.max, written.max)
            && shown.min > written.min
        {
            Look::AboveAFloor
        } else {
            Look::Elsewhere
        }
    }
}
