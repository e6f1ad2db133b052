//! Firmware's own throttle flags.

use super::profile::{AlarmRule, BoardProfile, Source};
use super::sysfs::{self, Sysfs};
use std::path::{Path, PathBuf};

/// A word of flags that this board's firmware keeps.
#[derive(Debug, Clone)]
pub(super) struct Alarm {
    rule: AlarmRule,
    /// Without a file, the rule's command is asked.
    file: Option<PathBuf>,
}

/// The alarms that the profiles describe and that this board has.
pub(super) fn alarms(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<Alarm> {
    profiles
        .iter()
        .flat_map(|profile| &profile.alarms)
        .filter_map(|rule| Alarm::find(sysfs, rule))
        .collect()
}

impl Alarm {
    /// The alarm that `rule` describes, if this board has its file or its command.
    fn find(sysfs: &Sysfs, rule: &AlarmRule) -> Option<Self> {
        let is_meant = |file: &PathBuf| match &rule.beside {
            Some(neighbour) => has_neighbour(file, neighbour),
            None => true,
        };
        let mut candidates = rule.files.iter().flat_map(|glob| sysfs.glob(glob));
        let file = candidates.find(is_meant);
        if file.is_none() && !can_ask_command(sysfs, rule) {
            return None;
        }
        Some(Self {
            rule: rule.clone(),
            file,
        })
    }

    /// Whether it can be read while a benchmark runs. Starting a command would disturb it.
    pub(super) fn is_cheap(&self) -> bool {
        self.file.is_some()
    }

    /// The firmware's flags at this moment. Flags that cannot be read count as all clear.
    pub(super) fn read(&self) -> u64 {
        let text = match &self.file {
            Some(file) => sysfs::read(file),
            None => self.ask_command(),
        };
        text.as_deref().and_then(parse_flags).unwrap_or_default()
    }

    fn ask_command(&self) -> Option<String> {
        let (program, arguments) = self.rule.command.split_first()?;
        let command = duct::cmd(program, arguments).stdin_null().stderr_null();
        command.read().ok()
    }

    /// The meanings of what is flagged now.
    pub(super) fn raised_now(&self) -> impl Iterator<Item = &str> {
        self.meanings(self.read())
    }

    /// The meanings of what is flagged now, or was flagged for the first time since the flags
    /// read `before`.
    pub(super) fn raised_since(&self, before: u64) -> impl Iterator<Item = &str> {
        let flags = self.read();
        let newly_set = flags & !before;
        // A sticky bit stays set after its trouble has passed. Shifting it down gives it the
        // meaning of the bit that it repeats.
        let has_happened = match self.rule.sticky_shift {
            Some(shift) => newly_set.unbounded_shr(shift.into()),
            None => 0,
        };
        self.meanings(flags | has_happened)
    }

    fn meanings(&self, flags: u64) -> impl Iterator<Item = &str> {
        (0..u64::BITS)
            .zip(&self.rule.bits)
            .filter(move |(bit, _)| flags & (1 << bit) != 0)
            .map(|(_, meaning)| meaning.as_str())
    }
}

/// Whether the folder of `file` holds the file that `neighbour` describes.
fn has_neighbour(file: &Path, neighbour: &Source) -> bool {
    let Some(regex) = &neighbour.regex else {
        return false;
    };
    sysfs::read(file.with_file_name(&neighbour.file)).is_some_and(|text| regex.is_match(&text))
}

/// Whether the rule's command is installed and may be used. With a stand-in for `/sys` it may not,
/// because it would tell of the real machine.
fn can_ask_command(sysfs: &Sysfs, rule: &AlarmRule) -> bool {
    let program = rule.command.first();
    sysfs.stand_in().is_none() && program.is_some_and(|program| which::which(program).is_ok())
}

/// Reads hexadecimal flags: `50005`, or `throttled=0x50005`.
fn parse_flags(text: &str) -> Option<u64> {
    let value = text.rsplit('=').next()?.trim();
    u64::from_str_radix(value.trim_start_matches("0x"), 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_from_a_file_or_a_command() {
        assert_eq!(parse_flags("50005"), Some(0x5_0005));
        assert_eq!(parse_flags("throttled=0x50005\n"), Some(0x5_0005));
        assert_eq!(parse_flags("no such command"), None);
    }
}
