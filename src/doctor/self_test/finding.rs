//! The rows of the self-test's table, as `--json` prints them.

use serde::{Deserialize, Serialize};

/// All that the self-test found.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SelfTest {
    pub findings: Vec<Finding>,
}

/// Whether one thing about the board can be trusted.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub name: String,
    pub trust: Trust,
    pub detail: String,
    pub fix: Option<String>,
    /// For a clock at whose two steps the work was timed.
    pub timings: Option<Timings>,
}

/// What a test showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Trust {
    Trusted,
    Untrusted,
    /// The test could not be made, so nothing is known.
    Untested,
}

/// How long the same work took at a clock's lowest and highest step.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Timings {
    pub lowest_hz: u64,
    pub lowest_s: f64,
    pub highest_hz: u64,
    pub highest_s: f64,
}

impl SelfTest {
    pub(crate) fn has_untrusted(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.trust == Trust::Untrusted)
    }
}

impl Finding {
    pub(super) fn trusted(name: &str, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            trust: Trust::Trusted,
            detail: detail.into(),
            fix: None,
            timings: None,
        }
    }

    pub(super) fn untrusted(name: &str, detail: impl Into<String>, fix: &str) -> Self {
        Self {
            trust: Trust::Untrusted,
            fix: Some(fix.into()),
            ..Self::trusted(name, detail)
        }
    }

    pub(super) fn untested(name: &str, detail: impl Into<String>, fix: Option<&str>) -> Self {
        Self {
            trust: Trust::Untested,
            fix: fix.map(String::from),
            ..Self::trusted(name, detail)
        }
    }
}

impl Trust {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Trusted => "yes",
            Self::Untrusted => "NO",
            Self::Untested => "untested",
        }
    }
}
