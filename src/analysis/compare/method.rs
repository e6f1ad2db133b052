//! How two runs are judged, which follows from how they were made.

use crate::analysis::circumstances::shared_interleaving;
use crate::plan::metric_choice::may_mean;
use crate::record::{Run, StopReason, Thresholds};
use crate::support::stats::{RISK, Sampling};
use crate::support::units::Percent;
use serde::{Serialize, Serializer};

/// The smallest change that counts, unless the user or a manifest chooses another.
pub(crate) const DEFAULT_THRESHOLD: Percent = Percent(0.02);

/// The one of a manifest's `thresholds` that is for the metric or kernel `name`.
pub(crate) fn own_threshold(thresholds: &Thresholds, name: &str) -> Option<f64> {
    let loosely = || thresholds.iter().find(|(typed, _)| may_mean(typed, name));
    let (_, threshold) = thresholds.get_key_value(name).or_else(loosely)?;
    Some(*threshold)
}

/// Whether each repetition is compared with the other run's in its block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Unpaired,
    Paired(Sampling),
}

impl Method {
    pub(crate) fn for_runs(a: &Run, b: &Run) -> Self {
        if a.id == b.id || shared_interleaving(a, b).is_none() {
            Self::Unpaired
        } else if is_open_ended(a) || is_open_ended(b) {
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

/// Whether its figures decided how many repetitions it got. One that was interrupted has only its
/// flags to tell.
fn is_open_ended(run: &Run) -> bool {
    let mut flags = run.request.iter().flat_map(|request| &request.flags);
    run.stopping.is_some() || flags.any(|flag| flag == "--repetitions=auto")
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Unpaired => "unpaired",
            Self::Paired(_) => "paired",
        })
    }
}

/// What the user asks of a comparison.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Question<'a> {
    /// The smallest change that counts, in place of the manifest's and of the default.
    pub threshold: Option<Percent>,
    /// The metric that decides. Without it, that is the one that both runs were made for, or else
    /// the primary ones.
    pub metric: Option<&'a str>,
    /// How many comparisons share the risk of a false alarm, if more do than its experiment has.
    pub comparisons: usize,
}

impl Question<'_> {
    pub(crate) fn at(threshold: Option<Percent>) -> Self {
        Self {
            threshold,
            metric: None,
            comparisons: 1,
        }
    }
}

/// What is the same for every metric of a comparison.
#[derive(Debug, Clone, Copy)]
pub(super) struct Criteria<'a> {
    pub method: Method,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    /// Whether that holds for the metrics with a threshold of their own too.
    pub is_threshold_forced: bool,
    /// The candidate's, or the baseline's if that has none.
    pub own_thresholds: Option<&'a Thresholds>,
    pub metric: Option<&'a str>,
    /// This comparison's part of the risk of a false alarm.
    pub risk: f64,
    /// If one run stopped at its verdict while the other went on: how many blocks they share.
    pub shared_blocks: Option<usize>,
}

impl<'a> Criteria<'a> {
    pub(super) fn for_runs(a: &'a Run, b: &'a Run, question: Question<'a>) -> Self {
        let method = Method::for_runs(a, b);
        let common_metric = a
            .chosen_metric()
            .filter(|_| a.chosen_metric() == b.chosen_metric());
        let variants = shared_interleaving(a, b).map_or(0, |turns| turns.runs.len());
        let candidates = variants.saturating_sub(1).max(question.comparisons).max(1);

        let has_stopped_at_verdict = |run: &&Run| {
            let reason = run.stopping.as_ref().map(|stopping| stopping.reason);
            method != Method::Unpaired && reason == Some(StopReason::Verdict)
        };
        let stopped = [a, b].into_iter().filter(has_stopped_at_verdict);
        Self {
            method,
            threshold: question.threshold.unwrap_or(DEFAULT_THRESHOLD).0,
            is_threshold_forced: question.threshold.is_some(),
            own_thresholds: [&b.thresholds, &a.thresholds]
                .into_iter()
                .find(|own| !own.is_empty()),
            metric: question.metric.or(common_metric),
            risk: RISK / candidates as f64,
            shared_blocks: stopped.map(|run| run.repetitions.len()).min(),
        }
    }

    /// The smallest change that counts in the metric or kernel of this name.
    pub(super) fn threshold_for(self, name: &str) -> f64 {
        let own = self.own_thresholds.filter(|_| !self.is_threshold_forced);
        own.and_then(|own| own_threshold(own, name))
            .unwrap_or(self.threshold)
    }

    /// The names that have a threshold of their own, and so decide too.
    pub(super) fn also_deciding(self) -> impl Iterator<Item = &'a str> {
        let own = self.own_thresholds.filter(|_| self.metric.is_none());
        own.into_iter()
            .flat_map(Thresholds::keys)
            .map(String::as_str)
    }

    /// Only the metrics that decide had a say in when to stop, so only they pay for the looks.
    pub(super) fn method_for(self, decides: bool) -> Method {
        match self.method {
            Method::Paired(_) if !decides => Method::Paired(Sampling::Fixed),
            method => method,
        }
    }
}
