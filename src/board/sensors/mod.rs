//! The board's clocks, heat, power and throttle flags, as things to sample. This needs no rights.

mod sampling;
mod watch;

pub(crate) use sampling::Observation;
pub(crate) use watch::{ExitBell, SensorWatch};

use super::Board;
use super::alarms::{self, Alarm};
use super::domain::Domain;
use super::event_counter::{self, EventCounter};
use super::pace::FRESH_FOR;
use super::phone::Phone;
use super::power::{self, Rail};
use super::sysfs::Texts;
use super::thermal::{self, Cooler};
use super::zone::{self, Zone};
use indexmap::IndexSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// All that can be read of a board's state.
#[derive(Debug)]
pub(crate) struct Sensors {
    domains: Vec<Domain>,
    pub zones: Vec<Zone>,
    coolers: Vec<Cooler>,
    rails: Vec<Rail>,
    alarms: Vec<Alarm>,
    counters: Vec<EventCounter>,
    phone: Option<Phone>,
    /// The last repetition's last sample, and when it was taken.
    latest: Mutex<Option<(Instant, Texts)>>,
}

impl Sensors {
    pub(crate) fn of(board: &Board) -> Arc<Self> {
        Arc::new(Self {
            domains: board.domains.clone(),
            zones: zone::zones(&board.sysfs, &board.profiles),
            coolers: thermal::coolers(&board.sysfs),
            rails: power::rails(&board.sysfs),
            alarms: alarms::alarms(&board.sysfs, &board.profiles),
            counters: event_counter::counters(&board.sysfs, &board.profiles),
            phone: Phone::behind(&board.sysfs),
            latest: Mutex::default(),
        })
    }

    /// Whether there is nothing worth sampling.
    pub(crate) fn is_empty(&self) -> bool {
        self.domains.is_empty()
            && self.zones.is_empty()
            && self.rails.is_empty()
            && self.alarms.is_empty()
            && self.counters.is_empty()
    }

    /// Whether firmware or hardware has a way to tell of throttling that the clocks do not show.
    pub(crate) fn has_alarms(&self) -> bool {
        !self.alarms.is_empty() || !self.counters.is_empty()
    }

    /// Whether anything adds up over time, so that the moment of the program's exit matters.
    pub(crate) fn has_totals(&self) -> bool {
        !self.rails.is_empty() || !self.counters.is_empty()
    }

    /// The files that a sample reads.
    fn sampled_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.rails.iter().flat_map(Rail::files).collect();
        files.extend(self.zones.iter().filter_map(Zone::temperature_file));
        files.extend(self.alarms.iter().filter_map(|alarm| alarm.file.clone()));
        files.extend(self.coolers.iter().map(Cooler::state_file));
        files.extend(self.domains.iter().filter_map(Domain::current_file));
        files
    }

    fn fetch(&self) -> Texts {
        Texts::fetch(self.sampled_files())
    }

    /// Energy must be counted from a repetition's own start, so with rails this is always new.
    fn fetch_before_work(&self) -> Texts {
        let latest = self.latest.lock().ok().and_then(|mut latest| latest.take());
        match latest {
            Some((time, texts)) if time.elapsed() < FRESH_FOR && self.rails.is_empty() => texts,
            _ => self.fetch(),
        }
    }

    fn fetch_after_work(&self) -> Texts {
        let texts = self.fetch();
        if let Ok(mut latest) = self.latest.lock() {
            *latest = Some((Instant::now(), texts.clone()));
        }
        texts
    }

    pub(crate) fn rail_names(&self) -> Vec<&str> {
        self.rails.iter().map(|rail| rail.name.as_str()).collect()
    }

    /// What the firmware flags at this moment.
    pub(crate) fn raised_alarms(&self) -> IndexSet<&str> {
        self.alarms.iter().flat_map(Alarm::raised_now).collect()
    }

    /// As [`SensorWatch::observe`], for work that is no repetition of a program.
    pub(crate) fn observe_own_work<T>(
        self: &Arc<Self>,
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        if self.is_empty() {
            return (work(), Observation::default());
        }
        let watch = SensorWatch::start(self, io::sink());
        watch.observe(0, Instant::now(), || {
            let outcome = work();
            watch.bell().ring();
            outcome
        })
    }
}
