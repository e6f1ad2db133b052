//! Samples clocks, heat, power and throttle flags while a repetition runs. This needs no rights.

use super::Board;
use super::alarms::{self, Alarm};
use super::domain::Domain;
use super::event_counter::{self, CountedEvents, EventCounter};
use super::pace::{FRESH_FOR, Pace};
use super::phone::{Phone, ThermalReport};
use super::power::{self, Rail, RailMeter};
use super::sysfs::Texts;
use super::thermal::{self, Cooler};
use super::zone::{self, Zone};
use crate::record::{Energy, SensorSample, Temperature};
use indexmap::{IndexMap, IndexSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

/// Energy is counted from the first sample to the last. If they and the wait for them take longer
/// than this beside the work, as with a file that blocks, it would not be the work's.
const LONGEST_WAIT_FOR_ENERGY: Duration = Duration::from_millis(500);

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

impl Sensors {
    pub(crate) fn of(board: &Board) -> Self {
        Self {
            domains: board.domains.clone(),
            zones: zone::zones(&board.sysfs, &board.profiles),
            coolers: thermal::coolers(&board.sysfs),
            rails: power::rails(&board.sysfs),
            alarms: alarms::alarms(&board.sysfs, &board.profiles),
            counters: event_counter::counters(&board.sysfs, &board.profiles),
            phone: Phone::behind(&board.sysfs),
            latest: Mutex::default(),
        }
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

    /// Samples before, during and after `work`. Each sample is a line of JSON in `timeline`, with
    /// the number of the `repetition` and the time since its `start`.
    pub(crate) fn observe<T>(
        &self,
        repetition: usize,
        start: Instant,
        timeline: &mut (dyn Write + Send),
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        if self.is_empty() {
            return (work(), Observation::default());
        }
        let mut sampler = SensorSampler {
            sensors: self,
            repetition,
            start,
            timeline,
            meters: self.rails.iter().map(RailMeter::new).collect(),
            flags_before: self
                .alarms
                .iter()
                .map(|alarm| alarm.read().unwrap_or_default())
                .collect(),
            observation: Observation::default(),
        };

        let sampling_start = Instant::now();
        sampler.sample(WorkState::Idle, Self::fetch_before_work);
        let counts_before: Vec<_> = self.counters.iter().map(EventCounter::read).collect();
        let (outcome, period) = sampler.sample_during(|| {
            let work_start = Instant::now();
            (work(), work_start.elapsed())
        });
        sampler.count_events(&counts_before, period);
        sampler.sample(WorkState::Idle, Self::fetch_after_work);

        let wait = sampling_start.elapsed().saturating_sub(period);
        (outcome, sampler.finish(wait))
    }
}

/// Whether a sample could disturb the benchmark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WorkState {
    Idle,
    Running,
}

/// Takes the samples of one repetition, and sums them up.
struct SensorSampler<'a> {
    sensors: &'a Sensors,
    repetition: usize,
    start: Instant,
    timeline: &'a mut (dyn Write + Send),
    meters: Vec<RailMeter<'a>>,
    /// For each alarm, its flags before the repetition.
    flags_before: Vec<u64>,
    observation: Observation,
}

impl SensorSampler<'_> {
    /// Runs `work` on this thread, and samples on another.
    fn sample_during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            // Nothing is sent. The channel closes when the work ends, even by a panic.
            let (work_is_running, work_end) = mpsc::channel();
            scope.spawn(move || self.sample_until(&work_end));
            let outcome = work();
            drop(work_is_running);
            outcome
        })
    }

    fn sample_until(&mut self, work_end: &Receiver<()>) {
        let mut pace = Pace::default();
        while work_end.recv_timeout(pace.pause()) == Err(RecvTimeoutError::Timeout) {
            pace.sample(|| self.sample(WorkState::Running, Sensors::fetch));
        }
    }

    fn sample(&mut self, work: WorkState, fetch: fn(&Sensors) -> Texts) {
        let seconds = self.start.elapsed().as_secs_f64();
        fetch(self.sensors).serve(|| self.sample_at(seconds, work));
    }

    fn sample_at(&mut self, seconds: f64, work: WorkState) {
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

        let line = serde_json::json!(SensorSample {
            repetition: self.repetition,
            seconds,
            hz: self.sample_clocks(),
            celsius,
            cooling,
        });
        // A full disk shows when the result is written; the verdict does not rest on this file.
        let _ = writeln!(self.timeline, "{line}");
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

    /// `counts_before` has what each counter read before the work, which took this `period`.
    fn count_events(&mut self, counts_before: &[Vec<Option<i64>>], period: Duration) {
        for (counter, before) in self.sensors.counters.iter().zip(counts_before) {
            if let Some(events) = counter.since(before, period) {
                self.observation.events.push(events);
            } else {
                let what = format!("the count of {}", counter.name());
                self.observation.unreadable.insert(what);
            }
        }
    }

    /// `wait` is how much longer the sampling took than the work.
    fn finish(mut self, wait: Duration) -> Observation {
        if wait <= LONGEST_WAIT_FOR_ENERGY {
            self.observation.energy = self.meters.iter().filter_map(RailMeter::total).collect();
        } else {
            self.observation.is_energy_lost = !self.meters.is_empty();
        }
        self.observation
    }
}
