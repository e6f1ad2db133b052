//! Keeps the journal and the board in step: nothing is changed that the journal cannot undo.
//!
//! The journal is written only by [`Keeper::save`]. The board is changed in `taking` and
//! `fixed_performance`, after a save, and in [`Keeper::restore`], before one.

mod fixed_performance;
mod taking;

use super::journal::{Entry, Journal, JournalError};
use super::journal_lock::JournalLock;
use super::pin::{self, Pin};
use super::pinning;
use super::protocol::{PinOutcome, PinTarget, Reply};
use super::restoring::{Domains, Restoration, Restorer};
use super::watch::PinWatch;
use crate::board::profile::BoardProfile;
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, discover};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use taking::Taking;

/// How often a restore is tried, since a cluster can go offline in the middle of one.
const RESTORE_TRIES: usize = 3;

/// The guardian's state, with a method for each request. Dropping it undoes its own pins.
pub(super) struct Keeper {
    sysfs: Sysfs,
    profiles: Vec<BoardProfile>,
    /// As `recover` found them.
    coolers: Vec<Cooler>,
    /// As `pin` found them.
    domains: Vec<Rc<Domain>>,
    /// Those that were written, and not refused.
    pins: Vec<Pin>,

    journal_folder: PathBuf,
    /// Held from `recover` on.
    lock: JournalLock,
    journal: Journal,
    /// The folders of the domains that this guardian has changed, and must put back.
    own_pins: Vec<PathBuf>,
}

/// Undoes this guardian's pins however it ends, a panic included.
impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.restore_own(&mut Reply::default());
    }
}

impl Keeper {
    pub(super) fn new(sysfs: Sysfs, profiles: Vec<BoardProfile>, journal_folder: PathBuf) -> Self {
        Self {
            sysfs,
            profiles,
            coolers: Vec::new(),
            domains: Vec::new(),
            pins: Vec::new(),
            journal_folder,
            lock: JournalLock::default(),
            journal: Journal::default(),
            own_pins: Vec::new(),
        }
    }

    /// Takes over the journal, and undoes its active entries.
    pub(super) fn recover(&mut self, reply: &mut Reply) -> Result<(), String> {
        if let Err(cause) = self.lock.acquire(&self.sysfs, &self.journal_folder) {
            let folder = self.journal_folder.display();
            return Err(format!(
                "cannot keep the clock journal in {folder}: {cause}"
            ));
        }
        match Journal::read(&self.journal_folder) {
            Ok(journal) => self.journal = journal,
            Err(error) => return Err(self.give_up_journal(error)),
        }
        self.coolers = thermal::coolers(&self.sysfs);

        // What cannot be undone stays in the journal, and its domain is not pinned again.
        if let Err(problem) = self.restore_all(reply) {
            reply.warnings.push(problem);
        }
        Ok(())
    }

    /// Makes sure that an unreadable journal is not overwritten. Returns what to tell the user.
    fn give_up_journal(&mut self, error: JournalError) -> String {
        self.lock.release();

        let file = Journal::file(&self.journal_folder);
        match error {
            JournalError::Newer => format!(
                "a newer armbench wrote {}; restore with that one",
                file.display()
            ),
            JournalError::Damaged(cause) => {
                let aside = file.with_added_extension("damaged");
                let _ = fs::rename(&file, &aside);
                format!(
                    "the clock journal is damaged ({cause}), so the clocks may still be pinned; \
                     check `armbench clocks show`, or reboot. It is now {}",
                    aside.display()
                )
            }
        }
    }

    /// Pins each target that it can, and leaves the others as they were.
    pub(super) fn pin(&mut self, targets: &[PinTarget], reply: &mut Reply) -> Result<(), String> {
        // Fails unless `recover` has given this guardian the journal.
        self.save()?;
        let domains = discover::domains(&self.sysfs, &self.profiles);
        self.domains = domains.into_iter().map(Rc::new).collect();

        let earlier_pins = self.own_pins.len();
        let written = Taking::new(self, &mut reply.warnings).pin(targets)?;
        let mut pins: Vec<Pin> = written.iter().flatten().cloned().collect();
        let outcomes = pinning::confirm(&mut pins, &self.sysfs, &self.coolers);
        reply.warnings.extend(pin::bias_warning(&pins));
        reply.warnings.extend(pin::silence_warning(&pins));

        let mut confirmed = pins.into_iter().zip(outcomes);
        for attempt in written {
            if let Err(reason) = attempt {
                reply.outcomes.push(PinOutcome::Refused(reason));
            } else if let Some((pin, outcome)) = confirmed.next() {
                if !outcome.is_refused() {
                    self.pins.push(pin);
                }
                reply.outcomes.push(outcome);
            }
        }
        self.undo_unpinned(earlier_pins)
    }

    /// Puts back the domains that were changed and are not pinned: those that were refused, and
    /// those that were only slowed. It spares the first `earlier_pins` of `own_pins`.
    fn undo_unpinned(&mut self, earlier_pins: usize) -> Result<(), String> {
        let pinned: HashSet<&PathBuf> = self.pins.iter().map(|pin| &pin.domain.folder).collect();
        let unpinned: Vec<PathBuf> = self
            .own_pins
            .extract_if(earlier_pins.., |folder| !pinned.contains(folder))
            .collect();
        if unpinned.is_empty() {
            return Ok(());
        }
        // Whether these were restored is no part of the reply to a pin.
        self.restore_folders(&unpinned, &mut Reply::default())
    }

    pub(super) fn start_watch(&mut self) -> PinWatch {
        // A cap that spoilt a baseline may have lifted since.
        pin::calibrate(&mut self.pins);

        let pinned: HashSet<&PathBuf> = self.pins.iter().map(|pin| &pin.domain.folder).collect();
        let mut unpinned = self.domains.clone();
        unpinned.retain(|domain| !pinned.contains(&domain.folder));
        PinWatch::start(
            self.sysfs.clone(),
            self.pins.clone(),
            unpinned,
            self.coolers.clone(),
        )
    }

    /// Lets this guardian's pins outlive it. If that cannot be saved, they stay its own.
    pub(super) fn hold(&mut self) -> Result<(), String> {
        let before = self.journal.clone();
        self.journal.hold(&self.own_pins);
        if let Err(problem) = self.save() {
            self.journal = before;
            return Err(problem);
        }
        self.own_pins.clear();
        self.pins.clear();
        Ok(())
    }

    /// Undoes this guardian's pins. It tries once: what fails stays in the journal for the next
    /// one.
    pub(super) fn restore_own(&mut self, reply: &mut Reply) -> Result<(), String> {
        self.pins.clear();
        let own_pins = std::mem::take(&mut self.own_pins);
        if own_pins.is_empty() {
            return Ok(());
        }
        self.restore_folders(&own_pins, reply)
    }

    /// Undoes every pin, held or not.
    pub(super) fn release(&mut self, reply: &mut Reply) -> Result<(), String> {
        // Saved as active first, so that after a kill the next guardian finishes the job.
        self.journal.release();
        // A full disk must not keep the clocks pinned. The file then shows the entries as held
        // until they are restored.
        let _ = self.save();
        self.restore_all(reply)
    }

    fn restore_all(&mut self, reply: &mut Reply) -> Result<(), String> {
        let active = self.journal.active.iter();
        let folders: Vec<PathBuf> = active.map(|entry| entry.folder.clone()).collect();
        self.restore_folders(&folders, reply)
    }

    fn restore_folders(&mut self, folders: &[PathBuf], reply: &mut Reply) -> Result<(), String> {
        let folders: HashSet<&PathBuf> = folders.iter().collect();
        let mut problems = Vec::new();
        for _ in 0..RESTORE_TRIES {
            let mut due = self.journal.active.clone();
            due.retain(|entry| folders.contains(&entry.folder));
            problems = self.restore(due, reply);
            if problems.is_empty() {
                return Ok(());
            }
        }
        let problems = problems.join("; ");
        let file = Journal::file(&self.journal_folder);
        Err(format!("{problems} (the journal is {})", file.display()))
    }

    /// Writes the `due` entries back, and only then drops from the journal those that were written.
    /// Returns what went wrong.
    fn restore(&mut self, mut due: Vec<Entry>, reply: &mut Reply) -> Vec<String> {
        let modes: Vec<Entry> = due
            .extract_if(.., |entry| fixed_performance::is_its_entry(entry))
            .collect();
        let mut domains = HashMap::new();
        if !due.is_empty() {
            domains = self.restorer().discover();
            self.journal_cpus_to_wake(&mut due, &domains);
        }
        let mut restorations = self.restorer().write_back(&due, domains);
        for mode in modes {
            restorations.push(self.release_performance());
            due.push(mode);
        }

        let mut problems = Vec::new();
        let mut written = HashSet::new();
        for (entry, restoration) in due.into_iter().zip(restorations) {
            match restoration {
                Restoration::Written { warning } => {
                    reply.warnings.extend(warning);
                    reply.restored.push(entry.name);
                    written.insert(entry.folder);
                }
                Restoration::Failed { cause } => {
                    problems.push(format!("{} is not restored: {cause}", entry.name));
                }
            }
        }
        self.journal
            .active
            .retain(|entry| !written.contains(&entry.folder));
        problems.extend(self.save().err());
        problems
    }

    /// Names a CPU to wake in each of the `due` entries whose cluster is offline.
    fn journal_cpus_to_wake(&mut self, due: &mut [Entry], domains: &Domains) {
        let mut has_changed = false;
        for entry in due {
            if let Some(cluster) = domains.get(&entry.folder)
                && !cluster.online
                && let Some(journalled) = self.journal.active_entry_mut(&entry.folder)
            {
                entry.woken_cpu = cluster.cpus.first().copied();
                journalled.woken_cpu = entry.woken_cpu;
                has_changed = true;
            }
        }
        if has_changed {
            // A full disk must not keep a cluster pinned. The save after the restore reports it.
            let _ = self.save();
        }
    }

    fn restorer(&self) -> Restorer<'_> {
        Restorer {
            sysfs: &self.sysfs,
            profiles: &self.profiles,
            coolers: &self.coolers,
        }
    }

    fn save(&self) -> Result<(), String> {
        if !self.lock.is_held() {
            return Err("the guardian has not read its journal".into());
        }
        self.journal.write(&self.journal_folder)
    }
}
