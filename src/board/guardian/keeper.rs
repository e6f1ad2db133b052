//! Keeps the journal and the board in step: nothing is changed that the journal cannot undo.
//!
//! Every write of the journal is a call of [`Keeper::save`] in this file. The board is changed
//! from two places: [`Keeper::pin_domain`], after a save, and [`Keeper::restore`], before one.

use super::control;
use super::journal::{Entry, Journal, JournalError};
use super::journal_lock::JournalLock;
use super::pinning::{self, PinAttempt};
use super::protocol::{PinOutcome, PinTarget, Reply};
use super::restoring::Restorer;
use super::snapshot::{self, Snapshot};
use super::watch::{PinWatch, PinnedDomain};
use crate::board::profile::BoardProfile;
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, discover};
use crate::process::signals;
use std::fs;
use std::path::PathBuf;

/// The guardian's state, with a method for each request. Dropping it undoes its own pins.
pub(super) struct Keeper {
    sysfs: Sysfs,
    profiles: Vec<BoardProfile>,
    /// As `recover` found them.
    coolers: Vec<Cooler>,
    /// As `pin` found them.
    domains: Vec<Domain>,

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
        self.domains = discover::domains(&self.sysfs, &self.profiles);

        let mut attempts = Vec::new();
        for target in targets {
            signals::check().map_err(|stop| stop.message)?;
            attempts.push(PinAttempt {
                hz: target.hz,
                written: self.pin_target(target, &mut reply.warnings),
            });
        }

        reply.outcomes = pinning::confirm(&attempts, &self.coolers);
        self.undo_refused(targets, &reply.outcomes)
    }

    /// Checks one target and writes its pin. Returns the pinned domain, or why there is none.
    fn pin_target(
        &mut self,
        target: &PinTarget,
        warnings: &mut Vec<String>,
    ) -> Result<Domain, String> {
        let domain = pinning::admit(target, &self.domains, &self.journal, &self.sysfs)?.clone();
        self.pin_domain(&domain, target.hz, warnings)?;
        Ok(domain)
    }

    fn pin_domain(
        &mut self,
        domain: &Domain,
        hz: u64,
        warnings: &mut Vec<String>,
    ) -> Result<(), String> {
        // 1. Read how the domain is. One that is held goes back to its held pin.
        let snapshot = match self.journal.held_entry(&domain.folder) {
            Some(held) => Snapshot::of_held_pin(domain, held.pinned_hz),
            None => Snapshot::take(domain, &self.coolers)?,
        };
        let mut entry = Entry {
            name: domain.name.clone(),
            folder: domain.folder.clone(),
            pinned_hz: hz,
            prior: snapshot.prior,
            settings: snapshot::settings_to_change(domain),
        };

        // 2. Journal that. From here on the domain may change, and a failure is undone by a
        // restore.
        self.add_entry(&entry)?;
        self.own_pins.push(domain.folder.clone());

        // 3. If the limits may have been somebody else's cap, open them to find out.
        if let Some(doubt) = snapshot.doubt {
            let finding = doubt.probe(&self.sysfs, domain, &self.coolers)?;
            warnings.extend(finding.warning);
            if finding.prior != entry.prior {
                entry.prior = finding.prior;
                self.replace_last_entry(&entry)?;
            }
        }

        // 4. Write the pin.
        let setting_warnings = control::pin(&self.sysfs, domain, &entry)?;
        warnings.extend(setting_warnings);
        Ok(())
    }

    /// Adds an active entry and saves the journal. An entry that cannot be saved is forgotten, as
    /// its domain has not been touched.
    fn add_entry(&mut self, entry: &Entry) -> Result<(), String> {
        self.journal.active.push(entry.clone());
        let saved = self.save();
        if saved.is_err() {
            self.journal.active.pop();
        }
        saved
    }

    /// Corrects the newest entry and saves the journal. An entry that cannot be saved stays in
    /// memory, as its domain has been changed and must be restored.
    fn replace_last_entry(&mut self, entry: &Entry) -> Result<(), String> {
        self.journal.active.pop();
        self.journal.active.push(entry.clone());
        self.save()
    }

    /// Puts back the domains that were refused after this guardian had begun to change them.
    fn undo_refused(
        &mut self,
        targets: &[PinTarget],
        outcomes: &[PinOutcome],
    ) -> Result<(), String> {
        let mut refused = Vec::new();
        for (target, outcome) in targets.iter().zip(outcomes) {
            if outcome.is_refused() && self.own_pins.contains(&target.folder) {
                refused.push(target.folder.clone());
            }
        }
        self.own_pins.retain(|folder| !refused.contains(folder));

        // Whether these were restored is no part of the reply to a pin.
        self.restore_folders(&refused, &mut Reply::default())
    }

    pub(super) fn start_watch(&self) -> PinWatch {
        let mut pinned = Vec::new();
        let mut unpinned = Vec::new();
        for domain in self.domains.iter().cloned() {
            match self.journal.active_entry(&domain.folder) {
                Some(entry) if self.own_pins.contains(&domain.folder) => {
                    pinned.push(PinnedDomain::new(domain, entry.pinned_hz));
                }
                _ => unpinned.push(domain),
            }
        }
        PinWatch::start(self.sysfs.clone(), pinned, unpinned, self.coolers.clone())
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
        Ok(())
    }

    /// Undoes this guardian's pins. It tries once: what fails stays in the journal for the next
    /// one.
    pub(super) fn restore_own(&mut self, reply: &mut Reply) -> Result<(), String> {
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
        let due = self.journal.active.clone();
        self.restore(&due, reply)
    }

    fn restore_folders(&mut self, folders: &[PathBuf], reply: &mut Reply) -> Result<(), String> {
        let mut due = self.journal.active.clone();
        due.retain(|entry| folders.contains(&entry.folder));
        self.restore(&due, reply)
    }

    /// Writes the `due` entries back, and only then drops from the journal those that were written.
    fn restore(&mut self, due: &[Entry], reply: &mut Reply) -> Result<(), String> {
        let restorer = Restorer {
            sysfs: &self.sysfs,
            profiles: &self.profiles,
            coolers: &self.coolers,
        };
        let report = restorer.write_back(due);
        reply.warnings.extend(report.warnings);
        reply.restored.extend(report.domain_names);

        self.journal
            .active
            .retain(|entry| !report.written.contains(entry));
        let mut problems = report.problems;
        if let Err(problem) = self.save() {
            problems.push(problem);
        }

        if problems.is_empty() {
            return Ok(());
        }
        let problems = problems.join("; ");
        let file = Journal::file(&self.journal_folder);
        Err(format!("{problems} (the journal is {})", file.display()))
    }

    fn save(&self) -> Result<(), String> {
        if !self.lock.is_held() {
            return Err("the guardian has not read its journal".into());
        }
        self.journal.write(&self.journal_folder)
    }
}
