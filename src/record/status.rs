//! How a run or a repetition ended, in a word.

use crate::support::error::ErrorKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The outcome of a run or a repetition. Its diagnoses say why it is not `Passed`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Passed,
    Failed,
    Crashed,
    TimedOut,
    NoTests,
    Throttled,
    Interrupted,
    /// Also the status of a run that is still going, or was killed.
    #[default]
    Incomplete,
    /// A word from a later release.
    #[serde(untagged)]
    Other(String),
}

impl Status {
    /// As it is stored and shown.
    pub(crate) fn word(&self) -> &str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed-out",
            Self::NoTests => "no-tests",
            Self::Throttled => "throttled",
            Self::Interrupted => "interrupted",
            Self::Incomplete => "incomplete",
            Self::Other(word) => word,
        }
    }

    /// The kind of trouble that this status means, or `None` for a pass.
    pub(crate) fn failure(&self) -> Option<ErrorKind> {
        match self {
            Self::Passed => None,
            Self::Throttled => Some(ErrorKind::Board),
            _ => Some(ErrorKind::Failed),
        }
    }
}
