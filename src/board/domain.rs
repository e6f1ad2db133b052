//! One clock domain: a CPU cluster, a GPU or a memory controller. Everything here only reads.
//!
//! A raw value is a number as the domain's files have it: in their own unit, or a position in the
//! driver's table.

use super::profile::{BoardProfile, DomainRule, EstimateRule, Source};
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use crate::support::text::pattern;
use crate::support::units::frequency::{self, Unit};
use crate::support::values::Pattern;
use std::path::{Path, PathBuf};

/// devfreq keeps requests in kHz, so it reads back up to this much off.
const READ_BACK_ERROR_HZ: u64 = 1_000;

/// Hardware that shares one clock, as it was when it was discovered.
#[derive(Debug, Clone)]
pub(crate) struct Domain {
    pub name: String,
    pub kind: ClockKind,
    /// Its folder in sysfs, with links resolved. This also identifies the domain.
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
    /// The highest frequency that the board's power mode allows, once that has been looked up.
    pub(super) mode_limit: Option<u64>,
    pub(super) rule: DomainRule,
    pub(super) unit: Unit,
    /// The steps in the order of the driver's file.
    pub(super) table: Vec<u64>,
    pub(super) settings: Vec<PinSetting>,
}

impl Domain {
    pub(super) fn lowest(&self) -> u64 {
        self.steps.first().copied().unwrap_or_default()
    }

    pub(super) fn highest(&self) -> u64 {
        self.steps.last().copied().unwrap_or_default()
    }

    /// The highest frequency within the power mode.
    pub(super) fn highest_in_mode(&self) -> u64 {
        let Some(limit) = self.mode_limit else {
            return self.highest();
        };
        if self.can_run_at(limit) {
            return limit;
        }
        let mut steps = self.steps.iter().copied();
        steps
            .rfind(|step| *step <= limit + READ_BACK_ERROR_HZ)
            .unwrap_or(self.lowest())
    }

    pub(super) fn can_run_at(&self, hz: u64) -> bool {
        let is_in_range = (self.lowest()..=self.highest()).contains(&hz);
        self.steps.contains(&hz) || (self.is_continuous && is_in_range)
    }

    /// The highest frequency that a cooling state allows: that many steps below the top. The kernel
    /// counts boost steps even while boost is off. For a continuous range it cannot be told.
    pub(super) fn cap_at(&self, cooling_state: u64) -> Option<u64> {
        if self.is_continuous {
            return None;
        }
        let steps_down = usize::try_from(cooling_state).unwrap_or(usize::MAX);
        let mut rising = self.steps.iter().chain(&self.locked_boost_steps);
        let bottom = rising.clone().next();
        rising.nth_back(steps_down).or(bottom).copied()
    }

    /// The files that a pin writes: the minimum and the maximum, or the one fixed clock.
    pub(super) fn control_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if let Some(limits) = &self.rule.limits {
            files.push(self.folder.join(&limits.min));
            files.push(self.folder.join(&limits.max));
        }
        if let Some(fixed) = &self.rule.fixed {
            files.push(self.folder.join(&fixed.file));
        }
        files
    }

    /// What to write to a control file for `hz`.
    pub(super) fn to_raw(&self, hz: u64) -> i64 {
        if self.rule.indexed {
            let position = self.table.iter().position(|step| *step == hz);
            return i64::try_from(position.unwrap_or_default()).unwrap_or_default();
        }
        (hz / self.unit.in_hz()).cast_signed()
    }

    /// What a value of a control file means; `None` when it means "not set".
    pub(super) fn to_hz(&self, raw: i64) -> Option<u64> {
        if self.rule.indexed {
            let position = usize::try_from(raw).ok()?;
            return self.table.get(position).copied();
        }
        self.scale_to_hz(raw)
    }

    /// What a pair of limits allows. One that is not set leaves its end open.
    pub(super) fn to_range(&self, raw_min: i64, raw_max: i64) -> HzRange {
        HzRange {
            min: self.to_hz(raw_min).unwrap_or(self.lowest()),
            max: self.to_hz(raw_max).unwrap_or(self.highest()),
        }
    }

    /// Converts from the domain's unit. A number that is not positive is no frequency.
    fn scale_to_hz(&self, number: i64) -> Option<u64> {
        if number <= 0 {
            return None;
        }
        number.cast_unsigned().checked_mul(self.unit.in_hz())
    }

    /// The frequencies that it may use now.
    pub(crate) fn allowed_range(&self) -> Option<HzRange> {
        if let Some(limits) = self.raw_limits() {
            return Some(self.to_range(limits.min.in_force, limits.max.in_force));
        }

        let fixed = self.rule.fixed.as_ref()?;
        if let Some(hz) = self.raw_fixed().and_then(|raw| self.to_hz(raw)) {
            return Some(HzRange::only(hz));
        }
        // A clock that can be released is free while its file shows no value.
        let whole_range = HzRange {
            min: self.lowest(),
            max: self.highest(),
        };
        fixed.release.is_some().then_some(whole_range)
    }

    pub(super) fn raw_limits(&self) -> Option<RawLimits> {
        let files = self.rule.limits.as_ref()?;
        Some(RawLimits {
            min: RawLimit::read(&self.folder.join(&files.min))?,
            max: RawLimit::read(&self.folder.join(&files.max))?,
        })
    }

    /// The value in the file that sets the clock outright, for a domain that is pinned that way.
    pub(super) fn raw_fixed(&self) -> Option<i64> {
        let fixed = self.rule.fixed.as_ref()?;
        let numbers = sysfs::read_numbers(&self.folder.join(&fixed.file), fixed.regex.as_ref());
        numbers.first().copied()
    }

    /// Its clock in the kernel's own view. This never asks the hardware, which can itself disturb
    /// the clock.
    pub(crate) fn current(&self) -> Option<u64> {
        if let Some(source) = self.rule.current.first() {
            return self.read_clock(source);
        }
        let range = self.allowed_range()?;
        (range.min == range.max).then_some(range.min)
    }

    pub(super) fn read_clock(&self, source: &Source) -> Option<u64> {
        self.scale_to_hz(source.first_number(&self.folder)?)
    }

    pub(crate) fn governor(&self) -> Option<String> {
        sysfs::read(self.governor_file()?)
    }

    pub(super) fn governor_file(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.rule.governor.as_ref()?))
    }

    /// The file that [`Self::current`] reads, if it has one of its own.
    pub(super) fn current_file(&self) -> Option<PathBuf> {
        Some(self.folder.join(&self.rule.current.first()?.file))
    }

    /// A file of the device's runtime power management.
    pub(super) fn sleep_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.join(self.rule.sleep.as_ref()?).join(name))
    }

    /// The first rule by which its direct readings are only estimates.
    pub(super) fn estimate_rule<'a>(
        &self,
        sysfs: &Sysfs,
        profiles: &'a [BoardProfile],
    ) -> Option<&'a EstimateRule> {
        let mut rules = profiles.iter().flat_map(|profile| &profile.estimates);
        rules.find(|rule| rule.when.holds(sysfs, &self.folder))
    }

    pub(super) fn cap_file(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.rule.cap.as_ref()?))
    }

    /// The highest frequency that heat allows, for a driver that has a file for that.
    pub(super) fn thermal_cap(&self) -> Option<u64> {
        self.to_hz(sysfs::read_number(self.cap_file()?)?)
    }

    pub(super) fn is_asleep(&self) -> bool {
        let status = self.sleep_file("runtime_status").and_then(sysfs::read);
        status.is_some_and(|status| status != "active" && status != "unsupported")
    }

    /// Whether one of its files has stopped answering.
    pub(super) fn has_stuck_file(&self) -> bool {
        let stuck = sysfs::stuck_files();
        stuck.iter().any(|file| file.starts_with(&self.folder))
    }
}

/// Whether a frequency that was read back is the one that was written.
pub(super) fn is_same_frequency(a: u64, b: u64) -> bool {
    a.abs_diff(b) <= READ_BACK_ERROR_HZ
}

/// Whether `hz` lies below `other` by more than a reading back explains.
pub(super) fn is_below(hz: u64, other: u64) -> bool {
    hz < other && !is_same_frequency(hz, other)
}

/// The lowest and the highest frequency that a domain may use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct HzRange {
    pub min: u64,
    pub max: u64,
}

impl HzRange {
    fn only(hz: u64) -> Self {
        Self { min: hz, max: hz }
    }

    pub(super) fn is_same_as(self, other: Self) -> bool {
        is_same_frequency(self.min, other.min) && is_same_frequency(self.max, other.max)
    }

    /// How these limits differ from a pin at `hz`, if they do.
    pub(super) fn mismatch(self, hz: u64) -> Option<String> {
        if self.is_same_as(Self::only(hz)) {
            return None;
        }
        let min = frequency::megahertz(self.min);
        let max = frequency::show(self.max);
        Some(format!("its limits read {min} to {max}"))
    }
}

/// What a domain's two limit files show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct RawLimits {
    pub min: RawLimit,
    pub max: RawLimit,
}

/// What one limit file shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct RawLimit {
    pub in_force: i64,
    /// What was last written, which Exynos gives as a second number.
    pub requested: Option<i64>,
}

impl RawLimit {
    fn read(file: &Path) -> Option<Self> {
        let numbers = sysfs::read_numbers(file, None);
        let (in_force, others) = numbers.split_first()?;
        Some(Self {
            in_force: *in_force,
            requested: others.last().copied(),
        })
    }

    /// The value that restores this limit: the request if the file shows one, else the limit in
    /// force. It is never negative, because Exynos shows "not set" as -1 but must be given 0 for
    /// it.
    pub(super) fn to_write_back(self) -> i64 {
        self.requested.unwrap_or(self.in_force).max(0)
    }
}

/// A file, such as a power policy, that is set to `value` while a domain is pinned.
#[derive(Debug, Clone)]
pub(super) struct PinSetting {
    pub file: PathBuf,
    pub value: String,
    /// Finds the active value in the file.
    pub regex: Option<Pattern>,
}

impl PinSetting {
    pub(super) fn active_value(&self) -> Option<String> {
        let text = sysfs::read(&self.file)?;
        let value = match &self.regex {
            Some(regex) => regex.first_value(&text)?,
            None => selected_word(&text)?,
        };
        Some(value.into())
    }
}

/// The word in brackets, or the only word.
fn selected_word(text: &str) -> Option<&str> {
    let captures = pattern!(r"\[(\w+)\]|^(\w+)$").captures(text)?;
    let (_, [word]) = captures.extract();
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_shows_its_value_in_brackets_or_alone() {
        assert_eq!(selected_word("[demand] always_on"), Some("demand"));
        assert_eq!(selected_word("always_on"), Some("always_on"));
        assert_eq!(selected_word("demand always_on"), None);
    }

    #[test]
    fn a_request_is_written_back_rather_than_the_limit_in_force() {
        let written_back = |in_force, requested| {
            RawLimit {
                in_force,
                requested,
            }
            .to_write_back()
        };
        assert_eq!(written_back(600, None), 600);
        assert_eq!(written_back(600, Some(800)), 800);
        assert_eq!(written_back(600, Some(-1)), 0);
    }
}
