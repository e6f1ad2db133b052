//! The fixed pieces of work, one for each kind of clock.

use crate::opencl::spin;
use crate::process::{Watchdog, affinity, signals};
use crate::record::{ClockKind, Clocks, DomainRecord};
use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// About 1 ms at 2 GHz, so that even at a low step some tries fall between two interruptions.
const CPU_ROUNDS: u32 = 400_000;
/// 64 MiB, which is past any board's caches.
const MEMORY_WORDS: usize = 8 << 20;
const FEWEST_TRIES: u32 = 3;
/// How long one clock's work is tried again, for a try that nothing disturbs.
const TIME_FOR_ONE: Duration = Duration::from_millis(300);
/// The same for all the clusters together, of which a server has hundreds.
const TIME_FOR_ALL_CPUS: Duration = Duration::from_secs(5);

/// For each clock, by its name: how many seconds its work took, or why it could not be done.
pub(super) type Times = HashMap<String, Result<f64, String>>;

/// Does the work of a kind of clock, the same each time.
pub(super) struct Worker<'a> {
    opencl_library: Option<&'a str>,
    watchdog: &'a Watchdog,
    /// The size of the GPU's work, which is chosen the first time.
    gpu_rounds: Option<u32>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(opencl_library: Option<&'a str>, watchdog: &'a Watchdog) -> Self {
        Self {
            opencl_library,
            watchdog,
            gpu_rounds: None,
        }
    }

    /// Times the work of each pinned clock of `kind`.
    pub(super) fn time(&mut self, kind: ClockKind, clocks: &Clocks) -> Times {
        let mut pinned: Vec<&DomainRecord> = clocks.domains.iter().collect();
        pinned.retain(|domain| domain.kind == kind && domain.pinned);
        if pinned.is_empty() {
            return Times::new();
        }

        let seconds = match kind {
            ClockKind::Cpu => time_clusters(&pinned),
            ClockKind::Gpu => vec![self.time_gpu(); pinned.len()],
            ClockKind::Memory => vec![Ok(time_memory()); pinned.len()],
        };
        let names = pinned.iter().map(|domain| domain.name.clone());
        names.zip(seconds).collect()
    }

    fn time_gpu(&mut self) -> Result<f64, String> {
        let spin = spin::measure_in_helper(self.opencl_library, self.gpu_rounds, self.watchdog)?;
        if !spin.device.is_gpu() {
            return Err(format!("OpenCL has no GPU, only {}", spin.device.device));
        }
        self.gpu_rounds = Some(spin.rounds);
        Ok(spin.seconds)
    }
}

fn time_clusters(clusters: &[&DomainRecord]) -> Vec<Result<f64, String>> {
    let share = TIME_FOR_ALL_CPUS.div_f64(clusters.len() as f64);
    let time = |cluster: &&DomainRecord| {
        affinity::run_on(&cluster.cpus, || {
            best_seconds(share.min(TIME_FOR_ONE), multiply)
        })
        .ok_or_else(|| "armbench may not run on its CPUs".into())
    };
    clusters.iter().map(time).collect()
}

/// Each step waits for the last and none touches memory, so the time is a number of cycles.
fn multiply() {
    let mut state: u64 = black_box(1);
    for _ in 0..CPU_ROUNDS {
        state = (state ^ (state >> 7)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    black_box(state);
}

fn time_memory() -> f64 {
    let source = vec![1_u64; MEMORY_WORDS / 2];
    let mut copy = source.clone();
    best_seconds(TIME_FOR_ONE, || {
        copy.copy_from_slice(black_box(&source));
        black_box(&copy);
    })
}

/// The shortest time that `work` takes. Other programs can only make it longer.
fn best_seconds(budget: Duration, mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    let mut best = Duration::MAX;
    for tries in 1.. {
        let try_start = Instant::now();
        work();
        best = best.min(try_start.elapsed());

        let is_enough = tries >= FEWEST_TRIES && start.elapsed() >= budget;
        if is_enough || signals::pending().is_some() {
            break;
        }
    }
    best.as_secs_f64()
}
