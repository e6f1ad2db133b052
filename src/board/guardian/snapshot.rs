//! Finds what a domain was set to before a pin.
//!
//! That is harder than a read. A limit file shows the limit in force, heat included, and writing a
//! thermal cap back would make it permanent.

use super::control;
use super::journal::Prior;
use super::polling::wait_until;
use crate::board::domain::{HzRange, RawLimits, is_same_frequency};
use crate::board::thermal::{Cooler, cooling_state};
use crate::board::{Domain, Sysfs};
use crate::support::units::frequency;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

/// Longer than the kernel takes to apply a limit, even when busy.
const SETTLING_TIME: Duration = Duration::from_millis(150);
/// How often limits that keep changing are read again.
const MAX_REREADS: usize = 5;
/// How long a probe waits for the limits to give way.
const PROBE_PATIENCE: Duration = Duration::from_millis(600);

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
pub(super) struct Snapshot {
    /// What to journal before probing: the limits as read, but with no upper limit if heat explains
    /// the one that was read.
    pub prior: Prior,
    /// Set if the limits may be somebody else's cap, which only a probe can tell.
    pub doubt: Option<Doubt>,
}

impl Snapshot {
    pub(super) fn of_held_pin(domain: &Domain, hz: u64) -> Self {
        Self::certain(control::pin_values(domain, hz))
    }

    /// Reads the domain's present setting, and changes nothing.
    pub(super) fn take(domain: &Domain, coolers: &[Cooler]) -> Result<Self, String> {
        let unreadable = || {
            let folder = domain.folder.display();
            format!("cannot read the present setting in {folder}")
        };
        if let Some(fixed) = &domain.rule.fixed {
            let value = domain.raw_fixed().or(fixed.release);
            return Ok(Self::certain(Prior::Fixed(value.ok_or_else(unreadable)?)));
        }

        let reading = LimitsReading::settled(domain, coolers).ok_or_else(unreadable)?;
        Ok(Self::of_limits(domain, reading))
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
    /// Reads until the limits cannot be a cap, or stay the same.
    /// A cap that was lifted a moment ago can still be in the file.
    fn settled(domain: &Domain, coolers: &[Cooler]) -> Option<Self> {
        let mut first = None;
        wait_until(SETTLING_TIME, || {
            first = Self::now(domain, coolers);
            first.is_some()
        });

        let mut reading = first?;
        for _ in 0..MAX_REREADS {
            if coolers.is_empty() || !reading.may_show_a_cap(domain) {
                break;
            }
            thread::sleep(SETTLING_TIME);
            match Self::now(domain, coolers) {
                Some(again) if again != reading => reading = again,
                _ => break,
            }
        }
        Some(reading)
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

/// A narrowed range, in the files' units, which may be the user's request or somebody else's cap.
#[derive(Debug, Clone, Copy)]
pub(super) struct Doubt {
    min: i64,
    max: i64,
    cooling_state: u64,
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

impl Doubt {
    /// Opens the range and looks again: a limit that gives way was the user's request.
    /// This changes the domain, so its snapshot must be in the journal first.
    pub(super) fn probe(
        self,
        sysfs: &Sysfs,
        domain: &Domain,
        coolers: &[Cooler],
    ) -> Result<ProbeFinding, String> {
        let lowest = domain.to_raw(domain.lowest());
        let highest = domain.to_raw(domain.highest());
        let wide_open = Prior::Limits {
            min: lowest,
            max: highest,
        };
        control::write_clock(sysfs, domain, wide_open)?;

        let mut own = self.wait_for_limits_to_give_way(domain);
        if self.max_was_the_cap(domain, coolers) {
            own.max = false;
        }

        let min = if own.min { self.min } else { lowest };
        let max = if own.max { self.max } else { highest };
        Ok(ProbeFinding {
            prior: Prior::Limits { min, max },
            warning: self.warning(domain, own),
        })
    }

    /// Watches the range that was just opened. A limit counts as the user's own once it has moved
    /// outwards, or if it narrowed nothing in the first place.
    fn wait_for_limits_to_give_way(self, domain: &Domain) -> OwnLimits {
        let before = self.range(domain);
        let mut own = OwnLimits {
            min: !is_raised(domain, self.min),
            max: !is_lowered(domain, self.max),
        };
        wait_until(PROBE_PATIENCE, || {
            let now = domain.allowed_range().unwrap_or(before);
            own.min |= now.min < before.min;
            own.max |= now.max > before.max;
            own.min && own.max
        });
        own
    }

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
    fn is_explained_by_heat(self, domain: &Domain) -> bool {
        if self.cooling_state == 0 || !is_lowered(domain, self.max) {
            return false;
        }
        let max = self.range(domain).max;
        match domain.cap_at(self.cooling_state) {
            Some(cap) => max >= cap || is_same_frequency(max, cap),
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
fn is_lowered(domain: &Domain, raw_max: i64) -> bool {
    let highest = domain.highest();
    domain
        .to_hz(raw_max)
        .is_some_and(|hz| hz < highest && !is_same_frequency(hz, highest))
}

/// Whether a lower limit lies above the domain's lowest step.
fn is_raised(domain: &Domain, raw_min: i64) -> bool {
    let lowest = domain.lowest();
    domain
        .to_hz(raw_min)
        .is_some_and(|hz| hz > lowest && !is_same_frequency(hz, lowest))
}
