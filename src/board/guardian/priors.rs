//! Finds what a domain was set to before a pin.
//!
//! That is harder than a read. A limit file shows the limit in force, which heat may have lowered
//! and another cluster's clock may have raised. Writing that back would make it permanent.

use super::control;
use super::doubt::{Doubt, is_lowered, is_raised};
use super::journal::Prior;
use super::polling::wait_until;
use crate::board::Domain;
use crate::board::domain::RawLimits;
use crate::board::thermal::{Cooler, cooling_state};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

/// Longer than the kernel takes to apply a limit, even when busy.
pub(super) const SETTLING_TIME: Duration = Duration::from_millis(150);
/// How often limits that keep changing are read again.
const MAX_REREADS: usize = 5;

/// The present value of each setting that a pin would change, by its file.
pub(super) fn settings_to_change(domain: &Domain) -> BTreeMap<PathBuf, String> {
    let mut values = BTreeMap::new();
    for setting in &domain.settings {
        if let Some(active) = setting.active_value()
            && active != setting.value
        {
            values.insert(setting.file.clone(), active);
        }
    }
    values
}

/// A domain's clock setting, as far as reading alone can tell.
#[derive(Debug)]
pub(super) struct Guess {
    /// What to journal before probing: the limits as read, but with no upper limit if heat explains
    /// the one that was read.
    pub prior: Prior,
    /// Set if the limits may be somebody else's, which only a probe can tell.
    pub doubt: Option<Doubt>,
}

/// Whether the other clusters are held at their lowest steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Neighbours {
    Free,
    Slowed,
}

/// Reads the present setting of each domain, and changes nothing.
pub(super) fn guess_all(
    domains: &[Rc<Domain>],
    coolers: &[Cooler],
    neighbours: Neighbours,
) -> Vec<Result<Guess, String>> {
    let readings = LimitsReading::settled(domains, coolers, neighbours);
    let guess = |(domain, reading): (&Rc<Domain>, Option<LimitsReading>)| {
        let guess = match &domain.rule.fixed {
            Some(fixed) => {
                let shown = domain.raw_fixed();
                let released = fixed.release.filter(|_| !domain.has_stuck_file());
                shown.or(released).map(Prior::Fixed).map(Guess::certain)
            }
            None => reading.map(|reading| Guess::of_limits(domain, reading)),
        };
        guess.ok_or_else(|| unreadable(domain))
    };
    domains.iter().zip(readings).map(guess).collect()
}

fn unreadable(domain: &Domain) -> String {
    format!(
        "cannot read the present setting in {}",
        domain.folder.display()
    )
}

impl Guess {
    pub(super) fn of_held_pin(domain: &Domain, hz: u64) -> Self {
        Self::certain(control::pin_values(domain, hz))
    }

    /// Whether the lower limit that was read may be another cluster's doing.
    pub(super) fn may_be_a_floor(&self, domain: &Domain) -> bool {
        self.doubt
            .is_some_and(|doubt| is_raised_cluster(domain, doubt.min))
    }

    fn of_limits(domain: &Domain, reading: LimitsReading) -> Self {
        let min = reading.limits.min.to_write_back();
        let max = reading.limits.max.to_write_back();
        if !reading.may_show_a_cap(domain) {
            return Self::certain(Prior::Limits { min, max });
        }

        let doubt = Doubt {
            min,
            max,
            cooling_state: reading.cooling_state,
        };
        let likeliest_max = if doubt.is_explained_by_heat(domain) {
            domain.to_raw(domain.highest())
        } else {
            max
        };
        Self {
            prior: Prior::Limits {
                min,
                max: likeliest_max,
            },
            doubt: Some(doubt),
        }
    }

    fn certain(prior: Prior) -> Self {
        Self { prior, doubt: None }
    }
}

/// A domain's limit files, and how hard it was being cooled when they were read.
#[derive(Clone, Copy, PartialEq)]
struct LimitsReading {
    cooling_state: u64,
    limits: RawLimits,
}

impl LimitsReading {
    /// Reads each domain until its limits cannot be somebody else's, or stay the same. A cap or a
    /// floor that was lifted a moment ago can still be in the file.
    fn settled(
        domains: &[Rc<Domain>],
        coolers: &[Cooler],
        neighbours: Neighbours,
    ) -> Vec<Option<Self>> {
        let mut readings: Vec<Option<Self>> = domains
            .iter()
            .map(|domain| Self::soon(domain, coolers))
            .collect();

        let may_move = |domain: &Domain, reading: Self| match neighbours {
            Neighbours::Slowed => reading.may_show_a_cap(domain),
            // It will be read again once the others are slowed.
            Neighbours::Free if is_raised_cluster(domain, reading.limits.min.in_force) => false,
            Neighbours::Free => !coolers.is_empty() && reading.may_show_a_cap(domain),
        };
        let mut unsettled: Vec<usize> = (0..domains.len()).collect();
        for _ in 0..MAX_REREADS {
            unsettled.retain(|&at| readings[at].is_some_and(|last| may_move(&domains[at], last)));
            if unsettled.is_empty() {
                break;
            }
            thread::sleep(SETTLING_TIME);
            unsettled.retain(|&at| {
                let again = Self::soon(&domains[at], coolers);
                std::mem::replace(&mut readings[at], again) != again
            });
        }
        readings
    }

    /// `None` for a domain that has no limits, or whose limits stay unreadable.
    fn soon(domain: &Domain, coolers: &[Cooler]) -> Option<Self> {
        domain.rule.limits.as_ref()?;
        let mut reading = None;
        wait_until(SETTLING_TIME, || {
            reading = Self::now(domain, coolers);
            reading.is_some()
        });
        reading
    }

    fn now(domain: &Domain, coolers: &[Cooler]) -> Option<Self> {
        Some(Self {
            cooling_state: cooling_state(domain, coolers),
            limits: domain.raw_limits()?,
        })
    }

    /// Whether these limits may be somebody else's cap: the range is narrower than the domain's
    /// steps, and its files do not tell the user's request from a cap.
    fn may_show_a_cap(self, domain: &Domain) -> bool {
        let RawLimits { min, max } = self.limits;
        let files = domain.rule.limits.as_ref();
        let shows_caps = files.is_some_and(|files| files.shows_caps);
        let shows_a_request = min.requested.is_some() || max.requested.is_some();
        let is_narrowed = is_raised(domain, min.in_force) || is_lowered(domain, max.in_force);
        shows_caps && !shows_a_request && is_narrowed
    }
}

/// Whether `domain` is a CPU cluster with a raised lower limit.
fn is_raised_cluster(domain: &Domain, raw_min: i64) -> bool {
    !domain.cpus.is_empty() && is_raised(domain, raw_min)
}
