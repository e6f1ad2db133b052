//! What else, besides the code, a history's figures depend on.

use crate::analysis::likeness::{Aspect, Likeness};
use crate::record::Run;
use serde::Serialize;

const BOARD: &str = "board";

/// A step where one of these changed is put down to that, and not to the code.
const SURROUNDINGS: [(Aspect<'static>, &str); 10] = [
    (Aspect::BoardIdentity, BOARD),
    (Aspect::OpenClDevice, "OpenCL device"),
    (Aspect::OpenClDriver, "driver"),
    (Aspect::Compilers, "compiler"),
    (Aspect::PinnedClocks, "clocks"),
    (Aspect::PowerMode, "power mode"),
    (Aspect::Affinity, "CPUs"),
    (Aspect::LinuxKernel, "Linux kernel"),
    (Aspect::Measuring, "way of measuring"),
    (Aspect::LocalSizes, "local sizes"),
];

/// These keep runs apart that are made side by side. Where one takes over from another, the code
/// has changed.
const BUILDS: [(Aspect<'static>, &str); 2] = [
    (Aspect::Instance, "instance"),
    (Aspect::BuildSettings, "build settings"),
];

/// The conditions of a run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Conditions {
    surroundings: Likeness<'static>,
    builds: Likeness<'static>,
    /// What tells its board from others, less the id that the first release did not record.
    board_without_id: [Option<String>; 2],
    has_board_id: bool,
    /// As lists show it.
    pub board: String,
}

/// One condition that differs between two runs.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct ConditionChange {
    pub what: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl ConditionChange {
    /// `None` if the values are equal.
    pub(crate) fn between(what: &str, [from, to]: [Option<String>; 2]) -> Option<Self> {
        (from != to).then(|| Self {
            what: what.into(),
            from,
            to,
        })
    }
}

impl Conditions {
    pub(crate) fn of(run: &Run) -> Self {
        Self {
            surroundings: Likeness::of_run(run, &SURROUNDINGS.map(|(aspect, _)| aspect)),
            builds: Likeness::of_run(run, &BUILDS.map(|(aspect, _)| aspect)),
            board_without_id: [Aspect::Board, Aspect::Target].map(|aspect| aspect.value_in(run)),
            has_board_id: run
                .machine
                .known
                .as_ref()
                .is_some_and(|machine| machine.id.is_some()),
            board: run.board_title(),
        }
    }

    pub(crate) fn changed_surroundings(&self, later: &Self) -> Vec<ConditionChange> {
        let mut found = changes(&SURROUNDINGS, [&self.surroundings, &later.surroundings]);
        found.retain(|change| change.what != BOARD || !self.has_same_board(later));
        found
    }

    pub(crate) fn changed_builds(&self, later: &Self) -> Vec<ConditionChange> {
        changes(&BUILDS, [&self.builds, &later.builds])
    }

    /// All that differs, the board first.
    pub(crate) fn changes(&self, later: &Self) -> Vec<ConditionChange> {
        [self.changed_surroundings(later), self.changed_builds(later)].concat()
    }

    pub(super) fn has_same_board(&self, other: &Self) -> bool {
        if self.has_board_id != other.has_board_id {
            return self.board_without_id == other.board_without_id;
        }
        let [own, others] = [self, other].map(|one| one.surroundings.value(Aspect::BoardIdentity));
        own == others
    }
}

fn changes(
    aspects: &[(Aspect<'static>, &'static str)],
    both: [&Likeness<'static>; 2],
) -> Vec<ConditionChange> {
    let change = |&(aspect, what): &(Aspect<'static>, &'static str)| {
        ConditionChange::between(
            what,
            both.map(|likeness| likeness.value(aspect).map(String::from)),
        )
    };
    aspects.iter().filter_map(change).collect()
}
