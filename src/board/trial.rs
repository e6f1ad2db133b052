//! What `doctor --self-test` needs of the board: short pins, and the settings that they change.

use super::guardian::{self, Entry, PasswordPrompt};
use super::request::ClockLevel;
use super::{Board, ClockRequest, ClockSession, FrequencyChoice, SessionOptions, cpus, sysfs};
use crate::event::Events;
use crate::record::{ClockKind, Clocks};
use crate::support::error::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One pin of every clock, and the work that was done under it.
pub(crate) struct Trial<T> {
    pub clocks: Clocks,
    pub outcome: T,
    /// How clocks left their pins during the work.
    pub departures: Vec<String>,
    pub warnings: Vec<String>,
    /// What the guardian found that the user had requested of each clock.
    pub requests: Vec<Entry>,
}

/// Pins the clocks of the kind `slowed` at their lowest steps and all others at their highest, calls
/// `work`, and restores them. The board's lock must be held.
pub(crate) fn run<T>(
    board: &Board,
    slowed: Option<ClockKind>,
    prompt: PasswordPrompt,
    events: Events<'_>,
    work: impl FnOnce(&Clocks) -> T,
) -> Result<Trial<T>> {
    let choice = |kind| {
        let level = if slowed == Some(kind) {
            ClockLevel::Min
        } else {
            ClockLevel::Max
        };
        Some(FrequencyChoice::for_all(level))
    };
    let request = ClockRequest {
        cpu: choice(ClockKind::Cpu),
        gpu: choice(ClockKind::Gpu),
        memory: choice(ClockKind::Memory),
        required: false,
    };
    let options = SessionOptions {
        uses_gpu: false,
        prompt,
        tolerates_refusals: true,
    };

    let mut session = ClockSession::open(board, &request, options)?;
    let mut warnings = session.recover(events)?;
    warnings.extend(session.pin()?);
    let requests = pins_of_runs(board);
    let pinned = session.record(None);
    let (outcome, report) = session.watch(|_| work(&pinned))?;
    warnings.extend(report.warnings);
    warnings.extend(session.restore()?);
    Ok(Trial {
        clocks: session.record(Some(&pinned)),
        outcome,
        departures: report.departures,
        warnings,
        requests,
    })
}

/// The journals' entries for runs that are going on, or were killed.
pub(crate) fn pins_of_runs(board: &Board) -> Vec<Entry> {
    let pending = guardian::pending_journals(board).into_iter();
    let journals = pending.filter_map(|pending| pending.journal);
    let mut entries: Vec<Entry> = journals.flat_map(|journal| journal.active).collect();
    entries.sort_by(|a, b| a.folder.cmp(&b.folder));
    entries
}

/// What every file that a pin could change reads as.
pub(crate) struct BoardSettings {
    by_file: BTreeMap<PathBuf, Setting>,
}

/// One file's value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Setting {
    /// `None` if it cannot be read.
    pub value: Option<String>,
    /// Whether it also shows what the kernel asks for, and so may move by itself.
    pub shows_others: bool,
}

impl BoardSettings {
    pub(crate) fn of(board: &Board) -> Self {
        let mut by_file = BTreeMap::new();
        let mut add = |file: PathBuf, value: Option<String>, shows_others: bool| {
            by_file.insert(
                file,
                Setting {
                    value,
                    shows_others,
                },
            );
        };
        for domain in &board.domains {
            let rule = &domain.rule;
            let shows_caps = rule.limits.as_ref().is_some_and(|limits| limits.shows_caps);
            // A fixed clock that cannot be released is scaled again once its settings are back.
            let is_scaled = rule
                .fixed
                .as_ref()
                .is_some_and(|fixed| fixed.release.is_none());
            if !is_scaled {
                for file in domain.control_files() {
                    add(file.clone(), sysfs::read(file), shows_caps);
                }
            }
            for setting in &domain.settings {
                add(setting.file.clone(), setting.active_value(), false);
            }
            let switches = domain
                .cpus
                .iter()
                .map(|cpu| cpus::cpu_file(&board.sysfs, *cpu, "online"));
            let governor = rule.governor.iter().map(|file| domain.folder.join(file));
            for file in switches.chain(governor).filter(|file| file.exists()) {
                add(file.clone(), sysfs::read(file), false);
            }
        }
        Self { by_file }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.by_file.len()
    }

    /// Each file that reads otherwise in `later`, with its setting here and there.
    pub(crate) fn changes(&self, later: &Self) -> Vec<(PathBuf, Setting, Setting)> {
        let mut changes = Vec::new();
        for (file, before) in &self.by_file {
            if let Some(after) = later.by_file.get(file)
                && after != before
            {
                changes.push((file.clone(), before.clone(), after.clone()));
            }
        }
        changes
    }
}
