//! The exit codes, and the one place where kinds of trouble become them.

use crate::support::error::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_STARTED_WORK: AtomicBool = AtomicBool::new(false);

/// Notes that a program of the user's has been started, here or on a target.
pub(super) fn note_start_of_work() {
    HAS_STARTED_WORK.store(true, Ordering::Relaxed);
}

/// How a command ends. Users' scripts depend on the codes; `docs/reference/results.md` lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Passed,
    Error(ErrorKind),
    /// `--fail-on-regression` found one.
    Regression,
    /// `--require-verdict` got none.
    NoVerdict,
}

impl Exit {
    pub(crate) const FAILED: Self = Self::Error(ErrorKind::Failed);
    pub(crate) const USAGE: Self = Self::Error(ErrorKind::Usage);
    pub(crate) const BOARD: Self = Self::Error(ErrorKind::Board);

    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Error(ErrorKind::Failed) => 1,
            Self::Error(ErrorKind::Usage) => 2,
            Self::Error(ErrorKind::Build) => 3,
            Self::Error(ErrorKind::Board) => 4,
            Self::Regression => 5,
            Self::NoVerdict => 6,
            Self::Error(ErrorKind::Signal(number)) => u8::try_from(128 + number).unwrap_or(u8::MAX),
        }
    }

    /// Exit code 2 promises that nothing was started, so after a start the same trouble is a failure.
    pub(crate) fn in_view_of_work(self) -> Self {
        if self == Self::USAGE && HAS_STARTED_WORK.load(Ordering::Relaxed) {
            return Self::FAILED;
        }
        self
    }

    /// How a command ended that a target ran for us. Any code that says neither that the work
    /// failed nor that it was asked wrongly is that board's trouble.
    pub(crate) fn of_relayed(code: i32) -> Self {
        [Self::Passed, Self::FAILED, Self::USAGE]
            .into_iter()
            .find(|exit| i32::from(exit.code()) == code)
            .unwrap_or(Self::BOARD)
    }

    /// The end of a command that did several things: the highest code wins.
    pub(crate) fn worst(exits: impl IntoIterator<Item = Self>) -> Self {
        let highest = exits.into_iter().max_by_key(|exit| exit.code());
        highest.unwrap_or(Self::Passed)
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        Self::Error(kind)
    }
}

/// No failure is a pass.
impl From<Option<ErrorKind>> for Exit {
    fn from(failure: Option<ErrorKind>) -> Self {
        failure.map_or(Self::Passed, Self::Error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_outranks_the_board_and_the_board_a_failure() {
        let interrupted = Exit::from(ErrorKind::Signal(2));
        assert_eq!(Exit::worst([Exit::BOARD, interrupted]).code(), 130);
        assert_eq!(Exit::worst([Exit::BOARD, Exit::FAILED]).code(), 4);
        assert_eq!(Exit::worst([]).code(), 0);
    }

    #[test]
    fn a_relayed_command_that_was_killed_is_trouble_with_the_board() {
        assert_eq!(Exit::of_relayed(2), Exit::USAGE);
        assert_eq!(Exit::of_relayed(143), Exit::BOARD);
    }
}
