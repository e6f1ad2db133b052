//! The kernel's own records of a pinned domain, which show what happened between two samples.

use super::pin::Pin;
use crate::board::domain::is_same_frequency;
use crate::board::{Domain, Sysfs, cpus, sysfs};
use crate::support::text;
use crate::support::units::frequency;
use std::path::PathBuf;

const TIME_ASLEEP_FILE: &str = "runtime_suspended_time";

/// The kernel's statistics of one pinned domain.
pub(in crate::board) struct KernelCounters {
    /// How often its clock has changed.
    transitions: Option<i64>,
    /// The time spent at each step other than the pinned one.
    residencies: Vec<Residency>,
    time_asleep: Option<String>,
    /// Each online CPU, with its hotplug mark.
    online_cpus: Vec<(usize, u64)>,
}

/// What the counters tell of the time between two readings.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Testimony {
    Held,
    /// The clock left its pin, as this says.
    Left(String),
    /// The repetition may have been disturbed, as this says.
    Doubt(String),
}

/// How long a domain has run at one step, in the kernel's ticks.
struct Residency {
    step_hz: u64,
    time: u64,
}

impl KernelCounters {
    /// The files that [`Self::read`] reads.
    pub(in crate::board) fn files(domain: &Domain) -> Vec<PathBuf> {
        let transitions = domain.rule.transitions.as_ref().map(|source| &source.file);
        let names = domain.rule.time_in_state.iter().chain(transitions);
        let mut files: Vec<PathBuf> = names.map(|name| domain.folder.join(name)).collect();
        files.extend(domain.sleep_file(TIME_ASLEEP_FILE));
        files
    }

    pub(super) fn read(pin: &Pin, sysfs: &Sysfs) -> Self {
        let domain = &pin.domain;
        let mut residencies = Residency::all_of(domain);
        residencies.retain(|residency| !is_same_frequency(residency.step_hz, pin.hz));

        let source = domain.rule.transitions.as_ref();
        let with_mark = |cpu: &usize| Some((*cpu, cpus::hotplug_mark(sysfs, *cpu)?));
        Self {
            transitions: source.and_then(|source| source.first_number(&domain.folder)),
            residencies,
            time_asleep: domain.sleep_file(TIME_ASLEEP_FILE).and_then(sysfs::read),
            online_cpus: domain.cpus.iter().filter_map(with_mark).collect(),
        }
    }

    pub(super) fn since(&self, before: &Self) -> Testimony {
        let unplugged = self.cpus_unplugged_since(before);
        if !unplugged.is_empty() && unplugged.len() == before.online_cpus.len() {
            return Testimony::Left("it went offline".into());
        }

        let has_slept = self.time_asleep != before.time_asleep;
        match self.changes_since(before) {
            // Some devices change their clock to fall asleep, which slows nothing.
            Some(_) if has_slept => Testimony::Doubt(
                "it changed its clock, but also slept, so a dip cannot be ruled out".into(),
            ),
            Some(evidence) => Testimony::Left(evidence),
            None if unplugged.is_empty() => Testimony::Held,
            None => Testimony::Doubt(format!("CPU {} went offline", text::ranges(&unplugged))),
        }
    }

    fn cpus_unplugged_since(&self, before: &Self) -> Vec<usize> {
        let earlier = before.online_cpus.iter();
        let gone = earlier.filter(|marked| !self.online_cpus.contains(marked));
        gone.map(|(cpu, _)| *cpu).collect()
    }

    fn changes_since(&self, before: &Self) -> Option<String> {
        for residency in &self.residencies {
            if residency.has_grown_since(&before.residencies) {
                let step = frequency::show(residency.step_hz);
                return Some(format!("it spent time at {step}"));
            }
        }

        let earlier_count = before.transitions?;
        let Some(count) = self.transitions else {
            return Some("its count of changes can no longer be read".into());
        };
        let changes = count.saturating_sub(earlier_count);
        if changes == 0 {
            return None;
        }
        if changes < 0 {
            return Some("its count of changes was reset".into());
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
            online_cpus: vec![(4, 40), (5, 50)],
        }
    }

    fn left(evidence: &str) -> Testimony {
        Testimony::Left(evidence.into())
    }

    #[test]
    fn counters_prove_a_dip_unless_the_device_slept() {
        let before = counters(4, 10, "0");
        let testimony = |after: KernelCounters| after.since(&before);

        assert_eq!(testimony(counters(4, 10, "250")), Testimony::Held);
        assert_eq!(
            testimony(counters(6, 11, "0")),
            left("it spent time at 600 MHz")
        );
        assert_eq!(
            testimony(counters(6, 10, "0")),
            left("the kernel counted 2 changes of its clock")
        );
        assert_eq!(
            testimony(counters(2, 10, "0")),
            left("its count of changes was reset")
        );
        assert!(matches!(
            testimony(counters(6, 11, "250")),
            Testimony::Doubt(_)
        ));
    }

    #[test]
    fn a_cluster_leaves_its_pin_only_with_all_its_cpus() {
        let with_cpus = |online_cpus| {
            let after = KernelCounters {
                online_cpus,
                ..counters(4, 10, "0")
            };
            after.since(&counters(4, 10, "0"))
        };

        assert_eq!(with_cpus(vec![(4, 41)]), left("it went offline"));
        assert_eq!(
            with_cpus(vec![(4, 40), (5, 51)]),
            Testimony::Doubt("CPU 5 went offline".into())
        );
    }
}
