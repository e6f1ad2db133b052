//! The samples of one repetition, and what they add up to.

use super::Sensors;
use crate::board::event_counter::{CountedEvents, EventCounter};
use crate::board::phone::ThermalReport;
use crate::board::power::RailMeter;
use crate::board::sysfs::Texts;
use crate::board::zone;
use crate::record::{Energy, SensorSample, Temperature};
use indexmap::{IndexMap, IndexSet};
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Energy is counted from the first sample to the last. If they and the wait for them take longer
/// than this beside the work, as with a file that blocks, it would not be the work's.
const LONGEST_WAIT_FOR_ENERGY: Duration = Duration::from_millis(500);

/// What the sensors saw during one repetition.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    pub temperature: Option<Temperature>,
    pub energy: Vec<Energy>,
    /// What the firmware flagged.
    pub alarms: IndexSet<String>,
    /// The cooling devices that were at work.
    pub cooling: IndexSet<String>,
    /// For each of the hardware's counters.
    pub events: Vec<CountedEvents>,
    /// The flags and counters that could have shown throttling, and no longer answer.
    pub unreadable: IndexSet<String>,
    /// Whether the rails' energy is left out, because the sensors were slow.
    pub is_energy_lost: bool,
}

/// Whether a sample could disturb the benchmark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WorkState {
    Idle,
    Running,
}

/// Takes the samples of one repetition. Each is a line of JSON in the timeline, with the number of
/// the repetition and the time since its start.
pub(super) struct Sampler {
    sensors: Arc<Sensors>,
    repetition: usize,
    start: Instant,
    meters: Vec<RailMeter>,
    /// For each alarm, its flags before the repetition.
    flags_before: Vec<u64>,
    /// For each counter, what it read before the work.
    counts_before: Vec<Vec<Option<i64>>>,
    sampling_start: Instant,
    work_start: Instant,
    observation: Observation,
}

impl Sampler {
    /// Takes the sample before the work.
    pub(super) fn begin(
        sensors: &Arc<Sensors>,
        repetition: usize,
        start: Instant,
        timeline: &mut dyn Write,
    ) -> Self {
        let alarms = sensors.alarms.iter();
        let mut sampler = Self {
            sensors: sensors.clone(),
            repetition,
            start,
            meters: sensors.rails.iter().map(RailMeter::new).collect(),
            flags_before: alarms
                .map(|alarm| alarm.read().unwrap_or_default())
                .collect(),
            counts_before: Vec::new(),
            sampling_start: Instant::now(),
            work_start: start,
            observation: Observation::default(),
        };
        sampler.sample(WorkState::Idle, Sensors::fetch_before_work, timeline);
        sampler.counts_before = sensors.counters.iter().map(EventCounter::read).collect();
        sampler.work_start = Instant::now();
        sampler
    }

    pub(super) fn sample_during_work(&mut self, timeline: &mut dyn Write) {
        self.sample(WorkState::Running, Sensors::fetch, timeline);
    }

    /// Takes the sample after the work.
    pub(super) fn finish(mut self, timeline: &mut dyn Write) -> Observation {
        self.sample(WorkState::Idle, Sensors::fetch_after_work, timeline);
        self.observation
    }

    fn sample(&mut self, work: WorkState, fetch: fn(&Sensors) -> Texts, timeline: &mut dyn Write) {
        let seconds = self.start.elapsed().as_secs_f64();
        let sample = fetch(&self.sensors).serve(|| self.sample_at(seconds, work));
        let line = serde_json::to_string(&sample).unwrap_or_default() + "\n";
        // A full disk shows when the result is written; the verdict does not rest on this file.
        let _ = timeline.write_all(line.as_bytes());
    }

    fn sample_at(&mut self, seconds: f64, work: WorkState) -> SensorSample {
        for meter in &mut self.meters {
            meter.sample(seconds);
        }
        // Asking Android starts a command, which would disturb the benchmark.
        let phone = self.sensors.phone.filter(|_| work == WorkState::Idle);
        let report = phone.and_then(ThermalReport::of).unwrap_or_default();
        self.observation.alarms.extend(report.alarm());
        let celsius = self.sample_temperature(&report);
        self.sample_alarms(work);
        let cooling = self.sample_cooling();

        SensorSample {
            repetition: self.repetition,
            seconds,
            hz: self.sample_clocks(),
            celsius,
            cooling,
        }
    }

    fn sample_temperature(&mut self, report: &ThermalReport) -> Option<f64> {
        let zones = &self.sensors.zones;
        let celsius = if zones.iter().all(|zone| zone.temperature_file().is_some()) {
            zone::hottest(zones)?.1
        } else {
            report.celsius?
        };
        let temperature = self.observation.temperature.get_or_insert(Temperature {
            start_c: celsius,
            max_c: celsius,
            end_c: celsius,
        });
        temperature.max_c = temperature.max_c.max(celsius);
        temperature.end_c = celsius;
        Some(celsius)
    }

    fn sample_alarms(&mut self, work: WorkState) {
        for (alarm, &before) in self.sensors.alarms.iter().zip(&self.flags_before) {
            if work == WorkState::Running && !alarm.is_cheap() {
                continue;
            }
            if let Some(raised) = alarm.raised_since(before) {
                self.observation.alarms.extend(raised.map(String::from));
            } else if work == WorkState::Idle {
                self.observation
                    .unreadable
                    .insert("the firmware's flags".into());
            }
        }
    }

    /// The state of each cooling device that is at work, by its name.
    fn sample_cooling(&mut self) -> IndexMap<String, u64> {
        let mut states = IndexMap::new();
        for cooler in &self.sensors.coolers {
            let state = cooler.state();
            if state > 0 {
                states.insert(cooler.name.clone(), state);
                self.observation.cooling.insert(cooler.name.clone());
            }
        }
        states
    }

    fn sample_clocks(&self) -> IndexMap<String, Option<u64>> {
        self.sensors
            .domains
            .iter()
            .map(|domain| (domain.name.clone(), domain.current()))
            .collect()
    }

    /// Takes the events and the energy of a program that ran until `exit`.
    pub(super) fn sum_up(&mut self, exit: Instant, timeline: &mut dyn Write) {
        let period = exit.saturating_duration_since(self.work_start);
        self.count_events(period);
        self.sample_during_work(timeline);

        let wait = self.sampling_start.elapsed().saturating_sub(period);
        if wait <= LONGEST_WAIT_FOR_ENERGY {
            self.observation.energy = self.meters.iter().filter_map(RailMeter::total).collect();
        } else {
            self.observation.energy.clear();
            self.observation.is_energy_lost = !self.meters.is_empty();
        }
    }

    fn count_events(&mut self, period: Duration) {
        self.observation.events.clear();
        for (counter, before) in self.sensors.counters.iter().zip(&self.counts_before) {
            if let Some(events) = counter.since(before, period) {
                self.observation.events.push(events);
            } else {
                let what = format!("the count of {}", counter.name());
                self.observation.unreadable.insert(what);
            }
        }
    }
}
