//! Keeps the journal and the board in step: nothing is changed that the journal cannot undo.

use super::control::{self, GLANCE, LAG, wait_until};
use super::journal::{Entry, Journal, Prior, Unreadable};
use super::watch::Watch;
use super::{Outcome, Reply, Target, snapshot};
use crate::board::profile::{self, Profile};
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, cpus, discover};
use crate::process::signals;
use std::fs::{self, File};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

pub(crate) struct Keeper {
    sysfs: Sysfs,
    profiles: Vec<Profile>,
    folder: PathBuf,
    coolers: Vec<Cooler>,
    /// From `recover` on, no other guardian touches the journal.
    lock: Option<File>,
    journal: Journal,
    domains: Vec<Domain>,
    /// The folders that this guardian pinned.
    own: Vec<PathBuf>,
}

impl Keeper {
    pub(crate) fn new(sysfs: Sysfs, profiles: Vec<Profile>, folder: PathBuf) -> Self {
        Self {
            coolers: Vec::new(),
            sysfs,
            profiles,
            folder,
            lock: None,
            journal: Journal::default(),
            domains: Vec::new(),
            own: Vec::new(),
        }
    }

    pub(crate) fn recover(&mut self, reply: &mut Reply) -> Result<(), String> {
        self.take_lock()?;
        let file = Journal::file(&self.folder);
        self.journal = Journal::read(&self.folder).map_err(|unreadable| {
            self.lock = None;
            let Unreadable::Damaged(cause) = unreadable else { return format!("a newer armbench wrote {}; restore with that one", file.display()) };
            let aside = file.with_added_extension("damaged");
            let _ = fs::rename(&file, &aside);
            format!("the clock journal is damaged ({cause}), so the clocks may still be pinned; check `armbench clocks show`, or reboot. It is now {}", aside.display())
        })?;
        self.coolers = thermal::coolers(&self.sysfs);
        // What cannot be undone stays in the journal, and its domain is not pinned again.
        let left = self.restore(|_| true, reply).err();
        reply.warnings.extend(left);
        Ok(())
    }

    fn take_lock(&mut self) -> Result<(), String> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!(
                "cannot keep the clock journal in {}: {cause}",
                self.folder.display()
            )
        };
        if !self.folder.is_dir() {
            // Everyone may read the journal, whatever the umask.
            fs::create_dir_all(&self.folder)
                .and_then(|()| fs::set_permissions(&self.folder, fs::Permissions::from_mode(0o755)))
                .map_err(|cause| failed(&cause))?;
        }
        if self.sysfs.stand_in().is_none()
            && rustix::process::geteuid().is_root()
            && profile::owned_by_root(&self.folder).is_none()
        {
            return Err(failed(&"others than root can change it"));
        }
        let flags = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(flags)
            .open(self.folder.join("guardian.lock"))
            .map_err(|cause| failed(&cause))?;
        // The guardian of a run that was just killed may still be restoring.
        if self.lock.is_none() && !wait_until(Duration::from_secs(20), || file.try_lock().is_ok()) {
            return Err(failed(&"another guardian is using it"));
        }
        self.lock.get_or_insert(file);
        Ok(())
    }

    fn save(&self) -> Result<(), String> {
        if self.lock.is_some() {
            self.journal.write(&self.folder)
        } else {
            Err("the guardian has not read its journal".into())
        }
    }

    pub(crate) fn pin(&mut self, targets: &[Target], reply: &mut Reply) -> Result<(), String> {
        self.save()?;
        self.domains = discover::domains(&self.sysfs, &self.profiles);
        let mut outcomes: Vec<Result<Domain, String>> = Vec::new();
        for target in targets {
            signals::check().map_err(|error| error.message)?;
            outcomes.push(self.admit(target).and_then(|domain| {
                self.pin_one(&domain, target.hz, &mut reply.warnings)
                    .map(|()| domain)
            }));
        }
        let judge = || -> Vec<Outcome> {
            let one = |(outcome, target): (&Result<Domain, String>, &Target)| {
                outcome.as_ref().map_or_else(
                    |why| Outcome::Refused(why.clone()),
                    |domain| self.judge(domain, target.hz),
                )
            };
            outcomes.iter().zip(targets).map(one).collect()
        };
        // Two looks in a row, since the first may predate the writes.
        let mut good_looks = 0;
        wait_until(LAG, || {
            reply.outcomes = judge();
            let is_good = reply
                .outcomes
                .iter()
                .zip(&outcomes)
                .all(|(seen, written)| *seen == Outcome::Pinned || written.is_err());
            good_looks = if is_good { good_looks + 1 } else { 0 };
            good_looks > 2 || signals::pending().is_some()
        });
        let refused: Vec<&PathBuf> = targets
            .iter()
            .zip(&reply.outcomes)
            .filter(|(_, outcome)| matches!(outcome, Outcome::Refused(_)))
            .map(|(target, _)| &target.folder)
            .collect();
        let refused: Vec<PathBuf> = self
            .own
            .extract_if(.., |folder| refused.contains(&&*folder))
            .collect();
        self.restore(
            |entry| refused.contains(&entry.folder),
            &mut Reply::default(),
        )
    }

    fn admit(&self, target: &Target) -> Result<Domain, String> {
        let unknown = || {
            format!(
                "with raised rights only built-in and root-owned profiles count; copy yours to {}",
                profile::SYSTEM_FOLDER
            )
        };
        let domain = self
            .domains
            .iter()
            .find(|domain| domain.folder == target.folder)
            .ok_or_else(unknown)?;
        let is_step = domain.steps.contains(&target.hz)
            || (domain.is_continuous && (domain.lowest()..=domain.highest()).contains(&target.hz));
        match &domain.obstacle {
            Some(obstacle) => return Err(obstacle.clone()),
            None if !domain.online => return Err("it is offline".into()),
            None if !is_step => return Err("its steps have changed".into()),
            None if self
                .journal
                .active
                .iter()
                .any(|entry| entry.folder == domain.folder) =>
            {
                return Err("an earlier pin of it could not be undone".into());
            }
            None => {}
        }
        for file in domain.control_files() {
            self.sysfs
                .check_writable(&file)
                .map_err(|cause| format!("cannot write {}: {cause}", file.display()))?;
        }
        Ok(domain.clone())
    }

    fn pin_one(
        &mut self,
        domain: &Domain,
        hz: u64,
        warnings: &mut Vec<String>,
    ) -> Result<(), String> {
        let held = self
            .journal
            .held
            .iter()
            .find(|entry| entry.folder == domain.folder)
            .map(|entry| Prior::pinned_at(domain, entry.pinned_hz));
        let mut snapshot = held.map_or_else(
            || snapshot::take(domain, &self.coolers).map(Some),
            |_| Ok(None),
        )?;
        let prior = held
            .or(snapshot.as_ref().map(|snapshot| snapshot.prior))
            .ok_or("it has no prior state")?;
        let settings = domain.settings.iter().filter_map(|setting| {
            Some((
                setting.file.clone(),
                setting.active().filter(|active| *active != setting.value)?,
            ))
        });
        let mut entry = Entry {
            name: domain.name.clone(),
            folder: domain.folder.clone(),
            pinned_hz: hz,
            prior,
            settings: settings.collect(),
        };
        self.journal.active.push(entry.clone());
        self.save()
            .inspect_err(|_| drop(self.journal.active.pop()))?;
        self.own.push(domain.folder.clone());
        if let Some(snapshot) = &mut snapshot {
            warnings.extend(snapshot.probe(&self.sysfs, domain, &self.coolers)?);
            if snapshot.prior != entry.prior {
                entry.prior = snapshot.prior;
                self.journal.active.pop();
                self.journal.active.push(entry.clone());
                self.save()?;
            }
        }
        warnings.extend(control::pin(&self.sysfs, domain, &entry)?);
        Ok(())
    }

    fn judge(&self, domain: &Domain, hz: u64) -> Outcome {
        let is_capped = domain.limits().is_some_and(|(_, max)| max < hz)
            && thermal::cooling_of(domain, &self.coolers) > 0;
        match domain.limits_off(hz) {
            _ if domain.limits().is_none() => {
                Outcome::Refused("its setting cannot be read back".into())
            }
            Some(how) if is_capped => Outcome::Overridden(format!("it is too hot, and {how}")),
            Some(how) => Outcome::Refused(format!("after the write, {how}")),
            None => domain
                .clock_off(hz)
                .map_or(Outcome::Pinned, Outcome::Overridden),
        }
    }

    pub(crate) fn watch(&self) -> Watch {
        let pin_of = |domain: &Domain| {
            self.journal
                .active
                .iter()
                .find(|entry| entry.folder == domain.folder && self.own.contains(&entry.folder))
        };
        let pinned = self
            .domains
            .iter()
            .filter_map(|domain| Some((domain.clone(), pin_of(domain)?.pinned_hz)))
            .collect();
        let pins_kind = |domain: &Domain| {
            domain.online
                || self
                    .domains
                    .iter()
                    .any(|other| other.kind == domain.kind && pin_of(other).is_some())
        };
        let unpinned = self
            .domains
            .iter()
            .filter(|domain| pin_of(domain).is_none() && pins_kind(domain))
            .cloned()
            .collect();
        Watch::start(&self.sysfs, pinned, unpinned, self.coolers.clone())
    }

    /// A second hold keeps the first one's prior state.
    pub(crate) fn hold(&mut self) -> Result<(), String> {
        let before = self.journal.clone();
        let own: Vec<Entry> = self
            .journal
            .active
            .extract_if(.., |entry| self.own.contains(&entry.folder))
            .collect();
        for entry in own {
            match self
                .journal
                .held
                .iter_mut()
                .find(|held| held.folder == entry.folder)
            {
                Some(held) => held.pinned_hz = entry.pinned_hz,
                None => self.journal.held.push(entry),
            }
        }
        self.save()
            .inspect(|()| self.own.clear())
            .inspect_err(|_| self.journal = before)
    }

    pub(crate) fn restore_own(&mut self, reply: &mut Reply) -> Result<(), String> {
        let own = std::mem::take(&mut self.own);
        if own.is_empty() {
            Ok(())
        } else {
            self.restore(|entry| own.contains(&entry.folder), reply)
        }
    }

    /// Turns the held entries into ones that are due, so that a kill in between loses nothing.
    pub(crate) fn release(&mut self, reply: &mut Reply) -> Result<(), String> {
        let Journal { held, active, .. } = &mut self.journal;
        active.retain(|entry| !held.iter().any(|held| held.folder == entry.folder));
        active.append(held);
        // A full disk must not keep the clocks pinned. The entries then stay held until they are restored.
        let _ = self.save();
        self.restore(|_| true, reply)
    }

    /// Writes everything back before waiting for any of it.
    fn restore(
        &mut self,
        is_due: impl Fn(&Entry) -> bool,
        reply: &mut Reply,
    ) -> Result<(), String> {
        let due: Vec<Entry> = self
            .journal
            .active
            .iter()
            .rev()
            .filter(|entry| is_due(entry))
            .cloned()
            .collect();
        let domains = if due.is_empty() {
            Vec::new()
        } else {
            discover::domains(&self.sysfs, &self.profiles)
        };
        let (mut written, mut problems) = (Vec::new(), Vec::new());
        for entry in &due {
            let domain = domains.iter().find(|domain| domain.folder == entry.folder);
            match domain
                .ok_or_else(|| format!("no profile describes {}", entry.folder.display()))
                .and_then(|domain| self.restore_one(domain, entry))
            {
                Ok(()) => written.extend(domain.map(|domain| (domain, entry))),
                Err(problem) => problems.push(format!("{} is not restored: {problem}", entry.name)),
            }
        }
        let is_back = |(domain, entry): &(&Domain, &Entry)| {
            !domain.online || control::shows_restored(domain, entry, &self.coolers)
        };
        wait_until(LAG, || written.iter().all(is_back));
        let unconfirmed = written.iter().filter(|pair| !is_back(pair));
        reply.warnings.extend(unconfirmed.map(|(domain, _)| {
            format!(
                "the limits of {} were written back, but something else now holds them elsewhere",
                domain.name
            )
        }));
        reply
            .restored
            .extend(written.iter().rev().map(|(domain, _)| domain.name.clone()));
        self.journal
            .active
            .retain(|entry| !written.iter().any(|(_, done)| *done == entry));
        problems.extend(self.save().err());
        if problems.is_empty() {
            Ok(())
        } else {
            Err(format!(
                "{} (the journal is {})",
                problems.join("; "),
                Journal::file(&self.folder).display()
            ))
        }
    }

    /// An offline cluster keeps its pin and refuses writes, so one of its CPUs is brought up for a moment.
    fn restore_one(&self, domain: &Domain, entry: &Entry) -> Result<(), String> {
        let Some(cpu) = domain.cpus.first().filter(|_| !domain.online) else {
            return control::restore(&self.sysfs, domain, entry);
        };
        let switch = cpus::cpu_file(&self.sysfs, *cpu, "online");
        self.sysfs.write(&switch, 1)?;
        std::thread::sleep(GLANCE);
        let awake = discover::domains(&self.sysfs, &self.profiles)
            .into_iter()
            .find(|other| other.folder == domain.folder && !other.steps.is_empty());
        let outcome = awake
            .ok_or_else(|| "it did not come online".to_owned())
            .and_then(|awake| {
                control::restore(&self.sysfs, &awake, entry).inspect(|()| {
                    _ = wait_until(LAG, || {
                        control::shows_restored(&awake, entry, &self.coolers)
                    });
                })
            });
        outcome.and(self.sysfs.write(&switch, 0))
    }
}

/// Runs on a panic too.
impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.restore_own(&mut Reply::default());
    }
}
