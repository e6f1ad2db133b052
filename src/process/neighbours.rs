//! Notices other processes that use the cores while a program is measured, and names them.
//!
//! The cores' totals are cheap to read, and tell whether anything else ran. Only then, and once in a
//! while, is every process looked at.

use super::stat::{self, ProcessStat};
use rustix::process::Pid;
use rustix::thread::sched_getaffinity;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::{Duration, Instant};

/// The kernel counts in hundredths of a second, so a shorter time tells nothing.
const SHORTEST_WINDOW: Duration = Duration::from_millis(200);
/// A longer pause between repetitions is left out of the windows.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// A window is disturbed if others used this part of one core in it.
const DISTURBING_SHARE: f64 = 0.25;
/// The time from one census to the next is this many times what a census takes, or more.
const TIME_PER_CENSUS: u32 = 200;
/// After so many warnings the user knows enough, and the watch ends.
const MAX_WARNINGS: usize = 3;

/// The watch on some cores, over all the repetitions of an experiment.
pub(crate) struct NeighbourWatch {
    cpus: Vec<usize>,
    census: Census,
    window: Option<Reading>,
    last_repetition_end: Instant,
    /// The names that were warned of.
    named: HashSet<String>,
}

impl NeighbourWatch {
    pub(crate) fn new(cpus: Vec<usize>) -> Self {
        Self {
            cpus,
            census: Census::take(),
            window: None,
            last_repetition_end: Instant::now(),
            named: HashSet::new(),
        }
    }

    pub(crate) fn start_repetition(&mut self) {
        if self.named.len() >= MAX_WARNINGS {
            self.window = None;
        } else if self.window.is_none() || self.last_repetition_end.elapsed() > LONGEST_PAUSE {
            self.renew_old_census();
            self.window = Reading::take(&self.cpus);
        }
    }

    /// Returns a warning if a process that was not yet named has used the cores.
    pub(crate) fn end_repetition(&mut self) -> Option<String> {
        let neighbour = self.end_window();
        self.last_repetition_end = Instant::now();

        let neighbour = neighbour?;
        let warning = format!(
            "another process used the cores during a repetition: {}",
            neighbour.description
        );
        self.named.insert(neighbour.name).then_some(warning)
    }

    fn end_window(&mut self) -> Option<Neighbour> {
        let is_long_enough = |start: &mut Reading| start.time.elapsed() >= SHORTEST_WINDOW;
        let start = self.window.take_if(is_long_enough)?;
        let end = Reading::take(&self.cpus)?;
        let foreign_ticks = end.foreign_ticks - start.foreign_ticks;
        let window_ticks = (end.time - start.time).as_secs_f64() * ticks_per_second();
        if foreign_ticks < DISTURBING_SHARE * window_ticks {
            return None;
        }

        let earlier = std::mem::replace(&mut self.census, Census::take());
        self.census.blame(&earlier, foreign_ticks, &self.cpus)
    }

    /// What a process used long ago must not be taken for what it uses now.
    fn renew_old_census(&mut self) {
        if self.census.time.elapsed() > self.census.cost * TIME_PER_CENSUS {
            self.census = Census::take();
        }
    }
}

fn ticks_per_second() -> f64 {
    rustix::param::clock_ticks_per_second() as f64
}

/// The cores' totals at one moment.
struct Reading {
    time: Instant,
    /// What the cores have run, less armbench and the children that it has waited for.
    foreign_ticks: f64,
}

impl Reading {
    fn take(cpus: &[usize]) -> Option<Self> {
        let own = ProcessStat::read(stat::own_pid())?;
        let totals = fs::read_to_string("/proc/stat").ok()?;
        let own_ticks = own.cpu_ticks + own.children_ticks;
        Some(Self {
            time: Instant::now(),
            foreign_ticks: busy_ticks(&totals, cpus) as f64 - own_ticks as f64,
        })
    }
}

/// What `cpus` have spent on processes, from lines such as `cpu2 USER NICE SYSTEM IDLE ...`.
fn busy_ticks(totals: &str, cpus: &[usize]) -> u64 {
    const BUSY_FIELDS: usize = 3;
    let of_line = |line: &str| {
        let (cpu, fields) = line.strip_prefix("cpu")?.split_once(' ')?;
        let busy = fields.split(' ').take(BUSY_FIELDS);
        let ticks: u64 = busy.flat_map(str::parse::<u64>).sum();
        cpus.contains(&cpu.parse().ok()?).then_some(ticks)
    };
    totals.lines().filter_map(of_line).sum()
}

/// What used the cores.
struct Neighbour {
    name: String,
    description: String,
}

/// Every process but armbench and its descendants, by its pid and its start time.
struct Census {
    processes: HashMap<(i32, u64), ProcessStat>,
    time: Instant,
    cost: Duration,
}

impl Census {
    fn take() -> Self {
        let time = Instant::now();
        let mut all: Vec<ProcessStat> = stat::all_pids().filter_map(ProcessStat::read).collect();
        let mut own = vec![stat::own_pid()];
        while !own.is_empty() {
            all.retain(|process| !own.contains(&process.pid));
            let children = all.iter().filter(|process| own.contains(&process.parent));
            own = children.map(|child| child.pid).collect();
        }
        let processes = all
            .into_iter()
            .map(|process| ((process.pid, process.start_time), process));
        Self {
            processes: processes.collect(),
            time,
            cost: time.elapsed(),
        }
    }

    /// The process that accounts for most of `ticks` on `cpus` since the `earlier` census. The
    /// kernel's threads are not blamed, since they also work for the program, as in a GPU's driver.
    fn blame(&self, earlier: &Self, ticks: f64, cpus: &[usize]) -> Option<Neighbour> {
        let busiest = |ticks_of: fn(&ProcessStat) -> u64| {
            let mut users = self.growth(earlier, ticks_of);
            users.retain(|(process, _)| !process.is_kernel_thread && may_use(process.pid, cpus));
            let together: u64 = users.iter().map(|(_, used)| used).sum();
            let (process, _) = users.into_iter().max_by_key(|(_, used)| *used)?;
            (2.0 * together as f64 >= ticks).then_some(process)
        };

        let (process, kinship) = match busiest(|process| process.cpu_ticks) {
            Some(process) => (process, ""),
            None => (busiest(|process| process.children_ticks)?, "a child of "),
        };
        Some(Neighbour {
            name: process.name.clone(),
            description: format!("{kinship}{} (pid {})", process.name, process.pid),
        })
    }

    /// The processes whose count has grown since the `earlier` census, and by how much.
    fn growth(
        &self,
        earlier: &Self,
        ticks_of: fn(&ProcessStat) -> u64,
    ) -> Vec<(&ProcessStat, u64)> {
        let mut grown = Vec::new();
        for (identity, process) in &self.processes {
            let before = earlier.processes.get(identity).map_or(0, ticks_of);
            if ticks_of(process) > before {
                grown.push((process, ticks_of(process) - before));
            }
        }
        grown
    }
}

fn may_use(pid: i32, cpus: &[usize]) -> bool {
    let allowed = sched_getaffinity(Pid::from_raw(pid));
    allowed.is_ok_and(|allowed| cpus.iter().any(|cpu| allowed.is_set(*cpu)))
}

#[cfg(test)]
mod tests {
    use super::busy_ticks;

    #[test]
    fn only_the_work_of_the_named_cores_counts() {
        let totals = "cpu  111 222 333 9000\ncpu0 1 2 3 4000 50\ncpu1 10 20 30 5000 60\nintr 7 8 9";
        assert_eq!(busy_ticks(totals, &[1]), 60);
        assert_eq!(busy_ticks(totals, &[0, 1]), 66);
    }
}
