//! Where one clock domain stands in a session: kept, pinned, or not pinned for some reason.

use super::domain::Domain;
use super::request::ClockRequest;
use crate::record::{ClockKind, DomainRecord};

/// One domain, and where it stands.
pub(super) struct PlannedDomain {
    pub domain: Domain,
    pub status: PinStatus,
}

/// Whether a domain is pinned, and why not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum PinStatus {
    /// The user wants it left alone.
    Kept,
    Offline,
    /// Pinned, or to be pinned with nothing known against it.
    Pinned {
        hz: u64,
    },
    /// The pin is written, but heat or firmware holds the clock elsewhere for now.
    Overridden {
        hz: u64,
        reason: String,
    },
    Refused(Refusal),
}

/// Why a domain is left as it was, against the user's wish.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Refusal {
    pub reason: String,
    /// Whether root's rights would help.
    pub lacks_rights: bool,
}

/// Which domains count as not pinned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    Refused,
    RefusedAndOverridden,
}

impl PlannedDomain {
    /// `step` is the frequency to pin it at, or `None` to leave it alone.
    pub(super) fn new(domain: Domain, step: Option<u64>) -> Self {
        let status = match (step, &domain.obstacle) {
            _ if !domain.online => PinStatus::Offline,
            (None, _) => PinStatus::Kept,
            (Some(_), Some(obstacle)) => PinStatus::refused(obstacle.clone()),
            (Some(hz), None) => PinStatus::Pinned { hz },
        };
        Self { domain, status }
    }

    pub(super) fn pinned_hz(&self) -> Option<u64> {
        match self.status {
            PinStatus::Pinned { hz } => Some(hz),
            _ => None,
        }
    }

    pub(super) fn record(&self, request: &ClockRequest, read_hz: Option<u64>) -> DomainRecord {
        let kind = self.domain.kind;
        let reason = match &self.status {
            PinStatus::Pinned { .. } => None,
            PinStatus::Kept if request.choice(kind).is_none() => Some("not asked for".into()),
            PinStatus::Kept => Some(keep_flag(kind)),
            PinStatus::Offline => Some("offline".into()),
            PinStatus::Overridden { reason, .. } | PinStatus::Refused(Refusal { reason, .. }) => {
                Some(reason.clone())
            }
        };
        DomainRecord {
            name: self.domain.name.clone(),
            kind,
            cpus: self.domain.cpus.clone(),
            governor: self.domain.governor(),
            pinned: self.pinned_hz().is_some(),
            hz: self.pinned_hz(),
            read_hz,
            reason,
        }
    }
}

/// How a result says that the user kept the clocks of `kind`.
pub(super) fn keep_flag(kind: ClockKind) -> String {
    format!("{} keep", kind.flag())
}

impl PinStatus {
    /// A refusal whose reason lies in the domain, so that root's rights would not help.
    pub(super) fn refused(reason: String) -> Self {
        Self::Refused(Refusal {
            reason,
            lacks_rights: false,
        })
    }

    /// Why the domain is not pinned as the user wished, if `counting` includes its case.
    pub(super) fn shortfall_reason(&self, counting: Counting) -> Option<&str> {
        match self {
            Self::Refused(refusal) => Some(&refusal.reason),
            Self::Overridden { reason, .. } if counting == Counting::RefusedAndOverridden => {
                Some(reason)
            }
            _ => None,
        }
    }

    pub(super) fn lacks_rights(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.lacks_rights)
    }
}
