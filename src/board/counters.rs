//! The cores' event counters, read through `perf_event_open`.

use super::perf_event::{EventCode, PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PerfEvent, PmuReading};
use super::sysfs::{Sysfs, read_constant};
use rustix::io::Errno;
use std::io;
use std::path::{Path, PathBuf};

const PARANOID_FILE: &str = "/proc/sys/kernel/perf_event_paranoid";
/// The highest level at which a user may count the events of their own programs.
const PARANOID_LIMIT: i32 = 2;

/// Where the `config` of a generic event names the PMU that is to count it.
const PMU_TYPE_SHIFT: u32 = 32;

/// A count is whole if its counters ran for this part of the time. A move between two PMUs loses a
/// little.
const WHOLE_SHARE: f64 = 0.99;

/// Something that the kernel can count.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CounterKind {
    /// As `perf list` has it.
    pub name: &'static str,
    generic: EventCode,
    /// The events of an Arm PMU that stand for it, the best first.
    arm_events: &'static [&'static str],
}

/// All that `--counters` counts.
pub(crate) static COUNTERS: [CounterKind; 7] = [
    CounterKind::hardware("instructions", 1, &["inst_retired"]),
    CounterKind::hardware("cycles", 0, &["cpu_cycles"]),
    CounterKind::hardware("branches", 4, &["br_retired", "pc_write_retired"]),
    CounterKind::hardware("branch-misses", 5, &["br_mis_pred"]),
    CounterKind::hardware("cache-references", 2, &["l1d_cache"]),
    CounterKind::hardware("cache-misses", 3, &["l1d_cache_refill"]),
    CounterKind {
        name: "page-faults",
        generic: EventCode {
            source: PERF_TYPE_SOFTWARE,
            config: 2,
        },
        arm_events: &[],
    },
];

impl CounterKind {
    const fn hardware(name: &'static str, config: u64, arm: &'static [&'static str]) -> Self {
        Self {
            name,
            generic: EventCode {
                source: PERF_TYPE_HARDWARE,
                config,
            },
            arm_events: arm,
        }
    }

    /// An event for each kind of core. A generic one would count on one PMU of a big.LITTLE chip,
    /// and miss all that runs on the other.
    fn codes(&self, pmus: &[CorePmu]) -> Vec<EventCode> {
        if pmus.len() < 2 || self.generic.source != PERF_TYPE_HARDWARE {
            return vec![self.generic];
        }
        pmus.iter().map(|pmu| pmu.code_of(self)).collect()
    }
}

/// The counting unit of one kind of core.
#[derive(Debug)]
struct CorePmu {
    folder: PathBuf,
    source: u32,
}

impl CorePmu {
    /// Only the PMUs of cores have a file `cpus`.
    fn all(sysfs: &Sysfs) -> Vec<Self> {
        let lists = sysfs.glob("/sys/bus/event_source/devices/*/cpus");
        let folders = lists.iter().filter_map(|list| list.parent());
        folders.filter_map(Self::read).collect()
    }

    fn read(folder: &Path) -> Option<Self> {
        Some(Self {
            source: read_constant(folder.join("type"))?.parse().ok()?,
            folder: folder.into(),
        })
    }

    /// Its own number for the event comes first, since Arm's driver takes the generic one with a
    /// PMU in it only from Linux 6.6.
    fn code_of(&self, kind: &CounterKind) -> EventCode {
        let own = kind.arm_events.iter().find_map(|name| self.event(name));
        own.unwrap_or(EventCode {
            source: PERF_TYPE_HARDWARE,
            config: u64::from(self.source) << PMU_TYPE_SHIFT | kind.generic.config,
        })
    }

    fn event(&self, name: &str) -> Option<EventCode> {
        let text = read_constant(self.folder.join("events").join(name))?;
        Some(EventCode {
            source: self.source,
            config: u64::from_str_radix(text.strip_prefix("event=0x")?, 16).ok()?,
        })
    }
}

/// One kind of event, as this board counts it.
#[derive(Debug)]
pub(crate) struct BoardCounter {
    pub name: &'static str,
    codes: Vec<EventCode>,
}

impl BoardCounter {
    pub(crate) fn of(kind: &CounterKind, sysfs: &Sysfs) -> Self {
        Self {
            name: kind.name,
            codes: kind.codes(&CorePmu::all(sysfs)),
        }
    }

    /// Counts in each process that `parent` makes from now on, and in all their threads and
    /// children: from its exec, and outside the kernel.
    pub(crate) fn open(&self, parent: i32) -> Result<OpenCounter, CounterRefusal> {
        let open_event = |code: &EventCode| PerfEvent::of_children(*code, parent);
        Ok(OpenCounter {
            _anchor: PerfEvent::dummy(parent)?,
            events: self
                .codes
                .iter()
                .map(open_event)
                .collect::<Result<_, _>>()?,
        })
    }
}

/// A kind of event that is being counted, on each PMU.
pub(crate) struct OpenCounter {
    events: Vec<PerfEvent>,
    /// No child inherits this one. If a child had all of its parent's events, the kernel could swap
    /// the two sets, and the first exec would end the counting of later children.
    _anchor: PerfEvent,
}

/// How often an event happened.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct EventCount {
    pub events: f64,
    /// If it shared the hardware with others: the part of the time from which `events` is scaled up.
    pub multiplexed_share: Option<f64>,
}

impl OpenCounter {
    /// `None` if it never got the hardware.
    pub(crate) fn read(self) -> Option<EventCount> {
        let readings = self.events.iter().map(PerfEvent::read);
        add_up(&readings.collect::<Option<Vec<_>>>()?)
    }
}

/// Each PMU's event is enabled for all the time, and runs while the program is on that PMU's cores.
fn add_up(readings: &[PmuReading]) -> Option<EventCount> {
    let events: u64 = readings.iter().map(|reading| reading.count).sum();
    let running: u64 = readings.iter().map(|reading| reading.time_running).sum();
    let enabled = readings.iter().map(|reading| reading.time_enabled).max()?;
    if running == 0 {
        return None;
    }
    let share = running as f64 / enabled as f64;
    let multiplexed_share = (share < WHOLE_SHARE).then_some(share);
    Some(EventCount {
        events: (events as f64 / multiplexed_share.unwrap_or(1.0)).round(),
        multiplexed_share,
    })
}

/// Why an event cannot be counted, and what would help.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct CounterRefusal {
    pub cause: String,
    pub cure: &'static str,
}

impl From<io::Error> for CounterRefusal {
    fn from(error: io::Error) -> Self {
        let paranoia = read_constant(PARANOID_FILE).and_then(|level| level.parse().ok());
        Self::of(&error, paranoia)
    }
}

impl CounterRefusal {
    fn of(error: &io::Error, paranoia: Option<i32>) -> Self {
        let (cause, cure) = match (Errno::from_io_error(error), paranoia) {
            (Some(Errno::ACCESS | Errno::PERM), Some(level)) if level > PARANOID_LIMIT => (
                format!("kernel.perf_event_paranoid is {level}"),
                "allow it with `sudo sysctl kernel.perf_event_paranoid=2`, \
                 or on Android `setprop security.perf_harden 0`",
            ),
            (Some(Errno::ACCESS | Errno::PERM), _) => (
                "perf_event_open is not allowed".into(),
                "kernel.perf_event_paranoid must be 2 or less, \
                 and a container needs `--cap-add PERFMON`",
            ),
            (Some(Errno::NOSYS), _) => (
                "this kernel has no perf_event_open".into(),
                "use one that is built with CONFIG_PERF_EVENTS",
            ),
            (Some(Errno::NOENT | Errno::NODEV | Errno::OPNOTSUPP | Errno::INVAL), _) => (
                "this machine has no PMU with such a hardware counter".into(),
                "a virtual machine must be given its host's PMU, \
                 and a board needs it in its device tree",
            ),
            _ => (
                format!("perf_event_open failed: {error}"),
                "see whether `perf stat true` works",
            ),
        };
        Self { cause, cure }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each PMU's count, and for how much of 100 ns it ran.
    fn total(readings: &[(u64, u64)]) -> Option<(f64, Option<f64>)> {
        let reading = |&(count, time_running): &(u64, u64)| PmuReading {
            count,
            time_enabled: 100,
            time_running,
        };
        let total = add_up(&readings.iter().map(reading).collect::<Vec<_>>())?;
        Some((total.events, total.multiplexed_share))
    }

    #[test]
    fn time_on_the_other_pmu_is_no_multiplexing() {
        assert_eq!(total(&[(700, 30), (500, 70)]), Some((1200.0, None)));
        assert_eq!(total(&[(0, 0), (500, 100)]), Some((500.0, None)));
    }

    #[test]
    fn a_count_of_a_part_of_the_time_is_scaled_and_one_of_none_is_unknown() {
        assert_eq!(total(&[(70, 20), (50, 30)]), Some((240.0, Some(0.5))));
        assert_eq!(total(&[(0, 0)]), None);
    }

    #[test]
    fn a_refusal_names_the_setting_only_if_that_is_the_cause() {
        let cause = |errno: Errno, level| CounterRefusal::of(&errno.into(), Some(level)).cause;
        assert_eq!(cause(Errno::ACCESS, 3), "kernel.perf_event_paranoid is 3");
        assert_eq!(cause(Errno::PERM, 2), "perf_event_open is not allowed");
        assert!(cause(Errno::NOENT, 3).contains("no PMU"));
    }
}
