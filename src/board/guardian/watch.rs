//! Sees whether a clock leaves its pin. Samples catch a firmware cap; the kernel's counters catch
//! a dip between two samples.

use crate::board::domain::same;
use crate::board::thermal::Cooler;
use crate::board::{Domain, Sysfs, cpus, sysfs};
use crate::support::units::frequency;
use indexmap::IndexMap;

pub(crate) struct Watch {
    sysfs: Sysfs,
    pinned: Vec<(Domain, u64, Counters)>,
    unpinned: Vec<Domain>,
    coolers: Vec<Cooler>,
    /// The first departure of each domain.
    departures: IndexMap<String, String>,
}

struct Counters {
    transitions: Option<i64>,
    /// The time spent at each other step.
    elsewhere: Vec<(u64, u64)>,
    time_asleep: Option<String>,
}

impl Counters {
    fn read(domain: &Domain, hz: u64) -> Self {
        let table = domain
            .rule
            .time_in_state
            .as_ref()
            .and_then(|file| sysfs::read(domain.folder.join(file)))
            .unwrap_or_default();
        let row = |line: &str| {
            let mut numbers = line
                .split_whitespace()
                .map(|number| number.parse::<u64>().ok());
            Some((
                numbers.next()??.saturating_mul(domain.unit as u64),
                numbers.next()??,
            ))
        };
        Self {
            transitions: domain
                .rule
                .transitions
                .as_ref()
                .and_then(|source| source.numbers(&domain.folder).first().copied()),
            elsewhere: table
                .lines()
                .filter_map(row)
                .filter(|(step, _)| !same(*step, hz))
                .collect(),
            time_asleep: domain.sleep_file("runtime_suspended_time"),
        }
    }

    fn departure_since(&self, before: &Self) -> Option<String> {
        // A device changes its clock to fall asleep, which slows nothing.
        if self.time_asleep != before.time_asleep {
            return None;
        }
        let has_grown = |(step, time): &&(u64, u64)| {
            before
                .elsewhere
                .iter()
                .any(|(other, earlier)| other == step && time > earlier)
        };
        let changes = self
            .transitions
            .zip(before.transitions)
            .map_or(0, |(now, then)| now.saturating_sub(then));
        match self.elsewhere.iter().find(has_grown) {
            Some((step, _)) => Some(format!("it spent time at {}", frequency::show(*step))),
            None => (changes > 0).then(|| {
                format!(
                    "the kernel counted {} of its clock",
                    crate::support::text::count(changes, "change")
                )
            }),
        }
    }
}

impl Watch {
    pub(crate) fn start(
        sysfs: &Sysfs,
        pinned: Vec<(Domain, u64)>,
        unpinned: Vec<Domain>,
        coolers: Vec<Cooler>,
    ) -> Self {
        let with_counters = |(domain, hz): (Domain, u64)| {
            let counters = Counters::read(&domain, hz);
            (domain, hz, counters)
        };
        let mut watch = Self {
            sysfs: sysfs.clone(),
            pinned: pinned.into_iter().map(with_counters).collect(),
            unpinned,
            coolers,
            departures: IndexMap::new(),
        };
        watch.sample();
        watch
    }

    pub(crate) fn sample(&mut self) {
        let working: Vec<(&Cooler, u64)> = self
            .coolers
            .iter()
            .map(|cooler| (cooler, cooler.state()))
            .filter(|(_, state)| *state > 0)
            .collect();
        for (domain, hz, _) in &self.pinned {
            if self.departures.contains_key(&domain.name) {
                continue;
            }
            let cooled = || {
                working.iter().find(|(cooler, state)| {
                    cooler.may_cool(domain) && self.must_break_a_pin(cooler, *state)
                })
            };
            let departure = domain
                .clock_off(*hz)
                .or_else(|| domain.limits_off(*hz))
                .or_else(|| {
                    cooled().map(|(cooler, state)| {
                        format!("{} was in cooling state {state}", cooler.name)
                    })
                });
            self.departures
                .extend(departure.map(|how| (domain.name.clone(), left(domain, *hz, &how))));
        }
    }

    /// A pin below the cap is not touched by it.
    fn must_break_a_pin(&self, cooler: &Cooler, state: u64) -> bool {
        let mut candidates = self
            .pinned
            .iter()
            .filter(|(domain, ..)| cooler.may_cool(domain));
        !self.unpinned.iter().any(|domain| cooler.may_cool(domain))
            && candidates.all(|(domain, hz, _)| domain.cap_at(state).is_some_and(|cap| cap < *hz))
    }

    pub(crate) fn end(mut self) -> Vec<String> {
        self.sample();
        for (domain, hz, before) in &self.pinned {
            if let Some(how) = Counters::read(domain, *hz).departure_since(before) {
                self.departures
                    .entry(domain.name.clone())
                    .or_insert_with(|| left(domain, *hz, &how));
            }
        }
        let woken = self
            .unpinned
            .iter()
            .filter(|domain| !domain.online && cpus::any_online(&self.sysfs, domain));
        self.departures
            .into_values()
            .chain(woken.map(|domain| format!("{} came online, unpinned", domain.name)))
            .collect()
    }
}

fn left(domain: &Domain, hz: u64, how: &str) -> String {
    format!(
        "{} left its pin at {}: {how}",
        domain.name,
        frequency::show(hz)
    )
}
