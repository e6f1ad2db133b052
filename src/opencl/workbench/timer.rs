//! Times kernels. They may work in place, so their memory is put back before each run.

use crate::analysis::compare::{Blocks, ChangeJudgement, DEFAULT_THRESHOLD, Verdict, is_final};
use crate::opencl::driver::{DeviceSession, Kernel, Memory, NdRange};
use crate::record::Better;
use crate::support::error::Result;
use crate::support::stats::{RISK, Sampling};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long `time` goes on when it is given no number of runs.
const TIME_BUDGET: Duration = Duration::from_secs(1);
const MIN_RUNS: usize = 5;
const MAX_RUNS: usize = 200;

/// How long two kernels take turns without a verdict.
const TURNS_BUDGET: Duration = Duration::from_secs(10);
const MIN_TURNS: usize = 10;
const MAX_TURNS: usize = 500;

/// A kernel with its arguments bound, and its work-items.
#[derive(Clone)]
pub(super) struct Dispatch {
    pub kernel: Rc<Kernel>,
    pub range: NdRange,
}

/// A copy of what a kernel's memory held at the start.
pub(super) struct KernelTimer<'a> {
    session: &'a DeviceSession,
    inputs: Vec<SavedMemory>,
}

/// A buffer or an image, and its bytes before the first run.
struct SavedMemory {
    memory: Rc<Memory>,
    bytes: Vec<u8>,
}

/// What two kernels took in turns.
pub(super) struct Turns {
    /// The baseline's milliseconds and the candidate's, in each turn.
    pub times: Vec<[f64; 2]>,
    /// `None` if the device's timer is too coarse to see them.
    pub judgement: Option<ChangeJudgement>,
}

impl<'a> KernelTimer<'a> {
    pub(super) fn new(session: &'a DeviceSession, kernel: &Kernel) -> Result<Self> {
        let mut inputs = Vec::new();
        for memory in kernel.memory() {
            let bytes = session.read(&memory)?;
            inputs.push(SavedMemory { memory, bytes });
        }
        Ok(Self { session, inputs })
    }

    /// The milliseconds of each run, after one that warms up. Memory is left as after a single run.
    pub(super) fn time(&self, dispatch: &Dispatch, runs: Option<usize>) -> Result<Vec<f64>> {
        self.time_once(dispatch)?;

        let start = Instant::now();
        let wants_more = |done: usize| match runs {
            Some(runs) => done < runs,
            None => done < MIN_RUNS || (done < MAX_RUNS && start.elapsed() < TIME_BUDGET),
        };
        let mut times = Vec::new();
        while wants_more(times.len()) {
            times.push(self.time_once(dispatch)?);
        }
        Ok(times)
    }

    /// Lets a baseline and a candidate take turns, after one that warms them up.
    pub(super) fn time_in_turns(&self, dispatches: [&Dispatch; 2]) -> Result<Turns> {
        for dispatch in dispatches {
            self.time_once(dispatch)?;
        }
        Turns::take(|side| self.time_once(dispatches[side]))
    }

    pub(super) fn restore_memory(&self) -> Result<()> {
        for input in &self.inputs {
            self.session.write(&input.memory, &input.bytes)?;
        }
        Ok(())
    }

    /// Puts the memory back, runs the kernel, and returns its milliseconds on the device, rounded
    /// to a whole nanosecond.
    pub(super) fn time_once(&self, dispatch: &Dispatch) -> Result<f64> {
        self.restore_memory()?;
        let timing = self.session.time(&dispatch.kernel, &dispatch.range)?;
        let nanoseconds = ((timing.end - timing.start) * 1e9).round();
        Ok(nanoseconds / 1e6)
    }

    /// What each of the kernel's buffers and images holds after the last run.
    pub(super) fn outputs(&self) -> Result<Vec<Vec<u8>>> {
        self.inputs
            .iter()
            .map(|input| self.session.read(&input.memory))
            .collect()
    }
}

impl Turns {
    /// Goes on until there is a verdict. `time` runs the baseline for 0, and the candidate for 1.
    pub(super) fn take(mut time: impl FnMut(usize) -> Result<f64>) -> Result<Self> {
        let start = Instant::now();
        let mut turns = Self {
            times: Vec::new(),
            judgement: None,
        };
        for turn in 1..=MAX_TURNS {
            // Whichever runs second may find the caches warm.
            let mut times = [0.0; 2];
            for side in [turn % 2, 1 - turn % 2] {
                times[side] = time(side)?;
            }
            turns.times.push(times);

            turns.judgement = Blocks::of_values(&turns.times).map(|blocks| {
                blocks.judge(
                    Better::Lower,
                    DEFAULT_THRESHOLD.0,
                    Sampling::Sequential,
                    RISK,
                )
            });
            let is_over = is_final(turns.verdict(), turn) || start.elapsed() > TURNS_BUDGET;
            if turn >= MIN_TURNS && is_over {
                break;
            }
        }
        Ok(turns)
    }

    pub(super) fn verdict(&self) -> Verdict {
        self.judgement
            .map_or(Verdict::Inconclusive, |judgement| judgement.verdict)
    }

    pub(super) fn of_side(&self, side: usize) -> Vec<f64> {
        self.times.iter().map(|times| times[side]).collect()
    }
}
