//! What armbench and the guardian say to each other.
//!
//! The guardian greets with an empty reply. Then each request and each reply is one line of JSON.
//! A root-owned copy of the guardian may be older than the armbench that talks to it, so the names
//! of these fields and variants must stay.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The version of these messages. armbench refuses a guardian that has another.
pub(super) const PROTOCOL: u32 = 1;

/// Raised when a guardian has learnt something that users of an installed copy should get. Any
/// revision will work.
pub(super) const REVISION: u32 = 1;

/// What armbench asks of the guardian.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum GuardianRequest {
    /// Takes over the journal, and undoes what a killed run left. Every session starts with it.
    Recover,
    Pin(Vec<PinTarget>),
    /// Has Android hold these domains at steps of its own choice. Only a guardian with armbench's
    /// own rights is asked, and that is never an older copy.
    FixPerformance(Vec<PinTarget>),
    /// Starts to look for clocks that leave their pins.
    StartWatch,
    EndWatch,
    /// Keeps this guardian's pins after it has gone.
    Hold,
    /// Undoes this guardian's pins.
    Restore,
    /// Undoes the held pins too.
    Release,
}

/// A domain to pin, and the step to pin it at.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PinTarget {
    /// Only compared with the folders that the guardian finds; never opened.
    pub folder: PathBuf,
    pub hz: u64,
}

/// The guardian's answer to any request. Even with an `error`, the other fields say what was done.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reply {
    pub protocol: u32,
    /// Only in the greeting, and not in that of the first release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    /// For `Pin`: one for each target.
    pub outcomes: Vec<PinOutcome>,
    /// For `EndWatch`: how clocks left their pins.
    pub departures: Vec<String>,
    /// The names of the domains that were put back.
    pub restored: Vec<String>,
}

/// What came of pinning one domain, with the reason if it is not pinned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PinOutcome {
    Pinned,
    /// For `FixPerformance`: it is held at this frequency.
    FixedAt(u64),
    /// The pin is written, but heat or firmware holds the clock elsewhere for now.
    Overridden(String),
    /// The domain is as it was.
    Refused(String),
}

impl PinOutcome {
    pub(crate) fn is_refused(&self) -> bool {
        matches!(self, Self::Refused(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn requests_are_those_that_installed_guardians_know() {
        let target = PinTarget {
            folder: "/sys/gpu".into(),
            hz: 5,
        };
        let requests = [
            GuardianRequest::Recover,
            GuardianRequest::Pin(vec![target]),
            GuardianRequest::StartWatch,
            GuardianRequest::EndWatch,
            GuardianRequest::Hold,
            GuardianRequest::Restore,
            GuardianRequest::Release,
        ];
        let expected = json!([
            "recover",
            { "pin": [{ "folder": "/sys/gpu", "hz": 5 }] },
            "start-watch",
            "end-watch",
            "hold",
            "restore",
            "release"
        ]);
        assert_eq!(json!(requests), expected);
    }

    #[test]
    fn replies_are_those_that_installed_guardians_give() {
        let reply = Reply {
            protocol: PROTOCOL,
            outcomes: vec![
                PinOutcome::Pinned,
                PinOutcome::Overridden("hot".into()),
                PinOutcome::Refused("offline".into()),
            ],
            ..Reply::default()
        };
        let expected = json!({
            "protocol": 1,
            "error": null,
            "warnings": [],
            "outcomes": ["pinned", { "overridden": "hot" }, { "refused": "offline" }],
            "departures": [],
            "restored": []
        });
        assert_eq!(json!(reply), expected);
    }
}
