//! The thread that samples the sensors while a program runs.
//!
//! It serves one repetition after the other, and wakes only by its own clock. So a short repetition
//! pays nothing for it.

use super::Sensors;
use super::sampling::{Observation, Sampler};
use crate::board::pace::Pace;
use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

/// Dropping it ends the thread, and flushes the timeline.
pub(crate) struct SensorWatch {
    sensors: Arc<Sensors>,
    shared: Arc<Shared>,
}

/// To be rung as soon as the program has exited. The parser may go on after that, and its energy is
/// not the program's. A suite that is started again rings it several times.
pub(crate) struct ExitBell(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    timeline: Box<dyn Write + Send>,
    work: Option<SampledWork>,
    /// Whether the thread waits for work, with no time limit.
    is_work_awaited: bool,
    is_closed: bool,
}

struct SampledWork {
    sampler: Sampler,
    pace: Pace,
    last_sample: Instant,
}

impl SensorWatch {
    pub(crate) fn start(sensors: &Arc<Sensors>, timeline: impl Write + Send + 'static) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::new(State {
                timeline: Box::new(timeline),
                work: None,
                is_work_awaited: false,
                is_closed: false,
            }),
            changed: Condvar::new(),
        });
        let threads_share = shared.clone();
        thread::spawn(move || threads_share.sample_until_closed());
        Self {
            sensors: sensors.clone(),
            shared,
        }
    }

    pub(crate) fn bell(&self) -> ExitBell {
        ExitBell(self.shared.clone())
    }

    /// Samples before, during and after `work`, which is the `repetition` that began at `start`.
    /// Energy and events are counted until `work` last rings the bell.
    pub(crate) fn observe<T>(
        &self,
        repetition: usize,
        start: Instant,
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        self.begin(repetition, start);
        let outcome = work();

        let state = &mut *self.shared.lock();
        let finish = |work: SampledWork| work.sampler.finish(&mut state.timeline);
        (outcome, state.work.take().map(finish).unwrap_or_default())
    }

    fn begin(&self, repetition: usize, start: Instant) {
        let mut state = self.shared.lock();
        state.work = Some(SampledWork {
            sampler: Sampler::begin(&self.sensors, repetition, start, &mut state.timeline),
            pace: Pace::default(),
            last_sample: Instant::now(),
        });
        if state.is_work_awaited {
            self.shared.changed.notify_one();
        }
    }
}

impl Drop for SensorWatch {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        state.is_closed = true;
        state.work = None;
        let _ = state.timeline.flush();
        self.shared.changed.notify_one();
    }
}

impl ExitBell {
    pub(crate) fn ring(&self) {
        let exit = Instant::now();
        let State { work, timeline, .. } = &mut *self.0.lock();
        if let Some(work) = work {
            work.sampler.sum_up(exit, timeline);
        }
    }
}

impl Shared {
    fn sample_until_closed(&self) {
        let mut state = self.lock();
        while !state.is_closed {
            state.is_work_awaited = state.work.is_none();
            let State { work, timeline, .. } = &mut *state;
            let Some(work) = work else {
                state = self
                    .changed
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            if work.last_sample.elapsed() >= work.pace.pause() {
                work.pace
                    .sample(|| work.sampler.sample_during_work(timeline));
                work.last_sample = Instant::now();
            }
            let pause = work.pace.pause().saturating_sub(work.last_sample.elapsed());
            let woken = self.changed.wait_timeout(state, pause);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
