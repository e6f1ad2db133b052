//! One clock domain: a CPU cluster, a GPU or a memory controller. Everything here only reads.

use super::profile::{DomainRule, numbers_in};
use super::sysfs;
use crate::record::ClockKind;
use crate::support::text::pattern;
use crate::support::units::frequency::{self, Unit};
use crate::support::values::Pattern;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub(crate) struct Domain {
    pub name: String,
    pub kind: ClockKind,
    /// Without links; it also identifies the domain.
    pub folder: PathBuf,
    pub cpus: Vec<usize>,
    pub online: bool,
    /// In Hz, rising. With `is_continuous`, the ends of the range.
    pub steps: Vec<u64>,
    pub is_continuous: bool,
    /// Steps that are out of reach while boost is off.
    pub locked_boost_steps: Vec<u64>,
    /// Why it cannot be pinned.
    pub obstacle: Option<String>,
    pub(super) rule: DomainRule,
    pub(super) unit: Unit,
    /// The steps in the order of the driver's file.
    pub(super) table: Vec<u64>,
    pub(super) settings: Vec<Setting>,
}

#[derive(Debug, Clone)]
pub(super) struct Setting {
    pub file: PathBuf,
    pub value: String,
    pub regex: Option<Pattern>,
}

impl Setting {
    pub(crate) fn active(&self) -> Option<String> {
        let text = sysfs::read(&self.file)?;
        let by_default = || {
            pattern!(r"\[(\w+)\]|^(\w+)$")
                .captures(&text)?
                .iter()
                .skip(1)
                .flatten()
                .next()
                .map(|word| word.as_str())
        };
        self.regex
            .as_ref()
            .map_or_else(by_default, |regex| regex.first_value(&text))
            .map(Into::into)
    }
}

/// devfreq keeps requests in kHz, so it reads back up to 1 kHz off.
pub(super) fn same(a: u64, b: u64) -> bool {
    a.abs_diff(b) <= 1_000
}

impl Domain {
    pub(crate) fn lowest(&self) -> u64 {
        self.steps.first().copied().unwrap_or_default()
    }

    pub(crate) fn highest(&self) -> u64 {
        self.steps.last().copied().unwrap_or_default()
    }

    /// What to write for `hz`.
    pub(super) fn raw(&self, hz: u64) -> i64 {
        if self.rule.indexed {
            self.table
                .iter()
                .position(|step| *step == hz)
                .unwrap_or_default() as i64
        } else {
            (hz / self.unit as u64) as i64
        }
    }

    /// What a value of a control file means; `None` when it means "not set".
    pub(super) fn hz(&self, raw: i64) -> Option<u64> {
        if self.rule.indexed {
            self.table.get(usize::try_from(raw).ok()?).copied()
        } else {
            self.scaled(raw)
        }
    }

    fn scaled(&self, number: i64) -> Option<u64> {
        u64::try_from(number)
            .ok()
            .filter(|number| *number > 0)?
            .checked_mul(self.unit as u64)
    }

    /// The numbers in the min and max files. Exynos gives two: the limit in force, then the request.
    pub(super) fn raw_limits(&self) -> Option<[Vec<i64>; 2]> {
        let limits = self.rule.limits.as_ref()?;
        let numbers =
            [&limits.min, &limits.max].map(|file| numbers_in(&self.folder.join(file), None));
        numbers
            .iter()
            .all(|numbers| !numbers.is_empty())
            .then_some(numbers)
    }

    pub(super) fn raw_fixed(&self) -> Option<i64> {
        let fixed = self.rule.fixed.as_ref()?;
        numbers_in(&self.folder.join(&fixed.file), fixed.regex.as_ref())
            .first()
            .copied()
    }

    /// The lowest and highest frequency that it may use now.
    pub(crate) fn limits(&self) -> Option<(u64, u64)> {
        if let Some([min, max]) = self.raw_limits() {
            return Some((
                self.hz(min[0]).unwrap_or(self.lowest()),
                self.hz(max[0]).unwrap_or(self.highest()),
            ));
        }
        let released = self
            .rule
            .fixed
            .as_ref()?
            .release
            .map(|_| (self.lowest(), self.highest()));
        self.raw_fixed()
            .and_then(|raw| self.hz(raw))
            .map(|hz| (hz, hz))
            .or(released)
    }

    /// Every reading of the clock that is available, the most direct last.
    fn readings(&self) -> Vec<u64> {
        self.rule
            .current
            .iter()
            .filter_map(|source| self.scaled(*source.numbers(&self.folder).first()?))
            .collect()
    }

    /// The kernel's own view. It never asks the hardware, which can itself disturb the clock.
    pub(crate) fn current(&self) -> Option<u64> {
        match self.rule.current.first() {
            Some(source) => self.scaled(*source.numbers(&self.folder).first()?),
            None => self
                .limits()
                .filter(|(min, max)| min == max)
                .map(|(hz, _)| hz),
        }
    }

    pub(crate) fn governor(&self) -> Option<String> {
        sysfs::read(self.folder.join(self.rule.governor.as_ref()?))
    }

    /// The files that pinning writes.
    pub(super) fn control_files(&self) -> Vec<PathBuf> {
        let limits = self
            .rule
            .limits
            .iter()
            .flat_map(|limits| [&limits.min, &limits.max]);
        limits
            .chain(self.rule.fixed.iter().map(|fixed| &fixed.file))
            .map(|file| self.folder.join(file))
            .collect()
    }

    pub(super) fn sleep_file(&self, name: &str) -> Option<String> {
        sysfs::read(self.folder.join(self.rule.sleep.as_ref()?).join(name))
    }

    /// How its limits differ from a pin at `hz`, if they can be read and do.
    pub(super) fn limits_off(&self, hz: u64) -> Option<String> {
        let (min, max) = self
            .limits()
            .filter(|(min, max)| !same(*min, hz) || !same(*max, hz))?;
        Some(format!(
            "its limits read {} to {}",
            frequency::megahertz(min),
            frequency::show(max)
        ))
    }

    /// How the clock itself differs from `hz`, if it does.
    pub(super) fn clock_off(&self, hz: u64) -> Option<String> {
        let cap = self
            .rule
            .cap
            .as_ref()
            .and_then(|file| self.hz(sysfs::read_number(self.folder.join(file))?));
        if let Some(cap) = cap.filter(|cap| *cap < hz) {
            return Some(format!("heat caps it at {}", frequency::show(cap)));
        }
        let is_asleep = || {
            self.sleep_file("runtime_status")
                .is_some_and(|status| status != "active" && status != "unsupported")
        };
        let was_asleep = is_asleep();
        let reading = self
            .readings()
            .into_iter()
            .find(|reading| !self.is_near(*reading, hz))?;
        (!was_asleep && !is_asleep()).then(|| format!("it ran at {}", frequency::show(reading)))
    }

    /// A measured clock is a little off its step, and a driver may round 300 MHz to 297.
    fn is_near(&self, reading: u64, hz: u64) -> bool {
        let is_nearer_another = !self.is_continuous
            && self
                .steps
                .iter()
                .any(|step| step.abs_diff(reading) < hz.abs_diff(reading));
        reading.abs_diff(hz) <= hz / 25 && !is_nearer_another
    }

    /// Where cooling state `state` caps it. The kernel counts boost steps even while boost is off.
    pub(super) fn cap_at(&self, state: u64) -> Option<u64> {
        let from_top = self.steps.iter().chain(&self.locked_boost_steps).rev();
        from_top
            .take((state as usize).saturating_add(1))
            .last()
            .copied()
            .filter(|_| !self.is_continuous)
    }
}
