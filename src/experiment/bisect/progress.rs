//! Answers the search's questions, from the stored trials as long as they last, and stores new ones.

use super::measuring::Measurer;
use crate::analysis::bisection::Prober;
use crate::experiment::lab::ExperimentEvent;
use crate::process::signals;
use crate::project::instance::{CommitRange, UsersRepository};
use crate::record::bisection::{Bisection, Outcome, Probe};
use crate::support::error::Result;
use std::cell::Cell;
use std::collections::HashMap;

/// A bisection while it runs.
pub(super) struct Progress<'a> {
    pub bisection: Bisection,
    measurer: Measurer<'a>,
    range: &'a CommitRange,
    /// Where each commit stands in the history of the ends.
    places: HashMap<String, usize>,
    /// How many questions the search has asked.
    asked: usize,
    suspects: Cell<usize>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(
        bisection: Bisection,
        measurer: Measurer<'a>,
        range: &'a CommitRange,
    ) -> Result<Self> {
        let ends = [range.older.as_str(), &range.newer];
        let history = measurer.builder.repository.ancestors_of(ends.into_iter())?;
        Ok(Self {
            suspects: Cell::new(bisection.range),
            bisection,
            measurer,
            range,
            places: history.into_iter().zip(0..).collect(),
            asked: 0,
        })
    }

    fn repository(&self) -> &'a UsersRepository {
        self.measurer.builder.repository
    }

    /// Saves the bisection, with the facts of `commits` among those that it has.
    pub(super) fn save_with(&mut self, commits: &[&str]) -> Result<()> {
        for commit in commits {
            if self.bisection.facts_of(commit).is_none() {
                self.bisection
                    .commits
                    .push(self.repository().facts_of(commit)?);
            }
        }
        self.bisection
            .commits
            .sort_by_key(|facts| self.places.get(&facts.revision));
        self.measurer
            .builder
            .lab
            .store
            .save_bisection(&self.bisection)
    }

    /// Oldest first.
    pub(super) fn sort(&self, commits: &mut [String]) {
        commits.sort_by_key(|commit| self.places.get(commit));
    }

    fn make_trial(&mut self, probe: &Probe) -> Result<Outcome> {
        signals::check()?;
        let builder = &self.measurer.builder;
        builder.lab.emit(ExperimentEvent::TrialStarted {
            bisection: &self.bisection,
            probe,
            suspects: self.suspects.get(),
        });
        let ends = [self.range.older.as_str(), &self.range.newer];
        builder
            .folder
            .keep_only(&[&ends[..], &probe.commits()].concat())?;

        let trial = self
            .measurer
            .measure(probe.clone(), &mut self.bisection.sought)?;
        // A build that a signal ended must not pass for one that fails.
        signals::check()?;
        builder.lab.emit(ExperimentEvent::TrialEnded(&trial));
        let outcome = trial.outcome;
        self.bisection.trials.push(trial);
        self.save_with(&probe.commits())?;
        Ok(outcome)
    }
}

impl Prober for Progress<'_> {
    fn suspects(&self, bad: &str, goods: &[&str]) -> Result<Vec<String>> {
        let suspects = self.repository().suspects(self.range, bad, goods)?;
        self.suspects.set(suspects.len());
        Ok(suspects)
    }

    fn parents(&self, commit: &str) -> Vec<String> {
        let mut parents = self.repository().parents(commit);
        if self.range.follows_first_parents {
            parents.truncate(1);
        }
        parents
    }

    fn leads_to(&self, ancestor: &str, commit: &str) -> bool {
        self.repository().leads_to(ancestor, commit)
    }

    fn probe(&mut self, probe: Probe) -> Result<Outcome> {
        let index = self.asked;
        self.asked += 1;
        match self.bisection.trials.get(index) {
            Some(stored) if stored.probe == probe => Ok(stored.outcome),
            _ => {
                self.bisection.trials.truncate(index);
                self.bisection.finding = None;
                self.make_trial(&probe)
            }
        }
    }
}
