//! Finds what the limits were set to. A limit file shows the limit in force, heat included, and
//! writing a thermal cap back would make it permanent.

use super::control::wait_until;
use super::journal::Prior;
use crate::board::domain::same;
use crate::board::thermal::{Cooler, cooling_of};
use crate::board::{Domain, Sysfs};
use crate::support::units::frequency;
use std::thread;
use std::time::Duration;

/// Longer than the kernel takes to apply a limit, even when busy.
const SETTLING: Duration = Duration::from_millis(150);
const PROBING: Duration = Duration::from_millis(600);

#[derive(Debug)]
pub(crate) struct Snapshot {
    /// What to journal before probing: as read, unless heat explains it.
    pub prior: Prior,
    doubt: Option<Doubt>,
}

/// A narrowed range, which may be the user's request or somebody else's cap.
#[derive(Debug, Clone, Copy)]
struct Doubt {
    min: i64,
    max: i64,
    cooling: u64,
}

/// Only reads.
pub(crate) fn take(domain: &Domain, coolers: &[Cooler]) -> Result<Snapshot, String> {
    let unreadable = || {
        format!(
            "cannot read the present setting in {}",
            domain.folder.display()
        )
    };
    if let Some(fixed) = &domain.rule.fixed {
        let value = domain
            .raw_fixed()
            .or(fixed.release)
            .ok_or_else(unreadable)?;
        return Ok(Snapshot {
            prior: Prior::Fixed(value),
            doubt: None,
        });
    }
    let look = || Some((cooling_of(domain, coolers), domain.raw_limits()?));
    let mut seen = None;
    wait_until(SETTLING, || {
        seen = look();
        seen.is_some()
    });
    let mut seen = seen.ok_or_else(unreadable)?;
    let shows_caps = domain
        .rule
        .limits
        .as_ref()
        .is_some_and(|limits| limits.shows_caps);
    let is_doubtful = |[min, max]: &[Vec<i64>; 2]| {
        shows_caps
            && min.len() == 1
            && max.len() == 1
            && (is_raised(domain, min[0]) || is_lowered(domain, max[0]))
    };
    // A cap that was lifted a moment ago can still be in the file.
    for _ in 0..5 {
        if !is_doubtful(&seen.1) || coolers.is_empty() {
            break;
        }
        thread::sleep(SETTLING);
        match look() {
            Some(again) if again != seen => seen = again,
            _ => break,
        }
    }
    // Exynos reads -1 for "not set", and takes 0 for it.
    let [min, max] = seen
        .1
        .clone()
        .map(|numbers| numbers.last().copied().unwrap_or_default().max(0));
    let doubt = is_doubtful(&seen.1).then_some(Doubt {
        min,
        max,
        cooling: seen.0,
    });
    let max = if doubt.is_some_and(|doubt| doubt.is_explained_by_heat(domain)) {
        domain.raw(domain.highest())
    } else {
        max
    };
    Ok(Snapshot {
        prior: Prior::Limits { min, max },
        doubt,
    })
}

fn is_lowered(domain: &Domain, max: i64) -> bool {
    domain
        .hz(max)
        .is_some_and(|hz| hz < domain.highest() && !same(hz, domain.highest()))
}

fn is_raised(domain: &Domain, min: i64) -> bool {
    domain
        .hz(min)
        .is_some_and(|hz| hz > domain.lowest() && !same(hz, domain.lowest()))
}

impl Doubt {
    fn is_explained_by_heat(self, domain: &Domain) -> bool {
        let is_at_the_cap = |max: u64| {
            domain
                .cap_at(self.cooling)
                .is_none_or(|cap| max >= cap || same(max, cap))
        };
        self.cooling > 0
            && is_lowered(domain, self.max)
            && domain.hz(self.max).is_some_and(is_at_the_cap)
    }
}

impl Snapshot {
    /// Opens the range and looks again: a limit that gives way was the user's request.
    /// The snapshot must be in the journal first. Returns a warning when the request cannot be known.
    pub(crate) fn probe(
        &mut self,
        sysfs: &Sysfs,
        domain: &Domain,
        coolers: &[Cooler],
    ) -> Result<Option<String>, String> {
        let Some(doubt) = self.doubt else {
            return Ok(None);
        };
        let (lowest, highest) = (domain.raw(domain.lowest()), domain.raw(domain.highest()));
        let (was_min, was_max) = (
            domain.hz(doubt.min).unwrap_or(domain.lowest()),
            domain.hz(doubt.max).unwrap_or(domain.highest()),
        );
        Prior::Limits {
            min: lowest,
            max: highest,
        }
        .write(sysfs, domain)?;
        let (mut min_gave_way, mut max_gave_way) = (
            !is_raised(domain, doubt.min),
            !is_lowered(domain, doubt.max),
        );
        wait_until(PROBING, || {
            let (min, max) = domain.limits().unwrap_or((was_min, was_max));
            (min_gave_way, max_gave_way) =
                (min_gave_way || min < was_min, max_gave_way || max > was_max);
            min_gave_way && max_gave_way
        });
        // A limit exactly at the cap is the cap; and any cap gives way when the board cools at this very moment.
        let is_exact = domain
            .cap_at(doubt.cooling)
            .is_some_and(|cap| same(cap, was_max));
        max_gave_way &= !(doubt.is_explained_by_heat(domain)
            && (is_exact || cooling_of(domain, coolers) != doubt.cooling));
        self.prior = Prior::Limits {
            min: if min_gave_way { doubt.min } else { lowest },
            max: if max_gave_way { doubt.max } else { highest },
        };
        let (name, holder) = (
            &domain.name,
            if doubt.cooling > 0 {
                "heat"
            } else {
                "something else"
            },
        );
        Ok(match (min_gave_way, max_gave_way) {
            (true, true) => None,
            (_, false) => Some(format!(
                "{holder} held {name} at or below {}, which hides any limit of yours above that; afterwards it gets no upper limit",
                frequency::show(was_max)
            )),
            (false, true) => Some(format!(
                "something else held {name} at or above {}; afterwards it gets no lower limit",
                frequency::show(was_min)
            )),
        })
    }
}
