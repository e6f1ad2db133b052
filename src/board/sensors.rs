//! Samples clocks, heat, power and throttle flags while a repetition runs. This needs no rights.

use super::alarms::{self, Alarm};
use super::pace::Pace;
use super::power::{self, Meter, Rail};
use super::thermal::{self, Cooler, Zone};
use super::{Board, Domain};
use crate::record::{Energy, SensorSample, Temperature};
use indexmap::{IndexMap, IndexSet};
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

#[derive(Debug)]
pub(crate) struct Sensors {
    domains: Vec<Domain>,
    pub zones: Vec<Zone>,
    coolers: Vec<Cooler>,
    rails: Vec<Rail>,
    alarms: Vec<Alarm>,
}

#[derive(Debug, Default)]
pub(crate) struct Observation {
    pub temperature: Option<Temperature>,
    pub energy: Vec<Energy>,
    /// What the firmware flagged.
    pub alarms: IndexSet<String>,
    /// The cooling devices that were at work.
    pub cooling: IndexSet<String>,
}

struct Sampler<'a> {
    sensors: &'a Sensors,
    repetition: usize,
    start: Instant,
    meters: Vec<Meter>,
    flags_before: Vec<u64>,
    seen: Observation,
    timeline: &'a mut (dyn Write + Send),
}

impl Sensors {
    pub(crate) fn of(board: &Board) -> Self {
        let (zones, coolers) = (thermal::zones(board), thermal::coolers(&board.sysfs));
        Self {
            domains: board.domains.clone(),
            zones,
            coolers,
            rails: power::rails(&board.sysfs),
            alarms: alarms::alarms(board),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.domains.is_empty()
            && self.zones.is_empty()
            && self.rails.is_empty()
            && self.alarms.is_empty()
    }

    pub(crate) fn rail_names(&self) -> Vec<&str> {
        self.rails.iter().map(|rail| rail.name.as_str()).collect()
    }

    pub(crate) fn raised_alarms(&self) -> IndexSet<&str> {
        self.alarms
            .iter()
            .flat_map(|alarm| alarm.raised(alarm.read().unwrap_or_default(), u64::MAX))
            .collect()
    }

    /// Samples before, during and after `work`. Each sample is a line of JSON in `timeline`, timed from the repetition's start.
    pub(crate) fn watch<T>(
        &self,
        (repetition, start): (usize, Instant),
        timeline: &mut (dyn Write + Send),
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        if self.is_empty() {
            return (work(), Observation::default());
        }
        let flags_before = self
            .alarms
            .iter()
            .map(|alarm| alarm.read().unwrap_or_default())
            .collect();
        let meters = vec![Meter::default(); self.rails.len()];
        let mut sampler = Sampler {
            sensors: self,
            repetition,
            start,
            meters,
            flags_before,
            seen: Observation::default(),
            timeline,
        };
        sampler.sample(true);
        let outcome = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let sampler = &mut sampler;
            scope.spawn(move || {
                let mut pace = Pace::default();
                while ended.recv_timeout(pace.pause()) == Err(RecvTimeoutError::Timeout) {
                    pace.sample(|| sampler.sample(false));
                }
            });
            let outcome = work();
            drop(running);
            outcome
        });
        sampler.sample(true);
        let energy = sampler
            .meters
            .iter()
            .zip(&self.rails)
            .filter_map(|(meter, rail)| meter.total(rail))
            .collect();
        (
            outcome,
            Observation {
                energy,
                ..sampler.seen
            },
        )
    }
}

impl Sampler<'_> {
    fn sample(&mut self, asks_commands: bool) {
        let (sensors, seconds) = (self.sensors, self.start.elapsed().as_secs_f64());
        self.meters
            .iter_mut()
            .zip(&sensors.rails)
            .for_each(|(meter, rail)| meter.sample(rail, seconds));
        let celsius = thermal::hottest(&sensors.zones);
        if let Some(now) = celsius {
            let range = self.seen.temperature.get_or_insert(Temperature {
                start_c: now,
                max_c: now,
                end_c: now,
            });
            (range.max_c, range.end_c) = (range.max_c.max(now), now);
        }
        for (alarm, before) in sensors
            .alarms
            .iter()
            .zip(&self.flags_before)
            .filter(|(alarm, _)| asks_commands || alarm.is_cheap())
        {
            self.seen.alarms.extend(
                alarm
                    .raised(alarm.read().unwrap_or_default(), *before)
                    .map(Into::into),
            );
        }
        let cooling = sensors
            .coolers
            .iter()
            .map(|cooler| (cooler.name.clone(), cooler.state()));
        let cooling: IndexMap<String, u64> = cooling.filter(|(_, state)| *state > 0).collect();
        self.seen.cooling.extend(cooling.keys().cloned());
        let hz = sensors
            .domains
            .iter()
            .map(|domain| (domain.name.clone(), domain.current()))
            .collect();
        let line = serde_json::json!(SensorSample {
            repetition: self.repetition,
            seconds,
            hz,
            celsius,
            cooling
        });
        // A full disk shows when the result is written; the verdict does not rest on this file.
        let _ = writeln!(self.timeline, "{line}");
    }
}
