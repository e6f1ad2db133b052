//! How two runs are judged, which follows from how they were made.

use crate::analysis::circumstances::shared_interleaving;
use crate::record::Run;
use crate::support::stats::Sampling;
use serde::{Serialize, Serializer};

/// Whether each repetition is compared with the other run's in its block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Unpaired,
    Paired(Sampling),
}

impl Method {
    pub(super) fn for_runs(a: &Run, b: &Run) -> Self {
        if a.id == b.id || shared_interleaving(a, b).is_none() {
            Self::Unpaired
        } else if a.stopping.is_some() || b.stopping.is_some() {
            Self::Paired(Sampling::Sequential)
        } else {
            Self::Paired(Sampling::Fixed)
        }
    }

    /// For paired runs: in how many blocks neither was throttled.
    pub(super) fn blocks(self, a: &Run, b: &Run) -> Option<usize> {
        let blocks = a.repetitions.iter().zip(&b.repetitions);
        let clean = blocks.filter(|(of_a, of_b)| !of_a.throttled && !of_b.throttled);
        (self != Self::Unpaired).then(|| clean.count())
    }

    /// The risk for an unpaired interval on `count` repetitions, as a metric gets that cannot be
    /// paired. If every count was looked at, they share the risk: these parts add up to one.
    pub(super) fn unpaired_risk(self, risk: f64, count: usize) -> f64 {
        if self != Self::Paired(Sampling::Sequential) {
            return risk;
        }
        let count = count.max(2) as f64;
        risk / (count * (count - 1.0))
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Unpaired => "unpaired",
            Self::Paired(_) => "paired",
        })
    }
}

/// What is the same for every metric of a comparison.
#[derive(Debug, Clone, Copy)]
pub(super) struct Criteria {
    pub method: Method,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
}
