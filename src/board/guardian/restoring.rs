//! Writes journal entries back to the board. The journal itself is the keeper's business.

use super::control::{self, KERNEL_LAG};
use super::journal::{Entry, Prior};
use super::polling::{POLL_INTERVAL, wait_until};
use crate::board::profile::BoardProfile;
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, cpus, discover};
use std::thread;

const ONLINE: u8 = 1;
const OFFLINE: u8 = 0;

/// What it takes to find an entry's domain and put it back.
pub(super) struct Restorer<'a> {
    pub sysfs: &'a Sysfs,
    pub profiles: &'a [BoardProfile],
    pub coolers: &'a [Cooler],
}

/// What came of writing entries back.
#[derive(Default)]
pub(super) struct RestoreReport {
    /// The entries that were written back, and may leave the journal.
    pub written: Vec<Entry>,
    /// The names of their domains, in the journal's order.
    pub domain_names: Vec<String>,
    /// One for each of those whose limits do not read as written.
    pub warnings: Vec<String>,
    /// One for each entry that could not be written back.
    pub problems: Vec<String>,
}

impl Restorer<'_> {
    /// Writes everything back, the newest entry first, before waiting for any of it.
    pub(super) fn write_back(&self, entries: &[Entry]) -> RestoreReport {
        let mut report = RestoreReport::default();
        if entries.is_empty() {
            return report;
        }
        // A journal names only a folder. The files come from the profiles.
        let domains = discover::domains(self.sysfs, self.profiles);

        let mut written = Vec::new();
        for entry in entries.iter().rev() {
            match self.write_entry(entry, &domains) {
                Ok(domain) => written.push((domain, entry)),
                Err(cause) => {
                    let problem = format!("{} is not restored: {cause}", entry.name);
                    report.problems.push(problem);
                }
            }
        }

        report.warnings = self.confirm(&written);
        for (domain, entry) in written.into_iter().rev() {
            report.domain_names.push(domain.name.clone());
            report.written.push(entry.clone());
        }
        report
    }

    /// Writes one entry back to its domain among `domains`, and returns that domain.
    fn write_entry<'d>(&self, entry: &Entry, domains: &'d [Domain]) -> Result<&'d Domain, String> {
        let Some(domain) = domains.iter().find(|domain| domain.folder == entry.folder) else {
            return Err(format!("no profile describes {}", entry.folder.display()));
        };
        match domain.cpus.first() {
            Some(&cpu) if !domain.online => self.write_to_offline_cluster(entry, cpu)?,
            _ => control::restore(self.sysfs, domain, entry)?,
        }
        Ok(domain)
    }

    /// An offline cluster keeps its pin and refuses writes, so its `cpu` is brought up for a
    /// moment. It goes down again whether or not the entry could be written.
    fn write_to_offline_cluster(&self, entry: &Entry, cpu: usize) -> Result<(), String> {
        let switch = cpus::cpu_file(self.sysfs, cpu, "online");
        self.sysfs.write(&switch, ONLINE)?;
        thread::sleep(POLL_INTERVAL);

        let restored = self.write_to_woken_cluster(entry);
        let switched_off = self.sysfs.write(&switch, OFFLINE);
        restored.and(switched_off)
    }

    fn write_to_woken_cluster(&self, entry: &Entry) -> Result<(), String> {
        // The cluster is discovered again, because its steps could not be read while it was
        // offline.
        let cluster = discover::domains(self.sysfs, self.profiles)
            .into_iter()
            .find(|domain| domain.folder == entry.folder && !domain.steps.is_empty())
            .ok_or("it did not come online")?;

        control::restore(self.sysfs, &cluster, entry)?;
        wait_until(KERNEL_LAG, || self.looks_restored(&cluster, entry));
        Ok(())
    }

    /// Waits for the written limits to show. Returns a warning for each domain where they do not.
    fn confirm(&self, written: &[(&Domain, &Entry)]) -> Vec<String> {
        // An offline cluster cannot be read, and was waited for while it was up.
        let is_unconfirmed =
            |domain: &Domain, entry: &Entry| domain.online && !self.looks_restored(domain, entry);
        wait_until(KERNEL_LAG, || {
            !written
                .iter()
                .any(|(domain, entry)| is_unconfirmed(domain, entry))
        });

        let mut warnings = Vec::new();
        for (domain, entry) in written {
            if is_unconfirmed(domain, entry) {
                warnings.push(format!(
                    "the limits of {} were written back, but something else now holds them elsewhere",
                    domain.name
                ));
            }
        }
        warnings
    }

    /// Whether the limits are seen to be back, or cannot be seen: heat hides them, and a fixed
    /// clock moves on by itself.
    fn looks_restored(&self, domain: &Domain, entry: &Entry) -> bool {
        matches!(entry.prior, Prior::Fixed(_))
            || control::reads_as(domain, entry.prior)
            || thermal::cooling_state(domain, self.coolers) > 0
    }
}
