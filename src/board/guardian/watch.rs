//! Sees whether a clock leaves its pin. Samples catch a firmware cap; the kernel's counters catch
//! a dip between two samples. Nothing here changes the board.

use crate::board::domain::is_same_frequency;
use crate::board::thermal::Cooler;
use crate::board::{Domain, Sysfs, cpus, sysfs};
use crate::support::text;
use crate::support::units::frequency;
use indexmap::IndexMap;

/// The watch over the pins during one repetition.
pub(super) struct PinWatch {
    sysfs: Sysfs,
    pinned: Vec<PinnedDomain>,
    unpinned: Vec<Domain>,
    coolers: Vec<Cooler>,
    /// The first departure of each domain, by its name.
    departures: IndexMap<String, String>,
}

/// A domain with its pin, and its counters at the start of the watch.
pub(super) struct PinnedDomain {
    domain: Domain,
    hz: u64,
    counters_at_start: KernelCounters,
}

/// A cooling device that is lowering a clock.
struct WorkingCooler<'a> {
    cooler: &'a Cooler,
    state: u64,
}

impl PinWatch {
    pub(super) fn start(
        sysfs: Sysfs,
        pinned: Vec<PinnedDomain>,
        mut unpinned: Vec<Domain>,
        coolers: Vec<Cooler>,
    ) -> Self {
        // An offline domain may wake, which matters only if others of its kind are pinned.
        unpinned.retain(|domain| {
            domain.online || pinned.iter().any(|pin| pin.domain.kind == domain.kind)
        });
        let mut watch = Self {
            sysfs,
            pinned,
            unpinned,
            coolers,
            departures: IndexMap::new(),
        };
        watch.sample();
        watch
    }

    /// Looks once at each pinned domain, and notes the first sign that it has left its pin.
    pub(super) fn sample(&mut self) {
        let working = working_coolers(&self.coolers);
        for pin in &self.pinned {
            if self.departures.contains_key(&pin.domain.name) {
                continue;
            }
            if let Some(evidence) = self.evidence_against(pin, &working) {
                let name = pin.domain.name.clone();
                self.departures.insert(name, pin.departure(&evidence));
            }
        }
    }

    /// What shows at this moment that a clock is off its pin.
    fn evidence_against(
        &self,
        pin: &PinnedDomain,
        working: &[WorkingCooler<'_>],
    ) -> Option<String> {
        if let Some(mismatch) = pin.domain.clock_mismatch(pin.hz) {
            return Some(mismatch);
        }
        if let Some(mismatch) = pin.domain.limits_mismatch(pin.hz) {
            return Some(mismatch);
        }

        let WorkingCooler { cooler, state } = working.iter().find(|working| {
            working.cooler.may_cool(&pin.domain) && self.must_break_a_pin(working)
        })?;
        Some(format!("{} was in cooling state {state}", cooler.name))
    }

    /// Whether every domain that the cooler may belong to is pinned above its cap.
    /// A pin below the cap is not touched by it.
    fn must_break_a_pin(&self, working: &WorkingCooler<'_>) -> bool {
        let may_be_cooled = |domain: &Domain| working.cooler.may_cool(domain);
        if self.unpinned.iter().any(may_be_cooled) {
            return false;
        }
        self.pinned
            .iter()
            .filter(|pin| may_be_cooled(&pin.domain))
            .all(|pin| pin.is_above_cap(working.state))
    }

    /// Says how clocks left their pins since the start.
    pub(super) fn end(mut self) -> Vec<String> {
        self.sample();
        for pin in &self.pinned {
            let counters = KernelCounters::read(&pin.domain, pin.hz);
            if let Some(evidence) = counters.evidence_since(&pin.counters_at_start) {
                self.departures
                    .entry(pin.domain.name.clone())
                    .or_insert_with(|| pin.departure(&evidence));
            }
        }

        let mut departures: Vec<String> = self.departures.into_values().collect();
        for domain in &self.unpinned {
            if !domain.online && cpus::is_domain_online(&self.sysfs, domain) {
                departures.push(format!("{} came online, unpinned", domain.name));
            }
        }
        departures
    }
}

fn working_coolers(coolers: &[Cooler]) -> Vec<WorkingCooler<'_>> {
    let mut working = Vec::new();
    for cooler in coolers {
        let state = cooler.state();
        if state > 0 {
            working.push(WorkingCooler { cooler, state });
        }
    }
    working
}

impl PinnedDomain {
    /// Reads the counters that the end of the watch compares with.
    pub(super) fn new(domain: Domain, hz: u64) -> Self {
        Self {
            counters_at_start: KernelCounters::read(&domain, hz),
            domain,
            hz,
        }
    }

    fn is_above_cap(&self, cooling_state: u64) -> bool {
        let cap = self.domain.cap_at(cooling_state);
        cap.is_some_and(|cap| cap < self.hz)
    }

    fn departure(&self, evidence: &str) -> String {
        let step = frequency::show(self.hz);
        format!("{} left its pin at {step}: {evidence}", self.domain.name)
    }
}

/// The kernel's statistics of one pinned domain.
struct KernelCounters {
    /// How often its clock has changed.
    transitions: Option<i64>,
    /// The time spent at each step other than the pinned one.
    residencies: Vec<Residency>,
    time_asleep: Option<String>,
}

/// How long a domain has run at one step, in the kernel's ticks.
struct Residency {
    step_hz: u64,
    time: u64,
}

impl KernelCounters {
    fn read(domain: &Domain, pinned_hz: u64) -> Self {
        let mut residencies = Residency::all_of(domain);
        residencies.retain(|residency| !is_same_frequency(residency.step_hz, pinned_hz));

        let source = domain.rule.transitions.as_ref();
        Self {
            transitions: source.and_then(|source| source.first_number(&domain.folder)),
            residencies,
            time_asleep: domain.read_sleep_file("runtime_suspended_time"),
        }
    }

    /// What shows that the clock has left its pin since `before`.
    fn evidence_since(&self, before: &Self) -> Option<String> {
        // A device changes its clock to fall asleep, which slows nothing.
        if self.time_asleep != before.time_asleep {
            return None;
        }
        for residency in &self.residencies {
            if residency.has_grown_since(&before.residencies) {
                let step = frequency::show(residency.step_hz);
                return Some(format!("it spent time at {step}"));
            }
        }

        let changes = self.transitions?.saturating_sub(before.transitions?);
        if changes <= 0 {
            return None;
        }
        let changes = text::count(changes, "change");
        Some(format!("the kernel counted {changes} of its clock"))
    }
}

impl Residency {
    fn all_of(domain: &Domain) -> Vec<Self> {
        let Some(file) = &domain.rule.time_in_state else {
            return Vec::new();
        };
        let table = sysfs::read(domain.folder.join(file)).unwrap_or_default();
        table
            .lines()
            .filter_map(|line| Self::parse(line, domain.unit))
            .collect()
    }

    /// Reads a line of `time_in_state`, such as `600000 1234`: a step, and the ticks spent at it.
    fn parse(line: &str, unit: frequency::Unit) -> Option<Self> {
        let mut columns = line.split_whitespace();
        let step: u64 = columns.next()?.parse().ok()?;
        let time = columns.next()?.parse().ok()?;
        Some(Self {
            step_hz: step.saturating_mul(unit.in_hz()),
            time,
        })
    }

    fn has_grown_since(&self, before: &[Self]) -> bool {
        before
            .iter()
            .any(|earlier| earlier.step_hz == self.step_hz && earlier.time < self.time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counters(transitions: i64, time_at_600_mhz: u64, time_asleep: &str) -> KernelCounters {
        KernelCounters {
            transitions: Some(transitions),
            residencies: vec![Residency {
                step_hz: 600_000_000,
                time: time_at_600_mhz,
            }],
            time_asleep: Some(time_asleep.into()),
        }
    }

    #[test]
    fn counters_show_a_dip_unless_the_device_slept() {
        let before = counters(4, 10, "0");
        let evidence = |after: KernelCounters| after.evidence_since(&before);

        assert_eq!(evidence(counters(4, 10, "0")), None);
        assert_eq!(
            evidence(counters(6, 11, "0")).unwrap(),
            "it spent time at 600 MHz"
        );
        assert_eq!(
            evidence(counters(6, 10, "0")).unwrap(),
            "the kernel counted 2 changes of its clock"
        );
        assert_eq!(evidence(counters(6, 11, "250")), None);
    }
}
