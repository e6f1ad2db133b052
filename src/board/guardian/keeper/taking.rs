//! Takes clocks over: journals what the user had requested of each, and then writes its pin.
//!
//! On some chips a fast cluster raises the lower limit of a slower one. So a cluster with a raised
//! lower limit is read only once the others are held at their lowest steps. That can be done to a
//! cluster only after its own request is in the journal, so they are taken from the fastest down.

use super::Keeper;
use crate::board::Domain;
use crate::board::guardian::control;
use crate::board::guardian::doubt::{self, Doubt, UpperLimits};
use crate::board::guardian::journal::Entry;
use crate::board::guardian::pin::Pin;
use crate::board::guardian::pinning;
use crate::board::guardian::priors::{self, Guess, Neighbours};
use crate::board::guardian::protocol::PinTarget;
use crate::board::profile::{self, PowerModeRule};
use crate::process::signals;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

/// One request to pin, while it is under way.
pub(super) struct Taking<'a> {
    keeper: &'a mut Keeper,
    warnings: &'a mut Vec<String>,
    /// The step for each target that was admitted, by its folder.
    steps: HashMap<PathBuf, u64>,
    /// Why a domain cannot be changed, or changed any further, by its folder.
    refusals: HashMap<PathBuf, String>,
    /// The clusters that are in the journal, and are not yet slowed.
    to_slow: Vec<Rc<Domain>>,
    slowed: HashSet<PathBuf>,
}

impl<'a> Taking<'a> {
    pub(super) fn new(keeper: &'a mut Keeper, warnings: &'a mut Vec<String>) -> Self {
        Self {
            keeper,
            warnings,
            steps: HashMap::new(),
            refusals: HashMap::new(),
            to_slow: Vec::new(),
            slowed: HashSet::new(),
        }
    }

    /// Gives the written pin of each target, or why there is none. The error is a request to stop.
    pub(super) fn pin(mut self, targets: &[PinTarget]) -> Result<Vec<Result<Pin, String>>, String> {
        let admissions = self.admit(targets);
        let admitted: Vec<Rc<Domain>> = admissions.iter().flatten().cloned().collect();

        let raised = self.take_all_but_raised(admitted);
        if !raised.is_empty() {
            self.take_raised(raised)?;
        }
        check_for_stop()?;

        let pins = admissions.into_iter().map(|domain| self.write_pin(domain?));
        Ok(pins.collect())
    }

    /// The domain of each target, or why it may not be pinned.
    fn admit(&mut self, targets: &[PinTarget]) -> Vec<Result<Rc<Domain>, String>> {
        let Keeper {
            domains,
            journal,
            sysfs,
            ..
        } = &*self.keeper;
        let by_folder: HashMap<&PathBuf, &Rc<Domain>> = domains
            .iter()
            .map(|domain| (&domain.folder, domain))
            .collect();

        let admit = |target: &PinTarget| {
            let Some(&domain) = by_folder.get(&target.folder) else {
                return Err(format!(
                    "with raised rights only built-in and root-owned profiles count; copy yours to {}",
                    profile::SYSTEM_FOLDER
                ));
            };
            if self.steps.contains_key(&domain.folder) {
                return Err("it is asked for twice".into());
            }
            pinning::admit(domain, target.hz, journal, sysfs)?;
            self.steps.insert(domain.folder.clone(), target.hz);
            Ok(domain.clone())
        };
        targets.iter().map(admit).collect()
    }

    /// Journals `domains`, but for the clusters whose lower limit may be a floor. It returns those.
    fn take_all_but_raised(&mut self, domains: Vec<Rc<Domain>>) -> Vec<Rc<Domain>> {
        let guesses = self.guess(domains, Neighbours::Free);
        let (raised, others): (Vec<_>, Vec<_>) = guesses
            .into_iter()
            .partition(|(domain, guess)| guess.may_be_a_floor(domain));
        self.take(others);
        raised.into_iter().map(|(cluster, _)| cluster).collect()
    }

    fn take_raised(&mut self, mut raised: Vec<Rc<Domain>>) -> Result<(), String> {
        let slowest = raised.iter().map(|cluster| cluster.highest()).min();
        let bystanders = self.faster_bystanders(slowest.unwrap_or_default());
        raised.extend(self.take_all_but_raised(bystanders));

        raised.sort_by_key(|cluster| Reverse(cluster.highest()));
        for equals in raised.chunk_by(|a, b| a.highest() == b.highest()) {
            check_for_stop()?;
            self.slow_the_journalled();
            let mut guesses = self.guess(equals.to_vec(), Neighbours::Slowed);
            guesses.retain(|(cluster, guess)| self.can_believe(cluster, guess));
            self.take(guesses);
        }
        Ok(())
    }

    /// The clusters faster than `hz` that are no targets, and that can be slowed.
    fn faster_bystanders(&self, hz: u64) -> Vec<Rc<Domain>> {
        let Keeper { journal, sysfs, .. } = &*self.keeper;
        let mut clusters = self.clusters_faster_than(hz);
        clusters.retain(|cluster| {
            !self.steps.contains_key(&cluster.folder)
                && pinning::admit(cluster, cluster.lowest(), journal, sysfs).is_ok()
        });
        clusters
    }

    fn clusters_faster_than(&self, hz: u64) -> Vec<Rc<Domain>> {
        let mut clusters = self.keeper.domains.clone();
        clusters.retain(|domain| !domain.cpus.is_empty() && domain.online && domain.highest() > hz);
        clusters
    }

    /// Whether the cluster's lower limit is no faster cluster's doing. If that cannot be told, the
    /// cluster is refused, since a pin would overwrite a request that is not known.
    fn can_believe(&mut self, cluster: &Domain, guess: &Guess) -> bool {
        if !guess.may_be_a_floor(cluster) {
            return true;
        }
        let faster = self.clusters_faster_than(cluster.highest());
        let Some(free) = faster
            .iter()
            .find(|other| !self.slowed.contains(&other.folder))
        else {
            return true;
        };
        let reason = format!(
            "its lower limit may follow the clock of {}, which cannot be slowed to find out",
            free.name
        );
        self.refuse(cluster, reason);
        false
    }

    fn slow_the_journalled(&mut self) {
        let mut clusters = std::mem::take(&mut self.to_slow);
        clusters.retain(|cluster| {
            let lowest = control::pin_values(cluster, cluster.lowest());
            control::write_clock(&self.keeper.sysfs, cluster, lowest).is_ok()
        });
        pinning::wait_until_slow(&clusters);

        // One that went offline meanwhile may have left its floor standing.
        clusters.retain(|cluster| cluster.allowed_range().is_some());
        self.slowed
            .extend(clusters.iter().map(|cluster| cluster.folder.clone()));
    }

    /// What each domain seems to be set to. One that is held goes back to its held pin.
    fn guess(
        &mut self,
        domains: Vec<Rc<Domain>>,
        neighbours: Neighbours,
    ) -> Vec<(Rc<Domain>, Guess)> {
        let mut guesses = Vec::new();
        let mut to_read = Vec::new();
        for domain in domains {
            match self.keeper.journal.held_entry(&domain.folder) {
                Some(held) => {
                    let guess = Guess::of_held_pin(&domain, held.pinned_hz);
                    guesses.push((domain, guess));
                }
                None => to_read.push(domain),
            }
        }

        let read = priors::guess_all(&to_read, &self.keeper.coolers, neighbours);
        for (domain, guess) in to_read.into_iter().zip(read) {
            match guess {
                Ok(guess) => guesses.push((domain, guess)),
                Err(reason) => self.refuse(&domain, reason),
            }
        }
        guesses
    }

    /// Journals the guesses, and then probes those that are in doubt.
    fn take(&mut self, guesses: Vec<(Rc<Domain>, Guess)>) {
        if guesses.is_empty() {
            return;
        }
        if let Err(problem) = self.add_entries(&guesses) {
            for (domain, _) in &guesses {
                self.refuse(domain, problem.clone());
            }
            return;
        }

        // From here on these domains may change, and a failure is undone by a restore.
        let mut doubts = Vec::new();
        for (domain, guess) in guesses {
            self.keeper.own_pins.push(domain.folder.clone());
            if !domain.cpus.is_empty() {
                self.to_slow.push(domain.clone());
            }
            doubts.extend(guess.doubt.map(|doubt| (domain, doubt)));
        }
        self.probe(&doubts);
    }

    /// Entries that cannot be saved are forgotten, as their domains have not been touched.
    fn add_entries(&mut self, guesses: &[(Rc<Domain>, Guess)]) -> Result<(), String> {
        let earlier = self.keeper.journal.active.len();
        let power_mode = PowerModeRule::present_number(&self.keeper.sysfs, &self.keeper.profiles);
        for (domain, guess) in guesses {
            let held = self.keeper.journal.held_entry(&domain.folder);
            let power_mode = held.map_or(power_mode, |held| held.power_mode);
            let step = self.steps.get(&domain.folder).copied();
            self.keeper.journal.active.push(Entry {
                name: domain.name.clone(),
                folder: domain.folder.clone(),
                pinned_hz: step.unwrap_or(domain.lowest()),
                prior: guess.prior,
                settings: priors::settings_to_change(domain),
                woken_cpu: None,
                power_mode,
            });
        }
        let saved = self.keeper.save();
        if saved.is_err() {
            self.keeper.journal.active.truncate(earlier);
        }
        saved
    }

    /// Corrects the entries by what the probes find. A correction that cannot be saved stays in
    /// memory, as its domain has been changed and must be restored.
    fn probe(&mut self, doubts: &[(Rc<Domain>, Doubt)]) {
        if doubts.is_empty() {
            return;
        }
        let Keeper {
            sysfs,
            profiles,
            coolers,
            ..
        } = &*self.keeper;
        let upper_limits = if PowerModeRule::of(sysfs, profiles).is_some() {
            UpperLimits::PowerMode
        } else {
            UpperLimits::InDoubt
        };
        let findings = doubt::probe_all(doubts, upper_limits, sysfs, coolers);

        let mut corrected = Vec::new();
        for ((domain, _), finding) in doubts.iter().zip(findings) {
            match finding {
                Err(reason) => self.refuse(domain, reason),
                Ok(finding) => {
                    self.warnings.extend(finding.warning);
                    if let Some(entry) = self.keeper.journal.active_entry_mut(&domain.folder)
                        && entry.prior != finding.prior
                    {
                        entry.prior = finding.prior;
                        corrected.push(domain);
                    }
                }
            }
        }

        if !corrected.is_empty()
            && let Err(problem) = self.keeper.save()
        {
            for domain in corrected {
                self.refuse(domain, problem.clone());
            }
        }
    }

    fn write_pin(&mut self, domain: Rc<Domain>) -> Result<Pin, String> {
        if let Some(reason) = self.refusals.remove(&domain.folder) {
            return Err(reason);
        }
        let Keeper {
            journal,
            sysfs,
            profiles,
            ..
        } = &*self.keeper;
        let entry = journal
            .active_entry(&domain.folder)
            .ok_or("it is not in the journal")?;
        self.warnings.extend(control::pin(sysfs, &domain, entry)?);

        let estimate_rule = domain.estimate_rule(sysfs, profiles).cloned();
        let mut pin = Pin::new(domain, entry.pinned_hz, estimate_rule);
        if sysfs.is_snapshot() {
            pin.ignore_clock();
        }
        Ok(pin)
    }

    fn refuse(&mut self, domain: &Domain, reason: String) {
        self.refusals.insert(domain.folder.clone(), reason);
    }
}

fn check_for_stop() -> Result<(), String> {
    signals::check().map_err(|stop| stop.message)
}
