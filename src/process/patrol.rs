//! Looks at a program's processes now and then while it runs, to notice those that are stopped.

use super::family;
use super::pace::{CoreShare, thread_cpu_time};
use super::stat::ProcessStat;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use signal_hook::consts::{SIGTTIN, SIGTTOU};
use std::collections::HashMap;
use std::fmt::Debug;
use std::time::{Duration, Instant};

/// How long a process may stay stopped while the program prints nothing.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

/// The CPU time that the looks may take before their share of a core begins to space them out.
const FREE_COST: Duration = Duration::from_millis(5);
/// A thousandth of a core.
const USUAL_PACE: Pace = Pace {
    shortest_pause: Duration::from_millis(50),
    share: CoreShare {
        free_cost: FREE_COST,
        time_per_cost: 1_000,
    },
};
/// A hundredth of a core, since a lookout must also see processes that live only briefly.
const LOOKOUT_PACE: Pace = Pace {
    shortest_pause: Duration::from_millis(5),
    share: CoreShare {
        free_cost: FREE_COST,
        time_per_cost: 100,
    },
};

/// Something that wants to see a program's processes while they run.
pub(crate) trait Lookout: Debug {
    fn look(&self, processes: &[ProcessStat]);
}

/// Why a program would never have ended by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stall {
    /// It runs in the background, where the kernel stops a process that uses the terminal.
    WaitsForTerminal,
    /// One of its processes was stopped, and nobody continued it.
    StaysStopped,
}

impl Stall {
    /// In words that can follow "the program".
    pub(crate) fn cause(self) -> String {
        match self {
            Self::WaitsForTerminal => "waited for an answer from the terminal".into(),
            Self::StaysStopped => {
                let seconds = STOP_PATIENCE.as_secs();
                format!("had a process that stayed stopped for {seconds}s")
            }
        }
    }

    pub(crate) fn cure(self) -> &'static str {
        match self {
            Self::WaitsForTerminal => {
                "it cannot use the terminal; let sudo, ssh or git work without asking, as after `sudo -v`"
            }
            Self::StaysStopped => {
                "find what sends it SIGSTOP; a process that asks on the terminal is stopped too"
            }
        }
    }
}

/// How often to look.
#[derive(Clone, Copy)]
struct Pace {
    shortest_pause: Duration,
    share: CoreShare,
}

impl Pace {
    /// How long to wait, when the looks have taken `cost` of the program's `elapsed` time.
    fn pause(self, cost: Duration, elapsed: Duration) -> Duration {
        self.share.rest(cost, elapsed).max(self.shortest_pause)
    }
}

/// One stop of one process. A process that ran between two looks has used more CPU time.
#[derive(PartialEq, Eq, Hash)]
struct Stop {
    pid: i32,
    cpu_ticks: u64,
}

/// The looks at one program.
pub(super) struct Patrol<'a> {
    /// The program's first process.
    program: i32,
    lookout: Option<&'a dyn Lookout>,
    pace: Pace,
    started: Instant,
    last_look: Instant,
    /// From the last look to the next.
    pause: Duration,
    /// The CPU time of all the looks so far.
    cost: Duration,
    /// The stops that the last look saw, and how long each has lasted.
    stops: HashMap<Stop, Duration>,
    pub has_seen_stop: bool,
}

impl<'a> Patrol<'a> {
    pub(super) fn new(program: i32, started: Instant, lookout: Option<&'a dyn Lookout>) -> Self {
        let pace = lookout.map_or(USUAL_PACE, |_| LOOKOUT_PACE);
        Self {
            program,
            lookout,
            pace,
            started,
            last_look: started,
            pause: pace.shortest_pause,
            cost: Duration::ZERO,
            stops: HashMap::new(),
            has_seen_stop: false,
        }
    }

    pub(super) fn until_next_look(&self) -> Duration {
        self.pause.saturating_sub(self.last_look.elapsed())
    }

    /// Takes the kernel's word that a process was stopped, and makes the next look due.
    pub(super) fn note_stop(&mut self) {
        self.has_seen_stop = true;
        self.pause = self.pause.min(self.last_look.elapsed());
    }

    /// A program that prints has not stalled, whatever has stopped in it.
    pub(super) fn note_output(&mut self) {
        self.stops.clear();
    }

    /// Looks at the program, its `orphans`, and the descendants of them all.
    pub(super) fn look(&mut self, orphans: Vec<i32>) -> Option<Stall> {
        let cpu_time_before = thread_cpu_time();
        let mut roots = orphans;
        roots.push(self.program);
        let processes = family::with_descendants(roots);
        if let Some(lookout) = self.lookout {
            lookout.look(&processes);
        }
        self.follow_stops(&processes);

        self.cost += thread_cpu_time().saturating_sub(cpu_time_before);
        self.last_look = Instant::now();
        self.pause = self.pace.pause(self.cost, self.started.elapsed());
        self.stall()
    }

    fn follow_stops(&mut self, processes: &[ProcessStat]) {
        let mut stops = HashMap::new();
        for process in processes.iter().filter(|process| process.is_stopped) {
            let stop = Stop {
                pid: process.pid,
                cpu_ticks: process.cpu_ticks,
            };
            // The planned pause counts and not the real one, which armbench may have spent stopped
            // too, as when Slurm suspends a job.
            let earlier = self.stops.get(&stop);
            let length = earlier.map_or(Duration::ZERO, |earlier| *earlier + self.pause);
            stops.insert(stop, length);
        }
        self.has_seen_stop |= !stops.is_empty();
        self.stops = stops;
    }

    fn stall(&self) -> Option<Stall> {
        let longest_stop = self.stops.values().max()?;
        if waits_for_terminal(self.program) {
            return Some(Stall::WaitsForTerminal);
        }
        (*longest_stop >= STOP_PATIENCE).then_some(Stall::StaysStopped)
    }
}

/// The kernel stops the whole group of a process that uses the terminal, and so its leader too.
fn waits_for_terminal(leader: i32) -> bool {
    let only_ask = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let status = Pid::from_raw(leader).and_then(|pid| waitid(WaitId::Pid(pid), only_ask).ok()?);
    let signal = status.and_then(|status| status.stopping_signal());
    matches!(signal, Some(SIGTTIN | SIGTTOU))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_looks_keep_to_their_share_of_a_core() {
        let pause = |cost_ms, elapsed_s| {
            USUAL_PACE.pause(
                Duration::from_millis(cost_ms),
                Duration::from_secs(elapsed_s),
            )
        };
        assert_eq!(pause(4, 0), Duration::from_millis(50));
        assert_eq!(pause(15, 8), Duration::from_secs(2));
        assert_eq!(pause(15, 60), Duration::from_millis(50));
    }
}
