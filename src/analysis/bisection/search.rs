//! Which commit to try next, and when to believe the last one.
//!
//! The search depends on nothing but its answers, so giving it the stored ones again resumes it.

use crate::record::bisection::{Ending, Finding, Outcome, Probe, Purpose};
use crate::support::error::Result;
use std::collections::HashSet;

/// After so many, a change that no commit's parent confirms is taken to be spread over many.
const MAX_BACK_UPS: usize = 3;

/// A history of commits, and a way to try them.
pub(crate) trait Prober {
    /// The commits that lead to `bad` and to none of `goods`, the best one to try first.
    fn suspects(&self, bad: &str, goods: &[&str]) -> Result<Vec<String>>;

    /// The parents that a commit must differ from, to be the first bad one.
    fn parents(&self, commit: &str) -> Vec<String>;

    /// Whether `ancestor` is `commit`, or leads to it.
    fn leads_to(&self, ancestor: &str, commit: &str) -> bool;

    fn probe(&mut self, probe: Probe) -> Result<Outcome>;
}

/// Finds the first bad commit. `bases` are the newest commits that lead to both ends.
pub(crate) fn search(
    [good, bad]: [&str; 2],
    bases: &[String],
    prober: &mut impl Prober,
) -> Result<Finding> {
    let finding = |ending, candidates| Ok(Finding { ending, candidates });
    match prober.probe(Probe::pair(Purpose::Ends, good, bad))? {
        Outcome::Bad => {}
        Outcome::Good => return finding(Ending::EndsAlike, Vec::new()),
        _ => return finding(Ending::EndsUnclear, Vec::new()),
    }
    for base in bases.iter().filter(|base| *base != good) {
        if prober.probe(Probe::between(Purpose::Step, [good, base, bad]))? == Outcome::Bad {
            return finding(Ending::BadBase, Vec::new());
        }
    }

    let mut search = Search {
        prober,
        goods: vec![good.into()],
        bads: vec![bad.into()],
        skipped: HashSet::new(),
    };
    let mut back_ups = 0;
    loop {
        let doubt = match search.narrow_down()? {
            Attempt::Ended(finding) => return Ok(finding),
            Attempt::Doubtful(doubt) => doubt,
        };
        if back_ups == MAX_BACK_UPS || !search.back_up(&doubt.reference)? {
            return match doubt.ending {
                Ending::Spread => finding(Ending::Spread, search.prober.suspects(bad, &[])?),
                ending => finding(ending, search.suspects()?),
            };
        }
        back_ups += 1;
    }
}

/// What has been believed so far. Each list starts with its end, and ends with the nearest commit.
struct Search<'a, P> {
    prober: &'a mut P,
    goods: Vec<String>,
    bads: Vec<String>,
    skipped: HashSet<String>,
}

/// What came of narrowing the range.
enum Attempt {
    Ended(Finding),
    Doubtful(Doubt),
}

/// The nearest bad commit could not be told from one that passes for good.
struct Doubt {
    reference: String,
    /// What that means, if no step proves to be wrong.
    ending: Ending,
}

impl<P: Prober> Search<'_, P> {
    fn good(&self) -> String {
        self.goods[self.goods.len() - 1].clone()
    }

    fn bad(&self) -> String {
        self.bads[self.bads.len() - 1].clone()
    }

    fn suspects(&self) -> Result<Vec<String>> {
        let goods: Vec<&str> = self.goods.iter().map(String::as_str).collect();
        self.prober.suspects(&self.bad(), &goods)
    }

    fn narrow_down(&mut self) -> Result<Attempt> {
        loop {
            let suspects = self.suspects()?;
            let Some(next) = self.choose(&suspects) else {
                return self.confirm(suspects);
            };
            let step = Probe::between(Purpose::Step, [&self.good(), &next, &self.bad()]);
            match self.prober.probe(step)? {
                Outcome::Good => self.goods.push(next),
                Outcome::Bad => self.bads.push(next),
                Outcome::Skipped => drop(self.skipped.insert(next)),
                Outcome::Unclear => return Ok(Attempt::doubtful(self.good(), Ending::Spread)),
            }
        }
    }

    /// Commits that do not build lie together, so each one moves the choice further from the middle.
    fn choose(&self, suspects: &[String]) -> Option<String> {
        let bad = self.bad();
        let others = suspects.iter().filter(|commit| **commit != bad);
        let (skipped, open): (Vec<_>, Vec<_>) =
            others.partition(|commit| self.skipped.contains(*commit));
        let place = skipped.len().pow(2).min(open.len() / 2);
        open.get(place).map(|commit| (*commit).clone())
    }

    /// `suspects` are the nearest bad commit, if it is within the paths, and skipped ones.
    fn confirm(&mut self, suspects: Vec<String>) -> Result<Attempt> {
        let bad = self.bad();
        let (ending, mut references) = match &suspects[..] {
            [] => (Ending::OutsidePaths, Vec::new()),
            [only] if *only == bad => (Ending::Found, self.prober.parents(&bad)),
            _ => (Ending::Hidden, Vec::new()),
        };
        if references.is_empty() {
            references.push(self.good());
        }

        for mut reference in references {
            let mut outcome = self.differs_from(&reference)?;
            if outcome == Outcome::Skipped {
                reference = self.good();
                outcome = self.differs_from(&reference)?;
            }
            match outcome {
                Outcome::Bad => {}
                Outcome::Good => return Ok(Attempt::doubtful(reference, Ending::Spread)),
                _ => return Ok(Attempt::doubtful(reference, Ending::Unconfirmed)),
            }
        }
        Ok(Attempt::Ended(Finding {
            ending,
            candidates: suspects,
        }))
    }

    fn differs_from(&mut self, reference: &str) -> Result<Outcome> {
        if self.skipped.contains(reference) {
            return Ok(Outcome::Skipped);
        }
        let probe = Probe::pair(Purpose::Confirmation, reference, &self.bad());
        self.prober.probe(probe)
    }

    /// Tries the nearest commits again, against the ends, and takes back each step that was wrong.
    /// Returns whether there was one.
    fn back_up(&mut self, reference: &str) -> Result<bool> {
        let mut was_wrong = false;
        while self.bads.len() > 1 && self.recheck(&self.bad())? == Outcome::Good {
            self.goods.extend(self.bads.pop());
            was_wrong = true;
        }
        if was_wrong {
            return Ok(true);
        }

        let mut doubted = reference.to_owned();
        while !self.prober.leads_to(&doubted, &self.goods[0])
            && self.recheck(&doubted)? == Outcome::Bad
        {
            self.goods
                .retain(|good| !self.prober.leads_to(&doubted, good));
            if self.prober.leads_to(&doubted, &self.bad()) {
                self.bads.push(doubted);
            }
            doubted = self.good();
            was_wrong = true;
        }
        Ok(was_wrong)
    }

    fn recheck(&mut self, commit: &str) -> Result<Outcome> {
        let probe = Probe::between(Purpose::Recheck, [&self.goods[0], commit, &self.bads[0]]);
        self.prober.probe(probe)
    }
}

impl Attempt {
    fn doubtful(reference: String, ending: Ending) -> Self {
        Self::Doubtful(Doubt { reference, ending })
    }
}
