//! Finds out whose a narrowed limit is, by opening it: one that gives way was the user's request.

use super::control;
use super::journal::Prior;
use super::polling::wait_until;
use crate::board::domain::{HzRange, is_below, is_same_frequency};
use crate::board::thermal::{Cooler, cooling_state};
use crate::board::{Domain, Sysfs};
use crate::support::units::frequency;
use std::rc::Rc;
use std::time::Duration;

/// How long a probe waits for the limits to give way.
const PROBE_PATIENCE: Duration = Duration::from_millis(600);

/// A narrowed range, in the files' units, which may be the user's request or somebody else's cap.
#[derive(Debug, Clone, Copy)]
pub(super) struct Doubt {
    pub min: i64,
    pub max: i64,
    pub cooling_state: u64,
}

/// What a lowered upper limit is taken for, unless heat explains it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UpperLimits {
    InDoubt,
    /// Those of the board's power mode, which even a probe must not lift.
    PowerMode,
}

/// What a probe found.
pub(super) struct ProbeFinding {
    pub prior: Prior,
    /// Given when the user's request cannot be known.
    pub warning: Option<String>,
}

/// Which of the limits that were read are the user's own, or no limit at all.
#[derive(Clone, Copy)]
struct OwnLimits {
    min: bool,
    max: bool,
}

/// A domain whose range has been opened.
struct Probe<'a> {
    domain: &'a Domain,
    doubt: Doubt,
    /// A limit counts as the user's own once it has moved outwards, or if it narrowed nothing in
    /// the first place.
    own: OwnLimits,
    /// Whether every look so far has shown the limits.
    is_readable: bool,
}

/// Opens the range of each domain and looks again. This changes them, so their guesses must be in
/// the journal first. After an error the guess is the best that is known.
pub(super) fn probe_all(
    doubts: &[(Rc<Domain>, Doubt)],
    upper_limits: UpperLimits,
    sysfs: &Sysfs,
    coolers: &[Cooler],
) -> Vec<Result<ProbeFinding, String>> {
    let mut probes: Vec<Result<Probe<'_>, String>> = doubts
        .iter()
        .map(|(domain, doubt)| Probe::open(sysfs, domain, *doubt, upper_limits))
        .collect();
    wait_until(PROBE_PATIENCE, || {
        probes.iter_mut().flatten().for_each(Probe::look);
        probes.iter().flatten().all(Probe::has_given_way)
    });
    let findings = probes.into_iter().map(|probe| probe?.finding(coolers));
    findings.collect()
}

impl<'a> Probe<'a> {
    fn open(
        sysfs: &Sysfs,
        domain: &'a Domain,
        doubt: Doubt,
        upper_limits: UpperLimits,
    ) -> Result<Self, String> {
        let keeps_max =
            upper_limits == UpperLimits::PowerMode && !doubt.is_explained_by_heat(domain);
        let opened = Prior::Limits {
            min: domain.to_raw(domain.lowest()),
            max: if keeps_max {
                doubt.max
            } else {
                domain.to_raw(domain.highest())
            },
        };
        control::write_clock(sysfs, domain, opened)?;
        Ok(Self {
            domain,
            doubt,
            own: OwnLimits {
                min: !is_raised(domain, doubt.min),
                max: keeps_max || !is_lowered(domain, doubt.max),
            },
            is_readable: true,
        })
    }

    fn look(&mut self) {
        if self.has_given_way() {
            return;
        }
        let before = self.doubt.range(self.domain);
        match self.domain.allowed_range() {
            Some(now) => {
                self.own.min |= now.min < before.min;
                self.own.max |= now.max > before.max;
            }
            None => self.is_readable = false,
        }
    }

    fn has_given_way(&self) -> bool {
        self.own.min && self.own.max
    }

    fn finding(self, coolers: &[Cooler]) -> Result<ProbeFinding, String> {
        let Self { domain, doubt, .. } = self;
        // A cluster that has gone offline does not give way, whoever had set its limits.
        if !self.is_readable && !self.has_given_way() {
            return Err("its limits stopped answering".into());
        }
        let own = OwnLimits {
            max: self.own.max && !doubt.max_was_the_cap(domain, coolers),
            ..self.own
        };

        let lowest = domain.to_raw(domain.lowest());
        let highest = domain.to_raw(domain.highest());
        let min = if own.min { doubt.min } else { lowest };
        let max = if own.max { doubt.max } else { highest };
        Ok(ProbeFinding {
            prior: Prior::Limits { min, max },
            warning: doubt.warning(domain, own),
        })
    }
}

impl Doubt {
    /// Whether the upper limit was a thermal cap, even if it gave way to the probe. It was if it
    /// lay exactly at the cap, or if the cooling state has changed since, which could have lifted
    /// it.
    fn max_was_the_cap(self, domain: &Domain, coolers: &[Cooler]) -> bool {
        if !self.is_explained_by_heat(domain) {
            return false;
        }
        let cap = domain.cap_at(self.cooling_state);
        let is_exact = cap.is_some_and(|cap| is_same_frequency(cap, self.range(domain).max));
        is_exact || cooling_state(domain, coolers) != self.cooling_state
    }

    /// Whether the domain was being cooled, and its upper limit was no lower than that would put
    /// it.
    pub(super) fn is_explained_by_heat(self, domain: &Domain) -> bool {
        if self.cooling_state == 0 || !is_lowered(domain, self.max) {
            return false;
        }
        let max = self.range(domain).max;
        match domain.cap_at(self.cooling_state) {
            Some(cap) => !is_below(max, cap),
            None => true,
        }
    }

    /// Tells the user of a limit that was not theirs, and so will not be written back.
    fn warning(self, domain: &Domain, own: OwnLimits) -> Option<String> {
        let name = &domain.name;
        let range = self.range(domain);
        if !own.max {
            let holder = if self.cooling_state > 0 {
                "heat"
            } else {
                "something else"
            };
            let max = frequency::show(range.max);
            return Some(format!(
                "{holder} held {name} at or below {max}, which hides any limit of yours above that; \
                 afterwards it gets no upper limit"
            ));
        }
        if !own.min {
            let min = frequency::show(range.min);
            return Some(format!(
                "something else held {name} at or above {min}; afterwards it gets no lower limit"
            ));
        }
        None
    }

    fn range(self, domain: &Domain) -> HzRange {
        domain.to_range(self.min, self.max)
    }
}

/// Whether an upper limit lies below the domain's highest step.
pub(super) fn is_lowered(domain: &Domain, raw_max: i64) -> bool {
    let highest = domain.highest();
    domain
        .to_hz(raw_max)
        .is_some_and(|hz| is_below(hz, highest))
}

/// Whether a lower limit lies above the domain's lowest step.
pub(super) fn is_raised(domain: &Domain, raw_min: i64) -> bool {
    let lowest = domain.lowest();
    domain.to_hz(raw_min).is_some_and(|hz| is_below(lowest, hz))
}
