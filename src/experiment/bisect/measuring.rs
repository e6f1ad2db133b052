//! Makes one trial: builds its commits, lets them take turns, and judges the runs.

use super::builder::{Builder, Obstacle};
use crate::analysis::bisection::{
    Judgement, Placing, WRONG_OUTPUT, judge_ends, judge_failure, judge_outputs, judge_pair,
};
use crate::analysis::compare::{Comparison, Question};
use crate::plan::{Aim, Plan, Profiling, Repetitions, RunSettings, VerdictAim};
use crate::record::bisection::{Outcome, Probe, Purpose, Sought, SoughtChange, Trial};
use crate::record::{Status, StoredRun, abbreviate};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use crate::support::units::Percent;
use std::time::Instant;

/// Makes the trials of one bisection.
pub(super) struct Measurer<'a> {
    pub builder: Builder<'a>,
    /// What all its runs share.
    pub settings: RunSettings,
    /// The user's, for the ends.
    pub threshold: Option<Percent>,
}

impl Measurer<'_> {
    /// The trial of the ends sets `sought`.
    pub(super) fn measure(&self, probe: Probe, sought: &mut Option<Sought>) -> Result<Trial> {
        let started = Instant::now();
        let commits = match sought {
            // Whether a commit fails needs no other to take turns with.
            Some(Sought::Failure(_) | Sought::WrongOutput(_)) if probe.newer.is_some() => {
                vec![probe.revision.as_str()]
            }
            _ => probe.commits(),
        };
        let settings = self.settings_for(&probe, sought.as_ref());
        let prepared = self.builder.prepare(&commits, &settings);
        let build_seconds = started.elapsed().as_secs_f64();

        let made = prepared.and_then(|prepared| self.run(&probe, &prepared.plans));
        let (judgement, runs) = match made {
            Ok(runs) => (self.judge(&probe, &runs, sought)?, runs),
            Err(obstacle) => (skip(&probe, obstacle)?, Vec::new()),
        };
        Ok(Trial {
            probe,
            outcome: judgement.outcome,
            reason: judgement.reason,
            ratio: judgement.ratio,
            runs: runs.into_iter().map(|stored| stored.run.id).collect(),
            seconds: started.elapsed().as_secs_f64(),
            build_seconds,
        })
    }

    fn settings_for(&self, probe: &Probe, sought: Option<&Sought>) -> RunSettings {
        let mut settings = self.settings.clone();
        let Some(benchmark) = &mut settings.benchmark else {
            return settings;
        };
        match sought {
            None => {
                benchmark.aim = Aim::Verdict(VerdictAim {
                    threshold: self.threshold,
                    ..VerdictAim::default()
                });
            }
            Some(Sought::Failure(_)) => benchmark.repetitions = Repetitions::Exactly(1),
            // A race may spoil only some starts.
            Some(Sought::WrongOutput(_)) => benchmark.repetitions = Repetitions::default(),
            Some(Sought::Change(_)) if probe.purpose == Purpose::Explanation => {
                benchmark.repetitions = Repetitions::default();
                settings.profiling = Some(Profiling::default());
            }
            Some(Sought::Change(change)) if probe.newer.is_some() => {
                benchmark.aim = Aim::Side(change.clone());
            }
            Some(Sought::Change(change)) => {
                benchmark.aim = Aim::Verdict(VerdictAim {
                    threshold: Some(Percent(change.threshold)),
                    only: Some(change.metric.clone()),
                    ..VerdictAim::default()
                });
            }
        }
        settings
    }

    /// A plan that cannot even start is put down to the commit that is new in this trial.
    fn run(&self, probe: &Probe, plans: &[Plan]) -> std::result::Result<Vec<StoredRun>, Obstacle> {
        let obstacle = |error| Obstacle {
            commit: skippable(probe).unwrap_or_default().into(),
            error,
        };
        let Builder {
            lab, site, folder, ..
        } = self.builder;
        folder
            .park()
            .map_err(|error| obstacle(error.with_kind(ErrorKind::Failed)))?;

        let mut runs = Vec::new();
        for outcome in site.execute(lab, plans).map_err(obstacle)? {
            match outcome.error() {
                Some(error) if error.kind != ErrorKind::Failed || error.is_disk_full => {
                    return Err(obstacle(error));
                }
                _ => runs.push(outcome.stored),
            }
        }
        Ok(runs)
    }

    fn judge(
        &self,
        probe: &Probe,
        runs: &[StoredRun],
        sought: &mut Option<Sought>,
    ) -> Result<Judgement> {
        match (&*sought, runs) {
            (None, [good, bad]) => {
                let has_only_failing_tests =
                    good.run.status == Status::Failed && good.run.counts.failed > 0;
                if good.run.status != Status::Passed && !has_only_failing_tests {
                    return Err(about_commit(
                        &probe.older,
                        good.run.error(ErrorKind::Failed),
                    ));
                }
                let (judgement, found) =
                    judge_ends(&Comparison::of(good, bad, Question::at(self.threshold))?);
                *sought = found;
                Ok(judgement)
            }
            (Some(Sought::Failure(tests)), _) => judge_each(runs, |run| judge_failure(run, tests)),
            (Some(Sought::WrongOutput(id)), _) => {
                let good = self.builder.lab.store.open(id).ok_or_else(|| {
                    Error::usage(format!(
                        "the run {id}, which has the right outputs, is gone"
                    ))
                    .help("this search cannot go on; start it again with --good and --bad")
                })?;
                judge_each(runs, |run| judge_outputs(run, &good))
            }
            (Some(Sought::Change(change)), _) => judge_change(probe, runs, change),
            _ => Err(Error::failed("a trial has the wrong number of runs")),
        }
    }
}

/// For a fault that one run shows. Of two runs, the newer is bad only if the older is good.
fn judge_each(runs: &[StoredRun], judge: impl Fn(&StoredRun) -> Judgement) -> Result<Judgement> {
    match runs {
        [only] => Ok(judge(only)),
        [older, newer] => Ok(match judge(older).outcome {
            Outcome::Good => judge(newer),
            Outcome::Skipped => Judgement::plain(Outcome::Skipped),
            _ => Judgement::plain(Outcome::Good),
        }),
        _ => Err(Error::failed("a trial has the wrong number of runs")),
    }
}

fn judge_change(probe: &Probe, runs: &[StoredRun], sought: &SoughtChange) -> Result<Judgement> {
    for (commit, StoredRun { run, .. }) in probe.commits().into_iter().zip(runs) {
        if run.status != Status::Passed {
            let error = run.error(ErrorKind::Usage);
            let commit = commit.into();
            return skip(probe, Obstacle { commit, error });
        }
    }
    if let [older, newer] = runs {
        let question = Question::at(Some(Percent(sought.threshold)));
        return Ok(match Comparison::of(older, newer, question) {
            Ok(comparison) => judge_pair(&comparison, sought),
            Err(error) => Judgement::skipped(error.message),
        });
    }

    let placing = match runs {
        [good, middle, _] if judge_outputs(middle, good).outcome == Outcome::Bad => {
            return Ok(Judgement::skipped(WRONG_OUTPUT.into()));
        }
        [good, middle, bad] => Placing::of_runs([&good.run, &middle.run, &bad.run], sought),
        _ => None,
    };
    Ok(match placing {
        Some(placing) => Judgement {
            ratio: Some(placing.ratio),
            ..Judgement::plain(placing.outcome)
        },
        None => Judgement::skipped(format!(
            "it gave too few figures for `{}` to be compared",
            sought.metric.name
        )),
    })
}

/// The commit of a probe that is not known to work.
fn skippable(probe: &Probe) -> Option<&str> {
    match probe.purpose {
        Purpose::Ends => None,
        Purpose::Step | Purpose::Recheck => Some(&probe.revision),
        Purpose::Confirmation | Purpose::Rest | Purpose::Explanation => Some(&probe.older),
    }
}

/// Only a commit's own fault skips it. The board's, the disk's or a signal ends the bisection.
fn skip(probe: &Probe, Obstacle { commit, error }: Obstacle) -> Result<Judgement> {
    let is_own_fault =
        matches!(error.kind, ErrorKind::Build | ErrorKind::Usage) && !error.is_disk_full;
    // The figures that these add are no part of the finding.
    let is_dispensable = matches!(probe.purpose, Purpose::Rest | Purpose::Explanation);
    if is_own_fault && (is_dispensable || skippable(probe) == Some(&commit)) {
        return Ok(Judgement::skipped(text::gist(&error.message)));
    }
    Err(about_commit(&commit, error))
}

fn about_commit(commit: &str, mut error: Error) -> Error {
    if !commit.is_empty() && !error.is_signal() {
        error.message = format!("at {}: {}", abbreviate(commit), error.message);
    }
    error
}
