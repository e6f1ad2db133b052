//! Firmware's own throttle flags.

use super::profile::AlarmRule;
use super::{Board, sysfs};
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub(crate) struct Alarm {
    rule: AlarmRule,
    /// Without a file, the rule's command is asked.
    file: Option<PathBuf>,
}

pub(crate) fn alarms(board: &Board) -> Vec<Alarm> {
    let alarm = |rule: &AlarmRule| {
        let is_meant = |file: &PathBuf| {
            let beside = |source: &super::profile::Source| {
                Some(
                    source
                        .regex
                        .as_ref()?
                        .is_match(&sysfs::read(file.with_file_name(&source.file))?),
                )
            };
            rule.beside
                .as_ref()
                .is_none_or(|source| beside(source) == Some(true))
        };
        let file = rule
            .files
            .iter()
            .flat_map(|glob| board.sysfs.glob(glob))
            .find(is_meant);
        let has_command = || {
            board.sysfs.stand_in().is_none()
                && rule
                    .command
                    .first()
                    .is_some_and(|program| which::which(program).is_ok())
        };
        (file.is_some() || has_command()).then(|| Alarm {
            rule: rule.clone(),
            file,
        })
    };
    board
        .profiles
        .iter()
        .flat_map(|profile| &profile.alarms)
        .filter_map(alarm)
        .collect()
}

impl Alarm {
    pub(crate) fn is_cheap(&self) -> bool {
        self.file.is_some()
    }

    pub(crate) fn read(&self) -> Option<u64> {
        let text = match (&self.file, self.rule.command.split_first()) {
            (Some(file), _) => sysfs::read(file)?,
            (None, command) => duct::cmd(command?.0, command?.1)
                .stdin_null()
                .stderr_null()
                .read()
                .ok()?,
        };
        u64::from_str_radix(text.rsplit('=').next()?.trim().trim_start_matches("0x"), 16).ok()
    }

    /// What is flagged now, or was flagged for the first time since `before`.
    pub(crate) fn raised(&self, flags: u64, before: u64) -> impl Iterator<Item = &str> {
        let since = self
            .rule
            .sticky_shift
            .and_then(|shift| (flags & !before).checked_shr(shift.into()))
            .unwrap_or_default();
        self.rule
            .bits
            .iter()
            .take(64)
            .enumerate()
            .filter(move |(bit, _)| (flags | since) >> bit & 1 == 1)
            .map(|(_, meaning)| meaning.as_str())
    }
}
