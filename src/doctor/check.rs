//! One thing that `doctor` looked at, and all of them together.

use crate::support::error::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

/// All that `doctor` found, as `--json` prints it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Examination {
    pub checks: Vec<Check>,
}

/// The state of one thing that armbench needs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub name: String,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
    /// For a broken check: the kind of error, which decides the exit code.
    #[serde(skip)]
    pub(super) failure: Option<ErrorKind>,
}

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Health {
    Ok,
    /// It is not there, and only some commands need it.
    Missing,
    /// It is set up wrongly.
    Broken,
}

impl Examination {
    /// The kind of trouble of the first check that is broken.
    pub(crate) fn failure(&self) -> Option<ErrorKind> {
        self.checks.iter().find_map(|check| check.failure)
    }
}

impl Check {
    pub(super) fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status: Health::Ok,
            detail: detail.into(),
            fix: None,
            failure: None,
        }
    }

    pub(super) fn missing(name: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            status: Health::Missing,
            fix: Some(fix.into()),
            ..Self::ok(name, detail)
        }
    }

    pub(super) fn broken(name: &str, error: Error) -> Self {
        Self {
            name: name.into(),
            status: Health::Broken,
            detail: error.message,
            fix: error.help,
            failure: Some(error.kind),
        }
    }
}

impl Health {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Missing => "missing",
            Self::Broken => "broken",
        }
    }
}
