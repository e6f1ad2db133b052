//! The exit codes, and the one place where kinds of trouble become them.

use crate::support::error::ErrorKind;

/// How a command ends. Users' scripts depend on the codes; `docs/results.md` lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Passed,
    Error(ErrorKind),
    /// `--fail-on-regression` found one.
    Regression,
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
            Self::Error(ErrorKind::Signal(number)) => u8::try_from(128 + number).unwrap_or(u8::MAX),
        }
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
