//! What a stored bisection and its runs come to.

use super::judging::change_in;
use crate::analysis::compare::{Comparison, MetricChange, MetricKind, Question};
use crate::record::bisection::{Bisection, Finding, Outcome, Purpose, Trial};
use crate::record::{CommitFacts, Store, StoredRun};
use crate::support::units::Percent;
use std::collections::HashMap;

/// A bisection, with the comparisons that it rests on. Each is `None` if its runs have been removed.
pub(crate) struct Conclusion {
    pub bisection: Bisection,
    pub ends: Option<ComparedPair>,
    /// The first bad commit against its parent, or the candidates together.
    pub confirmation: Option<ComparedPair>,
    /// The same under the profiler, if the confirmation has no kernels.
    pub explanation: Option<ComparedPair>,
}

/// The two runs of a trial.
pub(crate) struct ComparedPair {
    pub runs: [StoredRun; 2],
    pub comparison: Comparison,
}

/// A commit that was tried, for a list or a chart.
pub(crate) struct TriedCommit<'a> {
    pub facts: &'a CommitFacts,
    /// The last that was believed of it. `None` if it only stood beside another.
    pub outcome: Option<Outcome>,
    pub reason: Option<&'a str>,
    /// Its value over the good end's.
    pub level: Option<f64>,
}

impl Conclusion {
    pub(crate) fn of(bisection: Bisection, threshold: Option<Percent>, store: &Store) -> Self {
        let own_threshold = bisection
            .sought_change()
            .map(|sought| Percent(sought.threshold));
        let last_for = |purpose| bisection.trials_for(purpose).next_back();
        let compare = |trial: Option<&Trial>, threshold| ComparedPair::of(trial?, threshold, store);
        Self {
            ends: compare(last_for(Purpose::Ends), threshold),
            confirmation: compare(confirming_trial(&bisection), own_threshold),
            explanation: compare(last_for(Purpose::Explanation), own_threshold),
            bisection,
        }
    }

    pub(crate) fn first_bad(&self) -> Option<&str> {
        self.bisection.finding.as_ref().and_then(Finding::first_bad)
    }

    pub(crate) fn confirming_trial(&self) -> Option<&Trial> {
        confirming_trial(&self.bisection)
    }

    /// The change that the first bad commit makes, or that the candidates make together.
    pub(crate) fn change(&self) -> Option<&MetricChange> {
        let metric = &self.bisection.sought_change()?.metric;
        change_in(&self.confirmation.as_ref()?.comparison, metric)
    }

    /// The comparison that has the kernels of that change, if one has.
    pub(crate) fn kernels(&self) -> Option<&Comparison> {
        let pairs = self.confirmation.iter().chain(&self.explanation);
        let mut comparisons = pairs.map(|pair| &pair.comparison);
        comparisons.find(|comparison| comparison.changes(MetricKind::Kernel).next().is_some())
    }

    /// The other ranges in which a part of the change was shown to lie.
    pub(crate) fn rest(&self) -> impl Iterator<Item = &Trial> {
        let trials = self.bisection.trials_for(Purpose::Rest);
        trials.filter(|trial| trial.outcome == Outcome::Bad)
    }

    /// The first bad commit's part of the change between the ends, on a logarithmic scale.
    pub(crate) fn share(&self) -> Option<f64> {
        let whole = self.bisection.sought_change()?.ratio;
        Some(self.confirming_trial()?.ratio?.ln() / whole.ln())
    }

    /// Each after its parents.
    pub(crate) fn tried(&self) -> Vec<TriedCommit<'_>> {
        let bisection = &self.bisection;
        let levels = levels(bisection);
        let is_tried = |facts: &&CommitFacts| {
            let mut trials = bisection.trials.iter();
            trials.any(|trial| trial.probe.commits().contains(&facts.revision.as_str()))
        };
        let describe = |facts| describe(bisection, facts, &levels);
        bisection
            .commits
            .iter()
            .filter(is_tried)
            .map(describe)
            .collect()
    }
}

fn describe<'a>(
    bisection: &'a Bisection,
    facts: &'a CommitFacts,
    levels: &HashMap<&str, f64>,
) -> TriedCommit<'a> {
    let commit = facts.revision.as_str();
    let step = bisection
        .steps()
        .rfind(|step| step.probe.revision == commit);
    let outcome = match step {
        Some(step) => Some(step.outcome),
        None if commit == bisection.good => Some(Outcome::Good),
        None if commit == bisection.bad && bisection.sought.is_some() => Some(Outcome::Bad),
        None => None,
    };
    TriedCommit {
        facts,
        outcome,
        reason: step.and_then(|step| step.reason.as_deref()),
        level: levels.get(commit).copied(),
    }
}

/// Each trial links two commits by a ratio, and one of them is known from an earlier trial.
fn levels(bisection: &Bisection) -> HashMap<&str, f64> {
    let mut levels = HashMap::from([(bisection.good.as_str(), 1.0)]);
    for Trial { probe, ratio, .. } in &bisection.trials {
        let Some(ratio) = ratio else { continue };
        let [older, revision] = [probe.older.as_str(), &probe.revision];
        match [older, revision].map(|commit| levels.get(commit).copied()) {
            [Some(level), None] => levels.insert(revision, level * ratio),
            [None, Some(level)] => levels.insert(older, level / ratio),
            _ => None,
        };
    }
    levels
}

/// A merge is confirmed against each of its parents in a row, and the first is the one to show.
fn confirming_trial(bisection: &Bisection) -> Option<&Trial> {
    bisection.finding.as_ref()?;
    let latest = bisection.trials.iter().rev();
    let since_last_step = latest.take_while(|trial| trial.probe.newer.is_none());
    let confirmations =
        since_last_step.filter(|trial| trial.probe.purpose == Purpose::Confirmation);
    confirmations
        .filter(|trial| trial.outcome == Outcome::Bad)
        .last()
}

impl ComparedPair {
    fn of(trial: &Trial, threshold: Option<Percent>, store: &Store) -> Option<Self> {
        let [older, newer] = &trial.runs[..] else {
            return None;
        };
        let runs = [store.open(older)?, store.open(newer)?];
        let comparison = Comparison::of(&runs[0], &runs[1], Question::at(threshold)).ok()?;
        Some(Self { runs, comparison })
    }
}
