//! Hardware's counts of the events that slow it down for a moment each, unseen by any clock's files.

use super::profile::{BoardProfile, CounterRule};
use super::sysfs::{self, Sysfs};
use std::path::PathBuf;
use std::time::Duration;

/// A rate is taken over at least this long, so that a stray event does not spoil a short repetition.
const SHORTEST_PERIOD: Duration = Duration::from_millis(200);

/// The files that count one kind of event since the boot.
#[derive(Debug)]
pub(super) struct EventCounter {
    rule: CounterRule,
    files: Vec<PathBuf>,
}

/// The events of one kind during a repetition.
#[derive(Debug)]
pub(crate) struct CountedEvents {
    /// What they are, in the plural.
    pub name: String,
    pub count: u64,
    /// Whether they were enough to distort the figures.
    pub is_burst: bool,
}

/// The counters that the profiles describe and that this board has.
pub(super) fn counters(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<EventCounter> {
    let mut counters = Vec::new();
    for rule in profiles.iter().flat_map(|profile| &profile.counters) {
        let mut files: Vec<PathBuf> = rule
            .files
            .iter()
            .flat_map(|glob| sysfs.glob(glob))
            .collect();
        if let Some(neighbour) = &rule.beside {
            files.retain(|file| neighbour.matches_beside(file));
        }
        files.retain(|file| sysfs::read_number(file).is_some());
        if !files.is_empty() {
            let rule = rule.clone();
            counters.push(EventCounter { rule, files });
        }
    }
    counters
}

impl EventCounter {
    /// What it counts, in the plural.
    pub(super) fn name(&self) -> &str {
        &self.rule.events
    }

    /// The number in each file.
    pub(super) fn read(&self) -> Vec<Option<i64>> {
        self.files.iter().map(sysfs::read_number).collect()
    }

    /// The events in the `period` since the files read `before`. `None` if one cannot be read.
    pub(super) fn since(&self, before: &[Option<i64>], period: Duration) -> Option<CountedEvents> {
        let rise = |(now, before): (Option<i64>, &Option<i64>)| {
            // A counter that went back has wrapped, or was reset.
            Some(u64::try_from(now?.saturating_sub((*before)?)).unwrap_or(now?.unsigned_abs()))
        };
        let rises = self.read().into_iter().zip(before).map(rise);
        let rises: Vec<u64> = rises.collect::<Option<_>>()?;
        let count = rises.into_iter().fold(0, u64::saturating_add);

        let seconds = period.max(SHORTEST_PERIOD).as_secs_f64();
        Some(CountedEvents {
            name: self.rule.events.clone(),
            count,
            is_burst: count as f64 > f64::from(self.rule.harmless_per_second) * seconds,
        })
    }
}
