//! Searches for the build options and the local size with which a kernel is fastest and still right.
//!
//! Each candidate is tried briefly, the quickest few are timed in turns, and the best of those must
//! then beat the given kernel in fresh trials. The best of many is partly luck, which does not repeat.

mod defines;
mod formula;
mod local_sizes;
mod report;

pub(crate) use defines::Define;

use super::checking::{Finding, Reference};
use super::error::LineResult;
use super::timer::{Dispatch, KernelTimer, Turns};
use super::tolerance::Tolerance;
use super::{Workbench, build_options};
use crate::opencl::driver::{DeviceSession, NdRange};
use crate::support::error::Result;
use crate::support::stats;
use std::time::{Duration, Instant};

/// How long new local sizes are tried.
const SCREENING_BUDGET: Duration = Duration::from_mins(1);
/// For how many builds, besides the given one, the local sizes are searched.
const BUILDS_SEARCHED: usize = 2;

/// How many candidates are timed again, besides the given one, and for how long.
const FINALISTS: usize = 5;
const FINAL_BUDGET: Duration = Duration::from_secs(2);
const MIN_ROUNDS: usize = 5;
const MAX_ROUNDS: usize = 50;

/// What a candidate's output must be.
pub(super) enum Oracle<'a> {
    Original(&'a Reference<'a>),
    /// What the given kernel leaves in its memory as that is.
    Output(Vec<Vec<u8>>, Tolerance),
}

/// One way to run the kernel.
#[derive(Clone)]
struct Candidate {
    /// Its own build options, such as `-DM0=4`. Empty for the given build.
    macros: String,
    dispatch: Dispatch,
}

/// What became of the candidates that were tried briefly.
#[derive(Default)]
struct Screening {
    /// Each with its milliseconds.
    right: Vec<(Candidate, f64)>,
    wrong: Vec<Candidate>,
    /// The driver would not run them.
    refused: usize,
    unbuilt: usize,
    crashed: usize,
    /// There was no time for them.
    untried: usize,
}

/// What a search found.
struct Tuning {
    screening: Screening,
    /// Each with its milliseconds, the fastest first. The given one is among them.
    finalists: Vec<(Candidate, Vec<f64>)>,
    /// Of the given kernel and the first finalist, unless they are one.
    fresh_trials: Option<Turns>,
}

/// One dispatch whose build and local size are being varied.
pub(super) struct Search<'a> {
    pub workbench: &'a Workbench<'a>,
    pub session: &'a DeviceSession,
    pub timer: &'a KernelTimer<'a>,
    pub given: &'a Dispatch,
    pub oracle: Oracle<'a>,
}

impl Search<'_> {
    fn run(&self) -> LineResult<Tuning> {
        let given = Candidate {
            macros: String::new(),
            dispatch: self.given.clone(),
        };
        let mut screening = Screening::default();
        self.screen_builds(&mut screening)?;
        let mut builds = screening.quickest(BUILDS_SEARCHED);
        builds.push(given.clone());
        self.screen_local_sizes(&builds, &mut screening)?;

        let mut candidates = vec![given];
        for candidate in screening.quickest(FINALISTS) {
            if self.is_surely_right(&candidate)? {
                candidates.push(candidate);
            } else {
                screening
                    .right
                    .retain(|(right, _)| right.title() != candidate.title());
                screening.wrong.push(candidate);
            }
        }

        let (ranking, fresh_trials) = final_rounds(candidates.len(), |index| {
            self.timer.time_once(&candidates[index].dispatch)
        })?;
        let finalists = ranking
            .into_iter()
            .map(|(index, times)| (candidates[index].clone(), times));
        Ok(Tuning {
            screening,
            finalists: finalists.collect(),
            fresh_trials,
        })
    }

    fn screen_builds(&self, screening: &mut Screening) -> LineResult<()> {
        let wanted = &self.workbench.options;
        if wanted.defines.is_empty() {
            return Ok(());
        }
        let Dispatch { kernel, range } = self.given;
        let recipe = kernel.recipe.as_ref();
        let options = &recipe
            .ok_or_else(|| "--define needs a kernel that is built from source".to_owned())?
            .options;

        for choice in defines::choices(&wanted.defines, &wanted.global, options, &range.global)? {
            let macros = build_options::spell(&choice.macros);
            let options = build_options::with_macros(options, &choice.macros);
            let build = || {
                self.workbench
                    .in_base_folder(|| self.session.rebuild_kernel(kernel, &options))
            };
            let Some(Ok(kernel)) = self.workbench.dare(&format!("building {macros}"), build) else {
                screening.unbuilt += 1;
                continue;
            };

            // The given local size may not fit another global one.
            let is_same_range = choice.global == range.global;
            let range = NdRange {
                local: if is_same_range {
                    range.local.clone()
                } else {
                    Vec::new()
                },
                global: choice.global,
                offset: range.offset.clone(),
            };
            let kernel = kernel.into();
            self.screen(
                Candidate {
                    macros,
                    dispatch: Dispatch { kernel, range },
                },
                screening,
            )?;
        }
        Ok(())
    }

    fn screen_local_sizes(&self, builds: &[Candidate], screening: &mut Screening) -> Result<()> {
        for build in builds {
            let start = Instant::now();
            let Dispatch { kernel, range } = &build.dispatch;
            let mut sizes =
                local_sizes::candidates(&range.global, self.session.largest_group(kernel));
            sizes.retain(|local| *local != range.local);

            for local in sizes {
                if start.elapsed().mul_f64(builds.len() as f64) > SCREENING_BUDGET {
                    screening.untried += 1;
                    continue;
                }
                let mut candidate = build.clone();
                candidate.dispatch.range.local = local;
                self.screen(candidate, screening)?;
            }
        }
        Ok(())
    }

    /// Fails only if the device is lost.
    fn screen(&self, candidate: Candidate, screening: &mut Screening) -> Result<()> {
        let attempt = || match self.try_briefly(&candidate.dispatch) {
            Err(refusal) => self.timer.restore_memory().map(|()| Err(refusal)),
            tried => Ok(tried),
        };
        match self
            .workbench
            .dare(&candidate.title(), attempt)
            .transpose()?
        {
            Some(Ok(Some(milliseconds))) => screening.right.push((candidate, milliseconds)),
            Some(Ok(None)) => screening.wrong.push(candidate),
            Some(Err(_)) => screening.refused += 1,
            None => screening.crashed += 1,
        }
        Ok(())
    }

    /// The quicker of two runs, or `None` if the output is wrong.
    fn try_briefly(&self, dispatch: &Dispatch) -> Result<Option<f64>> {
        let first = self.timer.time_once(dispatch)?;
        let is_right = match &self.oracle {
            Oracle::Original(reference) => {
                matches!(reference.check_briefly(dispatch)?, Finding::Agrees { .. })
            }
            Oracle::Output(wanted, tolerance) => {
                let outputs = self.timer.outputs()?;
                let mut pairs = outputs.iter().zip(wanted);
                pairs.all(|(found, wanted)| tolerance.difference(found, wanted).is_none())
            }
        };
        if !is_right {
            return Ok(None);
        }
        Ok(Some(first.min(self.timer.time_once(dispatch)?)))
    }

    fn is_surely_right(&self, candidate: &Candidate) -> Result<bool> {
        Ok(match &self.oracle {
            Oracle::Original(reference) => matches!(
                reference.check(&candidate.dispatch)?,
                Finding::Agrees { .. }
            ),
            Oracle::Output(..) => true,
        })
    }
}

impl Screening {
    fn quickest(&mut self, count: usize) -> Vec<Candidate> {
        self.right.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        self.right
            .iter()
            .take(count)
            .map(|(candidate, _)| candidate.clone())
            .collect()
    }
}

/// Each candidate's index and its times, the fastest first.
type Ranking = Vec<(usize, Vec<f64>)>;

/// Ranks `count` candidates in rounds of one run each. If the best is not the given one, which has
/// the index 0, those two then take fresh turns.
fn final_rounds(
    count: usize,
    mut time: impl FnMut(usize) -> Result<f64>,
) -> Result<(Ranking, Option<Turns>)> {
    let mut ranking: Ranking = (0..count).map(|index| (index, Vec::new())).collect();
    let start = Instant::now();
    for round in 0..MAX_ROUNDS {
        if round >= MIN_ROUNDS && start.elapsed() >= FINAL_BUDGET {
            break;
        }
        for (index, times) in &mut ranking {
            times.push(time(*index)?);
        }
    }
    let median = |times: &[f64]| stats::median(times).unwrap_or_default();
    ranking.sort_by(|(_, a), (_, b)| median(a).total_cmp(&median(b)));

    let best = ranking[0].0;
    let fresh_trials = (best != 0).then(|| Turns::take(|side| time([0, best][side])));
    Ok((ranking, fresh_trials.transpose()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::compare::Verdict;

    /// In how many of 200 seeded trials a winner is named, if the last of six takes `ratio` of the
    /// others' time. Times are noisy, drift, and have spikes.
    fn winners(ratio: f64) -> usize {
        let names_a_winner = |seed: &u64| {
            let mut random = fastrand::Rng::with_seed(*seed);
            let mut drift = 1.0;
            let time = |index: usize| {
                drift *= 1.0 + 0.01 * (random.f64() - 0.5);
                let spike = if random.f64() < 0.03 { 1.5 } else { 1.0 };
                let own = if index == FINALISTS { ratio } else { 1.0 };
                Ok(own * drift * spike * (1.0 + 0.15 * random.f64()))
            };
            let (_, fresh_trials) = final_rounds(FINALISTS + 1, time).unwrap();
            fresh_trials.is_some_and(|turns| turns.verdict() == Verdict::Faster)
        };
        (0..200).filter(names_a_winner).count()
    }

    #[test]
    fn noise_does_not_win_and_a_real_gain_does() {
        let (among_equals, with_a_gain) = (winners(1.0), winners(0.9));
        println!(
            "winners in 200 trials: {among_equals} among equals, {with_a_gain} with a gain of 10%"
        );
        assert!(among_equals <= 10 && with_a_gain >= 190);
    }
}
