//! `time` and `tune`. A kernel may work in place, so its memory is put back before each run.

use super::numbers::Tolerance;
use crate::opencl::driver::{Kernel, Memory, Range, Session};
use crate::support::error::Result;
use crate::support::stats;
use std::rc::Rc;
use std::time::{Duration, Instant};

const TIME_BUDGET: Duration = Duration::from_secs(1);
const TUNE_BUDGET: Duration = Duration::from_secs(60);
const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 200;
const FINALISTS: usize = 5;

pub(crate) struct Trial<'a> {
    session: &'a Session,
    kernel: &'a Kernel,
    inputs: Vec<(Rc<Memory>, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub(crate) struct Tuning {
    /// Each finalist's local size with its milliseconds, best first. The given size is among them.
    pub ranked: Vec<(Vec<usize>, Vec<f64>)>,
    pub tried: usize,
    pub refused: usize,
    pub wrong: Vec<Vec<usize>>,
    pub untried: usize,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(session: &'a Session, kernel: &'a Kernel) -> Result<Self> {
        let inputs = kernel
            .memory()
            .into_iter()
            .map(|memory| session.read(&memory).map(|bytes| (memory, bytes)))
            .collect::<Result<_>>()?;
        Ok(Self {
            session,
            kernel,
            inputs,
        })
    }

    fn once(&self, range: &Range) -> Result<f64> {
        self.inputs
            .iter()
            .try_for_each(|(memory, bytes)| self.session.write(memory, bytes))?;
        self.session
            .time(self.kernel, range)
            .map(|timing| ((timing.end - timing.start) * 1e9).round() / 1e6)
    }

    /// Milliseconds, after one run that warms up. Memory is left as after a single run.
    pub(crate) fn time(&self, range: &Range, runs: Option<usize>) -> Result<Vec<f64>> {
        self.once(range)?;
        let start = Instant::now();
        let goes_on = |done: &usize| {
            runs.map_or(
                *done < FEWEST_RUNS || (*done < MOST_RUNS && start.elapsed() < TIME_BUDGET),
                |runs| *done < runs,
            )
        };
        (0..)
            .take_while(goes_on)
            .map(|_| self.once(range))
            .collect()
    }

    fn outputs(&self) -> Result<Vec<Vec<u8>>> {
        self.inputs
            .iter()
            .map(|(memory, _)| self.session.read(memory))
            .collect()
    }

    /// What `given` computes is taken as right. The quickest few are timed again, in turns, since one run can be lucky.
    pub(crate) fn tune(&self, given: &Range, tolerance: Tolerance) -> Result<Tuning> {
        let with = |local: &Vec<usize>| Range {
            local: local.clone(),
            ..given.clone()
        };
        let (expected, start) = (
            self.once(given).and_then(|_| self.outputs())?,
            Instant::now(),
        );
        let (mut tuning, mut screened) = (Tuning::default(), Vec::new());
        let is_right = || {
            Ok(self
                .outputs()?
                .iter()
                .zip(&expected)
                .all(|(found, expected)| tolerance.difference(found, expected).is_none()))
        };
        for local in candidates(&given.global, self.session.largest_group(self.kernel))
            .into_iter()
            .filter(|local| *local != given.local)
        {
            if start.elapsed() > TUNE_BUDGET {
                tuning.untried += 1;
                continue;
            }
            match self
                .once(&with(&local))
                .and_then(|first| Ok((is_right()?, first.min(self.once(&with(&local))?))))
            {
                Ok((true, time)) => screened.push((local, time)),
                Ok((false, _)) => tuning.wrong.push(local),
                Err::<_, crate::support::error::Error>(_) => tuning.refused += 1,
            }
        }
        tuning.tried = screened.len() + tuning.wrong.len() + 1;
        screened.sort_by(|a, b| a.1.total_cmp(&b.1));
        tuning.ranked = screened
            .into_iter()
            .take(FINALISTS)
            .map(|(local, _)| local)
            .chain([given.local.clone()])
            .map(|local| (local, Vec::new()))
            .collect();
        let start = Instant::now();
        for _ in (0..MOST_RUNS / 4)
            .take_while(|round| *round < FEWEST_RUNS || start.elapsed() < 2 * TIME_BUDGET)
        {
            for (local, times) in &mut tuning.ranked {
                times.push(self.once(&with(local))?);
            }
        }
        tuning.ranked.sort_by(|a, b| {
            stats::median(&a.1)
                .unwrap_or_default()
                .total_cmp(&stats::median(&b.1).unwrap_or_default())
        });
        Ok(tuning)
    }
}

/// The driver's own choice, then each side a power of two, a small divisor or the whole. A shuffle lets a cut search cover all kinds.
fn candidates(global: &[usize], largest: usize) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    for length in global {
        let is_worth_trying = |side: &usize| {
            side.is_power_of_two() || side == length || (*side < 16 && length.is_multiple_of(*side))
        };
        let longer = |start: &Vec<usize>| {
            let sides = (1..=(largest / start.iter().product::<usize>()).min(*length))
                .filter(is_worth_trying);
            sides
                .map(|side| [&start[..], &[side]].concat())
                .collect::<Vec<_>>()
        };
        all = all.iter().flat_map(longer).collect();
    }
    fastrand::Rng::with_seed(0).shuffle(&mut all);
    [vec![Vec::new()], all].concat()
}
