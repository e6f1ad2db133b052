//! Firmware's own throttle flags.

use super::profile::{AlarmRule, BoardProfile};
use super::sysfs::{self, Sysfs};
use std::path::PathBuf;
use std::time::Duration;

/// A command that asks firmware may hang with it.
const COMMAND_PATIENCE: Duration = Duration::from_secs(2);

/// A word of flags that this board's firmware keeps.
#[derive(Debug, Clone)]
pub(super) struct Alarm {
    rule: AlarmRule,
    /// Without a file, the rule's command is asked.
    pub file: Option<PathBuf>,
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
            Some(neighbour) => neighbour.matches_beside(file),
            None => true,
        };
        let mut candidates = rule.files.iter().flat_map(|glob| sysfs.glob(glob));
        let file = candidates.find(is_meant);
        let file = if command_answers(sysfs, rule) {
            None
        } else {
            Some(file?)
        };
        let alarm = Self {
            rule: rule.clone(),
            file,
        };
        (!alarm.is_cheap() || alarm.read().is_some()).then_some(alarm)
    }

    /// Whether it can be read while a benchmark runs. Starting a command would disturb it.
    pub(super) fn is_cheap(&self) -> bool {
        self.file.is_some()
    }

    /// The firmware's flags at this moment.
    pub(super) fn read(&self) -> Option<u64> {
        let text = match &self.file {
            Some(file) => sysfs::read(file),
            None => ask_command(&self.rule),
        };
        text.as_deref().and_then(parse_flags)
    }

    /// The meanings of what is flagged now.
    pub(super) fn raised_now(&self) -> impl Iterator<Item = &str> {
        self.meanings(self.read().unwrap_or_default())
    }

    /// The meanings of what is flagged now, or was flagged for the first time since the flags
    /// read `before`. `None` if they cannot be read.
    pub(super) fn raised_since(&self, before: u64) -> Option<impl Iterator<Item = &str>> {
        let flags = self.read()?;
        let newly_set = flags & !before;
        // A sticky bit stays set after its trouble has passed. Shifting it down gives it the
        // meaning of the bit that it repeats.
        let has_happened = match self.rule.sticky_shift {
            Some(shift) => newly_set.unbounded_shr(shift.into()),
            None => 0,
        };
        Some(self.meanings(flags | has_happened))
    }

    fn meanings(&self, flags: u64) -> impl Iterator<Item = &str> {
        (0..u64::BITS)
            .zip(&self.rule.bits)
            .filter(move |(bit, _)| flags & (1 << bit) != 0)
            .map(|(_, meaning)| meaning.as_str())
    }
}

/// Whether the rule's command gives flags to this user. With a stand-in for `/sys` it is not asked,
/// because it would tell of the real machine.
fn command_answers(sysfs: &Sysfs, rule: &AlarmRule) -> bool {
    sysfs.stand_in().is_none() && ask_command(rule).as_deref().and_then(parse_flags).is_some()
}

fn ask_command(rule: &AlarmRule) -> Option<String> {
    let (program, arguments) = rule.command.split_first()?;
    let command = duct::cmd(which::which(program).ok()?, arguments);
    let process = command
        .stdin_null()
        .stdout_capture()
        .stderr_null()
        .start()
        .ok()?;
    let Some(output) = process.wait_timeout(COMMAND_PATIENCE).ok()? else {
        let _ = process.kill();
        return None;
    };
    Some(String::from_utf8_lossy(&output.stdout).into())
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
