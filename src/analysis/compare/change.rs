//! How one metric or kernel changed between two runs.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use super::evidence::Evidence;
use super::judge::Verdict;
use super::method::Criteria;
use super::paired;
use super::pairing::SeriesPair;
use crate::analysis::series::Series;
use crate::record::{Better, Metric, MetricName};
use serde::Serialize;

/// The part that a metric plays in a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum MetricKind {
    /// It decides the verdict: a primary metric of the runs, or the one that `--metric` names.
    Primary,
    /// A kernel's time, which may explain the verdict.
    Kernel,
    Other,
}

/// Which of the two runs have a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Presence {
    Both,
    /// Only B has it.
    Appeared,
    /// Only A has it.
    Vanished,
}

/// One metric or kernel in both runs, with the verdict on it.
#[derive(Debug, Serialize)]
pub(crate) struct MetricChange {
    pub test: Option<String>,
    pub name: String,
    /// For a kernel or an operator that A calls otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name_in_a: Option<String>,
    pub kind: MetricKind,
    pub presence: Presence,
    /// The unit of both figures. B's figures are converted to A's unit.
    pub unit: String,
    pub better: Better,
    pub a: Option<RunFigure>,
    pub b: Option<RunFigure>,
    /// B's value over A's: that of their means, or for paired runs that of a typical block.
    pub ratio: Option<f64>,
    pub ratio_low: Option<f64>,
    pub ratio_high: Option<f64>,
    pub confidence: f64,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    pub verdict: Verdict,
    /// For a kernel: its part of the change in all kernels' time, unless that change may be noise.
    pub explains: Option<f64>,
    /// For an inconclusive primary metric: about how many more repetitions of each run would
    /// give a verdict.
    pub more_repetitions: Option<usize>,
    /// Why it is `Inconclusive` whatever its interval.
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    /// Whether an experiment may end with this verdict.
    #[serde(skip)]
    pub is_final: bool,
}

/// What keeps a deciding metric from a good verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// It would be `Faster`, but a time or a rate was zero or less.
    ImpossibleGain,
    /// A repetition gave a value such as NaN in its place.
    LostFigure,
}

/// What a metric came to in one of the two runs.
#[derive(Debug, Serialize)]
pub(crate) struct RunFigure {
    pub mean: f64,
    pub repetitions: usize,
    /// For a kernel: how many dispatches the mean covers.
    pub dispatches: Option<f64>,
}

/// Judges the pairs of one kind.
///
/// They share the risk of a false alarm among themselves, so that a hundred kernels do not make a
/// change of a primary metric harder to see.
pub(super) fn judge_all(
    pairs: &[SeriesPair<'_>],
    kind: MetricKind,
    criteria: Criteria<'_>,
) -> Vec<MetricChange> {
    let complete_pairs = pairs.iter().filter(|pair| pair.is_complete()).count();
    let risk = criteria.risk / complete_pairs.max(1) as f64;
    pairs
        .iter()
        .filter_map(|pair| MetricChange::of(pair, kind, criteria, risk))
        .collect()
}

impl MetricChange {
    fn of(
        pair: &SeriesPair<'_>,
        kind: MetricKind,
        criteria: Criteria<'_>,
        risk: f64,
    ) -> Option<Self> {
        let newest = pair.b.as_ref().or(pair.a.as_ref())?;
        let [a, b] = [&pair.a, &pair.b].map(|side| side.as_ref().map(Series::observations));
        let method = criteria.method_for(kind == MetricKind::Primary);
        let evidence = Evidence::of(a.unwrap_or_default(), b.unwrap_or_default(), method);
        let threshold = criteria.threshold_for(newest.name);
        let judgement = evidence.judge(newest.better, threshold, risk);
        let mut change = Self {
            test: newest.test.map(String::from),
            name: newest.name.into(),
            name_in_a: None,
            kind,
            presence: Presence::of(pair),
            unit: newest.unit.into(),
            better: newest.better,
            a: pair.a.as_ref().and_then(RunFigure::of),
            b: pair.b.as_ref().and_then(RunFigure::of),
            ratio: judgement.ratio,
            ratio_low: judgement.interval.map(|interval| interval.low),
            ratio_high: judgement.interval.map(|interval| interval.high),
            confidence: 1.0 - risk,
            threshold,
            verdict: judgement.verdict,
            explains: None,
            more_repetitions: None,
            doubt: None,
            is_final: false,
        };
        if kind == MetricKind::Primary {
            if change.verdict == Verdict::Inconclusive {
                let needed = evidence.count_needed(threshold, risk);
                change.more_repetitions = needed.map(|needed| needed - evidence.count());
            }
            if change.verdict == Verdict::Faster && pair.sides().any(has_impossible_value) {
                change.put_in_doubt(Doubt::ImpossibleGain);
            }
            // A typical block may gain while a few lose far more.
            if change.verdict == Verdict::Faster && change.is_worse_on_average() {
                change.verdict = Verdict::Inconclusive;
            }
        }
        change.is_final = paired::is_final(change.verdict, evidence.count());
        Some(change)
    }

    /// A slowdown stands in spite of any doubt.
    pub(super) fn put_in_doubt(&mut self, doubt: Doubt) {
        if self.verdict != Verdict::Slower {
            self.verdict = Verdict::Inconclusive;
            self.more_repetitions = None;
            self.doubt = Some(doubt);
        }
    }

    /// B's mean over A's, if both are positive.
    fn ratio_of_means(&self) -> Option<f64> {
        let [a, b] = self.means().map(|mean| mean.filter(|mean| *mean > 0.0));
        Some(b? / a?)
    }

    fn is_worse_on_average(&self) -> bool {
        let max_ratio = 1.0 + self.threshold;
        self.ratio_of_means()
            .is_some_and(|ratio| match self.better {
                Better::Lower => ratio > max_ratio,
                Better::Higher => ratio * max_ratio < 1.0,
            })
    }

    /// Whether the ratio of the means lies more than the threshold outside the interval. With paired
    /// runs, a few far-off repetitions can do that.
    pub(crate) fn has_swayed_means(&self) -> bool {
        let margin = 1.0 + self.threshold;
        let both = self.ratio_of_means().zip(self.interval());
        both.is_some_and(|(ratio, [low, high])| ratio * margin < low || ratio > high * margin)
    }

    pub(crate) fn metric_name(&self) -> MetricName {
        MetricName {
            test: self.test.clone(),
            name: self.name.clone(),
        }
    }

    /// The low and the high end of the ratio's interval.
    pub(crate) fn interval(&self) -> Option<[f64; 2]> {
        Some([self.ratio_low?, self.ratio_high?])
    }

    /// The means in A and in B.
    pub(crate) fn means(&self) -> [Option<f64>; 2] {
        [&self.a, &self.b].map(|figure| figure.as_ref().map(|figure| figure.mean))
    }

    /// B's mean minus A's. A run that lacks the metric or kernel counts as zero.
    pub(crate) fn rise(&self) -> f64 {
        let [a, b] = self.means();
        b.unwrap_or(0.0) - a.unwrap_or(0.0)
    }

    /// Whether even the worse end of the ratio's interval is within the threshold.
    pub(super) fn rules_out_slowdown(&self) -> bool {
        let max_ratio = 1.0 + self.threshold;
        let is_within = match self.better {
            Better::Lower => self.ratio_high.is_some_and(|high| high <= max_ratio),
            Better::Higher => self.ratio_low.is_some_and(|low| low * max_ratio >= 1.0),
        };
        // Only between positive figures does a larger ratio mean a larger value.
        let is_positive = self.a.as_ref().is_some_and(|a| a.mean > 0.0);
        is_within && is_positive && self.doubt.is_none() && !self.is_worse_on_average()
    }
}

/// Whether a time or a rate was zero or less in some repetition. A run can hold such a figure if
/// its manifest allows it, its harness rounds, or an earlier release stored it.
fn has_impossible_value(series: &Series<'_>) -> bool {
    series.values.iter().any(|value| *value <= 0.0) && Metric::is_time_or_rate(series.unit)
}

impl Presence {
    fn of(pair: &SeriesPair<'_>) -> Self {
        match (&pair.a, &pair.b) {
            (None, _) => Self::Appeared,
            (_, None) => Self::Vanished,
            _ => Self::Both,
        }
    }
}

impl RunFigure {
    fn of(series: &Series<'_>) -> Option<Self> {
        Some(Self {
            mean: series.mean()?,
            repetitions: series.values.len(),
            dispatches: series.dispatches,
        })
    }
}
