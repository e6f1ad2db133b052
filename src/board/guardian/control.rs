//! The writes that move one domain's clock and put it back.

use super::journal::{Entry, Prior};
use crate::board::{Domain, Sysfs, sysfs};
use std::path::Path;
use std::time::Duration;

/// The kernel applies a limit some time after the write. This is how long that is waited for.
pub(super) const KERNEL_LAG: Duration = Duration::from_secs(2);

/// The longest value of a setting that is taken from a journal.
const MAX_SETTING_BYTES: usize = 40;

/// Writes the settings that `entry` has journalled, and then its pin.
/// Returns warnings about the settings; the clock is pinned without them.
pub(super) fn pin(sysfs: &Sysfs, domain: &Domain, entry: &Entry) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    for setting in &domain.settings {
        let is_journalled = entry.settings.contains_key(&setting.file);
        if is_journalled && let Err(problem) = sysfs.write(&setting.file, &setting.value) {
            warnings.push(problem);
        }
    }

    write_clock(sysfs, domain, pin_values(domain, entry.pinned_hz))?;
    Ok(warnings)
}

/// What the control files hold while `domain` is pinned at `hz`.
pub(super) fn pin_values(domain: &Domain, hz: u64) -> Prior {
    let raw = domain.to_raw(hz);
    if domain.rule.limits.is_some() {
        Prior::Limits { min: raw, max: raw }
    } else {
        Prior::Fixed(raw)
    }
}

/// Writes back the clock, and then the settings. Every write is tried; the first error is returned.
pub(super) fn restore(sysfs: &Sysfs, domain: &Domain, entry: &Entry) -> Result<(), String> {
    let mut outcome = restore_clock(sysfs, domain, entry.prior);
    for (file, value) in &entry.settings {
        let restored = restore_setting(sysfs, domain, file, value);
        outcome = outcome.and(restored);
    }
    outcome
}

/// Writes `prior` back. A failed write is no error if the limits read as `prior` all the same.
fn restore_clock(sysfs: &Sysfs, domain: &Domain, prior: Prior) -> Result<(), String> {
    match write_clock(sysfs, domain, prior) {
        Err(problem) if !reads_as(domain, prior) => Err(problem),
        _ => Ok(()),
    }
}

/// Writes a setting's earlier `value` back. `file` and `value` come from a journal and are not
/// trusted, so only a word is written, and only to a file that a profile names for this domain.
fn restore_setting(sysfs: &Sysfs, domain: &Domain, file: &Path, value: &str) -> Result<(), String> {
    let known = domain.settings.iter().find(|setting| setting.file == file);
    let setting = match known {
        Some(setting) if is_word(value) => setting,
        _ if sysfs::stuck_files().iter().any(|stuck| stuck == file) => {
            return Err(format!("{} does not answer", file.display()));
        }
        _ => return Err(format!("no profile lets armbench write {}", file.display())),
    };

    if setting.active_value().as_deref() == Some(value) {
        return Ok(());
    }
    sysfs.write(&setting.file, value)
}

fn is_word(value: &str) -> bool {
    value.len() <= MAX_SETTING_BYTES && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Writes `values` to the domain's control files.
pub(super) fn write_clock(sysfs: &Sysfs, domain: &Domain, values: Prior) -> Result<(), String> {
    match (values, &domain.control_files()[..]) {
        (Prior::Fixed(value), [file]) => sysfs.write(file, value),
        (Prior::Limits { min, max }, [min_file, max_file]) => {
            // The range is opened downwards first, so that the limits never cross: old kernels
            // refuse that, and kgsl clamps. All three writes are tried, since one that fails must
            // not keep the others from putting things back.
            let opened = sysfs.write(min_file, domain.to_raw(domain.lowest()));
            // A hung driver would hold up each of the other writes for as long.
            if sysfs::stuck_files().contains(min_file) {
                return opened;
            }
            let max_written = sysfs.write(max_file, max);
            let min_written = sysfs.write(min_file, min);
            opened.and(max_written).and(min_written)
        }
        _ => Err(format!("the journal's entry does not fit {}", domain.name)),
    }
}

/// Whether the domain's limits are now those that `values` stand for.
pub(super) fn reads_as(domain: &Domain, values: Prior) -> bool {
    let expected = match values {
        Prior::Limits { min, max } => domain.to_range(min, max),
        Prior::Fixed(value) => domain.to_range(value, value),
    };
    domain
        .allowed_range()
        .is_some_and(|range| range.is_same_as(expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_short_word_is_taken_from_a_journal() {
        assert!(is_word("coarse_demand"));
        assert!(!is_word("two words"));
        assert!(!is_word("line\nbreak"));
        assert!(!is_word(&"x".repeat(41)));
    }
}
