//! The writes that move one domain's clock, and the reads that confirm them.

use super::journal::{Entry, Prior};
use crate::board::domain::same;
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs};
use std::thread;
use std::time::{Duration, Instant};

/// The kernel applies a limit some time after the write.
pub(crate) const LAG: Duration = Duration::from_secs(2);
pub(crate) const GLANCE: Duration = Duration::from_millis(10);

/// Polls with sleeps, because a reader that spins starves the kernel's worker.
pub(crate) fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    loop {
        if is_done() {
            return true;
        }
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep(GLANCE);
    }
}

impl Prior {
    pub(crate) fn pinned_at(domain: &Domain, hz: u64) -> Self {
        let raw = domain.raw(hz);
        if domain.rule.limits.is_some() {
            Self::Limits { min: raw, max: raw }
        } else {
            Self::Fixed(raw)
        }
    }

    /// Opens the range downwards first, so the limits never cross: old kernels refuse that, and kgsl clamps.
    pub(crate) fn write(self, sysfs: &Sysfs, domain: &Domain) -> Result<(), String> {
        match (self, &domain.control_files()[..]) {
            (Self::Limits { min, max }, [min_file, max_file]) => {
                // Every write is tried: one that fails must not keep the others from putting things back.
                let written = [
                    (min_file, domain.raw(domain.lowest())),
                    (max_file, max),
                    (min_file, min),
                ]
                .map(|(file, value)| sysfs.write(file, value));
                written.into_iter().collect()
            }
            (Self::Fixed(value), [file]) => sysfs.write(file, value),
            _ => Err(format!("the journal's entry does not fit {}", domain.name)),
        }
    }

    fn reads_back(self, domain: &Domain) -> bool {
        let (min, max) = match self {
            Self::Limits { min, max } => (min, max),
            Self::Fixed(value) => (value, value),
        };
        let wanted = (
            domain.hz(min).unwrap_or(domain.lowest()),
            domain.hz(max).unwrap_or(domain.highest()),
        );
        domain
            .limits()
            .is_some_and(|(min, max)| same(min, wanted.0) && same(max, wanted.1))
    }
}

/// Returns warnings about the settings; the clock is pinned without them.
pub(crate) fn pin(sysfs: &Sysfs, domain: &Domain, entry: &Entry) -> Result<Vec<String>, String> {
    let journalled = domain
        .settings
        .iter()
        .filter(|setting| entry.settings.contains_key(&setting.file));
    let warnings = journalled
        .filter_map(|setting| sysfs.write(&setting.file, &setting.value).err())
        .collect();
    Prior::pinned_at(domain, entry.pinned_hz)
        .write(sysfs, domain)
        .map(|()| warnings)
}

pub(crate) fn restore(sysfs: &Sysfs, domain: &Domain, entry: &Entry) -> Result<(), String> {
    let mut outcome = entry.prior.write(sysfs, domain).or_else(|error| {
        if entry.prior.reads_back(domain) {
            Ok(())
        } else {
            Err(error)
        }
    });
    for (file, value) in &entry.settings {
        let is_a_word =
            value.len() <= 40 && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        outcome = outcome.and(
            match domain
                .settings
                .iter()
                .find(|setting| setting.file == *file && is_a_word)
            {
                Some(setting) if setting.active().as_ref() == Some(value) => Ok(()),
                Some(setting) => sysfs.write(&setting.file, value),
                None => Err(format!("no profile lets armbench write {}", file.display())),
            },
        );
    }
    outcome
}

/// Whether the limits are seen to be back. Under heat they cannot be, and a fixed clock moves on by itself.
pub(crate) fn shows_restored(domain: &Domain, entry: &Entry, coolers: &[Cooler]) -> bool {
    matches!(entry.prior, Prior::Fixed(_))
        || entry.prior.reads_back(domain)
        || thermal::cooling_of(domain, coolers) > 0
}
